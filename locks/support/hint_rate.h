/* How fast this CPU runs spin hints: one takes from 0.3 to over 50 ns. errno is left alone. */
#ifndef LB_SUPPORT_HINT_RATE_H
#define LB_SUPPORT_HINT_RATE_H

#include <stdalign.h>
#include <stdint.h>
#include <time.h>

#include "atomics.h"
#include "cache_line.h"
#include "hint_count.h"
#include "waiting.h"

/* Never inlined, so that the loop that waits is the one that was timed: a hint may cost less. */
static __attribute__((noinline, unused)) void
lb_hints(uint32_t count)
{
	for (; count > 0; count--)
		lb_hint();
}

/* By the only clock that strict C11 has. If it is set back meanwhile, the time comes out huge. */
static inline uint64_t
lb_time_hints_ns(uint32_t count)
{
	struct timespec start, end;

	if (timespec_get(&start, TIME_UTC) == 0)
		return 0;
	lb_hints(count);
	if (timespec_get(&end, TIME_UTC) == 0)
		return 0;
	return (uint64_t)(end.tv_sec - start.tv_sec) * 1000000000U +
	    (uint64_t)(end.tv_nsec - start.tv_nsec);
}

/* Takes 20 to 40 us. Gives 0 if the clock is too coarse to tell. */
static inline uint32_t
lb_measure_hints_a_ms(uint64_t (*time_hints_ns)(uint32_t count))
{
	/* Some clocks count in microseconds; and the fastest trial is the one not interrupted. */
	const uint32_t enough_ns = 5000, trials = 3, most_hints = 1U << 17;

	for (uint32_t count = 16; count <= most_hints; count *= 2) {
		uint64_t least_ns = UINT64_MAX;

		for (uint32_t i = 0; i < trials && least_ns >= enough_ns; i++) {
			const uint64_t ns = time_hints_ns(count);

			least_ns = ns < least_ns ? ns : least_ns;
		}
		if (least_ns >= enough_ns)
			return (uint32_t)(count * UINT64_C(1000000) / least_ns);
	}
	return 0;
}

/* Meanwhile other threads go by the usual rate, as does a clock that itself takes a lock. */
static __attribute__((noinline, cold, unused)) uint32_t
lb_learn_hints_a_ms(LB_ATOMIC(uint32_t) * rate)
{
	lb_store(rate, LB_USUAL_HINTS_A_MS, LB_RELAXED);
	const uint32_t measured = lb_measure_hints_a_ms(lb_time_hints_ns);

	if (measured != 0)
		lb_store(rate, measured, LB_RELAXED);
	return lb_load(rate, LB_RELAXED);
}

/* The first call measures. Each translation unit has its own rate, as it has its own hint. */
static inline uint32_t
lb_hints_a_ms(void)
{
	static struct {
		alignas(LB_CACHE_LINE) LB_ATOMIC(uint32_t) rate;
	} line;
	const uint32_t rate = lb_load(&line.rate, LB_RELAXED);

	return __builtin_expect(rate != 0, 1) ? rate : lb_learn_hints_a_ms(&line.rate);
}

#endif
