#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016
load ../support/common
load ../support/profiles

setup_file() {
	build_program chains
}

@test "blame passes along a chain of three locks, one of them an rwlock" {
	sites_of "$PROGRAM" chain
	holds '.[0] | .function == "flusher" and .caused_wait_ns > .all_wait_ns / 2 and .inherited_wait_ns > 0'
	holds '(map(.caused_wait_ns) | add) <= 1.001 * .[0].all_wait_ns'
	holds 'map(select(.passed_wait_ns > 1e7) | [.function, (.chain | gsub(" [(][^)]*[)]"; ""))]) | sort ==
	    [["commit", "scan; flusher"], ["scan", "flusher"]]'
	has "$err" 'while it waited for log_mutex, which flusher'
}

@test "blame passes across a wait that timed out" {
	sites_of "$PROGRAM" timed
	holds '.[0] | .function == "flusher" and .inherited_wait_ns > 1e9'
}

@test "a rare long hold is in the sum, and --once says what its one run cost" {
	sites_of "$PROGRAM" rare
	holds '.[0] | .function == "insert" and .max_hold_ns >= 0.99 * .caused_wait_ns and .max_hold_ns > 1e8'
	holds '.[0] | .hold_ns_sampled > 1e8 and .full_run_ns == null'
	has "$err" 'One run gave all'
}

@test "a program that locks often has its waits from a light run, matched to the full one" {
	expect 0 lockbench exec --profile --rounds 1 --prepare 'echo >>runs' --stacks stacks -o r.jsonl --format json -- "$PROGRAM" rare
	holds 'length == 1 and (.[0] | .acquisitions == 3000001 and .waited == 1 and .full_run_ns > 0 and .function == "insert")'
	holds '.[0] | .caused_wait_ns > .wait_ns / 4 and .caused_wait_ns <= 1.001 * .wait_ns'
	holds ".[0].wait_ns / $(cut -d' ' -f2 stacks) | . > 0.999 and . < 1.001"
	[ "$(wc -l <runs)" -eq 4 ]
	has "$(lockbench show r.jsonl | tr -s '\n ' ' ')" 'a second, lighter run'
}

# bats test_tags=no-program
@test "a light run looks up few stacks, and still divides the waiting time fairly among them" {
	${CC:-cc} -D_GNU_SOURCE -O1 -I"$ROOT/bench" -ffunction-sections -Wl,--gc-sections -o sampling "$ROOT/tests/programs/stack_sampling.c"
	expect 0 ./sampling
}

@test "waiting that only the light run had is not called hand-over time" {
	expect 0 lockbench exec --profile --rounds 1 --prepare 'echo >>runs' -o r.jsonl -- \
		sh -c '"$0" rare; [ "$(wc -l <runs)" -lt 4 ] || "$0" chain' "$PROGRAM"
	jq -es 'map(.mutexes | values)[0] | .unblamed_wait_ns > 3e8 and .processes == 1' r.jsonl
	has "$(lockbench show r.jsonl | tr -s '\n ' ' ')" 'waited very differently'
}

@test "a sum of holds that the blame contradicts is marked" {
	jq -c '(.mutexes.sites[]? | select(.function == "compaction")) |= . + {hold_ns: 1e6, hold_error_ns: 0}' \
		"$ROOT/tests/data/version-2-exec.jsonl" >r.jsonl
	expect 0 lockbench show r.jsonl --by site --format json
	holds 'map(select(.function == "compaction").hold_note) | unique == ["doubtful"]'
}

# shown_with FILTER: the text of a saved profile, once jq has edited its record of mutexes.
shown_with() {
	jq -c "if .mutexes then .mutexes |= ($1) else . end" "$ROOT/tests/data/version-2-exec.jsonl" >r.jsonl
	lockbench show r.jsonl | tr -s '\n ' ' '
}

@test "the sum of very short waits is said to be rough" {
	has "$(shown_with '.hottest[0] |= (.waited = (.wait_ns / 900 | floor))')" 'between half and twice'
	lacks "$(shown_with '.hottest[0] |= (.waited = (.wait_ns / 1100 | floor))')" 'between half and twice'
}

@test "a site that passed all of its blame on keeps its row" {
	local sites='.sites = [.sites[0] | ., ., ., . + {function: "middle", wait_ns: 0, caused_wait_ns: 0}]'
	lacks "$(shown_with "$sites")" middle
	has "$(shown_with "$sites | .sites[3].passed_wait_ns = .wait_ns / 2")" middle
}

@test "more waits than acquisitions, as two runs can give, make no share" {
	shown_with '.sites = [.sites[0] | .waited = 2 * .acquisitions]'
	expect 0 lockbench show r.jsonl --by site --format json
	holds 'all(.waited > .acquisitions and .waited_share == null)'
}

@test "a program with only a spinlock is warned only that --locks can't matter" {
	${CC:-cc} -pthread -o spin -xc - <<<'#include <pthread.h>
	    int main(void) { pthread_spinlock_t l; return pthread_spin_init(&l, 0) || pthread_spin_lock(&l); }'
	expect 0 lockbench exec --once --profile -- ./spin
	lacks "$err" 'no mutex was'
	expect 0 lockbench exec --once --profile --locks futex -- ./spin
	has "$err" 'no mutex was replaced'
}
