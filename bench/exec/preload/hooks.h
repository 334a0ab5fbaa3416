/*
 * What the fast paths of pthread_mutex_lock() and pthread_mutex_unlock() use. The rest is in
 * internal.h, since unit/lock_hooks.c includes a user's header, whose names could clash with ours.
 */
#ifndef EXEC_PRELOAD_HOOKS_H
#define EXEC_PRELOAD_HOOKS_H

#include "exec/preload/platform.h"

/* The general path, in hooks.c, for any kind of mutex, with or without a profile. */
int hook_lock(pthread_mutex_t *, uintptr_t site);
int hook_unlock(pthread_mutex_t *);

/* Programs that were linked against an older glibc may use these names. */
#define ALSO_UNDERSCORED(name) \
	EXPORTED extern __typeof__(name) __##name \
	    __attribute__((alias(#name), nothrow, leaf, nonnull))

/* The rest belongs to profile.c. */

enum { MOST_HOLDS_AT_ONCE = 16 };

/* A lock's wait counters: for all of its waiters, and for those that hold another lock. */
enum { ALL_WAITERS, NESTED_WAITERS, COUNTERS_PER_LOCK };

/* The locks that a thread holds, the latest last. */
struct hold_list {
	uint32_t count;
	struct hold {
		const void *lock;
		struct report_entry *entry;
		const _Atomic uint64_t *wait_counters;
		uint64_t wait_totals[COUNTERS_PER_LOCK]; /* their readings when the hold began */
		uint16_t sample_weight; /* how many holds it represents; 0 if it is not sampled */
		bool has_passed_blame;
		uint32_t reentries;
		uint64_t start_ticks; /* 0 unless it is sampled, or the lock has had a waiter */
	} items[MOST_HOLDS_AT_ONCE];
};

INTERNAL extern _Thread_local struct hold_list held_locks;
/* Whether a light profile has a short wait to record after this thread's next release. */
INTERNAL extern _Thread_local bool has_deferred_wait;

/* Counts an acquisition that did not wait. Returns 0, so that a hook can tail-call it. */
int profile_acquired(const pthread_mutex_t *, uintptr_t site);
void profile_end_hold(const void *lock);
void profile_count_deferred_wait(void);

/* Call this before each release. An untimed hold that nobody waited for needs no more work. */
static inline void
profile_releasing(const void *lock)
{
	if (held_locks.count == 0)
		return;
	const struct hold *const last = &held_locks.items[held_locks.count - 1];

	if (last->lock == lock &&
	    (last->sample_weight | last->has_passed_blame | last->reentries) == 0 &&
	    atomic_load_explicit(&last->wait_counters[ALL_WAITERS], memory_order_relaxed) ==
		last->wait_totals[ALL_WAITERS])
		held_locks.count--;
	else
		profile_end_hold(lock);
}

/* Call this after each release of a mutex. Returns `status`. */
static inline int
profile_released(int status)
{
	if (unlikely(has_deferred_wait))
		profile_count_deferred_wait();
	return status;
}

#endif
