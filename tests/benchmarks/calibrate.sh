#!/usr/bin/env bash
# How often `ab` cries wolf, and how often it finds a planted slowdown. Needs 2 CPUs.
# Arguments pick parts: idle, busy, padded, locks, builds.
set -eu
# shellcheck source=tests/benchmarks/common.bash
. tests/benchmarks/common.bash

plain=$BUILD/lockbench padded=$BUILD/../padded/lockbench slowed=$BUILD/../slowed/lockbench

# count TIMES FILTER ARGUMENT...: in how many runs of ab some row passes FILTER.
count() {
	for _ in $(seq "$1"); do
		lockbench ab "${@:3}" --workloads counter -o /dev/null --force --format json 2>/dev/null | jq "any($2)"
	done | jq -s --argjson runs "$1" 'if length == $runs then map(select(.)) | length else error("ab failed") end'
}

false_alarms() {
	judge "false alarms in 200 tables, $1" \
		"$(count 200 '.verdict == "faster" or .verdict == "slower"' "${@:2}" --threads 2 --threshold 0 --budget 500ms)" '. <= 16'
}

power() {
	judge "1% found in 10 runs at 1 thread, $1" "$(count 10 '.verdict == "slower"' "${@:2}" --threads 1 --threshold 0.5%)" '. >= 9'
	judge "5% found in 10 runs at 2 threads, $1" "$(count 10 '.verdict == "slower"' "${@:2}" --threads 2)" '. >= 9'
}

# Takes a CPU for 50 ms in every 100, for as long as this script wants it.
hog() {
	while [ -e "$work/hog" ]; do
		timeout 0.05 sh -c 'while :; do :; done' || sleep 0.05
	done
}

[ $# -gt 0 ] || set -- idle busy padded locks builds
for part; do
	case $part in
	idle) false_alarms 'same lock' ticket ticket ;;
	busy)
		touch "$work/hog"
		hog &
		false_alarms 'a CPU half taken' ticket ticket
		rm "$work/hog"
		wait
		;;
	padded) false_alarms 'padded build' "$plain" "$padded" --locks ticket ;;
	locks) power 'two locks, 10 s' steady slowed --budget 10s ;;
	builds) power 'two builds, 20 s' "$plain" "$slowed" --locks steady --budget 20s ;;
	*) echo "unknown part: $part" >&2 && exit 2 ;;
	esac
done
finish
