#include "worker/answer.h"

#include "workloads/support/guard.h"

/* Threads may still be running, so this reads the guard without the lock, and allows for that. */
static bool __attribute__((no_sanitize("thread"))) guard_agrees(const struct job *job, bool drained)
{
	const volatile struct guard *const guard = job->setup.guard;
	const uint64_t slack = drained ? 0 : 2 * (uint64_t)job->request.threads;
	const uint64_t ops_before = window_all_ops(&job->window);
	const uint64_t counted = guard->mark >> GUARD_OWNER_BITS;

	return !guard->breached && counted + slack >= ops_before &&
	    counted <= window_all_ops(&job->window) + slack;
}

static bool
exclusion_held(const struct job *job, bool drained)
{
	if (job->shared == NULL)
		return true;
	return (job->setup.guard == NULL || guard_agrees(job, drained)) &&
	    (!drained || job->loop->check(job->shared, window_all_ops(&job->window)));
}

static const struct work_setup *
failed_setup(const struct job *job)
{
	for (uint32_t i = 0; i < job->request.threads; i++)
		if (job->parts[i].setup.outcome != SETUP_OK)
			return &job->parts[i].setup;
	return job->setup.outcome != SETUP_OK ? &job->setup : NULL;
}

static void
put_counts(const struct job *job, struct measurement *measured, struct arena *arena)
{
	const struct snapshot *const start = &job->window.start, *const end = &job->window.end;
	const uint32_t threads = job->request.threads;

	measured->thread_ops =
	    (struct numbers){arena_keep(arena, new_array(uint64_t, threads)), threads};
	for (uint32_t i = 0; i < threads; i++)
		measured->thread_ops.items[i] = end->thread_ops[i] - start->thread_ops[i];
	measured->ops = (double)(end->ops - start->ops);
	measured->wall_ns = (double)(end->time_ns - start->time_ns);
	if (job->setup.guard != NULL)
		measured->owner_changes = (double)(end->owner_changes - start->owner_changes);
}

static const struct counters_record *
sum_counters(const struct job *job, struct arena *arena)
{
	struct counters_record *const sum = arena_keep(arena, new_array(struct counters_record, 1));

	sum->ops = (double)window_all_ops(&job->window);
	for (const struct part *part = job->parts; part < job->parts + job->request.threads;
	     part++) {
		sum->switches += part->switches;
		sum->cycles += part->counters[CYCLES];
		sum->instructions += part->counters[INSTRUCTIONS];
		sum->cache_misses += part->counters[CACHE_MISSES];
	}
	return sum;
}

static const struct latency_record *
sum_latencies(const struct job *job, bool drained, struct arena *arena)
{
	const uint32_t threads = job->request.threads;
	struct instrument **const ended =
	    arena_keep(arena, new_array(struct instrument *, threads));

	for (uint32_t i = 0; i < threads; i++)
		ended[i] = drained ? job->instruments[i] :
				     instrument_cut_short(job->instruments[i], &job->window, arena);
	return instruments_latency(ended, threads, job->setup.guard != NULL, arena);
}

bool
job_answer(const struct job *job, bool drained, struct answer *answer, struct arena *arena,
    struct error *error)
{
	const struct work_setup *const failed = drained ? failed_setup(job) : NULL;
	const enum instrument_kind kind = job->request.instrument;
	struct measurement *const measured = &answer->measured;

	if (failed != NULL && failed->outcome != SETUP_LOCK_FAILED)
		return fail_environment(error, "%s", failed->cause);
	if (failed != NULL || !exclusion_held(job, drained)) {
		answer->failure = failed != NULL ? failed->cause : "broke mutual exclusion";
		return answer->last = true;
	}
	put_counts(job, measured, arena);
	if (kind == INSTRUMENT_COUNTERS && drained)
		measured->counters = sum_counters(job, arena);
	else if (kind == INSTRUMENT_PROFILE && drained)
		measured->profile = instruments_profile(
		    job->instruments, job->request.threads, job_lock_kinds(job), arena);
	else if (kind == INSTRUMENT_LATENCY)
		measured->latency = sum_latencies(job, drained, arena);
	return true;
}
