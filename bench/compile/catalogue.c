/* Finds the shipped headers by name, and loads and finds units. */
#include "compile/catalogue.h"

#include <dlfcn.h>
#include <string.h>

#include "base/alloc.h"
#include "base/choice.h"
#include "base/files.h"
#include "build_info.h"
#include "measure/host/system.h"
#include "samples/variant.h"

static const char *const *const HEADERS[] = {
    [ROLE_LOCK] = (const char *const[]){BUILD_LOCK_HEADERS NULL},
    [ROLE_WORKLOAD] = (const char *const[]){BUILD_WORKLOAD_HEADERS NULL},
};
const struct unit_kind_names UNIT_KINDS[] = {
#define UNIT_KIND(constant, folder, tool, ...) [constant] = {#folder, #tool},
#include "compile/kinds.def"
#undef UNIT_KIND
};

/* Every copy of every unit that this process has loaded. */
static const struct unit_copy **loaded;
static size_t loaded_count;

void
unit_enter(const struct unit_copy *copy)
{
	*append(loaded, loaded_count) = copy; /* NOLINT(bugprone-sizeof-expression) */
}

bool
is_cxx_header(const char *path)
{
	return string_ends_with(path, ".hpp") || string_ends_with(path, ".hh") ||
	    string_ends_with(path, ".hxx");
}

bool
is_header(const char *word)
{
	const char *const base = variant_of(word).base;

	return string_ends_with(base, ".h") || is_cxx_header(base) ||
	    strstr(path_last_part(base), ".h:") != NULL;
}

bool
is_path(const char *word)
{
	return strchr(variant_of(word).base, '/') != NULL || is_header(word);
}

/* In the order of HEADERS. */
static const struct strings *
shipped_names(enum role role)
{
	static struct strings names[COUNT_OF(HEADERS)];

	while (HEADERS[role][names[role].count] != NULL) {
		char *const name = path_stem(path_last_part(HEADERS[role][names[role].count]));

		for (char *at = name; (at = strchr(at, '_')) != NULL;)
			*at = '-';
		strings_take(&names[role], name);
	}
	return &names[role];
}

struct strings
catalogue_names(enum role role)
{
	struct strings names = {0};

	strings_add_all(&names, shipped_names(role));
	strings_sort(&names);
	return names;
}

const char *
catalogue_header(enum role role, const char *name, struct error *error)
{
	const char *const header = HEADERS[role][strings_find(shipped_names(role), name)];

	if (header != NULL)
		return header;
	struct strings names = catalogue_names(role);

	(void)choose(role == ROLE_LOCK ? "lock" : "workload", name,
	    (const char *const *)names.items, names.count, NULL, error);
	strings_free(&names);
	return NULL;
}

bool
catalogue_model_lacks(const char *lock)
{
	struct error unknown;
	const char *const header = catalogue_header(ROLE_LOCK, variant_of(lock).base, &unknown);

	return header != NULL && string_starts_with(header, "locks/external/") &&
	    !string_equal(lock, "pthread-mutex");
}

/* The names that the key has, with the separator between them if it has both. */
static const char *
headers_of(struct unit_key key, const char *separator)
{
	if (key.lock != NULL && key.workload != NULL)
		return string_kept("%s%s%s", key.lock, separator, key.workload);
	return string_or(key.lock, string_or(key.workload, "system"));
}

const char *
unit_file(struct unit_key key)
{
	return string_kept("%s/%s.so", UNIT_KINDS[key.kind].folder, headers_of(key, "."));
}

const struct embedded_file *
catalogue_image(struct unit_key key)
{
	return embedded_file(unit_file(key));
}

static bool
is_copy_of(const struct unit_copy *copy, struct unit_key key)
{
	return copy->kind == key.kind &&
	    (key.lock == NULL || string_equal(copy->lock->name, key.lock)) &&
	    (key.workload == NULL || string_equal(copy->loop->workload.name, key.workload));
}

uint32_t
unit_code_offset(const struct unit_copy *copy)
{
	return (uint32_t)((uintptr_t)copy->loop->run % FETCH_LINE_BYTES);
}

/* If no copy has that offset, the offset still picks one, so that all the copies get used. */
static const struct unit_copy *
find_loaded(struct unit_key key, uint32_t code_offset)
{
	const struct unit_copy *found[FETCH_LINE_BYTES / CODE_OFFSET_STEP];
	const uint32_t step = code_offset / CODE_OFFSET_STEP;
	size_t count = 0;

	for (size_t i = 0; i < loaded_count && count < COUNT_OF(found); i++)
		if (is_copy_of(loaded[i], key))
			found[count++] = loaded[i];
	for (size_t i = 0; i < count && key.workload != NULL; i++)
		if (unit_code_offset(found[i]) / CODE_OFFSET_STEP == step)
			return found[i];
	return count > 0 ? found[step % count] : NULL;
}

uint32_t
catalogue_code_offset_count(struct unit_key key)
{
	uint64_t seen = 0;

	for (size_t i = 0; i < loaded_count; i++)
		if (is_copy_of(loaded[i], key))
			seen |= UINT64_C(1) << unit_code_offset(loaded[i]);
	return (uint32_t)__builtin_popcountll(seen);
}

bool
catalogue_has(struct unit_key key)
{
	return find_loaded(key, 0) != NULL || catalogue_image(key) != NULL;
}

bool
catalogue_load(const char *path, struct error *error)
{
	static const char prefix[] = "undefined symbol: ";

	if (dlopen(path, RTLD_NOW | RTLD_LOCAL) != NULL)
		return true;
	const char *const cause = string_or(dlerror(), "");
	const char *const missing = strstr(cause, prefix);

	if (missing != NULL)
		return fail_input(error,
		    "nothing defines %s; give its source, object or library with --libs",
		    missing + strlen(prefix));
	return fail_input(error, "cannot load a header of your own: %s", cause);
}

const struct unit_copy *
catalogue_find(struct unit_key key, uint32_t code_offset, struct error *error)
{
	if (find_loaded(key, 0) == NULL) {
		if ((key.lock != NULL && catalogue_header(ROLE_LOCK, key.lock, error) == NULL) ||
		    (key.workload != NULL &&
			catalogue_header(ROLE_WORKLOAD, key.workload, error) == NULL))
			return NULL;
		const struct embedded_file *const image = catalogue_image(key);

		if (image != NULL && !system_load_code(image->text, embedded_size(image), error))
			return NULL;
	}
	const struct unit_copy *const copy = find_loaded(key, code_offset);

	if (copy == NULL)
		error_set(error, ERROR_ENVIRONMENT,
		    "a program here was built only for 'make bench', and lacks %s; run 'make' in "
		    "its source folder",
		    headers_of(key, " with "));
	return copy;
}
