/* Chooses a sweep's windows, warm-ups and rounds, and estimates how long it will take. */
#include "measure/plan.h"

#include <math.h>
#include <sys/param.h>

#include "measure/host/system.h"

static const uint64_t WARM_UP_NS = 100 * NS_PER_US;
static const uint64_t DEFAULT_BUDGET_NS = 10 * NS_PER_S;
/* Rounds are cut if set-up and warm-up make a run over 3 times as long, and over 30 seconds. */
static const double LONGEST_RUN_GROWTH = 3, SHORT_RUN_NS = 30e9;
static const uint64_t HANG_NS = 3 * NS_PER_S;
/* An oversubscribed FIFO lock is fast until a holder is preempted. The warm-up outlasts that. */
enum { WARM_UP_SLICES = 8 };

/* A 99th percentile needs 1,000 waits, and a window's count of arrivals is random. */
enum { LEAST_ARRIVALS = 2000, LEAST_STALLS = 20 };
/* About what a contended lock takes to change hands. */
static const double HANDOFF_NS = 100;

/* Rough costs, used only to estimate a run's length. */
static const double SAMPLE_COST_NS = 400e3, SAMPLE_COST_PER_THREAD_NS = 10e3;
static const double WORKER_COST_NS = 6e6, WORKER_COST_PER_THREAD_NS = 500e3;

/* The time in which each of the threads that share a CPU gets one time slice; 0 if none share. */
static uint64_t
rotation_ns(uint32_t threads, uint32_t cpu_count)
{
	return threads > cpu_count ? howmany(threads, cpu_count) * TIME_SLICE_NS : 0;
}

/* The least time in which every thread can end one operation. */
static uint64_t
turn_ns(const struct scenario *scenario, uint32_t threads)
{
	const uint64_t stalled_ns =
	    scenario_has_stalls(scenario) ? scenario->stall_ns / scenario->stall_every : 0;

	return MAX((scenario->op_held_ns + stalled_ns) * threads, scenario->op_ns + stalled_ns);
}

/* The shortest window that holds enough arrivals and stalls; 0 if the scenario has neither. */
static uint64_t
arrivals_and_stalls_ns(const struct scenario *scenario, uint32_t threads)
{
	double gap_ns = (double)turn_ns(scenario, threads) / threads + HANDOFF_NS;
	double needed_ns = 0;

	if (scenario_has_rate(scenario)) {
		gap_ns = (double)NS_PER_S / (double)scenario->rate;
		needed_ns = gap_ns * MAX(LEAST_ARRIVALS, LEAST_OPS_PER_THREAD * threads);
	}
	if (scenario_has_stalls(scenario) && scenario->stall_ns > 0)
		needed_ns = fmax(needed_ns,
		    LEAST_STALLS *
			fmax((double)scenario->stall_ns, gap_ns * (double)scenario->stall_every));
	return (uint64_t)needed_ns;
}

double
plan_timed_series(const struct sweep *sweep, struct series *series)
{
	const uint64_t duration_ns = series->duration_ns;
	const uint64_t rotation = rotation_ns(series->threads, sweep->cpu_count);
	const bool is_oversubscribed = rotation > 0;
	double set_up_ns = 0;

	each_item (const struct planned_cell, cell, series->cells, series->cell_count)
		set_up_ns += cell->set_up_ns / series->cell_count;
	series->turn_ns = turn_ns(series->scenario, series->threads);
	/* As far as --duration allows, a window is no shorter than its set-up and warm-up. */
	const uint64_t usual_ns = sweep->window_was_chosen ?
	    sweep->window_ns :
	    MAX(sweep->window_ns, (uint64_t)set_up_ns + series->least_warm_up_ns);
	/* Whatever --duration is, every thread must have time for its operations. */
	uint64_t needed_ns = MAX(LEAST_OPS_PER_THREAD * series->turn_ns, 2 * rotation);

	needed_ns = MAX(needed_ns, arrivals_and_stalls_ns(series->scenario, series->threads));
	/* These get one window a round. An open loop's queue would start each window empty. */
	if (is_oversubscribed || scenario_has_rate(series->scenario))
		needed_ns = MAX(needed_ns, duration_ns);
	series->blocks = (uint32_t)MAX(duration_ns / MAX(MAX(usual_ns, needed_ns), 1), 1);
	const uint64_t window_ns = MAX(duration_ns / series->blocks, needed_ns);
	const uint64_t usual_warm_up_ns =
	    is_oversubscribed ? WARM_UP_SLICES * TIME_SLICE_NS : WARM_UP_NS;

	series->times = (struct window_times){
	    .warm_up_ns = MAX(usual_warm_up_ns, MAX(series->turn_ns, series->least_warm_up_ns)),
	    .least_ns = window_ns,
	    .most_ns = MAX(window_ns, duration_ns),
	};
	return (double)(series->times.warm_up_ns + window_ns + series->turn_ns + 2 * rotation) +
	    SAMPLE_COST_NS + SAMPLE_COST_PER_THREAD_NS * series->threads;
}

