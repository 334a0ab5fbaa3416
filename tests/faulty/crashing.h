/* Ends the process with a signal. */
#include <signal.h>

#include "support/support.h"

struct lb_crashing {
	char unused;
};

struct lb_crashing_ctx {
	char unused;
};

static inline int
lb_crashing_init(struct lb_crashing *lock, unsigned max_threads)
{
	(void)lock, (void)max_threads;
	return 0;
}

static inline void
lb_crashing_destroy(struct lb_crashing *lock)
{
	(void)lock;
}

static inline void
lb_crashing_acquire(struct lb_crashing *lock, struct lb_crashing_ctx *ctx)
{
	(void)ctx;
	(void)lock;
	raise(SIGABRT);
}

static inline void
lb_crashing_release(struct lb_crashing *lock, struct lb_crashing_ctx *ctx)
{
	(void)lock, (void)ctx;
}
