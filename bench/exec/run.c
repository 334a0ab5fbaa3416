/*
 * Runs the command once: gives the preload library its shared memory, starts the command or the
 * server and its load, and turns what happened into a record.
 */
#include "exec/run.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "exec/findings.h"
#include "exec/profile.h"
#include "measure/host/system.h"

static const uint64_t TICK_NS = 250 * NS_PER_MS;

static const uint64_t DEFAULT_READY_TIMEOUT_NS = 60 * NS_PER_S, STOP_TIMEOUT_NS = 5 * NS_PER_S;
static const uint64_t FIRST_PAUSE_NS = 5 * NS_PER_MS, LONGEST_PAUSE_NS = 200 * NS_PER_MS;

struct run_state {
	struct exec_run *run;
	const struct exec_plan *plan;
	const char *library; /* to preload, or NULL */
	bool needs_library;  /* the run fails if no process loads it */
	bool polls_proc;     /* not in timed runs, which polling would disturb */
	struct report *report;
	size_t bytes;
	int fd;
	struct running_command command;
	struct proc_monitor monitor;
	struct ending ending; /* for a server: the load's, with the server's CPU times */
	const char *server_failure;
	int server_status; /* 0 unless the server failed */
};

static uint64_t
clock_cost_ticks(void)
{
	enum { READINGS = 256 };
	uint64_t least = UINT64_MAX;

	/* Time whole batches, since the counter may advance more slowly than it can be read. */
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
has_memory_limit(void)
{
	struct rlimit space, data;

	return (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) ||
	    (getrlimit(RLIMIT_DATA, &data) == 0 && data.rlim_cur != RLIM_INFINITY);
}

static bool
map_report(struct run_state *state, size_t bytes)
{
	state->bytes = bytes;
	state->report = state->fd >= 0 && ftruncate(state->fd, (off_t)bytes) == 0 ?
	    mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, state->fd, 0) :
	    MAP_FAILED;
	return state->report != MAP_FAILED;
}

/* If a limit leaves no room for a profile, the command runs without one. */
static bool
open_report(struct run_state *state, struct error *error)
{
	const bool wants_profile = state->run->purpose == PROFILED_RUN;

	state->fd = system_open_memory_file();
	const bool profiles = wants_profile && map_report(state, sizeof(struct profile_report));

	if (!profiles && !map_report(state, sizeof(struct report))) {
		error_set(error, ERROR_ENVIRONMENT,
		    "cannot make memory to share with the command: %s", strerror(errno));
		close(state->fd);
		return false;
	}
	*state->report = (struct report){.magic = REPORT_MAGIC,
	    .profiling = profiles,
	    .is_light = state->run->full_report != NULL,
	    .usage = (has_memory_limit() ? HAD_MEMORY_LIMIT : 0) |
		(wants_profile && !profiles ? HAD_NO_ROOM_FOR_PROFILE : 0),
	    .is_paused = state->plan->program.load != NULL,
	    .clock_cost_ticks = profiles ? clock_cost_ticks() : 0};
	return true;
}

/* The report is passed by its path, since programs may close descriptors that they don't know. */
static char *const *
environment_for(const struct run_state *state)
{
	if (state->library == NULL)
		return NULL;
	const char *const others = getenv("LD_PRELOAD");
	char **const settings = (char **)keep(new_array(char *, 4));

	settings[0] = keep(string_format(
	    "LD_PRELOAD=%s%s%s", state->library, others != NULL ? ":" : "", string_or(others, "")));
	settings[1] =
	    keep(string_format("%s=/proc/%ld/fd/%d", REPORT_VARIABLE, (long)getpid(), state->fd));
	settings[2] = keep(
	    string_format("%s=%" PRIu32, MAX_THREADS_VARIABLE, state->plan->program.max_threads));
	return settings;
}

static void
note_threads(const struct run_state *state, uint32_t threads)
{
	struct exec_run *const run = state->run;
	const uint32_t reported = state->report->most_threads;

	run->record.program_threads = MAX(run->record.program_threads, MAX(threads, reported));
	state->plan->on_progress(
	    state->plan->context, run->rounds, run->share_done, run->record.program_threads);
}

static uint64_t
on_tick(void *context)
{
	struct run_state *const state = context;

	note_threads(state, system_thread_count(state->command.command));
	if (state->report->has_failed)
		return 0;
	return state->polls_proc ? proc_monitor_poll(&state->monitor) : TICK_NS;
}

