/* From a length of time to a count of spin hints. */
#ifndef LB_SUPPORT_HINT_COUNT_H
#define LB_SUPPORT_HINT_COUNT_H

#include <stdint.h>

/* 25 ns each. It serves where the true rate isn't known. */
#define LB_USUAL_HINTS_A_MS 40000U

/* The nearest count, but none only for no time. */
static inline uint32_t
lb_hints_at_rate(uint32_t ns, uint32_t hints_a_ms)
{
	const uint64_t hints = ((uint64_t)ns * hints_a_ms + 500000) / 1000000;

	if (hints == 0)
		return ns > 0 ? 1 : 0;
	return hints < UINT32_MAX ? (uint32_t)hints : UINT32_MAX;
}

#endif
