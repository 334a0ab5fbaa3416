/* Looks up a name that the user typed, and suggests the nearest ones if it is misspelt. */
#include "base/choice.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"

enum { LONGEST_NAME = 40 };

/* The edit distance, ignoring case. Swapping two adjacent letters counts as one edit. */
static size_t
edit_distance(const char *a, const char *b)
{
	const size_t rows = strlen(a), columns = strlen(b);
	size_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};

	if (rows > LONGEST_NAME || columns > LONGEST_NAME)
		return SIZE_MAX;
	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (i == 0 || j == 0) {
				edits[i][j] = i + j;
				continue;
			}
			const bool differ =
			    tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
			size_t best = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;

			best = MIN(best, edits[i - 1][j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, edits[i - 2][j - 2] + 1);
			edits[i][j] = best;
		}
	}
	return edits[rows][columns];
}

/* The names that are equally close to what was typed, if any is close. */
static struct strings
nearest_names(const char *typed, const char *const *names, size_t count)
{
	struct strings nearest = {0};
	size_t fewest_edits = strlen(typed) / 3 + 1;

	for (size_t i = 0; i < count; i++) {
		const bool abbreviated = strlen(typed) >= 3 && string_starts_with(names[i], typed);
		const size_t edits = abbreviated ? 1 : edit_distance(typed, names[i]);

		if (edits < fewest_edits) {
			fewest_edits = edits;
			strings_free(&nearest);
		}
		if (edits == fewest_edits)
			strings_add_once(&nearest, names[i]);
	}
	return strings_keep(nearest);
}

bool
choose(const char *noun, const char *typed, const char *const *names, size_t count, size_t *index,
    struct error *error)
{
	for (size_t i = 0; i < count; i++) {
		if (string_equal(typed, names[i])) {
			if (index != NULL)
				*index = i;
			return true;
		}
	}
	const struct strings nearest = nearest_names(typed, names, count);
	struct text all = {0};

	for (size_t i = 0; i < nearest.count; i++)
		text_add_item(
		    &all, i + 1 < nearest.count ? ", " : " or ", "'%s'", nearest.items[i]);
	if (nearest.count > 0)
		return fail_input(
		    error, "unknown %s '%s'; did you mean %s?", noun, typed, text_keep(&all));
	for (size_t i = 0; i < count; i++)
		text_add_item(&all, ", ", "%s", names[i]);
	return fail_input(error, "unknown %s '%.80s'; choose from %s", noun, typed,
	    count > 0 ? text_keep(&all) : "nothing");
}
