/* Takes one sample on real threads: starts the job, waits for it, and notes its conditions. */
#include "measure/job.h"

#include <math.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/clock.h"

/* The main thread sleeps until a sample is this late, since waking would preempt thread 0. */
static const uint64_t OVERDUE_NS = 50 * NS_PER_MS;
/* A probe needs two CPUs at once, so it can take seconds in a guest whose host is short of CPUs. */
static const uint64_t LONGEST_PROBES_NS = 120 * NS_PER_S;
static const uint64_t TICK_NS = 20 * NS_PER_MS;
/*
 * How long to wait for threads to stop after the window closes. With more threads than CPUs, only
 * one of a FIFO lock's waiters may leave in each time slice.
 */
static const uint64_t DRAIN_NS = 25 * TIME_SLICE_NS;

struct process_usage {
	uint64_t real_ns, user_ns, system_ns, switches;
	unsigned resumptions;
};

static atomic_uint resumptions;

static void
note_resumption(int number)
{
	(void)number;
	atomic_fetch_add(&resumptions, 1);
}

bool
sampler_start(struct worker *worker, uint32_t threads, struct error *error)
{
	struct sigaction action = {.sa_handler = note_resumption, .sa_flags = SA_RESTART};

	/* A sample that Ctrl-Z interrupts must be marked, or it would look like a slow lock. */
	sigemptyset(&action.sa_mask);
	sigaction(SIGCONT, &action, NULL);
	return topology_load(&worker->topology, NULL, error) &&
	    thread_pool_start(&worker->thread_pool, &worker->topology, threads, worker->cpus,
		worker->cpu_count, error);
}

static struct process_usage
process_usage(void)
{
	struct rusage usage = {0};

	getrusage(RUSAGE_SELF, &usage);
	return (struct process_usage){clock_ns(), timeval_ns(usage.ru_utime),
	    timeval_ns(usage.ru_stime), (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw),
	    atomic_load(&resumptions)};
}

static bool
is_oversubscribed(const struct job *job)
{
	return job->request.threads > job->request.cpu_count;
}

/* Whether the threads are timing cache lines, before or after the loop. No lock is in use then. */
static bool
is_probing(const struct job *job)
{
	return atomic_load(&job->probed) < 2 * (uint64_t)job->probe_pairs ||
	    atomic_load(&job->stopped) == job->request.threads;
}

/* False if the window is complete, but threads are still queueing to leave. */
static bool
await_finish(struct job *job)
{
	struct window *const window = &job->window;
	uint64_t wait_ns =
	    job->request.set_up_ns + window->times.warm_up_ns + window->times.most_ns + OVERDUE_NS;
	const uint64_t probe_deadline_ns = clock_ns() + wait_ns + LONGEST_PROBES_NS;
	uint64_t last_progress = 0;

	for (; !event_wait_for(&job->thread_pool->done, wait_ns); wait_ns = TICK_NS) {
		const uint64_t now_ns = clock_ns();
		const uint64_t progress = window_all_ops(window) + atomic_load(&window->arrived) +
		    atomic_load(&job->stopped) + atomic_load(&job->finished);

		/* Threads deep in a batch may not look at the clock for a long time. */
		window_tick(window, now_ns);
		if (progress == last_progress && !(is_probing(job) && now_ns < probe_deadline_ns))
			continue;
		if (is_oversubscribed(job) && last_progress > 0 && atomic_load(&window->closed) &&
		    window->end.ops > 0 && now_ns > window->end.time_ns + DRAIN_NS &&
		    atomic_load(&job->stopped) < job->request.threads)
			return false;
		last_progress = progress;
		report_progress();
	}
	return true;
}

static double
round_to_tenths(double ns)
{
	return ns > 0 ? round(10 * ns) / 10 : NAN;
}

static double
mean_probe_ns(const struct job *job, enum probe_moment moment)
{
	double sum_ns = 0;

	for (uint32_t pair = 0; pair < job->probe_pairs; pair++)
		sum_ns += job->probes_ns[moment][pair] / job->probe_pairs;
	return round_to_tenths(sum_ns);
}

static void
fill_thread_figures(const struct job *job, struct measurement *measured)
{
	const uint32_t threads = job->request.threads;
	double lost_ns = 0, worst_lost_ns = 0, hold_ns = 0, think_ns = 0;
	uint64_t elapsed_ns = 0;

	for (uint32_t i = 0; i < threads; i++) {
		elapsed_ns += job->threads[i].elapsed_ns;
		lost_ns += job->threads[i].lost_ns;
		worst_lost_ns = fmax(worst_lost_ns, job->threads[i].lost_ns);
		hold_ns += job->threads[i].hold_ns / threads;
		think_ns += job->threads[i].think_ns / threads;
	}
	measured->thread_ns = (double)elapsed_ns;
	/* Oversubscribed threads preempt each other on purpose, so that is no lost time. */
	if (!is_oversubscribed(job) && !isnan(lost_ns)) {
		measured->lost_ns = lost_ns;
		measured->worst_lost_ns = worst_lost_ns;
	}
	measured->hold_achieved_ns = round_to_tenths(hold_ns);
	measured->think_achieved_ns = round_to_tenths(think_ns);
	measured->probe_after_ns = mean_probe_ns(job, PROBE_AFTER);
}

static void
fill_conditions(const struct job *job, struct process_usage before, struct measurement *measured)
{
	const struct process_usage after = process_usage();

	measured->code_offset = job->code_offset;
	if (job->code_offset_count > 0 &&
	    job->code_offset_count < FETCH_LINE_BYTES / CODE_OFFSET_STEP)
		measured->code_offset_count = job->code_offset_count;
	measured->probe_before_ns = mean_probe_ns(job, PROBE_BEFORE);
	measured->suspended = after.resumptions != before.resumptions;
	measured->sums[SUM_REAL_NS] = (double)(after.real_ns - before.real_ns);
	measured->sums[SUM_USER_NS] = (double)(after.user_ns - before.user_ns);
	measured->sums[SUM_SYSTEM_NS] = (double)(after.system_ns - before.system_ns);
	measured->switches = (double)(after.switches - before.switches);
}

static bool
take_sample(struct job *job, struct answer *answer, struct arena *arena, struct error *error)
{
	const struct process_usage before = process_usage();
	const bool all_stopped = !job_start(job) || await_finish(job);

	if (!job_fill_answer(job, all_stopped, answer, arena, error))
		return false;
	if (answer->failure != NULL)
		return true;
	fill_conditions(job, before, &answer->measured);
	answer->measured.snapshot = !all_stopped;
	/* Only the end of the process gets rid of threads that are still queueing. */
	answer->last = !all_stopped;
	if (all_stopped) {
		fill_thread_figures(job, &answer->measured);
		job_free(job);
	}
	return true;
}

bool
sampler_serve(struct worker *worker, const struct request *request, struct answer *answer,
    struct error *error)
{
	/* Static, since threads that haven't stopped still use it after we return. */
	static struct job job;

	if (!job_prepare(&job, worker, request, error))
		return false;
	if (request->kind == REQUEST_SAMPLE)
		return take_sample(&job, answer, &worker->arena, error);
	if (request->kind == REQUEST_SET_UP_COST)
		time_set_up_cost(&job, answer, &worker->arena);
	else
		time_warm_up(&job, answer);
	return true;
}
