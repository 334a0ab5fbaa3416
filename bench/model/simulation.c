/* Takes one sample on a simulated machine, and repeats it with other costs to get its band. */
#include <math.h>
#include <string.h>

#include "measure/job.h"
#include "model/simulator.h"

/* The time of the loop's own instructions. It is an estimate, not fitted to measurements. */
static const uint64_t LOOP_NS = 1;
/* A window has at least so many operations for each thread. A warm-up is a fifth of a window. */
enum { OPS_PER_THREAD = 20, WARM_UP_DIVISOR = 5 };
/* With many threads this total is enough, since a figure's noise depends on the total. */
enum { ENOUGH_ACQUISITIONS = 1200 };
/* A window also spans 20 of the lock's longest pauses, but need not exceed 20 ms for that. */
static const double PAUSES_A_WINDOW = 20, LONGEST_FOR_PAUSES_NS = 20e6;
/* A what-if repeats the sample with other costs. It only sets a band's width, so it is shorter. */
static const double WHAT_IF_LENGTH = 0.2;
enum { USUAL_COSTS = WHAT_IF_COUNT };
/* The spread where no cost matters, since clock rates vary and SMT siblings slow each other. */
static const double UNTIMED_SPREAD = 0.1;
/* How a real kernel schedules sleepers moves a figure by this much, whatever its calls cost. */
static const double SLEEPING_SPREAD = 0.5;
/* Threads that started at once would queue by cluster, and a FIFO lock would keep that order. */
enum { MEAN_START_GAP_NS = 1000 };

struct checkpoint {
	double time_ns;
	uint64_t ops;
	struct model_counts counts;
};

static struct {
	struct job job;
	uint64_t ops;
	uint32_t started_threads;
	double length; /* of its window, where 1 is the usual length */
	struct checkpoint all_started, latest, opened, closed;
} sample;

/* The work of the request's simulations so far and in all, in the units of weight_of(). */
static struct {
	double done, whole;
} request_progress;

/* How many of this sample's windows fit between two checkpoints. */
static double
windows_between(struct checkpoint from, struct checkpoint to)
{
	const struct window *const window = &sample.job.window;
	const double ops = (double)(to.ops - from.ops), threads = window->threads;
	const double acquisitions =
	    fmax(ops, (double)(to.counts.acquisitions - from.counts.acquisitions));
	const double least_ns = fmax((double)window->times.least_ns,
	    fmin(PAUSES_A_WINDOW * to.counts.longest_pause_ns, LONGEST_FOR_PAUSES_NS));

	return fmin((to.time_ns - from.time_ns) / least_ns,
		   fmin(ops / (OPS_PER_THREAD * threads),
		       acquisitions / fmin(LEAST_OPS_PER_THREAD * threads, ENOUGH_ACQUISITIONS))) /
	    sample.length;
}

/* A simulation's relative cost. The warm-up takes the same time, however short the window is. */
static double
weight_of(double length)
{
	return length + 1.0 / WARM_UP_DIVISOR;
}

/* Progress is counted in the simulator's steps, whose rate is steady once all threads run. */
static void
report_share(void)
{
	const double steps = (double)simulation.counts.steps;
	const double steps_to_start = (double)sample.all_started.counts.steps;
	const double done = windows_between(sample.all_started, sample.latest) * sample.length /
	    weight_of(sample.length);
	struct answer answer = answer_new();
	const double share = sample.started_threads == sample.job.window.threads && done > 0 ?
	    fmin(steps / (steps_to_start + (steps - steps_to_start) / done), 1) :
	    0;

	answer.progress = true;
	answer.share =
	    (request_progress.done + share * weight_of(sample.length)) / request_progress.whole;
	answer_send(&answer);
}

bool
window_poll_simulated(struct thread_state *thread_state)
{
	struct window *const window = thread_state->window;

	model_delay(LOOP_NS);
	const double time_ns = simulator_catch_up();
	const struct checkpoint now = {time_ns, ++sample.ops, simulation.counts};

	sample.latest = now;
	if (sample.started_threads < window->threads) {
		sample.all_started = now;
	} else if (!window->opened &&
	    windows_between(sample.all_started, now) * sample.length * WARM_UP_DIVISOR >= 1) {
		window_read_counts(window, &window->start);
		window->start.time_ns = (uint64_t)llround(time_ns);
		window->opened = true;
		sample.opened = now;
	} else if (window->opened && !window->closed && windows_between(sample.opened, now) >= 1) {
		window_read_counts(window, &window->end);
		window->end.time_ns = (uint64_t)llround(time_ns);
		window->closed = true;
		sample.closed = now;
	}
	return !window->closed;
}

static void
run_thread(uint32_t thread)
{
	struct job *const job = &sample.job;
	struct thread_state *const thread_state = job->window.thread_states[thread];

	thread_state->window = &job->window;
	model_delay(
	    random_below(&thread_state->pace.random, MEAN_START_GAP_NS * job->window.threads));
	simulator_catch_up();
	sample.started_threads++;
	instrument_begin(thread_state->instrument);
	job->loop->run(thread_state);
	instrument_end(thread_state->instrument);
}

