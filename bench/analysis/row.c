/* Adds up the samples of one row, and gives it its rate and its interval. */
#include "analysis/row.h"

#include <math.h>

#include "analysis/blocks.h"
#include "base/alloc.h"
#include "base/quantity.h"

/* A role is starved if each of its threads has less than this share of the others' rate. */
static const double STARVED_RATIO = 0.02;
static const double OFTEN_STARVED_SHARE = 0.1;
/* If threads average this many turns, chance leaves under 1 in 200,000 with at most 1. */
static const double MANY_TURNS = 15;
/* An idle machine loses 0.1-0.3%. A loss this small is within the margins of ties and verdicts. */
static const double NEGLIGIBLE_LOST_SHARE = 0.01;
/* Without this cap, one round that was wholly lost would make the allowance infinite. */
static const double MOST_LOST_IN_A_ROUND = 0.99;
/* The process's CPU time stands in for the windows' if at most this share can lie outside them. */
static const double MOST_CPU_OUTSIDE_WINDOWS = 0.25;

void
row_add(struct row *row, const struct sample *sample)
{
	if (row->round_count == 0 || row->rounds[row->round_count - 1].round != sample->round)
		append(row->rounds, row->round_count)->round = sample->round;
	row->rounds[row->round_count - 1].ops += sample->ops;
	row->rounds[row->round_count - 1].wall_ns += sample->wall_ns;
	*append(row->sample_rates, row->sample_count) = sample->ops / sample->wall_ns * NS_PER_S;
	moments_add_known(&row->fairness, sample->fairness);
	moments_add_known(&row->hold_ns, sample->hold_achieved_ns);
	moments_add_known(&row->think_ns, sample->think_achieved_ns);
	moments_add_known(&row->probe_ns, sample->probes_ns[0]);
	moments_add_known(&row->lock_transfers, sample->lock_transfers);
	moments_add_known(&row->data_transfers, sample->data_transfers);
	moments_add_known(&row->cost_spread, sample->cost_spread);
	if (!(sample->lost_share > MOST_LOST_SHARE)) {
		row->unstalled_samples++;
		row->starved_samples += sample->starved;
	}
	if (!isnan(sample->lost_share)) {
		row->rounds[row->round_count - 1].lost_ns += sample->lost_share * sample->wall_ns;
		row->lost_ns += sample->lost_share * sample->wall_ns;
		row->watched_ns += sample->wall_ns;
	}
	row->ops += sample->ops;
	row->wall_ns += sample->wall_ns;
	row->second_role_ops += sample->second_role_ops;
	for (size_t i = 0; i < SUM_COUNT; i++)
		row->sums[i] += sample->sums[i];
}

/* The median of each window's longest wait. The maximum would show only the host's worst stall. */
static double
typical_longest_wait_ns(const struct row *row)
{
	double *const longest = new_array(double, row->detail_count);
	size_t count = 0;

	for (size_t i = 0; i < row->detail_count; i++)
		if (longest_wait_ns(&row->details[i]->measured) > 0)
			longest[count++] = longest_wait_ns(&row->details[i]->measured);
	const double median = count > 0 ? describe(longest, count).median : NAN;

	free(longest);
	return median;
}

static void
split_rate(struct row *row)
{
	row->role_rates[SECOND_ROLE] = row->rate * row->second_role_ops / row->ops;
	row->role_rates[FIRST_ROLE] = row->rate * (row->ops - row->second_role_ops) / row->ops;
	for (enum thread_role role = FIRST_ROLE; role < ROLE_COUNT; role++)
		row->thread_rates[role] = row->cell->role_threads[role] > 0 ?
		    row->role_rates[role] / row->cell->role_threads[role] :
		    NAN;
}

/*
 * How far stalls may have moved the logarithm of a rate. At worst, every thread waited for each
 * stalled one. The allowance goes both ways, since a stall also takes a contender away. The rate is
 * a geometric mean, so a loss moves it further when a few rounds bear it all.
 */
