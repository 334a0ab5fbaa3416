#include "exec/study.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/command.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "base/units.h"
#include "exec/trial.h"

/* A lock that spins can slow a program a thousandfold, so there is a timeout unless one is set. */
enum { PATIENCE_IN_COLD_RUNS = 20, LEAST_PATIENCE_S = 30 };
enum { TRIES_WHEN_SUSPENDED = 3 };

enum purpose { COLD, TIMED, PROFILED };

struct course {
	const struct study *study;
	struct recorder *recorder;
	bool *has_failed; /* by lock */
	bool is_hopeless; /* the fault is no lock's */
	uint64_t timeout_ns, runs_done;
	uint32_t round;
	int last_status; /* -1 unless the command ended by itself */
};

json_t *
study_record(const struct study *study)
{
	json_t *const record = json_object();

	json_put_owned_text(record, "command", command_as_typed(study->command.items));
	json_put_text(record, "prepare", study->prepare);
	json_put_count(record, "max_threads", study->max_threads);
	json_put_count(record, "cpus", study->cpu_count);
	json_object_set_new(record, "spinning", json_texts(&study->spinning));
	return record;
}

uint64_t
study_run_count(const struct study *study)
{
	return 1 + study->locks.count * ((uint64_t)study->rounds + study->profile);
}

static json_t *
new_sample(const struct course *course, size_t lock, json_t *facts)
{
	json_t *const sample =
	    json_pack("{sssIsi}", "type", "sample", "round", (json_int_t)course->round, "block", 0);

	json_put_text(sample, "lock", course->study->locks.items[lock]);
	scenario_encode(&(struct scenario){.workload = EXEC_WORKLOAD, .lines = NO_LINES}, sample);
	json_put_count(sample, "threads", 1);
	json_object_update(sample, facts);
	return sample;
}

static bool
record_failure(
    struct course *course, size_t lock, json_t *facts, const char *failure, struct error *error)
{
	json_t *const sample = new_sample(course, lock, facts);

	course->has_failed[lock] = true;
	json_put_text(sample, "status", "failed");
	json_put_text(sample, "failure", failure);
	return recorder_add(course->recorder, sample, error);
}

/* A run counts as one operation by one thread. */
static bool
record_times(struct course *course, size_t lock, enum purpose purpose,
    const struct trial_result *result, struct error *error)
{
	json_t *const sample = new_sample(course, lock, result->facts);

	json_put_text(sample, "status", "ok");
	json_put_count(sample, "ops", 1);
	json_object_set_new(sample, "thread_ops", json_pack("[i]", 1));
	json_put_count(sample, "wall_ns", result->ending.real_ns);
	json_put_count(sample, "real_ns", result->ending.real_ns);
	json_put_count(sample, "user_ns", result->ending.user_ns);
	json_put_count(sample, "system_ns", result->ending.system_ns);
	if (purpose != TIMED)
		json_put_text(sample, "instrument", purpose == COLD ? "cold" : "mutexes");
	if (purpose == PROFILED) {
		json_object_set_new(result->mutexes, "complete",
		    json_boolean(result->ending.signal == 0 && !result->was_cut_short));
		json_object_set(sample, "mutexes", result->mutexes);
	}
	return recorder_add(course->recorder, sample, error);
}

static bool
prepare(struct course *course, size_t lock, struct error *error)
{
	const struct study *const study = course->study;
	char shell[] = "/bin/sh", option[] = "-c", *const script = string_copy(study->prepare);
	const struct launch launch = {.argv = (char *const[]){shell, option, script, NULL},
	    .streams = study->streams == STREAMS_PASSED ? STREAMS_HIDDEN : study->streams};
	struct ending ending;
	bool ok = launch_and_wait(&launch, &ending, error) && uninterrupted(error);

	if (ok && ending.status != 0) {
		char *const words = ending_in_words(&ending, 0),
			    *const failure = string_format("was not run: --prepare %s", words);

		course->is_hopeless = true;
		course->last_status = -1;
		ok = record_failure(course, lock, NULL, failure, error);
		free(failure);
		free(words);
	}
	free(script);
	return ok;
}

