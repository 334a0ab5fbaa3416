/* What lockhammer's cas-rw does, which has only readers: in by compare-and-swap, out by an add. */
#include "support/support.h"

#define LB_CAS_RW_HAS_READ 1
#define LB_CAS_RW_WRITER 0x80000000U

struct lb_cas_rw {
	LB_ATOMIC(uint32_t) users;
};

struct lb_cas_rw_ctx {
	char unused;
};

static inline int
lb_cas_rw_init(struct lb_cas_rw *lock, unsigned max_threads)
{
	(void)max_threads;
	lb_store(&lock->users, 0, LB_RELAXED);
	return 0;
}

static inline void
lb_cas_rw_destroy(struct lb_cas_rw *lock)
{
	(void)lock;
}

static inline void
lb_cas_rw_acquire(struct lb_cas_rw *lock, struct lb_cas_rw_ctx *ctx)
{
	(void)ctx;
	for (uint32_t none = 0; !lb_cas(&lock->users, &none, LB_CAS_RW_WRITER, LB_ACQUIRE);
	     none = 0)
		continue;
}

static inline void
lb_cas_rw_release(struct lb_cas_rw *lock, struct lb_cas_rw_ctx *ctx)
{
	(void)ctx;
	lb_store(&lock->users, 0, LB_RELEASE);
}

static inline void
lb_cas_rw_read_acquire(struct lb_cas_rw *lock, struct lb_cas_rw_ctx *ctx)
{
	uint32_t seen;

	(void)ctx;
	do
		seen = lb_load(&lock->users, LB_RELAXED) & ~LB_CAS_RW_WRITER;
	while (!lb_cas(&lock->users, &seen, seen + 1, LB_ACQUIRE));
}

static inline void
lb_cas_rw_read_release(struct lb_cas_rw *lock, struct lb_cas_rw_ctx *ctx)
{
	(void)ctx;
	lb_fetch_add(&lock->users, UINT32_MAX, LB_RELEASE);
}
