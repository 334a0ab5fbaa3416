#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

@test "check passes the shipped locks" {
	expect 0 lockbench check ticket hmcs futex --duration 5ms --format json
	holds 'all(.status != "failed") and (map(select(.status == "ok" and .acquisitions > 0).check) | unique | length >= 8)'
}

@test "check names each kind of fault, and the other locks' results stand" {
	edit greedy.h 's/return false;/return true;/'
	edit shy.h 's/ticket + 1, LB_RELAXED))/ticket, LB_RELAXED) || true)/'
	edit refusing.h 's/return 0;/return ENOMEM;/'
	cp "$FAULTY"/*.h .
	expect 1 lockbench check leaky.h hanging.h crashing.h greedy.h shy.h refusing.h spin --duration 10ms
	for finding in 'leaky.h .*(broke mutual exclusion|half-written data)' 'hanging.h .*hung' 'crashing.h .*crashed' \
		'greedy.h .*take a held lock' 'shy.h .*refused try_acquire' 'refusing.h .*could not be initialised' 'spin +(ok|partial)'; do
		grep -qE "^$finding" <<<"$out" || has "$out" "$finding"
	done
	lacks "$out" 'the checker itself'
}

@test "a release that is relaxed is found" {
	needs_order_checker
	checks_orders 1 "$FAULTY/relaxed_unlock.h"
	holds 'any(.check == "memory order" and .status == "failed" and (.detail | contains("is relaxed and needs release")))'
	expect 1 lockbench check "$FAULTY/relaxed_unlock.h" --duration 1ms
	has "$out" 'The lock failed. Some checks did not run'
	lacks "$out" 'Also tested'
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

@test "one CPU makes no plain ok, and a slow lock gets enough acquisitions" {
	needs_linux
	expect 0 taskset -c "$(first_cpu)" lockbench check futex --duration 5ms
	matches "$out" 'futex +partial'
	has "$out" 'nothing ran in parallel'
	needs_two_cpus
	sed 's/^\tlb_store(&lock->serving, ctx->ticket/\tusleep(2000);\n&/; 1i #include <unistd.h>' "$ROOT/locks/ticket.h" >slow.h
	expect 0 lockbench check slow.h --duration 1ms --format json
	holds 'map(select(.check == "exclusion" or .check == "progress")) | all(.acquisitions >= 100 and .detail == null)'
}

@test "code for another CPU in an included file makes no plain ok, for that lock alone" {
	printf '\n#ifdef __aarch64__\n#define RELAX 1\n#endif\n' >arch.h
	printf '#include "arch.h"\n#include "futex.h"\n' >varied.h
	echo '#include "futex.h"' >plain.h
	expect 0 lockbench check varied.h plain.h --duration 2ms
	has "$out" 'Not checked in varied.h: its code for another CPU architecture'
	has "$out" '(arch.h:2). A branch that has only a spin hint'
	has "$out" '2 of 2 locks passed, but'
	lacks "$out" 'plain.h: its code'
}
