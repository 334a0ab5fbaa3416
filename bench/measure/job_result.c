/* Checks that a finished job's lock kept its promises, and turns its counts into an answer. */
#include "measure/job.h"

#include "workloads/support/guard.h"
#include "workloads/support/padding.h"

/*
 * Whether the count in the guarded data matches the threads' own counts of writes. If threads are
 * still running, the two may differ by a little.
 */
static bool __attribute__((no_sanitize("thread")))
guard_agrees(const struct job *job, bool all_stopped)
{
	const volatile struct guard *const guard = job->setup.guard;
	const uint64_t slack = all_stopped ? 0 : 2 * (uint64_t)job->request.threads;
	const uint64_t writes_before = window_all_writes(&job->window);
	const uint64_t counted = guard->mark >> GUARD_OWNER_BITS;

	return !guard->breached && counted + slack >= writes_before &&
	    counted <= window_all_writes(&job->window) + slack;
}

static bool
exclusion_held(const struct job *job, bool all_stopped)
{
	if (job->shared == NULL)
		return true;
	return (job->setup.guard == NULL || guard_agrees(job, all_stopped)) &&
	    (!all_stopped || job->loop->check(job->shared, window_all_writes(&job->window)));
}

/* What the lock did wrong, or NULL. */
static const char *
find_violation(const struct job *job, bool all_stopped)
{
	const char *const stray_write = padding_check();

	/* This comes first, since such a write may have spoilt the guarded data too. */
	if (stray_write != NULL)
		return stray_write;
	if (!exclusion_held(job, all_stopped))
		return "broke mutual exclusion";
	for (uint32_t i = 0; i < job->request.threads; i++)
		if (atomic_load(&job->window.thread_states[i]->read_torn_data))
			return job->lock->reading == READS_OPTIMISTICALLY ?
			    "accepted a torn read" :
			    "let a reader in beside a writer";
	return NULL;
}

static const struct work_setup *
failed_setup(const struct job *job)
{
	for (uint32_t i = 0; i < job->request.threads; i++)
		if (job->threads[i].setup.outcome != SETUP_OK)
			return &job->threads[i].setup;
	return job->setup.outcome != SETUP_OK ? &job->setup : NULL;
}

static void
fill_counts(const struct job *job, struct measurement *measured, struct arena *arena)
{
	const struct snapshot *const start = &job->window.start, *const end = &job->window.end;
	const uint32_t threads = job->request.threads;

	measured->thread_ops =
	    (struct numbers){arena_keep(arena, new_array(uint64_t, threads)), threads};
	for (uint32_t i = 0; i < threads; i++)
		measured->thread_ops.items[i] = end->thread_ops[i] - start->thread_ops[i];
	measured->ops = (double)(end->ops - start->ops);
	measured->wall_ns = (double)(end->time_ns - start->time_ns);
	if (job->backend->virtual_clock == NULL)
		measured->sums[SUM_CPU_NS] = window_cpu_ns(&job->window);
	if (job->setup.guard != NULL)
		measured->sums[SUM_OWNER_CHANGES] =
		    (double)(end->owner_changes - start->owner_changes);
	if (scenario_names_roles(&job->request.scenario))
		measured->first_role_threads = job->loop->workload.first_role_threads(threads);
	measured->may_sleep = job->lock->traits & LB_SLEEPS;
	measured->shares_reads = job->lock->reading != READS_EXCLUSIVELY;
	if (!scenario_has_readers(&job->request.scenario))
		return;
	measured->reads = measured->ops;
	for (uint32_t i = 0; i < threads; i++)
		measured->reads -=
		    (double)(mix_writes_in(job->window.thread_states[i]->mix, end->thread_ops[i]) -
			mix_writes_in(job->window.thread_states[i]->mix, start->thread_ops[i]));
	if (job->lock->reading == READS_OPTIMISTICALLY)
		measured->sums[SUM_RETRIES] = (double)(end->counters[THREAD_READ_RETRIES] -
		    start->counters[THREAD_READ_RETRIES]);
}

static const struct counters_record *
sum_counters(const struct job *job, struct arena *arena)
{
	struct counters_record *const sum = arena_keep(arena, new_array(struct counters_record, 1));

	sum->ops = (double)window_all_ops(&job->window);
	each_item (const struct job_thread, thread, job->threads, job->request.threads) {
		sum->switches += thread->switches;
		sum->cycles += thread->counters[CYCLES];
		sum->instructions += thread->counters[INSTRUCTIONS];
		sum->cache_misses += thread->counters[CACHE_MISSES];
	}
	return sum;
}

static void
fill_latencies(
    const struct job *job, bool all_stopped, struct measurement *measured, struct arena *arena)
{
	const uint32_t threads = job->request.threads;
	struct instrument **const ended =
	    arena_keep(arena, new_array(struct instrument *, threads));

	for (uint32_t i = 0; i < threads; i++)
		ended[i] = all_stopped ?
		    job->instruments[i] :
		    instrument_cut_short(job->instruments[i], &job->window, arena);
	const bool has_readers = scenario_has_readers(&job->request.scenario);
	const uint32_t first = job->loop->workload.first_role_threads(threads);

	measured->latency = instruments_latency(
	    ended, first, WRITING, job->setup.guard != NULL && !has_readers, arena);
	if (has_readers)
		measured->read_latency = instruments_latency(ended, threads, READING, false, arena);
	else if (first < threads)
		measured->read_latency = instruments_latency(
		    ended + first, threads - first, WRITING, job->setup.guard != NULL, arena);
}

static void
fill_stalls_and_backlog(const struct job *job, struct measurement *measured)
{
	uint64_t stalls = 0, slept_ns = 0;

	for (uint32_t i = 0; i < job->request.threads; i++) {
		const struct instrument *const instrument = job->instruments[i];

		stalls += instrument->stalls.count;
		slept_ns += instrument->stalls.slept_ns;
		measured->fell_behind |=
		    is_open_loop(instrument) && arrivals_fell_behind(&instrument->arrivals);
	}
	if (scenario_has_stalls(&job->request.scenario)) {
		measured->sums[SUM_STALLS] = (double)stalls;
		measured->sums[SUM_STALLED_NS] = (double)slept_ns;
	}
}

bool
job_fill_answer(const struct job *job, bool all_stopped, struct answer *answer, struct arena *arena,
    struct error *error)
{
	const struct work_setup *const failed = all_stopped ? failed_setup(job) : NULL;
	const enum instrument_kind kind = job->request.instrument;
	struct measurement *const measured = &answer->measured;

	if (failed != NULL && failed->outcome != SETUP_LOCK_FAILED)
		return fail_environment(error, "%s", failed->cause);
	answer->failure = failed != NULL ? failed->cause : find_violation(job, all_stopped);
	if (answer->failure != NULL) {
		/* A faulty lock may have corrupted this process. */
		answer->last = true;
		return true;
	}
	fill_counts(job, measured, arena);
	if (job->instruments != NULL)
		fill_stalls_and_backlog(job, measured);
	if (kind == INSTRUMENT_COUNTERS && all_stopped)
		measured->counters = sum_counters(job, arena);
	else if (kind == INSTRUMENT_PROFILE && all_stopped)
		measured->profile = instruments_profile(job->instruments, job->request.threads,
		    job_lock_kinds(job), scenario_has_readers(&job->request.scenario), arena);
	else if (kind == INSTRUMENT_LATENCY)
		fill_latencies(job, all_stopped, measured, arena);
	return true;
}
