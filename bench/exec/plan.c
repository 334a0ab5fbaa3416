/* Runs a command's cold run, its rounds under each lock, and its profiles, and records each run. */
#include "exec/plan.h"

#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/command.h"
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
	struct full_profile full_profile;
	bool runs_once;
	bool prepare_failed; /* that is no lock's fault, so nothing more is run */
	uint64_t timeout_ns, runs_done;
	int last_status; /* -1 unless the command ended by itself */
};

struct run_record
exec_plan_run_record(const struct exec_plan *plan, const char *label, char *const *argv)
{
	struct program_record *const program = keep(new_array(struct program_record, 1));
	struct run_record run = run_record_new(label, argv);

	*program = (struct program_record){.command = plan->commands.count > 0 ?
		NULL :
		keep(command_as_typed(plan->command.items)),
	    .prepare = plan->prepare,
	    .prepares = plan->prepares,
	    .load = plan->load,
	    .ready = plan->ready,
	    .metric = plan->metric.pattern,
	    .lower_is_better = plan->metric.lower_is_better,
	    .commands = plan->commands,
	    .budget_s = plan->budget_ns > 0 ? (double)plan->budget_ns / NS_PER_S : NAN,
	    .max_threads = plan->max_threads,
	    .cpus = plan->cpu_count,
	    .spinning = plan->spinning,
	    .threshold_pct = plan->threshold_pct};
	if (plan->profile)
		run.version = THIRD_VERSION;
	else if (plan->load != NULL || program->metric != NULL || plan->commands.count > 0)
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
	return MAX(plan->commands.count, 1);
}

uint64_t
exec_plan_run_count(const struct exec_plan *plan, uint32_t rounds)
{
	return cold_run_count(plan) + plan->locks.count * ((uint64_t)rounds + plan->profile);
}

/* If such a run fails, that is the profile's failure, and not the lock's. */
static bool
profiles_passing_lock(const struct exec_runner *runner, size_t lock, enum run_purpose purpose)
{
	return purpose == PROFILED_RUN && runner->plan->streams != STREAMS_PASSED &&
	    !runner->series.retired[lock];
}

static bool
record_failure(struct exec_runner *runner, size_t lock, enum run_purpose purpose,
    struct program_run run, struct error *error)
{
	run.instrument = profiles_passing_lock(runner, lock, purpose) ? PROFILED_RUN : TIMED_RUN;
	runner->series.retired[lock] = true;
	/* Of two commands, one alone is no comparison. */
	if (runner->plan->commands.count > 0 || runner->prepare_failed)
		runner->scheduler.is_stopped = true;
	run.round = runner->scheduler.round;
	run.lock = runner->plan->locks.items[lock];
	run.status = "failed";
	run.real_ns = NAN;
	run.user_ns = NAN;
	run.system_ns = NAN;
	run.metric = NAN;
	run.metric_step = NAN;
	run.mutexes = NULL;
	return recorder_add(runner->recorder, &PROGRAM_RUN_RECORD, &run, error);
}

static bool
record_times(struct exec_runner *runner, size_t lock, enum run_purpose purpose,
    struct program_run run, struct error *error)
{
	run.round = runner->scheduler.round;
	run.lock = runner->plan->locks.items[lock];
	run.status = "ok";
	run.failure = NULL;
	run.instrument = purpose;
	return recorder_add(runner->recorder, &TIMED_RUN_RECORD, &run, error);
}

static bool
prepare(struct exec_runner *runner, size_t lock, enum run_purpose purpose, struct error *error)
{
	const struct exec_plan *const plan = runner->plan;
	const char *const script =
	    plan->prepares.count > 0 ? plan->prepares.items[lock] : plan->prepare;

	if (script == NULL)
		return true;
	const struct launch launch = {.argv = in_a_shell(script),
	    .streams = plan->streams == STREAMS_PASSED ? STREAMS_HIDDEN : plan->streams};
	struct ending ending;
	bool ok = launch_and_wait(&launch, &ending, error) && uninterrupted(error);

	if (ok && ending.status != 0) {
		const struct program_run run = {.failure = string_kept("was not run: --prepare %s",
						    ending_in_words(&ending, 0))};

		runner->prepare_failed = true;
		runner->last_status = -1;
		ok = record_failure(runner, lock, purpose, run, error);
	}
	return ok;
}

static void
on_tick(void *context, uint32_t threads)
{
	const struct exec_runner *const runner = context;
	const struct exec_plan *const plan = runner->plan;

	plan->on_progress(plan->context, runner->scheduler.expected_rounds,
	    (double)runner->runs_done /
		(double)exec_plan_run_count(plan, runner->scheduler.expected_rounds),
	    threads);
}

static struct exec_run
exec_run_for(struct exec_runner *runner, size_t lock, enum run_purpose purpose)
{
	const struct exec_plan *const plan = runner->plan;
	const bool is_side = plan->commands.count > 0;
	const bool is_system = is_side || string_equal(plan->locks.items[lock], SYSTEM_LOCK);
	/* libc's lock is timed with nothing preloaded. Its cold run has the library, to learn what
	 * the program uses.
	 */
	const bool preloads_nothing =
	    is_side ? purpose != PROFILED_RUN : is_system && purpose == TIMED_RUN;

	return (struct exec_run){
	    .command = is_side ? in_a_shell(plan->commands.items[lock]) : plan->command.items,
	    .load = plan->load,
	    .ready = plan->ready,
	    .metric = plan->metric.pattern != NULL ? &plan->metric : NULL,
	    .library = preloads_nothing ? NULL : plan->libraries.items[is_side ? 0 : lock],
	    .needs_library = !is_system || purpose == PROFILED_RUN,
	    .has_passed_unprofiled = profiles_passing_lock(runner, lock, purpose),
	    .lock_spins = strings_contain(&plan->spinning, plan->locks.items[lock]),
	    .purpose = purpose,
	    .full_profile = runner->runs_once ? NULL : &runner->full_profile,
	    .stacks = plan->stacks,
	    .stack_root = plan->locks.count > 1 ? plan->locks.items[lock] : NULL,
	    .max_threads = plan->max_threads,
	    .streams = plan->streams,
	    .timeout_ns = purpose == COLD_RUN ? plan->timeout_ns : runner->timeout_ns,
	    .ready_timeout_ns = plan->timeout_ns,
	    .on_tick = on_tick,
	    .context = runner};
}

