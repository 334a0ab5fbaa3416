/* Acquire and release, with no guarded data: the lock's own cost and traffic alone. */

#define WORKLOAD_DESCRIPTION "acquire and release, with no guarded data"

struct workload {
	struct lock *lock;
};

struct workload_thread {
	struct lock *lock;
	struct lock_ctx *ctx;
};

static bool
workload_init(struct workload *workload, struct work_setup *setup)
{
	return (workload->lock = work_new_lock(setup)) != NULL;
}

static bool
workload_thread_init(
    struct workload_thread *thread, const struct workload *workload, struct work_setup *setup)
{
	thread->lock = workload->lock;
	return (thread->ctx = work_new_ctx(setup, workload->lock)) != NULL;
}

static ALWAYS_INLINE bool
workload_step(struct workload_thread *thread, struct turn *turn)
{
	lock_acquire(turn, thread->lock, thread->ctx);
	work_hold(&turn->pace, 0);
	lock_release(turn, thread->lock, thread->ctx);
	return false;
}
