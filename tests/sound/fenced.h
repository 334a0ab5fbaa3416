/* Relaxed operations, ordered by fences alone. */
#include <stdatomic.h>

struct lb_fenced {
	atomic_int held;
};

struct lb_fenced_ctx {
	char unused;
};

static inline int
lb_fenced_init(struct lb_fenced *lock, unsigned max_threads)
{
	(void)max_threads;
	atomic_init(&lock->held, 0);
	return 0;
}

static inline void
lb_fenced_destroy(struct lb_fenced *lock)
{
	(void)lock;
}

static inline void
lb_fenced_acquire(struct lb_fenced *lock, struct lb_fenced_ctx *ctx)
{
	(void)ctx;
	for (int seen = 0; !atomic_compare_exchange_weak_explicit(
		 &lock->held, &seen, 1, memory_order_relaxed, memory_order_relaxed);)
		seen = 0;
	atomic_thread_fence(memory_order_acquire);
}

static inline void
lb_fenced_release(struct lb_fenced *lock, struct lb_fenced_ctx *ctx)
{
	(void)ctx;
	atomic_thread_fence(memory_order_release);
	atomic_store_explicit(&lock->held, 0, memory_order_relaxed);
}
