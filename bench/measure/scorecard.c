/*
 * `run --scorecard`: after its sweep, a run measures each lock under each standard condition. That
 * is a second plan on the same CPUs, with one series for each condition.
 */
#include "measure/plan.h"

#include <math.h>
#include <sys/param.h>

#include "analysis/blocks.h"

enum { USUAL_ROUNDS = 10 };
/* A lock is stopped once it is so many times slower than the best, in so many rounds in a row. */
enum { STOP_FACTOR = 2 * COLLAPSE_FACTOR, STOP_ROUNDS = 3 };
/* Oversubscribed, a CPU has 8 threads. On a large machine it has fewer, for about 1024 in all. */
enum { MOST_THREADS_A_CPU = 8, FEWEST_THREADS_A_CPU = 2, ENOUGH_THREADS = 1024 };

#define TAIL_HOLD_NS (2 * NS_PER_US)

/* docs/scorecard.md says what each stands for. A setting of 0 is left at its default. */
static const struct condition_setup {
	const char *workload;
	uint64_t settings[SETTING_COUNT];
	uint32_t fewest_cpus, most_threads;
	uint64_t duration_ns; /* for each lock in each round */
} SETUPS[CONDITION_COUNT] = {
    [CONDITION_UNCONTENDED] = {"counter", {0}, 1, 1, 10 * NS_PER_MS},
    [CONDITION_CONTENDED] = {"counter", {[HOLD_SETTING] = 200, [THINK_SETTING] = 100}, 2,
	MAX_THREADS, 15 * NS_PER_MS},
    [CONDITION_OVERSUBSCRIBED] = {"counter", {[HOLD_SETTING] = 200, [THINK_SETTING] = 100}, 1,
	MAX_THREADS, 40 * NS_PER_MS},
    [CONDITION_STALLED] = {"counter",
	{[HOLD_SETTING] = 2 * NS_PER_US,
	    [THINK_SETTING] = 2 * NS_PER_US,
	    [STALL_SETTING] = 100 * NS_PER_US,
	    [STALL_EVERY_SETTING] = 100},
	2, MAX_THREADS, 15 * NS_PER_MS},
    [CONDITION_HOG] = {"hog", {[HOLD_SETTING] = 50 * NS_PER_US, [THINK_SETTING] = 100 * NS_PER_US},
	2, 4, 10 * NS_PER_MS},
    [CONDITION_WAKEUPS] = {"queue", {0}, 2, 8, 10 * NS_PER_MS},
    /* At half load, the holds alone keep the lock busy for half of the time. */
    [CONDITION_TAIL] = {"counter",
	{[HOLD_SETTING] = TAIL_HOLD_NS, [RATE_SETTING] = NS_PER_S / TAIL_HOLD_NS / 2}, 2, 8,
	10 * NS_PER_MS},
};

/* 0 if the condition can't run on so many CPUs. */
static uint32_t
threads_for(enum condition condition, uint32_t cpu_count)
{
	if (cpu_count < SETUPS[condition].fewest_cpus)
		return 0;
	if (condition != CONDITION_OVERSUBSCRIBED)
		return MIN(cpu_count, SETUPS[condition].most_threads);
	const uint32_t threads = cpu_count *
	    MAX(MIN(ENOUGH_THREADS / MAX(cpu_count, 1), MOST_THREADS_A_CPU), FEWEST_THREADS_A_CPU);

	return threads <= MAX_THREADS ? threads : 0;
}

/* Makes the scenario just as the same options would. */
static bool
make_scenario(struct sweep *sweep, struct condition_record *record, struct error *error)
{
	struct condition_setup setup = SETUPS[record->condition];
	struct scenario_lists lists = {
	    .workloads = strings_keep(strings_split(setup.workload, ','))};
	struct scenario *scenarios;
	size_t count;

	for (size_t i = 0; i < SETTING_COUNT; i++)
		lists.settings[i] = (struct numbers){&setup.settings[i], setup.settings[i] > 0};
	if (!make_scenarios(sweep, &lists, &scenarios, &count, error))
		return false;
	record->scenario = scenarios[0];
	return true;
}

static bool
is_in_sweep(const struct sweep *sweep, const struct condition_record *record)
{
	const char *const title = scenario_title(&record->scenario);
	bool has_threads = false, has_scenario = false;

	each_item (const uint32_t, threads, sweep->threads, sweep->thread_count)
		has_threads |= *threads == record->threads;
	each_item (const struct scenario, scenario, sweep->scenarios, sweep->scenario_count)
		has_scenario |= string_equal(scenario_title(scenario), title);
	return has_threads && has_scenario;
}

/* Call once load_locks() has succeeded. */
static unsigned
traits_of(const struct candidate *candidate)
{
	struct error ignored;

	return catalogue_find((struct unit_key){UNIT_LOCK, candidate->lock, NULL}, 0, &ignored)
	    ->lock->traits;
}

