/* A ticket lock and then a gate, with every optional part. It uses all of support/support.h. */
#include "support/support.h"

#define LB_FROZEN_LOCK_DESCRIPTION "written for 0.1.0"
#define LB_FROZEN_LOCK_TRAITS LB_NUMA_AWARE
#define LB_FROZEN_LOCK_HAS_TRY_ACQUIRE 1
#define LB_FROZEN_LOCK_HAS_CTX_INIT 1

_Static_assert((LB_FIFO ^ LB_SLEEPS ^ LB_NUMA_AWARE ^ LB_NO_EXCLUSION) ==
	(LB_FIFO | LB_SLEEPS | LB_NUMA_AWARE | LB_NO_EXCLUSION),
    "traits are separate bits");
_Static_assert(LB_CACHE_LINE >= 16 && LB_CPU_CACHE_LINE >= 16, "line sizes are constants");

struct lb_frozen_line {
	alignas(LB_CACHE_LINE) LB_ATOMIC(uint32_t) word;
};

LB_PROCESS_WIDE LB_ATOMIC(uint32_t) lb_frozen_contexts;
LB_PROCESS_WIDE_TABLE(struct lb_frozen_line, lb_frozen_waits, 4);

struct lb_frozen_lock {
	LB_ATOMIC(uint32_t) next;
	LB_ATOMIC(uint32_t) serving;
	struct lb_frozen_line *inside;
};

struct lb_frozen_lock_ctx {
	uint32_t ticket;
	bool ready;
};

static inline int
lb_frozen_lock_init(struct lb_frozen_lock *lock, unsigned max_threads)
{
	if (max_threads == 0 || lb_cpu_count() == 0 ||
	    lb_table_index(lb_frozen_waits, lock) >= lb_table_size(lb_frozen_waits))
		return EINVAL;
	lock->inside = lb_new_array(struct lb_frozen_line, 1);
	if (lock->inside == NULL)
		return ENOMEM;
	lb_store(&lock->inside->word, 0, LB_RELAXED);
	lb_store(&lock->next, 0, LB_RELAXED);
	lb_store(&lock->serving, 0, LB_SEQ_CST);
	return 0;
}

static inline void
lb_frozen_lock_destroy(struct lb_frozen_lock *lock)
{
	lb_delete_array(lock->inside);
}

static inline int
lb_frozen_lock_ctx_init(
    struct lb_frozen_lock *lock, struct lb_frozen_lock_ctx *ctx, unsigned thread, unsigned node)
{
	if (ctx->ready)
		return EINVAL;
	(void)lb_fetch_add(&lb_frozen_contexts, 1, LB_RELAXED);
	ctx->ready = true;
	return 0;
}

static inline void
lb_frozen_lock_ctx_destroy(struct lb_frozen_lock *lock, struct lb_frozen_lock_ctx *ctx)
{
	ctx->ready = false;
}

LB_SLOW_PATH void
lb_frozen_lock_wait(struct lb_frozen_lock *lock, uint32_t ticket)
{
	uint32_t serving;

	(void)lb_fetch_add(
	    &lb_frozen_waits[lb_table_index(lb_frozen_waits, lock)].word, 1, LB_RELAXED);
	for (unsigned i = 0; i < lb_patience(2); i++)
		lb_hint();
	while ((serving = lb_load(&lock->serving, LB_ACQUIRE)) != ticket)
		lb_wait(&lock->serving, serving);
}

/* The ticket's holder finds the gate open, so this never sleeps, and the model can run it. */
static inline void
lb_frozen_lock_enter(struct lb_frozen_lock *lock, struct lb_frozen_lock_ctx *ctx, uint32_t ticket)
{
	if (!ctx->ready)
		__builtin_trap();
	while (lb_exchange(&lock->inside->word, 1, LB_ACQ_REL) != 0) {
		lb_wake_one(&lock->inside->word);
		lb_sleep_while(&lock->inside->word, 1);
	}
	ctx->ticket = ticket;
}

static inline void
lb_frozen_lock_acquire(struct lb_frozen_lock *lock, struct lb_frozen_lock_ctx *ctx)
{
	const uint32_t ticket = lb_fetch_add(&lock->next, 1, LB_RELAXED);

	if (lb_unlikely(lb_load(&lock->serving, LB_ACQUIRE) != ticket))
		lb_frozen_lock_wait(lock, ticket);
	lb_frozen_lock_enter(lock, ctx, ticket);
}

static inline bool
lb_frozen_lock_try_acquire(struct lb_frozen_lock *lock, struct lb_frozen_lock_ctx *ctx)
{
	uint32_t ticket = lb_load(&lock->serving, LB_ACQUIRE);

	if (!lb_cas(&lock->next, &ticket, ticket + 1, LB_RELAXED))
		return false;
	lb_frozen_lock_enter(lock, ctx, ticket);
	return true;
}

static inline void
lb_frozen_lock_release(struct lb_frozen_lock *lock, struct lb_frozen_lock_ctx *ctx)
{
	lb_store_low_byte(&lock->inside->word, 0, LB_RELEASE);
	lb_compiler_barrier();
	lb_store(&lock->serving, ctx->ticket + 1, LB_RELEASE);
}
