/* Broken on purpose: release reads the lock after letting it go. */

#include "support/support.h"
#define LB_LATE_TOUCH_HAS_TRY_ACQUIRE 1

struct lb_late_touch_ctx {
	char unused;
};

struct lb_late_touch {
	LB_ATOMIC(uint32_t) w, sleepers;
};

static inline int
lb_late_touch_init(struct lb_late_touch *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->w, 0, LB_RELAXED);
	lb_store(&lock->sleepers, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_late_touch_destroy(struct lb_late_touch *lock)
{
}

static inline void
lb_late_touch_acquire(struct lb_late_touch *lock, struct lb_late_touch_ctx *ctx)
{
	(void)ctx;
	while (lb_exchange(&lock->w, 1, LB_SEQ_CST)) {
		lb_fetch_add(&lock->sleepers, 1, LB_SEQ_CST);
		lb_sleep_while(&lock->w, 1);
		lb_fetch_add(&lock->sleepers, -1, LB_SEQ_CST);
	}
}

static inline void
lb_late_touch_release(struct lb_late_touch *lock, struct lb_late_touch_ctx *ctx)
{
	(void)ctx;
	lb_store(&lock->w, 0, LB_SEQ_CST);
	if (lb_load(&lock->sleepers, LB_SEQ_CST))
		lb_wake_one(&lock->w); /* the next owner may have freed lock */
}

static inline bool
lb_late_touch_try_acquire(struct lb_late_touch *lock, struct lb_late_touch_ctx *ctx)
{
	(void)ctx;
	return !lb_exchange(&lock->w, 1, LB_SEQ_CST);
}
