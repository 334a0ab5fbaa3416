/* Ranks rows against the fastest, and finds what a fast lock gives up in fairness, waits or CPU. */
#include "analysis/summary.h"

#include <math.h>

#include "base/quantity.h"

/* A lock is unfair below this share of a rival's fairness. For 2 threads, that is 3 turns to 1. */
static const double UNFAIR_RATIO = 0.8;
/* Its waits are long if the longest is this many times a rival's. */
static const double LONG_WAIT_RATIO = 5;
/* It slows a role, such as its writers, if they do this many times as much under a rival. */
static const double SLOWED_ROLE_RATIO = 5;
/*
 * It uses much more CPU if an operation takes this many times the CPU time of a rival that is
 * nearly as fast, and the difference is at least half a CPU.
 */
static const double MORE_CPU_RATIO = 1.5, NEARLY_AS_FAST_RATIO = 0.8, LEAST_MORE_CPUS = 0.5;
/*
 * Moving cache lines at each handoff makes a healthy lock tens of times slower than one thread, or
 * than an unfair lock. But it adds less than this to an operation, and a collapse adds more.
 */
static const double MOST_HANDOFF_NS = 2000;

bool
row_competes(const struct row *row)
{
	return row->sample_count > 0 && !string_equal(row->lock, "none");
}

bool
row_uses_much_more_cpu(const struct row *row, const struct row *rival)
{
	/* A rival that was stalled used less CPU time than it wanted. */
	return row_competes(rival) && !row_was_stalled(rival) &&
	    rival->rate >= NEARLY_AS_FAST_RATIO * row->rate &&
	    row->cpu_ns_per_op >= MORE_CPU_RATIO * rival->cpu_ns_per_op &&
	    row->cpus_used >= rival->cpus_used + LEAST_MORE_CPUS;
}

bool
row_has_collapsed(const struct row *row, const struct row *healthy)
{
	return row_competes(row) && row_competes(healthy) &&
	    healthy->rate >= COLLAPSE_FACTOR * row->rate &&
	    NS_PER_S / row->rate - NS_PER_S / healthy->rate > MOST_HANDOFF_NS;
}

const struct row *
row_collapsed_from(const struct row *row)
{
	const struct row *fastest = NULL;

	for (const struct slice *earlier = row->slice; earlier != row->slice->curve->slices;) {
		earlier--;
		each_row (own, earlier)
			if (own->cell->lock == row->cell->lock &&
			    own->cell->side == row->cell->side && own->threads < row->threads &&
			    row_has_collapsed(row, own))
				return own;
	}
	/* Readers that overlap can be any number of times faster than a healthy mutex. */
	each_row (rival, row->slice)
		if ((row->cell->shares_reads || !rival->cell->shares_reads ||
			row_reads(rival) == 0) &&
		    row_has_collapsed(row, rival) &&
		    (fastest == NULL || rival->rate > fastest->rate))
			fastest = rival;
	return row->is_contended ? fastest : NULL;
}

struct drawback
row_drawback(const struct row *winner, const struct row *rivals, size_t count)
{
	const enum thread_role starved = row_starved_role(winner);
	const double *const rates = winner->thread_rates;
	const enum thread_role slower =
	    rates[FIRST_ROLE] < rates[SECOND_ROLE] ? FIRST_ROLE : SECOND_ROLE;
	struct drawback drawback = {.slowed_role = slower};
	/* What the next rival must beat to be named. */
	double fairness = moments_mean(&winner->fairness) / UNFAIR_RATIO;
	double wait_ns = winner->longest_wait_ns / LONG_WAIT_RATIO;
	double role_rate = SLOWED_ROLE_RATIO * rates[slower];

	if (starved != ROLE_COUNT)
		drawback.starved_role = scenario_role_name(winner->scenario, starved);
	each_item (const struct row, rival, rivals, count) {
		if (!row_competes(rival))
			continue;
		if (moments_mean(&rival->fairness) > fairness) {
			drawback.fairer = rival;
			fairness = moments_mean(&rival->fairness);
		}
		if (rival->longest_wait_ns < wait_ns && winner->is_contended) {
			drawback.shorter_wait = rival;
			wait_ns = rival->longest_wait_ns;
		}
		/* A rival that starves the other role doesn't count. */
		if (rival->thread_rates[slower] > role_rate &&
		    row_starved_role(rival) == ROLE_COUNT) {
			drawback.faster_in_role = rival;
			role_rate = rival->thread_rates[slower];
		}
		if (row_uses_much_more_cpu(winner, rival) &&
		    (drawback.less_cpu == NULL ||
			rival->cpu_ns_per_op < drawback.less_cpu->cpu_ns_per_op))
			drawback.less_cpu = rival;
	}
	return drawback;
}

bool
drawback_exists(struct drawback drawback)
{
	return drawback.fairer != NULL || drawback.shorter_wait != NULL ||
	    drawback.less_cpu != NULL || drawback.starved_role != NULL ||
	    drawback.faster_in_role != NULL;
}

static enum standing
standing_of(struct interval log_ratio)
{
	if (log_ratio.low >= log(TIED_RATIO))
		return TIED;
	return log_ratio.high < 0 ? UNRANKED : UNCLEAR;
}

/* Higher is better. It is NAN for an open loop without a p99. */
static double
merit(const struct row *row)
{
	return row->is_open_loop ? 1 / row->tail.p99_ns : row->rate;
}

/*
 * Bonferroni's correction: the 5% chance of error is divided among all pairs of locks. The leader
 * is picked from the results, so any pair might have been the one that is tested.
 */
double
ranking_alpha(size_t competing_count)
{
	const double pairs = (double)competing_count * ((double)competing_count - 1) / 2;

	return ALPHA_95 / fmax(pairs, 1);
}

static void
give_standings(struct slice *slice, struct row *leader)
{
	const double alpha = ranking_alpha(slice->competing_count);

	leader->standing = BEST;
	each_item (struct row, row, slice->rows, slice->row_count) {
		if (row == leader || !row_competes(row) || row->tail.surely_falls_behind)
			continue;
		row->standing = standing_of(estimate_interval(row_log_ratio(row, leader), alpha));
		/* The leader is TIED if any row ties with it, or else UNCLEAR if any row is. */
		if (row->standing != UNRANKED && leader->standing != TIED)
			leader->standing = row->standing;
		if (row->standing == UNCLEAR && (row_was_stalled(row) || row_was_stalled(leader)))
			slice->stalls_hide_winner = true;
	}
	each_item (struct row, row, slice->rows, slice->row_count)
		if (slice->stalls_hide_winner && row->standing != UNRANKED)
			row->standing = UNCLEAR;
}

void
slice_rank(struct slice *slice)
{
	struct row *leader = NULL;

	each_item (struct row, row, slice->rows, slice->row_count)
		if (row_competes(row) && !isnan(merit(row)) &&
		    (leader == NULL || merit(row) > merit(leader)))
			leader = row;
	slice->leader = leader;
	if (leader == NULL)
		return;
	/* The model is not exact enough to call a lock best or tied. */
	if (slice->competing_count > 1 && !leader->is_simulated)
		give_standings(slice, leader);
	each_item (struct row, row, slice->rows, slice->row_count) {
		const double log_ratio = row_log_ratio(row, leader).value;
		const bool is_winner = row == leader || row->standing == TIED;

		row->ratio_to_best =
		    isfinite(log_ratio) ? exp(log_ratio) : merit(row) / merit(leader);
		row->drawback = row_drawback(row, slice->rows, is_winner ? slice->row_count : 0);
	}
}
