#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

# flags_for TARGET ARGUMENT...: the step of make that tries the compiler, and needs no C library.
flags_for() {
	make -s -C "$ROOT" BUILD="$PWD/b" CC="$PWD/gcc-$1" "${@:2}" "$PWD/b/flags"
}

# A clang for that target, under gcc's name as on macOS. It links nothing.
cross_compiler() {
	command -v clang || skip 'needs clang'
	clang -target "$1" -S -o /dev/null -x c /dev/null || skip 'needs a clang that knows arm64'
	cat >"gcc-$1" <<END
#!/bin/sh
case " \$* " in
*' -S '* | *' -dM '* | *' -dumpmachine '*) exec clang -target $1 "\$@" ;;
*) exec clang "\$@" ;;
esac
END
	chmod +x "gcc-$1"
}

@test "ATOMICS gives the instructions that it names with Apple's compiler, or refuses" {
	apple=arm64-apple-macos14
	cross_compiler $apple
	expect 0 flags_for $apple ATOMICS=llsc
	expect 0 flags_for $apple ATOMICS=lse
	expect 2 flags_for $apple ATOMICS=outline
	has "$err" 'use one of: lse llsc'
	expect 2 flags_for $apple ATOMICS=llsc ATOMICS_llsc='-march=armv8-a -mno-outline-atomics'
	has "$err" 'makes lse atomics'
}

@test "ATOMICS gives the instructions that it names on Linux" {
	cross_compiler aarch64-linux-gnu
	for atomics in lse llsc outline; do
		expect 0 flags_for aarch64-linux-gnu ATOMICS=$atomics LTO=none
	done
}

@test "Concurrency Kit's Cflags reach shipped units, a user's, and the installed pkg-config file" {
	mkdir ck pc
	cat >ck/ck_spinlock.h <<'END'
typedef struct { _Atomic int held; } ck_spinlock_fas_t;
#define ck_spinlock_fas_init(lock) ((lock)->held = FREE_FROM_CFLAGS)
#define ck_spinlock_fas_trylock(lock) (__atomic_exchange_n((int *)&(lock)->held, 1, __ATOMIC_ACQUIRE) == 0)
#define ck_spinlock_fas_lock(lock) while (!ck_spinlock_fas_trylock(lock))
#define ck_spinlock_fas_unlock(lock) ck_spinlock_fas_init(lock)
#define MOCK_CK_IS_FOUND
END
	printf 'Name: ck\nDescription: a mock\nVersion: 1\nCflags: -DFREE_FROM_CFLAGS=0 -I%s\n' "$PWD/ck" >pc/ck.pc
	expect 0 env PKG_CONFIG_PATH="$PWD/pc:${PKG_CONFIG_PATH:-}" make -s -j2 -C "$ROOT" BUILD="$PWD/b" CFLAGS=-O0 \
		LOCK_HEADERS=locks/external/ck_fas.h WORKLOAD_HEADERS=bench/workloads/counter.h install PREFIX="$PWD/usr"
	{
		sed 's/lb_ck_fas/lb_own/g; s/LB_CK_FAS/LB_OWN/g; s|"../support|"support|' "$ROOT/locks/external/ck_fas.h"
		printf '#ifndef MOCK_CK_IS_FOUND\n#error\n#endif\n'
	} >own.h
	expect 0 usr/bin/lockbench check ./own.h --duration 1ms
	has "$(cat usr/lib*/pkgconfig/lockbench.pc)" "-I$PWD/ck"
}

# slice_ms MACRO: the time slice on a system that defines it.
slice_ms() {
	printf '#include "machine/time_slice.h"\nTIME_SLICE_NS\n' |
		${CC:-cc} -U__linux__ -U__APPLE__ -U__FreeBSD__ -D"$1" -I"$ROOT/bench" -ffreestanding -E -P - | sed -n '$s/^(\([0-9]*\) .*/\1/p'
}

@test "each system has its own time slice" {
	needs_linux
	same "$(for system in __linux__ __APPLE__ __FreeBSD__ __OpenBSD__; do slice_ms $system; done | xargs)" '4 10 94 100'
}

@test "the machine's facts have a hint's cost, and a simulated machine's don't" {
	expect 0 lockbench machine --format json
	holds 'map(select(.name == "hint_ns"))[0].value | tonumber > 0'
	expect 0 lockbench run --locks ticket --workloads counter --threads 1 --rounds 1 --duration 1ms -o real.jsonl
	same "$(head -1 real.jsonl | jq '.machine.hint_ns > 0 and .build.spin_hint != null')" true
	expect 0 lockbench simulate --machine altra --locks ticket --workloads counter --threads 2 --rounds 1 -o model.jsonl
	same "$(head -1 model.jsonl | jq '.machine | has("hint_ns")')" false
}

# reads_at HINT_NS: ticket-backoff's transfers of its line for each acquisition, on the model.
reads_at() {
	LOCKBENCH_MODEL_COSTS="hint_ns=$1" lockbench simulate --machine graviton2 --locks ticket-backoff --workloads empty \
		--threads 32 --rounds 1 --seed 1 --format json | jq '.[0].lock_transfers'
}

@test "on the model, ticket-backoff backs off as well with a cheap hint" {
	same "$(jq -n "$(reads_at 0.4) / $(reads_at 25) | . > 0.7 and . < 1.4")" true
}
