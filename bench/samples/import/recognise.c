#include "samples/import/recognise.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

#include "base/alloc.h"
#include "samples/import/importers.h"
#include "samples/read.h"

/* Moves past a byte order mark and white space, and returns the line that this reaches. */
static int
skip_to_content(FILE *file)
{
	int byte, line = 1;

	while ((byte = getc(file)) != EOF &&
	    (isspace(byte) || byte == 0xef || byte == 0xbb || byte == 0xbf))
		line += byte == '\n';
	ungetc(byte, file);
	return line;
}

static bool
read_own(struct dataset *dataset, FILE *file, const char *path, struct error *error)
{
	struct results *const run = append(dataset->runs, dataset->run_count);

	rewind(file);
	if (!results_read_stream(run, file, path, error))
		return false;
	if (run->run.kind != RUN_SWEEP)
		return fail_input(
		    error, "%s is a comparison already; see it with 'lockbench show'", path);
	return dataset_claim(dataset, "lockbench results", error) || fail_within(error, "%s", path);
}

static bool
read_json(
    struct dataset *dataset, FILE *file, const char *path, int first_line, struct error *error)
{
	json_error_t cause;
	json_t *const document =
	    json_loadf(file, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &cause);
	bool ok;

	if (json_object_get(document, "type") != NULL) {
		json_decref(document);
		return read_own(dataset, file, path, error);
	}
	skip_to_content(file);
	if (document == NULL)
		ok = fail_input(error, "%s:%d: damaged JSON: %s", path,
		    first_line - 1 + (cause.line > 0 ? cause.line : 1), cause.text);
	else if (getc(file) != EOF)
		ok = fail_input(error,
		    "%s: more follows the first JSON document; keep each in its own file", path);
	else
		ok = import_json(dataset, document, error) || fail_within(error, "%s", path);
	json_decref(document);
	fclose(file);
	return ok;
}

static bool
read_text(struct dataset *dataset, FILE *file, const char *path, struct error *error)
{
	struct lines lines = lines_begin(file, path);
	bool holds_times = false;

	rewind(file);
	bool ok = import_times(dataset, &lines, &holds_times, error);
	if (ok && !holds_times) {
		rewind(file);
		lines.number = 0;
		ok = import_numbers(dataset, &lines, error);
	}
	lines_close(&lines);
	return ok;
}

bool
dataset_read(struct dataset *dataset, FILE *file, const char *path, struct error *error)
{
	const int first_line = skip_to_content(file);
	const int first = ungetc(getc(file), file);

	return first == '{' ? read_json(dataset, file, path, first_line, error) :
			      read_text(dataset, file, path, error);
}
