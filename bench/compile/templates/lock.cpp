/* lock.c, for a header in C++. */
#include <cstdlib>
#include <new>
#include <type_traits>

#if defined(LOCK_IS_LOCKABLE) && !defined(LOCK_BY_CALL) && !defined(LOCK_IS_HOOKED) && \
    !defined(MODELLED) && !defined(WITHOUT_OPTIONAL_MEMBERS)
#define WITH_OPTIONAL_MEMBERS
#include <chrono>
#endif

/* NOLINTBEGIN(modernize-deprecated-headers) */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
/* NOLINTEND(modernize-deprecated-headers) */

extern "C" {
#include "compile/templates/called_lock.h"
#include "compile/unit.h"
#include "workloads/support/pool.h"
}

#ifdef LOCK_IS_HOOKED /* in another program, where there is no pool */
#define LB_ALLOCATE(bytes) aligned_alloc(LB_CACHE_LINE, bytes)
#define LB_FREE(memory) free(memory)
#endif

template <class type>
static void
lb_destruct(type *object)
{
	object->~type();
}

#define CONSTRUCT(type, memory) ((void)new (memory) type())
#define DESTRUCT(object) lb_destruct(object)
#define NEEDS_CONSTRUCTING(type) \
	(!std::is_trivially_default_constructible<type>::value || \
	    !std::is_trivially_destructible<type>::value)

#include "compile/templates/lock.c" /* NOLINT(bugprone-suspicious-include) */
