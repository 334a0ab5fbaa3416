/*
 * The hooks for mutexes, rwlocks and spinlocks. pthread_mutex_lock() and pthread_mutex_unlock()
 * have fast paths, and so are in unit/lock_hooks.c, or in unreplaced.c for libc's mutex.
 */
#include <errno.h>

#include "exec/preload/internal.h"

/* Tries the lock first, so that only a thread that has to wait reads the clock. */
static __attribute__((noinline)) int
acquire_profiled(void *lock, enum lock_access access, struct wait_mode mode, uintptr_t site)
{
	thread_enter();
	return profile_tried(lock, access, mode, site, acquire_unprofiled(lock, access, TRY_ONCE));
}

static inline int
acquire(void *lock, enum lock_access access, struct wait_mode mode, uintptr_t site)
{
	if (access == AS_READER || access == AS_WRITER)
		process_note_usage(USED_RWLOCK);
	return this_process.profiling ? acquire_profiled(lock, access, mode, site) :
					acquire_unprofiled(lock, access, mode);
}

static int
hook_acquire(pthread_mutex_t *mutex, struct wait_mode mode, uintptr_t site)
{
	const bool is_left_to_libc = mutex_is_libc_only(mutex);

	thread_enter();
	process_note_usage(is_left_to_libc ? USED_LIBC_ONLY_MUTEX : USED_MUTEX);
	return is_left_to_libc ? libc_acquire(mutex, mode) : acquire(mutex, AS_MUTEX, mode, site);
}

int
hook_lock(pthread_mutex_t *mutex, uintptr_t site)
{
	return hook_acquire(mutex, WAIT_FOREVER, site);
}

int
hook_unlock(pthread_mutex_t *mutex)
{
	if (mutex_is_libc_only(mutex))
		return libc()->pthread_mutex_unlock(mutex);
	thread_enter();
	profile_releasing(mutex);
	return profile_released(mutex_release(mutex));
}

EXPORTED int
pthread_mutex_trylock(pthread_mutex_t *mutex)
{
	return hook_acquire(mutex, TRY_ONCE, CALL_SITE);
}

EXPORTED int
pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
	return hook_acquire(mutex, (struct wait_mode){true, CLOCK_REALTIME, deadline}, CALL_SITE);
}

EXPORTED int
pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *deadline)
{
	if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)
		return EINVAL;
	return hook_acquire(mutex, (struct wait_mode){true, clock, deadline}, CALL_SITE);
}

EXPORTED int
pthread_mutex_destroy(pthread_mutex_t *mutex)
{
	thread_enter();
	return mutex_is_libc_only(mutex) ? libc()->pthread_mutex_destroy(mutex) :
					   mutex_destroy(mutex);
}

ALSO_UNDERSCORED(pthread_mutex_trylock);
ALSO_UNDERSCORED(pthread_mutex_destroy);

/* glibc's mtx_t is a pthread mutex, but its internal calls bypass our hooks, so hook these too. */

int
errno_to_c11(int status)
{
	if (status == 0)
		return thrd_success;
	return status == EBUSY ? thrd_busy : status == ETIMEDOUT ? thrd_timedout : thrd_error;
}

EXPORTED int
mtx_lock(mtx_t *mutex)
{
	return errno_to_c11(hook_lock((pthread_mutex_t *)mutex, CALL_SITE));
}

EXPORTED int
mtx_trylock(mtx_t *mutex)
{
	return errno_to_c11(hook_acquire((pthread_mutex_t *)mutex, TRY_ONCE, CALL_SITE));
}

EXPORTED int
mtx_timedlock(mtx_t *mutex, const struct timespec *deadline)
{
	return errno_to_c11(hook_acquire((pthread_mutex_t *)mutex,
	    (struct wait_mode){true, CLOCK_REALTIME, deadline}, CALL_SITE));
}

EXPORTED int
mtx_unlock(mtx_t *mutex)
{
	return errno_to_c11(hook_unlock((pthread_mutex_t *)mutex));
}

EXPORTED void
mtx_destroy(mtx_t *mutex)
{
	pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

/* Rwlocks and spinlocks are never replaced. They are hooked only so that they can be profiled. */

#define RWLOCK_HOOKS(side, access) \
	EXPORTED int pthread_rwlock_##side(pthread_rwlock_t *lock) \
	{ \
		return acquire(lock, access, WAIT_FOREVER, CALL_SITE); \
	} \
	EXPORTED int pthread_rwlock_try##side(pthread_rwlock_t *lock) \
	{ \
		return acquire(lock, access, TRY_ONCE, CALL_SITE); \
	} \
	EXPORTED int pthread_rwlock_timed##side( \
	    pthread_rwlock_t *lock, const struct timespec *until) \
	{ \
		return acquire( \
		    lock, access, (struct wait_mode){true, CLOCK_REALTIME, until}, CALL_SITE); \
	} \
	EXPORTED int pthread_rwlock_clock##side( \
	    pthread_rwlock_t *lock, clockid_t clock, const struct timespec *until) \
	{ \
		return acquire(lock, access, (struct wait_mode){true, clock, until}, CALL_SITE); \
	}

RWLOCK_HOOKS(rdlock, AS_READER)
RWLOCK_HOOKS(wrlock, AS_WRITER)

EXPORTED int
pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
	profile_releasing(lock);
	return libc()->pthread_rwlock_unlock(lock);
}

EXPORTED int
pthread_spin_lock(pthread_spinlock_t *lock)
{
	return acquire((void *)lock, AS_SPIN, WAIT_FOREVER, CALL_SITE);
}

EXPORTED int
pthread_spin_trylock(pthread_spinlock_t *lock)
{
	return acquire((void *)lock, AS_SPIN, TRY_ONCE, CALL_SITE);
}

EXPORTED int
pthread_spin_unlock(pthread_spinlock_t *lock)
{
	profile_releasing((const void *)lock);
	return libc()->pthread_spin_unlock(lock);
}
