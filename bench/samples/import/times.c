/* The output of `time`, from its lines to runs, and from those to measures. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "samples/import/importers.h"
#include "samples/import/sections.h"
#include "samples/import/time_line.h"

enum { MOST_LINES_NAMED = 5 };

static const char *const CLOCKS[LABEL_COUNT] = {"real", "user", "system"};
static const char FAILED[] = "this run failed, and a failure is no time";
static const struct {
	const char *sign, *cause;
} REFUSALS[] = {
    {"Command exited with non-zero", FAILED},
    {"Command terminated by signal", FAILED},
    {"Command stopped by signal", FAILED},
    {"ommand terminated abnormally", FAILED},
    {"Time (mean ", "this is hyperfine's summary; save its runs with --export-json"},
    {"Time (abs ", "this is hyperfine's summary; save its runs with --export-json"},
};
/* The shell's `time` reports on a command that died as on any other. */
static const char *const SIGNS_OF_FAILURE[] = {"Segmentation fault", "segmentation fault",
    "core dumped", "Killed", "Terminated", "Abort", "command not found", "*** Error", ": *** ",
    "^C"};

/* It may span lines, as in bash. */
struct timed_run {
	struct time times[LABEL_COUNT];
	unsigned labels;
	size_t line;
	bool cold;
};

struct timed_runs {
	struct timed_run *items;
	size_t count;
};

struct reader {
	const char *path;
	struct error *error;
	struct timed_runs runs, asides;
	struct headings headings;
	struct strings warnings;
	size_t unnamed_lines; /* that would have had a warning too */
	size_t line, last_timing_line, quote_depth, last_timing_depth, doubtful_line;
	bool next_is_cold;
};

static void
warn_of_line(struct reader *reader, size_t line, const char *text, const char *what)
{
	if (reader->warnings.count == MOST_LINES_NAMED) {
		reader->unnamed_lines++;
		return;
	}
	char *const start = string_format("%.60s", text),
		    *const printable = string_printable(start);

	strings_add(&reader->warnings, "%s:%zu: '%s' %s", reader->path, line, printable, what);
	free(printable);
	free(start);
}

static void
add_timing(struct reader *reader, const struct time_line *line)
{
	struct timed_runs *const runs = line->kind == ASIDE_LINE ? &reader->asides : &reader->runs;

	if (runs->count == 0 || (runs->items[runs->count - 1].labels & line->labels) != 0) {
		*append(runs->items, runs->count) =
		    (struct timed_run){.line = reader->line, .cold = reader->next_is_cold};
		if (line->kind == TIMING_LINE)
			headings_add_prefix(
			    &reader->headings, line->prefix, reader->line, runs->count - 1);
	}
	struct timed_run *const run = &runs->items[runs->count - 1];

	for (enum label label = REAL; label < LABEL_COUNT; label++)
		if (line->labels & 1U << label)
			run->times[label] = line->times[label];
	run->labels |= line->labels;
	if (line->kind == ASIDE_LINE)
		return;
	/* A quoted run and a reply's are probably not of one thing. */
	if (runs->count > 1 && reader->quote_depth != reader->last_timing_depth &&
	    run->line == reader->line && reader->doubtful_line == 0)
		reader->doubtful_line = reader->line;
	reader->last_timing_depth = reader->quote_depth;
	reader->last_timing_line = reader->line;
	reader->next_is_cold = false;
}

/* The mark ends its run's line, or stands in a heading, or was wrapped onto a line of its own. */
static bool
mark_cold(struct reader *reader, bool is_alone)
{
	const struct timed_runs *const runs = &reader->runs;
	const bool follows_run =
	    is_alone && runs->count > 0 && reader->last_timing_line + 1 == reader->line;

	if (follows_run && runs->count > 1 && !runs->items[runs->count - 2].cold)
		return fail_input(reader->error,
		    "(cold) could mean the run above or the one below; put it on its run's line");
	if (runs->count > 0 && (follows_run || reader->last_timing_line == reader->line))
		runs->items[runs->count - 1].cold = true;
	else
		reader->next_is_cold = true;
	return true;
}

static bool
take_mark(char *text, const char *mark)
{
	for (char *at = text; (at = strchr(at, '(')) != NULL; at++) {
		if (strncasecmp(at, mark, strlen(mark)) == 0) {
			memset(at, ' ', strcspn(at, ")") + (strchr(at, ')') != NULL));
			return true;
		}
	}
	return false;
}

