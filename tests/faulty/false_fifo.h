/* Broken on purpose: claims FIFO, and is not. */

#include "support/support.h"
#define LB_FALSE_FIFO_TRAITS LB_FIFO

struct lb_false_fifo_ctx {
	char unused;
};

struct lb_false_fifo {
	LB_ATOMIC(uint32_t) w;
};

static inline int
lb_false_fifo_init(struct lb_false_fifo *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->w, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_false_fifo_destroy(struct lb_false_fifo *lock)
{
}

static inline void
lb_false_fifo_acquire(struct lb_false_fifo *lock, struct lb_false_fifo_ctx *ctx)
{
	(void)ctx;
	while (lb_exchange(&lock->w, 1, LB_ACQUIRE))
		lb_wait(&lock->w, 1);
}

static inline void
lb_false_fifo_release(struct lb_false_fifo *lock, struct lb_false_fifo_ctx *ctx)
{
	(void)ctx;
	lb_store(&lock->w, 0, LB_RELEASE);
}
