/* The output of `time` and of `perf stat`: gathers timings into runs, and finds the failed ones. */
#include <math.h>
#include <string.h>

#include "samples/import/importers.h"

enum { MOST_LINES_NAMED = 5 };

static const char *const CLOCKS[LABEL_COUNT] = {"real", "user", "system"};
/* The program `time` prints these above the figures. */
static const char REPORT_OF_FAILURE[] =
    "Command (exited with non-zero|(terminated|stopped) by signal)|ommand terminated abnormally";
/* The shell's `time` reports on a command that died as on any other. */
static const char SIGN_OF_FAILURE[] = "[Ss]egmentation fault|core dumped|Killed|Terminated|Abort|"
				      "command not found|\\*{3} Error|: \\*{3} |\\^C";
/* The counts that GNU's `time` and BSD's print beside the times. */
static const char GNU_COUNT[] =
    "\\(kbytes\\): |Percent of CPU this|\\) page faults: |\\)pagefaults|"
    "maxresident\\)|oluntary context switches|Socket messages |"
    "(Swaps|File system (in|out)puts|Signals delivered|Page size \\(bytes\\)|Exit status): ";
static const char BSD_COUNT[] =
    "^[0-9].*((resident set|memory|data|stack) size|page (reclaims|faults)|"
    "swaps|put operations|messages sent|(messages|signals) received|instructions retired|"
    "cycles elapsed|peak memory footprint)$";

/* What people add to a run's line: "(cold cache)", "<- rebooted" or "# rebooted". */
static const struct rewrite NOTE_RULE = {"\\(cold[^)]*\\)?|\\(warm\\)| (<-|# ).*", " "};

struct time_reader {
	struct text_log *log;
	struct error *error;
	bool takes_elapsed; /* lines such as "Elapsed time: 3 s" are runs */
	size_t elapsed_count, first_elapsed_line;
	size_t warned_lines;
	size_t line, last_timing_line;
	size_t quote_depth, last_timing_depth;
	size_t next_failure_line;
	bool next_is_cold;
	bool in_verbose_report; /* of time -v, whose exit status comes last */
	bool in_counters;       /* of perf stat, which come before its times */
	size_t first_comma_line;
	bool has_point, has_sure_comma; /* as a decimal mark */
};

static struct logged_run *
last_run(const struct time_reader *reader)
{
	return reader->log->run_count > 0 ? &reader->log->runs[reader->log->run_count - 1] : NULL;
}

static void
warn_of_line(struct time_reader *reader, const char *text, const char *what)
{
	reader->warned_lines++;
	if (reader->warned_lines <= MOST_LINES_NAMED)
		strings_add(&reader->log->warnings, "%s:%zu: '%s' %s", reader->log->path,
		    reader->line, (char *)keep(string_printable(string_kept("%.60s", text))), what);
}

/* A run has a value for each clock, which is NAN until a line gives it. */
static void
start_run(struct time_reader *reader, const char *prefix)
{
	struct text_log *const log = reader->log;

	/* A quoted run and a reply's are probably not of one thing. */
	if (log->run_count > 0 && reader->quote_depth != reader->last_timing_depth)
		log_add_text(log, "", reader->line)->role = STRAY_TEXT;
	if (prefix != NULL)
		log_add_prefix(log, prefix, reader->line);
	struct logged_run *const run = log_add_run(log, reader->line);

	run->is_cold = reader->next_is_cold;
	run->failure_line = reader->next_failure_line;
	reader->next_failure_line = 0;
	for (enum time_label label = REAL; label < LABEL_COUNT; label++)
		log_add_value(log, CLOCKS[label], NAN);
}

/* A run may span lines, as in bash. It ends where one of its labels comes again. */
static void
add_timing(struct time_reader *reader, const struct time_line *line)
{
	struct text_log *const log = reader->log;

	if (log->run_count == 0 || (last_run(reader)->labels & line->labels) != 0)
		start_run(reader, line->prefix);
	last_run(reader)->labels |= line->labels;
	for (enum time_label label = REAL; label < LABEL_COUNT; label++) {
		const struct parsed_time time = line->times[label];
		struct logged_value *const value =
		    &log->values[log->value_count - LABEL_COUNT + label];

		if ((line->labels & 1U << label) == 0)
			continue;
		value->value = time.seconds;
		value->resolution = time.resolution;
		reader->has_point |= time.decimal_mark == '.';
		reader->has_sure_comma |= time.decimal_mark == ',' && !time.is_ambiguous;
		if (time.decimal_mark == ',' && reader->first_comma_line == 0)
			reader->first_comma_line = reader->line;
	}
	reader->in_counters = false;
	reader->last_timing_depth = reader->quote_depth;
	reader->last_timing_line = reader->line;
	reader->next_is_cold = false;
}