static double
stall_bias(const struct row *row)
{
	double sum = 0;

	if (!(row->lost_share > NEGLIGIBLE_LOST_SHARE))
		return 0;
	each_item (const struct round_total, round, row->rounds, row->round_count)
		sum -= log1p(-fmin(round->lost_ns / round->wall_ns, MOST_LOST_IN_A_ROUND));
	return fmax(sum / (double)row->round_count, -log1p(-fmin(row->lost_share, 1)));
}

static void
estimate_rate(struct row *row)
{
	each_item (const struct round_total, round, row->rounds, row->round_count)
		observations_add(&row->rates, round->round, round->ops / round->wall_ns * NS_PER_S);
	const struct estimate logs = observations_log_mean(&row->rates);

	/* The row's own interval is of the rate that was seen. Only ratios allow for stalls. */
	row->rates.stall_bias = stall_bias(row);
	row->interval = estimate_exp_interval(logs, ALPHA_95);
	/* A round without one operation has no logarithm, and leaves only the plain average. */
	row->rate = isfinite(logs.value) ? exp(logs.value) : row->ops / row->wall_ns * NS_PER_S;
	row->description = describe(row->sample_rates, row->sample_count);
}

/*
 * Older files, and systems other than Linux, have only the process's times. Those include the
 * set-up and the warm-up, in which every thread may have been busy.
 */
static double
cpus_used(const struct row *row)
{
	if (!isnan(row->sums[SUM_CPU_NS]))
		return row->sums[SUM_CPU_NS] / row->wall_ns;
	/* They would also include the time spent waiting for arrivals. */
	if (row->is_open_loop)
		return NAN;
	const double process_ns = row->sums[SUM_USER_NS] + row->sums[SUM_SYSTEM_NS];
	const double outside_ns = row->sums[SUM_REAL_NS] - row->wall_ns;

	return outside_ns >= 0 &&
		outside_ns * row->threads <= MOST_CPU_OUTSIDE_WINDOWS * process_ns ?
	    process_ns / row->sums[SUM_REAL_NS] :
	    NAN;
}

static void
mark_unmeasured(struct row *row)
{
	row->rate = NAN;
	row->second_role_ops = NAN;
	for (size_t i = 0; i < SUM_COUNT; i++)
		row->sums[i] = NAN;
	row->interval = (struct interval){NAN, NAN};
	row->description = (struct description){NAN, NAN, NAN, NAN, NAN, NAN, 0};
}

/*
 * The most ops/s that the hold and think times allow. Other workloads than these may skip the hold,
 * or share it among several locks.
 */
static double
highest_possible_rate(const struct row *row)
{
	const char *const workload = row->scenario->workload;
	const bool holds_once = string_equal(workload, "counter") ||
	    string_equal(workload, "empty") || string_equal(workload, "fstat");
	const double hold_ns = holds_once ? (double)row->scenario->hold_ns : 0;
	const double exclusive_share = row->cell->shares_reads ? 1 - row_reads(row) / row->ops : 1;

	return NS_PER_S /
	    fmax((hold_ns + (double)row->scenario->think_ns) / row->threads,
		row_competes(row) ? hold_ns * exclusive_share : 0);
}

/*
 * The model's windows are short, so chance alone makes the threads' counts differ. A lock that
 * picks its next holder at random, n times for each thread, has a fairness of n / (n + 1). Where
 * readers overlap, a thread that mixes reads and writes waits its turn about once for each write.
 */
static bool
starves_beyond_chance(const struct row *row)
{
	const bool mixes = row->cell->shares_reads && row->scenario->read_pct < 100;
	const double turns =
	    (row->ops - (mixes ? row_reads(row) : 0)) / (double)row->sample_count / row->threads;

	return moments_mean(&row->fairness) < STARVING_FAIRNESS * turns / (turns + 1) ||
	    (turns >= MANY_TURNS && 2 * row->starved_samples > row->sample_count);
}

