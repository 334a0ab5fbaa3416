/*
 * Queued spinlock, after the design of Linux's: an MCS queue folded into 4 bytes.
 *
 * FIFO. The first waiter sets a pending bit and polls the word, and so needs no node. Later ones
 * queue in nodes, which the word names by number. The head of that queue polls the word too.
 *
 * 	bits 0-7 locked    bit 8 pending    bits 16-31 the tail's number + 1
 *
 * Linux has nodes for each CPU. Here a waiter borrows one from a table that all locks share.
 * Long and Zijlstra, Linux 4.2, 2015.
 */
#ifndef LB_QSPIN_H
#define LB_QSPIN_H

#include "support/patience.h"

#define LB_QSPIN_DESCRIPTION "Linux's design: 4 bytes, a pending bit, an MCS queue"
#define LB_QSPIN_TRAITS LB_FIFO
#define LB_QSPIN_HAS_TRY_ACQUIRE 1

#define LB_QSPIN_LOCKED 0x1U
#define LB_QSPIN_PENDING 0x100U
#define LB_QSPIN_FLAGS 0xffffU
#define LB_QSPIN_TAIL_SHIFT 16
/* A pending thread that takes longer than this has likely lost its CPU. */
#ifndef LB_QSPIN_PATIENCE_NS
#define LB_QSPIN_PATIENCE_NS lb_patience(1600)
#endif

struct lb_qspin_node {
	alignas(LB_CACHE_LINE) LB_ATOMIC(struct lb_qspin_node *) next;
	LB_ATOMIC(uint32_t) waiting;
	LB_ATOMIC(uint32_t) borrowed;
};

/* If more threads than this queue at once, the rest wait for a node. Unused ones take no memory. */
LB_PROCESS_WIDE_TABLE(struct lb_qspin_node, lb_qspin_nodes, 8192);

struct lb_qspin {
	LB_ATOMIC(uint32_t) word;
};

struct lb_qspin_ctx {
	uint32_t tail; /* of the node last borrowed, whose line is likely still ours; or 0 */
};

static inline int
lb_qspin_init(struct lb_qspin *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->word, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_qspin_destroy(struct lb_qspin *lock)
{
	(void)lock;
}

static inline struct lb_qspin_node *
lb_qspin_borrow(struct lb_qspin_ctx *ctx)
{
	uint32_t number = ctx->tail != 0 ? ctx->tail - 1 : lb_table_index(lb_qspin_nodes, ctx);

	while (lb_exchange(&lb_qspin_nodes[number].borrowed, 1, LB_ACQUIRE) != 0) {
		number = (number + 1) % lb_table_size(lb_qspin_nodes);
		lb_hint();
	}
	ctx->tail = number + 1;
	return &lb_qspin_nodes[number];
}

/* Returns the word once none of these bits is set. */
static inline uint32_t
lb_qspin_await_clear(struct lb_qspin *lock, uint32_t bits)
{
	uint32_t word;

	while (((word = lb_load(&lock->word, LB_ACQUIRE)) & bits) != 0)
		lb_wait(&lock->word, word);
	return word;
}

static inline void
lb_qspin_queue(struct lb_qspin *lock, struct lb_qspin_ctx *ctx, uint32_t word)
{
	struct lb_qspin_node *const node = lb_qspin_borrow(ctx), *next;
	const uint32_t tail = ctx->tail << LB_QSPIN_TAIL_SHIFT;

	lb_store(&node->next, NULL, LB_RELAXED);
	lb_store(&node->waiting, 1, LB_RELAXED);
	while (!lb_cas(&lock->word, &word, (word & LB_QSPIN_FLAGS) | tail, LB_ACQ_REL))
		continue;
	if (word > LB_QSPIN_FLAGS) {
		lb_store(&lb_qspin_nodes[(word >> LB_QSPIN_TAIL_SHIFT) - 1].next, node, LB_RELEASE);
		while (lb_load(&node->waiting, LB_ACQUIRE) != 0)
			lb_wait(&node->waiting, 1);
	}

	/* While there is a tail nobody else sets a flag, so the lock is ours once both clear. */
	word = lb_qspin_await_clear(lock, LB_QSPIN_FLAGS);
	if (word != tail || !lb_cas(&lock->word, &word, LB_QSPIN_LOCKED, LB_RELAXED)) {
		/* A store, so that we needn't wait for the line before we get to work. */
		lb_store_low_byte(&lock->word, LB_QSPIN_LOCKED, LB_RELAXED);
		while ((next = lb_load(&node->next, LB_ACQUIRE)) == NULL)
			lb_wait(&node->next, next);
		lb_store(&next->waiting, 0, LB_RELEASE);
	}
	lb_store(&node->borrowed, 0, LB_RELEASE);
}

LB_SLOW_PATH void
lb_qspin_contend(struct lb_qspin *lock, struct lb_qspin_ctx *ctx, uint32_t word)
{
	/* A pending thread is about to take the lock, after which we can be the pending one. */
	for (uint32_t hints = 0;
	     word == LB_QSPIN_PENDING && hints < lb_hints_in(LB_QSPIN_PATIENCE_NS);) {
		hints += lb_pause(LB_POLL_NS);
		word = lb_load(&lock->word, LB_RELAXED);
	}
	while (word <= LB_QSPIN_LOCKED) {
		if (lb_cas(&lock->word, &word, word | LB_QSPIN_PENDING, LB_RELAXED)) {
			lb_qspin_await_clear(lock, LB_QSPIN_LOCKED);
			lb_fetch_add(&lock->word, LB_QSPIN_LOCKED - LB_QSPIN_PENDING, LB_RELAXED);
			return;
		}
	}
	lb_qspin_queue(lock, ctx, word);
}

static inline void
lb_qspin_acquire(struct lb_qspin *lock, struct lb_qspin_ctx *ctx)
{
	uint32_t word = 0;

	if (lb_unlikely(!lb_cas(&lock->word, &word, LB_QSPIN_LOCKED, LB_ACQUIRE)))
		lb_qspin_contend(lock, ctx, word);
}

static inline bool
lb_qspin_try_acquire(struct lb_qspin *lock, struct lb_qspin_ctx *ctx)
{
	uint32_t word = 0;

	(void)ctx;
	return lb_cas(&lock->word, &word, LB_QSPIN_LOCKED, LB_ACQUIRE);
}

static inline void
lb_qspin_release(struct lb_qspin *lock, struct lb_qspin_ctx *ctx)
{
	(void)ctx;
	lb_store_low_byte(&lock->word, 0, LB_RELEASE);
}

#endif
