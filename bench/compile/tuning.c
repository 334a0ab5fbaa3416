/* Turns a lock and the values of --define into variants, such as "./my.h:CAP=4". */
#include "compile/compiler.h"
#include "samples/program_run.h"

/* Each variant is compiled several times, and loaded as 16 copies. */
enum { MOST_VARIANTS = 256 };

/* The digest of the lock's code with the macro at that value; NULL on an error. */
static const char *
digest_with(struct compiler *compiler, struct variant lock, const char *macro, const char *value,
    struct error *error)
{
	const char *const name = variant_with(lock, macro, value);
	struct header header;

	if (!sources_header(&compiler->sources, &compiler->folder, ROLE_LOCK, name, &header, error))
		return NULL;
	return header.digest;
}

/*
 * A lock uses a macro if its preprocessed code changes with the value. The given value may be the
 * default, so it is compared with a low value, a high one, and none.
 */
static bool
find_use(struct compiler *compiler, struct variant lock, struct pair define, bool *is_used,
    struct error *error)
{
	static const char *const probes[] = {"0", "1048576", NULL};
	const char *const code = digest_with(compiler, lock, define.name, define.value, error);
	struct error ignored;

	*is_used = false;
	for (size_t i = 0; code != NULL && !*is_used && i < COUNT_OF(probes); i++) {
		/* A shipped lock has a digest only if a macro is set, so set an unused one. */
		const struct variant other = variant_of(variant_with(lock, "LB_UNUSED", "1"));

		*is_used = !string_equal(code,
		    string_or(digest_with(compiler, other, define.name, probes[i], &ignored), ""));
	}
	return code != NULL;
}

/* Checks the macros that follow a lock's name. */
static bool
check_named_defines(struct compiler *compiler, const char *name, struct error *error)
{
	const struct variant lock = variant_of(name);
	bool is_used = true, ok = true;

	for (size_t i = 0; ok && i < lock.defines.count; i++) {
		const struct pair define = lock.defines.items[i];

		ok = (variant_value(lock, define.name) == define.value ||
			 fail_input(error, "%s sets %s twice", name, define.name)) &&
		    find_use(compiler, lock, define, &is_used, error) &&
		    (is_used ||
			fail_input(error, "%s doesn't use a macro %s", lock.base, define.name));
	}
	return ok;
}

/* Replaces each lock that uses the macro by a variant for each value. `values` are of one macro. */
static bool
add_variants(
    struct compiler *compiler, struct strings *locks, struct pairs values, struct error *error)
{
	const char *const macro = values.items[0].name;
	struct strings varied = {0};
	bool ok = true, any_uses = false;

	for (size_t i = 0; ok && i < locks->count; i++) {
		const struct variant lock = variant_of(locks->items[i]);
		bool is_used = false;

		for (size_t j = 0; ok && !is_used && j < values.count &&
		     variant_value(lock, macro) == NULL && !string_equal(lock.base, SYSTEM_LOCK);
		     j++)
			ok = find_use(compiler, lock, values.items[j], &is_used, error);
		if (!is_used)
			strings_add_once(&varied, locks->items[i]);
		for (size_t j = 0; is_used && j < values.count && varied.count <= MOST_VARIANTS;
		     j++)
			strings_add_once(&varied, variant_with(lock, macro, values.items[j].value));
		any_uses |= is_used;
		ok = ok &&
		    (varied.count <= MOST_VARIANTS ||
			fail_input(error,
			    "--define makes more than %d locks, which is the limit; shorten its "
			    "lists",
			    MOST_VARIANTS));
	}
	strings_free(locks);
	*locks = varied;
	return ok &&
	    (any_uses ||
		fail_input(error,
		    "--define: none of these locks uses a macro %s; see 'lockbench list constants'",
		    macro));
}

bool
tune_locks(
    struct compiler *compiler, struct strings *locks, struct pairs defines, struct error *error)
{
	struct strings macros = {0};
	bool ok = defines.count <= MOST_VARIANTS ||
	    fail_input(
		error, "--define has more than %d values, which is the limit", MOST_VARIANTS);

	for (size_t i = 0; ok && i < locks->count; i++)
		ok = check_named_defines(compiler, locks->items[i], error);
	for (size_t i = 0; ok && i < defines.count; i++)
		strings_add_once(&macros, defines.items[i].name);
	for (size_t i = 0; ok && i < macros.count; i++) {
		struct pairs values = {0};

		for (size_t j = 0; j < defines.count; j++)
			if (string_equal(defines.items[j].name, macros.items[i]))
				*append(values.items, values.count) = defines.items[j];
		ok = values.count == 0 || add_variants(compiler, locks, values, error);
		free(values.items);
	}
	strings_free(&macros);
	return ok;
}
