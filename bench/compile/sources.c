/* Finds a shipped header or reads a user's, and gives the flags that compile it into a unit. */
#include "compile/sources.h"

#include <ctype.h>
#include <string.h>

#include "base/files.h"
#include "measure/host/system.h"

/* Quotes any bytes as a C string literal. */
static const char *
c_literal(const char *string)
{
	struct text literal = {0};

	text_add(&literal, "\"");
	for (const unsigned char *at = (const unsigned char *)string; *at != '\0'; at++)
		text_add(
		    &literal, *at < ' ' || strchr("\"\\?", *at) != NULL ? "\\%03o" : "%c", *at);
	text_add(&literal, "\"");
	return text_keep(&literal);
}

static const char *
symbol_by_name(const char *path)
{
	const char *const stem = keep(path_stem(path_last_part(path)));
	char *const symbol = keep(string_format("lb_%s", stem));

	for (char *at = symbol; *at != '\0'; at++)
		if (strchr(IDENTIFIER_CHARS, *at) == NULL)
			*at = '_';
	return symbol;
}

static const char *
skip_blanks(const char *at)
{
	return at + strspn(at, " \t");
}

/* Where the line names a macro that it defines or undefines; or NULL. */
static const char *
macro_set_by(const char *line)
{
	const char *at = skip_blanks(line);

	if (*at != '#')
		return NULL;
	at = skip_blanks(at + 1);
	if (!string_starts_with(at, "define") && !string_starts_with(at, "undef"))
		return NULL;
	return skip_blanks(at + strspn(at, IDENTIFIER_CHARS));
}

/*
 * Copies a user's header into the folder, so that we compile exactly the bytes that were hashed.
 * A #line directive makes messages name the user's file. If the header defines a macro that the
 * user has set, that definition is renamed, so that the user's value holds.
 */
static bool
copy_header(struct folder *folder, const struct header *header, struct error *error)
{
	static const char bom[] = "\xef\xbb\xbf";
	const char *line = header->text + (string_starts_with(header->text, bom) ? strlen(bom) : 0);
	struct text copy = {0};

	text_add(&copy, "#line 1 %s\n", c_literal(header->variant.base));
	for (size_t length; *line != '\0'; line += length + (line[length] == '\n')) {
		const char *const at = macro_set_by(line);
		char *const macro =
		    at != NULL ? allocated(strndup(at, strspn(at, IDENTIFIER_CHARS))) : NULL;

		if (macro != NULL && variant_value(header->variant, macro) != NULL) {
			text_add(&copy, "%.*sLB_OVERRIDDEN_", (int)(at - line), line);
			line = at;
		}
		length = strcspn(line, "\n");
		text_add(&copy, "%.*s\n", (int)length, line);
		free(macro);
	}
	const bool ok = folder_write(folder, header->file, copy.chars, copy.length, error);

	free(copy.chars);
	return ok;
}

static const char *
text_of(struct sources *sources, const char *path, struct error *error)
{
	for (size_t i = 0; i < sources->header_count; i++)
		if (string_equal(sources->headers[i].variant.base, path))
			return sources->headers[i].text;
	return keep(compile_inputs_read(&sources->compile_inputs, path, LARGEST_HEADER_MIB, error));
}

static bool
read_own_header(
    struct sources *sources, struct folder *folder, struct header *header, struct error *error)
{
	const bool is_cxx = is_cxx_header(header->variant.base);

	if (is_cxx && header->role != ROLE_LOCK)
		return fail_input(
		    error, "%s: a workload is in C; it can call C++ through --libs", header->name);
	/* The recipe knows a user's header, and its language, by these names. */
	header->word = string_kept("own+%zu", sources->header_count);
	header->file = string_kept("own/%s.%s", header->word, is_cxx ? "hpp" : "h");
	header->symbol = symbol_by_name(header->variant.base);
	header->text = text_of(sources, header->variant.base, error);
	return header->text != NULL && copy_header(folder, header, error) &&
	    compile_inputs_write_libs(&sources->compile_inputs, folder, error);
}

static bool
find_shipped_header(const struct sources *sources, struct header *header, struct error *error)
{
	header->file = catalogue_header(header->role, header->variant.base, error);
	if (header->file == NULL)
		return false;
	header->word = header->variant.defines.count == 0 ?
	    header->name :
	    string_kept("%s+%zu", header->variant.base, sources->header_count);
	header->symbol = symbol_by_name(header->file);
	return true;
}

