/*
 * A text file of any format, reduced to its runs and the lines of text between them. Which of
 * those lines are headings depends on the other files, so logs are kept until all have been read.
 */
#ifndef SAMPLES_IMPORT_TEXT_LOG_H
#define SAMPLES_IMPORT_TEXT_LOG_H

#include "base/numbering.h"

/* From the surest sign of a heading to the least sure. */
enum text_style {
	RULED_TEXT,   /* "== small ==", or an underlined line */
	COLON_TEXT,   /* "small:" */
	COMMAND_TEXT, /* "$ make small", or the command in a report */
	PREFIX_TEXT,  /* before a run's figures, on their line */
	PLAIN_TEXT,
	SENTENCE_TEXT, /* plain, and long */
	TEXT_STYLE_COUNT
};

enum text_role {
	IGNORED_TEXT,   /* a program's output, or a line with nothing to name a section by */
	SHARED_TEXT,    /* both sides have it; or it comes twice, if there is only one side */
	ONE_SIDED_TEXT, /* a heading only if the runs can't be told apart without it */
	STRAY_TEXT,     /* not a heading, though it may stand between unlike runs */
};

/* A line that holds no run. */
struct logged_text {
	char *name; /* the line without timestamps, decoration and "run 3" */
	size_t line;
	size_t next_run; /* the index of the first run below it */
	enum text_style style;
	char marker[24]; /* what headings of its level have in common: "##", ":", "lock=" */
	const char *warning_if_unused; /* or NULL */

	/* Set by classify_texts(). The ids are below the number that it returns. */
	enum text_role role;
	size_t name_id, shape_id, marker_id;
	bool is_with_every_run; /* of its file */
	bool is_first_in_file;  /* with that name */

	bool is_heading; /* set by divide_into_sections() */
};

struct logged_run {
	size_t line;
	size_t failure_line; /* 0 if it didn't fail */
	unsigned labels;     /* for `time`: a bit for each clock that it has */
	bool is_cold;

	/* Set by divide_into_sections(). */
	const char *section; /* its headings, or empty */
	size_t heading_line;
	size_t stray_line; /* the last one above it, or 0 */
};

struct logged_value {
	size_t run;
	const char *label; /* what it measures: "real", "value" or a test's name */
	double value, resolution;
};

struct text_log {
	const char *path, *unit;
	size_t side, file; /* the second is its number on its side */
	struct logged_text *texts;
	struct logged_run *runs;
	struct logged_value *values;
	size_t text_count, run_count, value_count;
	struct strings warnings;
};

/* Texts and runs must be added in the order of their lines. */
struct logged_text *log_add_text(struct text_log *, const char *text, size_t line);
void log_add_prefix(struct text_log *, const char *text, size_t line);
struct logged_run *log_add_run(struct text_log *, size_t line);
/* Adds a value to the last run. */
void log_add_value(struct text_log *, const char *label, double value);
bool run_is_warm(const struct logged_run *);
/* Frees what was added. */
void log_clear(struct text_log *);

/* Both take the logs of all files, those before first. */
bool divide_into_sections(struct text_log *const *logs, size_t count, struct error *);
/* The first step of that. Returns the number of ids that it gave out. */
size_t classify_texts(struct text_log *const *logs, size_t count);

#endif
