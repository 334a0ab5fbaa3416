#!/usr/bin/env bats
# Locks that can't bear a wait that ends without a wake-up.
# shellcheck disable=SC2154
load ../support/common

# sleeper NAME WAIT: writes NAME.h, a futex lock whose waiters do that on line 13 after each try.
sleeper() {
	cat >"$1.h" <<-END
		#include <assert.h>
		#include <errno.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <sys/syscall.h>
		#include <time.h>
		#include <unistd.h>
		#define WAIT(seconds) (syscall(SYS_futex, &lock->held, 128, 1, seconds ? &(struct timespec){seconds} : NULL) ? errno : 0)
		struct lb_$1 { int held; };
		struct lb_$1_ctx { char unused; };
		static inline int lb_$1_init(struct lb_$1 *lock, unsigned most) { return lock->held = 0; }
		static inline void lb_$1_acquire(struct lb_$1 *lock, struct lb_$1_ctx *ctx) { while (__sync_lock_test_and_set(&lock->held, 1)) {
		$2; } }
		static inline void lb_$1_release(struct lb_$1 *lock, struct lb_$1_ctx *ctx) { __sync_lock_release(&lock->held); syscall(SYS_futex, &lock->held, 129, 1); }
		static inline void lb_$1_destroy(struct lb_$1 *lock) {}
	END
}

# says LOCK CHECK PATTERN: in the rows of $out, that check failed with such a detail.
says() {
	matches "$(jq -r --arg lock "$1" --arg check "$2" \
		'.[] | select(.lock == $lock and .check == $check and .status == "failed").detail' <<<"$out")" "$3"
}

@test "a lock that exits or aborts after a legal event has failed, and the event is named" {
	needs_order_checker
	sleeper exits 'if (WAIT(0) == EINTR) { puts("no JSON"); fflush(stdout); _Exit(0); }'
	sleeper traps 'if (WAIT(0) == EAGAIN) __builtin_trap()'
	sleeper asserts 'int failed = usleep(1); assert(!failed)'
	checks_orders 1 exits.h traps.h asserts.h
	says exits.h 'memory order' '^made the process exit, at exits.h:13.* futex wait at exits.h:13.* was interrupted'
	says traps.h 'memory order' '^crashed, at traps.h:13.* failed with EAGAIN'
	says asserts.h 'memory order' '^crashed, at asserts.h:13.* sleep at asserts.h:13.* returned early'
}

@test "a futex wait may return 0 without a wake-up" {
	needs_order_checker
	sleeper trusting 'if (WAIT(0) == 0 && lock->wakes == 0) abort()'
	sed -i 's/int held;/& _Atomic int wakes;/; s/return lock->held =/& lock->wakes =/; s/__sync_lock_release/lock->wakes++; &/' trusting.h
	checks_orders 1 trusting.h
	says trusting.h 'memory order' 'may return 0 spuriously'
}

@test "no event is blamed for another fault, and a lock may give up after a long timeout" {
	needs_order_checker
	sleeper patient 'if (WAIT(60) == ETIMEDOUT) exit(1)'
	sleeper weak '(void)WAIT(0)'
	sed -i 's/__sync_lock_test_and_set(&lock->held, 1)/__atomic_exchange_n(\&lock->held, 1, __ATOMIC_RELAXED)/' weak.h
	checks_orders 1 patient.h weak.h
	holds 'map(select(.lock == "patient.h")) | all(.status != "failed") and any(.check == "long wait" and .status == "ok")'
	says weak.h 'memory order' 'needs acquire'
	lacks "$out" 'Before that'
}

@test "a lock may give up after short timeouts that add up to 5 s, but not sooner" {
	needs_order_checker
	sleeper thrice 'if (WAIT(2) == ETIMEDOUT && ++timeouts == 3) abort()'
	sleeper twice 'if (WAIT(2) == ETIMEDOUT && ++timeouts == 2) abort()'
	sed -i 's/while (__sync/int timeouts = 0; &/' thrice.h twice.h
	checks_orders 1 thrice.h twice.h
	holds 'map(select(.lock == "thrice.h")) | all(.status != "failed")'
	says twice.h 'memory order' '^crashed, at twice.h:13.* timed out'
}

@test "a lock that backs off for 65,536 turns of a loop is checked in full, and can be fixed" {
	needs_order_checker
	sleeper backs 'for (int i = 0; i < delay; i++) __asm__ volatile(""); if (delay < 65536) delay *= 2'
	sed -i 's/while (__sync/int delay = 1; &/; s/syscall(SYS_futex, &lock->held, 129, 1);//' backs.h
	sed 's/backs/weak/g; s/__sync_lock_release(&lock->held)/__atomic_store_n(\&lock->held, 0, __ATOMIC_RELAXED)/' backs.h >weak.h
	checks_orders 1 backs.h weak.h
	holds 'map(select(.lock == "backs.h")) | all(.status != "failed" and (.gap == null or .gap == "one CPU"))'
	says weak.h 'memory order' 'needs release'
}
