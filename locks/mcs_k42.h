/*
 * MCS lock, K42 variant: waiters queue in nodes on their stacks, and the holder needs none.
 *
 * FIFO. Once a waiter has the lock it moves its link into the lock itself, so no node outlives the
 * call and the context is unused.
 * Auslander and others, IBM's K42; Scott, Shared-Memory Synchronization, 2013.
 */
#ifndef LB_MCS_K42_H
#define LB_MCS_K42_H

#include "support/support.h"

#define LB_MCS_K42_DESCRIPTION "MCS with nodes on the stack: no context needed"
#define LB_MCS_K42_TRAITS LB_FIFO
#define LB_MCS_K42_HAS_TRY_ACQUIRE 1

struct lb_mcs_k42_node;

struct lb_mcs_k42_link {
	LB_ATOMIC(struct lb_mcs_k42_node *) next;
};

struct lb_mcs_k42_node {
	alignas(LB_CACHE_LINE) struct lb_mcs_k42_link link;
	LB_ATOMIC(uint32_t) waiting;
};

struct lb_mcs_k42 {
	LB_ATOMIC(struct lb_mcs_k42_link *) tail;
	struct lb_mcs_k42_link holder; /* its `next` is NULL while the lock is free */
};

struct lb_mcs_k42_ctx {
	char unused;
};

static inline int
lb_mcs_k42_init(struct lb_mcs_k42 *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->tail, NULL, LB_RELAXED);
	lb_store(&lock->holder.next, NULL, LB_RELAXED);
	return 0;
}

static inline void
lb_mcs_k42_destroy(struct lb_mcs_k42 *lock)
{
	(void)lock;
}

static inline bool
lb_mcs_k42_try_acquire(struct lb_mcs_k42 *lock, struct lb_mcs_k42_ctx *ctx)
{
	struct lb_mcs_k42_link *empty = NULL;

	(void)ctx;
	return lb_cas(&lock->tail, &empty, &lock->holder, LB_ACQUIRE);
}

/* Waits out a successor that has taken the tail, and is about to link itself. */
static inline struct lb_mcs_k42_node *
lb_mcs_k42_successor(struct lb_mcs_k42_link *link)
{
	struct lb_mcs_k42_node *next;

	while ((next = lb_load(&link->next, LB_ACQUIRE)) == NULL)
		lb_wait(&link->next, next);
	return next;
}

LB_SLOW_PATH void
lb_mcs_k42_queue(struct lb_mcs_k42 *lock)
{
	struct lb_mcs_k42_node node;
	struct lb_mcs_k42_link *last = &node.link;

	lb_store(&node.link.next, NULL, LB_RELAXED);
	lb_store(&node.waiting, 1, LB_RELAXED);
	struct lb_mcs_k42_link *const ahead = lb_exchange(&lock->tail, &node.link, LB_ACQ_REL);
	if (ahead != NULL) {
		lb_store(&ahead->next, &node, LB_RELEASE);
		while (lb_load(&node.waiting, LB_ACQUIRE) != 0)
			lb_wait(&node.waiting, 1);
	}

	/* The lock is ours. Move out of the node before it goes. */
	if (lb_load(&node.link.next, LB_RELAXED) == NULL) {
		lb_store(&lock->holder.next, NULL, LB_RELAXED);
		if (lb_cas(&lock->tail, &last, &lock->holder, LB_RELEASE))
			return;
	}
	lb_store(&lock->holder.next, lb_mcs_k42_successor(&node.link), LB_RELAXED);
}

static inline void
lb_mcs_k42_acquire(struct lb_mcs_k42 *lock, struct lb_mcs_k42_ctx *ctx)
{
	if (lb_unlikely(!lb_mcs_k42_try_acquire(lock, ctx)))
		lb_mcs_k42_queue(lock);
}

static inline void
lb_mcs_k42_release(struct lb_mcs_k42 *lock, struct lb_mcs_k42_ctx *ctx)
{
	struct lb_mcs_k42_link *last = &lock->holder;

	(void)ctx;
	if (lb_load(&lock->holder.next, LB_RELAXED) == NULL &&
	    lb_cas(&lock->tail, &last, NULL, LB_RELEASE))
		return;
	lb_store(&lb_mcs_k42_successor(&lock->holder)->waiting, 0, LB_RELEASE);
}

#endif
