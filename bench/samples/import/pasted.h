/* A line as it comes out of a mail or a log: its words, and which of them are times. */
#ifndef SAMPLES_IMPORT_PASTED_H
#define SAMPLES_IMPORT_PASTED_H

#include "base/text.h"

/* From the least like a duration to the most. */
enum time_shape {
	STAMP_SHAPE,   /* 14:05:10 */
	WHOLE_SHAPE,   /* 8, or 14:05 */
	DAMAGED_SHAPE, /* 1x01.50s */
	DECIMAL_SHAPE, /* 1.50, or 0:01.50 */
	UNIT_SHAPE,    /* 1.5s */
	SHELL_SHAPE,   /* 0m01.50s */
};

struct time {
	double seconds, resolution;
	enum time_shape shape;
	char decimal_mark; /* or 0 */
	bool ambiguous;    /* as "1,234" is */
};

/* What follows quote marks and leading stamps. */
char *past_margin(char *line);
/* The same, without colours, and with one plain space for each gap. */
char *pasted_content(char *line);
/* Whether the word is a date or a time of day. */
bool is_stamp(const char *word);
/* Whether it is one of a list that ends in NULL, in either case. */
bool is_one_of(const char *word, const char *const *list);
/* Reads all of "48.01", "0m48,010s", "1h2m3s", "1:02:03.5" or "150ms". */
bool time_parse(const char *word, struct time *);
/* In seconds, or 0 if the word is no unit of time. */
double time_unit(const char *word);

#endif
