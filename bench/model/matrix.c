/*
 * Reads and writes a matrix of core-to-core latencies. The file is first split into a grid of
 * fields. Then any headings are dropped, and the shape of the rest says which CPUs a field is for.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/files.h"
#include "model/model.h"

/* No two CPUs are nearer. Smaller figures are headings, or in another unit. */
enum { LEAST_LATENCY_NS = 3 };
/* So many consecutive numbers must be headings. CPU numbers start with no longer a step. */
enum { HEADING_RUN = 4, LONGEST_CPU_STEP = 8 };

/* A row may also have a heading and a trailing separator. */
enum { MOST_FIELDS = LARGEST_MATRIX + 2 };

struct grid_field {
	const char *text; /* without quotes */
	float number;     /* 0 if it is empty, and NAN if it is no number */
};

struct grid_row {
	char *text;
	struct grid_field *fields;
	uint32_t count;
	size_t line;
};

struct grid {
	const char *path;
	struct grid_row *rows;
	uint32_t count;
	uint32_t first_column; /* 1 once a column of headings is dropped */
};

#define fail_too_large(error) \
	fail_input(error, "the matrix has over %d CPUs, which is the limit", LARGEST_MATRIX)

/* The first separator outside quotes, or the end. */
static char *
field_end(char *text, char separator)
{
	for (bool quoted = false; *text != '\0' && (quoted || *text != separator); text++)
		quoted ^= *text == '"';
	return text;
}

/* The whole file has one separator. With semicolons, a comma is a decimal mark in every row. */
static char
find_separator(const struct grid *grid)
{
	for (const char *separator = ";,"; *separator != '\0'; separator++)
		each_item (const struct grid_row, row, grid->rows, grid->count)
			if (*field_end(row->text, *separator) != '\0')
				return *separator;
	return ' ';
}

static struct grid_field
parse_field(char *text)
{
	const size_t length = strlen(string_trim(text));

	if (length >= 2 && text[0] == '"' && text[length - 1] == '"') {
		text[length - 1] = '\0';
		string_trim(++text);
	}
	char *const comma = strchr(text, ',');
	char *end;

	if (comma != NULL)
		*comma = '.';
	const float number = strtof(text, &end);

	if (comma != NULL)
		*comma = ',';
	return (struct grid_field){
	    text, *end == '\0' && strpbrk(text, "xX") == NULL ? number : NAN};
}

static void
split_row(struct grid_row *row, char separator)
{
	char *text = row->text;

	for (bool more = true; more && row->count <= MOST_FIELDS;) {
		text += strspn(text, " ");
		char *const end = field_end(text, separator);

		more = *end != '\0';
		*end = '\0';
		*append(row->fields, row->count) = parse_field(text);
		text = end + 1;
	}
}

static bool
add_line(struct grid *grid, const struct lines *lines, struct error *error)
{
	if (lines->has_nul)
		return fail_input(error, "this is not text");
	if (string_starts_with(lines->text, "# ") || string_starts_with(lines->text, "sep="))
		return true;
	*append(grid->rows, grid->count) =
	    (struct grid_row){.text = string_copy(lines->text), .line = lines->number};
	return grid->count <= MOST_FIELDS || fail_too_large(error);
}

/* Closes the stream. */
static bool
grid_read(struct grid *grid, FILE *file, struct error *error)
{
	struct lines lines = lines_begin(file, grid->path);
	enum line_outcome outcome;

	lines.has_columns = true;
	do
		outcome = lines_next(&lines, error);
	while (
	    outcome == LINE_READ && (add_line(grid, &lines, error) || fail_at_line(error, &lines)));
	lines_close(&lines);
	if (outcome != LINE_END)
		return false;
	const char separator = find_separator(grid);

	each_item (struct grid_row, row, grid->rows, grid->count) {
		split_row(row, separator);
		if (row->count > MOST_FIELDS)
			return fail_too_large(error) ||
			    fail_within(error, "%s:%zu", grid->path, row->line);
	}
	return true;
}

