/* The calls that may fail to get a lock: try_acquire, and a C++ class's timed and shared tries. */
#ifndef CHECK_TRIES_H
#define CHECK_TRIES_H

#include <stdint.h>

#include "compile/lock_type.h"

/* Those that a lock has. try_acquire is listed with no `attempt`. */
struct tries {
	struct optional_member items[1 + OPTIONAL_MEMBER_COUNT];
	uint32_t count;
};

struct tries tries_of(const struct lock_type *, bool is_shared);
/* Returns whether it got the lock. A timed try waits for `wait_us`. */
bool try_call(const struct lock_type *, const struct optional_member *, struct lock *,
    struct lock_ctx *, unsigned wait_us);
/* The random `draw` picks one of a reader's or a writer's tries. False too if it has none. */
bool try_any(
    const struct lock_type *, bool is_shared, struct lock *, struct lock_ctx *, uint32_t draw);

#endif
