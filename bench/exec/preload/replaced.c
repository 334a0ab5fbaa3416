/* Implements POSIX's mutex, with its types and timeouts, on any of our locks. */
#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "exec/preload/arena.h"
#include "exec/preload/storage.h"
#include "support/cache_line.h"

_Static_assert(sizeof(struct mutex) <= sizeof(pthread_mutex_t) &&
	offsetof(struct mutex, kind) == offsetof(pthread_mutex_t, __data.__kind),
    "glibc's mutex has changed");

/*
 * A mutex's state has three parts: MAGIC, which shows that we have initialised it; the generation
 * of its lock, which a fork makes out of date; and its stage. A SLOW mutex is recursive or
 * error-checking, or has a small lock. No mutex is ever at NEVER, so that stage turns a fast path
 * off.
 */
enum stage { INITIALISING, PLAIN, SLOW, NEVER };
enum {
	STAGE_BITS = 3,
	STARVING = 4, /* a timed waiter asks others to hold back */
	GENERATION_STEP = 8,
	MAGIC_BITS = 0x7f000000,
	MAGIC = 0x6b000000
};

enum { POLLING_NS = 6000, FIRST_SLEEP_NS = 1000, LONGEST_SLEEP_NS = 500000 };

/* Flags in a small lock's count of contenders. */
enum { CLOSED = 1 << 29, REPLACED = 1 << 30, COUNT_BITS = CLOSED - 1 };

const bool MUTEXES_ARE_REPLACED = true;
struct replacement replacement = {.fast_state = MAGIC | NEVER, .profiled_state = MAGIC | NEVER};

static uint32_t generation = MAGIC;
/*
 * A lock's contenders are counted only once max_threads threads are alive. Fewer than that many can
 * have entered uncounted before, which is why each lock gets twice as many slots.
 */
static _Atomic bool counts_contenders;

static void
update_fast_states(void)
{
	const enum stage fast = counts_contenders ? NEVER : PLAIN;

	replacement.fast_state = generation | (this_process.profiling ? NEVER : fast);
	replacement.profiled_state = generation | (this_process.profiling ? fast : NEVER);
}

void
mutexes_init(void)
{
	const struct lock_type *const type = REPLACING_LOCK;
	const bool allocates = lock_probe_allocates();

	replacement.is_indirect =
	    allocates || MUST_BE_INDIRECT(type->size, type->alignment, type->has_ctx_init);
	/*
	 * Assume that an indirect lock has a slot for each thread, unless it is small and sleeps,
	 * as libc's mutex does.
	 */
	replacement.is_bounded = allocates || type->has_ctx_init ||
	    (replacement.is_indirect &&
		!(type->traits & LB_SLEEPS && type->size <= LB_CPU_CACHE_LINE));
	if (replacement.is_indirect)
		indirect_locks_init();
	update_fast_states();
}

void
mutexes_thread_init(uint32_t live_threads)
{
	contexts_thread_init();
	if (replacement.is_bounded && live_threads >= this_process.max_threads) {
		counts_contenders = true;
		update_fast_states();
	}
}

/* With a new generation, each mutex gets a new lock when it is next used. */
void
mutexes_reset_after_fork(void)
{
	generation = MAGIC | ((generation + GENERATION_STEP) & ~(uint32_t)MAGIC_BITS);
	arena_reset_after_fork();
	contexts_thread_init();
	clear_process_wide_tables();
	if (replacement.is_indirect)
		indirect_locks_init();
	update_fast_states();
}

/*
 * Sleeps, and doubles the next sleep up to a limit. It sleeps on a futex, which is no cancellation
 * point, and which the seccomp filter of any program with mutexes allows.
 */
static void
back_off(struct timespec *length)
{
	const int saved_errno = errno;
	const uint32_t word = 0;

	syscall(SYS_futex, &word, (long)FUTEX_WAIT_PRIVATE, 0L, length);
	length->tv_nsec *= length->tv_nsec < LONGEST_SLEEP_NS ? 2 : 1;
	errno = saved_errno;
}

