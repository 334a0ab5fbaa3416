/*
 * The model as a back end of measure/: what it can run, and the pool of workers that runs it.
 *
 * Simulations run in parallel, one on each CPU. Each has a new process, so that none can leave
 * state to the next, and the figures don't depend on how many CPUs there are.
 *
 * A simulation's cost depends on the lock, from linear in threads to quadratic. So to estimate how
 * long a sweep will take, the pool first runs trials, which are the starts of some samples.
 */
#include <math.h>
#include <poll.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "measure/host/system.h"
#include "measure/runner.h"
#include "model/simulator.h"

/* Rough costs in real time, used only until estimate_simulation_time() has better ones. */
static const double COST_PER_THREAD_NS = 300e3, COST_PER_SIMULATED_NS = 10;
/* Each worker takes two open files, of which a process usually gets 1,024. */
enum { LARGEST_POOL = 256 };
/* A trial must outlast the first page faults. It runs longer if little of the sample is done. */
static const uint64_t SHORTEST_TRIAL_NS = 60 * NS_PER_MS, LONGEST_TRIAL_NS = 500 * NS_PER_MS;
static const double ENOUGH_SHARE = 0.03;

struct started_sample {
	struct task task;
	struct worker_process worker;
	uint64_t start_ns, first_report_ns, silent_ns;
	double expected_ns, share_done;
	struct started_sample *next;
};

static struct worker_pool {
	const struct plan *plan;
	struct runner *runner; /* NULL during the trials */
	double done_ns;        /* as planned */
	/* Answers are used in the order in which their samples started, whichever ends first. */
	struct started_sample *oldest, *newest;
	struct started_sample *busy[LARGEST_POOL];
	size_t busy_count;
} pool;

/* Builds the lock for the model, which fails if the model can't see all that it does. */
static bool
check_lock(struct compiler *compiler, const char *name, struct error *error)
{
	if (catalogue_model_lacks(name))
		return fail_input(error,
		    "the model can't run %s: it is an adapter, whose memory accesses the model "
		    "can't see",
		    name);
	return compiler_load(compiler, (struct unit_key){UNIT_MODEL_LOCK, name, NULL}, error) !=
	    NULL;
}

static bool
check_scenario(struct compiler *compiler, const struct scenario *scenario, struct error *error)
{
	const struct unit_key key = {UNIT_MODEL_WORKLOAD, NULL, scenario->workload};
	const char *const obstacle =
	    compiler_load(compiler, key, error)->loop->workload.not_simulated;
	const char *const page_lock = scenario_param(scenario, PAGE_LOCK_PARAM);

	if (obstacle != NULL)
		return fail_input(
		    error, "the model can't run %s: %s", scenario->workload, obstacle);
	if (scenario_has_rate(scenario))
		return fail_input(error,
		    "the model can't run --rate: tail latency depends on the operating system's "
		    "delays, which it doesn't simulate");
	if (scenario_has_stalls(scenario))
		return fail_input(error,
		    "the model can't run --stall: it has no scheduler to put a holder to sleep");
	if (page_lock != NULL && !check_lock(compiler, page_lock, error))
		return false;
	return scenario->linkage == LINKAGE_INLINE ||
	    fail_input(error, "the model can't run --linkage call: it doesn't time instructions");
}

bool
model_check_sweep(struct sweep *sweep, struct error *error)
{
	if (!sweep->wants_pinning)
		return fail_input(
		    error, "the model can't run --placement none: it has no scheduler");
	for (size_t i = 0; i < sweep->locks.count; i++)
		if (!check_lock(&sweep->compiler, sweep->locks.items[i], error))
			return false;
	for (size_t i = 0; i < sweep->scenario_count; i++)
		if (!check_scenario(&sweep->compiler, &sweep->scenarios[i], error))
			return false;
	return true;
}

static bool
order_units(
    struct sweep *sweep, const char *lock, const struct scenario *scenario, struct error *error)
{
	(void)scenario;
	/* model_check_sweep() refuses an adapter, with a clearer message than the compiler's. */
	return catalogue_model_lacks(lock) ||
	    compiler_queue(&sweep->compiler, (struct unit_key){UNIT_MODEL_LOCK, lock, NULL}, error);
}

