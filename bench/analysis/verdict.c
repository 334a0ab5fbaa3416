/* Turns the ratio of each change into an interval and a verdict. */
#include "analysis/comparison.h"

#include <inttypes.h>
#include <math.h>

static double
as_percent(double log_ratio)
{
	return 100 * expm1(log_ratio);
}

static bool
is_missing(const struct change *change)
{
	return (isnan(change->values[BEFORE]) && !change->falls_behind[BEFORE]) ||
	    (isnan(change->values[AFTER]) && !change->falls_behind[AFTER]);
}

static bool
can_be_tested(const struct change *change)
{
	return !is_missing(change) && change->reason == NO_REASON &&
	    isfinite(change->log_ratio.value) && isfinite(change->log_ratio.standard_error);
}

/* A side that surely can't keep up is slower than one that can. */
static enum verdict
verdict_by_keeping_up(const struct change *change)
{
	const enum side side = change->falls_behind[AFTER] ? AFTER : BEFORE;
	const struct row *const row = change->rows[side];

	if (change->falls_behind[!side] || change->is_at_limit || !row->tail.surely_falls_behind)
		return INCONCLUSIVE;
	return side == AFTER ? SLOWER : FASTER;
}

static enum verdict
verdict_of(const struct change *change, double threshold_pct)
{
	const struct interval interval = change->interval_pct;

	if (is_missing(change))
		return MISSING;
	if (change->is_baseline)
		return BASELINE;
	if (change->reason == FALLS_BEHIND)
		return verdict_by_keeping_up(change);
	if (interval.low >= -threshold_pct && interval.high <= threshold_pct)
		return SAME;
	if (interval.low > 0)
		return change->lower_is_better ? SLOWER : FASTER;
	if (interval.high < 0)
		return change->lower_is_better ? FASTER : SLOWER;
	return INCONCLUSIVE;
}

/*
 * The seconds of measuring that should give a verdict. The interval must shrink until it excludes
 * zero or fits within the threshold, whichever comes first. Halving it takes 4 times as long.
 */
static double
budget_to_decide(const struct comparison *comparison, const struct change *change)
{
	/* Twice what would just do, since the next run's estimate will differ. */
	const double safety = 2, size = fabs(change->percent);
	const double margin = (change->interval_pct.high - change->interval_pct.low) / 2;
	const double shrinkage = margin / fmax(size, comparison->threshold_pct - size);

	return comparison->spent_s * safety * fmax(shrinkage * shrinkage, 1);
}

bool
comparison_varies(const struct comparison *comparison, enum dimension dimension)
{
	const struct change **const firsts = new_array(const struct change *, comparison->count);
	struct numbering alike = {0};
	bool varies = false;

	each_change (change, comparison) {
		if (change->slice == NULL || change->verdict > SAME)
			continue;
		const char *const title = scenario_title(change->slice->scenario);
		const uint32_t threads = change->slice->group->threads;
		const size_t number = numbering_add(&alike, "%s\n%s\n%" PRIu32,
		    dimension == BY_LOCK ? "" : change->names[AFTER],
		    dimension == BY_WORKLOAD ? "" : title, dimension == BY_THREADS ? 0 : threads);
		const struct change *const first = firsts[number] != NULL ? firsts[number] : change;
		const bool is_same_cell = string_equal(first->names[AFTER], change->names[AFTER]) &&
		    string_equal(scenario_title(first->slice->scenario), title) &&
		    first->slice->group->threads == threads;
		const bool regimes_differ = dimension != BY_THREADS &&
		    fabs(log(first->regime_ns / change->regime_ns)) > log(SAME_REGIME_RATIO);

		firsts[number] = first;
		varies |= first->verdict != change->verdict &&
		    (dimension == BY_REGIME || (!is_same_cell && !regimes_differ));
	}
	numbering_free(&alike);
	free(firsts);
	return varies;
}

