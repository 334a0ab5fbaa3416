#include "plugins/plugins.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/files.h"
#include "base/sha256.h"
#include "machine/system.h"

enum { LARGEST_HEADER = 1 << 20 };

static const char IDENTIFIER[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

bool
is_path(const char *word)
{
	return strchr(word, '/') != NULL || string_ends_with(word, ".h");
}

/* Any bytes, as a C string. */
static char *
c_literal(const char *string)
{
	struct text literal = {0};

	text_add(&literal, "\"");
	for (const unsigned char *at = (const unsigned char *)string; *at != '\0'; at++)
		text_add(
		    &literal, *at < ' ' || strchr("\"\\?", *at) != NULL ? "\\%03o" : "%c", *at);
	text_add(&literal, "\"");
	return literal.chars;
}

static char *
with_underscores(const char *name)
{
	char *const identifier = string_copy(name);

	for (char *at = identifier; *(at += strspn(at, IDENTIFIER)) != '\0';)
		*at = '_';
	return identifier;
}

static char *
read_header(struct plugins *plugins, const char *path, struct error *error)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK);
	struct stat status;
	char *text = NULL;
	size_t length = 0;

	if (fd < 0 || fstat(fd, &status) != 0)
		error_set(error, ERROR_INPUT, "cannot read it: %s", strerror(errno));
	else if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_HEADER)
		error_set(error, ERROR_INPUT, "it is not a header file of at most 1 MiB");
	else
		text = read_all(fd, &length);
	if (fd >= 0)
		close(fd);
	if (text != NULL) {
		json_t *const source = json_object();

		json_put_text(source, "path", path);
		json_put_owned_text(source, "sha256", sha256_hex(text, length));
		plugins->sources = plugins->sources != NULL ? plugins->sources : json_array();
		json_array_append_new(plugins->sources, source);
	}
	return text;
}

/* "lb_" and the file's name; or, in a copy that was renamed, the one lock that it defines. */
static char *
lock_symbol(const char *path, const char *text)
{
	const char *const slash = strrchr(path, '/');
	char *const stem = path_stem(slash != NULL ? slash + 1 : path),
		    *const name = with_underscores(stem);
	struct strings defined = {0};

	for (const char *at = text; (at = strstr(at, "struct lb_")) != NULL;) {
		at += strlen("struct ");
		const size_t length = strspn(at, IDENTIFIER), suffix = strlen("_ctx");

		if (length > suffix && strncmp(at + length - suffix, "_ctx", suffix) == 0 &&
		    at[length + strspn(at + length, " \t\r\n")] == '{')
			strings_add(&defined, "%.*s", (int)(length - suffix), at);
	}
	char *const by_name = string_format("lb_%s", name),
		    *const own_acquire = string_format("%s_acquire", by_name);
	char *const symbol = string_copy(
	    defined.count == 1 && strstr(text, own_acquire) == NULL ? defined.items[0] : by_name);

	strings_free(&defined);
	free(own_acquire);
	free(by_name);
	free(name);
	free(stem);
	return symbol;
}

/* An edited "mcs.h" beside the header would change it unseen, so such files are recorded too. */
static bool
record_neighbours(struct plugins *plugins, const char *path, const char *text, struct error *error)
{
	static const char directive[] = "#include \"";
	const char *const slash = strrchr(path, '/');
	bool ok = true;

	for (const char *at = text; ok && (at = strstr(at, directive)) != NULL;) {
		at += strlen(directive);
		char *const neighbour =
		    string_format("%.*s%.*s", slash != NULL ? (int)(slash + 1 - path) : 0, path,
			(int)strcspn(at, "\"\n"), at);

		if (access(neighbour, F_OK) == 0) {
			char *const included = read_header(plugins, neighbour, error);

			ok = included != NULL;
			strings_add(
			    &plugins->notes, "%s includes %s, from beside it", path, neighbour);
			free(included);
		}
		free(neighbour);
	}
	return ok;
}

