#include "exec/libraries.h"

#include "units/tuning.h"

static bool
check_fit(const struct lock_type *type, struct error *error)
{
	if (type->traits & LB_NO_EXCLUSION)
		return fail_input(error, "%s can't back a mutex: it excludes nobody", type->name);
	return type->try_acquire != NULL ||
	    fail_input(error,
		"%s can't back a mutex: it has no try_acquire, which pthread_mutex_trylock needs",
		type->name);
}

static bool
add_lock(struct study *study, const char *name, struct error *error)
{
	const bool is_system = string_equal(name, SYSTEM_LOCK);
	const struct lock_type *type = NULL;

	if (!is_system &&
	    ((type = workshop_lock(&study->workshop, name, error)) == NULL ||
		!check_fit(type, error)))
		return false;
	char *const library = workshop_library(&study->workshop, name, error);

	if (library == NULL)
		return false;
	strings_add(&study->locks, "%s", name);
	strings_take(&study->libraries, library);
	if (type != NULL && !(type->traits & LB_SLEEPS))
		strings_add(&study->spinning, "%s", name);
	return true;
}

static bool
add_all_that_fit(struct workshop *workshop, struct strings *locks, struct error *error)
{
	struct strings names = catalogue_names(ROLE_LOCK);
	bool ok = workshop_build_all_locks(workshop, error);

	strings_add_once(locks, SYSTEM_LOCK);
	for (size_t i = 0; ok && i < names.count; i++) {
		const struct lock_type *const type = workshop_lock(workshop, names.items[i], error);

		if ((ok = type != NULL) && check_fit(type, error))
			strings_add_once(locks, type->name);
	}
	strings_free(&names);
	return ok;
}

bool
study_add_locks(
    struct study *study, const struct strings *names, struct pairs defines, struct error *error)
{
	struct strings locks = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < names->count; i++)
		if (string_equal(names->items[i], "all"))
			ok = add_all_that_fit(&study->workshop, &locks, error);
		else
			strings_add_once(&locks, names->items[i]);
	ok = ok && tune_locks(&study->workshop, &locks, defines, error);
	for (size_t i = 0; ok && i < locks.count; i++)
		ok = add_lock(study, locks.items[i], error);
	strings_free(&locks);
	return ok;
}
