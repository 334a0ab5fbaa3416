/* Calls a lock's tries, for the stress tests and for the order checker. */
#include "check/tries.h"

#include "base/alloc.h"

/* Some of these pass before the holder leaves, and some after. */
static const unsigned WAITS_US[] = {0, 30, 100, 500};

struct tries
tries_of(const struct lock_type *type, bool is_shared)
{
	struct tries tries = {{{.name = "try_acquire"}}, type->try_acquire != NULL && !is_shared};

	each_item (
	    const struct optional_member, member, type->optional_members, OPTIONAL_MEMBER_COUNT)
		if (member->attempt != NULL && member->is_shared == is_shared)
			tries.items[tries.count++] = *member;
	return tries;
}

bool
try_call(const struct lock_type *type, const struct optional_member *member, struct lock *lock,
    struct lock_ctx *ctx, unsigned wait_us)
{
	return member->attempt != NULL ? member->attempt(lock, wait_us) :
					 type->try_acquire(lock, ctx);
}

bool
try_any(const struct lock_type *type, bool is_shared, struct lock *lock, struct lock_ctx *ctx,
    uint32_t draw)
{
	const struct tries tries = tries_of(type, is_shared);

	return tries.count > 0 &&
	    try_call(type, &tries.items[draw % tries.count], lock, ctx,
		WAITS_US[draw / tries.count % COUNT_OF(WAITS_US)]);
}
