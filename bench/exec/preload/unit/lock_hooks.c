/*
 * The fast paths of pthread_mutex_lock() and pthread_mutex_unlock(), with one of our locks inlined.
 * This is compiled once for each lock, and linked with the rest of the library.
 */
#include <string.h>

#include "exec/preload/arena.h"
#include "exec/preload/hooks.h"
#include "exec/preload/layout.h"
#include "support/process_wide.h"

/* A fork's child must clear the lock's global tables, so each is listed in a linker section. */
struct process_wide_table {
	void *start;
	size_t bytes;
};
#undef LB_PROCESS_WIDE_TABLE
#define LB_PROCESS_WIDE_TABLE(type, name, count) \
	static type name[count]; \
	static const struct process_wide_table name##_listed \
	    __attribute__((used, section("lb_tables"), aligned(8))) = {name, sizeof(name)}
static const struct process_wide_table no_table
    __attribute__((used, section("lb_tables"), aligned(8)));
extern const struct process_wide_table first_table[] __asm__("__start_lb_tables")
    __attribute__((visibility("hidden")));
extern const struct process_wide_table end_of_tables[] __asm__("__stop_lb_tables")
    __attribute__((visibility("hidden")));

/* The lock must call neither the program's allocator nor our own hooks. */
#define LB_ALLOCATE(bytes) arena_malloc(bytes)
#define LB_FREE(memory) arena_free(memory)
#include "exec/preload/unhooked.h"

#ifdef LOCK_BYTES
#undef LOCK_HEADER
#undef LOCK_SYMBOL
#undef LOCK_MACRO
#undef LOCK_IS_LOCKABLE
#define LOCK_HEADER "exec/preload/unit/opaque_lock.h"
#define LOCK_SYMBOL lb_opaque
#define LOCK_MACRO LB_OPAQUE
#endif

#include "compile/templates/bound_lock.h"

#undef pthread_mutex_lock
#undef pthread_mutex_unlock

enum {
	ALWAYS_INDIRECT = MUST_BE_INDIRECT(
	    sizeof(struct LOCK_SYMBOL), _Alignof(struct LOCK_SYMBOL), LOCK_HAS_CTX_INIT)
};

const struct lock_type *const REPLACING_LOCK = &DESCRIBED_LOCK;

void
clear_process_wide_tables(void)
{
	for (const struct process_wide_table *table = first_table; table < end_of_tables; table++)
		if (table->start != NULL)
			memset(table->start, 0, table->bytes);
}

#define INLINE static inline __attribute__((always_inline))

/* Returns the mutex's lock, or NULL if the mutex is in another state or is a copy. */
INLINE struct LOCK_SYMBOL *
lock_in_state(struct mutex *mutex, const _Atomic uint32_t *state)
{
	if (unlikely(atomic_load_explicit(&mutex->state, memory_order_acquire) !=
		atomic_load_explicit(state, memory_order_relaxed)))
		return NULL;
	if (!ALWAYS_INDIRECT && !replacement.is_indirect)
		return AS_LOCK(mutex->lock);
	struct indirect_lock *const indirect = mutex->indirect;

	return indirect->mutex == mutex ?
	    AS_LOCK((char *)indirect + BODY_OFFSET(_Alignof(struct LOCK_SYMBOL))) :
	    NULL;
}

INLINE struct LOCK_PART(_ctx) * body_of(struct context *context)
{
	return AS_CTX((char *)context + BODY_OFFSET(_Alignof(struct LOCK_PART(_ctx))));
}

/*
 * NULL if this thread has no suitable context cached. The fences are for signal handlers that take
 * another mutex.
 */
INLINE struct context *
take_context(const struct mutex *mutex)
{
	struct context *const first = context_cache.first;
	const bool is_first =
	    !unlikely(atomic_load_explicit(&first->use, memory_order_acquire) != FREE);
	struct context *const context = is_first ? first : context_cache.spare;

	if (is_first)
		atomic_store_explicit(&context->use, BUSY, memory_order_relaxed);
	else if (context != NULL && (!LOCK_HAS_CTX_INIT || context->indirect == mutex->indirect))
		context_cache.spare = context->next;
	else
		return NULL;
	atomic_signal_fence(memory_order_seq_cst);
	return context;
}

INLINE void
put_context(struct context *context, bool is_first)
{
	if (!is_first)
		context->next = context_cache.spare;
	atomic_signal_fence(memory_order_seq_cst);
	if (is_first)
		atomic_store_explicit(&context->use, FREE, memory_order_relaxed);
	else
		context_cache.spare = context;
}

static __attribute__((noinline)) int
lock_slow_path(struct mutex *mutex, uintptr_t site)
{
	struct LOCK_SYMBOL *const lock = lock_in_state(mutex, &replacement.profiled_state);
	struct context *const context = lock != NULL ? take_context(mutex) : NULL;

	if (!unlikely(context == NULL || !LOCK_PART(_try_acquire)(lock, body_of(context)))) {
		mutex->holder = context;
		return profile_acquired((pthread_mutex_t *)mutex, site);
	}
	if (context != NULL)
		put_context(context, context == context_cache.first);
	return hook_lock((pthread_mutex_t *)mutex, site);
}

EXPORTED int
pthread_mutex_lock(pthread_mutex_t *original)
{
	struct mutex *const mutex = (struct mutex *)original;
	struct LOCK_SYMBOL *const lock = lock_in_state(mutex, &replacement.fast_state);
	struct context *const context = lock != NULL ? take_context(mutex) : NULL;

	if (unlikely(context == NULL))
		return lock_slow_path(mutex, CALL_SITE);
	LOCK_PART(_acquire)(lock, body_of(context));
	mutex->holder = context;
	return 0;
}

/* If another thread locked the mutex, this falls back on the general path. */
INLINE int
release(struct mutex *mutex, struct LOCK_SYMBOL *lock)
{
	struct context *const holder = mutex->holder;
	const bool is_first = !LOCK_HAS_CTX_INIT && holder == context_cache.first;

	if (unlikely(!is_first && (holder == NULL || holder->owner_cache != &context_cache)))
		return hook_unlock((pthread_mutex_t *)mutex);
	mutex->holder = NULL;
	if (__builtin_expect(is_first, true)) {
		/* Read again, so that the release needn't wait for the store to `holder`. */
		struct context *const first = *(struct context *volatile *)&context_cache.first;

		LOCK_PART(_release)(lock, body_of(first));
		put_context(first, true);
	} else {
		LOCK_PART(_release)(lock, body_of(holder));
		put_context(holder, false);
	}
	return 0;
}

static __attribute__((noinline)) int
unlock_slow_path(struct mutex *mutex)
{
	struct LOCK_SYMBOL *const lock = lock_in_state(mutex, &replacement.profiled_state);

	if (lock == NULL)
		return hook_unlock((pthread_mutex_t *)mutex);
	profile_releasing(mutex);
	return profile_released(release(mutex, lock));
}

EXPORTED int
pthread_mutex_unlock(pthread_mutex_t *original)
{
	struct mutex *const mutex = (struct mutex *)original;
	struct LOCK_SYMBOL *const lock = lock_in_state(mutex, &replacement.fast_state);

	return unlikely(lock == NULL) ? unlock_slow_path(mutex) : release(mutex, lock);
}

ALSO_UNDERSCORED(pthread_mutex_lock);
ALSO_UNDERSCORED(pthread_mutex_unlock);
