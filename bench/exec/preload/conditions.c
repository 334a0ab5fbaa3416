/*
 * The hooks for condition variables. These remain libc's, which can wait only with one of libc's
 * own mutexes. So a waiter locks a proxy mutex, then releases the program's mutex, and waits with
 * the proxy. A thread that signals first locks and unlocks the same proxy. By then every waiter
 * that has released the program's mutex is asleep, so no wake-up is lost.
 *
 * A profile records each wait, and which threads signal.
 */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "exec/preload/internal.h"
#include "support/process_wide.h"

/* In place of a clock id: use the clock that the condition variable was created with. */
enum { DEFAULT_CLOCK = -1 };
enum { BUCKET_BITS = 15, WAITED_FOR_BITS = 16 };

static struct proxy {
	_Alignas(64) pthread_mutex_t mutex;
	_Atomic uint32_t waiters;
} proxies[1024];

struct condition_waiter {
	struct proxy *proxy;    /* NULL if the thread waits with the program's own mutex */
	pthread_mutex_t *mutex; /* the program's, to lock again after the wait */
	uintptr_t site;
	struct report_condition *record; /* NULL if the wait is not recorded */
	bool began_paused;               /* the wait began before a server's load, or after it */
	bool was_woken;
};

static _Atomic uint32_t buckets[1 << BUCKET_BITS];
/* By a hash of the address. Signals are counted only once somebody has waited. */
static _Atomic bool was_waited_for[1 << WAITED_FOR_BITS];

static bool
is_same_key(const struct condition_key *a, const struct condition_key *b)
{
	return a->condition == b->condition && a->site == b->site && a->stack == b->stack &&
	    a->process == b->process && a->thread == b->thread;
}

/* The calling thread's record, which is added if it is new. NULL if the report is full. */
static struct report_condition *
record_for(const pthread_cond_t *condition, uintptr_t site, uint32_t stack)
{
	struct report_threads *const report = &profile_report()->threads;
	const struct condition_key key = {
	    (uintptr_t)condition, site, stack, this_process.number, thread_kernel_id()};
	_Atomic uint32_t *const bucket = &buckets[hash_bits(
	    key.condition ^ site << 20 ^ (uint64_t)stack << 32 ^ (uint64_t)key.thread << 42,
	    BUCKET_BITS)];

	for (uint32_t at = *bucket; at != 0; at = report->conditions[at].next)
		if (is_same_key(&report->conditions[at].key, &key))
			return &report->conditions[at];
	const uint32_t number = allocate_index(&report->condition_count, MOST_REPORT_CONDITIONS);
	struct report_condition *const record = &report->conditions[number];

	if (number == 0)
		return NULL;
	*record = (struct report_condition){.key = key, .next = *bucket};
	while (!atomic_compare_exchange_weak(bucket, &record->next, number))
		continue;
	if (site != 0) {
		modules_record(site);
		modules_record(key.condition);
		was_waited_for[hash_bits(key.condition, WAITED_FOR_BITS)] = true;
	}
	return record;
}

static void
record_wait_start(const pthread_cond_t *condition, struct condition_waiter *waiter)
{
	waiter->record =
	    record_for(condition, waiter->site, stack_number(waiter->site, MOST_FRAMES));
	if (waiter->record == NULL)
		return;
	waiter->began_paused = this_process.report->is_paused;
	waiter->record->since_ticks = ticks();
	thread_set_sleeping(SLEEP_ON_CONDITION, true, waiter->record->since_ticks);
}

/* A server's threads wait before its load and after it. Only the part during the load counts. */
static void
record_wait_end(const struct condition_waiter *waiter)
{
	struct report_condition *const record = waiter->record;

	if (record == NULL)
		return;
	const struct report_threads *const report = &profile_report()->threads;
	const bool is_paused = this_process.report->is_paused;
	const uint64_t now_ticks = ticks();
	const uint64_t start =
	    MAX(record->since_ticks, waiter->began_paused ? report->first_poll_ticks : 0);
	const uint64_t end = is_paused ? report->last_poll_ticks : now_ticks;

	thread_set_sleeping(SLEEP_ON_CONDITION, false, now_ticks);
	record->since_ticks = 0;
	if (end <= start)
		return;
	record->calls++;
	record->wait_ticks += end - start;
	record->max_wait_ticks = MAX(record->max_wait_ticks, end - start);
	if (waiter->was_woken && !is_paused) {
		record->wakeups++;
		record->woken_ticks += end - start;
	}
}

static struct proxy *
proxy_for(const pthread_cond_t *condition)
{
	return &proxies[lb_table_index(proxies, condition)];
}

static int
libc_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
    const struct timespec *deadline)
{
	if (deadline == NULL)
		return libc()->pthread_cond_wait(condition, mutex);
	return clock == DEFAULT_CLOCK ?
	    libc()->pthread_cond_timedwait(condition, mutex, deadline) :
	    libc()->pthread_cond_clockwait(condition, mutex, clock, deadline);
}