static bool
record_result(struct exec_runner *runner, size_t lock, enum run_purpose purpose,
    const struct exec_run_result *result, struct error *error)
{
	/* A failed run has no time, but its profile may tell why it failed. */
	const bool has_sample =
	    purpose == PROFILED_RUN ? result->run.mutexes != NULL : result->run.failure == NULL;

	const uint64_t default_timeout_ns = NS_PER_S *
	    MAX(TIMEOUT_IN_COLD_RUNS * result->ending.real_ns / NS_PER_S, LEAST_TIMEOUT_S);

	if (runner->plan->timeout_ns == 0 && result->run.failure == NULL &&
	    (runner->timeout_ns == 0 || purpose == COLD_RUN))
		runner->timeout_ns = MAX(runner->timeout_ns, default_timeout_ns);
	runner->last_status = result->was_cut_short ? -1 : result->ending.status;
	if (has_sample && !record_times(runner, lock, purpose, result->run, error))
		return false;
	if (!uninterrupted(error))
		return false;
	return result->run.failure == NULL ||
	    record_failure(runner, lock, purpose, result->run, error);
}

/* A run during which we were suspended has no true time, and is made again. */
static bool
run_and_record(
    struct exec_runner *runner, size_t lock, enum run_purpose purpose, struct error *error)
{
	const struct exec_run exec_run = exec_run_for(runner, lock, purpose);

	for (int try = 0; try < TRIES_WHEN_SUSPENDED; try++) {
		struct exec_run_result result;

		if (!prepare(runner, lock, purpose, error))
			return false;
		if (runner->prepare_failed)
			return true;
		if (!exec_run_start_to_end(&exec_run, &result, error))
			return false;
		if (result.needs_light_run)
			return uninterrupted(error);
		const bool is_usable =
		    !result.ending.suspended || exec_run.streams == STREAMS_PASSED;
		const bool ok = is_usable ? record_result(runner, lock, purpose, &result, error) :
					    uninterrupted(error);

		if (is_usable || !ok)
			return ok;
	}
	return fail_environment(error,
	    "lockbench was suspended during %d runs in a row, so it can't time the command",
	    TRIES_WHEN_SUSPENDED);
}

static bool
run_command(struct exec_runner *runner, size_t lock, enum run_purpose purpose, struct error *error)
{
	bool ok = runner->prepare_failed || run_and_record(runner, lock, purpose, error);

	if (ok && runner->full_profile.report != NULL)
		ok = run_and_record(runner, lock, purpose, error);
	full_profile_free(&runner->full_profile);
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

static void
runner_init(struct exec_runner *runner, const struct exec_plan *plan, struct recorder *recorder)
{
	*runner = (struct exec_runner){
	    .plan = plan,
	    .recorder = recorder,
	    .scheduler = {.take_sample = take_sample,
		.end_round = end_round,
		.context = runner,
		.series = &runner->series,
		.series_count = 1,
		.seed = plan->seed,
		.most_rounds = plan->rounds,
		.expected_rounds = plan->rounds},
	    .series = {(uint32_t)plan->locks.count, keep(new_array(bool, plan->locks.count))},
	    .timeout_ns = plan->timeout_ns,
	};
}

bool
exec_plan_run(const struct exec_plan *plan, struct recorder *recorder, struct error *error)
{
	const uint64_t start_ns = clock_ns();
	struct exec_runner runner;
	bool ok = true;

	runner_init(&runner, plan, recorder);
	for (size_t i = 0; ok && i < cold_run_count(plan); i++)
		ok = run_command(&runner, i, COLD_RUN, error);
	/* If the command fails with libc's lock, there is nothing to compare. A profile may tell
	 * why. */
	const bool fails_alone =
	    runner.series.retired[0] && string_equal(plan->locks.items[0], SYSTEM_LOCK);

	set_budget(&runner, clock_ns() - start_ns);
	ok = ok && (fails_alone || scheduler_run_rounds(&runner.scheduler, error));
	for (size_t i = 0; ok && plan->profile && i < (fails_alone ? 1 : plan->locks.count); i++)
		ok = run_command(&runner, i, PROFILED_RUN, error);
	return ok;
}

bool
exec_plan_run_once(
    const struct exec_plan *plan, struct recorder *recorder, int *status, struct error *error)
{
	struct exec_runner runner;

	runner_init(&runner, plan, recorder);
	runner.runs_once = true;
	const bool ok = run_command(&runner, 0, plan->profile ? PROFILED_RUN : TIMED_RUN, error);

	*status = runner.last_status;
	return ok;
}

void
exec_plan_free(struct exec_plan *plan)
{
	topology_free(&plan->topology);
	strings_free(&plan->command);
	strings_free(&plan->commands);
	metric_free(&plan->metric);
	compiler_free(&plan->compiler);
	strings_free(&plan->locks);
	strings_free(&plan->libraries);
	strings_free(&plan->spinning);
}