void
plan_add_series(struct plan *plan, struct series series)
{
	const double sample_ns = plan->sweep->backend->plan_series(plan->sweep, &series);

	each_item (struct planned_cell, cell, series.cells, series.cell_count)
		cell->sample_ns = cell->set_up_ns + sample_ns;
	plan->most_threads = MAX(plan->most_threads, series.threads);
	*append(plan->series, plan->series_count) = series;
}

/* Adds the series whose candidates start at `first`. Only `ab` of two builds has several. */
static void
add_series(struct plan *plan, size_t scenario_index, size_t threads_index, size_t first)
{
	const struct sweep *const sweep = plan->sweep;
	const struct scenario_needs needs =
	    sweep->needs != NULL ? sweep->needs[scenario_index] : (struct scenario_needs){0};
	const uint32_t count = needs.takes_no_lock ? 1 : (uint32_t)sweep->block_size;
	struct planned_cell *const cells = keep(new_array(struct planned_cell, count));

	for (size_t i = 0; i < count; i++) {
		cells[i].candidate = &sweep->candidates[first + i];
		cells[i].name = needs.takes_no_lock ? "none" : cells[i].candidate->lock;
		if (needs.set_up_ns != NULL)
			cells[i].set_up_ns =
			    needs.set_up_ns[threads_index * sweep->candidate_count + first + i];
	}
	plan_add_series(plan,
	    (struct series){.scenario = &sweep->scenarios[scenario_index],
		.threads = sweep->threads[threads_index],
		.cells = cells,
		.cell_count = count,
		.takes_no_lock = needs.takes_no_lock,
		.least_warm_up_ns = needs.warm_up_ns,
		.duration_ns = sweep->duration_ns,
		.instruments = sweep->instruments});
}

struct plan *
plan_make(const struct sweep *sweep)
{
	struct plan *const plan = keep(new_array(struct plan, 1));

	*plan = (struct plan){.sweep = sweep, .rounds = sweep->rounds, .parallel_samples = 1};
	for (size_t i = 0; i < sweep->scenario_count; i++)
		for (size_t j = 0; j < sweep->thread_count; j++)
			for (size_t k = 0; k < sweep->candidate_count; k += sweep->block_size)
				add_series(plan, i, j, k);
	keep(plan->series);
	return plan;
}

struct request
plan_request(const struct sweep *sweep, const struct series *series,
    const struct planned_cell *cell, enum instrument_kind instrument)
{
	struct request request = {
	    .lock = cell->candidate->lock,
	    .scenario = *series->scenario,
	    .threads = series->threads,
	    .cpu_count = sweep->cpu_count,
	    .times = series->times,
	    .instrument = instrument,
	    .set_up_ns = (uint64_t)cell->set_up_ns,
	    .takes_no_lock = series->takes_no_lock,
	};

	/* A window can't show a wait that is longer than itself, so this gets the longest. */
	if (instrument == INSTRUMENT_LATENCY)
		request.times.least_ns = request.times.most_ns;
	return request;
}