/* The model extends its window as far as it needs, so one block in a round is enough. */
static double
plan_series(const struct sweep *sweep, struct series *series)
{
	series->blocks = 1;
	series->times = (struct window_times){0, sweep->duration_ns, sweep->duration_ns};
	return COST_PER_THREAD_NS * series->threads +
	    COST_PER_SIMULATED_NS * (double)sweep->duration_ns;
}

/* The family of costs tells the simulated architecture, unless it is the general one. */
static bool
is_other_architecture(const struct costs *costs, const char *target)
{
	if (string_starts_with(costs->family, "neoverse"))
		return !string_starts_with(target, "aarch64") &&
		    !string_starts_with(target, "arm64");
	return !string_equal(costs->family, GENERAL_COSTS) &&
	    !string_starts_with(target, "x86_64") && !string_starts_with(target, "amd64");
}

static void
describe(const struct sweep *sweep, struct run_record *run)
{
	const struct model_machine *const machine = sweep->backend->machine;

	run->machine = model_facts(machine);
	run->source = SIMULATED;
	run->model = &machine->costs;
	if (!is_other_architecture(&machine->costs, run->build.target))
		return;
	each_item (const struct header, header, sweep->compiler.sources.headers,
	    sweep->compiler.sources.header_count)
		if (header->architecture_tests.count > 0)
			strings_add_once(&run->other_branches, header->variant.base);
	strings_keep(run->other_branches);
}

static bool
time_trial(void *context, double share_done)
{
	struct started_sample *const trial = context;
	const uint64_t now_ns = clock_ns();

	if (trial->first_report_ns == 0)
		trial->first_report_ns = now_ns;
	trial->expected_ns = (double)(now_ns - trial->start_ns) / share_done;
	return now_ns - trial->first_report_ns <
	    (share_done < ENOUGH_SHARE ? LONGEST_TRIAL_NS : SHORTEST_TRIAL_NS);
}

/*
 * Scales a trial's result to each thread count. The cost up to the planned figure is linear in
 * threads. Any excess comes from waiters that poll, and is quadratic.
 */
static void
estimate_from(const struct started_sample *trial)
{
	const struct series *const largest = trial->task.series;
	const double planned_ns = trial->task.cell->sample_ns;
	/* If the lock failed, the run itself will report that. */
	const double tried_ns =
	    trial->worker.answer.failure == NULL ? trial->expected_ns : planned_ns;

	each_item (const struct series, series, pool.plan->series, pool.plan->series_count) {
		struct planned_cell *const cell = &series->cells[trial->task.slot.place];
		const double share = (double)series->threads / largest->threads;

		if (series->scenario == largest->scenario)
			cell->sample_ns = cell->sample_ns * fmin(tried_ns / planned_ns, 1) +
			    fmax(tried_ns - planned_ns, 0) * share * share;
	}
}

static bool
show_progress(void *context, double share_done)
{
	struct started_sample *const sample = context;

	pool.done_ns += (share_done - sample->share_done) * sample->expected_ns;
	sample->share_done = share_done;
	const double rounds = pool.done_ns / pool.runner->round_ns;
	const double round = fmin(floor(rounds), pool.plan->rounds - 1);

	pool.runner->on_progress(pool.runner->progress, (uint32_t)fmax(round, 0), rounds - round);
	return true;
}

/* Waits until some worker reports, or for half a second. */
static bool
listen_to_workers(struct error *error)
{
	struct pollfd channels[LARGEST_POOL];
	const uint64_t start_ns = clock_ns();
	int wait_ms = WORKER_WAIT_MS;

	for (size_t i = 0; i < pool.busy_count; i++) {
		channels[i] = (struct pollfd){pool.busy[i]->worker.channel, POLLIN, 0};
		wait_ms = worker_has_unread_answer(&pool.busy[i]->worker) ? 0 : wait_ms;
	}
	(void)poll(channels, (nfds_t)pool.busy_count, wait_ms);
	const uint64_t waited_ns = MIN(clock_ns() - start_ns, WORKER_WAIT_MS * NS_PER_MS);
	bool ok = uninterrupted(error);

	for (size_t i = pool.busy_count; ok && i-- > 0;) {
		struct started_sample *const sample = pool.busy[i];
		struct worker_process *const worker = &sample->worker;

		sample->silent_ns += waited_ns;
		/* After a long silence, wait for this worker alone, until it reports or is hung. */
		if (channels[i].revents == 0 && !worker_has_unread_answer(worker) &&
		    sample->silent_ns < WORKER_WAIT_MS * NS_PER_MS)
			continue;
		sample->silent_ns = 0;
		ok = worker_receive(worker, 0, patience_ns(1, 1), error);
		if (worker->is_awaited)
			continue;
		if (!worker->answer.progress)
			worker->on_share(sample, 1);
		worker_stop(worker);
		pool.busy[i] = pool.busy[--pool.busy_count];
	}
	return ok;
}

