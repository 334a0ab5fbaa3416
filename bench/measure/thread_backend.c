/* The back end that takes samples on this machine's own threads. */
#include "measure/job.h"
#include "measure/runner.h"

static bool
order_lock(struct sweep *sweep, const char *lock, struct error *error)
{
	return compiler_queue(&sweep->compiler, (struct unit_key){UNIT_LOCK, lock, NULL}, error);
}

static bool
order_units(
    struct sweep *sweep, const char *lock, const struct scenario *scenario, struct error *error)
{
	const struct workload_type *const workload =
	    compiler_workload(&sweep->compiler, scenario->workload, error);

	if (workload == NULL)
		return false;
	const struct unit_key timed_loop = timed_loop_key(workload, scenario, lock);
	/* Every instrument but the CPU's counters calls the lock by pointer. */
	const bool calls_by_pointer =
	    timed_loop.lock == NULL || (sweep->instruments & ~(1U << INSTRUMENT_COUNTERS)) != 0;
	const char *const page_lock = scenario_param(scenario, PAGE_LOCK_PARAM);

	if (calls_by_pointer && !order_lock(sweep, lock, error))
		return false;
	if (!compiler_queue(&sweep->compiler, timed_loop, error))
		return false;
	return page_lock == NULL || order_lock(sweep, page_lock, error);
}

static void
describe(const struct sweep *sweep, struct run_record *run)
{
	run->machine = machine_facts(&sweep->topology);
}

/* A worker serves a whole round, unless a lock's failure ends it sooner. */
static bool
take_sample(struct runner *runner, const struct task *task, struct error *error)
{
	const struct plan *const plan = runner->plan;
	const struct request *const request = &task->request;
	const struct candidate *const candidate = task->cell->candidate;
	struct worker_process *const worker =
	    &runner->workers[candidate->program != NULL ? candidate->side : NO_SIDE];
	const uint64_t expected_ns =
	    2 * request->set_up_ns + request->times.warm_up_ns + request->times.most_ns;
	const uint64_t timeout_ns =
	    patience_ns(request->threads, request->cpu_count) + 2 * task->series->turn_ns;

	worker->other_program = candidate->program;
	if (worker->pid == 0 &&
	    !worker_start(
		worker, plan->most_threads, sweep_cpus(plan->sweep, plan->most_threads), error))
		return false;
	return worker_ask(worker, &REQUEST_RECORD, request, expected_ns, timeout_ns, error) &&
	    runner_record(runner, task, worker, error);
}

const struct backend THREAD_BACKEND = {
    .lock_unit = UNIT_LOCK,
    .workload_unit = UNIT_WORKLOAD,
    .order_units = order_units,
    .plan_series = plan_timed_series,
    .describe = describe,
    .take_sample = take_sample,
    .start_threads = sampler_start,
    .serve = sampler_serve,
};
