/*
 * Hierarchical MCS lock: an MCS queue for each NUMA node, and one more among the nodes.
 *
 * The holder passes the lock to a waiter on its own node, up to 64 times, before the next node has
 * its turn. The lock and its data thus seldom cross between nodes. Waits are bounded, but not FIFO.
 * Chabbi, Fagan and Mellor-Crummey, PPoPP 2015.
 */
#ifndef LB_HMCS_H
#define LB_HMCS_H

#include "mcs.h"

#define LB_HMCS_DESCRIPTION "MCS queues by NUMA node, under one more"
#define LB_HMCS_TRAITS LB_NUMA_AWARE
#define LB_HMCS_HAS_TRY_ACQUIRE 1
#define LB_HMCS_HAS_CTX_INIT 1

/* Handovers within a node before the others get their turn. */
#ifndef LB_HMCS_MOST_PASSES
#define LB_HMCS_MOST_PASSES lb_patience(64)
#endif
/* What a waiter's `passes` holds, unless it is a count from 1 up. */
#define LB_HMCS_WAIT 0U
#define LB_HMCS_TAKE_ROOT UINT32_MAX

struct lb_hmcs_group;

struct lb_hmcs_ctx {
	alignas(LB_CACHE_LINE) LB_ATOMIC(uint32_t) passes;
	LB_ATOMIC(struct lb_hmcs_ctx *) next;
	/* The rest is the thread's own. */
	uint32_t turn; /* how many holders in a row this group has had; 0 after a try */
	struct lb_hmcs_group *group;
	struct lb_mcs_ctx at_root; /* a try goes straight to the root */
};

struct lb_hmcs_group {
	alignas(LB_CACHE_LINE) LB_ATOMIC(struct lb_hmcs_ctx *) tail;
	/* Written once, and atomic only so that a checker sees them. */
	LB_ATOMIC(unsigned) node;
	LB_ATOMIC(struct lb_hmcs_group *) older;
	struct lb_mcs_ctx at_root; /* passed on within the group, with the lock */
};

struct lb_hmcs {
	struct lb_mcs root;
	LB_ATOMIC(struct lb_hmcs_group *) groups;
};

static inline int
lb_hmcs_init(struct lb_hmcs *lock, unsigned max_threads)
{
	lb_store(&lock->groups, NULL, LB_RELAXED);
	return lb_mcs_init(&lock->root, max_threads);
}

static inline void
lb_hmcs_destroy(struct lb_hmcs *lock)
{
	struct lb_hmcs_group *group = lb_load(&lock->groups, LB_RELAXED);

	while (group != NULL) {
		struct lb_hmcs_group *const older = lb_load(&group->older, LB_RELAXED);

		lb_delete_array(group);
		group = older;
	}
	lb_mcs_destroy(&lock->root);
}

/* A node's first thread makes its group, which thus lies in that node's memory. */
static inline int
lb_hmcs_ctx_init(struct lb_hmcs *lock, struct lb_hmcs_ctx *ctx, unsigned thread, unsigned node)
{
	(void)thread;
	for (;;) {
		struct lb_hmcs_group *newest = lb_load(&lock->groups, LB_ACQUIRE);

		for (ctx->group = newest; ctx->group != NULL;
		     ctx->group = lb_load(&ctx->group->older, LB_RELAXED))
			if (lb_load(&ctx->group->node, LB_RELAXED) == node)
				return 0;
		if ((ctx->group = lb_new_array(struct lb_hmcs_group, 1)) == NULL)
			return ENOMEM;
		lb_store(&ctx->group->tail, NULL, LB_RELAXED);
		lb_store(&ctx->group->node, node, LB_RELAXED);
		lb_store(&ctx->group->older, newest, LB_RELAXED);
		if (lb_cas(&lock->groups, &newest, ctx->group, LB_RELEASE))
			return 0;
		lb_delete_array(ctx->group);
	}
}

static inline void
lb_hmcs_ctx_destroy(struct lb_hmcs *lock, struct lb_hmcs_ctx *ctx)
{
	(void)lock, (void)ctx;
}

static inline void
lb_hmcs_acquire(struct lb_hmcs *lock, struct lb_hmcs_ctx *ctx)
{
	uint32_t passes = LB_HMCS_TAKE_ROOT;

	lb_store(&ctx->next, NULL, LB_RELAXED);
	struct lb_hmcs_ctx *const ahead = lb_exchange(&ctx->group->tail, ctx, LB_ACQ_REL);
	if (ahead != NULL) {
		lb_store(&ctx->passes, LB_HMCS_WAIT, LB_RELAXED);
		lb_store(&ahead->next, ctx, LB_RELEASE);
		while ((passes = lb_load(&ctx->passes, LB_ACQUIRE)) == LB_HMCS_WAIT)
			lb_wait(&ctx->passes, passes);
	}
	if (passes == LB_HMCS_TAKE_ROOT) {
		lb_mcs_acquire(&lock->root, &ctx->group->at_root);
		passes = 0;
	}
	ctx->turn = passes + 1;
}

static inline bool
lb_hmcs_try_acquire(struct lb_hmcs *lock, struct lb_hmcs_ctx *ctx)
{
	ctx->turn = 0;
	return lb_mcs_try_acquire(&lock->root, &ctx->at_root);
}

static inline void
lb_hmcs_release(struct lb_hmcs *lock, struct lb_hmcs_ctx *ctx)
{
	if (ctx->turn == 0) {
		lb_mcs_release(&lock->root, &ctx->at_root);
		return;
	}
	struct lb_hmcs_ctx *next, *last = ctx;
	uint32_t passes = ctx->turn;
	const bool alone = lb_load(&ctx->next, LB_RELAXED) == NULL;

	if (alone || passes > LB_HMCS_MOST_PASSES) {
		/* The root first: the group's next head will reuse its node there. */
		lb_mcs_release(&lock->root, &ctx->group->at_root);
		passes = LB_HMCS_TAKE_ROOT;
	}
	if (alone && lb_cas(&ctx->group->tail, &last, NULL, LB_RELEASE))
		return;
	while ((next = lb_load(&ctx->next, LB_ACQUIRE)) == NULL)
		lb_wait(&ctx->next, next);
	lb_store(&next->passes, passes, LB_RELEASE);
}

#endif