/* How to launch what is timed: the command, or a server's load. */
static struct launch
timed_launch(struct run_state *state, char *const *argv)
{
	const struct exec_plan *const plan = state->plan;

	return (struct launch){.argv = argv,
	    .streams = plan->streams,
	    .reads_input = true,
	    /* Orphans would compete with later runs for the CPUs. */
	    .orphans = plan->streams == STREAMS_PASSED ? LEAVE_ORPHANS : KILL_ORPHANS,
	    .timeout_ns = state->run->timeout_ns,
	    .on_tick = on_tick,
	    .tick_ns = state->polls_proc ? SHORTEST_POLL_INTERVAL_NS : TICK_NS,
	    .context = state,
	    .metric = plan->metric.pattern != NULL ? &plan->metric : NULL};
}

static void
poll_proc(struct run_state *state)
{
	state->monitor.tree.root = state->command.reaper;
	if (state->polls_proc)
		proc_monitor_poll(&state->monitor);
}

static bool
run_alone(struct run_state *state, char *const *argv, struct error *error)
{
	struct launch launch = timed_launch(state, argv);

	launch.environment = environment_for(state);
	if (!launch_start(&launch, &state->command, error))
		return false;
	poll_proc(state);
	state->ending = launch_finish(&launch, &state->command);
	return true;
}

static uint64_t
stop_if_server_ended(void *server)
{
	return launch_has_ended(server) ? 0 : LONGEST_PAUSE_NS;
}

/* Runs the --ready script until it succeeds, the server exits, or the time is up. */
static bool
wait_until_ready(struct run_state *state, struct error *error)
{
	const uint64_t limit_ns =
	    state->plan->timeout_ns > 0 ? state->plan->timeout_ns : DEFAULT_READY_TIMEOUT_NS;
	const uint64_t deadline_ns = state->command.start_ns + limit_ns;
	struct launch probe = {.argv = in_a_shell(state->plan->program.ready),
	    .orphans = KILL_ORPHANS,
	    .on_tick = stop_if_server_ended,
	    .tick_ns = LONGEST_PAUSE_NS,
	    .context = &state->command};
	struct ending ending, last_finished = {.timed_out = true};
	uint64_t pause_ns = FIRST_PAUSE_NS;

	for (uint64_t now_ns = clock_ns(); now_ns < deadline_ns; now_ns = clock_ns()) {
		probe.timeout_ns = deadline_ns - now_ns;
		if (!launch_and_wait(&probe, &ending, error) || !uninterrupted(error))
			return false;
		if (ending.status == 0 || launch_has_ended(&state->command))
			return true;
		last_finished = ending.timed_out ? last_finished : ending;
		nanosleep(&(struct timespec){.tv_nsec = (long)pause_ns}, NULL);
		pause_ns = MIN(2 * pause_ns, LONGEST_PAUSE_NS);
	}
	state->server_failure =
	    string_kept("gave no time: the server wasn't ready within %s; --ready %s",
		format_time(limit_ns).chars,
		last_finished.timed_out ? "never ended" : ending_in_words(&last_finished, 0));
	return true;
}

/* The user and system time of the server's processes so far, in whole kernel ticks. */
static struct ending
server_times(const struct running_command *server)
{
	struct process_tree tree = {.root = server->reaper};
	struct ending times = {0};

	process_tree_scan(&tree);
	each_item (const struct process_facts, process, tree.all, tree.count) {
		if (process->relation == DESCENDANT) {
			times.user_ns += process->user_ns;
			times.system_ns += process->system_ns;
		}
	}
	process_tree_free(&tree);
	return times;
}

/* Sends the server SIGTERM, and kills it if it hasn't exited in time. */
static struct ending
server_stop(struct launch launch, struct running_command *server)
{
	struct process_tree tree = {.root = server->reaper};

	process_tree_signal(&tree, SIGTERM);
	process_tree_free(&tree);
	server->start_ns = clock_ns();
	launch.timeout_ns = STOP_TIMEOUT_NS;
	return launch_finish(&launch, server);
}

static bool
run_load(struct run_state *state, struct error *error)
{
	const struct launch load = timed_launch(state, in_a_shell(state->plan->program.load));

	poll_proc(state);
	state->report->is_paused = false;
	const bool ok = launch_and_wait(&load, &state->ending, error);

	state->report->is_paused = true;
	poll_proc(state);
	return ok;
}

