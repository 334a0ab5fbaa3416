/*
 * A real system call under a kernel's big lock. Each thread has its own file, so that the kernel
 * adds no contention.
 */
#include "wrappers/big_lock.h"

#define WORKLOAD_DESCRIPTION "call fstat on the thread's own file under the big lock"
#define WORKLOAD_HAS_GUARD 1

struct workload {
	struct work_lock lock;
	struct guard *guard;
};

struct workload_thread {
	struct workload shared;
	struct lb_big big;
	uint32_t index;
	int file;
};

static void
workload_init(struct workload *workload, struct work_setup *setup)
{
	*workload = (struct workload){work_new_lock(setup, "big lock"), work_new_guard(setup)};
}

static void
workload_thread_init(
    struct workload_thread *thread, const struct workload *workload, struct work_setup *setup)
{
	thread->shared = (struct workload){work_join(setup, workload->lock), workload->guard};
	thread->index = setup->thread;
	thread->file = work_own_file(setup);
}

static ALWAYS_INLINE bool
workload_step(struct workload_thread *thread, struct turn *turn)
{
	const struct workload *const shared = &thread->shared;

	lb_big_acquire(&thread->big, lock_acquire(turn, shared->lock));
	const struct guard_visit visit = guard_enter(shared->guard, thread->index);
	work_fstat(thread->file);
	work_hold(&turn->pace, visit.mark);
	guard_leave(shared->guard, visit);
	lb_big_release(&thread->big, lock_release(turn, shared->lock));
	return guard_owner_changed(visit, thread->index);
}
