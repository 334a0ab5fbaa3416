/* The stalls of --stall: now and then a thread sleeps while it holds the lock. */
#include <sys/param.h>

#include "base/clock.h"
#include "measure/host/system.h"
#include "measure/instrument_state.h"

/* A thread that takes longer than this to get back on its CPU was kept off it by another. */
static const uint64_t LONGEST_WAKING_NS = 20 * NS_PER_US;

static void
stall(struct stalls *stalls)
{
	const uint64_t start_ns = clock_ns();

	system_sleep_until(start_ns + stalls->length_ns);
	const uint64_t slept_ns = clock_ns() - start_ns;

	stalls->count++;
	stalls->slept_ns += slept_ns;
	stalls->waking_ns += MIN(slept_ns - stalls->length_ns, LONGEST_WAKING_NS);
}

/* Exactly one in each run stalls. A separate draw for each hold would make ops/s far noisier. */
void
stalls_note_hold(struct stalls *stalls)
{
	if (stalls->length_ns == 0)
		return;
	if (stalls->place == 0)
		stalls->stall_place = random_below(&stalls->random, stalls->every);
	if (stalls->place == stalls->stall_place)
		stall(stalls);
	if (++stalls->place == stalls->every)
		stalls->place = 0;
}
