/*
 * rustc -O -C panic=abort --crate-type staticlib examples/rust_mutex.rs
 * lockbench run --locks futex,examples/rust_mutex.h --libs librust_mutex.a
 */
#include <stdint.h>

#define LB_RUST_MUTEX_TRAITS LB_SLEEPS

struct lb_rust_mutex {
	uint64_t opaque[2];
};

struct lb_rust_mutex_ctx {
	uint64_t guard[2];
};

void rust_mutex_init(struct lb_rust_mutex *);
void rust_mutex_drop(struct lb_rust_mutex *);
void rust_mutex_lock(struct lb_rust_mutex *, struct lb_rust_mutex_ctx *);
void rust_mutex_unlock(struct lb_rust_mutex_ctx *);

#define lb_rust_mutex_init(lock, max_threads) (rust_mutex_init(lock), (void)(max_threads), 0)
#define lb_rust_mutex_destroy rust_mutex_drop
#define lb_rust_mutex_acquire rust_mutex_lock
#define lb_rust_mutex_release(lock, ctx) ((void)(lock), rust_mutex_unlock(ctx))
