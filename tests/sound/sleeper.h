/* Spins for long and then sleeps. A fence on one side meets seq_cst operations on the other. */
#include "support/support.h"

#define LB_SLEEPER_TRAITS LB_SLEEPS

/* Outside the lock, which may be freed once it is released. */
static LB_ATOMIC(uint32_t) sleepers;

struct lb_sleeper {
	LB_ATOMIC(uint32_t) held;
};

struct lb_sleeper_ctx {
	char unused;
};

static inline int
lb_sleeper_init(struct lb_sleeper *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->held, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_sleeper_destroy(struct lb_sleeper *lock)
{
	(void)lock;
}

static inline void
lb_sleeper_acquire(struct lb_sleeper *lock, struct lb_sleeper_ctx *ctx)
{
	(void)ctx;
	for (int tries = 0; lb_exchange(&lock->held, 1, LB_ACQUIRE) != 0; tries++) {
		if (tries < 200)
			continue;
		lb_fetch_add(&sleepers, 1, LB_RELAXED);
		lb_sleep_while(&lock->held, 1);
		atomic_fetch_sub_explicit(&sleepers, 1, LB_RELAXED);
	}
}

static inline void
lb_sleeper_release(struct lb_sleeper *lock, struct lb_sleeper_ctx *ctx)
{
	(void)ctx;
	lb_store(&lock->held, 0, LB_SEQ_CST);
	if (lb_load(&sleepers, LB_SEQ_CST) != 0)
		lb_wake_one(&lock->held);
}
