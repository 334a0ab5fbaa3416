/*
 * How one of our locks is stored in a pthread_mutex_t. replaced.c and the fast path in
 * unit/lock_hooks.c both use this.
 */
#ifndef EXEC_PRELOAD_LAYOUT_H
#define EXEC_PRELOAD_LAYOUT_H

#include "compile/lock_type.h"
#include "exec/preload/platform.h"

enum { INLINE_LOCK_BYTES = 16 };

/* Our view of a pthread_mutex_t. */
struct __attribute__((may_alias)) mutex {
	union {
		char lock[INLINE_LOCK_BYTES];
		_Atomic(struct indirect_lock *) indirect;
	};
	int32_t kind;           /* libc's, from a static initialiser or pthread_mutex_init() */
	_Atomic uint32_t state; /* 0 until first used; see replaced.c */
	struct context *holder;
	/* Only for recursive and error-checking mutexes. */
	_Atomic uint32_t owner;
	uint32_t depth;
};

/*
 * A lock that doesn't fit in the mutex, or that owns other memory, is allocated separately. This is
 * its header, and the lock itself follows at BODY_OFFSET.
 */
struct indirect_lock {
	struct indirect_lock *next;
	/* NULL once the mutex is destroyed. It also tells the mutex from a copy of it. */
	_Atomic(const struct mutex *) mutex;
	uintptr_t address;    /* the mutex's address, which stays as the hash key */
	struct context *idle; /* contexts that were prepared for it, and that no thread has */
	struct indirect_lock *larger; /* the lock that took over when this one became too small */
	uint32_t slots;               /* the number of threads that it was initialised for */
	uint32_t context_count, references;
	_Atomic uint32_t contenders;
};

/*
 * The state of a thread's first context. Its others are NOT_FIRST, and are kept on a list while
 * they are free, which is slower. ORPHANED means that the thread has exited.
 */
enum context_use { NOT_FIRST, FREE, BUSY, ORPHANED };

/*
 * The header of a lock's per-thread context, such as an MCS node, which follows at BODY_OFFSET. A
 * thread needs one for each mutex that it holds at once.
 */
struct context {
	struct context *next;
	const struct context_cache *owner_cache;
	struct indirect_lock *indirect; /* the lock that ctx_init() prepared it for, if any */
	unsigned node;
	_Atomic(enum context_use) use;
	bool is_counted; /* in its lock's `contenders` */
};

/* A lock or context starts on the cache line after its header. */
#define BODY_OFFSET(alignment) ((alignment) > 64 ? (size_t)(alignment) : 64)
#define MUST_BE_INDIRECT(size, alignment, has_ctx_init) \
	((size) > INLINE_LOCK_BYTES || (alignment) > 8 || (has_ctx_init))

struct replacement {
	/* The state in which a mutex takes the fast path, without and with a profile. */
	_Atomic uint32_t fast_state, profiled_state;
	bool is_indirect;
	bool is_bounded; /* the lock may have room for only so many threads */
};

struct context_cache {
	struct context *first; /* never NULL, but may be a dummy that is always BUSY */
	struct context *spare; /* a list of more, for nested locking */
};

INTERNAL extern struct replacement replacement;
INTERNAL extern _Thread_local struct context_cache context_cache;

/* These are defined in unit/lock_hooks.c. */
extern const struct lock_type *const REPLACING_LOCK;
void clear_process_wide_tables(void);

#endif
