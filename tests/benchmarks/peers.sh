#!/usr/bin/env bash
# Our locks against their peers, in interleaved pairs. Needs 2 CPUs. Arguments pick parts: twins, futex, waits,
# read-twins, rw-futex, scaling.
# shellcheck disable=SC2016
set -eu
# shellcheck source=tests/benchmarks/common.bash
. tests/benchmarks/common.bash

# twin OURS THEIRS LIMIT OPTION...: our time over theirs, with LIMIT at 1 thread.
twin() {
	lockbench ab "$2" "$1" "${@:4}" --threads 1,2 --budget 8s -o /dev/null --force --format json 2>/dev/null |
		jq -r '.[] | "\(.threads) \(100 / (100 + .change_pct)) \(.read_pct // 0) \(.workload) \(.regime // "")"' >"$work/rows"
	while read -r threads ratio reads workload regime; do
		judge "$1 / $2, time, $workload, $reads% reads, $threads thread(s) $regime" "$ratio" \
			". <= $([ "$threads" = 1 ] && echo "$3" || echo 1.10)"
	done <"$work/rows"
}

# grid LOCKS OPTION...: the rows of a run on 2 CPUs, as an object of locks for each cell.
grid() {
	lockbench run --locks "$@" --oversubscribe \
		--cpus "$(lockbench run --dry-run --threads 2 --format json 2>/dev/null | jq -r '.[0].cpus | gsub(" "; ",")')" \
		-o "$work/grid.jsonl" --force --format json 2>/dev/null |
		jq '[group_by([.read_pct, .hold_ns, .think_ns, .threads])[] | .[0].regime as $commonest |
		    map(select(.regime == $commonest)) | INDEX(.lock | sub(".*/|_mutex.hpp"; ""; "g"))]' >"$work/grid"
}

# against OURS PEER...: our ops/s over each peer's, cell by cell, and then judged.
against() {
	local ours=$1 peer ratios
	shift
	echo "read_pct hold_ns think_ns threads, then $ours over: $*"
	jq -r --arg ours "$ours" --args '.[] | [(.[$ours] | .read_pct // 0, .hold_ns, .think_ns, .threads),
	    (.[$ours].ops_per_sec / .[$ARGS.positional[]].ops_per_sec * 100 | round / 100)] | @tsv' "$@" <"$work/grid"
	for peer; do
		ratios=$(jq --arg ours "$ours" --arg peer "$peer" 'map(.[$ours].ops_per_sec / .[$peer].ops_per_sec)' "$work/grid")
		judge "$ours / $peer, ops/s, geometric mean" "$(jq 'map(log) | add / length | exp' <<<"$ratios")" '. >= 1'
		judge "$ours / $peer, ops/s, worst cell" "$(jq min <<<"$ratios")" '. >= 0.85'
	done
}

futex() {
	grid futex,pthread-mutex,nsync,examples/std_mutex.hpp,examples/absl_mutex.hpp,examples/tbb_mutex.hpp \
		--libs "-ltbb $(pkg-config --libs absl_synchronization)" --threads 1,2,4,8 --hold 0,200ns,2us --think 0,1us --rounds 12
	against futex pthread-mutex nsync std absl tbb
}

# The median, over windows of 1 s, of the longest wait in each.
waits() {
	grid futex,pthread-mutex --threads 2,8 --hold 0,2us --think 0,1us --latency --duration 1s --rounds 5
	jq -rs 'map(select(.latency)) | group_by([.hold_ns, .think_ns, .threads])[] |
	    [(.[0] | .hold_ns, .think_ns, .threads), (group_by(.lock)[] | map(.latency.max_ns / 1e6) | sort[length / 2 | floor])] | @tsv' \
		"$work/grid.jsonl" >"$work/rows"
	while read -r hold think threads ours theirs; do
		judge "$(printf 'longest wait, %.2f / %.2f ms, %s+%s ns, %s threads' "$ours" "$theirs" "$hold" "$think" "$threads")" \
			"$(jq -n "$ours / $theirs")" '. <= 1'
	done <"$work/rows"
}

scaling() {
	grid rw-big-reader,seqlock --reads 100 --threads 1,2 --rounds 60
	for lock in rw-big-reader seqlock; do
		judge "$lock, all reads, 2 threads over 1" "$(jq --arg lock $lock 'map(.[$lock].ops_per_sec) | .[1] / .[0]' "$work/grid")" '. >= 1.9'
	done
}

[ $# -gt 0 ] || set -- twins futex waits read-twins rw-futex scaling
for part; do
	case $part in
	twins)
		for pair in ttas:ck-fas mcs:ck-mcs clh:ck-clh anderson:ck-anderson; do
			twin "${pair%:*}" "${pair#*:}" 1.03 --workloads empty,counter
		done
		twin ticket ck-ticket 0.65 --workloads empty,counter
		;;
	read-twins)
		for pair in rw-spin:ck-rwlock rw-phase-fair:ck-pflock rw-big-reader:ck-brlock seqlock:ck-sequence; do
			twin "${pair%:*}" "${pair#*:}" 1.03 --reads 95,100
		done
		;;
	rw-futex)
		grid rw-futex,pthread-rwlock --reads 95,100 --threads 1,2,4,8 --hold 0,200ns,2us --think 0,1us --rounds 12
		against rw-futex pthread-rwlock
		;;
	futex | waits | scaling) $part ;;
	*) echo "unknown part: $part" >&2 && exit 2 ;;
	esac
done
finish
