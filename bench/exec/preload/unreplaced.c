/* The lock called `system`: libc's own mutexes, behind the hooks so that they can be profiled. */
#include "exec/preload/internal.h"

const bool MUTEXES_ARE_REPLACED = false;

int
mutex_acquire(pthread_mutex_t *mutex, struct wait_mode mode)
{
	return libc_acquire(mutex, mode);
}

int
mutex_release(pthread_mutex_t *mutex)
{
	return libc()->pthread_mutex_unlock(mutex);
}

int
mutex_destroy(pthread_mutex_t *mutex)
{
	return libc()->pthread_mutex_destroy(mutex);
}

bool
mutex_is_nested(const pthread_mutex_t *mutex)
{
	return mutex->__data.__count > 1;
}

void
mutexes_init(void)
{
}

void
mutexes_thread_init(uint32_t live_threads)
{
	(void)live_threads;
}

void
mutexes_thread_exit(void)
{
}

void
mutexes_reset_after_fork(void)
{
}

EXPORTED int
pthread_mutex_lock(pthread_mutex_t *mutex)
{
	const bool may_be_fast = this_process.profiling && this_thread.id != 0 &&
	    !mutex_is_libc_only(mutex) &&
	    atomic_load_explicit(&this_process.usage, memory_order_relaxed) & USED_MUTEX;

	if (unlikely(!may_be_fast))
		return hook_lock(mutex, CALL_SITE);
	const int status = libc()->pthread_mutex_trylock(mutex);

	/* hook_lock() would try again first, which would hide a short wait. */
	if (unlikely(status != 0))
		return profile_tried(mutex, AS_MUTEX, WAIT_FOREVER, CALL_SITE, status);
	return profile_is_light ? 0 : profile_acquired(mutex, CALL_SITE);
}

EXPORTED int
pthread_mutex_unlock(pthread_mutex_t *mutex)
{
	profile_releasing(mutex);
	return profile_released(libc()->pthread_mutex_unlock(mutex));
}

ALSO_UNDERSCORED(pthread_mutex_lock);
ALSO_UNDERSCORED(pthread_mutex_unlock);
