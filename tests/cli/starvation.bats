#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

STARVING=(--locks "$FAULTY/starving.h" --workloads counter --rounds 1 -o r.jsonl)
EXPLAINED=$ROOT/tests/data/version-1-explained.jsonl

# rigged FILE CONDITION: at 2 threads, samples that meet it are twice as fast, and all but starve a thread.
rigged() {
	jq -c "if .ops then .wall_ns = 5e6 | .lost_ns = 0 | .worst_lost_ns = 0 | del(.probe_before_ns, .probe_after_ns) |
	    (.threads == 2 and $2) as \$greedy | .ops = (if \$greedy then 20000 else 10000 end) + 2 * .round |
	    .thread_ops = (if \$greedy then [.ops - ${3:-400}, ${3:-400}] else [range(.threads) as \$_ | .ops / .threads] end) |
	    if .latency then .latency.max_ns = (if \$greedy then 2e6 else 4e4 end) else . end else . end" "$1" >rigged.jsonl
}

@test "latency comes from one window of the whole duration, so a long wait is seen" {
	needs_two_cpus
	expect 0 lockbench run "${STARVING[@]}" --threads 2 --duration 500ms --window 250ms --latency --format json
	holds 'all(.max_ns > 99e6 and .window_ns >= 500e6)'
	samples_of r.jsonl
	holds 'map(select(.latency)) | length == 1'
}

@test "a wait that spans the window counts, and is said to be cut short" {
	needs_two_cpus
	expect 0 lockbench run "${STARVING[@]}" --threads 2 --duration 10ms --latency
	has "$out" 'lasted nearly the whole window'
	matches "$out" '[0-9]ms[+] '
	samples_of r.jsonl
	holds 'map(select(.latency)) | all(.latency.max_ns > 9e6)'
}

@test "so does the wait of a thread that is still queueing when its sample is given up" {
	needs_plain_build
	expect 0 lockbench run "${STARVING[@]}" --threads 20 --cpus "$(first_cpu)" --oversubscribe --latency
	samples_of r.jsonl
	holds 'map(select(.instrument == "latency")) | all(.latency.max_ns > 100e6)'
}

@test "--window sets the length of a sample, in run and ab" {
	for command in 'run --locks tas' 'ab tas mcs'; do
		# shellcheck disable=SC2086
		expect 0 lockbench $command --workloads empty --threads 1 --rounds 1 --window 20ms --duration 40ms -o r.jsonl --force
		samples_of r.jsonl
		holds 'all(.wall_ns >= 20e6)'
	done
	expect 0 lockbench run --dry-run --locks tas --hold 0 --threads 1 --rounds 10 --window 1s --latency --format json
	holds 'all(.seconds | round == 20)'
	has "$err" 'about 20 s'
	refuses 'longer than --duration' run --window 50ms --duration 40ms
	refuses 'at least 100 us' run --window 0
	refuses 'use --duration' simulate --machine altra --window 1ms
}

@test "a lock that leaves a thread out for whole windows gets a warning" {
	rigged "$SAMPLE" '.lock == "mcs"' 0
	expect 0 lockbench show rigged.jsonl
	has "$out" 'with mcs, a thread often got no turn'
	jq -c 'if .ops then .lost_ns = .wall_ns else . end' rigged.jsonl >busy.jsonl
	expect 0 lockbench show busy.jsonl
	lacks "$out" 'got no turn'
	rigged "$SAMPLE" '.lock == "mcs"'
	expect 0 lockbench show rigged.jsonl
	lacks "$out" 'got no turn'
}

@test "a winner's cost is in the table, the summary and the report" {
	rigged "$EXPLAINED" '.lock == "spin"'
	expect 0 lockbench show rigged.jsonl --format json
	holds 'map(select(.drawback) | [.lock, .threads, .standing, .drawback]) == [["spin", 2, "best", "unfair, long waits"]]'
	cost='spin is fast, but its fairness is 0.52, against 1.00 for ticket, and its longest wait in a sample is typically 2ms, against 40us'
	expect 0 lockbench show rigged.jsonl
	has "$out" 'best unfair, long waits'
	has "$out" "$cost"
	expect 0 lockbench report rigged.jsonl
	has "$(cat rigged.html)" "$cost"
	same "$(grep -oE 'Plot of (percentiles|latency)' rigged.html | xargs)" 'Plot of percentiles Plot of latency'
	lockbench plot rigged.jsonl --metric percentiles -o p.gp
	has "$(cat p.gp)" 'series_max[2] = 2000000'
}

@test "and in the verdicts of ab and compare, whichever side wins" {
	for side in before after; do
		rigged "$ROOT/tests/data/version-1-ab.jsonl" ".side == \"$side\""
		expect 0 lockbench show rigged.jsonl
		has "$out" "2 threads: $side is faster, but its fairness is 0.52, against 1.00"
		matches "$out" '(faster|slower)[*]'
		same "$(awk 'length > 72' <<<"$out")" ''
		expect 0 lockbench show rigged.jsonl --format json
		holds 'map(.drawback) == [null, "unfair"]'
	done
	expect 0 lockbench plot rigged.jsonl -o p.svg
	has "$(cat p.svg)" 'faster*'
	rigged "$SAMPLE" false
	mv rigged.jsonl fair.jsonl
	rigged "$SAMPLE" '.lock == "mcs"'
	expect 0 lockbench compare fair.jsonl rigged.jsonl
	has "$out" 'mcs, counter, hold 100 ns, 2 threads: after is faster, but its fairness is 0.52'
}
