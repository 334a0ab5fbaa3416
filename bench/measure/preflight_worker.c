/* The worker's half of preflight.c: times a workload's set-up and its warm-up. */
#include "measure/job.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "base/clock.h"

/* The speed is read over intervals that double, from this one up to about 1 s. */
static const uint64_t FIRST_INTERVAL_NS = 250 * NS_PER_US;
enum { FEWEST_INTERVALS = 9, MOST_INTERVALS = 13 };
/* The share of the final speed that counts as warm, and the gain that counts as still rising. */
static const double WARM_SHARE = 0.97, RISE = 1.1;
/* More page faults than this in an interval mean that new memory is still being touched. */
enum { FEW_FAULTS = 64 };
/* With so many operations in an interval, one more or less changes its speed by a tenth. */
enum { ENOUGH_OPS = 10 };
/* An interval waits at most this long for a CPU, which is about 10 time slices. */
static const uint64_t LONGEST_DELAY_NS = 40 * NS_PER_MS;

void
time_set_up_cost(struct job *job, struct answer *answer, struct arena *arena)
{
	struct thread_state **const thread_states =
	    arena_keep(arena, new_array(struct thread_state *, job->request.threads));
	const struct work_setup *const shared = &job->setup, *const own = &job->threads[0].setup;
	struct set_up_cost *const cost = &answer->set_up;

	/* The worker has only one thread, whose state stands in for all. */
	for (uint32_t i = 0; i < job->request.threads; i++)
		thread_states[i] = job->thread_pool->thread_states[0];
	const uint64_t start_ns = clock_ns();
	const bool has_shared = job_set_up(job, thread_states);
	const uint64_t shared_end_ns = clock_ns();

	if (!has_shared || !job_set_up_thread(job, 0, 0)) {
		answer->failure = SET_UP_FAILURE;
		answer->last = true;
		return;
	}
	const uint64_t own_end_ns = clock_ns();
	const size_t own_blocks = own->pool.block_count,
		     blocks = own_blocks + shared->pool.block_count;

	cost->shared_bytes = shared->pool.bytes;
	cost->own_bytes = own->pool.bytes;
	cost->makes_no_lock = job_makes_no_lock(job);
	job_free(job);
	const uint64_t undo_ns = clock_ns() - own_end_ns;

	cost->own_ns = own_end_ns - shared_end_ns;
	cost->own_undo_ns = undo_ns * own_blocks / MAX(blocks, 1);
	cost->shared_ns = shared_end_ns - start_ns + undo_ns - cost->own_undo_ns;
}

struct speed_reading {
	uint64_t time_ns, running_ns, ops, faults;
};

/*
 * A single thread shares our CPU, so its CPU time is exact, and other programs don't disturb it.
 * That of threads on other CPUs is only updated at the scheduler's ticks.
 */
static struct speed_reading
take_reading(const struct job *job)
{
	const uint64_t now_ns = clock_ns();
	const uint64_t running_ns = job->request.threads == 1 && job->thread_pool->pinned ?
	    clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - clock_read_ns(CLOCK_THREAD_CPUTIME_ID) :
	    now_ns;
	const uint64_t ops = window_all_ops(&job->window);
	struct rusage usage = {0};

	getrusage(RUSAGE_SELF, &usage);
	return (struct speed_reading){
	    now_ns, running_ns, ops, (uint64_t)(usage.ru_minflt + usage.ru_majflt)};
}

/* The speed between a reading and the one before it, counting one operation in progress. */
static double
speed_until(const struct speed_reading *reading)
{
	return (double)(reading->ops - reading[-1].ops + 1) /
	    MAX((double)reading->running_ns - (double)reading[-1].running_ns, 1);
}

/*
 * Waits for `length_ns`, or longer on a busy machine: an interval in which the threads hardly ran
 * would show no true speed. Operations count as running too, since a workload may sleep. Returns
 * whether the job has ended.
 */
static bool
run_interval(const struct job *job, struct speed_reading *reading, uint64_t length_ns)
{
	for (;;) {
		const bool has_ended = event_wait_for(&job->thread_pool->done, length_ns);

		*reading = take_reading(job);
		if (has_ended || reading->running_ns >= reading[-1].running_ns + length_ns / 2 ||
		    reading->ops - reading[-1].ops >= ENOUGH_OPS ||
		    reading->time_ns - reading[-1].time_ns >= length_ns + LONGEST_DELAY_NS)
			return has_ended;
	}
}

static bool
is_still_warming(const struct speed_reading *last)
{
	return last->faults - last[-1].faults > FEW_FAULTS ||
	    speed_until(last) > RISE * speed_until(last - 1);
}

/* The median of the last three intervals, since a shared host's speed comes and goes. */
static double
final_speed(const struct speed_reading *last)
{
	const double a = speed_until(last - 2), b = speed_until(last - 1), c = speed_until(last);

	return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

/*
 * The workload is warm after two intervals in a row at the final speed, since one may be luck. The
 * warm-up lasts until the first of them ends, which is about twice as long as was needed.
 */
static uint64_t
time_to_warm(const struct speed_reading *readings, size_t intervals)
{
	const double warm_speed = WARM_SHARE * final_speed(&readings[intervals]);
	size_t first = 1;

	while (first < intervals &&
	    (speed_until(&readings[first]) < warm_speed ||
		speed_until(&readings[first + 1]) < warm_speed))
		first++;
	return first > 1 ? readings[first].time_ns - readings[0].time_ns : 0;
}

void
time_warm_up(struct job *job, struct answer *answer)
{
	struct speed_reading readings[MOST_INTERVALS + 1];
	size_t intervals = 0;

	/* Either of these would hide the workload's own speed. */
	job->request.scenario.rate = NOT_SET;
	job->request.scenario.stall_ns = NOT_SET;
	/* The window never opens. */
	job->request.times.warm_up_ns = UINT64_MAX / 2;
	bool has_ended = !job_start(job);

	while (!has_ended && atomic_load(&job->window.arrived) < job->request.threads &&
	    !atomic_load(&job->window.closed))
		has_ended = event_wait_for(&job->thread_pool->done, FIRST_INTERVAL_NS / 2);
	readings[0] = take_reading(job);
	while (!has_ended && intervals < MOST_INTERVALS &&
	    (intervals < FEWEST_INTERVALS || is_still_warming(&readings[intervals]))) {
		has_ended =
		    run_interval(job, &readings[intervals + 1], FIRST_INTERVAL_NS << intervals);
		intervals++;
	}
	if (!has_ended)
		answer->warm_up_ns = time_to_warm(readings, intervals);
	/* Ending the process is quicker than waiting for the threads, and freeing their data. */
	answer->last = true;
}
