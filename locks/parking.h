/*
 * Parking mutex: one word, whose waiters queue in a table of buckets that all locks share.
 *
 * Each waiter spins on its own flag, and none sleeps. A release wakes the first waiter but hands
 * nothing over, so newcomers may overtake. This is the design of OpenBSD's kernel mutex
 * (kern_lock.c 1.85).
 */
#ifndef LB_PARKING_H
#define LB_PARKING_H

#include "ttas.h"

#define LB_PARKING_DESCRIPTION "OpenBSD's parking mutex: waiters queue in hashed buckets"
#define LB_PARKING_HAS_TRY_ACQUIRE 1

/* Looks at the lock before a waiter parks. */
#ifndef LB_PARKING_SPINS
#define LB_PARKING_SPINS lb_patience(40)
#endif

#define LB_PARKING_HAS_WAITERS ((uintptr_t)1)

struct lb_parking {
	LB_ATOMIC(uintptr_t) owner;
};

/* Its address is the thread's identity, and has bit 0 clear. */
struct lb_parking_ctx {
	uint32_t unused;
};

/* The bucket's lock guards the links. They are atomic only so that a checker sees them. */
struct lb_parking_record {
	alignas(LB_CACHE_LINE) LB_ATOMIC(uint32_t) waiting;
	LB_ATOMIC(struct lb_parking_record *) next;
	const struct lb_parking *lock;
};

struct lb_parking_bucket {
	alignas(LB_CACHE_LINE) struct lb_ttas lock;
	LB_ATOMIC(struct lb_parking_record *) first;
	LB_ATOMIC(struct lb_parking_record *) last;
};

LB_PROCESS_WIDE_TABLE(struct lb_parking_bucket, lb_parking_buckets, 128);

static inline int
lb_parking_init(struct lb_parking *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->owner, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_parking_destroy(struct lb_parking *lock)
{
	(void)lock;
}

static inline struct lb_parking_bucket *
lb_parking_enter_bucket(const struct lb_parking *lock)
{
	struct lb_parking_bucket *const bucket =
	    &lb_parking_buckets[lb_table_index(lb_parking_buckets, lock)];

	lb_ttas_acquire(&bucket->lock, NULL);
	return bucket;
}

static inline void
lb_parking_add_record(struct lb_parking_record *record)
{
	struct lb_parking_bucket *const bucket = lb_parking_enter_bucket(record->lock);
	struct lb_parking_record *const last = lb_load(&bucket->last, LB_RELAXED);

	lb_store(&record->next, NULL, LB_RELAXED);
	if (last != NULL)
		lb_store(&last->next, record, LB_RELAXED);
	else
		lb_store(&bucket->first, record, LB_RELAXED);
	lb_store(&bucket->last, record, LB_RELAXED);
	lb_ttas_release(&bucket->lock, NULL);
}

static inline void
lb_parking_remove_record(struct lb_parking_record *record)
{
	struct lb_parking_bucket *const bucket = lb_parking_enter_bucket(record->lock);
	struct lb_parking_record *const next = lb_load(&record->next, LB_RELAXED), *before = NULL;

	/* Waiters are woken in order, so this walk is short. */
	for (struct lb_parking_record *at = lb_load(&bucket->first, LB_RELAXED); at != record;
	     at = lb_load(&at->next, LB_RELAXED))
		before = at;
	if (before != NULL)
		lb_store(&before->next, next, LB_RELAXED);
	else
		lb_store(&bucket->first, next, LB_RELAXED);
	if (next == NULL)
		lb_store(&bucket->last, before, LB_RELAXED);
	lb_ttas_release(&bucket->lock, NULL);
}

static inline bool
lb_parking_try_acquire(struct lb_parking *lock, struct lb_parking_ctx *ctx)
{
	uintptr_t owner = 0;

	return lb_cas(&lock->owner, &owner, (uintptr_t)ctx, LB_ACQUIRE);
}

LB_SLOW_PATH void
lb_parking_contend(struct lb_parking *lock, struct lb_parking_ctx *ctx)
{
	struct lb_parking_record record;
	uintptr_t owner = 0;

	for (uint32_t left = LB_PARKING_SPINS; left > 0 && !(owner & LB_PARKING_HAS_WAITERS);
	     left--) {
		lb_hint();
		owner = lb_load(&lock->owner, LB_RELAXED);
		if (owner == 0 && lb_parking_try_acquire(lock, ctx))
			return;
	}
	record.lock = lock;
	lb_store(&record.waiting, 1, LB_RELAXED);
	lb_parking_add_record(&record);
	for (;;) {
		owner = lb_load(&lock->owner, LB_RELAXED);
		/* With the bit set, since others may be waiting behind us. */
		if (owner == 0 &&
		    lb_cas(
			&lock->owner, &owner, (uintptr_t)ctx | LB_PARKING_HAS_WAITERS, LB_ACQUIRE))
			break;
		lb_store(&record.waiting, 1, LB_RELAXED);
		/*
		 * Must stay a release, or the 1 could land on top of the wake-up. The check for
		 * that objects to early wake-ups too, which are harmless, so it is off for this
		 * lock.
		 */
		if (lb_cas(&lock->owner, &owner, owner | LB_PARKING_HAS_WAITERS, LB_RELEASE))
			while (lb_load(&record.waiting, LB_RELAXED) != 0)
				lb_wait(&record.waiting, 1);
	}
	lb_parking_remove_record(&record);
}

static inline void
lb_parking_acquire(struct lb_parking *lock, struct lb_parking_ctx *ctx)
{
	if (lb_unlikely(!lb_parking_try_acquire(lock, ctx)))
		lb_parking_contend(lock, ctx);
}

LB_SLOW_PATH void
lb_parking_release_and_wake(struct lb_parking *lock)
{
	struct lb_parking_bucket *const bucket = lb_parking_enter_bucket(lock);
	struct lb_parking_record *record = lb_load(&bucket->first, LB_RELAXED);

	/* Must stay an acquire too: it is the other half of the waiter's release. */
	(void)lb_exchange(&lock->owner, 0, LB_ACQ_REL);
	while (record != NULL && record->lock != lock)
		record = lb_load(&record->next, LB_RELAXED);
	if (record != NULL)
		lb_store(&record->waiting, 0, LB_RELAXED);
	lb_ttas_release(&bucket->lock, NULL);
}

static inline void
lb_parking_release(struct lb_parking *lock, struct lb_parking_ctx *ctx)
{
	uintptr_t owner = (uintptr_t)ctx;

	if (lb_unlikely(!lb_cas(&lock->owner, &owner, 0, LB_RELEASE)))
		lb_parking_release_and_wake(lock);
}

#endif
