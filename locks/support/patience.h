/* Spinning for a length of time, whatever a spin hint costs. For contended paths only. */
#ifndef LB_SUPPORT_PATIENCE_H
#define LB_SUPPORT_PATIENCE_H

#include "hint_count.h"
#include "support.h"

/* The pause in a loop that polls: short beside a handover, but long beside the loop itself. */
#define LB_POLL_NS 10U

/* A backend that has a notion of time defines lb_hints_a_ms() and lb_hints(), as macros. */
#ifndef LB_SUPPORT_BACKEND
#include "hint_rate.h"
#elif !defined(lb_hints_a_ms)
#define lb_hints_a_ms() LB_USUAL_HINTS_A_MS

static inline void
lb_hints(uint32_t count)
{
	for (; count > 0; count--)
		lb_hint();
}
#endif

static inline uint32_t
lb_hints_in(uint32_t ns)
{
	return lb_hints_at_rate(ns, lb_hints_a_ms());
}

/* Spins for about that long. Returns the hints that it took, which add up with no rounding. */
static inline uint32_t
lb_pause(uint32_t ns)
{
	const uint32_t hints = lb_hints_in(ns);

	lb_hints(hints);
	return hints;
}

#endif