static void
fill_traffic(struct measurement *measured)
{
	const struct model_counts *const from = &sample.opened.counts,
					 *const to = &sample.closed.counts;

	measured->acquisitions = (double)(to->acquisitions - from->acquisitions);
	measured->lock_transfers =
	    (double)(to->transfers[LOCK_TRAFFIC] - from->transfers[LOCK_TRAFFIC]);
	measured->data_transfers =
	    (double)(to->transfers[DATA_TRAFFIC] - from->transfers[DATA_TRAFFIC]);
	measured->model_steps = (double)simulation.counts.steps;
	measured->may_sleep |= to->sleeps > 0;
}

static bool
run_job(struct answer *answer, struct arena *arena, struct error *error)
{
	struct job *const job = &sample.job;
	const uint32_t threads = simulation.thread_count;
	struct thread_state *const states = arena_keep(
	    &simulation.arena, alloc_aligned_zeroed(ISOLATION_BYTES, threads * sizeof(*states)));
	struct thread_state **const thread_states =
	    new_for_simulation(struct thread_state *, threads);

	for (uint32_t i = 0; i < threads; i++)
		thread_states[i] = &states[i];
	bool ready = job_set_up(job, thread_states);

	for (uint32_t i = 0; ready && i < threads; i++)
		ready =
		    job_set_up_thread(job, i, simulation.machine->cpus[simulation.cpus[i]].node);
	if (ready && job_makes_no_lock(job))
		return fail_input(error,
		    "the model can't run %s: it makes no lock, and the model doesn't see a "
		    "workload's own atomics; use 'lockbench run'",
		    job->request.scenario.workload);
	if (ready)
		simulator_run();
	if (simulation.ending == ENDED_HUNG) {
		answer->failure = "hung";
		answer->last = true;
		return true;
	}
	if (simulation.ending == ENDED_IN_ERROR ||
	    !job_fill_answer(job, true, answer, arena, error))
		return false;
	if (answer->failure == NULL) {
		fill_traffic(&answer->measured);
		job_free(job);
	}
	return true;
}

/* `what_if` picks a set of other costs, or is USUAL_COSTS. */
static bool
simulate_once(struct worker *worker, const struct request *request, size_t what_if,
    struct answer *answer, struct error *error)
{
	const struct model_machine *const machine = worker->backend->machine;

	memset(&sample, 0, sizeof(sample));
	sample.length = what_if == USUAL_COSTS ? 1 : WHAT_IF_LENGTH;
	if (!job_prepare(&sample.job, worker, request, error))
		return false;
	simulation = (struct simulation){.machine = machine,
	    .costs = machine->costs,
	    .latency_scale = 1,
	    .cpus = worker->cpus,
	    .thread_count = request->threads,
	    .random = random_stream(request->seed, UINT64_MAX),
	    .work = run_thread,
	    .on_progress = report_share,
	    .error = error};
	if (what_if != USUAL_COSTS)
		simulation.costs =
		    costs_what_if(&machine->costs, what_if, &simulation.latency_scale);
	simulator_begin();
	const bool ok = run_job(answer, &worker->arena, error);

	simulator_end();
	request_progress.done += weight_of(sample.length);
	return ok;
}

/*
 * An unfair lock may offset slower transfers by changing owner less often, so that the what-ifs
 * barely move it. But all time that the workload's delays don't explain rests on the model's
 * costs, so that share of the time sets a lower limit on the spread. If threads slept, the lock
 * may also stand idle while one wakes, so only their time away from the lock is certain.
 */
static double
least_spread(const struct request *request)
{
	const double wall_ns = sample.closed.time_ns - sample.opened.time_ns;
	const double delays_ns = sample.closed.counts.delays_ns - sample.opened.counts.delays_ns;
	const double thinking_ns =
	    (double)(request->scenario.think_ns * (sample.closed.ops - sample.opened.ops));
	const double explained =
	    fmax(delays_ns - thinking_ns, delays_ns / request->threads) / wall_ns;
	const bool slept = sample.closed.counts.sleeps > sample.opened.counts.sleeps;

	return fmax((1 - explained) * log(simulation.costs.transfer_doubt),
	    slept ? (1 - thinking_ns / request->threads / wall_ns) * SLEEPING_SPREAD : 0);
}

bool
simulate_sample(struct worker *worker, const struct request *request, struct answer *answer,
    struct error *error)
{
	const size_t what_ifs = request->instrument == INSTRUMENT_NONE ? WHAT_IF_COUNT : 0;
	struct measurement *const usual = &answer->measured;
	double squares = 0;

	request_progress.done = 0;
	request_progress.whole = weight_of(1) + (double)what_ifs * weight_of(WHAT_IF_LENGTH);
	if (!simulate_once(worker, request, USUAL_COSTS, answer, error))
		return false;
	/* It has no effect here, but every sample records one. */
	usual->code_offset = request->code_offset;
	const double least = least_spread(request);

	for (size_t i = 0; i < what_ifs && answer->failure == NULL; i++) {
		struct answer what_if = answer_new();

		if (!simulate_once(worker, request, i, &what_if, error))
			return false;
		if (what_if.failure != NULL || what_if.finding != NULL) {
			*answer = what_if;
			break;
		}
		squares += pow(log(what_if.measured.ops / what_if.measured.wall_ns *
				   usual->wall_ns / usual->ops),
		    2);
		usual->model_steps += what_if.measured.model_steps;
		usual->cost_spread =
		    hypot(fmax(sqrt(squares / (double)(i + 1)), least), UNTIMED_SPREAD);
	}
	return true;
}