/* Looks first at the faster side, which alone can be blamed for unfairness or long waits. */
static void
find_drawback(struct change *change)
{
	const enum side first = change->verdict == SLOWER ? BEFORE : AFTER;
	const enum side sides[] = {first, first == BEFORE ? AFTER : BEFORE};
	const bool has_winner = change->verdict == FASTER || change->verdict == SLOWER;

	for (size_t i = 0; i < COUNT_OF(sides) && !drawback_exists(change->drawback); i++) {
		const enum side side = sides[i];
		const struct row *const row = change->rows[side],
					*const rival = change->rows[!side];

		if (row == NULL)
			continue;
		change->drawback_side = side;
		change->drawback = row_drawback(row, rival, has_winner && side == first ? 1 : 0);
		/* More CPU time is a cost even if it buys no speed. */
		if (!has_winner && rival != NULL && row_uses_much_more_cpu(row, rival))
			change->drawback.less_cpu = rival;
	}
}

/* More time doesn't help a disturbed row. If most samples were disturbed, it helps no row. */
static bool
needs_quieter_run(const struct comparison *comparison, const struct change *change)
{
	const struct row *const row = change_most_disturbed_row(change);
	const struct summary *const summary = comparison->summary;

	return row != NULL && summary != NULL &&
	    (row->is_disturbed ||
		(summary->disturbed_samples_used > 0 &&
		    2 * summary->disturbed_samples > summary->sample_count));
}

/* Says what would settle an inconclusive change, or why more time would not. */
static void
explain_inconclusive(const struct comparison *comparison, struct change *change)
{
	if (change->log_ratio.most_bias > MOST_LOST_SHARE) {
		change->reason = STALLED;
		if (isinf(change->interval_pct.high))
			change->interval_pct = (struct interval){NAN, NAN};
	} else if (change->clock == OWN_METRIC && change->log_ratio.is_limited_by_rounding) {
		change->reason = TOO_FEW_DIGITS;
	} else if (!change->is_secondary && !needs_quieter_run(comparison, change)) {
		change->budget_s = budget_to_decide(comparison, change);
	}
}

static void
judge_change(const struct comparison *comparison, struct change *change)
{
	struct interval logs = {NAN, NAN};

	/* Bonferroni: the chance of any false alarm in the whole table is at most 5%. */
	if (can_be_tested(change))
		logs = estimate_interval(change->log_ratio, ALPHA_95 / (double)comparison->tested);
	change->interval_pct = (struct interval){as_percent(logs.low), as_percent(logs.high)};
	if (change->is_baseline)
		change->percent = NAN;
	else if (isfinite(change->log_ratio.value))
		change->percent = as_percent(change->log_ratio.value);
	else
		change->percent = 100 * (change->values[AFTER] / change->values[BEFORE] - 1);
	change->verdict = verdict_of(change, comparison->threshold_pct);
	change->budget_s = NAN;
	find_drawback(change);
	if (change->verdict == INCONCLUSIVE && can_be_tested(change))
		explain_inconclusive(comparison, change);
}

void
comparison_judge(struct comparison *comparison, double threshold_pct)
{
	if (!isnan(threshold_pct))
		comparison->threshold_pct = threshold_pct;
	comparison->tested = 0;
	each_change (change, comparison)
		comparison->tested += can_be_tested(change);
	for (size_t i = 0; i < comparison->count; i++)
		judge_change(comparison, &comparison->changes[i]);
}

struct interval
change_slowdown_pct(const struct change *change)
{
	if (change->is_secondary)
		return (struct interval){NAN, NAN};
	if (change->reason == FALLS_BEHIND && change->verdict == SLOWER)
		return (struct interval){INFINITY, INFINITY};
	if (change->reason == FALLS_BEHIND && change->verdict == FASTER)
		return (struct interval){-100, -100};
	return change->lower_is_better ?
	    change->interval_pct :
	    (struct interval){-change->interval_pct.high, -change->interval_pct.low};
}

const struct row *
change_most_disturbed_row(const struct change *change)
{
	const struct row *const before = change->rows[BEFORE], *const after = change->rows[AFTER];

	if (before == NULL || after == NULL)
		return before != NULL ? before : after;
	if (before->is_disturbed != after->is_disturbed)
		return before->is_disturbed ? before : after;
	return before->lost_share > after->lost_share ? before : after;
}

bool
comparison_has_fault(const struct comparison *comparison)
{
	bool has = comparison->summary != NULL && results_have_fault(comparison->summary->results);

	for (size_t i = 0; i < comparison->summary_count; i++)
		has |= results_have_fault(comparison->summaries[i].results);
	return has;
}
