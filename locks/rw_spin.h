/*
 * Reader-writer spin lock in one word: a writer's flag, and a count of readers.
 *
 * A writer raises its flag and then waits for the readers to leave, so it holds off new ones.
 * Writers that keep coming can starve readers. Every reader writes the one line, twice.
 * Mellor-Crummey and Scott, PPoPP 1991.
 */
#ifndef LB_RW_SPIN_H
#define LB_RW_SPIN_H

#include "support/support.h"

#define LB_RW_SPIN_DESCRIPTION "one-word reader-writer spin lock; prefers writers"
#define LB_RW_SPIN_HAS_TRY_ACQUIRE 1
#define LB_RW_SPIN_HAS_READ 1

#define LB_RW_SPIN_WRITER 0x1U /* alone in the low byte */
#define LB_RW_SPIN_READER 0x100U

struct lb_rw_spin {
	LB_ATOMIC(uint32_t) word;
};

struct lb_rw_spin_ctx {
	char unused;
};

static inline int
lb_rw_spin_init(struct lb_rw_spin *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->word, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_rw_spin_destroy(struct lb_rw_spin *lock)
{
	(void)lock;
}

static inline uint32_t
lb_rw_spin_await_no_writer(struct lb_rw_spin *lock)
{
	uint32_t word;

	while ((word = lb_load(&lock->word, LB_RELAXED)) & LB_RW_SPIN_WRITER)
		lb_wait(&lock->word, word);
	return word;
}

static inline bool
lb_rw_spin_try_acquire(struct lb_rw_spin *lock, struct lb_rw_spin_ctx *ctx)
{
	uint32_t word = 0;

	(void)ctx;
	return lb_cas(&lock->word, &word, LB_RW_SPIN_WRITER, LB_ACQUIRE);
}

static inline void
lb_rw_spin_acquire(struct lb_rw_spin *lock, struct lb_rw_spin_ctx *ctx)
{
	if (lb_likely(lb_rw_spin_try_acquire(lock, ctx)))
		return;
	uint32_t word;

	do
		word = lb_rw_spin_await_no_writer(lock);
	while (!lb_cas(&lock->word, &word, word | LB_RW_SPIN_WRITER, LB_RELAXED));
	while ((word = lb_load(&lock->word, LB_ACQUIRE)) != LB_RW_SPIN_WRITER)
		lb_wait(&lock->word, word);
}

static inline void
lb_rw_spin_release(struct lb_rw_spin *lock, struct lb_rw_spin_ctx *ctx)
{
	(void)ctx;
	/* Readers that are being turned away may be counted in the other bytes. */
	lb_store_low_byte(&lock->word, 0, LB_RELEASE);
}

static inline void
lb_rw_spin_read_acquire(struct lb_rw_spin *lock, struct lb_rw_spin_ctx *ctx)
{
	(void)ctx;
	/* An add can't fail for another reader's sake, as a compare-and-swap would. */
	while (lb_unlikely(
	    lb_fetch_add(&lock->word, LB_RW_SPIN_READER, LB_ACQUIRE) & LB_RW_SPIN_WRITER)) {
		(void)lb_fetch_add(&lock->word, -LB_RW_SPIN_READER, LB_RELAXED);
		(void)lb_rw_spin_await_no_writer(lock);
	}
}

static inline void
lb_rw_spin_read_release(struct lb_rw_spin *lock, struct lb_rw_spin_ctx *ctx)
{
	(void)ctx;
	(void)lb_fetch_add(&lock->word, -LB_RW_SPIN_READER, LB_RELEASE);
}

#endif
