/* Stress tests of a lock on real threads. */
#ifndef CHECK_STRESS_H
#define CHECK_STRESS_H

#include "compile/lock_type.h"
#include "measure/thread_pool.h"

enum stress_test {
	STRESS_EXCLUSION,
	STRESS_VISIBILITY,
	STRESS_PROGRESS,
	STRESS_TRY,
	STRESS_NESTING,
	STRESS_LONG_HOLD,
	STRESS_SIGNALS,
	/* The rest add readers, and apply only to a lock with a read side. */
	STRESS_READING,
	STRESS_SHARING,
	STRESS_BOTH_PROGRESS,
	STRESS_COUNT
};

struct stress {
	const struct lock_type *lock;
	enum stress_test test;
	uint32_t threads; /* at least 2 for STRESS_TRY, STRESS_READING and STRESS_SHARING */
	uint64_t duration_ns;
	void (*on_progress)(void);   /* called now and then while the threads make progress */
	uint64_t least_acquisitions; /* it goes on until it has these, however busy the CPUs */
};

struct stress_result {
	const char *failure;   /* what the lock did, or NULL */
	uint64_t acquisitions; /* 0 if the test doesn't apply */
};

/* Never returns if the lock hangs. */
struct stress_result stress_lock(struct thread_pool *, const struct stress *);

/*
 * guard_pages.c: memory for the locks and contexts, each of which borders on a read-only page. That
 * shows any store across the border, even one that writes back what it read.
 */

/* The side that has the read-only page. The other side has guard bytes. */
enum guarded_side { GUARD_AFTER, GUARD_BEFORE };

void guard_pages_begin(const struct lock_type *, size_t locks, size_t contexts, enum guarded_side);
/* The locks come first, filled with junk; and then the contexts, filled with zeros. */
void *guard_pages_slot(size_t index);
/* What the lock has done to a read-only page so far, or NULL. */
extern _Atomic(const char *) guard_pages_failure;
void guard_pages_end(void);

#endif
