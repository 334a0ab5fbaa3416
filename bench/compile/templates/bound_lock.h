/*
 * Includes one lock's header, and describes it as DESCRIBED_LOCK. The compiler's command line says
 * which: LOCK_HEADER "spin.h", LOCK_NAME "spin", LOCK_SYMBOL lb_spin and LOCK_MACRO LB_SPIN.
 */
#ifndef COMPILE_TEMPLATES_BOUND_LOCK_H
#define COMPILE_TEMPLATES_BOUND_LOCK_H

#include "compile/lock_type.h"
#include "workloads/support/pool.h"

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)
#define LOCK_PART(suffix) PASTE(LOCK_SYMBOL, suffix)
#define LOCK_CONSTANT(suffix) PASTE(LOCK_MACRO, suffix)

/* Defaults. If the header defines a macro of the same name, the macro is used instead. */
static const char LOCK_CONSTANT(_DESCRIPTION)[] __attribute__((unused)) = "";
#if defined(LOCK_IS_LOCKABLE) && !defined(MODELLED)
enum { LOCK_CONSTANT(_TRAITS) = LB_SLEEPS }; /* as most C++ mutexes do */
#else
enum { LOCK_CONSTANT(_TRAITS) = 0 };
#endif

/* lock.cpp defines these to call C++'s constructors and destructors. */
#ifndef CONSTRUCT
#define CONSTRUCT(type, memory) ((void)(memory))
#define DESTRUCT(object) ((void)(object))
#define NEEDS_CONSTRUCTING(type) false
#endif

/* What a lock allocates gets new addresses with each sample, as the lock itself does. */
#ifndef LB_ALLOCATE
#define LB_ALLOCATE(bytes) pool_alloc_dirty(bytes, LB_CACHE_LINE)
#define LB_FREE(memory) ((void)(memory))
#endif

#ifdef MODELLED
#define LB_SUPPORT_BACKEND "model/lock_backend.h"
#endif

#include LOCK_HEADER
#ifdef LOCK_IS_LOCKABLE
#include "compile/templates/lockable.hpp"
#endif
#ifdef WITH_OPTIONAL_MEMBERS
#include "compile/templates/optional_members.hpp"
#else
#define LB_OPTIONAL_MEMBERS NULL
#endif

#if defined(MODELLED) && !defined(MODEL_HAS_HOOKS) && !defined(MODEL_LOCK_BACKEND_H)
#error "in this build, the model sees only what a lock does through support/support.h"
#endif

#define AS_LOCK(lock) ((struct LOCK_SYMBOL *)(lock))
#define AS_CTX(ctx) ((struct LOCK_PART(_ctx) *)(ctx))

/* If the compiler objects here, the header has the function but not the macro that announces it. */
#if LOCK_CONSTANT(_HAS_CTX_INIT)
enum { LOCK_HAS_CTX_INIT = true };
#else
enum {
	LOCK_HAS_CTX_INIT = false,
	LOCK_PART(_ctx_init) /* announce it with LB_<NAME>_HAS_CTX_INIT */
};
#endif
#if LOCK_CONSTANT(_HAS_TRY_ACQUIRE) && !defined(LOCK_CAN_TRY)
#define LOCK_CAN_TRY true
#elif !defined(LOCK_CAN_TRY)
enum { LOCK_PART(_try_acquire) /* announce it with LB_<NAME>_HAS_TRY_ACQUIRE */ };
#endif

#if !LOCK_CONSTANT(_HAS_PTHREAD_WAIT)
enum { LOCK_PART(_pthread_wait) /* announce it with LB_<NAME>_HAS_PTHREAD_WAIT */ };
#endif

#if LOCK_CONSTANT(_HAS_OPTIMISTIC_READ)
#define LOCK_READING READS_OPTIMISTICALLY
#define LOCK_READ_BEGIN LOCK_PART(_read_begin)
#define LOCK_READ_RETRY LOCK_PART(_read_retry)
#elif LOCK_CONSTANT(_HAS_READ) || defined(LOCK_IS_LOCKABLE)
#ifndef LOCK_READING
#define LOCK_READING READS_SHARED
#endif
#define LOCK_READ_BEGIN LOCK_PART(_read_acquire)
#define LOCK_READ_RETRY(lock, ctx) (LOCK_PART(_read_release)(lock, ctx), false)
#else
enum {
	LOCK_PART(_read_acquire), /* announce it with LB_<NAME>_HAS_READ */
	LOCK_PART(_read_begin)    /* announce it with LB_<NAME>_HAS_OPTIMISTIC_READ */
};
#define LOCK_READING READS_EXCLUSIVELY
#define LOCK_READ_BEGIN LOCK_PART(_acquire)
#define LOCK_READ_RETRY(lock, ctx) (LOCK_PART(_release)(lock, ctx), false)
#endif

