/* Chooses the locks that will back a program's mutexes, and builds a preload library for each. */
#include <string.h>

#include "base/files.h"
#include "exec/plan.h"

static bool
can_back_mutex(const struct lock_type *type, struct error *error)
{
	if (type->traits & LB_NO_EXCLUSION)
		return fail_input(
		    error, "%s can't back a mutex: it gives no mutual exclusion", type->name);
	return type->try_acquire != NULL ||
	    fail_input(error,
		"%s can't back a mutex: it has no try_acquire, which pthread_mutex_trylock needs",
		type->name);
}

/* The library is in C, and knows a C++ lock only by its size and alignment. */
static void
add_layout_flags(const struct lock_type *type, struct strings *flags)
{
	strings_add(flags, "-DLOCK_BYTES=%zu", type->size);
	strings_add(flags, "-DLOCK_ALIGNMENT=%zu", type->alignment);
	strings_add(flags, "-DCONTEXT_BYTES=%zu", type->ctx_size);
	strings_add(flags, "-DCONTEXT_ALIGNMENT=%zu", type->ctx_alignment);
	strings_add(flags, "-DCONTEXT_NEEDS_INIT=%d", type->has_ctx_init);
	strings_add(flags, "-DLOCK_TRAITS=%uU", type->traits);
}

/* Unpacks or compiles the lock's library, and returns its path. `type` is NULL for libc's lock. */
static const char *
find_library(
    struct compiler *compiler, const char *name, const struct lock_type *type, struct error *error)
{
	const struct unit_key key = {UNIT_PRELOAD, type != NULL ? name : NULL, NULL};
	const struct embedded_file *const image = catalogue_image(key);
	struct strings flags = {0};
	struct command_result result;

	if (image != NULL) {
		const char *const file = string_kept("lockbench-%s.so", name);

		if (!folder_write(
			&compiler->folder, file, image->text, embedded_size(image), error))
			return NULL;
		return string_kept("%s/%s", compiler->folder.path, file);
	}
	if (type != NULL && is_cxx_header(variant_of(name).base))
		add_layout_flags(type, &flags);
	const char *const path = compiler_make_file(compiler, key, &flags, &result, error);

	strings_free(&flags);
	if (path == NULL || result.succeeded)
		return path;
	recipe_explain(name, NULL, &result, error);
	return NULL;
}

static bool
add_lock(struct exec_plan *plan, const char *name, struct error *error)
{
	const struct lock_type *type = NULL;

	if (!string_equal(name, SYSTEM_LOCK)) {
		type = compiler_lock(&plan->compiler, name, error);
		if (type == NULL || !can_back_mutex(type, error))
			return false;
	}
	const char *const library = find_library(&plan->compiler, name, type, error);

	if (library == NULL)
		return false;
	if (library[0] != '/' || strpbrk(library, " :") != NULL)
		return fail_environment(error,
		    "LD_PRELOAD can't name a file in %s; set TMPDIR to an absolute path with no "
		    "space or colon",
		    temporary_directory());
	strings_add(&plan->locks, "%s", name);
	strings_add(&plan->libraries, "%s", library);
	if (type != NULL && !(type->traits & LB_SLEEPS))
		strings_add(&plan->program.spinning, "%s", name);
	return true;
}

static bool
add_all_usable(struct compiler *compiler, struct strings *locks, struct error *error)
{
	struct strings names = catalogue_names(ROLE_LOCK);
	bool ok = compiler_build_all_locks(compiler, error);

	strings_add_once(locks, SYSTEM_LOCK);
	for (size_t i = 0; ok && i < names.count; i++) {
		const struct lock_type *const type = compiler_lock(compiler, names.items[i], error);

		ok = type != NULL;
		if (ok && can_back_mutex(type, error))
			strings_add_once(locks, type->name);
	}
	strings_free(&names);
	return ok;
}

bool
exec_plan_add_locks(
    struct exec_plan *plan, const struct strings *names, struct pairs defines, struct error *error)
{
	struct strings locks = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < names->count; i++)
		if (string_equal(names->items[i], "all"))
			ok = add_all_usable(&plan->compiler, &locks, error);
		else
			strings_add_once(&locks, names->items[i]);
	ok = ok && tune_locks(&plan->compiler, &locks, defines, error);
	for (size_t i = 0; ok && i < locks.count; i++)
		ok = add_lock(plan, locks.items[i], error);
	strings_free(&locks);
	return ok;
}
