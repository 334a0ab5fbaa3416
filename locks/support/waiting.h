/* How a spinning thread passes the time. */
#ifndef LB_SUPPORT_WAITING_H
#define LB_SUPPORT_WAITING_H

#include <stddef.h>
#include <stdint.h>

/* Define LB_HINT_NONE, or on arm64 LB_HINT_ISB or LB_HINT_WFE, to depart from the default. */
#if defined(LB_HINT_NONE)
#define LB_HINT_INSTRUCTION ""
#elif defined(__x86_64__) || defined(__i386__)
#define LB_HINT_INSTRUCTION "pause"
#elif defined(__aarch64__) && defined(LB_HINT_ISB)
#define LB_HINT_INSTRUCTION "isb"
#elif defined(__aarch64__)
#define LB_HINT_INSTRUCTION "yield"
#else
#define LB_HINT_INSTRUCTION ""
#endif

/* Marks a tuning constant, which a checker shrinks so as to reach what comes after it. */
#define lb_patience(count) (count##U)

/* Its cost differs a hundredfold between CPUs: patience.h waits for a length of time. */
static inline void
lb_hint(void)
{
	__asm__ __volatile__(LB_HINT_INSTRUCTION ::: "memory");
}

/* lb_wait() waits for *address to change from `seen`. It may return early, so call it in a loop. */
#if defined(__aarch64__) && defined(LB_HINT_WFE)
#define LB_WAIT_INSTRUCTION "wfe"
#define lb_wait(address, seen) \
	lb_wait_for_event((uintptr_t)(address), sizeof(*(address)), (uintptr_t)(seen))

/* wfe sleeps until an event. A load-exclusive first makes any write to the line raise one. */
static inline void
lb_wait_for_event(uintptr_t address, size_t size, uint64_t seen)
{
	uint64_t now;

	if (size == 1)
		__asm__ __volatile__("ldxrb %w0, [%1]" : "=r"(now) : "r"(address) : "memory");
	else if (size == 2)
		__asm__ __volatile__("ldxrh %w0, [%1]" : "=r"(now) : "r"(address) : "memory");
	else if (size == 4)
		__asm__ __volatile__("ldxr %w0, [%1]" : "=r"(now) : "r"(address) : "memory");
	else
		__asm__ __volatile__("ldxr %0, [%1]" : "=r"(now) : "r"(address) : "memory");
	if (now == seen)
		__asm__ __volatile__("wfe" ::: "memory");
}
#else
#define LB_WAIT_INSTRUCTION LB_HINT_INSTRUCTION
#define lb_wait(address, seen) ((void)(address), (void)(seen), lb_hint())
#endif

#endif
