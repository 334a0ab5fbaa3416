/* Runs a command's cold run, its rounds under each lock, and its profiles, and records each run. */
#include "exec/plan.h"

#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/quantity.h"
#include "exec/run.h"
#include "measure/scheduler.h"

/*
 * A lock that spins can slow a program a thousandfold. So if the user sets no timeout, a run gets
 * 20 times as long as the cold run took, and at least 30 seconds.
 */
enum { TIMEOUT_IN_COLD_RUNS = 20, LEAST_TIMEOUT_S = 30 };
enum { TRIES_WHEN_SUSPENDED = 3 };

/* A plan in progress. The scheduler has one series, whose candidates are the plan's locks. */
struct exec_runner {
	const struct exec_plan *plan;
	struct recorder *recorder;
	struct scheduler scheduler;
	struct scheduled_series series;
	bool prepare_failed; /* that is no lock's fault, so nothing more is run */
	uint64_t timeout_ns, runs_done;
	int last_status; /* -1 unless the command ended by itself */
};

struct run_record
exec_plan_run_record(const struct exec_plan *plan, const char *label, char *const *argv)
{
	const struct program_record *const program = &plan->program;
	struct run_record run = run_record_new(label, argv);

	if (plan->profile)
		run.version = THIRD_VERSION;
	else if (program->load != NULL || program->metric != NULL || program->commands.count > 0)
		run.version = SECOND_VERSION;
	run.seed = plan->seed;
	run.rounds = plan->budget_ns > 0 ? 0 : plan->rounds;
	run.locks = plan->locks;
	run.machine = machine_facts(&plan->topology);
	compile_inputs_describe(&plan->compiler.sources.compile_inputs, &run);
	run.exec = program;
	return run;
}

static uint64_t
cold_run_count(const struct exec_plan *plan)
{
	return MAX(plan->program.commands.count, 1);
}

uint64_t
exec_plan_run_count(const struct exec_plan *plan, uint32_t rounds)
{
	return cold_run_count(plan) + plan->locks.count * ((uint64_t)rounds + plan->profile);
}

static bool
record_times(struct exec_runner *runner, const struct exec_run *run, struct error *error)
{
	struct program_run record = run->record;

	record.round = runner->scheduler.round;
	record.status = "ok";
	record.failure = NULL;
	record.instrument = run->purpose;
	return recorder_add(runner->recorder, &TIMED_RUN_RECORD, &record, error);
}

static bool
record_failure(struct exec_runner *runner, const struct exec_run *run, struct error *error)
{
	struct program_run record = run->record;

	runner->series.retired[run->lock] = true;
	/* Of two commands, one alone is no comparison. */
	if (runner->plan->program.commands.count > 0 || runner->prepare_failed)
		runner->scheduler.is_stopped = true;
	/* If only the profiled run fails, that is the profile's failure, and not the lock's. */
	record.instrument = run->has_passed_unprofiled ? PROFILED_RUN : TIMED_RUN;
	record.round = runner->scheduler.round;
	record.status = "failed";
	record.real_ns = NAN;
	record.user_ns = NAN;
	record.system_ns = NAN;
	record.metric = NAN;
	record.metric_step = NAN;
	record.mutexes = NULL;
	return recorder_add(runner->recorder, &PROGRAM_RUN_RECORD, &record, error);
}

static bool
record_result(struct exec_runner *runner, const struct exec_run *run, struct error *error)
{
	const bool passed = run->record.failure == NULL;
	/* A failed run has no time, but its profile may tell why it failed. */
	const bool has_sample = run->purpose == PROFILED_RUN ? run->record.mutexes != NULL : passed;
	const uint64_t timeout_s =
	    MAX(TIMEOUT_IN_COLD_RUNS * (uint64_t)run->record.real_ns / NS_PER_S, LEAST_TIMEOUT_S);

	if (runner->plan->timeout_ns == 0 && passed &&
	    (runner->timeout_ns == 0 || run->purpose == COLD_RUN))
		runner->timeout_ns = MAX(runner->timeout_ns, timeout_s * NS_PER_S);
	runner->last_status = run->status;
	return (!has_sample || record_times(runner, run, error)) && uninterrupted(error) &&
	    (passed || record_failure(runner, run, error));
}

static bool
prepare(struct exec_runner *runner, struct exec_run *run, struct error *error)
{
	const struct exec_plan *const plan = runner->plan;
	const struct strings *const scripts = &plan->program.prepares;
	const char *const script =
	    scripts->count > 0 ? scripts->items[run->lock] : plan->program.prepare;

	if (script == NULL)
		return true;
	const struct launch launch = {.argv = in_a_shell(script),
	    .streams = plan->streams == STREAMS_PASSED ? STREAMS_HIDDEN : plan->streams};
	struct ending ending;

	if (!launch_and_wait(&launch, &ending, error) || !uninterrupted(error))
		return false;
	if (ending.status == 0)
		return true;
	runner->prepare_failed = true;
	runner->last_status = -1;
	run->record = (struct program_run){.lock = plan->locks.items[run->lock],
	    .failure = string_kept("was not run: --prepare %s", ending_in_words(&ending, 0))};
	return record_failure(runner, run, error);
}

