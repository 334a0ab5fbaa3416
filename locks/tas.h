/*
 * Test-and-set lock: swap a 1 in until a 0 comes out.
 *
 * Unfair. Every attempt takes the cache line, so waiters slow the holder down.
 * Anderson, IEEE TPDS 1(1), 1990.
 */
#ifndef LB_TAS_H
#define LB_TAS_H

#include "support/support.h"

#define LB_TAS_DESCRIPTION "test-and-set: swap until it works"
#define LB_TAS_HAS_TRY_ACQUIRE 1

struct lb_tas {
	LB_ATOMIC(uint32_t) held;
};

struct lb_tas_ctx {
	char unused;
};

static inline int
lb_tas_init(struct lb_tas *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->held, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_tas_destroy(struct lb_tas *lock)
{
	(void)lock;
}

static inline bool
lb_tas_try_acquire(struct lb_tas *lock, struct lb_tas_ctx *ctx)
{
	(void)ctx;
	return lb_exchange(&lock->held, 1, LB_ACQUIRE) == 0;
}

static inline void
lb_tas_acquire(struct lb_tas *lock, struct lb_tas_ctx *ctx)
{
	while (lb_unlikely(!lb_tas_try_acquire(lock, ctx)))
		lb_hint();
}

static inline void
lb_tas_release(struct lb_tas *lock, struct lb_tas_ctx *ctx)
{
	(void)ctx;
	lb_store(&lock->held, 0, LB_RELEASE);
}

#endif
