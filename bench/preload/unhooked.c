/* What a lock's own pthread calls become, where it is compiled apart from the hooks. See recipe.sh.
 */
#include "preload/libc.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define UNHOOKED(name, parameters, arguments) \
	__typeof__(pthread_##name) unhooked_##name; \
	int unhooked_##name parameters \
	{ \
		return libc()->name arguments; \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
UNHOOKED(mutex_lock, (pthread_mutex_t *mutex), (mutex))
UNHOOKED(mutex_trylock, (pthread_mutex_t *mutex), (mutex))
UNHOOKED(mutex_timedlock, (pthread_mutex_t *mutex, const struct timespec *until), (mutex, until))
UNHOOKED(mutex_unlock, (pthread_mutex_t *mutex), (mutex))
UNHOOKED(mutex_destroy, (pthread_mutex_t *mutex), (mutex))
UNHOOKED(cond_wait, (pthread_cond_t *cond, pthread_mutex_t *mutex), (cond, mutex))
UNHOOKED(cond_timedwait, (pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *until),
    (cond, mutex, until))
UNHOOKED(cond_signal, (pthread_cond_t *cond), (cond))
UNHOOKED(cond_broadcast, (pthread_cond_t *cond), (cond))
/* clang-format on */
