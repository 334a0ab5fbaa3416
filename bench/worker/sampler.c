/* Sees a job through, checks it, and writes down what happened. */
#include "worker/sampler.h"

#include <math.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/alloc.h"
#include "machine/clock.h"
#include "worker/answer.h"

/* Until a sample is this late we sleep, as waking would preempt thread 0. */
static const uint64_t OVERDUE_NS = 50 * NS_PER_MS;
static const uint64_t TICK_NS = 20 * NS_PER_MS;
/* Oversubscribed FIFO waiters leave at one a time slice. We wait no longer for them. */
static const uint64_t DRAIN_NS = 100 * NS_PER_MS;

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

void
watch_for_suspension(void)
{
	struct sigaction action = {.sa_handler = note_resumption, .sa_flags = SA_RESTART};

	sigemptyset(&action.sa_mask);
	sigaction(SIGCONT, &action, NULL);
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

/* False if the window is complete, but threads are still queueing to leave. */
static bool
await_finish(struct job *job)
{
	struct window *const window = &job->window;
	uint64_t wait_ns = window->times.warm_up_ns + window->times.most_ns + OVERDUE_NS;
	uint64_t last_progress = 0;

	for (; !event_wait_for(&job->team->done, wait_ns); wait_ns = TICK_NS) {
		const uint64_t now_ns = clock_ns();
		const uint64_t progress = window_all_ops(window) + atomic_load(&window->arrived) +
		    atomic_load(&job->finished);

		/* Threads deep in a batch may not look at the clock for a long time. */
		window_tick(window, now_ns);
		if (progress == last_progress)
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

static void
put_probe(const struct job *job, enum probe_moment moment, const char *key, json_t *answer)
{
	double sum_ns = 0;

	for (uint32_t pair = 0; pair < job->probe_pairs; pair++)
		sum_ns += job->probes_ns[moment][pair];
	if (sum_ns > 0)
		json_put_number(answer, key, round(10 * sum_ns / job->probe_pairs) / 10);
}

static void
put_parts(const struct job *job, json_t *answer)
{
	const uint32_t threads = job->request.threads;
	double lost_ns = 0, worst_lost_ns = 0, hold_ns = 0, think_ns = 0;
	uint64_t elapsed_ns = 0;

	for (uint32_t i = 0; i < threads; i++) {
		elapsed_ns += job->parts[i].elapsed_ns;
		lost_ns += job->parts[i].lost_ns;
		worst_lost_ns = fmax(worst_lost_ns, job->parts[i].lost_ns);
		hold_ns += job->parts[i].hold_ns / threads;
		think_ns += job->parts[i].think_ns / threads;
	}
	json_put_count(answer, "thread_ns", elapsed_ns);
	/* Oversubscribed threads preempt each other by request. */
	if (!is_oversubscribed(job) && !isnan(lost_ns)) {
		json_put_count(answer, "lost_ns", (uint64_t)lost_ns);
		json_put_count(answer, "worst_lost_ns", (uint64_t)worst_lost_ns);
	}
	if (hold_ns > 0)
		json_put_number(answer, "hold_achieved_ns", round(10 * hold_ns) / 10);
	if (think_ns > 0)
		json_put_number(answer, "think_achieved_ns", round(10 * think_ns) / 10);
}

static void
put_conditions(const struct job *job, bool drained, struct process_usage before, json_t *answer)
{
	const struct process_usage after = process_usage();

	json_put_count(answer, "code_offset", job->code_offset);
	if (job->code_offset_count > 0 &&
	    job->code_offset_count < FETCH_LINE_BYTES / CODE_OFFSET_STEP)
		json_put_count(answer, "code_offsets", job->code_offset_count);
	put_probe(job, PROBE_BEFORE, "probe_before_ns", answer);
	if (drained) {
		put_probe(job, PROBE_AFTER, "probe_after_ns", answer);
		put_parts(job, answer);
	} else {
		json_object_set_new(answer, "snapshot", json_true());
	}
	if (after.resumptions != before.resumptions)
		json_object_set_new(answer, "suspended", json_true());
	json_put_count(answer, "real_ns", after.real_ns - before.real_ns);
	json_put_count(answer, "user_ns", after.user_ns - before.user_ns);
	json_put_count(answer, "system_ns", after.system_ns - before.system_ns);
	json_put_count(answer, "switches", after.switches - before.switches);
}

json_t *
take_sample(struct team *team, const struct request *request, struct error *error)
{
	/* Static, since threads that haven't drained still use it after we return. */
	static struct job job;

	if (!job_prepare(&job, team, request, error))
		return NULL;
	const struct process_usage before = process_usage();
	const bool drained = !job_start(&job) || await_finish(&job);
	json_t *const answer = job_answer(&job, drained, error);

	if (json_object_get(answer, "ops") == NULL)
		return answer;
	put_conditions(&job, drained, before, answer);
	if (drained)
		job_free(&job);
	else
		json_object_set_new(answer, "last", json_true());
	return answer;
}
