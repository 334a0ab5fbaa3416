/* Rows of values, printed for people (text, Markdown) or for programs (CSV, JSON). */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include <stdio.h>

#include "base/quantity.h"
#include "base/text.h"
#include "samples/scenario.h"

enum format { FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_CSV, FORMAT_JSON, FORMAT_COUNT };

extern const char *const FORMAT_NAMES[FORMAT_COUNT];

struct column {
	const char *key;               /* its name in CSV and JSON; NULL leaves it out of those */
	const char *heading;           /* its name for people; NULL hides it from them */
	struct phrase (*show)(double); /* formats a number; NULL for a column of text */
};

/* In a column of numbers, people see the text if there is any, and programs the number. */
struct value {
	const char *text;
	double number;
};

struct table_line {
	struct value *values; /* NULL for a heading or remark, which only people see */
	const char *text;
	bool is_heading;
	bool starts_group; /* people see a gap above this row */
};

/* Zeroed, it is empty. The texts of its values and lines must outlast it. */
struct table {
	struct column *columns;
	size_t column_count;
	size_t filled;    /* how many values have been put in the last row */
	bool is_for_mail; /* as text it should fit an email, and not just a screen */
	struct table_line *lines;
	size_t line_count;
	struct strings before, after; /* paragraphs above and below it, for people */
	/* More paragraphs, which an HTML page has at its top. Each may be NULL or empty. */
	const char *label, *legend; /* of the run, and of its terms; they go around `before` */
	struct strings findings;    /* they go ahead of `after` */
};

/*
 * A row is made by putting each of its values in turn, with its column. Every row must put the
 * same columns. Scripts may pick columns by position, so a release adds new ones at the end.
 */
void table_begin_row(struct table *);
void put_text(struct table *, const char *key, const char *heading, const char *text);
/* Returns the value, so that it can be given a text for people before the next one is put. */
struct value *put_number(
    struct table *, const char *key, const char *heading, struct phrase (*show)(double), double);
/* A number that only programs see. */
void put_data(struct table *, const char *key, double);
/* CSV has a header even without rows. To get one, put a blank row first, and then call this. */
void table_keep_only_columns(struct table *);

/* Where most rows leave most columns empty, it is shorter to declare the columns first. */
struct table table_new(const struct column *, size_t count);
/* Returns the new row's values, all missing, to be filled in. */
struct value *table_add_row(struct table *);
/* These add nothing for NULL. */
void table_add_heading(struct table *, const char *text);
void table_add_remark(struct table *, const char *text);

void table_free(struct table *);
bool format_is_for_people(enum format);

/* People don't see a column that has no heading, or no value in any row. */
bool table_shows_column(const struct table *, size_t column);

void table_print(const struct table *, enum format, FILE *);
void table_print_and_free(struct table, enum format, FILE *);
/* Leaves out `before` and `after`, which the caller places on the page. */
void table_print_html(const struct table *, FILE *);
/* Escapes it. */
void print_html_text(const char *, FILE *);

/*
 * The columns that say which cell a row is about. `scenario` may be NULL. People see at most the
 * lock and the threads, since headings give them the scenario.
 */
void put_cell(struct table *, const char *lock, const struct scenario *, uint32_t threads,
    bool shows_lock_and_threads);
/* The settings that later releases added, whose columns had to follow all the older ones. */
void put_later_settings(struct table *, const struct scenario *);

#endif
