#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

BRIEF=(--threads 1 --rounds 1 --duration 1ms)

needs_code_offsets() {
	if build_has_one_code_offset; then
		skip 'this build has one code offset'
	fi
}

# own_lock DECLARATIONS INIT ACQUIRE: writes own.h, a ticket lock with these additions.
own_lock() {
	cat >own.h <<END
#include <stdio.h>
#include "ticket.h"
$1
struct lb_own { struct lb_ticket inner; };
struct lb_own_ctx { struct lb_ticket_ctx inner; };
static inline int lb_own_init(struct lb_own *own, unsigned n) { $2; return lb_ticket_init(&own->inner, n); }
static inline void lb_own_destroy(struct lb_own *own) {}
static inline void lb_own_acquire(struct lb_own *own, struct lb_own_ctx *ctx) { $3; lb_ticket_acquire(&own->inner, &ctx->inner); }
static inline void lb_own_release(struct lb_own *own, struct lb_own_ctx *ctx) { lb_ticket_release(&own->inner, &ctx->inner); }
END
}

# Each instruction and its address, but not where its data lies: a unit holds its own name.
code_of() {
	objdump -d --no-show-raw-insn -j .text "$1" | sed -E '/file format/d; s/-?0x[0-9a-f]+\(%rip\)/DATA/; s/ *#.*//'
}

@test "a slow path runs at all 16 offsets, in step with the offset that is recorded" {
	needs_code_offsets
	own_lock 'LB_SLOW_PATH __attribute__((cold)) void slow(void) { fputs("never", stdout); }' \
		'fprintf(stderr, "slow %d\n", (int)((uintptr_t)slow % 64))' ''
	for linkage in inline call; do
		expect 0 lockbench run --locks own.h --workloads build --linkage $linkage --threads 1 --rounds 16 --duration 1ms -o $linkage.jsonl
		slow=$(sed -n 's/^slow //p' <<<"$err" | uniq | jq -cs .)
		samples_of $linkage.jsonl
		holds 'length == 16 and (map(.code_offset) | unique | length == 16) and all(has("code_offset_count") | not)'
		holds "[map(.code_offset), $slow] | transpose | map((.[1] - .[0] + 64) % 64) | unique | length == 1"
	done
}

@test "a header's static variable is one within a sample, for a page lock of the same name too" {
	own_lock 'static int made;' 'made++' 'if (made < 2) __builtin_trap()'
	expect 0 lockbench run --locks own.h --page-lock own.h --workloads build --linkage inline,call --profile "${BRIEF[@]}" -o r.jsonl
	samples_of r.jsonl
	holds 'length >= 4 and all(.status == "ok")'
}

@test "a header may keep thread-local data, though each copy has its own" {
	own_lock 'static _Thread_local volatile char room[512];' '' 'room[0]++'
	expect 0 lockbench run --locks own.h --workloads empty,counter --linkage inline,call "${BRIEF[@]}" --format json
	holds 'length == 4 and all(.status == "ok")'
}

@test "a workload may define names that are not static, or that a lock's parts could have" {
	{ echo 'int steps; void lock_init(void) { steps++; }' && cat "$ROOT/bench/workloads/empty.h"; } >work.h
	expect 0 lockbench run --locks ticket --workloads work.h --linkage inline,call "${BRIEF[@]}" --format json
	holds 'length == 2 and all(.status == "ok")'
}

@test "a shipped header and a user's copy of it give the same code, for every back end" {
	needs_code_offsets
	[ "$(uname -sm)" = 'Linux x86_64' ] || skip 'reads x86-64 code'
	mkdir made
	wrap_compiler '$real "$@" || exit; for word; do case $word in *.so)
		kind=${word%/*}; cp "$word" "'"$PWD"'/made/${kind##*/}" ;; esac; done'
	cp "$ROOT/locks/qspin.h" "$ROOT/bench/workloads/counter.h" .
	expect 0 lockbench run --locks qspin.h --workloads counter.h --linkage inline,call --profile --dry-run
	expect 0 lockbench simulate --machine graviton2 --locks qspin.h --workloads counter.h --dry-run
	# For the model a user's lock is instrumented, so plain_atomics.bats compares its figures.
	units=(inline/qspin.counter call/qspin.counter lock/qspin workload/counter model-workload/counter)
	if [ -e "$BUILD/preload/system.so" ]; then
		expect 0 lockbench exec --once --locks qspin.h -- true
		units+=(preload/qspin)
	fi
	for unit in "${units[@]}"; do
		code_of "made/${unit%/*}" >own.txt
		grep -q ret own.txt
		code_of "$BUILD/$unit.so" | diff - own.txt
	done
}

