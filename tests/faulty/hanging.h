/* Never lets anybody in. */

#include "support/support.h"

struct lb_hanging {
	char unused;
};

struct lb_hanging_ctx {
	char unused;
};

static inline int
lb_hanging_init(struct lb_hanging *lock, unsigned max_threads)
{
	(void)lock, (void)max_threads;
	return 0;
}

static inline void
lb_hanging_destroy(struct lb_hanging *lock)
{
	(void)lock;
}

static inline void
lb_hanging_acquire(struct lb_hanging *lock, struct lb_hanging_ctx *ctx)
{
	(void)ctx;
	while (lock != NULL)
		lb_hint();
}

static inline void
lb_hanging_release(struct lb_hanging *lock, struct lb_hanging_ctx *ctx)
{
	(void)lock, (void)ctx;
}
