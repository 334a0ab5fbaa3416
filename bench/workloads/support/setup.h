/* What a workload is told, and may ask for, before a sample. All of it is undone afterwards. */
#ifndef WORKLOADS_SUPPORT_SETUP_H
#define WORKLOADS_SUPPORT_SETUP_H

#include "catalogue/lock_type.h"
#include "workloads/support/pool.h"

struct guard;

struct work_setup {
	uint32_t threads, lines;
	uint32_t thread, node; /* of the thread being set up */

	/* The rest is the harness's. */
	const struct lock_type *lock_type;
	struct pool pool;
	struct guard *guard;
	struct made_lock {
		struct lock *lock;
		struct lock_ctx *ctx; /* NULL where the lock itself was made here */
	} * made;
	size_t made_count;
	enum { SETUP_OK, SETUP_LOCK_FAILED, SETUP_SYSTEM_FAILED } outcome;
	char cause[512];
};

/* Zeroed, and on cache lines of their own. */
#define work_new(type, count) ((type *)pool_alloc(sizeof(type) * (count), _Alignof(type)))

/* These return NULL or -1 on failure, having recorded the cause. */
struct lock *work_new_lock(struct work_setup *);
struct lock_ctx *work_new_ctx(struct work_setup *, struct lock *);
/* An open, empty file that no other thread uses. */
int work_own_file(struct work_setup *);

/* A line for the lock to guard, through which the harness checks it. One to a workload. */
struct guard *work_new_guard(struct work_setup *);

/* A lock may own memory from any thread's pool, so destroy all before undoing any. */
void work_destroy_locks(struct work_setup *);
void work_undo(struct work_setup *);

#endif
