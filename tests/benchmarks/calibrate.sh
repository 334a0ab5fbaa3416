#!/usr/bin/env bash
# How often `ab` cries wolf, and how often it finds a planted slowdown. Needs 2 CPUs.
# Arguments pick parts: idle, busy, padded, locks, builds, commands.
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

# Takes from none to all of a CPU and back, every 16 s.
tide() {
	local step=0 share
	while [ -e "$work/hog" ]; do
		share=$(((step++ % 18 - 9) ** 2 / 9))
		timeout "0.$share"1 sh -c 'while :; do :; done' || sleep "0.$((9 - share))"
	done
}

command_alarms() {
	local command='seq 300000 | cksum'
	for _ in $(seq 100); do
		lockbench ab --commands "$command" "$command" --threshold 0 --budget 1s -o /dev/null --force --format json 2>/dev/null |
			jq 'any(.verdict == "faster" or .verdict == "slower")'
	done | jq -s 'if length == 100 then map(select(.)) | length else error("ab failed") end'
}

[ $# -gt 0 ] || set -- idle busy padded locks builds commands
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
	commands)
		touch "$work/hog"
		for _ in $(seq "$(getconf _NPROCESSORS_ONLN)"); do tide & done
		judge 'false alarms in 100 tables, a command under a drifting load' "$(command_alarms)" '. <= 7'
		rm "$work/hog"
		wait
		;;
	*) echo "unknown part: $part" >&2 && exit 2 ;;
	esac
done
finish
