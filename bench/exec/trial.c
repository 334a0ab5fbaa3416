#include "exec/trial.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "exec/hottest.h"
#include "machine/system.h"
#include "machine/ticks.h"

struct watch {
	const struct trial *trial;
	struct report *report;
	size_t bytes;
	int fd;
	uint32_t most_threads;
};

static uint64_t
clock_cost_ticks(void)
{
	enum { READINGS = 256 };
	uint64_t least = UINT64_MAX;

	/* Means, since the counter's step may be longer than a reading. */
	for (int batch = 0; batch < 16; batch++) {
		const uint64_t start = ticks_after_loads();

		for (int i = 1; i < READINGS; i++)
			(void)ticks_after_loads();
		const uint64_t took = ticks_after_loads() - start;

		least = MIN(least, took);
	}
	return least / READINGS;
}

static bool
open_report(struct watch *watch, struct error *error)
{
	watch->bytes =
	    watch->trial->profile ? sizeof(struct profile_report) : sizeof(struct report);
	watch->fd = system_open_memory_file();
	watch->report = watch->fd >= 0 && ftruncate(watch->fd, (off_t)watch->bytes) == 0 ?
	    mmap(NULL, watch->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, watch->fd, 0) :
	    MAP_FAILED;
	if (watch->report == MAP_FAILED) {
		error_set(error, ERROR_ENVIRONMENT,
		    "cannot make memory to share with the command: %s", strerror(errno));
		close(watch->fd);
		return false;
	}
	*watch->report = (struct report){.magic = REPORT_MAGIC,
	    .profiling = watch->trial->profile,
	    .clock_cost_ticks = watch->trial->profile ? clock_cost_ticks() : 0};
	return true;
}

/* The report goes by name, since programs close the descriptors that they don't know. */
static struct strings
environment_for(const struct watch *watch)
{
	const char *const others = getenv("LD_PRELOAD");
	struct strings environment = {0};

	if (watch->trial->library == NULL)
		return environment;
	strings_add(&environment, "LD_PRELOAD");
	strings_add(&environment, "%s%s%s", watch->trial->library, others != NULL ? ":" : "",
	    others != NULL ? others : "");
	strings_add(&environment, REPORT_VARIABLE);
	strings_add(&environment, "/proc/%ld/fd/%d", (long)getpid(), watch->fd);
	strings_add(&environment, MAX_THREADS_VARIABLE);
	strings_add(&environment, "%" PRIu32, watch->trial->max_threads);
	return environment;
}

static void
note_threads(struct watch *watch, uint32_t threads)
{
	const uint32_t reported = watch->report->most_threads;

	watch->most_threads = MAX(watch->most_threads, MAX(threads, reported));
	watch->trial->on_tick(watch->trial->context, watch->most_threads);
}

static bool
on_tick(void *context, pid_t child)
{
	struct watch *const watch = context;

	note_threads(watch, system_thread_count(child));
	return !watch->report->has_failed;
}

const char *
ending_in_words(const struct ending *ending, uint64_t timeout_ns)
{
	struct text words = {0};

	if (ending->timed_out)
		return string_kept("passed the timeout of %s", format_time(timeout_ns).chars);
	if (ending->signal != 0)
		text_add(&words, "was ended by signal %d (%s)", ending->signal,
		    strsignal(ending->signal));
	else if (ending->status != 0)
		text_add(&words, "exited with status %d", ending->status);
	if (words.length > 0 && ending->last_words[0] != '\0')
		text_add(&words, ", saying \"%s\"", ending->last_words);
	return keep(words.chars);
}

static const char *
find_failure(const struct watch *watch, const struct ending *ending)
{
	const struct report *const report = watch->report;
	const char *const words = ending_in_words(ending, watch->trial->timeout_ns);

	if (report->has_failed)
		return string_kept("%.*s", (int)sizeof(report->failure), report->failure);
	if (watch->trial->needs_library && report->processes == 0 && !ending->timed_out)
		return string_kept(
		    "could not be tried: nothing was interposed, as happens with a static "
		    "or setuid program%s%s",
		    words != NULL ? "; it " : "", string_or(words, ""));
	return words != NULL ? string_kept("gave no time: the command %s", words) : NULL;
}

static struct program_run
run_of(const struct watch *watch, const struct ending *ending)
{
	const uint32_t seen = watch->report->sightings;
	struct interposed_record *const interposed = keep(new_array(struct interposed_record, 1));

	*interposed = (struct interposed_record){watch->report->processes, seen & SAW_MUTEX,
	    seen & SAW_LIBC_ONLY_MUTEX, seen & SAW_RWLOCK};
	return (struct program_run){
	    .failure = find_failure(watch, ending),
	    .real_ns = (double)ending->real_ns,
	    .user_ns = (double)ending->user_ns,
	    .system_ns = (double)ending->system_ns,
	    .program_threads = watch->most_threads,
	    .left_processes = ending->left_processes,
	    .suspended = ending->suspended,
	    .interposed = watch->trial->library != NULL ? interposed : NULL,
	};
}

bool
trial_run(const struct trial *trial, struct trial_result *result, struct error *error)
{
	struct watch watch = {.trial = trial};

	*result = (struct trial_result){0};
	if (!open_report(&watch, error))
		return false;
	struct launch launch = {.argv = trial->command,
	    .environment = environment_for(&watch),
	    .streams = trial->streams,
	    .is_measured = true,
	    .timeout_ns = trial->timeout_ns,
	    .on_tick = on_tick,
	    .context = &watch};
	const uint64_t start_ns = clock_ns(), start_ticks = ticks();
	const bool ok = launch_and_wait(&launch, &result->ending, error);
	const uint64_t end_ticks = ticks();
	const double ns_a_tick =
	    (double)(clock_ns() - start_ns) / (double)(end_ticks - start_ticks);

	if (ok) {
		note_threads(&watch, 0);
		result->run = run_of(&watch, &result->ending);
		result->was_cut_short = watch.report->has_failed || result->ending.timed_out;
	}
	if (ok && trial->profile && watch.report->processes > 0) {
		struct mutexes_record *const mutexes = hottest_mutexes(
		    (const struct profile_report *)watch.report, ns_a_tick, end_ticks);

		mutexes->complete = result->ending.signal == 0 && !result->was_cut_short;
		result->run.mutexes = mutexes;
	}
	strings_free(&launch.environment);
	munmap(watch.report, watch.bytes);
	close(watch.fd);
	return ok;
}
