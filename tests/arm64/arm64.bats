#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

# on CPU VARIANT PROGRAM ARGUMENT...
on() {
	QEMU_CPU=$1 QEMU_LD_PREFIX=/usr/aarch64-linux-gnu QEMU_SET_ENV=LD_LIBRARY_PATH=$ARM64_LIBRARIES \
		qemu-aarch64 "$BUILD/arm64-$2/$3" "${@:4}"
}

code_of() {
	aarch64-linux-gnu-objdump -d "$BUILD/arm64-$1/inline/${2//_/-}.counter.so"
}

sweeps() {
	expect 0 on "$1" "$2" lockbench run --rounds 2 --duration 5ms --threads 1,2 --oversubscribe -o r.jsonl --format json
	holds 'length >= 30 and all(.source == "emulated" and .status == "ok" and .ops_per_sec > 0)'
	samples_of r.jsonl
	holds 'all(has("code_offset_count") | not) and (map(.code_offset) | unique | length > 4)'
	has "$(lockbench show r.jsonl)" '(emulated)'
	lockbench plot r.jsonl "$SAMPLE" -o r.svg
	has "$(cat r.svg)" '(emulated)'
}

@test "the lock tests pass with LSE" {
	expect 0 on max lse tests/unit/locks_test
}

@test "the lock tests pass with LL/SC, on a CPU that lacks LSE" {
	expect 0 on cortex-a53 llsc tests/unit/locks_test
}

@test "a sweep runs with LSE, and is marked as emulated" {
	sweeps max lse
}

@test "a sweep runs with LL/SC, and is marked as emulated" {
	sweeps cortex-a53 llsc
}

@test "the model runs, and gives the transfers that it gives here" {
	model=(simulate --machine graviton2 --locks 'ticket,mcs' --workloads counter --threads 8 --rounds 1 --format json)
	expect 0 on max lse lockbench "${model[@]}"
	holds 'map(.lock_transfers | round) == '"$(lockbench "${model[@]}" | jq -c 'map(.lock_transfers | round)')"
}

@test "built by clang, the checker sees sound locks, with thread-local nodes too, and finds a weak order" {
	sed s/__ATOMIC_RELEASE/__ATOMIC_RELAXED/ "$ROOT/tests/sound/local_nodes.h" >weak.h
	# The checker reads its unit's code, and this machine's objdump may not know arm64.
	mkdir bin
	ln -s "$(command -v aarch64-linux-gnu-objdump)" bin/objdump
	PATH=$PWD/bin:$PATH expect 1 on max clang lockbench check mcs "$ROOT/tests/sound/local_nodes.h" weak.h --duration 5ms --format json
	holds 'map(select(.status == "failed").lock) | unique == ["weak.h"]'
	holds 'map(select(.check == "memory order")) | length == 3 and
		(.[:2] | all(.status == "ok")) and (.[2].detail | test("without seeing what the previous holder wrote"))'
	holds 'map(select(.check == "slow paths"))[:2] | all(.status == "ok" and .detail == null)'
}

@test "built by clang, the model runs a header of plain atomics" {
	cp "$ROOT/tests/sound/builtins.h" .
	model=(simulate --machine graviton2 --locks builtins.h --workloads counter --threads 8 --rounds 1 --duration 20us --seed 1 --format json)
	expect 0 on max clang lockbench "${model[@]}"
	holds 'all(.status == "ok") and map(.lock_transfers | round) == '"$(lockbench "${model[@]}" | jq -c 'map(.lock_transfers | round)')"
}

@test "both filters drop clang's dead loads, and refuse an atomic that calls no hook" {
	templates=$ROOT/bench/compile/templates
	echo 'int load(_Atomic int *word) { return *word; }' >load.c
	echo '__attribute__((no_sanitize("thread"))) int hidden(_Atomic int *word) { return BODY; }' | cat load.c - >hidden.c
	for filter in checked model; do
		filters=(awk -f "$templates/assembly.awk" -f "$ROOT/bench/${filter%ed}/unit/filter.awk" code.s)
		for level in -O0 -O2; do
			clang --target=aarch64-linux-gnu $level -fsanitize=thread -S load.c -o code.s
			expect 0 "${filters[@]}"
			has "$out" atomic32_load
			lacks "$out" ldar
		done
		for body in '*word' '++*word'; do
			aarch64-linux-gnu-gcc -O2 -march=armv8.1-a -fsanitize=thread "-DBODY=$body" -S hidden.c -o code.s
			expect 1 "${filters[@]}"
			matches "$err" '^unseen: .*\((ldar|ldaddal)\)'
		done
	done
}

@test "exec backs an arm64 program's mutexes, and profiles them" {
	build_programs aarch64-linux-gnu-gcc
	cat >all <<'END'
for case in 'posix threads' 'posix kinds' 'posix conditions' 'habits crowd' 'habits hot'; do
	qemu-aarch64 -E "LD_PRELOAD=$library" $PROGRAMS/$case || exit
done
END
	# The emulator is this machine's program, so the library must pass it by.
	command=(sh -c 'library=$LD_PRELOAD; unset LD_PRELOAD; . ./all')
	expect 0 on max lse lockbench exec --locks ticket,mcs,anderson,hmcs,futex --rounds 1 -o r.jsonl -- "${command[@]}"
	has "$out" 'real time (emulated)'
	expect 0 on cortex-a53 llsc lockbench exec --once --locks qspin --profile --format json -- "${command[@]}"
	has "$err" '"acquisitions":50000'
}

@test "each build has its own atomics, and every lock a spin hint" {
	has "$(code_of lse ticket)" ldadd
	has "$(code_of llsc ticket)" ldxr
	lacks "$(code_of llsc ticket)" ldadd
	has "$(code_of llsc mcs)" wfe
	for header in "$ROOT"/locks/*.h; do
		lock=$(basename "$header" .h)
		[ "$lock" = none ] || has "$(code_of lse "$lock")" yield
	done
}

@test "a barrier comes before every reading of the counter" {
	out=$(aarch64-linux-gnu-objdump -d "$BUILD/arm64-lse/lockbench" | grep -B1 cntvct_el0)
	has "$out" isb
	same "$(grep -c isb <<<"$out")" "$(grep -c cntvct_el0 <<<"$out")"
}
