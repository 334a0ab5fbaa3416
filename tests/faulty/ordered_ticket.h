/* Broken on purpose: < instead of != breaks when the 32-bit counters wrap. */

#include "support/support.h"

struct lb_ordered_ticket_ctx {
	char unused;
};

struct lb_ordered_ticket {
	LB_ATOMIC(uint32_t) a, b;
};

static inline int
lb_ordered_ticket_init(struct lb_ordered_ticket *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->a, 0, LB_RELAXED);
	lb_store(&lock->b, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_ordered_ticket_destroy(struct lb_ordered_ticket *lock)
{
}

static inline void
lb_ordered_ticket_acquire(struct lb_ordered_ticket *lock, struct lb_ordered_ticket_ctx *ctx)
{
	(void)ctx;
	uint32_t t = lb_fetch_add(&lock->a, 1, LB_RELAXED), s;
	while ((s = lb_load(&lock->b, LB_ACQUIRE)) < t)
		lb_wait(&lock->b, s);
}

static inline void
lb_ordered_ticket_release(struct lb_ordered_ticket *lock, struct lb_ordered_ticket_ctx *ctx)
{
	(void)ctx;
	lb_fetch_add(&lock->b, 1, LB_RELEASE);
}
