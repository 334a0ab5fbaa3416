/* Broken on purpose: looks, then takes, in two steps. */

#include "support/support.h"

struct lb_split_take_ctx {
	char unused;
};

struct lb_split_take {
	LB_ATOMIC(uint32_t) w;
};

static inline int
lb_split_take_init(struct lb_split_take *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->w, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_split_take_destroy(struct lb_split_take *lock)
{
}

static inline void
lb_split_take_acquire(struct lb_split_take *lock, struct lb_split_take_ctx *ctx)
{
	(void)ctx;
	while (lb_load(&lock->w, LB_SEQ_CST))
		lb_hint();
	lb_store(&lock->w, 1, LB_RELAXED);
}

static inline void
lb_split_take_release(struct lb_split_take *lock, struct lb_split_take_ctx *ctx)
{
	(void)ctx;
	lb_store(&lock->w, 0, LB_RELEASE);
}
