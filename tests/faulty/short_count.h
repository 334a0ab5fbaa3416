/* Broken on purpose: every retry adds 1 to 16 bits, which wrap to free during a hold of about 100
 * ms. */

#include "support/support.h"

struct lb_short_count_ctx {
	char unused;
};

struct lb_short_count {
	LB_ATOMIC(uint16_t) w;
};

static inline int
lb_short_count_init(struct lb_short_count *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->w, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_short_count_destroy(struct lb_short_count *lock)
{
}

static inline void
lb_short_count_acquire(struct lb_short_count *lock, struct lb_short_count_ctx *ctx)
{
	(void)ctx;
	while (lb_fetch_add(&lock->w, 1, LB_ACQUIRE) != 0)
		for (int i = 0; i < 64 && lb_load(&lock->w, LB_RELAXED); i++)
			lb_hint();
}

static inline void
lb_short_count_release(struct lb_short_count *lock, struct lb_short_count_ctx *ctx)
{
	(void)ctx;
	lb_store(&lock->w, 0, LB_RELEASE);
}
