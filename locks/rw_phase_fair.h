/*
 * Phase-fair ticket lock: writers queue by ticket, and take turns with groups of readers.
 *
 * A reader waits for one writer at most, and a writer for one group of readers after each writer
 * ahead of it. Brandenburg and Anderson, Real-Time Systems 46(1), 2010. Here the ticket being
 * served shares a word with the readers' count, so that one add ends a writer's turn.
 */
#ifndef LB_RW_PHASE_FAIR_H
#define LB_RW_PHASE_FAIR_H

#include "support/support.h"

#define LB_RW_PHASE_FAIR_DESCRIPTION "phase-fair reader-writer ticket lock"
#define LB_RW_PHASE_FAIR_TRAITS LB_FIFO
#define LB_RW_PHASE_FAIR_HAS_READ 1

/* In `entry`. Its low half, the phase, is the ticket being served, plus 1 once that writer is
 * there. */
#define LB_RW_PHASE_FAIR_WRITER 1U
#define LB_RW_PHASE_FAIR_READER (UINT64_C(1) << 32)
#define LB_RW_PHASE_FAIR_TICKET_STEP 2U

struct lb_rw_phase_fair {
	LB_ATOMIC(uint64_t) entry;
	LB_ATOMIC(uint32_t) readers_gone, next_ticket;
};

struct lb_rw_phase_fair_ctx {
	uint32_t ticket;
};

static inline int
lb_rw_phase_fair_init(struct lb_rw_phase_fair *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->entry, 0, LB_RELAXED);
	lb_store(&lock->readers_gone, 0, LB_RELAXED);
	lb_store(&lock->next_ticket, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_rw_phase_fair_destroy(struct lb_rw_phase_fair *lock)
{
	(void)lock;
}

static inline void
lb_rw_phase_fair_acquire(struct lb_rw_phase_fair *lock, struct lb_rw_phase_fair_ctx *ctx)
{
	const uint32_t ticket =
	    lb_fetch_add(&lock->next_ticket, LB_RW_PHASE_FAIR_TICKET_STEP, LB_RELAXED);
	uint64_t entry;
	uint32_t gone;

	ctx->ticket = ticket;
	while (lb_unlikely((uint32_t)(entry = lb_load(&lock->entry, LB_ACQUIRE)) != ticket))
		lb_wait(&lock->entry, entry);
	/* Readers that come after this wait for us, and we wait for those that came before. */
	const uint32_t came =
	    (uint32_t)(lb_fetch_add(&lock->entry, LB_RW_PHASE_FAIR_WRITER, LB_RELAXED) /
		LB_RW_PHASE_FAIR_READER);

	while (lb_unlikely((gone = lb_load(&lock->readers_gone, LB_ACQUIRE)) != came))
		lb_wait(&lock->readers_gone, gone);
}

static inline void
lb_rw_phase_fair_release(struct lb_rw_phase_fair *lock, struct lb_rw_phase_fair_ctx *ctx)
{
	const uint32_t phase = ctx->ticket + LB_RW_PHASE_FAIR_WRITER, next = phase + 1;

	/* It adds 1, but as a difference, so that a phase that wraps carries nothing into the
	 * count. */
	(void)lb_fetch_add(&lock->entry, (uint64_t)next - phase, LB_RELEASE);
}

static inline void
lb_rw_phase_fair_read_acquire(struct lb_rw_phase_fair *lock, struct lb_rw_phase_fair_ctx *ctx)
{
	uint64_t entry = lb_fetch_add(&lock->entry, LB_RW_PHASE_FAIR_READER, LB_ACQUIRE);
	const uint32_t phase = (uint32_t)entry;

	(void)ctx;
	/* The next writer may be there already when we look, but it has counted us, and waits. */
	if (lb_unlikely(phase & LB_RW_PHASE_FAIR_WRITER))
		while ((uint32_t)(entry = lb_load(&lock->entry, LB_ACQUIRE)) == phase)
			lb_wait(&lock->entry, entry);
}

static inline void
lb_rw_phase_fair_read_release(struct lb_rw_phase_fair *lock, struct lb_rw_phase_fair_ctx *ctx)
{
	(void)ctx;
	(void)lb_fetch_add(&lock->readers_gone, 1, LB_RELEASE);
}

#endif
