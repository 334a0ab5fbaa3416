#include "model/matrix.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "model/grid.h"

/* No two CPUs are nearer. Smaller figures are headings, or in another unit. */
enum { LEAST_LATENCY_NS = 3 };
/* So many numbers in a row are no latencies, and a list of CPUs starts with no longer step. */
enum { TELLING_RUN = 4, LONGEST_CPU_STEP = 8 };

/* The part of a file that holds latencies. */
struct body {
	const struct grid_row *rows;
	uint32_t count, first_column;
	const char *path;
};

struct matrix
matrix_new(uint32_t size)
{
	return (struct matrix){.size = size, .ns = new_array(float, (size_t)size *size)};
}

static uint32_t
width(const struct body *body, uint32_t row)
{
	return body->rows[row].count - body->first_column;
}

/* Empty outside the body. */
static struct grid_field
field(const struct body *body, uint32_t row, uint32_t column)
{
	return row < body->count && column < width(body, row) ?
	    body->rows[row].fields[body->first_column + column] :
	    (struct grid_field){"", 0};
}

static bool
is_empty_row(const struct body *body, uint32_t row)
{
	for (uint32_t column = 0; column < width(body, row); column++)
		if (field(body, row, column).number != 0)
			return false;
	return true;
}

/*
 * Whether the diagonal holds each CPU's time to itself. The other reading is that it holds the next
 * CPU's, but two such steps would be no shorter than one long one, and all can't be within a core.
 */
