/* A ticket lock in the operators of _Atomic. */
#include <stdint.h>

#define LB_OPERATORS_TRAITS LB_FIFO

struct lb_operators {
	_Atomic uint32_t next, serving;
};

struct lb_operators_ctx {
	char unused;
};

static inline int
lb_operators_init(struct lb_operators *lock, unsigned max_threads)
{
	(void)max_threads;
	lock->next = 0;
	lock->serving = 0;
	return 0;
}

static inline void
lb_operators_destroy(struct lb_operators *lock)
{
	(void)lock;
}

static inline void
lb_operators_acquire(struct lb_operators *lock, struct lb_operators_ctx *ctx)
{
	(void)ctx;
	const uint32_t ticket = lock->next++;

	while (lock->serving != ticket)
		continue;
}

static inline void
lb_operators_release(struct lb_operators *lock, struct lb_operators_ctx *ctx)
{
	(void)ctx;
	lock->serving += 1;
}