/* The folder of a user's header, the user's --cflags, and the macros after a lock's name. */
static void
add_own_flags(const struct sources *sources, const struct header *header, struct strings *flags)
{
	const char *const path = header->variant.base, *const slash = strrchr(path, '/');
	const struct pairs defines = header->variant.defines;

	if (header->text != NULL) {
		strings_add(flags, "-iquote%.*s", slash != NULL ? (int)(slash + 1 - path) : 1,
		    slash != NULL ? path : ".");
		strings_add_all(flags, &sources->compile_inputs.cflags);
	}
	for (size_t i = 0; i < defines.count; i++) {
		strings_add(flags, "-U%s", defines.items[i].name);
		strings_add(flags, "-D%s=%s", defines.items[i].name, defines.items[i].value);
	}
}

/* Notes each line of the file that tests for a CPU architecture. */
static void
find_architecture_tests(struct header *header, const char *file, const char *text)
{
	static const char *const macros[] = {
	    "__aarch64__", "__arm64__", "__ARM_", "__x86_64__", "__amd64__"};
	size_t line = 1;

	for (const char *at = string_or(text, ""); *at != '\0'; at++) {
		line += *at == '\n';
		for (size_t i = 0; *at == '_' && i < COUNT_OF(macros); i++)
			if (string_starts_with(at, macros[i]))
				strings_add_once(
				    &header->architecture_tests, string_kept("%s:%zu", file, line));
	}
}

/* What the preprocessor puts before the name of a file that it finds beside this one. */
static const char *
folder_of(const char *path)
{
	return strchr(path, '/') != NULL ?
	    string_kept("%.*s", (int)(path_last_part(path) - path), path) :
	    "./";
}

/*
 * Records the user's files that the header includes. It notes those that lie beside the header,
 * since an edited "mcs.h" there would be used in place of ours without any sign.
 */
static bool
record_included(struct sources *sources, const struct folder *folder, struct header *header,
    const struct expansion *expansion, struct error *error)
{
	const char *const path = header->variant.base;
	const char *const beside = folder_of(path);
	bool ok = true;

	find_architecture_tests(header, path, header->text);
	for (size_t i = 0; ok && i < expansion->files.count; i++) {
		const char *file = expansion->files.items[i];

		if (string_starts_with(file, folder->path))
			continue;
		if (string_starts_with(file, beside) &&
		    file + strlen(beside) == path_last_part(file)) {
			file += strchr(path, '/') != NULL ? 0 : strlen(beside);
			strings_add_once(&sources->notes,
			    string_kept("%s includes %s, from the same folder", path, file));
		}
		char *const text =
		    compile_inputs_read(&sources->compile_inputs, file, LARGEST_INPUT_MIB, error);

		ok = text != NULL;
		find_architecture_tests(header, file, text);
		free(text);
	}
	strings_keep(header->architecture_tests);
	for (size_t i = 0; ok && i < expansion->system_files.count; i++)
		ok = compile_inputs_record_system_file(
		    &sources->compile_inputs, expansion->system_files.items[i], error);
	return ok;
}

/*
 * The file's name matters only if the header defines several locks. So a copy of a header can have
 * any name, and a header can include the lock that it offers.
 */
static bool
choose_lock(
    struct header *header, const struct expansion *expansion, const char *code, struct error *error)
{
	const struct strings *const locks = &expansion->locks;

	if (header->role != ROLE_LOCK || header->text == NULL)
		return true;
	if (locks->count > 1 && !strings_contain(locks, header->symbol))
		return fail_input(error,
		    "%s has the locks %s; name the file after the one that you mean",
		    header->variant.base, strings_in_prose(locks));
	header->is_lockable =
	    locks->count == 1 && expansion->is_lockable && is_cxx_header(header->variant.base);
	if (locks->count == 1 && !expansion->is_lockable)
		header->symbol = string_kept("%s", locks->items[0]);
	if (locks->count > 0)
		return true;
	if (is_cxx_header(header->variant.base))
		return fail_input(error,
		    "%s has no lock; add 'using " LOCKABLE_TYPE
		    " = TYPE;' for a type with lock() and unlock()",
		    header->variant.base);
	/* A lock with the file's name may declare its context in a way that we don't recognise. */
	const char *const context = string_kept("%s_ctx", header->symbol);

	return strstr(code, context) != NULL || strstr(header->text, context) != NULL ||
	    fail_input(error,
		"%s does not define both 'struct lb_NAME' and 'struct lb_NAME_ctx', so it needs a "
		"small wrapper; see \"Wrapping an existing lock\" in docs/extending.md",
		header->variant.base);
}

