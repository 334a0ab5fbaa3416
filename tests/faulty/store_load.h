/* Broken on purpose: no full fence between unlock and the look for sleepers. */

#include "support/support.h"

struct lb_store_load_ctx {
	char unused;
};

struct lb_store_load {
	LB_ATOMIC(uint32_t) w;
	LB_ATOMIC(uint32_t) sleepers;
};

static inline int
lb_store_load_init(struct lb_store_load *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->w, 0, LB_RELAXED);
	lb_store(&lock->sleepers, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_store_load_destroy(struct lb_store_load *lock)
{
}

static inline void
lb_store_load_acquire(struct lb_store_load *lock, struct lb_store_load_ctx *ctx)
{
	(void)ctx;
	while (lb_exchange(&lock->w, 1, LB_SEQ_CST)) {
		lb_fetch_add(&lock->sleepers, 1, LB_SEQ_CST);
		lb_sleep_while(&lock->w, 1);
		lb_fetch_add(&lock->sleepers, -1, LB_SEQ_CST);
	}
}

static inline void
lb_store_load_release(struct lb_store_load *lock, struct lb_store_load_ctx *ctx)
{
	(void)ctx;
	lb_store(&lock->w, 0, LB_RELEASE);
	if (lb_load(&lock->sleepers, LB_ACQUIRE))
		lb_wake_one(&lock->w);
}
