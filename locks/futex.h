/*
 * Futex mutex: free, held, or held with sleepers. Only the last makes a release call the kernel.
 *
 * Unfair. A waiter first polls at growing intervals, for about as long as sleeping and waking
 * would take. The one to deploy where threads can be preempted.
 * Drepper, Futexes Are Tricky, 2011.
 */
#ifndef LB_FUTEX_H
#define LB_FUTEX_H

#include "support/patience.h"

#define LB_FUTEX_DESCRIPTION "three-state futex mutex: spins briefly, then sleeps"
#define LB_FUTEX_TRAITS LB_SLEEPS
#define LB_FUTEX_HAS_TRY_ACQUIRE 1

#define LB_FUTEX_FREE 0U
#define LB_FUTEX_HELD 1U
#define LB_FUTEX_SLEEPERS 2U
/* Pauses double from this, since each look takes the line from the holder. */
#ifndef LB_FUTEX_FIRST_PAUSE_NS
#define LB_FUTEX_FIRST_PAUSE_NS lb_patience(100)
#endif
/* After a pause this long, a waiter sleeps. */
#ifndef LB_FUTEX_LAST_PAUSE_NS
#define LB_FUTEX_LAST_PAUSE_NS lb_patience(25600)
#endif
/* The same once woken: shorter, as it may have taken the holder's own CPU. */
#ifndef LB_FUTEX_LAST_PAUSE_WOKEN_NS
#define LB_FUTEX_LAST_PAUSE_WOKEN_NS lb_patience(6400)
#endif

struct lb_futex {
	LB_ATOMIC(uint32_t) state;
};

struct lb_futex_ctx {
	char unused;
};

static inline int
lb_futex_init(struct lb_futex *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->state, LB_FUTEX_FREE, LB_RELAXED);
	return 0;
}

static inline void
lb_futex_destroy(struct lb_futex *lock)
{
	(void)lock;
}

static inline bool
lb_futex_take(struct lb_futex *lock, uint32_t new_state)
{
	uint32_t state = LB_FUTEX_FREE;

	return lb_cas(&lock->state, &state, new_state, LB_ACQUIRE);
}

static inline bool
lb_futex_poll(struct lb_futex *lock, uint32_t new_state)
{
	const uint32_t last_ns =
	    new_state == LB_FUTEX_HELD ? LB_FUTEX_LAST_PAUSE_NS : LB_FUTEX_LAST_PAUSE_WOKEN_NS;

	for (uint32_t ns = LB_FUTEX_FIRST_PAUSE_NS; ns <= last_ns; ns *= 2) {
		lb_pause(ns);
		if (lb_load(&lock->state, LB_RELAXED) == LB_FUTEX_FREE &&
		    lb_futex_take(lock, new_state))
			return true;
	}
	return false;
}

LB_SLOW_PATH void
lb_futex_contend(struct lb_futex *lock)
{
	/* A thread that was woken can't know that it was the last sleeper, so it assumes not. */
	for (uint32_t state = LB_FUTEX_HELD; !lb_futex_poll(lock, state);
	     state = LB_FUTEX_SLEEPERS) {
		if (lb_exchange(&lock->state, LB_FUTEX_SLEEPERS, LB_ACQUIRE) == LB_FUTEX_FREE)
			return;
		lb_sleep_while(&lock->state, LB_FUTEX_SLEEPERS);
	}
}

static inline bool
lb_futex_try_acquire(struct lb_futex *lock, struct lb_futex_ctx *ctx)
{
	(void)ctx;
	return lb_futex_take(lock, LB_FUTEX_HELD);
}

static inline void
lb_futex_acquire(struct lb_futex *lock, struct lb_futex_ctx *ctx)
{
	if (lb_unlikely(!lb_futex_try_acquire(lock, ctx)))
		lb_futex_contend(lock);
}

static inline void
lb_futex_release(struct lb_futex *lock, struct lb_futex_ctx *ctx)
{
	(void)ctx;
	if (lb_unlikely(lb_exchange(&lock->state, LB_FUTEX_FREE, LB_RELEASE) == LB_FUTEX_SLEEPERS))
		lb_wake_one(&lock->state);
}

#endif