/* The mark ends its run's line, or stands in a heading, or was wrapped onto a line of its own. */
static bool
mark_cold(struct time_reader *reader, bool is_alone)
{
	struct logged_run *const run = last_run(reader);
	const bool follows_run =
	    is_alone && run != NULL && reader->last_timing_line + 1 == reader->line;

	if (follows_run && reader->log->run_count > 1 && !run[-1].is_cold)
		return fail_input(reader->error,
		    "(cold) could mean the run above or the one below; put it on its run's line");
	if (run != NULL && (follows_run || reader->last_timing_line == reader->line))
		run->is_cold = true;
	else
		reader->next_is_cold = true;
	return true;
}

/* Returns whether the line tells of a failure, and so is no heading. */
static bool
note_failure(struct time_reader *reader, const char *text)
{
	const bool has_status = strstr(text, "Exit status: ") != NULL;
	const bool has_bad_status = has_status && matches(text, "Exit status: -?[1-9]");
	struct logged_run *const reported = reader->in_verbose_report ? last_run(reader) : NULL;

	reader->in_verbose_report = !has_status &&
	    (reader->in_verbose_report || strstr(text, "User time (seconds)") != NULL);
	if (matches(text, REPORT_OF_FAILURE))
		reader->next_failure_line = reader->line;
	else if (has_bad_status && reported != NULL)
		reported->failure_line =
		    reported->failure_line > 0 ? reported->failure_line : reader->line;
	else if (has_bad_status || matches(text, SIGN_OF_FAILURE))
		warn_of_line(reader, text, "may mean that a run failed; if so, take that run out");
	else
		return false;
	return true;
}

/* The line's notes have been taken off. */
static bool
read_line(struct time_reader *reader, const char *text)
{
	struct time_line line;

	if (matches(text, "Time \\((mean|abs) "))
		return fail_input(
		    reader->error, "this is hyperfine's summary; save its runs with --export-json");
	if (strstr(text, "+-") != NULL && strstr(text, "time elapsed") != NULL)
		return fail_input(reader->error,
		    "this is perf stat's summary of several runs; save each run instead, with "
		    "'perf stat -o FILE --append' in a loop and no -r");
	const bool is_failure = note_failure(reader, text);

	if (!time_line_read(&line, text, reader->error))
		return false;
	if (line.kind == TIMING_LINE || (line.kind == ELAPSED_LINE && reader->takes_elapsed)) {
		add_timing(reader, &line);
	} else if (line.kind == ELAPSED_LINE) {
		if (reader->elapsed_count++ == 0)
			reader->first_elapsed_line = reader->line;
	} else if (line.kind != TEXT_LINE) {
		warn_of_line(reader, text,
		    line.kind == SUMMARY_LINE ? "was left out as a summary" :
						"looks like a timing, but was left out");
	} else if (!is_failure && !reader->in_counters && text[0] != '\0' &&
	    !matches(text, GNU_COUNT) && !matches(text, BSD_COUNT)) {
		/* The lines of the timing tool's own report are no headings. */
		log_add_text(reader->log, text, reader->line);
	}
	reader->in_counters |= strstr(text, "Performance counter stats") != NULL;
	return true;
}

static bool
read_line_with_notes(struct time_reader *reader, const char *line)
{
	char *const text = rewritten(line, &NOTE_RULE, 1);
	const bool ok = read_line(reader, text) &&
	    (strcasestr(line, "(cold") == NULL || mark_cold(reader, text[0] == '\0'));

	free(text);
	return ok;
}

static void
read_comment(struct time_reader *reader, const char *text)
{
	struct time_line line;

	time_line_read(&line, text, reader->error);
	if (line.kind != TEXT_LINE)
		warn_of_line(reader, text, "was left out as a comment");
	else if (!reader->in_counters)
		log_add_text(reader->log, text, reader->line);
}

