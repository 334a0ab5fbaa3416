/* The tail of an open loop's waits, by which its rows are ranked, and whether a lock keeps up. */
#include <math.h>

#include "analysis/explanation.h"
#include "base/alloc.h"

static int
compare_rounds(const void *left, const void *right)
{
	return ORDER((*(const struct detail *const *)left)->sample.round,
	    (*(const struct detail *const *)right)->sample.round);
}

struct latency
row_all_waits(const struct row *row)
{
	struct latency all = row_latency(row, FIRST_ROLE, OF_ALL_THREADS);
	const struct latency second = row_latency(row, SECOND_ROLE, OF_ALL_THREADS);

	histogram_merge(&all.waits, &second.waits);
	all.max_ns = fmax(all.max_ns, second.max_ns);
	return all;
}

static void
observe_rounds(struct row *row)
{
	const struct detail **const details = row->details;

	sort_array(details, row->detail_count, compare_rounds);
	for (size_t first = 0, end = 0; first < row->detail_count; first = end) {
		const uint32_t round = details[first]->sample.round;

		while (end < row->detail_count && details[end]->sample.round == round)
			end++;
		const struct latency waits = row_all_waits(
		    &(struct row){.details = &details[first], .detail_count = end - first});
		const double p99_ns = latency_percentile_ns(&waits, 0.99);

		/* A wait too short for the clock counts as 1 ns, so that it has a logarithm. */
		if (!isnan(p99_ns))
			observations_add(&row->tail.p99s, round, fmax(p99_ns, 1));
	}
}

void
row_estimate_tail(struct row *row)
{
	struct tail *const tail = &row->tail;
	size_t windows = 0, behind = 0;

	for (size_t i = 0; row->is_open_loop && i < row->detail_count; i++) {
		windows += row->details[i]->instrument == INSTRUMENT_LATENCY;
		behind += row->details[i]->measured.fell_behind;
	}
	/* The host can hold up a few windows, but it takes the lock to hold up a third of them. */
	tail->falls_behind = behind > 0 && 3 * behind >= windows;
	tail->surely_falls_behind =
	    behind >= 3 && 10 * behind >= 9 * windows && !row_was_stalled(row);
	if (windows > 0 && !tail->falls_behind)
		observe_rounds(row);
	tail->p99s.stall_bias = row->rates.stall_bias;
	tail->p99_ns = observations_mean(&tail->p99s, GEOMETRIC_MEAN);
	tail->interval = estimate_exp_interval(observations_log_mean(&tail->p99s), ALPHA_95);
}