static void
cut_note(char *text)
{
	for (char *at = text; *at != '\0'; at++)
		if (string_starts_with(at, " <-") || string_starts_with(at, " # "))
			at[0] = at[1] = '\0';
}

static bool
check_signs(struct reader *reader, const char *text)
{
	const char *const status = strstr(text, "Exit status: ");

	for (size_t i = 0; i < COUNT_OF(REFUSALS); i++)
		if (strstr(text, REFUSALS[i].sign) != NULL)
			return fail_input(reader->error, "%s", REFUSALS[i].cause);
	if (strstr(text, "+-") != NULL && strstr(text, "time elapsed") != NULL)
		return fail_input(reader->error,
		    "this is perf stat's summary of several runs; save each run instead, with "
		    "'perf stat -o FILE --append' in a loop and no -r");
	if (status != NULL && strtol(strchr(status, ':') + 1, NULL, 10) != 0)
		return fail_input(reader->error, FAILED);
	for (size_t i = 0; i < COUNT_OF(SIGNS_OF_FAILURE); i++) {
		if (strstr(text, SIGNS_OF_FAILURE[i]) != NULL) {
			warn_of_line(reader, reader->line, text,
			    "may mean that a run failed; if so, take that run out");
			break;
		}
	}
	return true;
}

static bool
read_line(struct reader *reader, char *text)
{
	const bool is_comment = text[0] == '#', is_cold = !is_comment && take_mark(text, "(cold");
	struct time_line line;

	if (!is_comment)
		cut_note(text);
	take_mark(text, "(warm)");
	string_trim(text);
	if (!is_comment && !check_signs(reader, text))
		return false;
	if (!time_line_read(&line, text, reader->error) && !is_comment)
		return false;
	if (line.kind == TEXT_LINE && strstr(text, PYTEST_HEADER) == NULL)
		headings_add_text(&reader->headings, text, reader->line, reader->runs.count);
	else if (is_comment || line.kind == SUMMARY_LINE)
		warn_of_line(reader, reader->line, text,
		    is_comment ? "was left out as a comment" : "was left out as a summary");
	else if (line.kind == TIMING_LINE || line.kind == ASIDE_LINE)
		add_timing(reader, &line);
	else
		warn_of_line(reader, reader->line, text, "looks like a timing, but was left out");
	return !is_cold || mark_cold(reader, text[0] == '\0');
}

/* Each line waits for the next, which may be the rest of it. */
static bool
read_lines(struct reader *reader, struct lines *lines)
{
	struct text waiting = {0};
	enum line_outcome outcome;
	bool ok = true;

	do {
		outcome = lines_next(lines, reader->error);
		if (outcome == LINE_ERROR || lines->has_nul)
			break;
		const char *const next = outcome == LINE_READ ? pasted_content(lines->text) : "";

		if (waiting.length > 0 && waiting.chars[0] != '#' &&
		    time_line_is_wrapped(waiting.chars, next)) {
			text_add(&waiting, " %s", next);
			continue;
		}
		char *const text = text_take(&waiting);

		ok = read_line(reader, text) ||
		    fail_within(reader->error, "%s:%zu", reader->path, reader->line);
		free(text);
		text_add(&waiting, "%s", next);
		reader->line = lines->number;
		reader->quote_depth = 0;
		for (const char *at = lines->text; *at == '>' || *at == ' '; at++)
			reader->quote_depth += *at == '>';
	} while (ok && outcome == LINE_READ);
	free(waiting.chars);
	if (outcome == LINE_READ && lines->has_nul)
		return fail_input(
		    reader->error, "%s:%zu: this is not a text file", lines->path, lines->number);
	return ok && outcome == LINE_END;
}

/* "1,234" is a decimal only if another time shows that commas are. */
static bool
marks_agree(const struct reader *reader)
{
	size_t comma_line = 0;
	bool has_point = false, has_sure_comma = false;

	for (size_t i = 0; i < reader->runs.count; i++) {
		for (enum label label = REAL; label < LABEL_COUNT; label++) {
			const struct time time = reader->runs.items[i].times[label];

			has_point |= time.decimal_mark == '.';
			has_sure_comma |= time.decimal_mark == ',' && !time.ambiguous;
			if (time.decimal_mark == ',' && comma_line == 0)
				comma_line = reader->runs.items[i].line;
		}
	}
	return comma_line == 0 || (has_sure_comma && !has_point) ||
	    fail_input(reader->error,
		"%s:%zu: a comma here is ambiguous: it could mark thousands or decimals; use "
		"points throughout",
		reader->path, comma_line);
}

