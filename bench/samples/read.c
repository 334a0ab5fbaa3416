/* Reads a results file: one JSON record a line, of which the first describes the run. */
#include "samples/file.h"

#include <jansson.h>

#include "base/files.h"

static const char GZIP_MAGIC[] = "\x1f\x8b";

static const char *
text_or_empty(const json_t *line, const char *key)
{
	return string_or(json_string_value(json_object_get(line, key)), "");
}

static bool
add_run_record(
    struct results *results, const json_t *line, struct arena *arena, struct error *error)
{
	const double version = json_number_value(json_object_get(line, "version"));
	struct run_record run;

	if (!string_equal(text_or_empty(line, "type"), "run") ||
	    !string_equal(text_or_empty(line, "format"), "lockbench"))
		return fail_input(error, "not a lockbench results file");
	if (version > RESULTS_VERSION)
		return fail_input(error,
		    "the file has format version %g, and this lockbench reads up to %d; use a "
		    "newer lockbench",
		    version, RESULTS_VERSION);
	return record_read(&RUN_RECORD, &run, line, arena, error) &&
	    results_begin(results, &run, arena, error);
}

static bool
add_later_record(
    struct results *results, const json_t *line, struct arena *arena, struct error *error)
{
	const char *const type = text_or_empty(line, "type");
	struct sample_record sample;
	struct program_run run;
	struct finding_record finding;
	struct end_record end;

	if (type[0] == '\0')
		return fail_damaged(error, "type", "present");
	if (string_equal(type, "run"))
		return fail_input(error, "a second run starts here; keep each run in its own file");
	if (results->complete)
		return fail_input(error, "damaged: the file goes on after its \"end\" line");
	if (string_equal(type, "sample") && results->run.kind == RUN_PROGRAM)
		return record_read(&PROGRAM_RUN_RECORD, &run, line, arena, error) &&
		    results_add_program_run(results, &run, arena, error);
	if (string_equal(type, "sample"))
		return record_read(&SAMPLE_RECORD, &sample, line, arena, error) &&
		    results_add_sample(results, &sample, arena, error);
	if (string_equal(type, "finding")) {
		if (!record_read(&FINDING_RECORD, &finding, line, arena, error))
			return false;
		strings_add_once(&results->findings, finding.text);
	} else if (string_equal(type, "end")) {
		if (!record_read(&END_RECORD, &end, line, arena, error))
			return false;
		results->complete = true;
		results->samples_written = (size_t)end.samples;
	}
	return true;
}

/* Frees the object. */
static bool
add_object(struct results *results, json_t *line, struct error *error)
{
	const json_t *const host = json_object_get(json_object_get(line, "machine"), "host");
	struct arena arena = {0};

	mask_record(line);
	hide_host_in_record(line, string_or(results->run.machine.host, json_string_value(host)));
	const bool ok = results->run.version == 0 ? add_run_record(results, line, &arena, error) :
						    add_later_record(results, line, &arena, error);

	arena_free(&arena);
	json_decref(line);
	return ok;
}

bool
results_add_line(struct results *results, const char *line, struct error *error)
{
	return add_object(results, json_loads(line, 0, NULL), error);
}

/* A crash or a full disk can leave the last line unfinished. */
static bool
is_cut_short(struct lines *lines, const json_error_t *cause)
{
	struct error ignored;

	if (lines->text[0] != '{' && lines->text[0] != '\0')
		return false;
	return !lines->terminated ||
	    (json_error_code(cause) == json_error_premature_end_of_input &&
		lines_next(lines, &ignored) == LINE_END);
}

static bool
read_record(struct results *results, struct lines *lines, struct error *error)
{
	const size_t number = lines->number;
	const bool opens_object = lines->text[0] == '{';
	json_error_t cause = {0};
	json_t *const record = json_loads(lines->text, JSON_REJECT_DUPLICATES, &cause);
	bool ok;

	if (json_is_object(record) && !(lines->has_nul && lines->terminated))
		ok = add_object(results, json_incref(record), error);
	else if (results->run.version == 0)
		ok = fail_input(error, "not a lockbench results file%s",
		    opens_object ? ", or its first line is damaged" :
			string_starts_with(lines->text, GZIP_MAGIC) ?
				   "; it is compressed, so give <(gzip -dc FILE)" :
				   "");
	else if (record != NULL)
		ok = fail_input(error, "damaged: the line is not one JSON object");
	else
		ok = (!results->complete && is_cut_short(lines, &cause)) ||
		    fail_input(error, "damaged: %s", cause.text);
	json_decref(record);
	return ok || fail_within(error, "%s:%zu", lines->path, number);
}

bool
results_read_stream(struct results *results, FILE *file, const char *path, struct error *error)
{
	struct lines lines = lines_begin(file, path);
	enum line_outcome outcome;

	*results = (struct results){0};
	lines.limit_mib = RESULTS_LINE_LIMIT_MIB;
	do
		outcome = lines_next(&lines, error);
	while (outcome == LINE_READ && read_record(results, &lines, error));
	lines_close(&lines);

	if (outcome == LINE_END && results->run.version > 0)
		return true;
	if (outcome == LINE_END)
		error_set(
		    error, ERROR_INPUT, "%s:1: not a lockbench results file: it is empty", path);
	results_free(results);
	return false;
}

bool
results_read(struct results *results, const char *path, struct error *error)
{
	FILE *const file = open_input(path, error);

	*results = (struct results){0};
	return file != NULL && results_read_stream(results, file, path, error);
}
