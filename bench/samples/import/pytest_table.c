/*
 * The table that pytest-benchmark prints. Its rounds share a process, so a table is one run.
 *	Name (time in us)    Min            Median           OPS (Kops/s)
 *	test_pack        75.0000 (1.0)  1,080.0000 (1.0)      12.1951 (1.0)
 */
#include <ctype.h>
#include <string.h>

#include "samples/import/importers.h"

#define FIGURE "^[0-9,]{1,20}\\.[0-9]"

struct table_reader {
	struct text_log *log;

	/* From the last header. */
	size_t prefix_words; /* that a log puts before each line */
	size_t columns;      /* 0 once the table has ended */
	size_t chosen_column;
	double unit_s;
	struct numbering tests_in_table;

	const char *group;             /* from the rule above a header; or empty */
	struct numbering tests;        /* in the whole file */
	struct strings first_groups;   /* by test */
	struct numbering tests_in_run; /* empty if the next row starts a run */
};

/* Without what follows a cell in brackets: a ratio to the best, or a unit. */
static struct strings
cells_of(const char *text)
{
	char *const copy = string_copy(text), *rest;
	struct strings cells = {0};

	for (char *word = strtok_r(copy, " ", &rest); word != NULL;
	     word = strtok_r(NULL, " ", &rest))
		if (!matches(word, "^\\(([>0-9.,)]*|inf\\)|.*/s\\))$"))
			strings_add(&cells, "%s", word);
	free(copy);
	return cells;
}

static bool
read_header(struct table_reader *reader, const char *text, struct error *error)
{
	const char *const start = strstr(text, PYTEST_HEADER);
	const char *const unit = start + strlen(PYTEST_HEADER);
	const size_t unit_length = strcspn(unit, ")");
	/* The first of these cells is the unit. */
	const struct strings cells = strings_keep(cells_of(unit));
	const char *const wanted = strings_contain(&cells, "Median") ? "Median" : "Mean";

	reader->unit_s = time_unit(string_kept("%.*s", (int)unit_length, unit));
	if (reader->unit_s == 0)
		return fail_input(error, "'%.20s' is no unit of time", unit);
	if (!strings_contain(&cells, wanted))
		return fail_input(
		    error, "the table has no Median or Mean; add one with --benchmark-columns");
	numbering_free(&reader->tests_in_table);
	reader->prefix_words =
	    strings_keep(cells_of(string_kept("%.*s", (int)(start - text), text))).count;
	reader->columns = cells.count - 1;
	reader->chosen_column = strings_find(&cells, wanted) - 1;
	return true;
}

/* Counts the figures that end a row. Other lines, even those that end in numbers, have none. */
static size_t
count_figures(const struct table_reader *reader, const struct strings *cells)
{
	size_t figures = 0, with_decimals = 0;
	bool has_full_decimals = false;

	for (; reader->prefix_words + figures < cells->count; figures++) {
		const char *const cell = cells->items[cells->count - 1 - figures];

		if (!isdigit((unsigned char)cell[0]))
			break;
		with_decimals += matches(cell, FIGURE "+$");
		/* pytest-benchmark prints 4 decimals, and a sentence seldom does. */
		has_full_decimals |= matches(cell, FIGURE "{4,}$");
	}
	const bool fills_columns = figures == reader->columns && figures > 1 && with_decimals > 0 &&
	    cells->count == reader->prefix_words + 1 + figures;

	return has_full_decimals || fills_columns || with_decimals > 2 ? figures : 0;
}

/* Tests of one name in two groups are two tests. */
static const char *
test_label(struct table_reader *reader, const char *name)
{
	const size_t test = numbering_add(&reader->tests, "%s", name);

	if (test == reader->first_groups.count)
		strings_add(&reader->first_groups, "%s", reader->group);
	if (reader->group[0] == '\0' ||
	    string_equal(reader->group, reader->first_groups.items[test]))
		return name;
	return string_kept("%s (%s)", name, reader->group);
}

static bool
read_row(struct table_reader *reader, const struct strings *cells, size_t figures, size_t line,
    struct error *error)
{
	const size_t name_end = cells->count - figures;
	const struct strings words = {
	    cells->items + reader->prefix_words, name_end - reader->prefix_words};

	if (figures != reader->columns || words.count == 0 ||
	    !matches(cells->items[name_end + reader->chosen_column], FIGURE "+$"))
		return fail_input(
		    error, "this row doesn't fit its header; unwrap it, or use --benchmark-json");
	const char *const label = test_label(reader, strings_join(&words, " "));

	if (numbering_find(&reader->tests_in_table, label) != SIZE_MAX)
		return fail_input(
		    error, "two tests are called '%.200s'; use --benchmark-json", label);
	if (numbering_find(&reader->tests_in_run, label) != SIZE_MAX)
		numbering_free(&reader->tests_in_run);
	if (reader->tests_in_run.count == 0)
		log_add_run(reader->log, line);
	numbering_add(&reader->tests_in_run, "%s", label);
	numbering_add(&reader->tests_in_table, "%s", label);
	log_add_value(reader->log, label,
	    number_value(cells->items[name_end + reader->chosen_column], '.') * reader->unit_s);
	return true;
}

static void
read_other_line(struct table_reader *reader, const char *text, size_t line)
{
	const char *const title = strstr(text, "- benchmark");
	/* pytest's own lines are no headings. */
	const bool is_pytests = matches(text,
	    "Legend:|Outliers: 1 Standard|OPS: Operations| passed( in|,) |test session starts");

	if (reader->tests_in_table.count > 0 && strstr(text, "-----") != NULL)
		reader->columns = 0;
	if (title != NULL) {
		const char *const name = title + strcspn(title, "'");
		const char *const end = strrchr(name, '\'');

		reader->group = end != NULL && end > name ?
		    string_kept("%.*s", (int)(end - name - 1), name + 1) :
		    "";
	} else if (!is_pytests && log_add_text(reader->log, text, line)->name[0] != '\0') {
		numbering_free(&reader->tests_in_run);
		numbering_free(&reader->tests_in_table);
	}
}

bool
import_pytest_table(struct text_log *log, struct text_file file, struct error *error)
{
	struct table_reader reader = {.log = log, .group = ""};
	bool ok = true;

	for (size_t i = 0; ok && i < file.count; i++) {
		const struct file_line line = file.lines[i];
		struct strings cells = cells_of(line.text);
		const size_t figures = reader.columns > 0 ? count_figures(&reader, &cells) : 0;

		if (strstr(line.text, PYTEST_HEADER) != NULL)
			ok = read_header(&reader, line.text, error);
		else if (figures > 0)
			ok = read_row(&reader, &cells, figures, line.number, error);
		else
			read_other_line(&reader, line.text, line.number);
		ok = ok || fail_in_log(error, log, line.number);
		strings_free(&cells);
	}
	numbering_free(&reader.tests_in_table);
	numbering_free(&reader.tests);
	numbering_free(&reader.tests_in_run);
	strings_free(&reader.first_groups);
	if (ok && reader.unit_s > 0 && log->run_count == 0)
		return fail_input(error, "%s: pytest-benchmark's table has no rows", log->path);
	return ok;
}
