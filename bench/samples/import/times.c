/* The output of `time` and of `perf stat`: gathers timings into runs, and finds the failed ones. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "samples/import/importers.h"

enum { MOST_LINES_NAMED = 5 };

static const char *const CLOCKS[LABEL_COUNT] = {"real", "user", "system"};
/* The program `time` prints these above the figures. */
static const char *const REPORTS_OF_FAILURE[] = {"Command exited with non-zero",
    "Command terminated by signal", "Command stopped by signal", "ommand terminated abnormally",
    NULL};
/* The shell's `time` reports on a command that died as on any other. */
static const char *const SIGNS_OF_FAILURE[] = {"Segmentation fault", "segmentation fault",
    "core dumped", "Killed", "Terminated", "Abort", "command not found", "*** Error", ": *** ",
    "^C", NULL};

/* Beside the times, GNU's `time` prints counts with these words, and BSD's with these endings. */
static const char *const GNU_COUNTS[] = {"(kbytes): ", "Percent of CPU this",
    ") page faults: ", ")pagefaults", "maxresident)", "oluntary context switches",
    "Swaps: ", "File system inputs: ", "File system outputs: ", "Socket messages ",
    "Signals delivered: ", "Page size (bytes): ", "Exit status: ", NULL};
static const char *const BSD_COUNTS[] = {"resident set size", "memory size", "data size",
    "stack size", "page reclaims", "page faults", "swaps", "put operations", "messages sent",
    "messages received", "signals received", "instructions retired", "cycles elapsed",
    "peak memory footprint"};

/* It may span lines, as in bash. */
struct timed_run {
	struct parsed_time times[LABEL_COUNT];
	unsigned labels;
	size_t line, failure_line; /* the second is 0 if it didn't fail */
	bool cold;
};

struct timed_runs {
	struct timed_run *items;
	size_t count;
};

struct time_reader {
	struct text_log *log;
	struct error *error;
	struct timed_runs runs;
	struct timed_runs elapsed_only; /* from lines such as "Elapsed time: 3 s" */
	size_t warned_lines;
	size_t line, last_timing_line;
	size_t quote_depth, last_timing_depth;
	size_t next_failure_line;
	bool next_is_cold;
	bool in_verbose_report; /* of time -v, whose exit status comes last */
	bool in_counters;       /* of perf stat, which come before its times */
};

static void
warn_of_line(struct time_reader *reader, size_t line, const char *text, const char *what)
{
	reader->warned_lines++;
	if (reader->warned_lines > MOST_LINES_NAMED)
		return;
	char *const start = string_format("%.60s", text),
		    *const printable = string_printable(start);

	strings_add(
	    &reader->log->warnings, "%s:%zu: '%s' %s", reader->log->path, line, printable, what);
	free(printable);
	free(start);
}

static void
add_timing(struct time_reader *reader, const struct time_line *line)
{
	struct timed_runs *const runs =
	    line->kind == ELAPSED_LINE ? &reader->elapsed_only : &reader->runs;

	if (runs->count == 0 || (runs->items[runs->count - 1].labels & line->labels) != 0) {
		*append(runs->items, runs->count) =
		    (struct timed_run){.line = reader->line, .cold = reader->next_is_cold};
		/* A quoted run and a reply's are probably not of one thing. */
		if (line->kind == TIMING_LINE && runs->count > 1 &&
		    reader->quote_depth != reader->last_timing_depth)
			log_add_break(reader->log, reader->line);
		if (line->kind == TIMING_LINE && line->prefix != NULL)
			log_add_prefix(reader->log, line->prefix, reader->line);
	}
	struct timed_run *const run = &runs->items[runs->count - 1];

	for (enum time_label label = REAL; label < LABEL_COUNT; label++)
		if (line->labels & 1U << label)
			run->times[label] = line->times[label];
	run->labels |= line->labels;
	if (line->kind == ELAPSED_LINE)
		return;
	reader->in_counters = false;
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
mark_cold(struct time_reader *reader, bool is_alone)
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
	for (char *at = text; *at != '\0'; at++) {
		if (string_starts_with(at, " <-") || string_starts_with(at, " # ")) {
			*at = '\0';
			return;
		}
	}
}

/* Returns whether the line tells of a failure, and so is no heading. */
static bool
note_failure(struct time_reader *reader, const char *text)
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
refuse_summaries(struct time_reader *reader, const char *text)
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

/* The lines of the timing tool's own report are no headings. */
static void
add_text(struct time_reader *reader, const char *text)
{
	bool is_count = has_one_of(text, GNU_COUNTS);

	for (size_t i = 0; i < COUNT_OF(BSD_COUNTS); i++)
		is_count |=
		    isdigit((unsigned char)text[0]) && string_ends_with(text, BSD_COUNTS[i]);
	if (!is_count && !reader->in_counters && text[0] != '\0')
		log_add_text(reader->log, text, reader->line);
	if (strstr(text, "Performance counter stats") != NULL)
		reader->in_counters = true;
}