static bool
read_lines(struct time_reader *reader, struct text_file file)
{
	bool ok = true;

	for (size_t next = 0; ok && next < file.count;) {
		const struct file_line line = file.lines[next++];
		struct text text = {0};

		reader->line = line.number;
		reader->quote_depth = 0;
		for (size_t i = strspn(line.raw, "> \t"); i > 0; i--)
			reader->quote_depth += line.raw[i - 1] == '>';
		if (line.text[0] == '#') {
			read_comment(reader, line.text);
			continue;
		}
		text_add(&text, "%s", line.text);
		while (next < file.count && time_line_is_wrapped(text.chars, file.lines[next].text))
			text_add(&text, " %s", file.lines[next++].text);
		ok = read_line_with_notes(reader, text.chars) ||
		    fail_in_log(reader->error, reader->log, line.number);
		free(text.chars);
	}
	return ok;
}

/* Checks that the runs are alike, and names the failed ones, which are left out. */
static bool
check_runs(struct text_log *log, struct error *error)
{
	struct text failures = {0};
	size_t failed = 0, warm = 0;

	each_item (const struct logged_run, run, log->runs, log->run_count)
		if (run->labels != log->runs[0].labels)
			return fail_input(error,
			    "%s:%zu: this run and the one at line %zu don't have the same of real, "
			    "user and system",
			    log->path, run->line, log->runs[0].line);
	each_item (const struct logged_run, run, log->runs, log->run_count) {
		warm += run_is_warm(run);
		if (run->failure_line > 0 && failed++ < MOST_LINES_NAMED)
			text_add_item(&failures, ", ", "%zu", run->failure_line);
	}
	if (failed > 0)
		strings_add(&log->warnings, "%s:%s%s: %zu of %zu runs failed, and %s left out",
		    log->path, text_keep(&failures), failed > MOST_LINES_NAMED ? " and more" : "",
		    failed, log->run_count, failed == 1 ? "was" : "were");
	if (failed > 0 && failed == log->run_count)
		return fail_input(error,
		    "%s:%zu: this run failed, and the file has none that didn't", log->path,
		    log->runs[0].failure_line);
	if (warm == 0)
		strings_add(&log->warnings, "%s has only cold runs", log->path);
	return true;
}

static bool
read_times(struct time_reader *reader, struct text_file file)
{
	struct text_log *const log = reader->log;

	if (!read_lines(reader, file))
		return false;
	/* "1,234" is a decimal only if another time shows that commas are. */
	if (reader->first_comma_line > 0 && (reader->has_point || !reader->has_sure_comma))
		return fail_input(reader->error,
		    "%s:%zu: a comma here is ambiguous: it could mark thousands or decimals; use "
		    "points throughout",
		    log->path, reader->first_comma_line);
	if (reader->next_failure_line > 0 && (log->run_count > 0 || reader->elapsed_count == 0))
		return fail_input(reader->error,
		    "%s:%zu: a run failed, but no times follow to show which; take it out",
		    log->path, reader->next_failure_line);
	if (reader->warned_lines > MOST_LINES_NAMED)
		strings_add(&log->warnings, "%s has %zu more such line%s", log->path,
		    reader->warned_lines - MOST_LINES_NAMED,
		    plural(reader->warned_lines - MOST_LINES_NAMED));
	if (reader->elapsed_count > 0)
		strings_add(&log->warnings,
		    "%s:%zu: elapsed times like this one (%zu in all) were left out as the "
		    "program's own output",
		    log->path, reader->first_elapsed_line, reader->elapsed_count);
	return check_runs(log, reader->error);
}

bool
import_times(struct text_log *log, struct text_file file, struct error *error)
{
	struct time_reader reader = {.log = log, .error = error};
	const bool ok = read_times(&reader, file);

	if (!ok || log->run_count > 0 || reader.elapsed_count == 0)
		return ok;
	/* Lines such as "Elapsed time: 3 s" are the runs only where there are no others. */
	log_clear(log);
	return read_times(
	    &(struct time_reader){.log = log, .error = error, .takes_elapsed = true}, file);
}
