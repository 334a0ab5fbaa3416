/*
 * Ticket lock with proportional back-off: the further back in line, the less often you look.
 *
 * FIFO. Fewer waiters read the line at each release, but one that pauses too long holds up all.
 * Mellor-Crummey and Scott, TOCS 9(1), 1991.
 */
#ifndef LB_TICKET_BACKOFF_H
#define LB_TICKET_BACKOFF_H

#include "support/patience.h"
#include "ticket.h"

#define LB_TICKET_BACKOFF_DESCRIPTION "ticket lock; waiters pause by their place in line"
#define LB_TICKET_BACKOFF_TRAITS LB_FIFO
#define LB_TICKET_BACKOFF_HAS_TRY_ACQUIRE 1

/* The pause for each waiter ahead: about the shortest handover between cores. */
#ifndef LB_TICKET_BACKOFF_TURN_NS
#define LB_TICKET_BACKOFF_TURN_NS 100U
#endif

struct lb_ticket_backoff {
	struct lb_ticket ticket;
};

struct lb_ticket_backoff_ctx {
	struct lb_ticket_ctx ticket;
};

static inline int
lb_ticket_backoff_init(struct lb_ticket_backoff *lock, unsigned max_threads)
{
	return lb_ticket_init(&lock->ticket, max_threads);
}

static inline void
lb_ticket_backoff_destroy(struct lb_ticket_backoff *lock)
{
	lb_ticket_destroy(&lock->ticket);
}

/* The difference is unsigned, so it stays right when the counters wrap. */
static inline uint32_t
lb_ticket_backoff_hints(uint32_t ticket, uint32_t serving)
{
	return lb_hints_in((ticket - serving - 1) * LB_TICKET_BACKOFF_TURN_NS);
}

LB_SLOW_PATH void
lb_ticket_backoff_await(struct lb_ticket *lock, uint32_t ticket, uint32_t serving)
{
	do {
		lb_hints(lb_ticket_backoff_hints(ticket, serving));
		lb_wait(&lock->serving, serving);
	} while ((serving = lb_load(&lock->serving, LB_ACQUIRE)) != ticket);
}

static inline void
lb_ticket_backoff_acquire(struct lb_ticket_backoff *lock, struct lb_ticket_backoff_ctx *ctx)
{
	const uint32_t ticket = lb_fetch_add(&lock->ticket.next, 1, LB_RELAXED);
	const uint32_t serving = lb_load(&lock->ticket.serving, LB_ACQUIRE);

	ctx->ticket.ticket = ticket;
	if (lb_unlikely(serving != ticket))
		lb_ticket_backoff_await(&lock->ticket, ticket, serving);
}

static inline bool
lb_ticket_backoff_try_acquire(struct lb_ticket_backoff *lock, struct lb_ticket_backoff_ctx *ctx)
{
	return lb_ticket_try_acquire(&lock->ticket, &ctx->ticket);
}

static inline void
lb_ticket_backoff_release(struct lb_ticket_backoff *lock, struct lb_ticket_backoff_ctx *ctx)
{
	lb_ticket_release(&lock->ticket, &ctx->ticket);
}

#endif
