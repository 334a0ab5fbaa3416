/* Memory for the replacing lock: locks that don't fit in their mutexes, and threads' contexts. */
#ifndef EXEC_PRELOAD_STORAGE_H
#define EXEC_PRELOAD_STORAGE_H

#include "exec/preload/internal.h"
#include "exec/preload/layout.h"

/* Twice --max-threads, because replaced.c counts only some of the threads that enter a lock. */
static inline uint32_t
full_slot_count(void)
{
	return 2 * this_process.max_threads;
}

/* Ends the process if the lock's init() fails. */
void lock_initialise(struct lock *, uint32_t slots);
/* Call this once. It finds out how much memory the lock's init() allocates, if any. */
bool lock_probe_allocates(void);

/* Call this at the start, and again in the child of a fork. */
void indirect_locks_init(void);
/*
 * Retires any earlier lock for the same address, whose mutex was freed without being destroyed.
 * Once full-size locks have used up their share of memory, the new lock is small, if it may be.
 */
struct indirect_lock *indirect_lock_new(const struct mutex *, bool may_be_small);
/* Returns a lock with more slots. The small one stays allocated until both are retired. */
struct indirect_lock *indirect_lock_enlarge(struct indirect_lock *small);
/* The lock is freed once all of its contexts have been returned. */
void indirect_lock_retire(struct indirect_lock *);

/* Empties this thread's cache of contexts. The child of a fork calls it too. */
void contexts_thread_init(void);
/*
 * The slow path; unit/lock_hooks.c has the fast one. The lock matters only if it has a ctx_init().
 * Returns NULL if the lock is small, and other threads have all of its contexts.
 */
struct context *context_take(struct indirect_lock *);
void context_put(struct context *);

static inline bool
indirect_lock_is_small(const struct indirect_lock *indirect)
{
	return indirect->slots < full_slot_count();
}

static inline struct lock *
indirect_lock_body(struct indirect_lock *indirect)
{
	return (struct lock *)((char *)indirect + BODY_OFFSET(REPLACING_LOCK->alignment));
}

static inline struct lock_ctx *
context_body(struct context *context)
{
	return (struct lock_ctx *)((char *)context + BODY_OFFSET(REPLACING_LOCK->ctx_alignment));
}

#endif
