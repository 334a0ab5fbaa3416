/* Lets everybody in. */

#include "support/support.h"

struct lb_leaky {
	char unused;
};

struct lb_leaky_ctx {
	char unused;
};

static inline int
lb_leaky_init(struct lb_leaky *lock, unsigned max_threads)
{
	(void)lock, (void)max_threads;
	return 0;
}

static inline void
lb_leaky_destroy(struct lb_leaky *lock)
{
	(void)lock;
}

static inline void
lb_leaky_acquire(struct lb_leaky *lock, struct lb_leaky_ctx *ctx)
{
	(void)ctx;
	(void)lock;
}

static inline void
lb_leaky_release(struct lb_leaky *lock, struct lb_leaky_ctx *ctx)
{
	(void)lock, (void)ctx;
}
