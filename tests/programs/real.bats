#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_exec
}

# under_every_lock COMMAND...: it ends well under each, and had mutexes to replace.
under_every_lock() {
	expect 0 lockbench exec --locks all --rounds 1 --timeout 100s -o r.jsonl -- "$@"
	samples_of r.jsonl
	holds 'map(select(.lock != "system")) | length >= 15 and all(.interposed.mutexes)'
}

@test "kccachetest wicked" {
	under_every_lock bash -o pipefail -c 'kccachetest wicked -th 2 3000 | tail -n 2 | grep -x ok'
}

@test "sysbench threads" {
	under_every_lock bash -o pipefail -c 'sysbench threads --threads=2 --thread-yields=10 --events=40 --time=0 run | grep "number of events: *40$"'
}

@test "memcached, under a load of its own" {
	expect 0 lockbench exec --locks system,futex --rounds 1 --profile --format json \
		--ready "memcping --servers=$PWD/socket" --load "memcslap --servers=$PWD/socket --concurrency=4 --execute-number=500" -- \
		memcached -u "$(id -un)" -t 2 -s "$PWD/socket"
	holds 'group_by(.lock) | length == 2 and all(map(.acquisitions) | add > 2000)'
}

@test "pigz gives the bytes that it does by itself" {
	seq 300000 >input
	pigz -p 3 -b 32 <input >wanted
	under_every_lock bash -o pipefail -c 'pigz -p 3 -b 32 <input >found && cmp found wanted && pigz -d <found | cmp - input'
}

@test "xz gives the bytes that it does by itself" {
	seq 100000 >input
	xz -0 -T 3 --block-size=32k <input >wanted
	under_every_lock bash -o pipefail -c 'xz -0 -T 3 --block-size=32k <input >found && cmp found wanted && xz -d -T 3 <found | cmp - input'
}
