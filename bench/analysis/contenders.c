#include "analysis/contenders.h"

#include "analysis/ranking.h"
#include "samples/variant.h"

/* Against real machines, the model's ratios have been up to a third off. */
static const double MODEL_UNCLEAR_RATIO = 0.75;

const char *const *
tuned_bases(const struct results *results)
{
	const size_t count = results->locks.count;
	const char **const bases = (const char **)keep(new_array(const char *, count));
	size_t *const variants = new_array(size_t, count);
	struct numbering numbers = {0};

	for (size_t i = 0; i < count; i++) {
		const struct variant lock = variant_of(results->locks.items[i]);

		if (lock.defines.count > 0)
			variants[numbering_add(&numbers, "%s", bases[i] = lock.base)]++;
	}
	for (size_t i = 0; i < count; i++)
		if (bases[i] != NULL && variants[numbering_add(&numbers, "%s", bases[i])] < 2)
			bases[i] = NULL;
	numbering_free(&numbers);
	free(variants);
	return bases;
}

struct contest
contest_of(const struct summary *summary, const struct slice *slice, const char *const *bases,
    const char *base)
{
	const bool simulated = summary->run->source == SIMULATED;
	struct contest contest = {.rows = new_array(struct row, slice->row_count)};

	each_row (row, slice) {
		if (row->sample_count == 0 || bases[row->cell->lock] == NULL ||
		    !string_equal(bases[row->cell->lock], base))
			continue;
		contest.rows[contest.count] = *row;
		contest.rows[contest.count].standing = UNRANKED;
		contest.rows[contest.count++].cost = (struct cost){0};
	}
	if (contest.count < 2)
		return contest;
	rows_rank(contest.rows, contest.count, simulated);
	each_item (struct row, row, contest.rows, contest.count) {
		if (contest.leader == NULL || row->rate > contest.leader->rate)
			contest.leader = row;
		if (simulated && !(row->ratio_to_best < MODEL_UNCLEAR_RATIO))
			row->standing = UNCLEAR;
		if (row->standing != UNRANKED)
			row->cost = row_cost(row, contest.rows, contest.count);
	}
	return contest;
}