struct matrix
matrix_new(uint32_t size)
{
	return (struct matrix){.size = size, .ns = keep(new_array(float, (size_t)size *size))};
}

static uint32_t
width(const struct grid *grid, uint32_t row)
{
	return grid->rows[row].count - grid->first_column;
}

/* Returns an empty field for a position outside the grid. */
static struct grid_field
field(const struct grid *grid, uint32_t row, uint32_t column)
{
	return row < grid->count && column < width(grid, row) ?
	    grid->rows[row].fields[grid->first_column + column] :
	    (struct grid_field){"", 0};
}

static bool
is_empty_row(const struct grid *grid, uint32_t row)
{
	for (uint32_t column = 0; column < width(grid, row); column++)
		if (field(grid, row, column).number != 0)
			return false;
	return true;
}

/*
 * Whether the diagonal holds each CPU's time to itself, and not to the next CPU. Times to the next
 * CPU would not all be as short as within a core, nor under half of every other time.
 */
static bool
has_own_times(const struct grid *grid)
{
	float own_ns = 0, nearest_ns = INFINITY;

	for (uint32_t i = 0; i < grid->count; i++) {
		own_ns = fmaxf(own_ns, field(grid, i, i).number);
		for (uint32_t j = 0; j < width(grid, i); j++)
			if (j != i && field(grid, i, j).number > 0)
				nearest_ns = fminf(nearest_ns, field(grid, i, j).number);
	}
	return own_ns < nearest_ns && (own_ns < NEAREST_CORE_NS || 2 * own_ns < nearest_ns);
}

static bool
is_whole(struct grid_field label)
{
	return label.text[0] != '\0' && label.number == floorf(label.number);
}

/* Such as "CPU 3". */
static bool
is_name(struct grid_field label)
{
	return isnan(label.number) && strcspn(label.text, "0123456789") > 0 &&
	    strpbrk(label.text, "0123456789") != NULL;
}

/* What the first row or the first column looks like, if taken as headings. */
struct heading_shape {
	uint32_t count;
	bool named, numbered, rising, consecutive, has_low_number;
};

static struct heading_shape
heading_shape(const struct grid *grid, bool across, uint32_t first)
{
	const uint32_t end = across ? width(grid, 0) : grid->count;
	struct heading_shape labels = {0, true, true, true, true, false};
	float last = 0;

	for (uint32_t i = first; i < end; i++) {
		const struct grid_field label = across ? field(grid, 0, i) : field(grid, i, 0);

		if (across && i + 1 == end && label.text[0] == '\0')
			break;
		labels.named &= is_name(label);
		labels.numbered &= is_whole(label);
		labels.rising &= i == first || label.number > last;
		labels.consecutive &= i == first || label.number == last + 1;
		labels.has_low_number |= label.number < LEAST_LATENCY_NS;
		labels.count++;
		last = label.number;
	}
	labels.named &= labels.count > 1;
	labels.numbered &= labels.count > 1;
	return labels;
}

enum heading_guess { NO, YES, UNCLEAR };

/* The difficulty is that numbers there could also be the latencies of one more CPU. */
static enum heading_guess
has_both_headings(const struct grid *grid)
{
	const struct heading_shape top = heading_shape(grid, true, 1);
	const struct heading_shape side = heading_shape(grid, false, 1);
	const struct grid_field corner = field(grid, 0, 0);
	const bool corner_is_no_time = corner.text[0] == '\0' || isnan(corner.number);

	/* A corner that is unlike the next field of the diagonal is no part of it. */
	if (corner_is_no_time && !string_equal(corner.text, field(grid, 1, 1).text) &&
	    side.numbered && width(grid, 0) >= grid->count &&
	    field(grid, 0, 1).number + field(grid, 0, 2).number > 0)
		return YES;
	if (top.count != side.count || !(top.named || top.numbered) ||
	    !(side.named || side.numbered))
		return NO;
	if (top.named || side.named)
		return YES;
	for (uint32_t i = 1; i < grid->count; i++)
		if (field(grid, 0, i).number != field(grid, i, 0).number)
			return NO;
	if (top.has_low_number ||
	    (field(grid, 1, 2).number == 0) != (field(grid, 2, 1).number == 0))
		return YES;
	if (!corner_is_no_time)
		return NO;
	if (top.consecutive && top.count >= HEADING_RUN)
		return YES;
	return top.rising &&
		field(grid, 0, 2).number <= field(grid, 0, 1).number + LONGEST_CPU_STEP ?
	    UNCLEAR :
	    NO;
}

