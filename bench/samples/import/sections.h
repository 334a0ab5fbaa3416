/* Tells, from the text around a file's runs, which of them timed the same thing. */
#ifndef SAMPLES_IMPORT_SECTIONS_H
#define SAMPLES_IMPORT_SECTIONS_H

#include "base/text.h"

/* From the surest sign of a section to the least sure. */
enum heading_style { RULED, ENDS_IN_COLON, COMMAND, ON_RUNS_LINE, PLAIN, STYLE_COUNT };

struct heading {
	char *name;
	enum heading_style style;
	size_t line, next_run;
};

/* Zeroed, it is empty. */
struct headings {
	struct heading *items;
	size_t count;
};

/* A line that holds no timing, and may be a heading. */
void headings_add_text(struct headings *, const char *text, size_t line, size_t next_run);
/* The words before a run's first figure, such as zsh's command. */
void headings_add_prefix(struct headings *, const char *text, size_t line, size_t run);
/*
 * Each run's section, which is "" in a file of one. Only the runs that `count` make sections.
 * `doubtful_line` is where one may start that wasn't split off, and is otherwise left alone.
 */
struct strings sections_of_runs(
    const struct headings *, const bool *counts, size_t run_count, size_t *doubtful_line);
void headings_free(struct headings *);

#endif
