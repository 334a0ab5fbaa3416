#!/usr/bin/env bats
# `check` on paths that a lock seldom takes, and on a C++ lock's other member functions.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

# seldom FILE WAIT RELEASE: a ticket lock with these statements. The release is on line 15.
seldom() {
	cat >"$1" <<-EOF
		#include <sched.h>
		struct lb_seldom { unsigned next, now, run; };
		struct lb_seldom_ctx { unsigned ticket; };
		static inline unsigned get(unsigned *at) { return __atomic_load_n(at, __ATOMIC_RELAXED); }
		static inline void put(unsigned *at, unsigned value) { __atomic_store_n(at, value, __ATOMIC_RELEASE); }
		static void unused(unsigned *at) { __atomic_fetch_or(at, 1, __ATOMIC_RELAXED); }
		static inline int lb_seldom_init(struct lb_seldom *l, unsigned n) { l->next = l->now = l->run = 0; return 0; }
		static inline void lb_seldom_destroy(struct lb_seldom *l) { __atomic_store_n(&l->now, 0, __ATOMIC_RELAXED); }
		static inline void lb_seldom_acquire(struct lb_seldom *l, struct lb_seldom_ctx *c) {
			c->ticket = __atomic_fetch_add(&l->next, 1, __ATOMIC_RELAXED);
			for (unsigned spins = 0; __atomic_load_n(&l->now, __ATOMIC_ACQUIRE) != c->ticket; spins++) { sched_yield();
				$2; } }
		static inline void lb_seldom_release(struct lb_seldom *l, struct lb_seldom_ctx *c) {
			unsigned t = c->ticket + 1; l->run = get(&l->next) != t ? l->run + 1 : 0;
			$3;
			else put(&l->now, t); }
	EOF
}

slow_paths_row() {
	out=$(jq -c 'map(select(.check == "slow paths"))[0]' <<<"$out")
}

@test "a weak order after many hand-overs in a row is found" {
	needs_order_checker
	seldom late.h '' 'if (l->run == 1000) __atomic_store_n(&l->now, t, __ATOMIC_RELAXED)'
	checks_orders 1 late.h
	slow_paths_row
	holds '.status == "failed" and (.detail | contains("late.h:15 is relaxed and needs release"))'
}

@test "a weak order after a long spin is found" {
	needs_order_checker
	local spun='if (spins == 50000)'
	# The checker's time stamp counter advances by readings, so the load can't change this either.
	[ "$(uname -m)" != x86_64 ] || spun='static __thread unsigned long long start; if (spins == 0) start = __builtin_ia32_rdtsc(); if (__builtin_ia32_rdtsc() - start > 4000000000)'
	seldom late.h "$spun { while (get(&l->now) != c->ticket) sched_yield(); return; }" 'if (0) return'
	checks_orders 1 late.h
	slow_paths_row
	holds '.status == "failed" and (.detail | contains("needs acquire (called from late.h:12)"))'
}

@test "an access that is out of reach is named, and unused or reached ones are not" {
	needs_order_checker
	seldom far.h '' 'if (l->run == 100000000) put(&l->now, t)'
	checks_orders 0 far.h
	slow_paths_row
	holds '.gap == "some accesses never ran" and (.detail | endswith("(far.h:15)"))'
	seldom near.h '' 'if (l->run == 256) put(&l->now, t)'
	checks_orders 0 near.h
	slow_paths_row
	holds '.status == "ok" and .gap == null'
}

# shared_class FILE MEMBERS
shared_class() {
	cat >"$1" <<-EOF
		#include <atomic>
		#include <chrono>
		#include <thread>
		struct lb_lock {
			std::atomic<int> readers{0}; // -1 for a writer
			bool take(int seen, int next) { return readers.compare_exchange_strong(seen, next); }
			bool join() { int seen = readers; return seen >= 0 && take(seen, seen + 1); }
			void lock() { while (!take(0, -1)) std::this_thread::yield(); }
			void unlock() { readers = 0; }
			void lock_shared() { while (!join()) std::this_thread::yield(); }
			void unlock_shared() { readers--; }
			$2
		};
	EOF
}

@test "a C++ lock's other member functions are called, or else named" {
	needs_order_checker
	shared_class eager.hpp 'bool try_lock_shared() { int seen = readers; return take(seen, seen + 1); }'
	shared_class weak.hpp 'bool try_lock_for(std::chrono::nanoseconds) {
		int none = 0; return readers.compare_exchange_strong(none, -1, std::memory_order_relaxed); }
		void lock_upgrade() { lock(); }'
	checks_orders 1 eager.hpp weak.hpp
	holds 'any(.lock == "eager.hpp" and .detail == "let try_lock_shared take a held lock")'
	holds 'any(.lock == "weak.hpp" and .check == "memory order" and (.detail | contains("needs acquire")))'
	holds 'map(select(.check == "other member functions")) | length == 1 and all(.lock == "weak.hpp" and (.detail | contains("lock_upgrade")))'
}

@test "a row says why it is partial, and a cause is given once" {
	needs_order_checker
	needs_two_cpus
	printf '#ifdef __aarch64__\n#endif\n#include "futex.h"\n' >varied.h
	expect 0 lockbench check varied.h pthread-mutex pthread-rwlock --duration 1ms
	matches "$out" 'varied.h +partial +[0-9.kM]+ +code for another CPU architecture'
	matches "$out" 'pthread-mutex +partial +[0-9.kM]+ +no order check'
	has "$out" 'Also tested: one thread paused for a long time, and up to 1025 threads.'
	same "$(grep -c 'sources with\|with --libs' <<<"$out")" 1
}
