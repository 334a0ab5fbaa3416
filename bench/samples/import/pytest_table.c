/*
 * The table that pytest-benchmark prints. Its rounds share a process, so a row is one run.
 *	Name (time in us)    Min            Median           OPS (Kops/s)
 *	test_pack        75.0000 (1.0)  1,080.0000 (1.0)      12.1951 (1.0)
 */
#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "samples/import/importers.h"
#include "samples/import/pasted.h"

struct header {
	size_t prefix_words; /* that a log puts before each line */
	size_t columns, chosen;
	double unit_s;
	struct numbering names; /* of the rows so far */
};

/* Without what follows a cell in brackets: a ratio to the best, or a unit. */
static struct strings
cells_of(char *text)
{
	struct strings cells = {0};
	char *rest;

	for (char *word = strtok_r(text, " ", &rest); word != NULL;
	     word = strtok_r(NULL, " ", &rest))
		if (word[0] != '(' ||
		    !(word[strspn(word, "(>0123456789.,)")] == '\0' ||
			string_equal(word, "(inf)") || string_ends_with(word, "/s)")))
			strings_add(&cells, "%s", word);
	return cells;
}

static size_t
place_of(const struct strings *cells, const char *text)
{
	size_t place = 0;

	while (place < cells->count && !string_equal(cells->items[place], text))
		place++;
	return place;
}

static bool
read_header(struct header *header, char *text, struct error *error)
{
	char *const start = strstr(text, PYTEST_HEADER),
		    *const unit = start + strlen(PYTEST_HEADER), *const close = strchr(unit, ')');

	if (close == NULL)
		return fail_input(error, "the table's header is cut short");
	*start = *close = '\0';
	struct strings prefix = cells_of(text), columns = cells_of(close + 1);
	const size_t median = place_of(&columns, "Median");

	numbering_free(&header->names);
	*header = (struct header){.prefix_words = prefix.count,
	    .columns = columns.count,
	    .chosen = median < columns.count ? median : place_of(&columns, "Mean"),
	    .unit_s = time_unit(unit)};
	strings_free(&prefix);
	strings_free(&columns);
	if (header->unit_s == 0)
		return fail_input(error, "'%.20s' is no unit of time", unit);
	return header->chosen < header->columns ||
	    fail_input(error, "the table has no Median or Mean; add one with --benchmark-columns");
}

/* As "1,080.0000" is written. */
static bool
parse_figure(const char *cell, double *value)
{
	char digits[32], *end;
	size_t length = 0;

	if (strlen(cell) >= sizeof(digits) || cell[strspn(cell, "0123456789,.")] != '\0' ||
	    strchr(cell, '.') == NULL || strchr(strchr(cell, '.'), ',') != NULL)
		return false;
	for (; *cell != '\0'; cell++)
		if (*cell != ',')
			digits[length++] = *cell;
	digits[length] = '\0';
	*value = strtod(digits, &end);
	return *end == '\0';
}

static bool
read_row(struct dataset *dataset, struct header *header, const struct strings *cells,
    struct error *error)
{
	struct text name = {0};
	size_t figures = 0;
	double value;

	/* Rules, legends and the rest of a log don't end in figures. */
	while (header->prefix_words + figures < cells->count &&
	    isdigit((unsigned char)cells->items[cells->count - 1 - figures][0]))
		figures++;
	if (figures < (header->columns > 1 ? 2 : 1))
		return true;
	if (figures != header->columns || header->prefix_words + figures == cells->count ||
	    !parse_figure(cells->items[cells->count - figures + header->chosen], &value))
		return fail_input(
		    error, "this row doesn't fit its header; unwrap it, or use --benchmark-json");
	for (size_t i = header->prefix_words; i < cells->count - figures; i++)
		text_add_item(&name, " ", "%s", cells->items[i]);
	const size_t known = header->names.count;
	const bool ok = numbering_add(&header->names, "%s", name.chars) == known ||
	    fail_input(error, "two tests are called '%.200s'; use --benchmark-json", name.chars);

	measure_add(
	    dataset_measure(dataset, name.chars, NULL, "s"), dataset, value * header->unit_s);
	free(name.chars);
	return ok;
}

bool
import_pytest_table(
    struct dataset *dataset, struct lines *lines, bool *recognised, struct error *error)
{
	struct header header = {0};
	enum line_outcome outcome = LINE_READ;
	bool ok = true, has_rows = false;

	while (ok && (outcome = lines_next(lines, error)) == LINE_READ) {
		char *const text = pasted_content(lines->text);

		if (strstr(text, PYTEST_HEADER) != NULL) {
			*recognised = true;
			ok = dataset_claim(dataset, "pytest-benchmark's table", error) &&
			    read_header(&header, text, error);
		} else if (header.names.count > 0 && strstr(text, "-----") != NULL) {
			header.columns = 0;
		} else if (header.columns > 0) {
			struct strings cells = cells_of(text);

			ok = read_row(dataset, &header, &cells, error);
			has_rows |= header.names.count > 0;
			strings_free(&cells);
		}
	}
	numbering_free(&header.names);
	if (!ok)
		return fail_at_line(error, lines);
	return outcome == LINE_END &&
	    (has_rows || !*recognised ||
		fail_input(error, "%s: pytest-benchmark's table has no rows", lines->path));
}