static bool
run_as_server(struct run_state *state, char *const *argv, struct error *error)
{
	const struct launch launch = {.argv = argv,
	    .environment = environment_for(state),
	    .streams = state->plan->streams,
	    .orphans = AWAIT_ORPHANS};
	struct running_command *const server = &state->command;

	if (!launch_start(&launch, server, error))
		return false;
	bool ok = wait_until_ready(state, error);
	const bool is_loaded = ok && state->server_failure == NULL && !launch_has_ended(server);
	const struct ending before = server_times(server);

	ok = ok && (!is_loaded || run_load(state, error));
	const struct ending after = server_times(server);
	const bool ended_itself = launch_has_ended(server);
	const struct ending last = server_stop(launch, server);
	const struct ending *const end = ended_itself ? &last : &after;

	state->server_status = ended_itself ? last.status : 0;
	state->ending.user_ns = end->user_ns - MIN(before.user_ns, end->user_ns);
	state->ending.system_ns = end->system_ns - MIN(before.system_ns, end->system_ns);
	/* A clean exit during the load is no failure, since a load may tell the server to stop. */
	if (ended_itself && state->server_failure == NULL && (!is_loaded || last.status != 0))
		state->server_failure = string_kept("gave no time: the server %s, %s its load",
		    string_or(ending_in_words(&last, 0), "exited"),
		    is_loaded ? "during" : "before");
	return ok;
}

bool
exec_run_may_be_server(const struct exec_run *run)
{
	return run->purpose == COLD_RUN && run->plan->program.load == NULL;
}

static const char *
find_failure(const struct run_state *state, double *metric)
{
	const struct report *const report = state->report;
	const struct ending *const ending = &state->ending;
	const char *const exit_failure = ending_in_words(ending, state->run->timeout_ns);
	const char *const timed = state->plan->program.load != NULL ? "--load" : "the command";
	const char *const likely_cause = state->run->has_passed_unprofiled ?
	    ". It passed every run without a profile, so the likely cause is the profile's hooks, "
	    "or the way that they change its timing. The timed rounds are still valid" :
	    "";

	if (report->has_failed)
		return string_kept("%.*s", (int)sizeof(report->failure), report->failure);
	if (state->server_failure != NULL)
		return string_kept("%s%s", state->server_failure, likely_cause);
	if (state->needs_library && report->processes == 0 && !ending->timed_out)
		return string_kept("could not be tried: nothing was interposed, as happens with a "
				   "static or setuid program%s%s",
		    exit_failure != NULL ? "; it " : "", string_or(exit_failure, ""));
	if (ending->timed_out && exec_run_may_be_server(state->run))
		return string_kept("gave no time: %s %s. " SERVER_ADVICE, timed, exit_failure);
	if (exit_failure != NULL)
		return string_kept("gave no time: %s %s%s", timed, exit_failure, likely_cause);
	if (report->usage & HAD_NO_ROOM_FOR_PROFILE)
		return "had too little memory to be profiled";
	const char *const metric_failure =
	    state->plan->metric.pattern != NULL ? match_value(&ending->match, metric) : NULL;

	return metric_failure != NULL ?
	    string_kept("gave no figure: %s %s; --show-output shows what it prints", timed,
		metric_failure) :
	    NULL;
}

static void
fill_record(const struct run_state *state, struct program_run *record)
{
	const struct ending *const ending = &state->ending;
	const uint32_t seen = state->report->usage;
	struct interposed_record *const interposed = keep(new_array(struct interposed_record, 1));
	double metric = NAN;

	*interposed = (struct interposed_record){state->report->processes, seen & USED_MUTEX,
	    seen & USED_LIBC_ONLY_MUTEX, seen & USED_RWLOCK, seen & USED_SMALL_LOCKS,
	    seen & HAD_MEMORY_LIMIT, seen & HAD_NO_ROOM_FOR_PROFILE};
	record->interposed = state->library != NULL ? interposed : NULL;
	record->failure = find_failure(state, &metric);
	record->metric = record->failure == NULL ? metric : NAN;
	record->metric_step = record->metric > 0 ? match_step(&ending->match) : NAN;
	record->real_ns = (double)ending->real_ns;
	record->user_ns = (double)ending->user_ns;
	record->system_ns = (double)ending->system_ns;
	record->left_processes = ending->left_processes;
	record->suspended = ending->suspended;
	record->exit_status = (uint32_t)(state->server_status != 0 ? state->server_status :
								     MAX(state->run->status, 0));
}