static bool
has_own_times(const struct body *body)
{
	float own_ns = 0, nearest_ns = INFINITY;

	for (uint32_t i = 0; i < body->count; i++) {
		own_ns = fmaxf(own_ns, field(body, i, i).number);
		for (uint32_t j = 0; j < width(body, i); j++)
			if (j != i && field(body, i, j).number > 0)
				nearest_ns = fminf(nearest_ns, field(body, i, j).number);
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

/* Of the first row or the first column. */
struct labels {
	uint32_t count;
	bool named, numbered, rising, consecutive, has_low_number;
};

static struct labels
survey_labels(const struct body *body, bool across, uint32_t first)
{
	const uint32_t end = across ? width(body, 0) : body->count;
	struct labels labels = {0, true, true, true, true, false};
	float last = 0;

	for (uint32_t i = first; i < end; i++) {
		const struct grid_field label = across ? field(body, 0, i) : field(body, i, 0);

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

enum answer { NO, YES, UNCLEAR };

/* Numbers in the first row and column also read as the latencies of one more CPU. */
static enum answer
has_both_headings(const struct body *body)
{
	const struct labels top = survey_labels(body, true, 1),
			    side = survey_labels(body, false, 1);
	const struct grid_field corner = field(body, 0, 0);
	const bool corner_is_no_time = corner.text[0] == '\0' || isnan(corner.number);

	/* The first field is then no part of the diagonal. */
	if (corner_is_no_time && !string_equal(corner.text, field(body, 1, 1).text) &&
	    side.numbered && width(body, 0) >= body->count &&
	    field(body, 0, 1).number + field(body, 0, 2).number > 0)
		return YES;
	if (top.count != side.count || !(top.named || top.numbered) ||
	    !(side.named || side.numbered))
		return NO;
	if (top.named || side.named)
		return YES;
	for (uint32_t i = 1; i < body->count; i++)
		if (field(body, 0, i).number != field(body, i, 0).number)
			return NO;
	if (top.has_low_number ||
	    (field(body, 1, 2).number == 0) != (field(body, 2, 1).number == 0))
		return YES;
	if (!corner_is_no_time)
		return NO;
	if (top.consecutive && top.count >= TELLING_RUN)
		return YES;
	return top.rising &&
		field(body, 0, 2).number <= field(body, 0, 1).number + LONGEST_CPU_STEP ?
	    UNCLEAR :
	    NO;
}

static bool
drop_headings(struct body *body, const char **note, struct error *error)
{
	const struct labels top = survey_labels(body, true, 0);
	const enum answer both = has_both_headings(body);
	const bool has_top = both == YES || top.named ||
	    (top.numbered && top.rising && top.count + 1 == body->count);

	if (both == UNCLEAR)
		return fail_input(error,
		    "%s:%zu: the first row is ambiguous; write 'cpu' in its first field if it "
		    "holds "
		    "CPU numbers, or 0 if it holds latencies",
		    body->path, body->rows[0].line);
	body->rows += has_top;
	body->count -= has_top;
	/* Where spaces align the columns, the top row has no field above these. */
	const struct labels side = survey_labels(body, false, 0);
	const bool has_side = both == YES || side.named ||
	    (side.numbered && side.rising &&
		((side.consecutive && side.has_low_number && side.count >= TELLING_RUN) ||
		    (width(body, 0) == body->count + 1 && !has_own_times(body))));

	if (has_top || has_side)
		*note = "the matrix has headings, and its CPUs are numbered from 0 in their order";
	body->first_column = has_side;
	return true;
}

/* A lower triangle without its trailing separators, whose first row has `first_width` fields. */
static bool
is_staircase(const struct body *body, uint32_t first_width)
{
	for (uint32_t i = 0; i < body->count; i++)
		if (width(body, i) != i + first_width)
			return false;
	return true;
}

static bool
check_square(const struct body *body, struct error *error)
{
	/* The odd one out may be the first. */
	const uint32_t usual = width(body, body->count > 2 && width(body, 1) == width(body, 2));
	bool last_is_empty = true;

	for (uint32_t i = 0; i < body->count; i++) {
		if (width(body, i) != usual)
			return fail_input(error,
			    "%s:%zu: the matrix is ragged: this row has %" PRIu32
			    " fields, and others have %" PRIu32,
			    body->path, body->rows[i].line, width(body, i), usual);
		last_is_empty &= field(body, i, body->count).number == 0;
	}
	if (usual != body->count && (usual != body->count + 1 || !last_is_empty))
		return fail_input(error,
		    "%s:%zu: the matrix is not square: it has %" PRIu32 " rows of %" PRIu32
		    " fields",
		    body->path, body->rows[body->count - 1].line, body->count, usual);
	return (field(body, 0, 1).number > 0 && field(body, 1, 0).number > 0) ||
	    has_own_times(body) ||
	    fail_input(error,
		"%s:%zu: the diagonal is ambiguous: it is too slow for a CPU's time to itself; "
		"empty "
		"it, or add the row and column that are missing",
		body->path, body->rows[0].line);
}

/* Anything may stand on the diagonal, which is `shift` fields to the right. */
static bool
check_latencies(const struct body *body, uint32_t shift, struct error *error)
{
	for (uint32_t i = 0; i < body->count; i++) {
		for (uint32_t j = 0; j < width(body, i); j++) {
			const struct grid_field at = field(body, i, j);

			if ((j == i + shift && (width(body, i) > 1 || !isnan(at.number))) ||
			    at.number == 0 ||
			    (at.number >= LEAST_LATENCY_NS && at.number <= MOST_LATENCY_NS))
				continue;
			return fail_input(error,
			    "%s:%zu: '%.40s' is not a latency of %d to %d ns; the file takes no "
			    "units, and a title needs '# ' before it",
			    body->path, body->rows[i].line, at.text, LEAST_LATENCY_NS,
			    MOST_LATENCY_NS);
		}
	}
	return true;
}

/* `shift` is 1 if the first CPU, whose row would be blank, has none. */
static bool
fill(struct matrix *matrix, const struct body *body, uint32_t shift, struct error *error)
{
	const bool is_upper =
	    field(body, body->count - 1, 0).number == 0 && field(body, 0, 1).number > 0;

	for (uint32_t i = 1; i < matrix->size; i++) {
		for (uint32_t j = 0; j < i; j++) {
			const float lower = field(body, i - shift, j).number,
				    upper = field(body, j, i).number;

			if (lower + upper == 0)
				return fail_input(error,
				    "%s:%zu: there is no latency between CPUs %" PRIu32
				    " and %" PRIu32,
				    body->path, body->rows[is_upper ? j : i - shift].line, j, i);
			if (lower > 0 && upper > 0 && (lower > 3 * upper || upper > 3 * lower))
				return fail_input(error,
				    "%s:%zu: CPUs %" PRIu32 " and %" PRIu32
				    " are %g ns apart one way, and %g the other",
				    body->path, body->rows[i].line, j, i, (double)lower,
				    (double)upper);
			*matrix_at(matrix, i, j) = *matrix_at(matrix, j, i) =
			    lower > 0 && upper > 0 ? (lower + upper) / 2 : lower + upper;
		}
	}
	return true;
}

static bool
interpret(struct matrix *matrix, struct body body, struct error *error)
{
	const char *note = NULL;

	/* A spreadsheet may save empty rows below the matrix. */
	while (
	    body.count > 0 && body.count > width(&body, 0) && is_empty_row(&body, body.count - 1))
		body.count--;
	if (body.count > 1 && !drop_headings(&body, &note, error))
		return false;
	if (body.count < 2)
		return fail_input(
		    error, "%s:1: a matrix needs a row for each of 2 CPUs or more", body.path);
	const bool stairs = is_staircase(&body, 1);
	const uint32_t shift = stairs && !has_own_times(&body);

	if (!check_latencies(&body, shift, error) ||
	    !(stairs || is_staircase(&body, 0) || check_square(&body, error)))
		return false;
	if (body.count + shift > LARGEST_MATRIX)
		return fail_input(error, "%s: the matrix has over %d CPUs, which is the limit",
		    body.path, LARGEST_MATRIX);
	*matrix = matrix_new(body.count + shift);
	matrix->note = note == NULL && stairs && shift == 0 && field(&body, 0, 0).number > 0 ?
	    "each row's last figure is taken as a CPU's time to itself" :
	    note;
	return fill(matrix, &body, shift, error);
}

bool
matrix_read(struct matrix *matrix, FILE *file, const char *path, struct error *error)
{
	struct grid grid;

	*matrix = (struct matrix){0};
	const bool ok = grid_read(&grid, file, path, LARGEST_MATRIX, error) &&
	    interpret(matrix, (struct body){grid.rows, grid.count, 0, path}, error);

	if (!ok)
		free(matrix->ns);
	grid_free(&grid);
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
