/* How a spinning thread passes the time. */
#ifndef LB_SUPPORT_WAITING_H
#define LB_SUPPORT_WAITING_H

#if defined(__x86_64__) || defined(__i386__)
#define LB_HINT_INSTRUCTION "pause"
#elif defined(__aarch64__)
#define LB_HINT_INSTRUCTION "yield"
#else
#define LB_HINT_INSTRUCTION ""
#endif

/* One step of a back-off. */
static inline void
lb_hint(void)
{
	__asm__ __volatile__(LB_HINT_INSTRUCTION ::: "memory");
}

/* Waits for *address to change from `seen`. It may return early, so call it in a loop. */
#define lb_wait(address, seen) ((void)(address), (void)(seen), lb_hint())

#endif
