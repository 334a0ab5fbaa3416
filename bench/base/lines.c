/* Reads a user's text file line by line. */
#include "base/files.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"

static const char UTF8_BOM[] = "\xef\xbb\xbf";

FILE *
open_input(const char *path, struct error *error)
{
	FILE *const file = fopen(path, "r");

	if (file == NULL)
		error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
	return file;
}

struct lines
lines_begin(FILE *file, const char *path)
{
	enum { FIRST_CAPACITY = 4096 };

	return (struct lines){.file = file,
	    .path = path,
	    .text = allocated(malloc(FIRST_CAPACITY)),
	    .capacity = FIRST_CAPACITY,
	    .limit_mib = 1};
}

static bool
read_line(struct lines *lines, struct error *error)
{
	size_t length = 0;
	int byte = getc_unlocked(lines->file);

	lines->number++;
	for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc_unlocked(lines->file)) {
		if (length == lines->limit_mib * BYTES_PER_MIB)
			return fail_input(error, "%s:%zu: the line is over the limit of %zu MiB",
			    lines->path, lines->number, lines->limit_mib);
		if (length + 1 == lines->capacity) {
			lines->capacity *= 2;
			lines->text = allocated(realloc(lines->text, lines->capacity));
		}
		lines->text[length++] = (char)(byte == '\t' && lines->has_columns ? ';' : byte);
	}
	if (ferror(lines->file))
		return fail_input(error, "cannot read %s: %s", lines->path, strerror(errno));
	lines->terminated = byte != EOF;
	if (byte == '\r') {
		const int next = getc_unlocked(lines->file);

		if (next != '\n')
			ungetc(next, lines->file);
	}
	lines->text[length] = '\0';
	lines->has_nul = strlen(lines->text) != length;
	return true;
}

static bool
drop_byte_order_mark(struct lines *lines, struct error *error)
{
	if (string_starts_with(lines->text, "\xff\xfe") ||
	    string_starts_with(lines->text, "\xfe\xff"))
		return fail_input(
		    error, "%s:1: the file is in UTF-16; save it as UTF-8", lines->path);
	if (string_starts_with(lines->text, UTF8_BOM))
		memset(lines->text, ' ', strlen(UTF8_BOM));
	return true;
}

enum line_outcome
lines_next(struct lines *lines, struct error *error)
{
	do {
		if (!read_line(lines, error))
			return LINE_ERROR;
		if (lines->number == 1 && !drop_byte_order_mark(lines, error))
			return LINE_ERROR;
		if (string_trim(lines->text)[0] != '\0' || lines->has_nul)
			return LINE_READ;
	} while (lines->terminated);
	return LINE_END;
}

void
lines_close(struct lines *lines)
{
	fclose(lines->file);
	free(lines->text);
}
