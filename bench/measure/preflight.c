/*
 * Before a sweep is planned, finds out how long each scenario takes to set up and to warm up, and
 * whether it fits in memory. A worker does the timing, in preflight_worker.c. The warm-up is then
 * fixed for every lock and sample, so that no window opens just because a reading was good.
 */
#include <sys/param.h>

#include "base/interrupt.h"
#include "measure/host/system.h"
#include "measure/plan.h"
#include "measure/worker_process.h"

/* Costs at more threads are extrapolated, so that finding them out can't fill the memory. */
enum { MOST_THREADS_TRIED = 16 };
/* Data smaller than this fits a second-level cache, so the shortest warm-up is enough. */
enum { SMALL_BYTES = 256 * 1024 };
/* A set-up so slow, with so little memory, is the workload's, so one lock's time serves all. */
static const uint64_t SLOW_SET_UP_NS = NS_PER_S, LITTLE_BYTES = 16 << 20;
/* A set-up between these is timed again, in case the machine was busy. */
static const uint64_t QUICK_SET_UP_NS = NS_PER_MS, RELIABLE_SET_UP_NS = 50 * NS_PER_MS;
static const uint64_t LONGEST_WARM_UP_TEST_NS = 3 * NS_PER_S;
static const double USABLE_MEMORY_SHARE = 0.5;

/* The preflight of one scenario. */
struct preflight {
	const struct sweep *sweep;
	const struct scenario *scenario;
	bool is_for_this_machine;
	double memory_bytes; /* not above 0 if unknown, or of no concern */
	void (*on_slow_set_up)(const struct scenario *); /* NULL once it has been called */
	struct worker_process worker;
};

static void
tell_user(void *context)
{
	struct preflight *const preflight = context;

	if (preflight->on_slow_set_up != NULL)
		preflight->on_slow_set_up(preflight->scenario);
	preflight->on_slow_set_up = NULL;
}

/* If anything fails, the answer's figures are all 0. The run itself will report the cause. */
static struct answer
ask(struct preflight *preflight, enum request_kind kind, const char *lock, uint32_t threads)
{
	struct worker_process *const worker = &preflight->worker;
	const struct request request = {.kind = kind,
	    .lock = lock,
	    .scenario = *preflight->scenario,
	    .threads = threads,
	    .cpu_count = preflight->sweep->cpu_count};
	const bool runs_threads = kind == REQUEST_WARM_UP_TIME;
	const uint32_t pool_size = runs_threads ? threads : 1;
	const struct numbers cpus = sweep_cpus(preflight->sweep, pool_size);
	struct error ignored;

	if (runs_threads)
		worker_stop(worker);
	const bool answered =
	    (worker->pid != 0 || worker_start(worker, pool_size, cpus, &ignored)) &&
	    worker_ask(worker, &REQUEST_RECORD, &request,
		runs_threads ? LONGEST_WARM_UP_TEST_NS : 0, patience_ns(1, 1), &ignored);

	return answered ? worker->answer : answer_new();
}

static uint64_t
one_thread_ns(struct set_up_cost cost)
{
	return cost.shared_ns + cost.own_ns + cost.own_undo_ns;
}

static struct set_up_cost
time_set_up(struct preflight *preflight, const char *lock, uint32_t threads)
{
	const struct set_up_cost first = ask(preflight, REQUEST_SET_UP_COST, lock, threads).set_up;

	if (one_thread_ns(first) < QUICK_SET_UP_NS || one_thread_ns(first) > RELIABLE_SET_UP_NS)
		return first;
	const struct set_up_cost second = ask(preflight, REQUEST_SET_UP_COST, lock, threads).set_up;

	return one_thread_ns(second) > 0 && one_thread_ns(second) < one_thread_ns(first) ? second :
											   first;
}

/* A lock's set-up at two thread counts, which may be the same. */
struct cost_line {
	uint32_t few_threads, many_threads;
	struct set_up_cost few, many;
};

static bool
is_slow_for_any_lock(struct set_up_cost cost)
{
	return one_thread_ns(cost) >= SLOW_SET_UP_NS &&
	    cost.shared_bytes + cost.own_bytes < LITTLE_BYTES;
}

static struct cost_line
time_lock(struct preflight *preflight, const char *lock)
{
	const uint32_t most = sweep_most_threads(preflight->sweep);
	struct cost_line line = {
	    .few_threads = most > MOST_THREADS_TRIED ? 1 : preflight->sweep->threads[0],
	    .many_threads = MIN(most, MOST_THREADS_TRIED)};

	line.many = time_set_up(preflight, lock, line.many_threads);
	line.few = line.few_threads == line.many_threads || one_thread_ns(line.many) == 0 ||
		is_slow_for_any_lock(line.many) ?
	    line.many :
	    time_set_up(preflight, lock, line.few_threads);
	return line;
}

static double
interpolate(const struct cost_line *line, uint64_t at_few, uint64_t at_many, uint32_t threads)
{
	if (at_many <= at_few)
		return (double)at_many;
	return (double)at_few +
	    (double)(at_many - at_few) * (threads - line->few_threads) /
	    (line->many_threads - line->few_threads);
}

static double
bytes_at(const struct cost_line *line, uint32_t threads)
{
	return interpolate(line, line->few.shared_bytes, line->many.shared_bytes, threads) +
	    (double)line->many.own_bytes * threads;
}

