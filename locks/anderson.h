/*
 * Anderson's array lock: take the next slot of a ring, and wait for its flag.
 *
 * FIFO. A release touches one waiter's line, however many wait. The price is a cache line for
 * each thread in every lock, and no more than `max_threads` may hold, wait or try at once.
 * Anderson, IEEE TPDS 1(1), 1990.
 */
#ifndef LB_ANDERSON_H
#define LB_ANDERSON_H

#include "support/support.h"

#define LB_ANDERSON_DESCRIPTION "ring of flags; each waiter polls its own line"
#define LB_ANDERSON_TRAITS LB_FIFO
#define LB_ANDERSON_HAS_TRY_ACQUIRE 1

struct lb_anderson_slot {
	alignas(LB_CACHE_LINE) LB_ATOMIC(uint32_t) granted;
};

struct lb_anderson {
	alignas(LB_CACHE_LINE) LB_ATOMIC(uint32_t) next;
	/* Never written, and kept off the line of `next`, so that reading them never misses. */
	alignas(LB_CACHE_LINE) struct lb_anderson_slot *slots;
	uint32_t mask;
};

struct lb_anderson_ctx {
	struct lb_anderson_slot *successor;
};

static inline int
lb_anderson_init(struct lb_anderson *lock, unsigned max_threads)
{
	uint32_t count = 1;

	if (max_threads == 0 || max_threads > UINT32_MAX / 2)
		return EINVAL;
	/* Only a power of two keeps the slots in sequence when `next` wraps. */
	while (count < max_threads)
		count *= 2;
	lock->slots = lb_new_array(struct lb_anderson_slot, count);
	if (lock->slots == NULL)
		return ENOMEM;
	lock->mask = count - 1;
	for (uint32_t i = 0; i < count; i++)
		lb_store(&lock->slots[i].granted, i == 0, LB_RELAXED);
	lb_store(&lock->next, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_anderson_destroy(struct lb_anderson *lock)
{
	lb_delete_array(lock->slots);
}

static inline void
lb_anderson_acquire(struct lb_anderson *lock, struct lb_anderson_ctx *ctx)
{
	/* Were this relaxed, a thread could see the flag that its slot held a lap ago. */
	const uint32_t turn = lb_fetch_add(&lock->next, 1, LB_ACQ_REL);
	struct lb_anderson_slot *const slot = &lock->slots[turn & lock->mask];

	ctx->successor = &lock->slots[(turn + 1) & lock->mask];
	while (lb_unlikely(lb_load(&slot->granted, LB_ACQUIRE) == 0))
		lb_wait(&slot->granted, 0);
	lb_store(&slot->granted, 0, LB_RELAXED);
}

static inline bool
lb_anderson_try_acquire(struct lb_anderson *lock, struct lb_anderson_ctx *ctx)
{
	uint32_t turn = lb_load(&lock->next, LB_ACQUIRE);
	struct lb_anderson_slot *const slot = &lock->slots[turn & lock->mask];

	if (lb_load(&slot->granted, LB_ACQUIRE) == 0 ||
	    !lb_cas(&lock->next, &turn, turn + 1, LB_RELEASE))
		return false;
	ctx->successor = &lock->slots[(turn + 1) & lock->mask];
	lb_store(&slot->granted, 0, LB_RELAXED);
	return true;
}

static inline void
lb_anderson_release(struct lb_anderson *lock, struct lb_anderson_ctx *ctx)
{
	(void)lock;
	lb_store(&ctx->successor->granted, 1, LB_RELEASE);
}

#endif
