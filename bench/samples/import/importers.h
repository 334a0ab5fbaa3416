/* A reader for each of other tools' formats, and what the readers share. */
#ifndef SAMPLES_IMPORT_IMPORTERS_H
#define SAMPLES_IMPORT_IMPORTERS_H

#include "samples/import/dataset.h"
#include "samples/import/text_log.h"

#define DIGITS "0123456789"
#define PYTEST_HEADER "Name (time in "

/* A text file's lines that aren't blank. */
struct text_file {
	struct file_line {
		size_t number;
		char *raw;
		char *text; /* without its margin and colours, and with one space for each gap */
	} * lines;
	size_t count;
};

bool import_json(struct dataset *, const char *path, const struct json_t *document, struct error *);
/* Each of these adds no runs to the log if the text is in another format. */
bool import_times(struct text_log *, struct text_file, struct error *);
bool import_pytest_table(struct text_log *, struct text_file, struct error *);
bool import_numbers(struct text_log *, struct text_file, struct error *);

/* The value of a valid number. Any other marks in it group its digits. */
double number_value(const char *text, char decimal_mark);

/* Puts "path:line: " before the message, and evaluates to false. */
#define fail_in_log(error, log, line) fail_within(error, "%s:%zu", (log)->path, line)

/* dataset.c */

/* Turns the text logs of both sides into measures. */
bool measures_from_logs(struct dataset[2], struct error *);
/* False if the dataset already holds another format. */
bool dataset_set_format(struct dataset *, const char *format, struct error *);
struct measure *dataset_find(const struct dataset *, const char *subject, const char *label);
/* Finds or adds a measure. The pointer lasts until the next call. */
struct measure *dataset_measure(
    struct dataset *, const char *subject, const char *label, const char *unit);

/* patterns.c. A pattern is a string constant that holds an extended regular expression. */

/* A search and replace, in either case. */
struct rewrite {
	const char *pattern;     /* it must not match an empty string */
	const char *replacement; /* \1 to \3 stand for groups */
};

bool matches(const char *text, const char *pattern);
/* What follows the first match, or all the text if there is none. */
const char *past_match(const char *text, const char *pattern);
/* Applies the rules in turn, to the text with a space at each end. The caller frees the result. */
char *rewritten(const char *text, const struct rewrite *rules, size_t count);
/* Whether it is one of the words in the list, in either case. Spaces separate them. */
bool is_listed(const char *word, const char *list);
/* What follows the quote marks and timestamps that a mail or a log puts before a line. */
const char *past_margin(const char *line);

/* time_line.c: one line of the output of `time`. */

enum time_label { REAL, USER, SYSTEM, LABEL_COUNT };

/* How a figure is written, from the least like a duration to the most. */
enum time_notation {
	TIMESTAMP,      /* 14:05:10 */
	WHOLE_NUMBER,   /* 8, or 14:05 */
	DAMAGED_NUMBER, /* 1x01.50s */
	DECIMAL_NUMBER, /* 1.50, or 0:01.50 */
	WITH_UNIT,      /* 1.5s */
	SHELL_TIME,     /* 0m01.50s */
};

struct parsed_time {
	double seconds, resolution;
	enum time_notation notation;
	char decimal_mark; /* or 0 */
	bool is_ambiguous; /* as "1,234" is */
};

enum line_kind {
	TEXT_LINE,
	TIMING_LINE,
	ELAPSED_LINE,  /* "Elapsed time: 3 s", which the timed program may have printed */
	DOUBTFUL_LINE, /* it looks like a timing, but can't be taken for one */
	SUMMARY_LINE,
};

struct time_line {
	enum line_kind kind;
	unsigned labels; /* a bit for each that has a time */
	struct parsed_time times[LABEL_COUNT];
	const char *prefix; /* the text before them, or NULL */
};

bool time_line_read(struct time_line *, const char *text, struct error *);
/* Whether a mail program broke one line into these two, between a time and its label. */
bool time_line_is_wrapped(const char *text, const char *next);
/* In seconds, or 0 if the word is no unit of time. */
double time_unit(const char *word);

#endif
