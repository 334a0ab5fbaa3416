#include "workloads/support/pace.h"

#include <math.h>
#include <sys/param.h>

#include "machine/clock.h"

/* About 5 us a try: long against the clock's step, and short against a window. */
enum { TRIAL_SPINS = 4096, TRIES = 3 };

double
pace_measure_ns(uint32_t spins)
{
	if (spins == 0)
		return 0;
	const uint32_t length = MIN(spins, TRIAL_SPINS), repeats = TRIAL_SPINS / length;
	struct pace pace = {0};
	uint64_t best_ns = UINT64_MAX, clock_cost_ns = UINT64_MAX;

	for (int try = 0; try < TRIES; try++) {
		const uint64_t before = clock_ns(), start = clock_ns();

		for (uint32_t i = 0; i < repeats; i++)
			pace_spin(&pace, length);
		const uint64_t end = clock_ns();

		best_ns = MIN(best_ns, end - start);
		clock_cost_ns = MIN(clock_cost_ns, start - before);
	}
	return fmax((double)best_ns - (double)clock_cost_ns, 1) / repeats * spins / length;
}

uint32_t
pace_calibrate(uint64_t ns)
{
	double spins = TRIAL_SPINS;

	if (ns == 0)
		return 0;
	/* The second pass allows for what a short delay spends on leaving its loop. */
	for (int pass = 0; pass < 2; pass++) {
		spins = round(spins * (double)ns / pace_measure_ns((uint32_t)spins));
		spins = fmin(fmax(spins, 1), INT32_MAX);
	}
	return (uint32_t)spins;
}