/*
 * The model's seeds agree with each other far better than the model does with a machine. So a
 * simulated row is shown and ranked by its band. A file that records no model has no bands.
 */
static void
mark_simulated(struct row *row, const struct costs *model)
{
	const double factor =
	    model != NULL ? exp(model->band_scale * moments_mean(&row->cost_spread)) : NAN;

	row->is_simulated = true;
	row->band = (struct interval){row->rate / factor, row->rate * factor};
	if (!isnan(row->band.high)) {
		row->band.high = fmin(row->band.high, fmax(highest_possible_rate(row), row->rate));
		row->shown_interval = row->band;
	}
	row->starves_threads = row_starved_role(row) == ROLE_COUNT && starves_beyond_chance(row);
}

void
row_finish(struct row *row, const struct run_record *run)
{
	row->ratio_to_best = NAN;
	row->lost_share = row->watched_ns > 0 ? row->lost_ns / row->watched_ns : NAN;
	if (row->sample_count > 0)
		estimate_rate(row);
	else
		mark_unmeasured(row);
	split_rate(row);
	row->cpus_used = run->source == SIMULATED ? NAN : cpus_used(row);
	row->cpu_ns_per_op = row->rate > 0 ? row->cpus_used * NS_PER_S / row->rate : NAN;
	row_estimate_tail(row);
	row->longest_wait_ns = row->tail.falls_behind ? NAN : typical_longest_wait_ns(row);
	row->band = (struct interval){NAN, NAN};
	row->shown_interval = row->interval;
	if (run->source == SIMULATED)
		mark_simulated(row, run->model);
}

double
row_figure(const struct row *row)
{
	return row->is_open_loop ? row->tail.p99_ns : row->rate;
}

const struct observations *
row_figures(const struct row *row)
{
	return row->is_open_loop ? &row->tail.p99s : &row->rates;
}

struct estimate
row_log_ratio(const struct row *a, const struct row *b)
{
	if (a->is_open_loop)
		return paired_log_ratio(&a->tail.p99s, &b->tail.p99s, GEOMETRIC_MEAN);
	/* A round without operations was too short to measure, so it leaves no ratio at all. */
	return paired_log_ratio(&b->rates, &a->rates, GEOMETRIC_MEAN);
}

bool
row_is_surely_faster(const struct row *row, const struct row *other, double alpha)
{
	if (row->is_simulated)
		return row->band.low > other->band.high;
	return estimate_interval(row_log_ratio(row, other), alpha).low > 0;
}

bool
row_was_stalled(const struct row *row)
{
	return row->lost_share > MOST_LOST_SHARE;
}

enum thread_role
row_starved_role(const struct row *row)
{
	/* A named role may come rarely by design. Doubling its pause allows for a slow CPU. */
	const double pause_s = scenario_names_roles(row->scenario) ?
	    2 * (double)row->scenario->think_ns / NS_PER_S :
	    0;

	for (enum thread_role role = FIRST_ROLE; role < ROLE_COUNT; role++)
		if (1 / row->thread_rates[role] - pause_s >
		    1 / (STARVED_RATIO * row->thread_rates[!role]))
			return role;
	return ROLE_COUNT;
}

double
row_reads(const struct row *row)
{
	return scenario_names_roles(row->scenario) ? 0 : row->second_role_ops;
}

bool
row_often_left_a_thread_out(const struct row *row)
{
	/* Threads that share a CPU are expected to sit out. The model has one window a round. */
	return row->starved_samples > 1 && !row->is_oversubscribed && !row->is_simulated &&
	    (double)row->starved_samples >= OFTEN_STARVED_SHARE * (double)row->unstalled_samples;
}

void
row_free(struct row *row)
{
	free(row->details);
	free(row->rounds);
	free(row->rates.items);
	free(row->tail.p99s.items);
	free(row->sample_rates);
}