/* A wrapper that is named after the header that it wraps finds itself first. */
static bool
check_not_self_including(
    const struct header *header, const struct expansion *expansion, struct error *error)
{
	const char *const path = header->variant.base, *const name = path_last_part(path);

	return header->text == NULL ||
	    strstr(header->text, string_kept("include \"%s\"", name)) == NULL ||
	    !strings_contain(&expansion->files, string_kept("%s%s", folder_of(path), name)) ||
	    fail_input(error,
		"%s includes itself; rename it, so that #include \"%s\" finds the other header",
		path, name);
}

/* If an included header redefines a macro that the user has set, the user's value has no effect. */
static bool
check_not_redefined(const struct header *header, const char *messages, struct error *error)
{
	for (size_t i = 0; i < header->variant.defines.count; i++) {
		const char *const macro = header->variant.defines.items[i].name;

		if (strstr(messages, string_kept("\"%s\" redefined", macro)) != NULL ||
		    strstr(messages, string_kept("'%s' redefined", macro)) != NULL ||
		    strstr(messages, string_kept("'%s' macro redefined", macro)) != NULL)
			return fail_input(error,
			    "%s includes a header that defines %s unconditionally; put that "
			    "definition in #ifndef %s",
			    header->variant.base, macro, macro);
	}
	return true;
}

/* Preprocesses the header, to find its lock, its digest and the files that it includes. */
static bool
expand(struct sources *sources, struct folder *folder, struct header *header, struct error *error)
{
	struct command_result result;

	if (!recipe_prepare(folder, error))
		return fail_within(error, "%s", header->name);
	struct strings argv =
	    recipe_command(folder, (const char *[4]){"expand", header->file, header->word});

	add_own_flags(sources, header, &argv);
	if (!recipe_run(&argv, &result, error))
		return false;
	if (!result.succeeded)
		recipe_explain(header->name, NULL, &result, error);
	struct expansion expansion = expansion_read(result.output);
	const bool ok = check_not_self_including(header, &expansion, error) && result.succeeded &&
	    check_not_redefined(header, result.messages, error) &&
	    record_included(sources, folder, header, &expansion, error) &&
	    choose_lock(header, &expansion, result.output, error);

	header->digest = string_kept("%s", expansion.digest);
	expansion_free(&expansion);
	return ok;
}

static struct strings
flags_of(const struct sources *sources, const struct header *header)
{
	const char *const role = header->role == ROLE_LOCK ? "LOCK" : "WORKLOAD";
	struct strings flags = {0};

	strings_add(&flags, "-D%s_NAME=%s", role, c_literal(keep(string_as_utf8(header->name))));
	strings_add(&flags, "-D%s_HEADER=<./%s>", role, header->file);
	if (header->role == ROLE_LOCK) {
		strings_add(&flags, "-DLOCK_SYMBOL=%s",
		    header->is_lockable ? "lb_lockable" : header->symbol);
		strings_add(&flags, "-DLOCK_MACRO=%s", header->macro);
	}
	if (header->is_lockable)
		strings_add(&flags, "-DLOCK_IS_LOCKABLE");
	add_own_flags(sources, header, &flags);
	return strings_keep(flags);
}

bool
sources_header(struct sources *sources, struct folder *folder, enum role role, const char *name,
    struct header *header, struct error *error)
{
	for (size_t i = 0; i < sources->header_count; i++) {
		*header = sources->headers[i];
		if (header->role == role && string_equal(header->name, name))
			return true;
	}
	*header = (struct header){.role = role, .name = string_kept("%s", name)};
	header->variant =
	    role == ROLE_LOCK ? variant_of(header->name) : (struct variant){.base = header->name};
	const bool is_custom = is_path(name) || header->variant.defines.count > 0;

	if (is_custom && IS_STATIC)
		return fail_environment(error,
		    "%s: a static lockbench can't load a header; put it in locks/ or "
		    "bench/workloads/, and build again",
		    name);
	const bool found = is_path(name) ? read_own_header(sources, folder, header, error) :
					   find_shipped_header(sources, header, error);

	if (!found || (is_custom && !expand(sources, folder, header, error)))
		return false;
	header->macro = keep(string_copy(header->symbol));
	for (char *at = header->macro; *at != '\0'; at++)
		*at = (char)toupper((unsigned char)*at);
	header->flags = flags_of(sources, header);
	*append(sources->headers, sources->header_count) = *header;
	return true;
}

void
sources_free(struct sources *sources)
{
	strings_free(&sources->compile_inputs.cflags);
	strings_free(&sources->compile_inputs.libs);
	free(sources->compile_inputs.files);
	free(sources->headers);
	strings_free(&sources->notes);
}