static bool
load_locks(struct sweep *sweep, struct error *error)
{
	bool has_real_lock = false;

	for (size_t i = 0; i < sweep->locks.count; i++)
		if (!compiler_queue(&sweep->compiler,
			(struct unit_key){UNIT_LOCK, sweep->locks.items[i], NULL}, error))
			return false;
	if (!compiler_build(&sweep->compiler, error))
		return false;
	for (size_t i = 0; i < sweep->locks.count; i++) {
		const struct lock_type *const lock =
		    compiler_lock(&sweep->compiler, sweep->locks.items[i], error);

		if (lock == NULL)
			return false;
		has_real_lock |= !(lock->traits & LB_NO_EXCLUSION);
	}
	return has_real_lock ||
	    fail_input(error, "--scorecard needs a real lock, and %s excludes nobody",
		sweep->locks.items[0]);
}

/* A condition that the sweep itself measures needs no series, unless it is scored by waits. */
static void
add_series(struct plan *plan, const struct condition_record *record, uint64_t duration_ns)
{
	const struct sweep *const sweep = plan->sweep;
	const uint64_t usual_ns = MAX(SETUPS[record->condition].duration_ns, sweep->window_ns);
	/* The tail needs no instrument, since an open loop's timed samples record their waits. */
	const bool needs_waits = CONDITION_SCORED_BY[record->condition] == BY_VISITOR_WAIT;
	struct series series = {.scenario = &record->scenario,
	    .condition = record,
	    .threads = record->threads,
	    .cells = keep(new_array(struct planned_cell, sweep->candidate_count)),
	    .duration_ns = duration_ns > 0 ? duration_ns : usual_ns,
	    .instruments = needs_waits ? 1U << INSTRUMENT_LATENCY : 0};

	each_item (const struct candidate, candidate, sweep->candidates, sweep->candidate_count)
		if (!(traits_of(candidate) & LB_NO_EXCLUSION) &&
		    !strings_contain(&record->left_out, candidate->lock))
			series.cells[series.cell_count++] =
			    (struct planned_cell){.candidate = candidate, .name = candidate->lock};
	if (series.cell_count == 0 || (record->is_in_sweep && !needs_waits))
		return;
	plan_add_series(plan, series);
	/* Waiters that spin in a fixed order collapse once preempted, and so will be stopped. */
	each_item (struct planned_cell, cell, series.cells, series.cell_count)
		if (series.threads > sweep->cpu_count &&
		    (traits_of(cell->candidate) & (LB_FIFO | LB_SLEEPS)) == LB_FIFO)
			cell->sample_ns *= fmin((double)STOP_ROUNDS / plan->rounds, 1);
}

static bool
add_condition(struct sweep *sweep, enum condition condition, struct error *error)
{
	struct condition_record record = {
	    .condition = condition, .threads = threads_for(condition, sweep->cpu_count)};

	if (record.threads == 0)
		return true;
	if (!make_scenario(sweep, &record, error))
		return false;
	each_item (const struct candidate, candidate, sweep->candidates, sweep->candidate_count)
		if (!(traits_of(candidate) & LB_NO_EXCLUSION) &&
		    !sweep->backend->order_units(sweep, candidate->lock, &record.scenario, error))
			return false;
	if (!compiler_build(&sweep->compiler, error))
		return false;
	record.is_in_sweep = is_in_sweep(sweep, &record);
	record.left_out = preflight_refusing_locks(sweep, &record.scenario, record.threads);
	sweep->conditions[sweep->condition_count++] = record;
	return true;
}

bool
scorecard_add(struct sweep *sweep, uint32_t rounds, uint64_t duration_ns, struct error *error)
{
	struct plan *const plan = keep(new_array(struct plan, 1));

	*plan = (struct plan){
	    .sweep = sweep, .rounds = rounds > 0 ? rounds : USUAL_ROUNDS, .parallel_samples = 1};
	if (!load_locks(sweep, error))
		return false;
	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
		if (!add_condition(sweep, condition, error))
			return false;
	for (size_t i = 0; i < sweep->condition_count; i++)
		add_series(plan, &sweep->conditions[i], duration_ns);
	keep(plan->series);
	sweep->scorecard = plan;
	return true;
}

void
collapse_watch_add(struct collapse_watch *watch, const struct sample *sample)
{
	watch->ops += sample->ops;
	watch->wall_ns += sample->wall_ns;
	watch->is_disturbed |= sample->suspended || sample->lost_share > MOST_LOST_SHARE;
}

/*
 * A stall of the host can't stop a lock. A round in which it was seen doesn't count, and one that
 * went unseen would have to hit the same lock, and spare the best, in several rounds in a row.
 */
void
collapse_watch_end_round(struct collapse_watch *watches, size_t count, bool *retired)
{
	double best_rate = 0;

	/* A lock that took no sample has a rate of NAN, which fmax() ignores. */
	each_item (const struct collapse_watch, watch, watches, count)
		best_rate = fmax(best_rate, watch->ops / watch->wall_ns);
	for (size_t i = 0; i < count; i++) {
		struct collapse_watch *const watch = &watches[i];
		const bool is_behind =
		    !watch->is_disturbed && STOP_FACTOR * watch->ops / watch->wall_ns < best_rate;

		*watch = (struct collapse_watch){
		    .rounds_behind = is_behind ? watch->rounds_behind + 1 : 0};
		retired[i] |= watch->rounds_behind >= STOP_ROUNDS;
	}
}