static void
add_profile(struct run_state *state, double ns_per_tick, uint64_t end_ticks)
{
	const struct exec_plan *const plan = state->plan;
	const struct exec_run *const run = state->run;
	struct program_run *const record = &state->run->record;
	struct profile profile =
	    profile_read((struct profile_report *)state->report, run->full_report, ns_per_tick);
	/* A server outlives its load, so its open waits show no hang. */
	const bool may_have_hung = plan->program.load == NULL || state->ending.timed_out;
	struct mutexes_record *const mutexes =
	    mutexes_summarise(&profile, may_have_hung ? end_ticks : 0);

	mutexes->full_run_ns = run->full_report != NULL ? run->full_run_ns : NAN;
	mutexes->complete = state->ending.signal == 0 && run->status >= 0;
	/* An empty profile from hooks that couldn't work says nothing of the program. */
	if (mutexes->figures.acquisitions > 0 || !were_hooks_hindered(record)) {
		record->mutexes = mutexes;
		record->conditions = conditions_summarise(&profile);
		record->most_shared = sharing_summarise(&profile);
		record->watched = proc_monitor_summarise(&state->monitor, &profile.symbolizer);
	}
	if (plan->stacks != NULL)
		profile_fold_stacks(
		    &profile, plan->locks.count > 1 ? record->lock : "", plan->stacks);
	mutexes->changed_files = strings_keep(profile.symbolizer.changed_files);
	profile_free(&profile);
}

static bool
run_with_report(struct run_state *state, char *const *argv, struct error *error)
{
	struct exec_run *const run = state->run;
	struct program_run *const record = &run->record;
	struct profile_report *const profile =
	    state->report->profiling ? (struct profile_report *)state->report : NULL;
	const uint64_t start_ns = clock_ns(), start_ticks = ticks();

	state->monitor.report = profile != NULL ? &profile->threads : NULL;
	state->monitor.mutexes_spin = strings_contain(&state->plan->program.spinning, record->lock);
	if (!(state->plan->program.load != NULL ? run_as_server : run_alone)(state, argv, error))
		return false;
	const uint64_t end_ticks = ticks();
	const double ns_per_tick =
	    (double)(clock_ns() - start_ns) / (double)(end_ticks - start_ticks);

	note_threads(state, 0);
	run->status =
	    state->report->has_failed || state->ending.timed_out ? -1 : state->ending.status;
	fill_record(state, record);
	run->needs_light_run = profile != NULL && run->full_report == NULL &&
	    state->plan->streams != STREAMS_PASSED && record->failure == NULL &&
	    !record->suspended && profile_is_disturbing(profile, record->real_ns);
	if (run->needs_light_run) {
		run->full_report = profile;
		run->full_run_ns = record->real_ns;
	} else if (profile != NULL && state->report->processes > 0 && record->real_ns > 0) {
		add_profile(state, ns_per_tick, end_ticks);
	}
	if (state->polls_proc && record->watched == NULL)
		record->watched = proc_monitor_summarise(&state->monitor, NULL);
	return true;
}

bool
exec_run_start_to_end(struct exec_run *run, struct error *error)
{
	const struct exec_plan *const plan = run->plan;
	const char *const lock = plan->locks.items[run->lock];
	const bool is_side = plan->program.commands.count > 0;
	char *const *const argv =
	    is_side ? in_a_shell(plan->program.commands.items[run->lock]) : plan->command.items;
	struct run_state state = {.run = run, .plan = plan};

	state.needs_library =
	    run->purpose == PROFILED_RUN || !(is_side || string_equal(lock, SYSTEM_LOCK));
	/* libc's lock is timed without the library. Its cold run has it, to see what is used. */
	if (state.needs_library || (run->purpose == COLD_RUN && !is_side))
		state.library = plan->libraries.items[is_side ? 0 : run->lock];
	state.polls_proc =
	    state.library != NULL && (run->purpose != TIMED_RUN || plan->streams == STREAMS_PASSED);
	run->record = (struct program_run){.lock = lock};
	run->needs_light_run = false;
	if (!open_report(&state, error))
		return false;
	const bool ok = run_with_report(&state, argv, error);

	proc_monitor_free(&state.monitor);
	if (!run->needs_light_run)
		munmap(state.report, state.bytes);
	close(state.fd);
	return ok;
}

void
exec_run_free(struct exec_run *run)
{
	if (run->full_report != NULL)
		munmap(run->full_report, sizeof(*run->full_report));
}
