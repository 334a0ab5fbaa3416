/*
 * CLH lock: join a queue, and spin on the node of the thread ahead.
 *
 * FIFO. Release is one store. A thread leaves its node behind in the lock, and takes the one ahead.
 * There is no try_acquire: a node seen to be free can be reused before the tail is swapped.
 * Craig, University of Washington TR 93-02-02; Magnusson, Landin and Hagersten, IPPS 1994.
 */
#ifndef LB_CLH_H
#define LB_CLH_H

#include "support/support.h"

#define LB_CLH_DESCRIPTION "implicit queue; each waiter polls the node ahead"
#define LB_CLH_TRAITS LB_FIFO
#define LB_CLH_HAS_CTX_INIT 1

struct lb_clh_node {
	alignas(LB_CACHE_LINE) LB_ATOMIC(uint32_t) busy;
};

struct lb_clh {
	LB_ATOMIC(struct lb_clh_node *) tail;
};

struct lb_clh_ctx {
	struct lb_clh_node *node, *ahead;
};

static inline int
lb_clh_init(struct lb_clh *lock, unsigned max_threads)
{
	(void)max_threads;
	struct lb_clh_node *const node = lb_new_array(struct lb_clh_node, 1);

	if (node == NULL)
		return ENOMEM;
	lb_store(&node->busy, 0, LB_RELAXED);
	lb_store(&lock->tail, node, LB_RELAXED);
	return 0;
}

static inline void
lb_clh_destroy(struct lb_clh *lock)
{
	lb_delete_array(lb_load(&lock->tail, LB_RELAXED));
}

static inline int
lb_clh_ctx_init(struct lb_clh *lock, struct lb_clh_ctx *ctx, unsigned thread, unsigned node)
{
	(void)lock, (void)thread, (void)node;
	ctx->node = lb_new_array(struct lb_clh_node, 1);
	return ctx->node != NULL ? 0 : ENOMEM;
}

static inline void
lb_clh_ctx_destroy(struct lb_clh *lock, struct lb_clh_ctx *ctx)
{
	(void)lock;
	lb_delete_array(ctx->node);
}

static inline void
lb_clh_acquire(struct lb_clh *lock, struct lb_clh_ctx *ctx)
{
	struct lb_clh_node *const node = ctx->node;

	lb_store(&node->busy, 1, LB_RELAXED);
	/* Release and acquire, or a successor could read the 0 from the node's last use. */
	struct lb_clh_node *const ahead = lb_exchange(&lock->tail, node, LB_ACQ_REL);

	ctx->ahead = ahead;
	while (lb_unlikely(lb_load(&ahead->busy, LB_ACQUIRE) != 0))
		lb_wait(&ahead->busy, 1);
}

static inline void
lb_clh_release(struct lb_clh *lock, struct lb_clh_ctx *ctx)
{
	struct lb_clh_node *const node = ctx->node;

	(void)lock;
	ctx->node = ctx->ahead;
	lb_store(&node->busy, 0, LB_RELEASE);
}

#endif
