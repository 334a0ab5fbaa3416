#!/usr/bin/env bats
# shellcheck disable=SC2154
load ../support/common

@test "cache misses are those of the first level, by the event that means so on every CPU" {
	needs_linux
	needs_plain_build
	$CC -shared -fPIC -D_GNU_SOURCE -o shim.so "$ROOT/tests/shims/fake_counters.c" -ldl
	expect 0 env LD_PRELOAD="$PWD/shim.so" lockbench run "${QUICK[@]}" --locks ticket --workloads counter \
		--threads 1 --profile -o r.jsonl
	samples_of r.jsonl
	holds 'map(.counters // empty) | length > 0 and all(.cache_misses == 1 and .cycles == 0 and .instructions == 0)'
}
