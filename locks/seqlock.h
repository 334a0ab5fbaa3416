/*
 * Seqlock: a count that is odd while a writer is in. A reader tries again if it has moved.
 *
 * Readers write nothing and hold nobody up, but writers can starve them. They may see torn data,
 * and must not act on it before read_retry() is false. Both sides must access that data with
 * atomics, which may be relaxed. Boehm, Can Seqlocks Get Along with Programming Language Memory
 * Models?, 2012.
 */
#ifndef LB_SEQLOCK_H
#define LB_SEQLOCK_H

#include "support/support.h"

#define LB_SEQLOCK_DESCRIPTION "sequence lock: readers take nothing, and retry"
#define LB_SEQLOCK_HAS_TRY_ACQUIRE 1
#define LB_SEQLOCK_HAS_OPTIMISTIC_READ 1

/* 32 bits could come full circle while a reader is preempted. */
struct lb_seqlock {
	LB_ATOMIC(uint64_t) sequence;
};

struct lb_seqlock_ctx {
	uint64_t began;
};

static inline int
lb_seqlock_init(struct lb_seqlock *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->sequence, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_seqlock_destroy(struct lb_seqlock *lock)
{
	(void)lock;
}

static inline bool
lb_seqlock_try_acquire(struct lb_seqlock *lock, struct lb_seqlock_ctx *ctx)
{
	uint64_t sequence = ctx->began = lb_load(&lock->sequence, LB_RELAXED);

	if (sequence % 2 != 0 || !lb_cas(&lock->sequence, &sequence, sequence + 1, LB_ACQUIRE))
		return false;
	/* A reader that sees any of our data must also see the odd count. */
	lb_fence(LB_RELEASE);
	return true;
}

static inline void
lb_seqlock_acquire(struct lb_seqlock *lock, struct lb_seqlock_ctx *ctx)
{
	while (lb_unlikely(!lb_seqlock_try_acquire(lock, ctx)))
		lb_wait(&lock->sequence, ctx->began);
}

static inline void
lb_seqlock_release(struct lb_seqlock *lock, struct lb_seqlock_ctx *ctx)
{
	lb_store(&lock->sequence, ctx->began + 2, LB_RELEASE);
}

static inline void
lb_seqlock_read_begin(struct lb_seqlock *lock, struct lb_seqlock_ctx *ctx)
{
	uint64_t sequence;

	while (lb_unlikely((sequence = lb_load(&lock->sequence, LB_ACQUIRE)) % 2 != 0))
		lb_wait(&lock->sequence, sequence);
	ctx->began = sequence;
}

static inline bool
lb_seqlock_read_retry(struct lb_seqlock *lock, struct lb_seqlock_ctx *ctx)
{
	const uint64_t began = ctx->began;

	/* An acquiring load would not do: it keeps later loads behind it, and not earlier ones
	 * ahead. */
	lb_fence(LB_ACQUIRE);
	return lb_load(&lock->sequence, LB_RELAXED) != began;
}

#endif
