/* The C library's own versions of the functions that this library replaces. */
#ifndef EXEC_PRELOAD_LIBC_H
#define EXEC_PRELOAD_LIBC_H

#include <dlfcn.h>
#include <threads.h>

#include "exec/preload/platform.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-*): what pthread_atfork() calls */
int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *module);

#define EACH_LIBC_FUNCTION(X) \
	X(pthread_create) \
	X(pthread_join) \
	X(pthread_clockjoin_np) \
	X(pthread_mutex_lock) \
	X(pthread_mutex_trylock) \
	X(pthread_mutex_timedlock) \
	X(pthread_mutex_clocklock) \
	X(pthread_mutex_unlock) \
	X(pthread_mutex_destroy) \
	X(pthread_cond_wait) \
	X(pthread_cond_timedwait) \
	X(pthread_cond_clockwait) \
	X(pthread_cond_signal) \
	X(pthread_cond_broadcast) \
	X(pthread_spin_lock) \
	X(pthread_spin_trylock) \
	X(pthread_spin_unlock) \
	X(pthread_rwlock_rdlock) \
	X(pthread_rwlock_wrlock) \
	X(pthread_rwlock_tryrdlock) \
	X(pthread_rwlock_trywrlock) \
	X(pthread_rwlock_clockrdlock) \
	X(pthread_rwlock_clockwrlock) \
	X(pthread_rwlock_unlock) \
	X(mtx_lock) \
	X(mtx_trylock) \
	X(mtx_unlock) \
	X(mtx_destroy) \
	X(thrd_create) \
	X(dlclose) \
	X(__register_atfork)

struct libc {
#define DECLARE_POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
	EACH_LIBC_FUNCTION(DECLARE_POINTER)
	_Atomic bool is_found;
};

/* What unhooked.h redirects the replacing lock's calls to. libc.c defines only those. */
#define DECLARE_UNHOOKED(name) __typeof__(name) unhooked_##name;
EACH_LIBC_FUNCTION(DECLARE_UNHOOKED)

INTERNAL extern struct libc libc_functions;

void libc_find(void);

/* Looks them up on first use, since another library's constructor may run before ours. */
static inline const struct libc *
libc(void)
{
	if (unlikely(!atomic_load_explicit(&libc_functions.is_found, memory_order_acquire)))
		libc_find();
	return &libc_functions;
}

#endif
