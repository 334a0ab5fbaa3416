/*
 * Ticket lock: take a number, and wait until it is served.
 *
 * FIFO. All waiters poll one cache line, so a release costs more with each waiter.
 * Mellor-Crummey and Scott, TOCS 9(1), 1991.
 */
#ifndef LB_TICKET_H
#define LB_TICKET_H

#include "support/support.h"

#define LB_TICKET_DESCRIPTION "take a number; all waiters poll one line"
#define LB_TICKET_TRAITS LB_FIFO
#define LB_TICKET_HAS_TRY_ACQUIRE 1

struct lb_ticket {
	LB_ATOMIC(uint32_t) next;
	LB_ATOMIC(uint32_t) serving;
};

struct lb_ticket_ctx {
	uint32_t ticket;
};

static inline int
lb_ticket_init(struct lb_ticket *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->next, 0, LB_RELAXED);
	lb_store(&lock->serving, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_ticket_destroy(struct lb_ticket *lock)
{
	(void)lock;
}

static inline void
lb_ticket_acquire(struct lb_ticket *lock, struct lb_ticket_ctx *ctx)
{
	const uint32_t ticket = lb_fetch_add(&lock->next, 1, LB_RELAXED);
	uint32_t serving;

	while (lb_unlikely((serving = lb_load(&lock->serving, LB_ACQUIRE)) != ticket))
		lb_wait(&lock->serving, serving);
	ctx->ticket = ticket;
}

static inline bool
lb_ticket_try_acquire(struct lb_ticket *lock, struct lb_ticket_ctx *ctx)
{
	uint32_t ticket = lb_load(&lock->serving, LB_ACQUIRE);

	if (!lb_cas(&lock->next, &ticket, ticket + 1, LB_RELAXED))
		return false;
	ctx->ticket = ticket;
	return true;
}

static inline void
lb_ticket_release(struct lb_ticket *lock, struct lb_ticket_ctx *ctx)
{
	/* `serving` has one writer at a time, so it needs no read-modify-write. */
	lb_store(&lock->serving, ctx->ticket + 1, LB_RELEASE);
}

#endif
