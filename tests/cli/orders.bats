#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

# finds LOCK CHECK TEXT: that check fails, and says so.
finds() {
	checks_orders 1 "$1"
	out=$(jq -r --arg check "$2" '.[] | select(.check == $check and .status == "failed").detail' <<<"$out")
	has "$out" "$3"
}

# place FILE TEXT: FILE:LINE of the first line that has the text.
place() {
	echo "${1##*/}:$(grep -nF -m 1 "$2" "$1" | cut -d : -f 1)"
}

@test "a weak order is traced to its line, and to the order that it needs" {
	needs_order_checker
	cp "$FAULTY"/*.h .
	finds relaxed_unlock.h 'memory order' "the store at $(place relaxed_unlock.h '/* bug */') is relaxed and needs release"
	finds mcs_weak_link.h 'memory order' "the store at $(place mcs_weak_link.h '/* bug */') is relaxed and needs release"
	finds store_load.h 'memory order' 'lost a wake-up'
	has "$out" 'needs seq_cst'
	sed 's/LB_ACQ_REL\|LB_ACQUIRE\|LB_RELEASE/LB_RELAXED/' "$ROOT/locks/mcs.h" >mcs.h
	finds ./mcs.h 'memory order' "the exchange at $(place mcs.h lb_exchange) is relaxed and needs acq_rel"
}

@test "faults that stress rarely meets are found, and blamed on no order" {
	needs_order_checker
	finds "$FAULTY/late_touch.h" 'free after release' 'touched memory that the next holder may have freed, at late_touch.h:'
	finds "$FAULTY/ordered_ticket.h" wrap-around 'after about 2^32 acquisitions'
	finds "$FAULTY/short_count.h" 'long wait' 'broke mutual exclusion during one long hold'
	finds "$FAULTY/false_fifo.h" fifo 'claims LB_FIFO'
	finds "$FAULTY/split_take.h" 'memory order' 'No order is at fault'
}

@test "sound locks pass in every style, and fail with a weaker order" {
	needs_order_checker
	checks_orders 0 "$ROOT"/tests/sound/*
	holds 'map(select(.check == "memory order")) | length == 6 and all(.status == "ok")'
	for lock in fenced.h local_nodes.h standard.hpp; do
		sed 's/memory_order_release/memory_order_relaxed/; s/__ATOMIC_RELEASE/__ATOMIC_RELAXED/' "$ROOT/tests/sound/$lock" >$lock
		finds $lock 'memory order' "at $lock:"
	done
}

# queue_lock FILE SET_UP: an MCS queue of stack nodes, in front of a flag.
queue_lock() {
	cat >"$1" <<-END
		#include <sched.h>
		#include <string.h>
		struct node { struct node *next; long go; };
		struct lb_queue { struct node *tail; int held; };
		struct lb_queue_ctx { struct node node; };
		static inline int lb_queue_init(struct lb_queue *lock, unsigned most) { *lock = (struct lb_queue){0}; return 0; }
		static inline void lb_queue_destroy(struct lb_queue *lock) {}
		static inline void lb_queue_release(struct lb_queue *lock, struct lb_queue_ctx *ctx) { __sync_lock_release(&lock->held); }
		static inline void lb_queue_acquire(struct lb_queue *lock, struct lb_queue_ctx *ctx) {
		$2
		struct node *other = __atomic_exchange_n(&lock->tail, me, __ATOMIC_ACQ_REL), *last = me;
		if (other) __atomic_store_n(&other->next, me, __ATOMIC_RELEASE);
		while (other && !__atomic_load_n(&me->go, __ATOMIC_ACQUIRE)) sched_yield();
		while (__sync_lock_test_and_set(&lock->held, 1)) sched_yield();
		if (__atomic_compare_exchange_n(&lock->tail, &last, 0, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) return;
		while (!(other = __atomic_load_n(&me->next, __ATOMIC_ACQUIRE))) sched_yield();
		__atomic_store_n(&other->go, 1, __ATOMIC_RELEASE);
		}
	END
}

# passes_orders LOCK: nothing fails, and the checker sees all of it.
passes_orders() {
	checks_orders 0 "$1"
	holds 'map(select(.check == "memory order" or .check == "long wait").status) == ["ok", "ok"]'
}

@test "a node that is set up on the stack, or all at once, must be released too" {
	needs_order_checker
	for set_up in 'struct node node, *me = &node; node.next = 0; node.go = 0;' \
		'struct node *me = &ctx->node; memset(me, 0, sizeof(*me));' \
		'struct node *me = &ctx->node; *me = (struct node){0};'; do
		queue_lock queue.h "$set_up"
		passes_orders queue.h
		sed -i s/ACQ_REL/ACQUIRE/ queue.h
		finds queue.h 'memory order' "the exchange at $(place queue.h exchange_n) is acquire and needs acq_rel"
	done
}

# flag_lock WAIT [FIRST_LINE]: writes flag.h, whose waiters do that after each try.
flag_lock() {
	cat >flag.h <<-END
		#include <stdlib.h>
		#include <unistd.h>
		${2-}
		struct lb_flag { int held; };
		struct lb_flag_ctx { volatile long count; };
		static inline int lb_flag_init(struct lb_flag *lock, unsigned most) { return lock->held = 0; }
		static inline void lb_flag_destroy(struct lb_flag *lock) {}
		static inline void lb_flag_release(struct lb_flag *lock, struct lb_flag_ctx *ctx) { __sync_lock_release(&lock->held); }
		static inline void lb_flag_acquire(struct lb_flag *lock, struct lb_flag_ctx *ctx) {
		for (long tries = 0; __sync_lock_test_and_set(&lock->held, 1); tries++) { $1 }
		}
	END
}

@test "a waiter may take the holder for stuck after seconds, but no sooner" {
	needs_order_checker
	flag_lock 'usleep(1000); if (tries == 60000) abort();'
	passes_orders flag.h
	flag_lock 'usleep(1); if (tries == 60000) abort();'
	finds flag.h 'long wait' 'crashed during one long hold'
}

@test "a long backoff that counts in memory is no hang" {
	needs_order_checker
	flag_lock 'if (tries == 1000) for (ctx->count = 0; ctx->count < 200000; ctx->count++) continue;'
	passes_orders flag.h
}

@test "what a constructor allocates stays as it was" {
	needs_order_checker
	flag_lock 'if (*table != 1) abort();' \
		'static int *table; __attribute__((constructor)) static void fill(void) { *(table = malloc(sizeof(int))) = 1; }'
	passes_orders flag.h
}

@test "a fence that the checker isn't told of fails no lock" {
	needs_order_checker
	[ "$(uname -m)" = x86_64 ] || skip 'needs amd64'
	edit fenced.h 's/^\t\(lb_store(&lock->serving, ctx->ticket + 1\), LB_RELEASE/\t__builtin_ia32_mfence();\n\1, LB_RELAXED/'
	expect 0 lockbench check fenced.h --duration 5ms
	matches "$out" 'fenced.h +partial.*intrinsic'
}
