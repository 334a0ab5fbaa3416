#include "exec/study.h"

#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/command.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "base/units.h"
#include "exec/trial.h"
#include "machine/clock.h"

/* A lock that spins can slow a program a thousandfold, so there is a timeout unless one is set. */
enum { PATIENCE_IN_COLD_RUNS = 20, LEAST_PATIENCE_S = 30 };
enum { TRIES_WHEN_SUSPENDED = 3 };

struct course {
	const struct study *study;
	struct recorder *recorder;
	bool *has_failed; /* by lock */
	bool is_hopeless; /* the fault is no lock's */
	uint64_t timeout_ns, runs_done, start_ns;
	uint32_t round, rounds;
	int last_status; /* -1 unless the command ended by itself */
};

struct run_record
study_run_record(const struct study *study, const char *label, char *const *argv)
{
	struct program_record *const program = keep(new_array(struct program_record, 1));
	struct run_record run = run_record_new(label, argv);

	*program = (struct program_record){.command = study->commands.count > 0 ?
		NULL :
		keep(command_as_typed(study->command.items)),
	    .prepare = study->prepare,
	    .load = study->load,
	    .ready = study->ready,
	    .metric = study->metric.pattern,
	    .lower_is_better = study->metric.lower_is_better,
	    .commands = study->commands,
	    .budget_s = study->budget_ns > 0 ? (double)study->budget_ns / NS_PER_S : NAN,
	    .max_threads = study->max_threads,
	    .cpus = study->cpu_count,
	    .spinning = study->spinning,
	    .threshold_pct = study->threshold_pct};
	if (study->profile || study->load != NULL || program->metric != NULL ||
	    study->commands.count > 0)
		run.version = SECOND_VERSION;
	run.seed = study->seed;
	run.rounds = study->budget_ns > 0 ? 0 : study->rounds;
	run.locks = study->locks;
	run.machine = machine_facts(&study->topology);
	ingredients_describe(&study->workshop.sources.ingredients, &run);
	run.exec = program;
	return run;
}

static uint64_t
cold_run_count(const struct study *study)
{
	return MAX(study->commands.count, 1);
}

uint64_t
study_run_count(const struct study *study, uint32_t rounds)
{
	return cold_run_count(study) + study->locks.count * ((uint64_t)rounds + study->profile);
}

static bool
record_failure(struct course *course, size_t lock, struct program_run run, struct error *error)
{
	course->has_failed[lock] = true;
	run.round = course->round;
	run.lock = course->study->locks.items[lock];
	run.status = "failed";
	run.real_ns = run.user_ns = run.system_ns = run.metric = NAN;
	run.mutexes = NULL;
	return recorder_add(course->recorder, &PROGRAM_RUN_RECORD, &run, error);
}

static bool
record_times(struct course *course, size_t lock, enum purpose purpose, struct program_run run,
    struct error *error)
{
	run.round = course->round;
	run.lock = course->study->locks.items[lock];
	run.status = "ok";
	run.failure = NULL;
	run.instrument = purpose;
	return recorder_add(course->recorder, &TIMED_RUN_RECORD, &run, error);
}

static bool
prepare(struct course *course, size_t lock, struct error *error)
{
	const struct study *const study = course->study;
	const struct launch launch = {.argv = in_a_shell(study->prepare),
	    .streams = study->streams == STREAMS_PASSED ? STREAMS_HIDDEN : study->streams};
	struct ending ending;
	bool ok = launch_and_wait(&launch, &ending, error) && uninterrupted(error);

	if (ok && ending.status != 0) {
		const struct program_run run = {.failure = string_kept("was not run: --prepare %s",
						    ending_in_words(&ending, 0))};

		course->is_hopeless = true;
		course->last_status = -1;
		ok = record_failure(course, lock, run, error);
	}
	return ok;
}

static void
on_tick(void *context, uint32_t threads)
{
	const struct course *const course = context;

	const struct study *const study = course->study;

	study->on_progress(study->context, course->rounds,
	    (double)course->runs_done / (double)study_run_count(study, course->rounds), threads);
}

static struct trial
trial_for(struct course *course, size_t lock, enum purpose purpose)
{
	const struct study *const study = course->study;
	const bool is_side = study->commands.count > 0;
	const bool is_system = is_side || string_equal(study->locks.items[lock], SYSTEM_LOCK);
	/* libc's own is timed bare. In exec's cold run, its library learns what the program uses.
	 */
	const bool is_bare = is_side ? purpose != PROFILED_RUN : is_system && purpose == TIMED_RUN;

	return (struct trial){
	    .command = is_side ? in_a_shell(study->commands.items[lock]) : study->command.items,
	    .load = study->load,
	    .ready = study->ready,
	    .metric = study->metric.pattern != NULL ? &study->metric : NULL,
	    .library = is_bare ? NULL : study->libraries.items[is_side ? 0 : lock],
	    .needs_library = !is_system || purpose == PROFILED_RUN,
	    .purpose = purpose,
	    .stacks = study->stacks,
	    .stack_root = study->locks.count > 1 ? study->locks.items[lock] : NULL,
	    .max_threads = study->max_threads,
	    .streams = study->streams,
	    .timeout_ns = purpose == COLD_RUN ? study->timeout_ns : course->timeout_ns,
	    .ready_timeout_ns = study->timeout_ns,
	    .on_tick = on_tick,
	    .context = course};
}

