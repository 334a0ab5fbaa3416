#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

# hwloc then knows only how many CPUs there are, as on OpenBSD.
bare_system() {
	HWLOC_COMPONENTS=no_os,stop "$BUILD/generic/lockbench" "$@"
}

@test "the musl build is linked with musl, and its locks hold" {
	has "$(readelf -l "$BUILD/musl/lockbench")" ld-musl
	expect 0 "$BUILD/musl/lockbench" check --duration 2ms
	expect 0 "$BUILD/musl/lockbench" simulate --machine graviton2 --locks mcs,futex --workloads counter --threads 8 --rounds 1
	expect 0 "$BUILD/musl/lockbench" ab --commands --rounds 2 true true
	expect 3 "$BUILD/musl/lockbench" exec -- true
	has "$err" "exec isn't supported here"
}

@test "without pinning, schedstat or a futex, the run goes on and says so" {
	expect 0 bare_system run --locks ticket,futex,mcs-park --threads 1,3 --oversubscribe --hold 1us --profile \
		"${QUICK[@]}" -o r.jsonl
	has "$out" 'The system lacked: pinning, schedstat, futex'
	has "$err" 'no futex'
	same "$(grep -c 'could not be pinned' <<<"$err")" 1
	samples_of r.jsonl
	holds 'all(.status == "ok" and .pinned == false and .ops > 0)'
	holds 'map(select(.threads == 1)) | all(has("lost_ns") == (.lock == "ticket"))'
	expect 0 bare_system check futex mcs-park --duration 5ms
	expect 0 bare_system machine
	has "$out" 'Without schedstat'
}

@test "the static program runs with no other file, and its results are plotted elsewhere" {
	lacks "$(readelf -ld "$BUILD/generic/lockbench")" NEEDED
	cp "$BUILD/generic/lockbench" .
	expect 0 env -i PATH=/nowhere ./lockbench --version
	has "$out" '(static)'
	expect 0 env -i PATH=/nowhere ./lockbench run "${QUICK[@]}" -o r.jsonl
	expect 0 lockbench plot r.jsonl
	expect 3 ./lockbench run --locks "$ROOT/locks/tas.h"
	has "$err" "a static lockbench can't load a header"
}

@test "macOS and FreeBSD get their own futex and adapters" {
	grep -q os_sync_wait_on_address "$BUILD/macos/parts/lock.futex.o"
	grep -q os_unfair_lock_lock "$BUILD/macos/parts/lock.os-unfair.o"
	[ ! -e "$BUILD/macos/parts/lock.pthread-spin.o" ]
	grep -q _umtx_op "$BUILD/freebsd/parts/lock.futex.o"
	[ -e "$BUILD/freebsd/parts/lock.pthread-adaptive.o" ]
}

@test "Apple silicon has 128-byte lines" {
	zig=$(sh "$ROOT/mk/tool.sh" "$BUILD/tools" zig=0.15.2)
	echo '_Static_assert(sizeof(struct lb_anderson_slot) == 128, "");' >line.c
	expect 0 "$zig" cc -target aarch64-macos -include "$ROOT/locks/anderson.h" -c line.c
	expect 1 "$zig" cc -target x86_64-freebsd -include "$ROOT/locks/anderson.h" -c line.c
}

@test "BSD make passes on to gmake, or says that it is missing" {
	expect 0 bmake -C "$ROOT" help
	has "$out" 'make test-portable'
	mkdir bin
	printf '#!/bin/sh\necho "$ARGS" "$@"\n' >bin/gmake
	chmod +x bin/gmake
	bmake=$(command -v bmake)
	same "$(PATH=$PWD/bin "$bmake" -C "$ROOT" bench ARGS='--hold 1us')" '--hold 1us -f GNUmakefile bench'
	expect 1 env PATH=/nowhere "$bmake" -C "$ROOT"
	has "$err" 'needs GNU make'
}

newer_than_make_3_81() {
	grep -nE '^[A-Za-z_. ]*(!=|::=)|&:|\$\((file|let|intcmp|guile) |^(undefine|load) |^define .*=|: *private |\.(ONESHELL|SHELLFLAGS|RECIPEPREFIX|WAIT|SHELLSTATUS|EXTRA_PREREQS)|\$\([a-z]+ [^)]*#' "$@"
}

@test "the makefiles use nothing newer than GNU make 3.81" {
	expect 1 newer_than_make_3_81 "$ROOT/GNUmakefile" "$ROOT"/mk/*.mk
	echo 'NOW != date' >planted.mk
	expect 0 newer_than_make_3_81 planted.mk
}

# The last pattern is a quoted replacement, whose quotes bash 3.2 keeps.
newer_than_bash_3_2() {
	grep -nE '^[^#]*(\b(map[f]ile|read[a]rray|co[p]roc|glob[s]tar|last[p]ipe|wait -[n]) |BASH[P]ID|EPOCH[A-Z]|(declare|local) -[a-z]*[Agnlu]|&[>]>|[|]& |;;[&]|\[\[? -[v] |\$\{[a-z_0-9]+(,|\^|@[A-Z]|\[-[0-9]|//?[^/}]+/['"'"'"]))' "$@"
}

@test "the scripts and tests use nothing newer than macOS's bash 3.2" {
	expect 1 newer_than_bash_3_2 "$ROOT"/tests/*.sh "$ROOT"/tests/*/*.{bats,bash,sh} "$ROOT"/completions/*.bash
	for line in 'map''file -t lines' 'echo $BASH''PID' 'declare -''A seen' 'echo ${name''^^}' 'echo ${name''//a/'"'b'}"; do
		echo "$line" >planted.sh
		expect 0 newer_than_bash_3_2 planted.sh
	done
}
