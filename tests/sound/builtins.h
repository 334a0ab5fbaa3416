/* A ticket lock in one word, with volatile, __sync and accesses of two sizes. */
#include <stdint.h>

#define LB_BUILTINS_TRAITS LB_FIFO

struct lb_builtins {
	union {
		volatile uint32_t both;
		volatile uint16_t serving;
	} word;
};

struct lb_builtins_ctx {
	char unused;
};

static inline int
lb_builtins_init(struct lb_builtins *lock, unsigned max_threads)
{
	(void)max_threads;
	lock->word.both = 0;
	return 0;
}

static inline void
lb_builtins_destroy(struct lb_builtins *lock)
{
	(void)lock;
}

static inline void
lb_builtins_acquire(struct lb_builtins *lock, struct lb_builtins_ctx *ctx)
{
	(void)ctx;
	const uint32_t ticket = __sync_fetch_and_add(&lock->word.both, 1U << 16) >> 16;

	while (lock->word.serving != ticket)
		__asm__ __volatile__("" ::: "memory");
	__sync_synchronize();
}

static inline void
lb_builtins_release(struct lb_builtins *lock, struct lb_builtins_ctx *ctx)
{
	(void)ctx;
	const uint16_t next = (uint16_t)(lock->word.serving + 1);

	__sync_synchronize();
	lock->word.serving = next;
}