static bool
read_line(struct time_reader *reader, char *text)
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

	if (!time_line_read(&line, text, reader->error) && !is_comment) {
		free(line.prefix);
		return false;
	}
	if (line.kind == TEXT_LINE)
		add_text(reader, is_failure ? "" : text);
	else if (is_comment || line.kind == SUMMARY_LINE)
		warn_of_line(reader, reader->line, text,
		    is_comment ? "was left out as a comment" : "was left out as a summary");
	else if (line.kind == TIMING_LINE || line.kind == ELAPSED_LINE)
		add_timing(reader, &line);
	else
		warn_of_line(reader, reader->line, text, "looks like a timing, but was left out");
	free(line.prefix);
	return !is_cold || mark_cold(reader, text[0] == '\0');
}

/* Each line waits for the next, which may be the rest of it. */
static bool
read_lines(struct time_reader *reader, struct lines *lines)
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
		    fail_within(reader->error, "%s:%zu", reader->log->path, reader->line);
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
marks_agree(const struct time_reader *reader)
{
	size_t comma_line = 0;
	bool has_point = false, has_sure_comma = false;

	for (size_t i = 0; i < reader->runs.count; i++) {
		for (enum time_label label = REAL; label < LABEL_COUNT; label++) {
			const struct parsed_time time = reader->runs.items[i].times[label];

			has_point |= time.decimal_mark == '.';
			has_sure_comma |= time.decimal_mark == ',' && !time.is_ambiguous;
			if (time.decimal_mark == ',' && comma_line == 0)
				comma_line = reader->runs.items[i].line;
		}
	}
	return comma_line == 0 || (has_sure_comma && !has_point) ||
	    fail_input(reader->error,
		"%s:%zu: a comma here is ambiguous: it could mark thousands or decimals; use "
		"points throughout",
		reader->log->path, comma_line);
}

static bool
labels_agree(const struct time_reader *reader)
{
	for (size_t i = 1; i < reader->runs.count; i++)
		if (reader->runs.items[i].labels != reader->runs.items[0].labels)
			return fail_input(reader->error,
			    "%s:%zu: this run and the one at line %zu don't have the same of real, "
			    "user and system",
			    reader->log->path, reader->runs.items[i].line,
			    reader->runs.items[0].line);
	return true;
}

/* Names the failed runs, which are left out. False if there are no others. */
static bool
report_failures(const struct time_reader *reader)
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
		strings_add(&reader->log->warnings,
		    "%s:%zu%s%s: %zu of %zu runs failed, and %s left out", reader->log->path,
		    first_line, string_or(lines.chars, ""),
		    failed > MOST_LINES_NAMED ? " and more" : "", failed, reader->runs.count,
		    failed == 1 ? "was" : "were");
	free(lines.chars);
	if (reader->next_failure_line > 0 || (failed > 0 && failed == reader->runs.count))
		return fail_input(reader->error,
		    failed < reader->runs.count ?
			"%s:%zu: a run failed, but no times follow to show which; take it out" :
			"%s:%zu: this run failed, and the file has none that didn't",
		    reader->log->path,
		    reader->next_failure_line > 0 ? reader->next_failure_line : first_line);
	return true;
}

static void
add_runs(const struct time_reader *reader)
{
	struct text_log *const log = reader->log;
	bool any_warm = false;

	each_item (const struct timed_run, run, reader->runs.items, reader->runs.count) {
		struct logged_run *const logged = log_add_run(log, run->line);

		logged->is_cold = run->cold;
		logged->has_failed = run->failure_line > 0;
		any_warm |= !logged->is_cold && !logged->has_failed;
		for (enum time_label label = REAL; label < LABEL_COUNT; label++)
			if ((run->labels & 1U << label) && !logged->has_failed)
				log_add_value(log, CLOCKS[label], run->times[label].seconds,
				    run->times[label].resolution);
	}
	if (reader->warned_lines > MOST_LINES_NAMED)
		strings_add(&log->warnings, "%s has %zu more such line%s", log->path,
		    reader->warned_lines - MOST_LINES_NAMED,
		    plural(reader->warned_lines - MOST_LINES_NAMED));
	if (!any_warm)
		strings_add(&log->warnings, "%s has only runs that are marked (cold)", log->path);
}

bool
import_times(struct text_log *log, struct lines *lines, struct error *error)
{
	struct time_reader reader = {.log = log, .error = error};
	bool ok = read_lines(&reader, lines);

	/* Lines such as "Elapsed time: 3 s" are the runs only where there are no others. */
	if (reader.runs.count == 0) {
		reader.runs = reader.elapsed_only;
		reader.elapsed_only = (struct timed_runs){0};
	} else if (reader.elapsed_only.count > 0) {
		strings_add(&log->warnings,
		    "%s:%zu: elapsed times like this one (%zu in all) were left out as the "
		    "program's own output",
		    log->path, reader.elapsed_only.items[0].line, reader.elapsed_only.count);
	}
	ok = ok && marks_agree(&reader) && labels_agree(&reader) && report_failures(&reader);
	if (ok)
		add_runs(&reader);
	free(reader.runs.items);
	free(reader.elapsed_only.items);
	return ok;
}