/* Uses the answers that are next in order. After an error, it abandons every sample instead. */
static bool
collect_answers(bool ok, struct error *error)
{
	while (pool.oldest != NULL && !(ok && pool.oldest->worker.is_awaited)) {
		struct started_sample *const sample = pool.oldest;

		if (ok && pool.runner == NULL)
			estimate_from(sample);
		else if (ok)
			ok = runner_record(pool.runner, &sample->task, &sample->worker, error);
		pool.oldest = sample->next;
		worker_free(&sample->worker);
		free(sample);
	}
	return ok;
}

/* Waits for a free CPU, and starts the sample there. */
static bool
start_task(const struct task *task, struct error *error)
{
	const struct sweep *const sweep = pool.plan->sweep;
	const uint32_t threads = task->request.threads;

	while (pool.busy_count == pool.plan->parallel_samples)
		if (!listen_to_workers(error))
			return false;
	struct started_sample *const sample = new_array(struct started_sample, 1);

	*(pool.oldest == NULL ? &pool.oldest : &pool.newest->next) = sample;
	pool.newest = sample;
	sample->task = *task;
	sample->expected_ns = task->cell->sample_ns;
	sample->worker = (struct worker_process){.sweep = sweep,
	    .muted = pool.runner == NULL,
	    .on_share = pool.runner == NULL ? time_trial : show_progress,
	    .context = sample};
	if (!worker_start(&sample->worker, threads, sweep_cpus(sweep, threads), error))
		return false;
	worker_send(&sample->worker, &REQUEST_RECORD, &task->request);
	sample->start_ns = clock_ns();
	pool.busy[pool.busy_count++] = sample;
	return collect_answers(true, error);
}

static bool
start_simulation(struct runner *runner, const struct task *task, struct error *error)
{
	pool.runner = runner;
	pool.plan = runner->plan;
	return start_task(task, error);
}

static bool
finish_simulations(struct runner *runner, bool ok, struct error *error)
{
	pool.runner = runner;
	while (pool.oldest != NULL)
		ok = collect_answers(ok && listen_to_workers(error), error);
	return ok;
}

/* Tries each lock's largest sample of each scenario, and revises the plan by its speed. */
static bool
estimate_simulation_time(struct plan *plan, struct error *error)
{
	const struct sweep *const sweep = plan->sweep;
	const double cpus = fmin(system_allowed_cpu_count(), ceil(cgroup_cpu_quota("")));
	bool ok = true;

	plan->parallel_samples = (uint32_t)fmax(fmin(cpus, LARGEST_POOL), 1);
	pool = (struct worker_pool){.plan = plan};
	each_item (const struct series, series, plan->series, plan->series_count) {
		if (series->threads != sweep_most_threads(sweep))
			continue;
		for (uint32_t place = 0; ok && place < sweep->block_size; place++) {
			const struct task trial = {.slot.place = place,
			    .series = series,
			    .cell = &series->cells[place],
			    .request = plan_request(
				sweep, series, &series->cells[place], INSTRUMENT_NONE)};

			ok = start_task(&trial, error);
		}
	}
	return finish_simulations(NULL, ok, error);
}

struct backend
model_backend(const struct model_machine *machine)
{
	static const struct virtual_clock clock = {
	    simulator_now_ns, simulator_pauses, model_count_acquisition};

	return (struct backend){
	    .machine = machine,
	    .is_simulated = true,
	    .lock_unit = UNIT_MODEL_LOCK,
	    .workload_unit = UNIT_MODEL_WORKLOAD,
	    .order_units = order_units,
	    .plan_series = plan_series,
	    .refine_plan = estimate_simulation_time,
	    .describe = describe,
	    .take_sample = start_simulation,
	    .finish_samples = finish_simulations,
	    .serve = simulate_sample,
	    .virtual_clock = &clock,
	};
}
