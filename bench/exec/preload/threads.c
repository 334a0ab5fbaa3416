/* Each thread's slot in the report, and the hooks for starting and joining threads. */
#include <errno.h>

#include "base/clock.h"
#include "exec/preload/internal.h"

/* What a new thread must run. If all are in use, it starts without our knowing its function. */
static struct thread_start {
	_Atomic uintptr_t function; /* 0 while unused */
	void *argument;
	uint64_t ticks;
} starts[1024];

static _Atomic uint32_t next_start;
static _Thread_local uintptr_t start_function;

/* Linux makes a thread's CPU clock from its id. Unlike gettid(), this needs no system call. */
int32_t
thread_kernel_id(void)
{
	enum { CLOCK_TYPE_BITS = 3 };
	clockid_t clock;

	if (unlikely(this_thread.kernel_id == 0) &&
	    pthread_getcpuclockid(pthread_self(), &clock) == 0)
		this_thread.kernel_id = ~clock >> CLOCK_TYPE_BITS;
	return this_thread.kernel_id;
}

static struct report_thread *
own_slot(void)
{
	return &profile_report()->threads.slots[thread_kernel_id() % REPORT_THREAD_SLOTS];
}

static void
reset_slot(uint64_t start_ticks)
{
	*own_slot() = (struct report_thread){
	    thread_kernel_id(), this_process.number, start_function, .start_ticks = start_ticks};
}

void
thread_set_sleeping(enum sleep_kind kind, bool is_sleeping, uint64_t now_ticks)
{
	struct report_thread *const slot = own_slot();

	if (unlikely(slot->id != this_thread.kernel_id || slot->process != this_process.number))
		reset_slot(0);
	const uint64_t sleeps = atomic_load_explicit(&slot->sleeps[kind], memory_order_relaxed);
	const uint64_t total = (uint64_t)sleep_ticks_at(sleeps, now_ticks);

	atomic_store_explicit(&slot->sleeps[kind],
	    is_sleeping ? 2 * (total - now_ticks) + 1 : 2 * total, memory_order_relaxed);
}

static struct thread_start *
reserve_start(uintptr_t function, void *argument)
{
	if (!this_process.profiling)
		return NULL;
	struct thread_start *const start =
	    &starts[next_start++ % (sizeof(starts) / sizeof(*starts))];
	uintptr_t unused = 0;

	if (!atomic_compare_exchange_strong(&start->function, &unused, function))
		return NULL;
	start->argument = argument;
	start->ticks = ticks();
	modules_record(function);
	return start;
}

/* Runs in the new thread, and returns the argument for its start function. */
static void *
take_start(struct thread_start *start)
{
	void *const argument = start->argument;
	const uint64_t start_ticks = start->ticks;

	start_function = atomic_exchange(&start->function, 0);
	reset_slot(start_ticks); /* an earlier thread may have had this id */
	return argument;
}

/* NOLINTBEGIN(performance-no-int-to-ptr): these end in tail calls, and so add no stack frame. */
static void *
run_pthread(void *start)
{
	void *const argument = take_start(start);

	return ((void *(*)(void *))start_function)(argument);
}

static int
run_c11_thread(void *start)
{
	void *const argument = take_start(start);

	return ((thrd_start_t)start_function)(argument);
}
/* NOLINTEND(performance-no-int-to-ptr) */

EXPORTED int
pthread_create(
    pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
	struct thread_start *const start = reserve_start((uintptr_t)function, argument);

	if (start == NULL)
		return libc()->pthread_create(thread, attributes, function, argument);
	const int status = libc()->pthread_create(thread, attributes, run_pthread, start);

	if (status != 0)
		start->function = 0;
	return status;
}

EXPORTED int
thrd_create(thrd_t *thread, thrd_start_t function, void *argument)
{
	struct thread_start *const start = reserve_start((uintptr_t)function, argument);

	if (start == NULL)
		return libc()->thrd_create(thread, function, argument);
	const int status = libc()->thrd_create(thread, run_c11_thread, start);

	if (status != thrd_success)
		start->function = 0;
	return status;
}

/* This also runs if the joining thread is cancelled. */
static void
end_join(void *unused)
{
	(void)unused;
	if (this_process.profiling)
		thread_set_sleeping(SLEEP_IN_JOIN, false, ticks());
}

static int
join(pthread_t thread, void **result, clockid_t clock, const struct timespec *deadline)
{
	int status;

	if (this_process.profiling)
		thread_set_sleeping(SLEEP_IN_JOIN, true, ticks());
	pthread_cleanup_push(end_join, NULL);
	status = deadline == NULL ? libc()->pthread_join(thread, result) :
				    libc()->pthread_clockjoin_np(thread, result, clock, deadline);
	pthread_cleanup_pop(1);
	return status;
}

EXPORTED int
pthread_join(pthread_t thread, void **result)
{
	return join(thread, result, CLOCK_REALTIME, NULL);
}

EXPORTED int
pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *deadline)
{
	return join(thread, result, CLOCK_REALTIME, deadline);
}

EXPORTED int
pthread_clockjoin_np(
    pthread_t thread, void **result, clockid_t clock, const struct timespec *deadline)
{
	if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)
		return EINVAL;
	return join(thread, result, clock, deadline);
}

EXPORTED int
thrd_join(thrd_t thread, int *result)
{
	void *value = NULL;
	const int status = join(thread, &value, CLOCK_REALTIME, NULL);

	if (status == 0 && result != NULL)
		*result = (int)(intptr_t)value;
	return errno_to_c11(status);
}
