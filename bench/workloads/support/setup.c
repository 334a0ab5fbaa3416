#include "workloads/support/setup.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/files.h"
#include "workloads/support/guard.h"

static bool
note_made(struct work_setup *setup, struct made_lock made, int cause)
{
	if (cause == 0) {
		*append(setup->made, setup->made_count) = made;
		return true;
	}
	setup->outcome = SETUP_LOCK_FAILED;
	snprintf(
	    setup->cause, sizeof(setup->cause), "could not be initialised (%s)", strerror(cause));
	return false;
}

struct lock *
work_new_lock(struct work_setup *setup)
{
	const struct lock_type *const type = setup->lock_type;
	struct lock *const lock = pool_alloc_dirty(type->size, type->alignment);

	return note_made(setup, (struct made_lock){lock, NULL}, type->init(lock, setup->threads)) ?
	    lock :
	    NULL;
}

struct lock_ctx *
work_new_ctx(struct work_setup *setup, struct lock *lock)
{
	const struct lock_type *const type = setup->lock_type;
	struct lock_ctx *const ctx = pool_alloc(type->ctx_size, type->ctx_alignment);
	const int cause = type->ctx_init(lock, ctx, setup->thread, setup->node);

	return note_made(setup, (struct made_lock){lock, ctx}, cause) ? ctx : NULL;
}

int
work_own_file(struct work_setup *setup)
{
	/* Kept for the thread's life: making files would leave the kernel work to do in a window.
	 */
	static _Thread_local int file = -1;

	if (file < 0 && (file = open_scratch_file()) < 0) {
		const int cause = errno;

		setup->outcome = SETUP_SYSTEM_FAILED;
		snprintf(setup->cause, sizeof(setup->cause),
		    "cannot open a file in %s for each thread: %s; %s", temporary_directory(),
		    strerror(cause),
		    cause == EMFILE ? "raise the limit with ulimit -Hn" :
				      "set TMPDIR to another folder");
	}
	return file;
}

struct guard *
work_new_guard(struct work_setup *setup)
{
	return setup->guard = work_new(struct guard, 1);
}

void
work_destroy_locks(struct work_setup *setup)
{
	while (setup->made_count > 0) {
		const struct made_lock made = setup->made[--setup->made_count];

		if (made.ctx != NULL)
			setup->lock_type->ctx_destroy(made.lock, made.ctx);
		else
			setup->lock_type->destroy(made.lock);
	}
}

void
work_undo(struct work_setup *setup)
{
	work_destroy_locks(setup);
	free(setup->made);
	pool_free(&setup->pool);
}
