/* The CPU's own steady counter, which is cheaper to read than the clock. */
#ifndef MACHINE_TICKS_H
#define MACHINE_TICKS_H

#include "machine/clock.h"

static inline uint64_t
ticks(void)
{
#if defined(__x86_64__)
	return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	uint64_t count;

	/* Without the barrier it may be read early, even before an earlier reading. */
	__asm__ __volatile__("isb\n\tmrs %0, cntvct_el0" : "=r"(count) : : "memory");
	return count;
#else
	return clock_ns();
#endif
}

/* The CPU would otherwise read the counter while an earlier load is still on its way. */
static inline uint64_t
ticks_after_loads(void)
{
#if defined(__x86_64__)
	__asm__ __volatile__("lfence" ::: "memory");
#elif defined(__aarch64__)
	__asm__ __volatile__("dsb ishld" ::: "memory");
#endif
	return ticks();
}

#endif
