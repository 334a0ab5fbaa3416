/* A lock behind function pointers, for all code but the timed loop. */
#ifndef COMPILE_LOCK_TYPE_H
#define COMPILE_LOCK_TYPE_H

#include <stdbool.h>
#include <stddef.h>

#include "support/traits.h"

/* Never defined: they stand for some struct lb_NAME and struct lb_NAME_ctx. */
struct lock;
struct lock_ctx;

enum reading { READS_EXCLUSIVELY, READS_SHARED, READS_OPTIMISTICALLY };

/* A member that a C++ lock may have, such as try_lock_for. Only `check` uses these. */
struct optional_member {
	const char *name; /* NULL if the class lacks it */
	bool is_shared;
	bool (*attempt)(struct lock *, unsigned wait_us); /* NULL if we can't call it */
};

enum { OPTIONAL_MEMBER_COUNT = 8 };

struct lock_type {
	const char *name, *description;
	unsigned traits;
	bool has_ctx_init;
	size_t size, alignment, ctx_size, ctx_alignment;
	int (*init)(struct lock *, unsigned max_threads);
	void (*destroy)(struct lock *);
	int (*ctx_init)(struct lock *, struct lock_ctx *, unsigned thread, unsigned node);
	void (*ctx_destroy)(struct lock *, struct lock_ctx *);
	void (*acquire)(struct lock *, struct lock_ctx *);
	void (*release)(struct lock *, struct lock_ctx *);
	bool (*try_acquire)(struct lock *, struct lock_ctx *); /* may be NULL */
	/* Every lock has these. Call read_begin, read, and repeat while read_retry returns true. */
	enum reading reading;
	void (*read_begin)(struct lock *, struct lock_ctx *);
	bool (*read_retry)(struct lock *, struct lock_ctx *);
	/* Waits on a pthread_cond_t. It is NULL unless the lock is a pthread mutex. */
	void (*pthread_wait)(struct lock *, void *cond);
	const struct optional_member *optional_members; /* NULL, or OPTIONAL_MEMBER_COUNT of them */
};

#endif
