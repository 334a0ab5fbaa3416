/*
 * The open loop of --rate, as in wrk2. Each thread's operations fall due at the times of a Poisson
 * process, whether or not it has finished the earlier ones. So a delay counts against every
 * operation that it holds up, and not only against the one that was running.
 *
 * A sample covers exactly the arrivals that fall due within its window. Those left over from the
 * warm-up are dropped, and all threads go on after the window until the last has been served.
 */
#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "measure/host/system.h"
#include "measure/instrument_state.h"

/* If a spinning thread's clock jumps by more than this, the thread was off its CPU. */
static const uint64_t LONGEST_SPIN_STEP_NS = 50 * NS_PER_US;

/* The gaps of a Poisson process are exponential. */
static double
draw_gap_ns(struct arrivals *arrivals)
{
	const double uniform = (double)((random_next(&arrivals->random) >> 11) + 1) * 0x1p-53;

	return -log(uniform) * arrivals->mean_gap_ns;
}

void
arrivals_begin(struct arrivals *arrivals)
{
	arrivals->due_ns = (double)clock_ns();
	atomic_fetch_add(&arrivals->window->threads_with_arrivals, 1);
}

static void
add_idle_cpu(const struct arrivals *arrivals, uint64_t ns)
{
	_Atomic uint64_t *const sum = &arrivals->thread_state->idle_cpu_ns;

	atomic_store_explicit(
	    sum, atomic_load_explicit(sum, memory_order_relaxed) + ns, memory_order_relaxed);
}

/* Both of these return the time at which they end. */

static uint64_t
spin_until_due(const struct arrivals *arrivals, uint64_t now_ns)
{
	while ((double)now_ns < arrivals->due_ns) {
		const uint64_t step_ns = clock_ns() - now_ns;

		add_idle_cpu(arrivals, step_ns <= LONGEST_SPIN_STEP_NS ? step_ns : 0);
		now_ns += step_ns;
	}
	return now_ns;
}

static uint64_t
sleep_until_due(const struct arrivals *arrivals)
{
	const uint64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	system_sleep_until((uint64_t)ceil(arrivals->due_ns));
	add_idle_cpu(arrivals, clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
	return clock_ns();
}

static void
update_stage(struct arrivals *arrivals, struct window *window)
{
	if (arrivals->stage == WARMING_UP && atomic_load(&window->opened)) {
		arrivals->stage = COUNTING;
		/* Drop the warm-up's backlog. A Poisson process can restart at any time. */
		if (arrivals->due_ns < (double)window->start.time_ns)
			arrivals->due_ns = (double)window->start.time_ns + draw_gap_ns(arrivals);
	}
	if (arrivals->stage == COUNTING && atomic_load(&window->closed) &&
	    arrivals->due_ns >= (double)window->end.time_ns) {
		arrivals->stage = ALL_SERVED;
		atomic_fetch_sub(&window->threads_with_arrivals, 1);
	}
}

void
arrivals_step(struct arrivals *arrivals, struct histogram *waits)
{
	struct window *const window = arrivals->window;

	/* The window may have opened while this thread waited for the operation that just ended. */
	if (atomic_load(&window->opened) && arrivals->stage != ALL_SERVED &&
	    arrivals->due_ns >= (double)window->start.time_ns)
		histogram_add(waits, arrivals->waited_ns, 1);
	arrivals->due_ns += draw_gap_ns(arrivals);
	update_stage(arrivals, window);
	uint64_t now_ns = clock_ns();

	if ((double)now_ns < arrivals->due_ns) {
		if (arrivals->stage == COUNTING)
			arrivals->caught_up_ns = (uint64_t)arrivals->due_ns;
		now_ns =
		    arrivals->sleeps ? sleep_until_due(arrivals) : spin_until_due(arrivals, now_ns);
	}
	arrivals->waited_ns = (uint64_t)fmax((double)now_ns - arrivals->due_ns, 0);
}

/* There may be billions, so they are added in equal parts and not drawn one by one. */
void
arrivals_add_unserved(const struct arrivals *arrivals, struct histogram *waits)
{
	enum { MOST_PARTS = 256 };
	const struct window *const window = arrivals->window;
	const double first_ns = fmax(arrivals->due_ns, (double)window->start.time_ns);
	const double span_ns = (double)window->end.time_ns - first_ns;

	if (arrivals->stage == ALL_SERVED || span_ns <= 0)
		return;
	const uint64_t count = 1 + (uint64_t)(span_ns / arrivals->mean_gap_ns);
	const uint64_t parts = MIN(count, MOST_PARTS);
	const double longest_ns = (double)clock_ns() - first_ns;

	for (uint64_t i = 0; i < parts; i++)
		histogram_add(waits, (uint64_t)(longest_ns - span_ns * (double)i / (double)parts),
		    count * (i + 1) / parts - count * i / parts);
}

/*
 * A queue that keeps up empties again and again, and one that can't soon never does. At exactly
 * 100% load, the chance that it empties in the second half of a window is 1/2, whatever its length.
 */
bool
arrivals_fell_behind(const struct arrivals *arrivals)
{
	const struct window *const window = arrivals->window;

	return arrivals->caught_up_ns < window->start.time_ns / 2 + window->end.time_ns / 2;
}
