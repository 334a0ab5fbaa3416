/*
 * Spin mutex: one word that names the owner, taken by compare-and-swap, with back-off.
 *
 * Unfair: the last holder still has the line, and usually wins it again. The back-off doubles up
 * to the number of CPUs. This is the design of OpenBSD's kernel mutex (kern_lock.c 1.81).
 */
#ifndef LB_SPIN_H
#define LB_SPIN_H

#include "support/support.h"

#define LB_SPIN_DESCRIPTION "OpenBSD's spin mutex: compare-and-swap with back-off"
#define LB_SPIN_HAS_TRY_ACQUIRE 1

/* The back-off doubles until it is this many spin hints. */
#ifndef LB_SPIN_MOST_HINTS
#define LB_SPIN_MOST_HINTS lb_cpu_count()
#endif

/* Its address is the thread's identity. */
struct lb_spin_ctx {
	char unused;
};

struct lb_spin {
	LB_ATOMIC(struct lb_spin_ctx *) owner;
};

static inline int
lb_spin_init(struct lb_spin *lock, unsigned max_threads)
{
	(void)max_threads;
	(void)lb_cpu_count(); /* so that no waiter has to ask the system */
	lb_store(&lock->owner, NULL, LB_RELAXED);
	return 0;
}

static inline void
lb_spin_destroy(struct lb_spin *lock)
{
	(void)lock;
}

static inline bool
lb_spin_try_acquire(struct lb_spin *lock, struct lb_spin_ctx *ctx)
{
	/* Read first: a compare-and-swap takes the line from the holder even when it fails. */
	struct lb_spin_ctx *owner = lb_load(&lock->owner, LB_RELAXED);

	return owner == NULL && lb_cas(&lock->owner, &owner, ctx, LB_ACQUIRE);
}

static inline void
lb_spin_acquire(struct lb_spin *lock, struct lb_spin_ctx *ctx)
{
	uint32_t hints = 1;

	while (lb_unlikely(!lb_spin_try_acquire(lock, ctx))) {
		for (uint32_t i = 0; i < hints; i++)
			lb_hint();
		if (hints < LB_SPIN_MOST_HINTS)
			hints *= 2;
	}
}

static inline void
lb_spin_release(struct lb_spin *lock, struct lb_spin_ctx *ctx)
{
	(void)ctx;
	lb_store(&lock->owner, NULL, LB_RELEASE);
}

#endif