static int
described_init(struct lock *lock, unsigned max_threads)
{
#if defined(LB_SUPPORT_HINT_RATE_H) && !defined(PRELOAD_HOOKS_H)
	/* Measure the rate of spin hints now, or the first waiter would, while it is timed. */
	(void)lb_hints_a_ms();
#endif
	CONSTRUCT(struct LOCK_SYMBOL, lock);
	return LOCK_PART(_init)(AS_LOCK(lock), max_threads);
}

static void
described_destroy(struct lock *lock)
{
	LOCK_PART(_destroy)(AS_LOCK(lock));
	DESTRUCT(AS_LOCK(lock));
}

static int
described_ctx_init(struct lock *lock, struct lock_ctx *ctx, unsigned thread, unsigned node)
{
	CONSTRUCT(struct LOCK_PART(_ctx), ctx);
#if LOCK_CONSTANT(_HAS_CTX_INIT)
	return LOCK_PART(_ctx_init)(AS_LOCK(lock), AS_CTX(ctx), thread, node);
#else
	(void)lock, (void)thread, (void)node;
	return 0;
#endif
}

static void
described_ctx_destroy(struct lock *lock, struct lock_ctx *ctx)
{
#if LOCK_CONSTANT(_HAS_CTX_INIT)
	LOCK_PART(_ctx_destroy)(AS_LOCK(lock), AS_CTX(ctx));
#else
	(void)lock;
#endif
	DESTRUCT(AS_CTX(ctx));
}

#ifdef LOCK_CAN_TRY
static bool
described_try_acquire(struct lock *lock, struct lock_ctx *ctx)
{
	return LOCK_PART(_try_acquire)(AS_LOCK(lock), AS_CTX(ctx));
}
#define DESCRIBED_TRY_ACQUIRE (LOCK_CAN_TRY ? described_try_acquire : NULL)
#else
#define DESCRIBED_TRY_ACQUIRE NULL
#endif

static void
described_acquire(struct lock *lock, struct lock_ctx *ctx)
{
	LOCK_PART(_acquire)(AS_LOCK(lock), AS_CTX(ctx));
}

static void
described_release(struct lock *lock, struct lock_ctx *ctx)
{
	LOCK_PART(_release)(AS_LOCK(lock), AS_CTX(ctx));
}

#if LOCK_CONSTANT(_HAS_OPTIMISTIC_READ) || LOCK_CONSTANT(_HAS_READ) || defined(LOCK_IS_LOCKABLE)
static void
described_read_begin(struct lock *lock, struct lock_ctx *ctx)
{
	LOCK_READ_BEGIN(AS_LOCK(lock), AS_CTX(ctx));
}
#else
#define described_read_begin described_acquire
#endif

static bool
described_read_retry(struct lock *lock, struct lock_ctx *ctx)
{
	return LOCK_READ_RETRY(AS_LOCK(lock), AS_CTX(ctx));
}

/* Only a workload on real threads waits, and the tools' units can't call pthreads. */
#if LOCK_CONSTANT(_HAS_PTHREAD_WAIT) && !defined(MODELLED) && !defined(CHECKED) && \
    !defined(PRELOAD_HOOKS_H)
static void
described_pthread_wait(struct lock *lock, void *cond)
{
	LOCK_PART(_pthread_wait)(AS_LOCK(lock), (pthread_cond_t *)cond);
}
#else
#define described_pthread_wait NULL
#endif

static const struct lock_type DESCRIBED_LOCK = {
    .name = LOCK_NAME,
    .description = LOCK_CONSTANT(_DESCRIPTION),
    .traits = LOCK_CONSTANT(_TRAITS),
    .has_ctx_init = LOCK_HAS_CTX_INIT || NEEDS_CONSTRUCTING(struct LOCK_PART(_ctx)),
    .size = sizeof(struct LOCK_SYMBOL),
    .alignment = __alignof__(struct LOCK_SYMBOL),
    .ctx_size = sizeof(struct LOCK_PART(_ctx)),
    .ctx_alignment = __alignof__(struct LOCK_PART(_ctx)),
    .init = described_init,
    .destroy = described_destroy,
    .ctx_init = described_ctx_init,
    .ctx_destroy = described_ctx_destroy,
    .acquire = described_acquire,
    .release = described_release,
    .try_acquire = DESCRIBED_TRY_ACQUIRE,
    .reading = LOCK_READING,
    .read_begin = described_read_begin,
    .read_retry = described_read_retry,
    .pthread_wait = described_pthread_wait,
    .optional_members = LB_OPTIONAL_MEMBERS,
};

#endif
