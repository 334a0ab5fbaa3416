/* Sleeping on a 32-bit word. A sleep may end early, so call it in a loop. errno is left alone. */
#ifndef LB_SUPPORT_SLEEPING_H
#define LB_SUPPORT_SLEEPING_H

#include <errno.h>
#include <stdint.h>

#include "atomics.h"

#ifdef __linux__
#include <sys/syscall.h>

/* Strict C11 hides libc's declaration. */
extern long syscall(long, ...); /* NOLINT(readability-redundant-declaration) */

enum { LB_KERNEL_WAIT_PRIVATE = 128, LB_KERNEL_WAKE_PRIVATE = 129 };

static inline void
lb_ask_kernel(LB_ATOMIC(uint32_t) * word, long operation, uint32_t value)
{
	const int saved_errno = errno;

	(void)syscall(SYS_futex, word, operation, (long)value, 0L);
	errno = saved_errno;
}

#define lb_sleep_while(word, value) lb_ask_kernel(word, LB_KERNEL_WAIT_PRIVATE, value)
#define lb_wake_one(word) lb_ask_kernel(word, LB_KERNEL_WAKE_PRIVATE, 1)

#else
#include <sched.h>

/* Without a futex, a sleeper gives up its CPU and looks again. */
#define lb_sleep_while(word, value) ((void)(word), (void)(value), (void)sched_yield())
#define lb_wake_one(word) ((void)(word))
#endif

#endif
