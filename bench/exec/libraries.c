#include "exec/libraries.h"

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

	if (strings_contain(&study->locks, name))
		return true;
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
add_all_that_fit(struct study *study, struct error *error)
{
	struct strings names = catalogue_names(ROLE_LOCK);
	bool ok = workshop_build_all_locks(&study->workshop, error) &&
	    add_lock(study, SYSTEM_LOCK, error);

	for (size_t i = 0; ok && i < names.count; i++) {
		const struct lock_type *const type =
		    workshop_lock(&study->workshop, names.items[i], error);

		ok =
		    type != NULL && (!check_fit(type, error) || add_lock(study, type->name, error));
	}
	strings_free(&names);
	return ok;
}

bool
study_add_locks(struct study *study, const struct strings *names, struct error *error)
{
	bool ok = true;

	for (size_t i = 0; ok && i < names->count; i++)
		ok = string_equal(names->items[i], "all") ? add_all_that_fit(study, error) :
							    add_lock(study, names->items[i], error);
	return ok;
}
