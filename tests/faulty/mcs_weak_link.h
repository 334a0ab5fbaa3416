/* Broken on purpose: the link to the successor is relaxed; can hang on arm64. */

#include "support/support.h"

struct lb_mcs_weak_link_ctx {
	alignas(64) LB_ATOMIC(uint32_t) wait;
	LB_ATOMIC(struct lb_mcs_weak_link_ctx *) nx;
};

struct lb_mcs_weak_link {
	LB_ATOMIC(struct lb_mcs_weak_link_ctx *) t;
};

static inline int
lb_mcs_weak_link_init(struct lb_mcs_weak_link *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->t, NULL, LB_RELAXED);
	return 0;
}

static inline void
lb_mcs_weak_link_destroy(struct lb_mcs_weak_link *lock)
{
}

static inline void
lb_mcs_weak_link_acquire(struct lb_mcs_weak_link *lock, struct lb_mcs_weak_link_ctx *ctx)
{
	lb_store(&ctx->wait, 1, LB_RELAXED);
	lb_store(&ctx->nx, NULL, LB_RELAXED);
	struct lb_mcs_weak_link_ctx *p = lb_exchange(&lock->t, ctx, LB_ACQ_REL);
	if (!p)
		return;
	lb_store(&p->nx, ctx, LB_RELAXED); /* bug */
	while (lb_load(&ctx->wait, LB_ACQUIRE))
		lb_wait(&ctx->wait, 1);
}

static inline void
lb_mcs_weak_link_release(struct lb_mcs_weak_link *lock, struct lb_mcs_weak_link_ctx *ctx)
{
	struct lb_mcs_weak_link_ctx *s = lb_load(&ctx->nx, LB_RELAXED), *me = ctx;
	if (!s && lb_cas(&lock->t, &me, NULL, LB_RELEASE))
		return;
	while (!(s = lb_load(&ctx->nx, LB_RELAXED)))
		lb_wait(&ctx->nx, s);
	lb_store(&s->wait, 0, LB_RELEASE);
}