static bool
drop_headings(struct grid *grid, const char **note, struct error *error)
{
	const struct heading_shape top = heading_shape(grid, true, 0);
	const enum heading_guess both = has_both_headings(grid);
	const bool has_top = both == YES || top.named ||
	    (top.numbered && top.rising && top.count + 1 == grid->count);

	if (both == UNCLEAR)
		return fail_input(error,
		    "%s:%zu: the first row is ambiguous; write 'cpu' in its first field if it "
		    "holds CPU numbers, or 0 if it holds latencies",
		    grid->path, grid->rows[0].line);
	grid->rows += has_top;
	grid->count -= has_top;
	/* Where spaces align the columns, the top row has no field above these. */
	const struct heading_shape side = heading_shape(grid, false, 0);
	const bool has_side = both == YES || side.named ||
	    (side.numbered && side.rising &&
		((side.consecutive && side.has_low_number && side.count >= HEADING_RUN) ||
		    (width(grid, 0) == grid->count + 1 && !has_own_times(grid))));

	if (has_top || has_side)
		*note = "the matrix has headings, which are ignored: its CPUs are numbered from 0, "
			"in order";
	grid->first_column = has_side;
	return true;
}

/* Whether it is a lower triangle with no trailing separators, and `first_width` fields in row 0. */
static bool
is_triangle(const struct grid *grid, uint32_t first_width)
{
	for (uint32_t i = 0; i < grid->count; i++)
		if (width(grid, i) != i + first_width)
			return false;
	return true;
}

static bool
check_square(const struct grid *grid, struct error *error)
{
	/* The first row may be the one with the wrong width. */
	const uint32_t usual = width(grid, grid->count > 2 && width(grid, 1) == width(grid, 2));
	bool last_is_empty = true;

	for (uint32_t i = 0; i < grid->count; i++) {
		if (width(grid, i) != usual)
			return fail_input(error,
			    "%s:%zu: the matrix is ragged: this row has %" PRIu32
			    " fields, and others have %" PRIu32,
			    grid->path, grid->rows[i].line, width(grid, i), usual);
		last_is_empty &= field(grid, i, grid->count).number == 0;
	}
	if (usual != grid->count && (usual != grid->count + 1 || !last_is_empty))
		return fail_input(error,
		    "%s:%zu: the matrix is not square: it has %" PRIu32 " rows of %" PRIu32
		    " fields",
		    grid->path, grid->rows[grid->count - 1].line, grid->count, usual);
	return (field(grid, 0, 1).number > 0 && field(grid, 1, 0).number > 0) ||
	    has_own_times(grid) ||
	    fail_input(error,
		"%s:%zu: the diagonal is ambiguous: its values are too large to be a CPU's latency "
		"to itself; empty it, or add the missing row and column",
		grid->path, grid->rows[0].line);
}

