/* From a file's lines to records. */
#include "base/lines.h"
#include "samples/results.h"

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
		ok = results_add(results, record, error);
	else if (results->run == NULL)
		ok = fail_input(error, "not a lockbench results file%s",
		    opens_object ? ", or its first line is damaged" : "");
	else if (record != NULL)
		ok = fail_input(error, "damaged: the line is not one JSON object");
	else
		ok = (!results->complete && is_cut_short(lines, &cause)) ||
		    fail_input(error, "damaged: %s", cause.text);
	json_decref(record);
	return ok || fail_within(error, "%s:%zu", lines->path, number);
}

bool
results_read(struct results *results, const char *path, struct error *error)
{
	FILE *const file = open_input(path, error);

	*results = (struct results){0};
	return file != NULL && results_read_stream(results, file, path, error);
}

bool
results_read_stream(struct results *results, FILE *file, const char *path, struct error *error)
{
	struct lines lines = lines_begin(file, path);
	enum line_outcome outcome;

	*results = (struct results){0};
	do
		outcome = lines_next(&lines, error);
	while (outcome == LINE_READ && read_record(results, &lines, error));
	lines_close(&lines);

	if (outcome == LINE_END && results->run != NULL)
		return true;
	if (outcome == LINE_END)
		error_set(
		    error, ERROR_INPUT, "%s:1: not a lockbench results file: it is empty", path);
	results_free(results);
	return false;
}