static struct lock *
lock_of(struct mutex *mutex)
{
	return replacement.is_indirect ? indirect_lock_body(mutex->indirect) :
					 (struct lock *)mutex->lock;
}

static bool
has_owner(const struct mutex *mutex)
{
	const int type = mutex->kind & KIND_TYPE_BITS;

	return type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;
}

static bool
has_small_lock(const struct mutex *mutex)
{
	return replacement.is_indirect && indirect_lock_is_small(mutex->indirect);
}

static inline bool
is_ready(const struct mutex *mutex, uint32_t state)
{
	return (state & ~(uint32_t)(STAGE_BITS | STARVING)) == generation &&
	    (state & STAGE_BITS) != INITIALISING &&
	    (!replacement.is_indirect || mutex->indirect->mutex == mutex);
}

/*
 * For a mutex that is new, or is a copy, or dates from before a fork. If it was held, it stays
 * held.
 */
static void
give_new_lock(struct mutex *mutex, uint32_t state)
{
	const int saved_errno = errno;
	const bool had_lock = (state & MAGIC_BITS) == MAGIC;
	const bool was_held = had_lock && mutex->holder != NULL;

	if (!had_lock && ((const pthread_mutex_t *)mutex)->__data.__lock != 0)
		process_fail("met a mutex that libc itself holds: part of the program passes the "
			     "hooks by, as RTLD_DEEPBIND does");
	struct indirect_lock *const indirect =
	    replacement.is_indirect ? indirect_lock_new(mutex, !was_held) : NULL;
	struct lock *const lock = indirect != NULL ? indirect_lock_body(indirect) :
						     memset(mutex->lock, 0, sizeof(mutex->lock));

	if (indirect == NULL)
		lock_initialise(lock, full_slot_count());
	if (was_held) {
		mutex->holder = context_take(indirect);
		REPLACING_LOCK->acquire(lock, context_body(mutex->holder));
	} else {
		mutex->holder = NULL;
		mutex->depth = 0;
		mutex->owner = 0;
	}
	/* This comes last: threads that saw a copied mutex's old state may be reading it. */
	if (indirect != NULL)
		mutex->indirect = indirect;
	errno = saved_errno;
}

static __attribute__((noinline)) void
initialise_mutex(struct mutex *mutex)
{
	struct timespec length = {.tv_nsec = FIRST_SLEEP_NS};

	for (uint32_t state = mutex->state; !is_ready(mutex, state); state = mutex->state) {
		if (state == (generation | INITIALISING)) {
			back_off(&length);
		} else if (atomic_compare_exchange_strong(
			       &mutex->state, &state, generation | INITIALISING)) {
			/* A copied mutex has the same state after another thread initialises it. */
			if (!is_ready(mutex, state))
				give_new_lock(mutex, state);
			mutex->state =
			    generation | (has_owner(mutex) || has_small_lock(mutex) ? SLOW : PLAIN);
		}
	}
}

static inline struct mutex *
initialised_mutex(pthread_mutex_t *original)
{
	struct mutex *const mutex = (struct mutex *)original;

	if (unlikely(!is_ready(mutex, atomic_load_explicit(&mutex->state, memory_order_acquire))))
		initialise_mutex(mutex);
	return mutex;
}

static inline void
remove_contender(struct mutex *mutex, struct context *context)
{
	if (unlikely(context->is_counted)) {
		context->is_counted = false;
		mutex->indirect->contenders--;
	}
}

/* Returns false if the lock has no slot for one more thread. */
static inline bool
add_contender(struct mutex *mutex, struct context *context)
{
	if (!replacement.is_bounded ||
	    !(atomic_load_explicit(&counts_contenders, memory_order_relaxed) ||
		this_thread.is_exiting))
		return true;
	context->is_counted = true;
	return ++mutex->indirect->contenders <= this_process.max_threads;
}

