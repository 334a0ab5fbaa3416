#include "analysis/all_rounder.h"

#include <math.h>

#include "analysis/ranking.h"

static void
note_place(struct candidate *candidate, struct place place)
{
	const struct row *const row = place.row;
	const struct row *const leader = rows_leader(place.slice->rows, place.slice->row_count);

	if (candidate->slowest.row == NULL ||
	    row->ratio_to_best < candidate->slowest.row->ratio_to_best) {
		const struct interval logs =
		    estimate_interval(row_log_ratio(row, leader), ALPHA_95);

		candidate->slowest = place;
		candidate->ratio = (struct interval){exp(logs.low), exp(logs.high)};
	}
	if (row->is_contended &&
	    (candidate->least_fair.row == NULL ||
		moments_mean(&row->fairness) < moments_mean(&candidate->least_fair.row->fairness)))
		candidate->least_fair = place;
	candidate->is_unfair |=
	    row_cost(row, place.slice->rows, place.slice->row_count).fairer != NULL;
}

static void
take_if_safer(struct candidate *best, struct candidate candidate)
{
	if (best->slowest.row == NULL ||
	    candidate.slowest.row->ratio_to_best > best->slowest.row->ratio_to_best)
		*best = candidate;
}

struct all_rounders
all_rounders_find(const struct summary *summary)
{
	const size_t count = summary->results->locks.count;
	struct candidate *const candidates = new_array(struct candidate, count);
	size_t *const places = new_array(size_t, count);
	struct all_rounders found = {0};

	each_slice (slice, summary) {
		each_row (row, slice) {
			if (!row_competes(row) || !(row->ratio_to_best > 0))
				continue;
			note_place(&candidates[row->cell->lock], (struct place){slice, row});
			places[row->cell->lock]++;
		}
	}
	for (size_t i = 0; i < count; i++) {
		if (places[i] == 0 || places[i] < summary->slice_count) {
			candidates[i].slowest.row = NULL;
			continue;
		}
		take_if_safer(&found.safest, candidates[i]);
		if (!candidates[i].is_unfair)
			take_if_safer(&found.fair, candidates[i]);
	}
	each_item (const struct candidate, other, candidates, count)
		if (other->slowest.row != NULL && other->slowest.row != found.safest.slowest.row &&
		    !(other->ratio.high < found.safest.ratio.low))
			strings_add(&found.as_safe, "%s", other->slowest.row->lock);
	free(candidates);
	free(places);
	return found;
}