/* A run during which we were suspended has no true time, and is made again. */
static bool
run_and_record(struct exec_runner *runner, struct exec_run *run, struct error *error)
{
	for (int suspensions = 0; suspensions < TRIES_WHEN_SUSPENDED;) {
		if (!prepare(runner, run, error))
			return false;
		if (runner->prepare_failed)
			return true;
		if (!exec_run_start_to_end(run, error))
			return false;
		const bool is_spoilt =
		    run->record.suspended && runner->plan->streams != STREAMS_PASSED;

		if (!is_spoilt && !run->needs_light_run)
			return record_result(runner, run, error);
		if (!uninterrupted(error))
			return false;
		suspensions = is_spoilt ? suspensions + 1 : 0;
	}
	return fail_environment(error,
	    "lockbench was suspended during %d runs in a row, so it can't time the command",
	    TRIES_WHEN_SUSPENDED);
}

static bool
run_command(struct exec_runner *runner, size_t lock, enum run_purpose purpose, struct error *error)
{
	const struct exec_plan *const plan = runner->plan;
	const uint32_t rounds = runner->scheduler.expected_rounds;
	struct exec_run run = {.plan = plan,
	    .lock = lock,
	    .purpose = purpose,
	    .timeout_ns = purpose == COLD_RUN ? plan->timeout_ns : runner->timeout_ns,
	    .has_passed_unprofiled = purpose == PROFILED_RUN && plan->streams != STREAMS_PASSED &&
		!runner->series.retired[lock],
	    .rounds = rounds,
	    .share_done = (double)runner->runs_done / (double)exec_plan_run_count(plan, rounds)};
	const bool ok = runner->prepare_failed || run_and_record(runner, &run, error);

	if (!ok && error->kind == ERROR_INTERRUPTED && exec_run_may_be_server(&run))
		error_set(error, ERROR_INTERRUPTED, "interrupted in the first run. " SERVER_ADVICE);
	exec_run_free(&run);
	runner->runs_done++;
	return ok;
}

static bool
take_sample(void *context, const struct slot *slot, struct error *error)
{
	return run_command(context, slot->place, TIMED_RUN, error);
}

/* For the progress bar, the runs that a failed lock skipped count as done. */
static void
end_round(void *context)
{
	struct exec_runner *const runner = context;
	const struct exec_plan *const plan = runner->plan;

	runner->runs_done =
	    cold_run_count(plan) + plan->locks.count * (runner->scheduler.round + 1);
}

/* The rounds get what the cold runs have left of the budget, less the time of the profiles. */
static void
set_budget(struct exec_runner *runner, uint64_t cold_runs_ns)
{
	const struct exec_plan *const plan = runner->plan;
	struct scheduler *const scheduler = &runner->scheduler;

	if (plan->budget_ns <= cold_runs_ns)
		return;
	scheduler->budget_ns = plan->budget_ns - cold_runs_ns;
	scheduler->spare_rounds = plan->profile ? 1 : 0;
	scheduler->least_rounds = plan->rounds;
	scheduler->most_rounds = MOST_ROUNDS;
	scheduler->expected_round_ns =
	    (double)(cold_runs_ns * plan->locks.count) / (double)cold_run_count(plan);
}

static bool
run_all(struct exec_runner *runner, struct error *error)
{
	const struct exec_plan *const plan = runner->plan;
	const uint64_t start_ns = clock_ns();
	bool ok = true;

	for (size_t i = 0; ok && i < cold_run_count(plan); i++)
		ok = run_command(runner, i, COLD_RUN, error);
	/* If it fails with libc's lock, there is nothing to compare. A profile may tell why. */
	const bool fails_alone =
	    runner->series.retired[0] && string_equal(plan->locks.items[0], SYSTEM_LOCK);

	set_budget(runner, clock_ns() - start_ns);
	ok = ok && (fails_alone || scheduler_run_rounds(&runner->scheduler, error));
	for (size_t i = 0; ok && plan->profile && i < (fails_alone ? 1 : plan->locks.count); i++)
		ok = run_command(runner, i, PROFILED_RUN, error);
	return ok;
}

bool
exec_plan_run(
    const struct exec_plan *plan, struct recorder *recorder, int *status, struct error *error)
{
	struct exec_runner runner = {
	    .plan = plan, .recorder = recorder, .timeout_ns = plan->timeout_ns};

	runner.scheduler = (struct scheduler){.take_sample = take_sample,
	    .end_round = end_round,
	    .series = &runner.series,
	    .series_count = 1,
	    .context = &runner,
	    .seed = plan->seed,
	    .most_rounds = plan->rounds,
	    .expected_rounds = plan->rounds};
	runner.series = (struct scheduled_series){
	    (uint32_t)plan->locks.count, keep(new_array(bool, plan->locks.count))};
	const bool ok = plan->streams == STREAMS_PASSED ?
	    run_command(&runner, 0, plan->profile ? PROFILED_RUN : TIMED_RUN, error) :
	    run_all(&runner, error);

	*status = runner.last_status;
	return ok;
}

void
exec_plan_free(struct exec_plan *plan)
{
	topology_free(&plan->topology);
	strings_free(&plan->command);
	strings_free(&plan->program.commands);
	metric_free(&plan->metric);
	compiler_free(&plan->compiler);
	strings_free(&plan->locks);
	strings_free(&plan->libraries);
	strings_free(&plan->program.spinning);
}