# stack_of FILE: the permissions that it asks for its stack.
stack_of() {
	readelf -lW "$1" | awk '$1 == "GNU_STACK" { print $7 }'
}

@test "no unit asks for an executable stack, though the assembly or objects of --libs do" {
	needs_linux
	mkdir made
	printf '.text\n.globl relax\nrelax: ret\n' >relax.S
	expect 0 cc -c relax.S
	wrap_compiler '$real "$@" || exit; for word; do case $word in *.so)
		kind=${word%/*}; cp "$word" "'"$PWD"'/made/${kind##*/}" ;; esac; done'
	edit ticket.h 's/^lb_ticket_destroy(.*/& { void relax(void); relax(); } static inline void unused(struct lb_ticket *lock)/'
	{ echo 'void relax(void); void keep(void) { relax(); }' && cat "$ROOT/bench/workloads/empty.h"; } >work.h
	for file in relax.S relax.o; do
		expect 0 lockbench run --locks ticket.h --libs $file --workloads work.h --linkage inline,call --profile --dry-run
		kinds=(inline call lock workload)
		if [ -e "$BUILD/preload/system.so" ]; then
			expect 0 lockbench exec --once --locks ticket.h --libs $file -- true
			kinds+=(preload)
		fi
		for kind in "${kinds[@]}"; do
			same "$kind $(stack_of "made/$kind")" "$kind RW"
			rm "made/$kind"
		done
	done
}

@test "code that needs an executable stack is refused, and doesn't crash" {
	[[ $(${CC:-cc} --version) != *clang* ]] || skip 'only gcc has nested functions'
	own_lock 'void (*volatile later)(void);' 'void nested(void) { n++; } later = nested; later()' ''
	expect 2 lockbench run --locks own.h --workloads empty "${BRIEF[@]}"
	has "$err" trampoline
}

@test "every shipped lock and workload runs with no compiler" {
	bare=(env PATH=/nowhere "$BUILD/lockbench")
	expect 0 "${bare[@]}" list --format json
	locks=$(jq -r 'map(select(.kind == "lock").name) | join(",")' <<<"$out")
	workloads=$(jq -r 'map(select(.kind == "workload").name) | join(",")' <<<"$out")
	# A workload that calls its lock by pointer has only one linkage.
	by_pointer=$(grep -l 'WORKLOAD_BY_POINTER 1' "$ROOT"/bench/workloads/*.h | wc -l)
	cells=$(jq "(map(select(.kind == \"lock\")) | length) * (2 * (map(select(.kind == \"workload\")) | length) - $by_pointer)" <<<"$out")
	expect 0 "${bare[@]}" run --locks "$locks" --workloads "$workloads" --linkage inline,call --latency "${BRIEF[@]}" -o r.jsonl
	samples_of r.jsonl
	holds "length == 2 * $cells and length > 100 and all(.status == \"ok\")"
	expect 0 "${bare[@]}" simulate --machine graviton2 --locks all --workloads empty,counter,fstat,build --threads 2 --rounds 1
	[ ! -e "$BUILD/preload/system.so" ] || expect 0 "${bare[@]}" exec --locks all --rounds 1 -- /bin/sh -c :
}

@test "a user's header is refused if the compiler has changed or is gone" {
	cp "$ROOT/locks/tas.h" .
	wrap_compiler 'case "$*" in *--version) echo "cc 99.1" ;; *) exec $real "$@" ;; esac'
	expect 3 lockbench run --locks tas.h --dry-run
	has "$err" 'cc 99.1'
	has "$err" 'has changed since then; build lockbench again'
	expect 3 env PATH=/nowhere "$BUILD/lockbench" check tas.h
	has "$err" 'tas.h: this needs the compiler that built lockbench: cannot run'
}
