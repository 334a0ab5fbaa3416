/* Excludes as it should, but makes its n-th thread wait n tenths of a second for each turn. */
#include <time.h>

#include "tas.h"

#define LB_STARVING_HAS_CTX_INIT 1

struct lb_starving {
	struct lb_tas tas;
};

struct lb_starving_ctx {
	struct lb_tas_ctx tas;
	unsigned thread;
};

static inline int
lb_starving_init(struct lb_starving *lock, unsigned max_threads)
{
	return lb_tas_init(&lock->tas, max_threads);
}

static inline void
lb_starving_destroy(struct lb_starving *lock)
{
	lb_tas_destroy(&lock->tas);
}

static inline int
lb_starving_ctx_init(
    struct lb_starving *lock, struct lb_starving_ctx *ctx, unsigned thread, unsigned node)
{
	(void)lock, (void)node;
	ctx->thread = thread;
	return 0;
}

static inline void
lb_starving_ctx_destroy(struct lb_starving *lock, struct lb_starving_ctx *ctx)
{
	(void)lock, (void)ctx;
}

static inline void
lb_starving_acquire(struct lb_starving *lock, struct lb_starving_ctx *ctx)
{
	if (ctx->thread > 0)
		nanosleep(
		    &(struct timespec){ctx->thread / 10, ctx->thread % 10 * 100000000L}, NULL);
	lb_tas_acquire(&lock->tas, &ctx->tas);
}

static inline void
lb_starving_release(struct lb_starving *lock, struct lb_starving_ctx *ctx)
{
	lb_tas_release(&lock->tas, &ctx->tas);
}