/* Anything may stand on the diagonal, which is `shift` fields to the right. */
static bool
check_latencies(const struct grid *grid, uint32_t shift, struct error *error)
{
	for (uint32_t i = 0; i < grid->count; i++) {
		for (uint32_t j = 0; j < width(grid, i); j++) {
			const struct grid_field at = field(grid, i, j);

			if ((j == i + shift && (width(grid, i) > 1 || !isnan(at.number))) ||
			    at.number == 0 ||
			    (at.number >= LEAST_LATENCY_NS && at.number <= MOST_LATENCY_NS))
				continue;
			return fail_input(error,
			    "%s:%zu: '%.40s' is not a latency of %d to %d ns; the file takes no "
			    "units, and a title needs '# ' before it",
			    grid->path, grid->rows[i].line, at.text, LEAST_LATENCY_NS,
			    MOST_LATENCY_NS);
		}
	}
	return true;
}

/* `shift` is 1 if the first CPU, whose row would be blank, has none. */
static bool
fill(struct matrix *matrix, const struct grid *grid, uint32_t shift, struct error *error)
{
	const bool is_upper =
	    field(grid, grid->count - 1, 0).number == 0 && field(grid, 0, 1).number > 0;

	for (uint32_t i = 1; i < matrix->size; i++) {
		for (uint32_t j = 0; j < i; j++) {
			const float lower = field(grid, i - shift, j).number;
			const float upper = field(grid, j, i).number;

			if (lower + upper == 0)
				return fail_input(error,
				    "%s:%zu: there is no latency between CPUs %" PRIu32
				    " and %" PRIu32,
				    grid->path, grid->rows[is_upper ? j : i - shift].line, j, i);
			if (lower > 0 && upper > 0 && (lower > 3 * upper || upper > 3 * lower))
				return fail_input(error,
				    "%s:%zu: CPUs %" PRIu32 " and %" PRIu32
				    " are %g ns apart one way, and %g the other",
				    grid->path, grid->rows[i].line, j, i, (double)lower,
				    (double)upper);
			*matrix_at(matrix, i, j) =
			    lower > 0 && upper > 0 ? (lower + upper) / 2 : lower + upper;
			*matrix_at(matrix, j, i) = *matrix_at(matrix, i, j);
		}
	}
	return true;
}

static bool
interpret(struct matrix *matrix, struct grid grid, struct error *error)
{
	const char *note = NULL;

	/* A spreadsheet may save empty rows below the matrix. */
	while (
	    grid.count > 0 && grid.count > width(&grid, 0) && is_empty_row(&grid, grid.count - 1))
		grid.count--;
	if (grid.count > 1 && !drop_headings(&grid, &note, error))
		return false;
	if (grid.count < 2)
		return fail_input(
		    error, "%s:1: a matrix needs a row for each of 2 CPUs or more", grid.path);
	const bool triangle = is_triangle(&grid, 1);
	const uint32_t shift = triangle && !has_own_times(&grid);

	if (!check_latencies(&grid, shift, error) ||
	    !(triangle || is_triangle(&grid, 0) || check_square(&grid, error)))
		return false;
	if (grid.count + shift > LARGEST_MATRIX)
		return fail_too_large(error) || fail_within(error, "%s", grid.path);
	*matrix = matrix_new(grid.count + shift);
	matrix->note = note == NULL && triangle && shift == 0 && field(&grid, 0, 0).number > 0 ?
	    "each row's last figure is taken as that CPU's latency to itself" :
	    note;
	return fill(matrix, &grid, shift, error);
}

bool
matrix_read(struct matrix *matrix, FILE *file, const char *path, struct error *error)
{
	struct grid grid = {.path = path};
	const bool ok = grid_read(&grid, file, error) && interpret(matrix, grid, error);

	each_item (struct grid_row, row, grid.rows, grid.count) {
		free(row->text);
		free(row->fields);
	}
	free(grid.rows);
	return ok;
}

char *
matrix_as_csv(const struct matrix *matrix)
{
	struct text csv = {0};

	for (uint32_t row = 0; row < matrix->size; row++) {
		for (uint32_t column = 0; column < matrix->size; column++) {
			if (column < row)
				text_add(&csv, "%.1f", (double)*matrix_at(matrix, row, column));
			text_add(&csv, column + 1 < matrix->size ? "," : "\n");
		}
	}
	return text_take(&csv);
}
