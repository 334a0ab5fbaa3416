/*
 * A real system call inside the lock, as under a kernel's big lock. Each thread has its own file,
 * so that the kernel adds no contention.
 */

#define WORKLOAD_DESCRIPTION "call fstat on the thread's own file under the lock"
#define WORKLOAD_HAS_GUARD 1

struct workload {
	struct lock *lock;
	struct guard *guard;
};

struct workload_thread {
	struct workload shared;
	struct lock_ctx *ctx;
	uint32_t index;
	int file;
};

static bool
workload_init(struct workload *workload, struct work_setup *setup)
{
	*workload = (struct workload){work_new_lock(setup), work_new_guard(setup)};
	return workload->lock != NULL;
}

static bool
workload_thread_init(
    struct workload_thread *thread, const struct workload *workload, struct work_setup *setup)
{
	thread->shared = *workload;
	thread->index = setup->thread;
	return (thread->ctx = work_new_ctx(setup, workload->lock)) != NULL &&
	    (thread->file = work_own_file(setup)) >= 0;
}

static ALWAYS_INLINE bool
workload_step(struct workload_thread *thread, struct turn *turn)
{
	const struct workload *const shared = &thread->shared;

	lock_acquire(turn, shared->lock, thread->ctx);
	const struct guard_visit visit = guard_enter(shared->guard, thread->index);
	work_fstat(thread->file);
	work_hold(&turn->pace, visit.mark);
	guard_leave(shared->guard, visit);
	lock_release(turn, shared->lock, thread->ctx);
	return guard_owner_changed(visit, thread->index);
}
