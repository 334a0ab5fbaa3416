/* How a workload's step takes and releases a lock. */
#ifndef TEMPLATES_TURN_H
#define TEMPLATES_TURN_H

#include "templates/bound_lock.h"
#include "workloads/support/pace.h"

/* The harness's state for one thread. */
struct turn {
	unsigned copy; /* of the loop; a constant, so that the switches below vanish */
	struct pace pace;
};

#define CASE_ACQUIRE(copy) \
	case copy: \
		CALLED_ACQUIRE(copy)(lock, ctx); \
		return;
#define CASE_RELEASE(copy) \
	case copy: \
		CALLED_RELEASE(copy)(lock, ctx); \
		return;

static ALWAYS_INLINE void
lock_acquire(const struct turn *turn, struct lock *lock, struct lock_ctx *ctx)
{
	switch (LOCK_BY_CALL ? turn->copy : CODE_OFFSET_COUNT) {
		EACH_CODE_OFFSET(CASE_ACQUIRE)
	default:
		LOCK_PART(_acquire)(AS_LOCK(lock), AS_CTX(ctx));
	}
}

static ALWAYS_INLINE void
lock_release(const struct turn *turn, struct lock *lock, struct lock_ctx *ctx)
{
	switch (LOCK_BY_CALL ? turn->copy : CODE_OFFSET_COUNT) {
		EACH_CODE_OFFSET(CASE_RELEASE)
	default:
		LOCK_PART(_release)(AS_LOCK(lock), AS_CTX(ctx));
	}
}

#endif
