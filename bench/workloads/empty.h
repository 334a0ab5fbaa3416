/* Acquire and release, with no guarded data: the lock's own cost and traffic alone. */

#define WORKLOAD_DESCRIPTION "acquire and release, with no guarded data"

struct workload {
	struct work_lock lock;
};

struct workload_thread {
	struct work_lock lock;
};

static void
workload_init(struct workload *workload, struct work_setup *setup)
{
	workload->lock = work_new_lock(setup, "lock");
}

static void
workload_thread_init(
    struct workload_thread *thread, const struct workload *workload, struct work_setup *setup)
{
	thread->lock = work_join(setup, workload->lock);
}

static ALWAYS_INLINE bool
workload_step(struct workload_thread *thread, struct turn *turn)
{
	lock_acquire(turn, thread->lock);
	work_hold(&turn->pace, 0);
	lock_release(turn, thread->lock);
	return false;
}