static void
add_waiters(struct proxy *held, int32_t change)
{
	atomic_store_explicit(&held->waiters,
	    atomic_load_explicit(&held->waiters, memory_order_relaxed) + (uint32_t)change,
	    memory_order_relaxed);
}

static void
unlock_proxy(struct proxy *proxy)
{
	add_waiters(proxy, -1);
	libc()->pthread_mutex_unlock(&proxy->mutex);
}

/* This also runs on cancellation, since the program's cleanup handlers expect to hold the mutex. */
static void
finish_wait(void *argument)
{
	const struct condition_waiter *const waiter = argument;

	if (waiter->proxy != NULL)
		unlock_proxy(waiter->proxy);
	record_wait_end(waiter);
	if (waiter->proxy != NULL)
		hook_lock(waiter->mutex, waiter->site);
}

static int
wait_and_finish(pthread_cond_t *condition, struct condition_waiter *waiter, clockid_t clock,
    const struct timespec *deadline)
{
	int status;

	pthread_cleanup_push(finish_wait, waiter);
	status = libc_wait(condition, waiter->proxy != NULL ? &waiter->proxy->mutex : waiter->mutex,
	    clock, deadline);
	waiter->was_woken = status == 0;
	pthread_cleanup_pop(1);
	return status;
}

static int
condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
    const struct timespec *deadline, uintptr_t site)
{
	struct condition_waiter waiter = {.mutex = mutex, .site = site};

	thread_enter();
	if (this_process.profiling)
		record_wait_start(condition, &waiter);
	if (mutex_is_libc_only(mutex) || !(MUTEXES_ARE_REPLACED || this_process.profiling))
		return wait_and_finish(condition, &waiter, clock, deadline);
	waiter.proxy = proxy_for(condition);
	libc()->pthread_mutex_lock(&waiter.proxy->mutex);
	add_waiters(waiter.proxy, 1);
	const int status = hook_unlock(mutex);

	if (status == 0)
		return wait_and_finish(condition, &waiter, clock, deadline);
	unlock_proxy(waiter.proxy);
	record_wait_end(&waiter);
	return status;
}

/* Waits until the waiters are asleep, and records the signal. */
static void
before_signal(const pthread_cond_t *condition, bool is_broadcast)
{
	struct proxy *const proxy = proxy_for(condition);

	/* Relaxed is enough: the program's mutex orders this after any waiter that must wake. */
	if (atomic_load_explicit(&proxy->waiters, memory_order_relaxed) != 0) {
		libc()->pthread_mutex_lock(&proxy->mutex);
		libc()->pthread_mutex_unlock(&proxy->mutex);
	}
	if (!was_waited_for[hash_bits((uintptr_t)condition, WAITED_FOR_BITS)] ||
	    this_process.report->is_paused)
		return;
	struct report_condition *const record = record_for(condition, 0, 0);

	if (record != NULL) {
		record->calls++;
		record->has_broadcast |= is_broadcast;
	}
}

void
conditions_reset_after_fork(void)
{
	memset(proxies, 0, sizeof(proxies));
}

EXPORTED int
pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
	return condition_wait(condition, mutex, DEFAULT_CLOCK, NULL, CALL_SITE);
}

EXPORTED int
pthread_cond_timedwait(
    pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *deadline)
{
	return condition_wait(condition, mutex, DEFAULT_CLOCK, deadline, CALL_SITE);
}

EXPORTED int
pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
    const struct timespec *deadline)
{
	return clock == DEFAULT_CLOCK ?
	    EINVAL :
	    condition_wait(condition, mutex, clock, deadline, CALL_SITE);
}

EXPORTED int
pthread_cond_signal(pthread_cond_t *condition)
{
	before_signal(condition, false);
	return libc()->pthread_cond_signal(condition);
}

EXPORTED int
pthread_cond_broadcast(pthread_cond_t *condition)
{
	before_signal(condition, true);
	return libc()->pthread_cond_broadcast(condition);
}

EXPORTED int
cnd_wait(cnd_t *condition, mtx_t *mutex)
{
	return errno_to_c11(condition_wait(
	    (pthread_cond_t *)condition, (pthread_mutex_t *)mutex, DEFAULT_CLOCK, NULL, CALL_SITE));
}

EXPORTED int
cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
	return errno_to_c11(condition_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex,
	    DEFAULT_CLOCK, deadline, CALL_SITE));
}

EXPORTED int
cnd_signal(cnd_t *condition)
{
	return errno_to_c11(pthread_cond_signal((pthread_cond_t *)condition));
}

EXPORTED int
cnd_broadcast(cnd_t *condition)
{
	return errno_to_c11(pthread_cond_broadcast((pthread_cond_t *)condition));
}
