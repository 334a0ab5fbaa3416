#include "worker/simulation.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "model/simulator.h"
#include "worker/answer.h"

/* Not fitted: the loop's own instructions. */
static const uint64_t LOOP_NS = 1;
/* A window holds at least this many operations a thread, and a warm-up is this much shorter. */
enum { OPS_PER_THREAD = 20, WARM_UP_DIVISOR = 5 };
/* Threads that started at once would queue by cluster, and a FIFO lock would keep that order. */
enum { MEAN_START_GAP_NS = 1000 };

struct mark {
	double time_ns;
	uint64_t ops;
	struct model_counts counts;
};

static struct {
	struct job job;
	uint64_t ops;
	uint32_t started_threads;
	struct mark all_started, latest, opened, closed;
} sample;

static bool
is_long_enough(struct mark from, struct mark to, uint64_t divisor)
{
	const struct window *const window = &sample.job.window;
	const uint64_t ops = (to.ops - from.ops) * divisor;
	const uint64_t turns = (to.counts.acquisitions - from.counts.acquisitions) * divisor;

	return (to.time_ns - from.time_ns) * (double)divisor >= (double)window->times.least_ns &&
	    ops >= (uint64_t)OPS_PER_THREAD * window->threads &&
	    (ops > turns ? ops : turns) >= (uint64_t)TURNS_PER_THREAD * window->threads;
}

/* The same three demands, as a share of a window. */
static double
windows_between(struct mark from, struct mark to)
{
	const struct window *const window = &sample.job.window;
	const double ops = (double)(to.ops - from.ops);
	const double turns = fmax(ops, (double)(to.counts.acquisitions - from.counts.acquisitions));

	return fmin((to.time_ns - from.time_ns) / (double)window->times.least_ns,
	    fmin(ops / OPS_PER_THREAD, turns / TURNS_PER_THREAD) / window->threads);
}

/* In the simulator's steps, which go at a steady rate once all threads have started. */
static void
report_share(void)
{
	const double steps = (double)simulator_counts().steps;
	const double steps_to_start = (double)sample.all_started.counts.steps;
	const double done =
	    windows_between(sample.all_started, sample.latest) / (1 + 1.0 / WARM_UP_DIVISOR);
	struct answer answer = answer_new();

	answer.progress = true;
	if (sample.started_threads == sample.job.window.threads && done > 0)
		answer.share = fmin(steps / (steps_to_start + (steps - steps_to_start) / done), 1);
	answer_send(&answer);
}

bool
window_poll_simulated(struct seat *seat)
{
	struct window *const window = seat->window;

	model_delay(LOOP_NS);
	const double time_ns = simulator_catch_up();
	const struct mark now = {time_ns, ++sample.ops, simulator_counts()};

	sample.latest = now;
	if (sample.started_threads < window->threads) {
		sample.all_started = now;
	} else if (!window->opened && is_long_enough(sample.all_started, now, WARM_UP_DIVISOR)) {
		window_read_counts(window, &window->start);
		window->start.time_ns = (uint64_t)llround(time_ns);
		window->opened = true;
		sample.opened = now;
	} else if (window->opened && !window->closed && is_long_enough(sample.opened, now, 1)) {
		window_read_counts(window, &window->end);
		window->end.time_ns = (uint64_t)llround(time_ns);
		window->closed = true;
		sample.closed = now;
	}
	return !window->closed;
}

static void
work(uint32_t thread)
{
	struct job *const job = &sample.job;
	struct seat *const seat = job->window.seats[thread];

	seat->window = &job->window;
	model_delay(random_below(&seat->pace.random, MEAN_START_GAP_NS * job->window.threads));
	simulator_catch_up();
	sample.started_threads++;
	instrument_begin(seat->instrument);
	job->loop->run(seat);
	instrument_end(seat->instrument);
}

static void
put_traffic(struct measurement *measured)
{
	const struct model_counts *const from = &sample.opened.counts,
					 *const to = &sample.closed.counts;

	measured->acquisitions = (double)(to->acquisitions - from->acquisitions);
	measured->lock_transfers =
	    (double)(to->transfers[LOCK_TRAFFIC] - from->transfers[LOCK_TRAFFIC]);
	measured->data_transfers =
	    (double)(to->transfers[DATA_TRAFFIC] - from->transfers[DATA_TRAFFIC]);
	measured->model_steps = (double)simulator_counts().steps;
}

static bool
answer_after(enum ending ending, struct answer *answer, struct arena *arena, struct error *error)
{
	if (ending == ENDED_HUNG) {
		answer->failure = "hung";
		return answer->last = true;
	}
	if (ending == ENDED_ASLEEP)
		return fail_input(
		    error, "%s: the model can't run a lock that sleeps", sample.job.request.lock);
	if (ending == ENDED_REFUSED)
		return fail_input(error, "the model can't run %s: %s", simulator_refusal().lock,
		    simulator_refusal().cause);
	if (ending == ENDED_WITHOUT_STACKS)
		return fail_environment(
		    error, "cannot make stacks for the simulated threads: %s", strerror(errno));
	if (!job_answer(&sample.job, true, answer, arena, error))
		return false;
	if (answer->failure == NULL) {
		put_traffic(&answer->measured);
		job_free(&sample.job);
	}
	return true;
}

bool
simulate_sample(const struct model_machine *machine, const uint32_t *cpus,
    const struct request *request, struct answer *answer, struct arena *arena, struct error *error)
{
	const uint32_t threads = request->threads;

	memset(&sample, 0, sizeof(sample));
	if (!job_prepare(&sample.job, NULL, request, error))
		return false;
	struct seat *const room = alloc_aligned_zeroed(ISOLATION_BYTES, threads * sizeof(*room));
	struct seat **const seats = new_array(struct seat *, threads);

	for (uint32_t i = 0; i < threads; i++)
		seats[i] = &room[i];
	simulator_begin(
	    &(struct simulation){machine, cpus, threads, request->seed, work, report_share});
	bool ready = job_set_up(&sample.job, seats);

	for (uint32_t i = 0; ready && i < threads; i++)
		ready = job_take_seat(&sample.job, i, machine->cpus[cpus[i]].cpu.node);
	const bool ok = answer_after(ready ? simulator_run() : ENDED_WELL, answer, arena, error);

	simulator_end();
	free(seats);
	free(room);
	return ok;
}
