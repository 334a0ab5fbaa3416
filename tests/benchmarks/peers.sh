#!/usr/bin/env bash
# Our locks against their peers, in interleaved pairs. Needs 2 CPUs. Arguments pick parts: twins, futex.
# shellcheck disable=SC2016
set -eu
# shellcheck source=tests/benchmarks/common.bash
. tests/benchmarks/common.bash

# twin OURS THEIRS LIMIT: our time over theirs, with LIMIT at 1 thread.
twin() {
	lockbench ab "$2" "$1" --workloads empty,counter --threads 1,2 --budget 8s -o /dev/null --force --format json 2>/dev/null |
		jq -r '.[] | "\(.threads) \(100 / (100 + .change_pct)) \(.workload) \(.regime // "")"' >"$work/rows"
	while read -r threads ratio workload regime; do
		judge "$1 / $2, time, $workload, $threads thread(s) $regime" "$ratio" ". <= $([ "$threads" = 1 ] && echo "$3" || echo 1.10)"
	done <"$work/rows"
}

futex() {
	lockbench run --locks futex,pthread-mutex,nsync --threads 1,2,4,8 --oversubscribe --hold 0,200ns,2us --think 0,1us \
		--cpus "$(lockbench run --dry-run --threads 2 --format json 2>/dev/null | jq -r '.[0].cpus | gsub(" "; ",")')" \
		--rounds 16 -o /dev/null --force --format json 2>/dev/null |
		jq '[group_by([.hold_ns, .think_ns, .threads])[] | .[0].regime as $commonest |
		    map(select(.regime == $commonest)) | INDEX(.lock)]' >"$work/grid"
	echo 'hold_ns think_ns threads  futex/pthread  futex/nsync  fairness: futex pthread nsync'
	jq -r '.[] | [.futex.hold_ns, .futex.think_ns, .futex.threads, .futex.ops_per_sec / (."pthread-mutex", .nsync).ops_per_sec,
	    (.futex, ."pthread-mutex", .nsync).fairness] | @tsv' "$work/grid" |
		awk '{ printf "%7d %8d %7d %14.2f %12.2f %16.2f %7.2f %5.2f\n", $1, $2, $3, $4, $5, $6, $7, $8 }'
	for peer in pthread-mutex nsync; do
		ratios=$(jq --arg peer $peer 'map(.futex.ops_per_sec / .[$peer].ops_per_sec)' "$work/grid")
		judge "futex / $peer, ops/s, geometric mean" "$(jq 'map(log) | add / length | exp' <<<"$ratios")" '. >= 1'
		judge "futex / $peer, ops/s, worst cell" "$(jq min <<<"$ratios")" '. >= 0.85'
	done
}

[ $# -gt 0 ] || set -- twins futex
for part; do
	case $part in
	twins)
		twin ttas ck-fas 1.03
		twin ticket ck-ticket 0.65
		twin mcs ck-mcs 1.03
		twin clh ck-clh 1.03
		twin anderson ck-anderson 1.03
		;;
	futex) futex ;;
	*) echo "unknown part: $part" >&2 && exit 2 ;;
	esac
done
finish
