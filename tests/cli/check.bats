#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

needs_order_checker() {
	needs_plain_build
	case $(uname -sm) in 'Linux x86_64' | 'Linux aarch64') ;; *) skip 'needs Linux on amd64 or arm64' ;; esac
}

# finds LOCK CHECK TEXT: that check fails, and says so.
finds() {
	expect 1 lockbench check "$1" --duration 5ms --format json
	out=$(jq -r --arg check "$2" '.[] | select(.check == $check and .status == "failed").detail' <<<"$out")
	has "$out" "$3"
}

# place FILE TEXT: FILE:LINE of the first line that has the text.
place() {
	echo "${1##*/}:$(grep -nF -m 1 "$2" "$1" | cut -d : -f 1)"
}

@test "check passes the shipped locks" {
	expect 0 lockbench check ticket hmcs futex --duration 5ms --format json
	holds 'all(.status != "failed") and (map(select(.status == "ok" and .acquisitions > 0).check) | unique | length >= 8)'
}

@test "check names each kind of fault, and the other locks' results stand" {
	edit greedy.h 's/return false;/return true;/'
	edit shy.h 's/ticket + 1, LB_RELAXED))/ticket, LB_RELAXED) || true)/'
	edit refusing.h 's/return 0;/return ENOMEM;/'
	cp "$FAULTY"/*.h .
	expect 1 lockbench check leaky.h hanging.h crashing.h greedy.h shy.h refusing.h spin --duration 100ms
	for finding in 'leaky.h .*broke mutual exclusion' 'hanging.h .*hung' 'crashing.h .*crashed' 'greedy.h .*take a held lock' \
		'shy.h .*refused try_acquire' 'refusing.h .*could not be initialised' 'spin  *ok'; do
		grep -q "^$finding" <<<"$out" || has "$out" "$finding"
	done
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
	expect 0 lockbench check "$ROOT"/tests/sound/* --duration 5ms --format json
	holds 'map(select(.check == "memory order")) | length == 6 and all(.status == "ok")'
	for lock in fenced.h local_nodes.h standard.hpp; do
		sed 's/memory_order_release/memory_order_relaxed/; s/__ATOMIC_RELEASE/__ATOMIC_RELAXED/' "$ROOT/tests/sound/$lock" >$lock
		finds $lock 'memory order' "at $lock:"
	done
}

@test "what the checker can't see makes no plain ok, and is named" {
	needs_order_checker
	sed 's/^\tlb_store(&lock->serving, ctx->ticket/\t__asm__ volatile(".byte 0x90, 0x90, 0x90, 0x90");\n&/' "$ROOT/locks/ticket.h" >ticket.h
	[ "$(uname -m)" = x86_64 ] || sed -i 's/\.byte[^"]*/dmb ish/' ticket.h
	expect 0 lockbench check ./ticket.h pthread-mutex --duration 5ms
	matches "$out" 'ticket.h +partial.*pthread-mutex +partial'
	has "$out" 'Not checked in ./ticket.h: memory order'
	has "$out" 'it has inline assembly'
	has "$out" 'it calls pthread_mutex_'
}

@test "one CPU, or a few acquisitions, make no plain ok" {
	needs_linux
	expect 0 taskset -c "$(first_cpu)" lockbench check futex --duration 5ms
	matches "$out" 'futex +partial'
	has "$out" 'nothing ran in parallel'
	needs_two_cpus
	sed 's/^\tlb_store(&lock->serving, ctx->ticket/\tusleep(2000);\n&/; 1i #include <unistd.h>' "$ROOT/locks/ticket.h" >slow.h
	expect 0 lockbench check slow.h --duration 1ms
	matches "$out" 'slow.h +partial'
	has "$out" 'acquisitions; raise --duration'
}
