#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2034,SC2016,SC2030,SC2031
load ../support/common
load ../support/profiles

setup_file() {
	build_program sleeps
}

@test "a condition variable that threads take turns at is a gate, and no lock wait" {
	for LOCK in system futex; do
		sites_of "$PROGRAM" gate
		holds 'map(select(.access == "cond")) | length == 1 and (.[0] | .mutex == "changed" and .cond_use == "gate" and .waited >= 15 and .wait_ns > 1.4e8)'
		holds '.[0].all_wait_ns - (map(select(.access != "cond").wait_ns) | add) | fabs < 100'
		lacks "$err" 'little waiting'
	done
}

@test "workers that nobody wakes are idle, also if they wait until the exit or time out" {
	sites_of "$PROGRAM" idle
	holds 'map(select(.access == "cond") | [.function, .cond_use]) == [["worker", "idle"]]'
	lacks "$err" 'never ended'
	LOCK=futex sites_of "$PROGRAM" c11
	holds 'map(select(.access == "cond") | [.function, .cond_use, .waited]) == [["time_out", "idle", 1]]'
}

@test "a thread that another wakes may be idle or held up" {
	sites_of "$PROGRAM" woken
	holds 'map(select(.access == "cond")) | length == 1 and .[0].cond_use == "unknown" and .[0].wait_ns > 2.9e8'
	has "$err" "can't tell whether they had no work"
	lacks "$err" 'little waiting'
}

@test "unexplained time is given by thread, and joins and lock waits are not in it" {
	for case in joins joins-in-child; do
		sites_of "$PROGRAM" $case
		has "$err" 'doze "io-#" (2 threads)'
		samples_of r.jsonl
		holds '.[0].watched | .unexplained_threads[0].unexplained_ns > 0.75 * .unexplained_ns'
	done
}

@test "a pthread spinlock has rows of its own" {
	sites_of "$PROGRAM" spin
	holds '.[:2] | map([.function, .mutex, .access]) == [["spin_holder", "spinlock", "spin"], ["spin_briefly", "spinlock", "spin"]]'
	holds '.[1].wait_ns > 2e7'
	lacks "$err" 'little waiting'
}

# in_one_second: the words for r.jsonl, had it been one second of work on a quiet machine.
in_one_second() {
	jq -c 'if .mutexes then . + {real_ns: 1e9, wall_ns: 1e9, user_ns: 1.2e9, system_ns: 0, watched: {asleep_ns: 0, queued_ns: 0, cpu_ns: 1.2e9}} |
	    .mutexes.wait_ns = 0 else . end' r.jsonl >quiet.jsonl
	lockbench show quiet.jsonl | tr -s '\n ' ' '
}

@test "a lock that threads share at a high rate gets no all-clear, but a command to try" {
	sites_of "$PROGRAM" two-readers
	command='run --locks pthread-rwlock,rw-big-reader --reads 100 --think 2000ns'
	has "$(in_one_second)" "'lockbench $command'"
	lacks "$(in_one_second)" 'little waiting'
	read -ra words <<<"$command"
	expect 0 lockbench "${words[@]}" --dry-run
	sites_of "$PROGRAM" two-lockers
	has "$(in_one_second)" 'share the mutex mutex at a high rate'
	sites_of "$PROGRAM" one-locker
	has "$(in_one_second)" 'little waiting'
}
