#!/usr/bin/env bats
# What the order checker advises, and the lines that it names. Following the advice must fix the lock.
# shellcheck disable=SC2154,SC2016
load ../support/common

# advises LOCK TEXT: the lock fails the check of its memory orders, with that in the finding.
advises() {
	checks_orders 1 "$1"
	out=$(jq -r '.[] | select(.check == "memory order" and .status == "failed").detail' <<<"$out")
	has "$out" "$2"
}

# add_fences LOCK: writes the fences that $out advises into the source, which must then pass.
add_fences() {
	grep -oE "[a-z_]+ fence (before|after) the [a-z-]+ at $1:[0-9]+" <<<"$out" |
		sed -E 's/^([a-z_]+) fence before .*:(.*)/\2i atomic_thread_fence(memory_order_\1);/
			s/^([a-z_]+) fence after .*:(.*)/\2a atomic_thread_fence(memory_order_\1);/' >fences.sed
	sed -i -f fences.sed "$1"
	checks_orders 0 "$1"
	holds 'any(.check == "memory order" and .status == "ok")'
}

@test "a seqlock is told of its missing fences, and not to use seq_cst" {
	needs_order_checker
	cat >seq.h <<-END
		#include <stdatomic.h>
		#include <stdbool.h>
		#define LB_SEQ_HAS_OPTIMISTIC_READ 1
		#define BOTH struct lb_seq *lock, struct lb_seq_ctx *ctx
		struct lb_seq { atomic_ullong count; };
		struct lb_seq_ctx { unsigned long long began; };
		static inline int lb_seq_init(struct lb_seq *lock, unsigned most) { lock->count = 0; return 0; }
		static inline void lb_seq_destroy(struct lb_seq *lock) {}
		static inline void lb_seq_acquire(BOTH) {
		while (atomic_fetch_or(&lock->count, 1) & 1) continue;
		}
		static inline void lb_seq_release(BOTH) { atomic_fetch_add(&lock->count, 1); }
		static inline void lb_seq_read_begin(BOTH) { ctx->began = atomic_load(&lock->count) & ~1ULL; }
		static inline bool lb_seq_read_retry(BOTH) {
		return atomic_load_explicit(&lock->count, memory_order_acquire) != ctx->began;
		}
	END
	advises seq.h 'Too weak: it needs a release fence after the or at seq.h:10; it needs an acquire fence before the load at seq.h:15. '
	add_fences seq.h
}

@test "a store and then a load get seq_cst, or a full fence" {
	needs_order_checker
	# The count of sleepers moves out of the lock, since reading it there is a use after free too.
	sed 's/lock->sleepers/sleepers/; 2s/^/static _Atomic unsigned sleepers;/' "$FAULTY/store_load.h" >store_load.h
	advises store_load.h 'is release and needs seq_cst; the load'
	has "$out" 'it needs a seq_cst fence before the load'
	add_fences store_load.h
}

# wrapped FILE DEFINITION: a lock that takes and gives back its word through swap(), on lines 8 and 9.
wrapped() {
	mkdir -p usr/include
	printf '%s\n' "$2" >usr/include/wrappers.h
	cat >"$1" <<-END
		#include <sched.h>
		#include "usr/include/wrappers.h"
		#define BOTH struct lb_wrapped *lock, struct lb_wrapped_ctx *ctx
		struct lb_wrapped { word held; };
		struct lb_wrapped_ctx { char unused; };
		static inline int lb_wrapped_init(struct lb_wrapped *lock, unsigned most) { return lock->held = 0; }
		static inline void lb_wrapped_destroy(struct lb_wrapped *lock) {}
		static inline void lb_wrapped_acquire(BOTH) { while (swap(&lock->held, 1)) sched_yield(); }
		static inline void lb_wrapped_release(BOTH) { swap(&lock->held, 0); }
	END
}

@test "an access in a wrapper is named with the one caller that is at fault" {
	needs_order_checker
	for inlining in noinline always_inline; do
		wrapped wrapped.h "typedef int word; __attribute__(($inlining)) static inline int
		    swap(word *at, int value) { return __atomic_exchange_n(at, value, __ATOMIC_ACQUIRE); }"
		advises wrapped.h 'Too weak: the exchange at wrappers.h:2 is acquire and needs acq_rel (called from wrapped.h:9). '
	done
}

@test "an access in a macro or in std::atomic is named by the user's line" {
	needs_order_checker
	echo '#include <atomic>' | ${CC:-cc} -E -x c++ - >/dev/null 2>&1 || skip 'needs a C++ compiler'
	wrapped wrapped.hpp '#include <atomic>
	    typedef std::atomic<int> word;
	    #define swap(at, value) (at)->exchange(value, std::memory_order_acquire)'
	advises wrapped.hpp 'Too weak: the exchange at wrapped.hpp:9 is acquire and needs acq_rel. '
}

@test "a compare-and-swap is told when its failure needs an order" {
	needs_order_checker
	wrapped wrapped.h 'typedef unsigned long word;
	    static inline int swap(word *at, int take) {
	    if (!take) return __atomic_fetch_add(at, 1UL << 32, __ATOMIC_RELEASE), 0;
	    word turn = __atomic_fetch_add(at, 1, __ATOMIC_RELAXED) & 0xffffffff, seen;
	    do { sched_yield(); seen = -1; __atomic_compare_exchange_n(at, &seen, 0, 0, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED); } while (seen >> 32 != turn);
	    return 0; }'
	advises wrapped.h 'Too weak: the compare-and-swap at wrappers.h:5 needs acquire for when it fails (called from wrapped.h:8). '
}