double
cell_round_ns(const struct series *series, const struct planned_cell *cell)
{
	/* The witness runs only once, ahead of the rounds. */
	const int instruments =
	    __builtin_popcount(series->instruments & ~(1U << INSTRUMENT_WITNESS));
	double ns = cell->sample_ns * ((double)series->blocks + instruments);

	if (series->instruments & 1U << INSTRUMENT_LATENCY)
		ns += (double)(series->times.most_ns - series->times.least_ns);
	return ns;
}

double
series_round_ns(const struct series *series)
{
	double ns = 0;

	each_item (const struct planned_cell, cell, series->cells, series->cell_count)
		ns += cell_round_ns(series, cell);
	return ns;
}

double
plan_round_ns(const struct plan *plan)
{
	const double worker_ns = WORKER_COST_NS + WORKER_COST_PER_THREAD_NS * plan->most_threads;
	const int workers = plan->sweep->ab.of_builds ? 2 : 1;
	/* A simulated sample has a worker of its own, whose cost is in that of the sample. */
	double ns = plan->sweep->backend->is_simulated ? 0 : workers * worker_ns;

	each_item (const struct series, series, plan->series, plan->series_count)
		ns += series_round_ns(series);
	return ns;
}

double
plan_seconds(const struct plan *plan)
{
	double ns = plan_round_ns(plan) * plan->rounds / plan->parallel_samples;

	/* Samples that run in parallel still take as long as the longest of them. */
	each_item (const struct series, series, plan->series, plan->series_count)
		each_item (const struct planned_cell, cell, series->cells, series->cell_count)
			ns = fmax(ns, cell->sample_ns);
	return ns / NS_PER_S;
}

static double
round_ns(const struct sweep *sweep)
{
	return plan_round_ns(plan_make(sweep));
}

void
plan_limit_rounds(struct sweep *sweep)
{
	enum { FEWEST_DEFAULT_ROUNDS = 5 };
	struct sweep without_needs = *sweep;

	without_needs.needs = NULL;
	const double allowed_ns =
	    MAX(LONGEST_RUN_GROWTH * sweep->rounds * round_ns(&without_needs), SHORT_RUN_NS);
	const double fitting = allowed_ns / round_ns(sweep);

	sweep->rounds = (uint32_t)MIN(sweep->rounds, MAX(fitting, FEWEST_DEFAULT_ROUNDS));
}

bool
plan_fit_budget(
    struct sweep *sweep, uint64_t budget_ns, bool duration_is_fixed, struct error *error)
{
	/* An interval narrows with the number of rounds, so shorten rounds rather than drop any. */
	enum { FEWEST_ROUNDS = 3, ENOUGH_ROUNDS = 20 };
	const double aim_ns = (double)(budget_ns > 0 ? budget_ns : DEFAULT_BUDGET_NS);

	while (!duration_is_fixed && sweep->duration_ns > sweep->window_ns &&
	    ENOUGH_ROUNDS * round_ns(sweep) > aim_ns)
		sweep->duration_ns /= 2;
	const double each_ns = round_ns(sweep);
	const double total_ns =
	    budget_ns > 0 ? aim_ns : MAX(aim_ns, (ENOUGH_ROUNDS + 0.5) * each_ns);

	sweep->budget_ns = (uint64_t)total_ns;
	sweep->rounds = (uint32_t)MIN(total_ns / each_ns, MOST_ROUNDS);
	return sweep->rounds >= FEWEST_ROUNDS ||
	    fail_input(error,
		"--budget is too small to measure every case; raise it to at least %s, or ask for "
		"fewer workloads or thread counts",
		format_wait(FEWEST_ROUNDS * each_ns / NS_PER_S + 0.1).chars);
}

uint64_t
patience_ns(uint32_t threads, uint32_t cpu_count)
{
	/* An emulator may run its CPUs by turns, and the wait for a turn looks like CPU time. */
	enum { EMULATED_FACTOR = 5 };
	static uint64_t hang_ns;

	if (hang_ns == 0)
		hang_ns = system_is_emulated() ? EMULATED_FACTOR * HANG_NS : HANG_NS;
	return hang_ns + 8 * rotation_ns(threads, cpu_count);
}
