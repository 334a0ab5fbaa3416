/*
 * The ticket lock that was OpenBSD's big lock in 2025 (kern_lock.c 1.81).
 *
 * FIFO. All waiters poll one line. Besides, each CPU's ticket and depth lie in a packed array, so
 * eight CPUs share a line that each writes as it acquires and releases. Beside `ticket`, it shows
 * what that false sharing costs.
 *
 * A context stands for a CPU. The entries only make the kernel's traffic: recursion is
 * wrappers/big_lock.h's, so that no harm comes of two contexts that get the same entry.
 */
#ifndef LB_OPENBSD_TICKET_H
#define LB_OPENBSD_TICKET_H

#include "support/support.h"

#define LB_OPENBSD_TICKET_DESCRIPTION "OpenBSD's big lock: ticket, with packed state for each CPU"
#define LB_OPENBSD_TICKET_TRAITS LB_FIFO
#define LB_OPENBSD_TICKET_HAS_TRY_ACQUIRE 1

struct lb_openbsd_ticket_cpu {
	LB_ATOMIC(uint32_t) ticket, depth;
};

struct lb_openbsd_ticket {
	alignas(LB_CACHE_LINE) LB_ATOMIC(uint32_t) next;
	LB_ATOMIC(uint32_t) serving;
	/* Off the counters' line, since the kernel needs no load to find its array. */
	alignas(LB_CACHE_LINE) struct lb_openbsd_ticket_cpu *cpus;
	uint32_t mask;
	LB_ATOMIC(uint32_t) joined;
};

struct lb_openbsd_ticket_ctx {
	uint32_t number; /* counted from 1; or 0 */
};

static inline int
lb_openbsd_ticket_init(struct lb_openbsd_ticket *lock, unsigned max_threads)
{
	uint32_t count = 1;

	if (max_threads > UINT32_MAX / 2)
		return EINVAL;
	while (count < max_threads || count * sizeof(*lock->cpus) < LB_CACHE_LINE)
		count *= 2;
	lock->cpus = lb_new_array(struct lb_openbsd_ticket_cpu, count);
	if (lock->cpus == NULL)
		return ENOMEM;
	lock->mask = count - 1;
	for (uint32_t i = 0; i < count; i++) {
		lb_store(&lock->cpus[i].ticket, 0, LB_RELAXED);
		lb_store(&lock->cpus[i].depth, 0, LB_RELAXED);
	}
	lb_store(&lock->next, 0, LB_RELAXED);
	lb_store(&lock->serving, 0, LB_RELAXED);
	lb_store(&lock->joined, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_openbsd_ticket_destroy(struct lb_openbsd_ticket *lock)
{
	lb_delete_array(lock->cpus);
}

/* Changes the caller's depth, and gives its entry. */
static inline struct lb_openbsd_ticket_cpu *
lb_openbsd_ticket_count(
    struct lb_openbsd_ticket *lock, struct lb_openbsd_ticket_ctx *ctx, uint32_t change)
{
	if (lb_unlikely(ctx->number == 0))
		ctx->number = lb_fetch_add(&lock->joined, 1, LB_RELAXED) + 1;
	struct lb_openbsd_ticket_cpu *const cpu = &lock->cpus[(ctx->number - 1) & lock->mask];

	lb_store(&cpu->depth, lb_load(&cpu->depth, LB_RELAXED) + change, LB_RELAXED);
	return cpu;
}

static inline void
lb_openbsd_ticket_acquire(struct lb_openbsd_ticket *lock, struct lb_openbsd_ticket_ctx *ctx)
{
	struct lb_openbsd_ticket_cpu *const cpu = lb_openbsd_ticket_count(lock, ctx, 1);
	const uint32_t ticket = lb_fetch_add(&lock->next, 1, LB_RELAXED);
	uint32_t serving;

	lb_store(&cpu->ticket, ticket, LB_RELAXED);
	while (lb_unlikely((serving = lb_load(&lock->serving, LB_ACQUIRE)) != ticket))
		lb_wait(&lock->serving, serving);
}

static inline bool
lb_openbsd_ticket_try_acquire(struct lb_openbsd_ticket *lock, struct lb_openbsd_ticket_ctx *ctx)
{
	uint32_t ticket = lb_load(&lock->serving, LB_ACQUIRE);

	if (!lb_cas(&lock->next, &ticket, ticket + 1, LB_RELAXED))
		return false;
	lb_store(&lb_openbsd_ticket_count(lock, ctx, 1)->ticket, ticket, LB_RELAXED);
	return true;
}

static inline void
lb_openbsd_ticket_release(struct lb_openbsd_ticket *lock, struct lb_openbsd_ticket_ctx *ctx)
{
	/* The next in line waits while the holder fetches its entry back from its neighbours. */
	lb_openbsd_ticket_count(lock, ctx, UINT32_MAX);
	lb_store(&lock->serving, lb_load(&lock->serving, LB_RELAXED) + 1, LB_RELEASE);
}

#endif