/* Returns a context that counts as a contender, or NULL if the lock is full or closed. */
static struct context *
enter_small_lock(struct indirect_lock *small)
{
	uint32_t count = small->contenders;

	do {
		if (count >= small->slots / 2)
			return NULL;
	} while (!atomic_compare_exchange_weak(&small->contenders, &count, count + 1));
	struct context *const context = context_take(small);

	if (context != NULL)
		context->is_counted = true;
	else
		small->contenders--;
	return context;
}

/* The small lock is closed and has no contenders, so nobody holds the mutex. */
static void
replace_small_lock(struct mutex *mutex, struct indirect_lock *small)
{
	uint32_t slow = generation | SLOW;

	/*
	 * Its last holder may not have released it yet, and the next one may destroy the mutex. So
	 * wait for that release, unless the last holder's context keeps the lock allocated.
	 */
	if (!REPLACING_LOCK->has_ctx_init) {
		struct context *const context = context_take(small);

		REPLACING_LOCK->acquire(indirect_lock_body(small), context_body(context));
		REPLACING_LOCK->release(indirect_lock_body(small), context_body(context));
		context_put(context);
	}
	mutex->indirect = indirect_lock_enlarge(small);
	if (!has_owner(mutex) && !has_small_lock(mutex))
		atomic_compare_exchange_strong(&mutex->state, &slow, generation | PLAIN);
}

/*
 * Closes a small lock to new contenders, and replaces it once the present ones have left. Returns
 * false if that would mean waiting for them, and the caller only tries.
 */
static __attribute__((noinline)) bool
enlarge_lock(struct mutex *mutex, struct indirect_lock *small, bool waits)
{
	struct timespec length = {.tv_nsec = FIRST_SLEEP_NS};

	while (mutex->indirect == small) {
		uint32_t idle = CLOSED;

		if (!waits && small->contenders & COUNT_BITS)
			return false;
		small->contenders |= CLOSED;
		if (atomic_compare_exchange_strong(&small->contenders, &idle, CLOSED | REPLACED))
			replace_small_lock(mutex, small);
		else
			back_off(&length);
	}
	return true;
}

static inline bool
take(struct mutex *mutex, bool waits)
{
	struct context *context = NULL;
	bool has_room = true;

	while (context == NULL) {
		struct indirect_lock *const indirect =
		    replacement.is_indirect ? mutex->indirect : NULL;

		if (indirect != NULL && indirect_lock_is_small(indirect)) {
			context = enter_small_lock(indirect);
			if (context == NULL && !enlarge_lock(mutex, indirect, waits))
				return false;
		} else {
			context = context_take(indirect);
			has_room = add_contender(mutex, context);
		}
	}
	if (waits && !has_room)
		process_fail("had more threads at one mutex than --max-threads %u gave it slots "
			     "for; raise that",
		    this_process.max_threads);
	if (waits) {
		REPLACING_LOCK->acquire(lock_of(mutex), context_body(context));
	} else if (!has_room ||
	    !REPLACING_LOCK->try_acquire(lock_of(mutex), context_body(context))) {
		remove_contender(mutex, context);
		context_put(context);
		return false;
	}
	mutex->holder = context;
	return true;
}

static bool
has_passed(clockid_t clock, const struct timespec *deadline)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec != deadline->tv_sec ? now.tv_sec > deadline->tv_sec :
						now.tv_nsec >= deadline->tv_nsec;
}

/*
 * A waiter can't leave a lock's queue at its deadline, so this polls with try_acquire. A FIFO lock
 * is free only when its queue is empty, so STARVING asks new waiters to stay out of the queue.
 */
