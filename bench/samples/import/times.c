/* The output of `time`, from its lines to runs, and from those to measures. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "samples/import/importers.h"
#include "samples/import/sections.h"
#include "samples/import/time_line.h"

enum { MOST_LINES_NAMED = 5, RUNS_BESIDE_STEP = 3 };

static const char *const CLOCKS[LABEL_COUNT] = {"real", "user", "system"};
/* The program `time` prints these above the figures. */
static const char *const REPORTS_OF_FAILURE[] = {"Command exited with non-zero",
    "Command terminated by signal", "Command stopped by signal", "ommand terminated abnormally",
    NULL};
/* The shell's `time` reports on a command that died as on any other. */
static const char *const SIGNS_OF_FAILURE[] = {"Segmentation fault", "segmentation fault",
    "core dumped", "Killed", "Terminated", "Abort", "command not found", "*** Error", ": *** ",
    "^C", NULL};

/* It may span lines, as in bash. */
struct timed_run {
	struct time times[LABEL_COUNT];
	unsigned labels;
	size_t line, failure_line; /* the second is 0 if it didn't fail */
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
	size_t next_failure_line;
	bool next_is_cold;
	bool in_verbose_report; /* of time -v, whose exit status comes last */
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
	if (run->line == reader->line) {
		run->failure_line = reader->next_failure_line;
		reader->next_failure_line = 0;
	}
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
has_one_of(const char *text, const char *const *signs)
{
	while (*signs != NULL && strstr(text, *signs) == NULL)
		signs++;
	return *signs != NULL;
}

/* Returns whether the line tells of a failure, and so is no heading. */
static bool
note_failure(struct reader *reader, const char *text)
{
	const char *const status = strstr(text, "Exit status: ");
	const bool is_bad = status != NULL && strtol(strchr(status, ':') + 1, NULL, 10) != 0;
	const bool ends_report = reader->in_verbose_report && reader->runs.count > 0;

	reader->in_verbose_report = status == NULL &&
	    (reader->in_verbose_report || strstr(text, "User time (seconds)") != NULL);
	if (has_one_of(text, REPORTS_OF_FAILURE)) {
		reader->next_failure_line = reader->line;
	} else if (is_bad && ends_report) {
		struct timed_run *const run = &reader->runs.items[reader->runs.count - 1];

		run->failure_line = run->failure_line > 0 ? run->failure_line : reader->line;
	} else if (is_bad || has_one_of(text, SIGNS_OF_FAILURE)) {
		warn_of_line(reader, reader->line, text,
		    "may mean that a run failed; if so, take that run out");
	} else {
		return false;
	}
	return true;
}

static bool
refuse_summaries(struct reader *reader, const char *text)
{
	if (strstr(text, "Time (mean ") != NULL || strstr(text, "Time (abs ") != NULL)
		return fail_input(
		    reader->error, "this is hyperfine's summary; save its runs with --export-json");
	if (strstr(text, "+-") != NULL && strstr(text, "time elapsed") != NULL)
		return fail_input(reader->error,
		    "this is perf stat's summary of several runs; save each run instead, with "
		    "'perf stat -o FILE --append' in a loop and no -r");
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
	if (!is_comment && !refuse_summaries(reader, text))
		return false;
	const bool is_failure = !is_comment && note_failure(reader, text);

	if (!time_line_read(&line, text, reader->error) && !is_comment)
		return false;
	if (line.kind == TEXT_LINE && strstr(text, PYTEST_HEADER) == NULL)
		headings_add_text(
		    &reader->headings, is_failure ? "" : text, reader->line, reader->runs.count);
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

/* Names the failed runs, which are left out. False if there are no others. */
static bool
report_failures(const struct reader *reader, struct strings *warnings)
{
	size_t failed = 0, first_line = 0;
	struct text lines = {0};

	for (size_t i = 0; i < reader->runs.count; i++) {
		const size_t line = reader->runs.items[i].failure_line;

		if (line > 0 && failed++ == 0)
			first_line = line;
		else if (line > 0 && failed <= MOST_LINES_NAMED)
			text_add(&lines, ", %zu", line);
	}
	if (failed > 0)
		strings_add(warnings, "%s:%zu%s%s: %zu of %zu runs failed, and %s left out",
		    reader->path, first_line, string_or(lines.chars, ""),
		    failed > MOST_LINES_NAMED ? " and more" : "", failed, reader->runs.count,
		    failed == 1 ? "was" : "were");
	free(lines.chars);
	if (reader->next_failure_line > 0 || (failed > 0 && failed == reader->runs.count))
		return fail_input(reader->error,
		    failed < reader->runs.count ?
			"%s:%zu: a run failed, but no times follow to show which; take it out" :
			"%s:%zu: this run failed, and the file has none that didn't",
		    reader->path,
		    reader->next_failure_line > 0 ? reader->next_failure_line : first_line);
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

/* Whether steady runs give way, at this one, to steady runs of quite another length. */
static bool
is_step(const struct timed_runs *runs, const struct strings *sections, size_t at)
{
	double low[2] = {INFINITY, INFINITY}, high[2] = {0, 0};

	if (at < RUNS_BESIDE_STEP || at + RUNS_BESIDE_STEP > runs->count)
		return false;
	for (size_t i = at - RUNS_BESIDE_STEP; i < at + RUNS_BESIDE_STEP; i++) {
		const struct timed_run *const run = &runs->items[i];
		const struct time time = run->times[REAL];

		if (run->cold || run->failure_line > 0 ||
		    !string_equal(sections->items[i], sections->items[at]))
			return false;
		low[i >= at] = fmin(low[i >= at], time.seconds);
		high[i >= at] = fmax(high[i >= at], time.seconds + time.resolution);
	}
	return fmax(low[1] - high[0], low[0] - high[1]) >
	    fmax(4 * fmax(high[0] - low[0], high[1] - low[1]), low[0] / 20);
}

static void
add_runs(struct reader *reader, struct dataset *dataset)
{
	const struct timed_run *const runs = reader->runs.items;
	bool *const is_warm = new_array(bool, reader->runs.count), any_warm = false;

	for (size_t i = 0; i < reader->runs.count; i++)
		any_warm |= is_warm[i] = !runs[i].cold && runs[i].failure_line == 0;
	size_t doubtful_line = reader->doubtful_line;
	struct strings sections =
	    sections_of_runs(&reader->headings, is_warm, reader->runs.count, &doubtful_line);

	for (size_t i = 0; i < reader->runs.count; i++) {
		const bool follows =
		    i > 0 && string_equal(sections.items[i - 1], sections.items[i]);

		if (runs[i].failure_line == 0)
			add_run(dataset, &runs[i], sections.items[i]);
		if (!follows && runs[i].line == reader->doubtful_line)
			doubtful_line = 0;
		if (follows && doubtful_line == 0 && is_warm[i - 1] && is_warm[i] &&
		    (is_leap(&runs[i - 1].times[REAL], &runs[i].times[REAL]) ||
			is_step(&reader->runs, &sections, i)))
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
	ok = ok && marks_agree(&reader) && labels_agree(&reader) &&
	    report_failures(&reader, &dataset->warnings);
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
