/*
 * Test-and-test-and-set lock: when a swap fails, wait by reading.
 *
 * Unfair. Waiters share the line while the lock is held, and all rush at each release.
 * Rudolph and Segall, ISCA 1984.
 */
#ifndef LB_TTAS_H
#define LB_TTAS_H

#include "support/support.h"

#define LB_TTAS_DESCRIPTION "test-and-test-and-set: wait by reading"
#define LB_TTAS_HAS_TRY_ACQUIRE 1

struct lb_ttas {
	LB_ATOMIC(uint32_t) held;
};

struct lb_ttas_ctx {
	char unused;
};

static inline int
lb_ttas_init(struct lb_ttas *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->held, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_ttas_destroy(struct lb_ttas *lock)
{
	(void)lock;
}

static inline bool
lb_ttas_try_acquire(struct lb_ttas *lock, struct lb_ttas_ctx *ctx)
{
	(void)ctx;
	return lb_exchange(&lock->held, 1, LB_ACQUIRE) == 0;
}

static inline void
lb_ttas_acquire(struct lb_ttas *lock, struct lb_ttas_ctx *ctx)
{
	/* No read first: on a free lock it would fetch the line twice, to share and then to own. */
	while (lb_unlikely(!lb_ttas_try_acquire(lock, ctx)))
		while (lb_load(&lock->held, LB_RELAXED) != 0)
			lb_wait(&lock->held, 1);
}

static inline void
lb_ttas_release(struct lb_ttas *lock, struct lb_ttas_ctx *ctx)
{
	(void)ctx;
	lb_store(&lock->held, 0, LB_RELEASE);
}

#endif
