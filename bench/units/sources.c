#include "units/sources.h"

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
read_header(struct sources *sources, const char *path, struct error *error)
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
	if (text != NULL)
		*append(sources->items, sources->count) =
		    (struct source_record){string_kept("%s", path), keep(sha256_hex(text, length))};
	return text;
}

/* "lb_" and the file's name; or, in a copy that was renamed, the one lock that it defines. */
static char *
lock_symbol(const char *path, const char *text)
{
	char *const stem = path_stem(path_last_part(path)), *const name = with_underscores(stem);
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
record_neighbours(struct sources *sources, const char *path, const char *text, struct error *error)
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
			char *const included = read_header(sources, neighbour, error);

			ok = included != NULL;
			strings_add(
			    &sources->notes, "%s includes %s, from beside it", path, neighbour);
			free(included);
		}
		free(neighbour);
	}
	return ok;
}

/* We compile the very bytes that were hashed, yet messages name the user's file. */
static bool
snapshot(struct folder *folder, const struct header *header, const char *text, struct error *error)
{
	static const char bom[] = "\xef\xbb\xbf";
	char *const literal = c_literal(header->name);
	char *const marked = string_format(
	    "#line 1 %s\n%s\n", literal, text + (string_starts_with(text, bom) ? strlen(bom) : 0));
	const bool ok = folder_write(folder, header->file, marked, strlen(marked), error);

	free(marked);
	free(literal);
	return ok;
}

static bool
take_in_own(
    struct sources *sources, struct folder *folder, struct header *header, struct error *error)
{
	if (IS_STATIC)
		return fail_environment(error,
		    "a static lockbench can't load a header; put it in locks/ or bench/workloads/, "
		    "and build again");
	char *const text = read_header(sources, header->name, error);

	if (text == NULL)
		return false;
	/* No shipped name has a '+'. */
	header->word = string_format("own+%zu", sources->count);
	header->file = string_format("own/%zu.h", sources->count);
	header->symbol = lock_symbol(header->name, text);
	const bool ok = snapshot(folder, header, text, error) &&
	    record_neighbours(sources, header->name, text, error);

	free(text);
	return ok;
}

static bool
take_in_shipped(struct header *header, struct error *error)
{
	const char *const file = catalogue_header(header->role, header->name, error);

	if (file == NULL)
		return false;
	header->word = string_copy(header->name);
	header->file = string_copy(file);
	header->symbol = lock_symbol(file, "");
	return true;
}

static void
header_free(struct header *header)
{
	free(header->name);
	free(header->word);
	free(header->file);
	free(header->symbol);
}

const struct header *
sources_header(struct sources *sources, struct folder *folder, enum role role, const char *name,
    struct error *error)
{
	for (size_t i = 0; i < sources->header_count; i++)
		if (sources->headers[i].role == role &&
		    string_equal(sources->headers[i].name, name))
			return &sources->headers[i];
	struct header header = {.role = role, .name = string_copy(name)};

	if (is_path(name) ?
		take_in_own(sources, folder, &header, error) || fail_within(error, "%s", name) :
		take_in_shipped(&header, error)) {
		*append(sources->headers, sources->header_count) = header;
		return &sources->headers[sources->header_count - 1];
	}
	header_free(&header);
	return NULL;
}

void
header_add_flags(const struct header *header, struct strings *flags)
{
	const char *const role = header->role == ROLE_LOCK ? "LOCK" : "WORKLOAD";
	const char *const name = header->name, *const slash = strrchr(name, '/');
	char *const valid = string_as_utf8(name), *const literal = c_literal(valid),
		    *const macro = string_copy(header->symbol);

	for (char *at = macro; *at != '\0'; at++)
		*at = (char)toupper((unsigned char)*at);
	strings_add(flags, "-D%s_NAME=%s", role, literal);
	strings_add(flags, "-D%s_HEADER=<./%s>", role, header->file);
	if (header->role == ROLE_LOCK) {
		strings_add(flags, "-DLOCK_SYMBOL=%s", header->symbol);
		strings_add(flags, "-DLOCK_MACRO=%s", macro);
	}
	if (is_path(name))
		strings_add(flags, "-iquote%.*s", slash != NULL ? (int)(slash + 1 - name) : 1,
		    slash != NULL ? name : ".");
	free(macro);
	free(literal);
	free(valid);
}

void
sources_free(struct sources *sources)
{
	for (size_t i = 0; i < sources->header_count; i++)
		header_free(&sources->headers[i]);
	free(sources->items);
	free(sources->headers);
	strings_free(&sources->notes);
}
