/*
 * Redirects the replacing lock's own calls, so that they reach neither the program's allocator nor
 * our hooks. The build also reads these #define lines, to rename the same symbols in code that is
 * compiled separately.
 */
#ifndef EXEC_PRELOAD_UNHOOKED_H
#define EXEC_PRELOAD_UNHOOKED_H

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "exec/preload/arena.h"
#include "exec/preload/libc.h"

#define malloc arena_malloc
#define calloc arena_calloc
#define aligned_alloc arena_aligned_alloc
#define posix_memalign arena_posix_memalign
#define realloc arena_realloc
#define reallocarray arena_reallocarray
#define strdup arena_strdup
#define strndup arena_strndup
#define memalign arena_aligned_alloc
#define free arena_free_any
#define pthread_mutex_lock unhooked_pthread_mutex_lock
#define pthread_mutex_trylock unhooked_pthread_mutex_trylock
#define pthread_mutex_timedlock unhooked_pthread_mutex_timedlock
#define pthread_mutex_clocklock unhooked_pthread_mutex_clocklock
#define pthread_mutex_unlock unhooked_pthread_mutex_unlock
#define pthread_mutex_destroy unhooked_pthread_mutex_destroy
#define pthread_cond_wait unhooked_pthread_cond_wait
#define pthread_cond_timedwait unhooked_pthread_cond_timedwait
#define pthread_cond_clockwait unhooked_pthread_cond_clockwait
#define pthread_cond_signal unhooked_pthread_cond_signal
#define pthread_cond_broadcast unhooked_pthread_cond_broadcast
#define pthread_rwlock_rdlock unhooked_pthread_rwlock_rdlock
#define pthread_rwlock_wrlock unhooked_pthread_rwlock_wrlock
#define pthread_rwlock_tryrdlock unhooked_pthread_rwlock_tryrdlock
#define pthread_rwlock_trywrlock unhooked_pthread_rwlock_trywrlock
#define pthread_rwlock_unlock unhooked_pthread_rwlock_unlock
#define pthread_spin_lock unhooked_pthread_spin_lock
#define pthread_spin_trylock unhooked_pthread_spin_trylock
#define pthread_spin_unlock unhooked_pthread_spin_unlock
#define mtx_lock unhooked_mtx_lock
#define mtx_trylock unhooked_mtx_trylock
#define mtx_unlock unhooked_mtx_unlock
#define mtx_destroy unhooked_mtx_destroy

#endif
