#!/usr/bin/env bats
# Faults that need many threads, or a thread that stands still.
# shellcheck disable=SC2154,SC2016
load ../support/common

# write_lock NAME FIELDS INIT ACQUIRE RELEASE [MORE]: the lock starts zeroed, and MORE adds to it.
write_lock() {
	cat >"$1.h" <<-END
		#include <errno.h>
		#include <linux/futex.h>
		#include <sched.h>
		#include <stdatomic.h>
		#include <stdbool.h>
		#include <stdint.h>
		#include <sys/syscall.h>
		#include <unistd.h>
		#define LB_${1^^}_HAS_CTX_INIT 1
		#define BOTH struct lb_$1 *lock, struct lb_$1_ctx *ctx
		struct lb_$1 { $2 };
		struct lb_$1_ctx { unsigned thread, seen; };
		static inline int lb_$1_init(struct lb_$1 *lock, unsigned threads) { *lock = (struct lb_$1){0}; $3; return 0; }
		static inline void lb_$1_destroy(struct lb_$1 *lock) {}
		static inline int lb_$1_ctx_init(BOTH, unsigned thread, unsigned node) { ctx->thread = thread; return 0; }
		static inline void lb_$1_ctx_destroy(BOTH) {}
		static inline void lb_$1_acquire(BOTH) { $4; }
		static inline void lb_$1_release(BOTH) { $5; }
		${6-}
	END
}

# ticket_lock NAME TYPE INIT [MORE]
ticket_lock() {
	write_lock "$1" "_Atomic $2 next, serving;" "$3" \
		"$2 mine = lock->next++; while (lock->serving != mine) sched_yield()" 'lock->serving++' "${4-}"
}

# counted_readers NAME READ_ACQUIRE: 9 bits count the readers.
counted_readers() {
	write_lock "$1" '_Atomic unsigned readers, writer;' '' \
		'while (atomic_exchange(&lock->writer, 1)) sched_yield(); while (lock->readers % 512 != 0) sched_yield()' \
		'lock->writer = 0' "#define LB_${1^^}_HAS_READ 1
		static inline void lb_$1_read_acquire(BOTH) { $2; }
		static inline void lb_$1_read_release(BOTH) { lock->readers--; }"
}

# sequence_lock NAME MASK
sequence_lock() {
	write_lock "$1" '_Atomic unsigned count;' '' \
		'while (atomic_fetch_or(&lock->count, 1) % 2) sched_yield(); atomic_thread_fence(memory_order_release)' \
		'lock->count++' "#define LB_${1^^}_HAS_OPTIMISTIC_READ 1
		static inline void lb_$1_read_begin(BOTH) { while ((ctx->seen = lock->count) % 2) sched_yield(); }
		static inline bool lb_$1_read_retry(BOTH) { atomic_thread_fence(memory_order_acquire); return (lock->count ^ ctx->seen) & $2; }"
}

# row_is LOCK CHECK STATUS THREADS TEXT
row_is() {
	holds "any(.lock == \"./$1.h\" and .check == \"$2\" and .status == \"$3\" and .threads == $4 and (.detail // \"\" | contains(\"$5\")))"
}

@test "a field that is too narrow fails at the count that overflows it" {
	needs_order_checker
	counted_readers readers9 'while (atomic_exchange(&lock->writer, 1)) sched_yield(); lock->readers++; lock->writer = 0'
	write_lock slots '_Atomic unsigned next, go[64];' 'lock->go[0] = 1' \
		'ctx->seen = lock->next++; while (!lock->go[ctx->seen % 64]) sched_yield(); lock->go[ctx->seen % 64] = 0' \
		'lock->go[(ctx->seen + 1) % 64] = 1'
	# The word has the lock in bit 0, and counts its sleepers in 7 bits.
	write_lock sleepers '_Atomic unsigned word;' '' \
		'unsigned seen; while ((seen = atomic_fetch_or(&lock->word, 1)) & 1) { if ((seen = lock->word += 2) & 1) syscall(SYS_futex, &lock->word, FUTEX_WAIT, seen, 0); lock->word -= 2; }' \
		'if (lock->word-- & 0xfe) syscall(SYS_futex, &lock->word, FUTEX_WAKE, 1)'
	# A reader that meets a writer takes its count back, but until then it may carry into bit 8.
	write_lock carry '_Atomic unsigned word;' '' \
		'while (!atomic_compare_exchange_strong(&lock->word, &(unsigned){0}, 256)) sched_yield()' \
		'lock->word -= 256' '#define LB_CARRY_HAS_READ 1
		static inline void lb_carry_read_acquire(BOTH) { while (lock->word++ & 256) { lock->word--; while (lock->word & 256) sched_yield(); } }
		static inline void lb_carry_read_release(BOTH) { lock->word--; }'
	checks_orders 1 ./carry.h ./readers9.h ./sleepers.h ./slots.h
	row_is carry 'many threads' failed 258 'at 1 writer and 257 readers'
	row_is readers9 'many threads' failed 513 'at 512 readers'
	row_is sleepers 'many threads' failed 129 'lost a wake-up'
	row_is slots 'many threads' failed 66 'broke mutual exclusion'
}

@test "a lock that refuses more threads, or makes them wait, has not failed" {
	needs_order_checker
	ticket_lock refusing uint8_t 'if (threads > 200) return EINVAL'
	counted_readers saturating 'for (bool in = false; !in; lock->writer = 0) { while (atomic_exchange(&lock->writer, 1)) continue; if ((in = lock->readers < 511)) lock->readers++; }'
	# With many CPUs, the stress tests would want more than 200 threads too.
	expect 0 taskset -c "$(first_cpu)" lockbench check ./refusing.h ./saturating.h --duration 1ms --format json
	row_is refusing 'many threads' ok 200 'the most that it accepts'
	row_is saturating 'many threads' ok 1025 ''
	holds 'all(.check != "many threads" or .gap == null)'
}

@test "a count of up to 16 bits wraps around while a thread is paused" {
	needs_order_checker
	sequence_lock seq16 0xffff
	sequence_lock seq32 0xffffffff
	ticket_lock trying uint16_t '' '#define LB_TRYING_HAS_TRY_ACQUIRE 1
		static inline bool lb_trying_try_acquire(BOTH) { uint16_t turn = lock->serving; return atomic_compare_exchange_strong(&lock->next, &turn, turn + 1); }'
	checks_orders 1 ./seq16.h ./seq32.h ./trying.h
	row_is seq16 'paused thread' failed 2 'torn read when a reader was paused for 32768 acquisitions'
	row_is seq32 'paused thread' ok 2 ''
	row_is trying 'paused thread' failed 2 'broke mutual exclusion when a thread was paused for 65536'
}