static bool
record_result(struct course *course, size_t lock, enum purpose purpose,
    const struct trial_result *result, struct error *error)
{
	/* A failed run has no time, but its profile may tell why it failed. */
	const bool has_sample =
	    purpose == PROFILED_RUN ? result->run.mutexes != NULL : result->run.failure == NULL;

	const uint64_t patience_ns = NS_PER_S *
	    MAX(PATIENCE_IN_COLD_RUNS * result->ending.real_ns / NS_PER_S, LEAST_PATIENCE_S);

	if (course->study->timeout_ns == 0 && result->run.failure == NULL &&
	    (course->timeout_ns == 0 || purpose == COLD_RUN))
		course->timeout_ns = MAX(course->timeout_ns, patience_ns);
	course->last_status = result->was_cut_short ? -1 : result->ending.status;
	if (has_sample && !record_times(course, lock, purpose, result->run, error))
		return false;
	if (!uninterrupted(error))
		return false;
	return result->run.failure == NULL || record_failure(course, lock, result->run, error);
}

/* A run during which we were suspended has no true time, and is made again. */
static bool
run_and_record(struct course *course, size_t lock, enum purpose purpose, struct error *error)
{
	const struct trial trial = trial_for(course, lock, purpose);

	for (int try = 0; try < TRIES_WHEN_SUSPENDED; try++) {
		struct trial_result result;

		if (course->study->prepare != NULL && !prepare(course, lock, error))
			return false;
		if (course->is_hopeless)
			return true;
		if (!trial_run(&trial, &result, error))
			return false;
		const bool stands = !result.ending.suspended || trial.streams == STREAMS_PASSED;
		const bool ok = stands ? record_result(course, lock, purpose, &result, error) :
					 uninterrupted(error);

		if (stands || !ok)
			return ok;
	}
	return fail_environment(error,
	    "lockbench was suspended during %d runs in a row, so it can't time the command",
	    TRIES_WHEN_SUSPENDED);
}

static bool
take_turn(struct course *course, size_t lock, enum purpose purpose, struct error *error)
{
	const bool ok = course->is_hopeless || run_and_record(course, lock, purpose, error);

	course->runs_done++;
	return ok;
}

/* By the clock alone, since stopping when the answer looks sure would raise false alarms. */
static void
fit_rounds_to_budget(struct course *course)
{
	const struct study *const study = course->study;
	const double run_ns = (double)(clock_ns() - course->start_ns) / (double)course->runs_done;
	const double rounds =
	    ((double)study->budget_ns / run_ns - (double)study_run_count(study, 0)) /
	    (double)study->locks.count;

	if (study->budget_ns > 0)
		course->rounds = (uint32_t)fmin(fmax(rounds, study->rounds), MOST_ROUNDS);
}

/* One side alone is no comparison. */
static bool
may_go_on(const struct course *course)
{
	return !course->is_hopeless &&
	    (course->study->commands.count == 0 ||
		!(course->has_failed[BEFORE] || course->has_failed[AFTER]));
}

static bool
run_rounds(struct course *course, struct error *error)
{
	const struct study *const study = course->study;
	uint32_t *const order = new_array(uint32_t, study->locks.count);
	struct random random = random_stream(study->seed, 0);
	bool ok = true;

	for (uint32_t i = 0; i < study->locks.count; i++)
		order[i] = i;
	for (; ok && may_go_on(course); course->round++) {
		fit_rounds_to_budget(course);
		if (course->round >= course->rounds)
			break;
		random_shuffle(&random, order, study->locks.count);
		for (size_t i = 0; ok && i < study->locks.count; i++) {
			if (course->has_failed[order[i]])
				course->runs_done++;
			else
				ok = take_turn(course, order[i], TIMED_RUN, error);
		}
	}
	free(order);
	return ok;
}

static struct course
course_begin(const struct study *study, struct recorder *recorder)
{
	return (struct course){.study = study,
	    .recorder = recorder,
	    .has_failed = new_array(bool, study->locks.count),
	    .timeout_ns = study->timeout_ns,
	    .start_ns = clock_ns(),
	    .rounds = study->rounds};
}

bool
study_run(const struct study *study, struct recorder *recorder, struct error *error)
{
	struct course course = course_begin(study, recorder);
	bool ok = true;

	for (size_t i = 0; ok && i < cold_run_count(study); i++)
		ok = take_turn(&course, i, COLD_RUN, error);
	/* If the command fails as it is, there is no comparison to make. A profile may tell why. */
	const bool fails_alone =
	    course.has_failed[0] && string_equal(study->locks.items[0], SYSTEM_LOCK);

	ok = ok && (fails_alone || run_rounds(&course, error));
	for (size_t i = 0; ok && study->profile && i < (fails_alone ? 1 : study->locks.count); i++)
		ok = take_turn(&course, i, PROFILED_RUN, error);
	free(course.has_failed);
	return ok;
}

bool
study_run_once(
    const struct study *study, struct recorder *recorder, int *status, struct error *error)
{
	struct course course = course_begin(study, recorder);
	const bool ok = take_turn(&course, 0, study->profile ? PROFILED_RUN : TIMED_RUN, error);

	*status = course.last_status;
	free(course.has_failed);
	return ok;
}

void
study_free(struct study *study)
{
	topology_free(&study->topology);
	strings_free(&study->command);
	strings_free(&study->commands);
	metric_free(&study->metric);
	workshop_free(&study->workshop);
	strings_free(&study->locks);
	strings_free(&study->libraries);
	strings_free(&study->spinning);
}
