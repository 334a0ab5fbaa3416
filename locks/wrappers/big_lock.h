/*
 * A kernel's big lock: makes any lock recursive, and lets a thread drop all its levels to sleep.
 *
 * Each thread has a struct lb_big, zeroed. The macros take the call to the lock beneath, and make
 * it only at the outermost level:
 *
 *	lb_big_acquire(&big, lb_mcs_acquire(&lock, &ctx));
 *	const unsigned levels = lb_big_release_all(&big, lb_mcs_release(&lock, &ctx));
 *	...sleep...
 *	lb_big_reacquire(&big, levels, lb_mcs_acquire(&lock, &ctx));
 *	lb_big_release(&big, lb_mcs_release(&lock, &ctx));
 *
 * After OpenBSD's kernel lock.
 */
#ifndef LB_WRAPPERS_BIG_LOCK_H
#define LB_WRAPPERS_BIG_LOCK_H

#include <stdbool.h>

struct lb_big {
	unsigned depth;
};

static inline bool
lb_big_held(const struct lb_big *big)
{
	return big->depth > 0;
}

/* True if these are the first levels. */
static inline bool
lb_big_add_levels(struct lb_big *big, unsigned levels)
{
	return (big->depth += levels) == levels && levels > 0;
}

static inline unsigned
lb_big_drop_levels(struct lb_big *big)
{
	const unsigned levels = big->depth;

	big->depth = 0;
	return levels;
}

#define lb_big_reacquire(big, levels, acquire) \
	(lb_big_add_levels(big, levels) ? (acquire) : (void)0)
#define lb_big_acquire(big, acquire) lb_big_reacquire(big, 1, acquire)
#define lb_big_release(big, release) (--(big)->depth == 0 ? (release) : (void)0)
/* Gives the number of levels that were held, which may be 0. */
#define lb_big_release_all(big, release) \
	(lb_big_held(big) ? ((release), lb_big_drop_levels(big)) : 0U)

#endif
