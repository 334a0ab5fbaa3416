/* Finds libc's own versions of the hooked functions, and offers them to the replacing lock. */
#include "exec/preload/libc.h"

struct libc libc_functions;

/*
 * Threads may race here, since all find the same addresses. On amd64, dlsym() may return an
 * obsolete version of the condition variable functions, so those are looked up by version.
 */
void
libc_find(void)
{
#ifdef __x86_64__
#define FIND_CONDITION(name) libc_functions.name = dlvsym(RTLD_NEXT, #name, "GLIBC_2.3.2");
	FIND_CONDITION(pthread_cond_wait)
	FIND_CONDITION(pthread_cond_timedwait)
	FIND_CONDITION(pthread_cond_signal)
	FIND_CONDITION(pthread_cond_broadcast)
#endif
#define FIND(name) \
	if (libc_functions.name == NULL) \
		libc_functions.name = dlsym(RTLD_NEXT, #name);
	EACH_LIBC_FUNCTION(FIND)
	atomic_store_explicit(&libc_functions.is_found, true, memory_order_release);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define UNHOOKED(name, parameters, arguments) \
	int unhooked_##name parameters \
	{ \
		return libc()->name arguments; \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
UNHOOKED(pthread_mutex_lock, (pthread_mutex_t *mutex), (mutex))
UNHOOKED(pthread_mutex_trylock, (pthread_mutex_t *mutex), (mutex))
UNHOOKED(pthread_mutex_timedlock, (pthread_mutex_t *mutex, const struct timespec *until),
    (mutex, until))
UNHOOKED(pthread_mutex_unlock, (pthread_mutex_t *mutex), (mutex))
UNHOOKED(pthread_mutex_destroy, (pthread_mutex_t *mutex), (mutex))
UNHOOKED(pthread_cond_wait, (pthread_cond_t *cond, pthread_mutex_t *mutex), (cond, mutex))
UNHOOKED(pthread_cond_timedwait, (pthread_cond_t *cond, pthread_mutex_t *mutex,
    const struct timespec *until), (cond, mutex, until))
UNHOOKED(pthread_cond_signal, (pthread_cond_t *cond), (cond))
UNHOOKED(pthread_cond_broadcast, (pthread_cond_t *cond), (cond))
UNHOOKED(pthread_mutex_clocklock, (pthread_mutex_t *mutex, clockid_t clock,
    const struct timespec *until), (mutex, clock, until))
UNHOOKED(pthread_cond_clockwait, (pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock,
    const struct timespec *until), (cond, mutex, clock, until))
UNHOOKED(pthread_rwlock_rdlock, (pthread_rwlock_t *lock), (lock))
UNHOOKED(pthread_rwlock_wrlock, (pthread_rwlock_t *lock), (lock))
UNHOOKED(pthread_rwlock_tryrdlock, (pthread_rwlock_t *lock), (lock))
UNHOOKED(pthread_rwlock_trywrlock, (pthread_rwlock_t *lock), (lock))
UNHOOKED(pthread_rwlock_unlock, (pthread_rwlock_t *lock), (lock))
UNHOOKED(pthread_spin_lock, (pthread_spinlock_t *lock), (lock))
UNHOOKED(pthread_spin_trylock, (pthread_spinlock_t *lock), (lock))
UNHOOKED(pthread_spin_unlock, (pthread_spinlock_t *lock), (lock))
UNHOOKED(mtx_lock, (mtx_t *mutex), (mutex))
UNHOOKED(mtx_trylock, (mtx_t *mutex), (mutex))
UNHOOKED(mtx_unlock, (mtx_t *mutex), (mutex))
/* clang-format on */

void
unhooked_mtx_destroy(mtx_t *mutex)
{
	libc()->mtx_destroy(mutex);
}
