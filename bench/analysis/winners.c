/* Which lock to take: over a whole run, among one lock's variants, and by the share of reads. */
#include "analysis/winners.h"

#include <math.h>

static void
note_row(struct worst_case *worst, const struct row *row)
{
	const struct drawback drawback = row_drawback(row, row->slice->rows, row->slice->row_count);
	const double fairness = moments_mean(&row->fairness);

	if (worst->slowest == NULL || row->ratio_to_best < worst->slowest->ratio_to_best) {
		worst->slowest = row;
		worst->ratio =
		    estimate_exp_interval(row_log_ratio(row, row->slice->leader), ALPHA_95);
	}
	if (row->is_contended &&
	    (worst->least_fair == NULL || fairness < moments_mean(&worst->least_fair->fairness)))
		worst->least_fair = row;
	if (drawback.less_cpu != NULL)
		worst->costly = row;
	worst->is_unfair |= drawback.fairer != NULL;
	worst->is_risky |= fairness < STARVING_FAIRNESS || drawback.starved_role != NULL ||
	    row_often_left_a_thread_out(row) || row_collapsed_from(row) != NULL;
	worst->row_count++;
}

static void
take_if_faster(struct worst_case *best, const struct worst_case *other)
{
	if (best->slowest == NULL || other->slowest->ratio_to_best > best->slowest->ratio_to_best)
		*best = *other;
}

struct all_rounders
all_rounders_find(const struct summary *summary)
{
	const size_t count = summary->results->locks.count;
	struct worst_case *const locks = keep(new_array(struct worst_case, count));
	struct all_rounders found = {0};
	size_t slice_count = 0;

	each_slice (slice, summary) {
		slice_count += !slice->stalls_hide_winner;
		each_row (row, slice)
			if (!slice->stalls_hide_winner && row_competes(row) &&
			    row->ratio_to_best > 0)
				note_row(&locks[row->cell->lock], row);
	}
	each_item (const struct worst_case, lock, locks, count) {
		if (lock->slowest == NULL || lock->row_count < slice_count)
			continue;
		take_if_faster(&found.fastest, lock);
		if (!lock->is_risky)
			take_if_faster(&found.safest, lock);
		if (!lock->is_risky && !lock->is_unfair)
			take_if_faster(&found.fair, lock);
	}
	if (found.safest.slowest == NULL)
		found.safest = found.fastest;
	each_item (const struct worst_case, lock, locks, count)
		if (lock->slowest != NULL && lock->row_count >= slice_count &&
		    lock->slowest != found.safest.slowest &&
		    lock->is_risky == found.safest.is_risky &&
		    !(lock->ratio.high < found.safest.ratio.low))
			strings_add(&found.as_safe, "%s", lock->slowest->lock);
	return found;
}

struct slice
rank_variants(const struct slice *slice, const char *base)
{
	/* As strictly as in the table, so that the two can't disagree about a pair. */
	struct slice variants = {.competing_count = slice->competing_count};
	const double alpha = ranking_alpha(slice->competing_count);

	each_row (row, slice) {
		if (row->sample_count == 0 || row->tuned_base == NULL ||
		    !string_equal(row->tuned_base, base))
			continue;
		*append(variants.rows, variants.row_count) = *row;
		variants.rows[variants.row_count - 1].standing = UNRANKED;
	}
	keep(variants.rows);
	if (variants.row_count > 1)
		slice_rank(&variants);
	each_item (struct row, row, variants.rows, variants.row_count) {
		/* Simulated rows get no standings, but their bands tell which are surely slower. */
		if (row->standing == UNRANKED && !row->tail.falls_behind &&
		    variants.leader != NULL && !row_is_surely_faster(variants.leader, row, alpha))
			row->standing = UNCLEAR;
		if (row->standing != UNRANKED)
			row->drawback = row_drawback(row, variants.rows, variants.row_count);
	}
	return variants;
}

struct mutex_ratio
ratio_to_mutex(const struct row *row, double alpha)
{
	struct mutex_ratio versus = {.wins = true};

	each_row (mutex, row->slice) {
		if (mutex->cell->shares_reads || !row_competes(mutex))
			continue;
		versus.wins &= row_is_surely_faster(row, mutex, alpha);
		if (versus.mutex == NULL || mutex->rate > versus.mutex->rate) {
			versus.mutex = mutex;
			versus.loses = row_is_surely_faster(mutex, row, alpha);
			versus.ratio = exp(row_log_ratio(row, mutex).value);
			versus.interval = estimate_exp_interval(row_log_ratio(row, mutex), alpha);
		}
	}
	return versus;
}