static bool
labels_agree(const struct reader *reader)
{
	for (size_t i = 1; i < reader->runs.count; i++)
		if (reader->runs.items[i].labels != reader->runs.items[0].labels)
			return fail_input(reader->error,
			    "%s:%zu: this run and the one at line %zu don't have the same of real, "
			    "user and system",
			    reader->path, reader->runs.items[i].line, reader->runs.items[0].line);
	return true;
}

static void
add_run(struct dataset *dataset, const struct timed_run *run, const char *section)
{
	for (enum label label = REAL; label < LABEL_COUNT; label++) {
		if (!(run->labels & 1U << label))
			continue;
		struct measure *const measure =
		    dataset_measure(dataset, section, CLOCKS[label], "s");

		measure->resolution = fmax(measure->resolution, run->times[label].resolution);
		if (run->cold)
			moments_add(&measure->cold, run->times[label].seconds);
		else
			measure_add(measure, dataset, run->times[label].seconds);
	}
}

/* Whatever the text says, runs of one thing are seldom that far apart. */
static bool
is_leap(const struct time *from, const struct time *to)
{
	return fmax(from->seconds, to->seconds) >
	    3 * (fmin(from->seconds, to->seconds) + from->resolution);
}

static void
add_runs(struct reader *reader, struct dataset *dataset)
{
	const struct timed_run *const runs = reader->runs.items;
	bool *const is_warm = new_array(bool, reader->runs.count), any_warm = false;

	for (size_t i = 0; i < reader->runs.count; i++)
		any_warm |= is_warm[i] = !runs[i].cold;
	size_t doubtful_line = reader->doubtful_line;
	struct strings sections =
	    sections_of_runs(&reader->headings, is_warm, reader->runs.count, &doubtful_line);

	for (size_t i = 0; i < reader->runs.count; i++) {
		const bool follows =
		    i > 0 && string_equal(sections.items[i - 1], sections.items[i]);

		add_run(dataset, &runs[i], sections.items[i]);
		if (!follows && runs[i].line == reader->doubtful_line)
			doubtful_line = 0;
		if (follows && doubtful_line == 0 && is_warm[i - 1] && is_warm[i] &&
		    is_leap(&runs[i - 1].times[REAL], &runs[i].times[REAL]))
			doubtful_line = runs[i].line;
	}
	if (doubtful_line > 0)
		strings_add(&dataset->warnings,
		    "%s:%zu: a new group of runs may start here, but was counted with those above; "
		    "to keep it apart, give each group a heading that ends in a colon",
		    reader->path, doubtful_line);
	if (!any_warm)
		strings_add(&dataset->warnings, "%s has only cold runs", reader->path);
	strings_free(&sections);
	free(is_warm);
}

/* They are the runs only where there are no others. */
static void
settle_asides(struct reader *reader)
{
	if (reader->runs.count == 0) {
		reader->runs = reader->asides;
		reader->asides = (struct timed_runs){0};
	} else if (reader->asides.count > 0) {
		strings_add(&reader->warnings,
		    "%s:%zu: elapsed times like this one (%zu in all) were left out as the "
		    "program's own output",
		    reader->path, reader->asides.items[0].line, reader->asides.count);
	}
}

bool
import_times(struct dataset *dataset, struct lines *lines, bool *recognised, struct error *error)
{
	struct reader reader = {.path = lines->path, .error = error};
	bool ok = read_lines(&reader, lines);

	settle_asides(&reader);
	*recognised = reader.runs.count > 0;
	ok = ok && marks_agree(&reader) && labels_agree(&reader);
	if (ok && *recognised) {
		ok = dataset_claim(dataset, "the output of time", error) ||
		    fail_within(error, "%s", lines->path);
		dataset->names_vary = true;
		strings_add_all(&dataset->warnings, &reader.warnings);
		if (reader.unnamed_lines > 0)
			strings_add(&dataset->warnings, "%s has %zu more such line%s", lines->path,
			    reader.unnamed_lines, plural(reader.unnamed_lines));
		add_runs(&reader, dataset);
	}
	free(reader.runs.items);
	free(reader.asides.items);
	headings_free(&reader.headings);
	strings_free(&reader.warnings);
	return ok;
}