static void
on_tick(void *context, uint32_t threads)
{
	const struct course *const course = context;

	course->study->on_progress(course->study->context, course->runs_done, threads);
}

static struct trial
trial_for(struct course *course, size_t lock, enum purpose purpose)
{
	const struct study *const study = course->study;
	const bool is_system = string_equal(study->locks.items[lock], SYSTEM_LOCK);

	/* libc's own is timed bare. In the cold run, its library learns what the program uses. */
	return (struct trial){.command = study->command.items,
	    .library = is_system && purpose == TIMED ? NULL : study->libraries.items[lock],
	    .needs_library = !is_system || purpose == PROFILED,
	    .profile = purpose == PROFILED,
	    .max_threads = study->max_threads,
	    .streams = study->streams,
	    .timeout_ns = course->timeout_ns,
	    .on_tick = on_tick,
	    .context = course};
}

static bool
record_result(struct course *course, size_t lock, enum purpose purpose,
    const struct trial_result *result, struct error *error)
{
	/* A failed run has no time, but its profile may tell why it failed. */
	const bool has_sample =
	    purpose == PROFILED ? result->mutexes != NULL : result->failure == NULL;

	if (course->timeout_ns == 0 && result->failure == NULL)
		course->timeout_ns = NS_PER_S *
		    MAX(PATIENCE_IN_COLD_RUNS * result->ending.real_ns / NS_PER_S,
			LEAST_PATIENCE_S);
	course->last_status = result->was_cut_short ? -1 : result->ending.status;
	if (has_sample && !record_times(course, lock, purpose, result, error))
		return false;
	if (!uninterrupted(error))
		return false;
	return result->failure == NULL ||
	    record_failure(course, lock, result->facts, result->failure, error);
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

		trial_result_free(&result);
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

static bool
run_rounds(struct course *course, struct error *error)
{
	const struct study *const study = course->study;
	uint32_t *const order = new_array(uint32_t, study->locks.count);
	struct random random = random_stream(study->seed, 0);
	bool ok = true;

	for (uint32_t i = 0; i < study->locks.count; i++)
		order[i] = i;
	for (; ok && course->round < study->rounds && !course->is_hopeless; course->round++) {
		random_shuffle(&random, order, study->locks.count);
		for (size_t i = 0; ok && i < study->locks.count; i++) {
			if (course->has_failed[order[i]])
				course->runs_done++;
			else
				ok = take_turn(course, order[i], TIMED, error);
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
	    .timeout_ns = study->timeout_ns};
}

bool
study_run(const struct study *study, struct recorder *recorder, struct error *error)
{
	struct course course = course_begin(study, recorder);
	bool ok = take_turn(&course, 0, COLD, error);
	/* If the command fails as it is, there is no comparison to make. A profile may tell why. */
	const bool fails_alone =
	    course.has_failed[0] && string_equal(study->locks.items[0], SYSTEM_LOCK);

	ok = ok && (fails_alone || run_rounds(&course, error));
	for (size_t i = 0; ok && study->profile && i < (fails_alone ? 1 : study->locks.count); i++)
		ok = take_turn(&course, i, PROFILED, error);
	free(course.has_failed);
	return ok;
}

bool
study_run_once(
    const struct study *study, struct recorder *recorder, int *status, struct error *error)
{
	struct course course = course_begin(study, recorder);
	const bool ok = take_turn(&course, 0, study->profile ? PROFILED : TIMED, error);

	*status = course.last_status;
	free(course.has_failed);
	return ok;
}

void
study_free(struct study *study)
{
	strings_free(&study->command);
	workshop_free(&study->workshop);
	strings_free(&study->locks);
	strings_free(&study->libraries);
	strings_free(&study->spinning);
}