static __attribute__((noinline)) int
take_before_deadline(struct mutex *mutex, clockid_t clock, const struct timespec *deadline)
{
	struct timespec length = {.tv_nsec = FIRST_SLEEP_NS};
	uint64_t sleep_from_ns = 0;
	bool has_slept = false;
	int status = 0;

	while (status == 0 && !take(mutex, false)) {
		if (deadline->tv_nsec < 0 || deadline->tv_nsec >= 1000000000) {
			status = EINVAL;
		} else if (has_passed(clock, deadline)) {
			status = ETIMEDOUT;
		} else if (sleep_from_ns == 0) {
			sleep_from_ns = clock_ns() + POLLING_NS;
		} else if (clock_ns() >= sleep_from_ns) {
			has_slept = true;
			mutex->state |= STARVING;
			back_off(&length);
		}
	}
	if (has_slept)
		mutex->state &= ~(uint32_t)STARVING;
	return status;
}

static int
take_untimed(struct mutex *mutex, bool waits)
{
	struct timespec length = {.tv_nsec = FIRST_SLEEP_NS};

	while (waits && atomic_load_explicit(&mutex->state, memory_order_relaxed) & STARVING)
		back_off(&length);
	return take(mutex, waits) ? 0 : EBUSY;
}

static bool
is_owner(const struct mutex *mutex)
{
	return atomic_load_explicit(&mutex->owner, memory_order_relaxed) == this_thread.id;
}

static int
take_recursively(struct mutex *mutex, bool waits)
{
	if ((mutex->kind & KIND_TYPE_BITS) == PTHREAD_MUTEX_ERRORCHECK)
		return waits ? EDEADLK : EBUSY;
	if (mutex->depth == UINT32_MAX)
		return EAGAIN;
	mutex->depth++;
	return 0;
}

int
mutex_acquire(pthread_mutex_t *original, struct wait_mode mode)
{
	struct mutex *const mutex = initialised_mutex(original);

	if (has_owner(mutex) && is_owner(mutex))
		return take_recursively(mutex, mode.waits);
	const int status = mode.deadline != NULL ?
	    take_before_deadline(mutex, mode.clock, mode.deadline) :
	    take_untimed(mutex, mode.waits);

	if (status == 0 && has_owner(mutex)) {
		atomic_store_explicit(&mutex->owner, this_thread.id, memory_order_relaxed);
		mutex->depth = 1;
	}
	return status;
}

/* As in glibc, any thread may unlock a plain mutex, even one that is free. */
int
mutex_release(pthread_mutex_t *original)
{
	struct mutex *const mutex = initialised_mutex(original);

	if (has_owner(mutex)) {
		if (!is_owner(mutex))
			return EPERM;
		if (--mutex->depth > 0)
			return 0;
		atomic_store_explicit(&mutex->owner, 0, memory_order_relaxed);
	}
	struct context *const context = mutex->holder;

	if (context == NULL)
		return 0;
	/* Read this first, since a small lock with no contenders may be replaced. */
	struct lock *const lock = lock_of(mutex);

	mutex->holder = NULL;
	remove_contender(mutex, context);
	/* From here on the mutex may have been freed. */
	REPLACING_LOCK->release(lock, context_body(context));
	context_put(context);
	return 0;
}

int
mutex_destroy(pthread_mutex_t *original)
{
	struct mutex *const mutex = (struct mutex *)original;
	const uint32_t state = mutex->state;

	if ((state & MAGIC_BITS) == MAGIC && mutex->holder != NULL)
		return EBUSY;
	if (is_ready(mutex, state) && replacement.is_indirect)
		indirect_lock_retire(mutex->indirect);
	else if (is_ready(mutex, state))
		REPLACING_LOCK->destroy(lock_of(mutex));
	memset(mutex->lock, 0, sizeof(mutex->lock));
	atomic_store_explicit(&mutex->state, 0, memory_order_relaxed);
	return 0;
}

bool
mutex_is_nested(const pthread_mutex_t *original)
{
	return ((const struct mutex *)original)->depth > 1;
}