/* We compile the very bytes that were hashed, yet messages name the user's file. */
static const char *
snapshot(struct plugins *plugins, const char *path, const char *text, struct error *error)
{
	static const char bom[] = "\xef\xbb\xbf";
	char *const literal = c_literal(path),
		    *const name = string_format("own/%zu.h", json_array_size(plugins->sources));
	char *const marked = string_format(
	    "#line 1 %s\n%s\n", literal, text + (string_starts_with(text, bom) ? strlen(bom) : 0));
	const char *const copy = workshop_write(&plugins->workshop, name, marked, error);

	free(marked);
	free(name);
	free(literal);
	return copy != NULL ? copy + strlen(plugins->workshop.folder) + 1 : NULL;
}

static struct strings
lock_flags(const char *path, const char *text, const char *header)
{
	char *const symbol = lock_symbol(path, text), *const name = string_as_utf8(path),
		    *const literal = c_literal(name);
	const char *const slash = strrchr(path, '/');
	struct strings flags = {0};

	strings_add(&flags, "-iquote%.*s", slash != NULL ? (int)(slash + 1 - path) : 1,
	    slash != NULL ? path : ".");
	strings_add(&flags, "-DLOCK_HEADER=<%s>", header);
	strings_add(&flags, "-DLOCK_NAME=%s", literal);
	strings_add(&flags, "-DLOCK_SYMBOL=%s", symbol);
	for (char *at = symbol; *at != '\0'; at++)
		*at = (char)toupper((unsigned char)*at);
	strings_add(&flags, "-DLOCK_MACRO=%s", symbol);
	free(literal);
	free(name);
	free(symbol);
	return flags;
}

/* Compiles the lock alone if there is no scenario. */
static bool
compile(struct workshop *workshop, const struct strings *flags, const struct scenario *scenario,
    struct strings *objects, struct error *error)
{
	struct strings arguments = {0};
	const char *const object = workshop_reserve(workshop, ".o");

	strings_add_all(&arguments, flags);
	if (scenario != NULL) {
		char *const file = with_underscores(scenario->workload);

		strings_add(&arguments, "-DWORKLOAD_HEADER=<bench/workloads/%s.h>", file);
		strings_add(&arguments, "-DWORKLOAD_NAME=\"%s\"", scenario->workload);
		strings_add(&arguments, "-DLOCK_BY_CALL=%d", scenario->linkage == LINKAGE_CALL);
		free(file);
	}
	strings_add(&arguments, "-c");
	strings_add(&arguments, "-o%s", object);
	strings_add(&arguments, "%s/bench/templates/%s.c", workshop->folder,
	    scenario != NULL ? "loop" : "lock");
	strings_add(objects, "%s", object);
	return workshop_compile(workshop, arguments, error);
}

static bool
build_module(struct plugins *plugins, const struct strings *flags, const struct scenario *scenarios,
    size_t count, struct error *error)
{
	struct strings objects = {0}, loops = {0};
	const char *const module = workshop_reserve(&plugins->workshop, ".so");
	bool ok = compile(&plugins->workshop, flags, NULL, &objects, error);

	for (size_t i = 0; ok && i < count; i++) {
		char *const loop =
		    string_format("%d %s", (int)scenarios[i].linkage, scenarios[i].workload);

		if (!strings_contain(&loops, loop)) {
			strings_add(&loops, "%s", loop);
			ok = compile(&plugins->workshop, flags, &scenarios[i], &objects, error);
		}
		free(loop);
	}
	strings_free(&loops);
	if (!ok) {
		strings_free(&objects);
		return false;
	}
	strings_take_all(&objects, strings_split(MODULE_LINK_FLAGS, ' '));
	strings_add(&objects, "-o%s", module);
	strings_add(&plugins->modules, "%s", module);
	return workshop_compile(&plugins->workshop, objects, error);
}

bool
plugins_add_lock(struct plugins *plugins, const char *path, const struct scenario *scenarios,
    size_t scenario_count, struct error *error)
{
	char *const text = read_header(plugins, path, error);
	const char *const header = text != NULL ? snapshot(plugins, path, text, error) : NULL;
	bool ok = header != NULL && record_neighbours(plugins, path, text, error);

	if (ok) {
		struct strings flags = lock_flags(path, text, header);

		ok = build_module(plugins, &flags, scenarios, scenario_count, error);
		strings_free(&flags);
	}
	free(text);
	return ok || fail_within(error, "%s", path);
}

void
plugins_free(struct plugins *plugins)
{
	workshop_remove(&plugins->workshop);
	strings_free(&plugins->modules);
	strings_free(&plugins->notes);
	json_decref(plugins->sources);
}
