#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common
load code

small_make() {
	make -s -j2 -C "$ROOT" CFLAGS=-O2 ADAPTERS= \
		LOCK_HEADERS=locks/ticket.h WORKLOAD_HEADERS=bench/workloads/counter.h "$@"
}

calls_to_the_lock() {
	objdump -d "$1/call/ticket.counter.so" >code.txt
	grep -q '<run>:' code.txt || echo 'no loop'
	grep -cE '(call|bl).*<called_(acquire|release)>' code.txt || true
}

exports() {
	nm -D --defined-only --extern-only "$1" | awk '{ print $NF }' | grep -vE '^_+(start|stop|end|edata|bss|init|fini)'
}

# same_exports BUILD
same_exports() {
	[ -e "$BUILD/preload/system.so" ] || return 0
	has "$(exports "$BUILD/preload/system.so")" pthread_cond_clockwait
	for library in "$1"/preload/*.so; do
		same "$(exports "$library")" "$(exports "$BUILD/preload/system.so")"
	done
	expect 0 "$1/lockbench" exec --locks system,ticket --rounds 1 -- true
}

@test "--linkage call makes direct calls, and LTO inlines them but leaves exec's hooks" {
	needs_linux
	[ "$(calls_to_the_lock "$BUILD")" -ge 16 ]
	expect 0 small_make BUILD="$PWD/full" CC=gcc LTO=full
	same "$(calls_to_the_lock full)" 0
	same "$(offsets_of run full/call/ticket.counter.so)" 16
	has "$(full/lockbench machine --format csv)" 'lto,full'
	same_exports full
	same_exports "$BUILD"
}

@test "ThinLTO inlines them too" {
	needs_linux
	command -v clang && command -v ld.lld || skip 'needs clang and lld'
	expect 0 small_make BUILD="$PWD/thin" CC=clang LTO=thin SPIN_HINT=none
	same "$(calls_to_the_lock thin)" 0
	same "$(offsets_of run thin/call/ticket.counter.so)" 16
	has "$(thin/lockbench machine --format csv)" $'lto,thin\natomics,\nspin_hint,none'
	same_exports thin
}

@test "the plainest case has a loop that tests nothing else, under gcc and clang" {
	[ "$(uname -sm)" = 'Linux x86_64' ] || skip 'reads x86-64 code'
	command -v clang || skip 'needs clang'
	for compiler in gcc clang; do
		unit=$PWD/$compiler/inline/none.counter.so
		expect 0 small_make BUILD="$PWD/$compiler" CC=$compiler LOCK_HEADERS=locks/none.h "$unit"
		[ "$(straight_counter_loops "$unit")" -ge 16 ]
	done
}

@test "a variant that can't be built says why, and builds nothing else" {
	needs_linux
	expect 2 small_make BUILD="$PWD/b" CC=gcc LTO=thin
	has "$err" 'install clang and lld'
	expect 2 small_make BUILD="$PWD/b" CC=gcc LTO=full LDFLAGS=-fuse-ld=absent
	has "$err" 'cannot link with LTO=full; install'
	expect 2 small_make BUILD="$PWD/b" SPIN_HINT=nap
	has "$err" 'use one of'
	[ ! -e b/lockbench ]
}

@test "each variant has a folder of its own" {
	expect 0 env -u BUILD make -n -C "$ROOT" CC=gcc LTO=full SPIN_HINT=none clean
	has "$out" 'rm -rf build/gcc-lto-full-hint-none'
}
