/* One line of the output of `time`: which figure goes with which label. */
#ifndef SAMPLES_IMPORT_TIME_LINE_H
#define SAMPLES_IMPORT_TIME_LINE_H

#include "samples/import/pasted.h"

enum label { REAL, USER, SYSTEM, LABEL_COUNT };

enum line_kind {
	TEXT_LINE,
	TIMING_LINE,
	ASIDE_LINE,    /* "Elapsed time: 3 s", which the timed program may have printed */
	DOUBTFUL_LINE, /* it looks like a timing, but can't be taken for one */
	SUMMARY_LINE,
};

struct time_line {
	enum line_kind kind;
	unsigned labels; /* a bit for each that has a time */
	struct time times[LABEL_COUNT];
	char prefix[120]; /* the words before them */
};

bool time_line_read(struct time_line *, const char *text, struct error *);
/* Whether a mail program broke one line into these two, between a time and its label. */
bool time_line_is_wrapped(const char *text, const char *next);

#endif
