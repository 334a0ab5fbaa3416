/* Broken on purpose: the unlocking store is relaxed. */

#include "support/support.h"

struct lb_relaxed_unlock_ctx {
	char unused;
};

struct lb_relaxed_unlock {
	LB_ATOMIC(uint32_t) w;
};

static inline int
lb_relaxed_unlock_init(struct lb_relaxed_unlock *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->w, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_relaxed_unlock_destroy(struct lb_relaxed_unlock *lock)
{
}

static inline void
lb_relaxed_unlock_acquire(struct lb_relaxed_unlock *lock, struct lb_relaxed_unlock_ctx *ctx)
{
	(void)ctx;
	while (lb_exchange(&lock->w, 1, LB_ACQUIRE))
		lb_wait(&lock->w, 1);
}

static inline void
lb_relaxed_unlock_release(struct lb_relaxed_unlock *lock, struct lb_relaxed_unlock_ctx *ctx)
{
	(void)ctx;
	lb_store(&lock->w, 0, LB_RELAXED); /* bug */
}
