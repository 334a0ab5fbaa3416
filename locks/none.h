/*
 * No lock at all: the floor of a benchmark's own cost, and the ceiling of scaling.
 *
 * It keeps nobody out, so each thread must work on data of its own.
 */
#ifndef LB_NONE_H
#define LB_NONE_H

#include "support/support.h"

#define LB_NONE_DESCRIPTION "no lock and private data: the harness's own cost"
#define LB_NONE_TRAITS LB_NO_EXCLUSION

struct lb_none {
	char unused;
};

struct lb_none_ctx {
	char unused;
};

static inline int
lb_none_init(struct lb_none *lock, unsigned max_threads)
{
	(void)lock;
	(void)max_threads;
	return 0;
}

static inline void
lb_none_destroy(struct lb_none *lock)
{
	(void)lock;
}

static inline void
lb_none_acquire(struct lb_none *lock, struct lb_none_ctx *ctx)
{
	(void)lock;
	(void)ctx;
	lb_compiler_barrier();
}

static inline void
lb_none_release(struct lb_none *lock, struct lb_none_ctx *ctx)
{
	lb_none_acquire(lock, ctx);
}

#endif