/* Threads set up in parallel, but one thread frees it all. */
static double
set_up_ns_at(const struct cost_line *line, uint32_t threads, uint32_t cpu_count)
{
	/* Time that doesn't come with more memory is noise, which must not be extrapolated. */
	const bool grows = (double)line->many.shared_bytes > 1.1 * (double)line->few.shared_bytes;
	const uint32_t threads_a_cpu = howmany(threads, cpu_count);

	return interpolate(line, (grows ? line->few : line->many).shared_ns, line->many.shared_ns,
		   threads) +
	    (double)(line->many.own_ns * threads_a_cpu + line->many.own_undo_ns * threads);
}

static bool
fits_memory(const struct preflight *preflight, const char *lock, double bytes, struct error *error)
{
	const double memory_bytes = preflight->memory_bytes;

	return memory_bytes <= 0 || bytes <= USABLE_MEMORY_SHARE * memory_bytes ||
	    fail_input(error,
		"'%s' needs about %.1f GB for %s with %s, which is over half of the %.1f GB of "
		"memory here; leave that lock out, or use fewer threads or a smaller --param",
		scenario_title(preflight->scenario), bytes / 1e9, lock,
		format_threads(sweep_most_threads(preflight->sweep)).chars, memory_bytes / 1e9);
}

/* One warm-up serves all locks and counts: the longer of those with the fewest and most threads. */
static uint64_t
find_warm_up_ns(struct preflight *preflight, const char *lock)
{
	const struct sweep *const sweep = preflight->sweep;
	const uint32_t cpus = preflight->is_for_this_machine ? sweep->cpu_count : 1;
	const uint32_t fewest = MIN(sweep->threads[0], cpus);
	const uint32_t most = MIN(sweep_most_threads(sweep), cpus);
	const uint64_t fewest_ns = ask(preflight, REQUEST_WARM_UP_TIME, lock, fewest).warm_up_ns;
	const uint64_t most_ns =
	    most > fewest ? ask(preflight, REQUEST_WARM_UP_TIME, lock, most).warm_up_ns : 0;

	return MAX(fewest_ns, most_ns);
}

static bool
find_needs(struct preflight *preflight, struct scenario_needs *needs, struct error *error)
{
	const struct sweep *const sweep = preflight->sweep;
	const char *largest_lock = NULL;
	double largest_bytes = 0;
	struct cost_line line = {0};

	needs->set_up_ns = keep(new_array(double, sweep->thread_count * sweep->candidate_count));
	for (size_t i = 0; i < sweep->candidate_count && !needs->takes_no_lock; i++) {
		const char *const lock = sweep->candidates[i].lock;

		if (!is_slow_for_any_lock(line.many))
			line = time_lock(preflight, lock);
		const double bytes = bytes_at(&line, sweep_most_threads(sweep));

		if (!uninterrupted(error) || !fits_memory(preflight, lock, bytes, error))
			return false;
		for (size_t j = 0; j < sweep->thread_count; j++)
			needs->set_up_ns[j * sweep->candidate_count + i] =
			    set_up_ns_at(&line, sweep->threads[j], sweep->cpu_count);
		needs->takes_no_lock = line.many.makes_no_lock;
		if (bytes > largest_bytes) {
			largest_bytes = bytes;
			largest_lock = lock;
		}
	}
	if (needs->takes_no_lock && sweep->kind == RUN_PAIRS)
		return fail_input(error,
		    "%s makes no lock, so both sides would run the same code; use 'lockbench run'",
		    preflight->scenario->workload);
	/* A user's workload may have memory that we know nothing of. */
	if (largest_lock != NULL &&
	    (largest_bytes > SMALL_BYTES || is_path(preflight->scenario->workload)))
		needs->warm_up_ns = find_warm_up_ns(preflight, largest_lock);
	return uninterrupted(error);
}

/* A shipped workload without parameters has a few cache lines of data, and always a lock. */
static bool
is_known_to_be_small(struct sweep *sweep, const struct scenario *scenario)
{
	struct error ignored;

	return !is_path(scenario->workload) &&
	    compiler_workload(&sweep->compiler, scenario->workload, &ignored)->params->name == NULL;
}

bool
preflight_run(struct sweep *sweep, bool is_for_this_machine,
    void (*on_slow_set_up)(const struct scenario *), struct error *error)
{
	const double memory_bytes = is_for_this_machine ? system_memory_bytes() : 0;
	bool ok = true;

	sweep->needs = keep(new_array(struct scenario_needs, sweep->scenario_count));
	for (size_t i = 0; ok && i < sweep->scenario_count; i++) {
		struct preflight preflight = {sweep, &sweep->scenarios[i], is_for_this_machine,
		    memory_bytes, on_slow_set_up,
		    {.sweep = sweep, .muted = true, .on_set_up = tell_user, .context = &preflight}};

		ok = is_known_to_be_small(sweep, preflight.scenario) ||
		    find_needs(&preflight, &sweep->needs[i], error);
		worker_free(&preflight.worker);
	}
	return ok;
}

struct strings
preflight_refusing_locks(
    const struct sweep *sweep, const struct scenario *scenario, uint32_t threads)
{
	struct preflight preflight = {
	    .sweep = sweep, .scenario = scenario, .worker = {.sweep = sweep, .muted = true}};
	struct strings locks = {0};

	each_item (const struct candidate, candidate, sweep->candidates, sweep->candidate_count) {
		const struct answer answer =
		    ask(&preflight, REQUEST_SET_UP_COST, candidate->lock, threads);

		if (string_equal(string_or(answer.failure, ""), SET_UP_FAILURE))
			strings_add_once(&locks, candidate->lock);
	}
	worker_free(&preflight.worker);
	return strings_keep(locks);
}
