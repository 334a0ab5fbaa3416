#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

# Prints the lock that the command runs under.
WHICH='lock=${LD_PRELOAD##*lockbench-}; lock=${lock%%.so*}; lock=${lock:-system}'

setup_file() {
	build_programs
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_exec
}

@test "a cold run, then shuffled blocks, each run prepared and hidden" {
	expect 0 lockbench exec --locks system,ticket,mcs --rounds 6 --seed 1 --prepare 'echo prepare >>log' -o r.jsonl -- \
		sh -c "$WHICH"'; echo $lock >>log; echo CHAT""TER; echo CHAT""TER >&2'
	lacks "$out$err" CHATTER
	same "$(sed -n 'p;n' log | uniq -c | xargs)" '19 prepare'
	blocks=$(grep -v prepare log | tail -n +2 | xargs -n 3)
	[ "$(sort -u <<<"$blocks" | wc -l)" -gt 1 ]
	same "$(while read -r block; do xargs -n 1 <<<"$block" | sort | xargs; done <<<"$blocks" | uniq)" 'mcs system ticket'
	for part in 'real time' 'user time' 'system time' 'The first run, under system' 'In real time, '; do
		has "$out" "$part"
	done
	alike "$(lockbench show r.jsonl 2>/dev/null)" "$out"
	samples_of r.jsonl
	holds '.[0].instrument == "cold" and (.[1:] | length == 18 and all(.instrument == null and .real_ns > 0))'
	holds '.[1:] | all((.lock == "system") == (.interposed == null))'
}

@test "verdicts on recorded times are against the first lock, without the cold run" {
	expect 0 lockbench show "$ROOT/tests/data/version-1-exec.jsonl" --format json
	holds 'map(select(.measure == "real")) | map(.lock) == ["system", "ticket", "futex"] and map(.verdict) == [null, "slower", "same"]'
	holds '.[1] | .unit == "s" and (.change_pct - 50 | fabs) < 0.5 and (.before - 2 | fabs) < 0.001 and .cold_before == 9'
	holds 'map(select(.measure == "system")) | .[0].after == 0.001 and .[1].verdict == "inconclusive"'
	expect 1 lockbench show "$ROOT/tests/data/version-1-exec.jsonl" --fail-if-slower 40%
	expect 0 lockbench plot "$ROOT/tests/data/version-1-exec.jsonl" -o p.svg
	has "$(cat p.svg)" 'time from system'
	expect 0 lockbench report "$ROOT/tests/data/version-1-exec.jsonl" -o r.html
	has "$(cat r.html)" 'push (queue.c:42)'
	refuses 'a comparison already' compare "$ROOT/tests/data/version-1-exec.jsonl" "$SAMPLE"
}

@test "--profile adds one untimed run under each lock, and --threshold is kept" {
	expect 0 lockbench exec --locks system,futex --rounds 2 --profile --threshold 7% -o r.jsonl -- "$PROGRAMS/posix" threads
	has "$out" 'Mutexes under futex'
	has "$(lockbench show r.jsonl)" 'within 7%'
	samples_of r.jsonl
	holds 'map(.instrument) == ["cold", null, null, null, null, "mutexes", "mutexes"]'
}

@test "a run that fails or hangs is named, and gives no time" {
	expect 1 lockbench exec --locks system,ticket,mcs,futex --rounds 2 --timeout 3s -o r.jsonl -- \
		sh -c "$WHICH"'; case $lock in ticket) echo "oh no" >&2; exit 4 ;; mcs) sleep 100 & echo $! >pid; wait ;; esac'
	has "$out" 'ticket gave no time: the command exited with status 4, saying "oh no"'
	has "$out" 'mcs gave no time: the command did not finish in 3 s'
	lacks "$out" 'is a server'
	eventually is_gone "$(cat pid)"
	expect 1 lockbench show r.jsonl --format json
	holds '.[:4] | map(.after != null) == [true, false, false, true] and .[1].verdict == "missing"'
}

@test "a command or a preparation that fails by itself ends the study" {
	expect 1 lockbench exec -- sh -c 'echo >>log; exit 3'
	same "$(wc -l <log)" 1
	expect 1 lockbench exec --prepare 'exit 5' -- touch ran
	has "$out" '--prepare exited with status 5'
	[ ! -e ran ]
}

@test "--show-output shows it, but keeps it out of a table for programs" {
	expect 0 lockbench exec --rounds 1 --show-output -- printf 'a%s\n' '$(b) c'
	has "$out" 'a$(b) c'
	expect 0 lockbench exec --rounds 1 --show-output --format json -- echo chatter
	holds 'length == 6'
	has "$err" chatter
}

@test "every run reads the same input file, and a pipe gets a warning" {
	echo words >input
	expect 0 lockbench exec --rounds 2 --prepare cat -o r.jsonl -- sh -c 'cat >>log' <input
	same "$(uniq -c log | xargs)" '5 words'
	# On a busy machine the runs take so long that loading doesn't matter.
	jq -c 'if .real_ns then .real_ns = 2e6 | .wall_ns = 2e6 else . end' r.jsonl >brief.jsonl
	has "$(lockbench show brief.jsonl | tr -s '\n ' ' ')" "which system doesn't pay"
	mkfifo pipe
	exec 5<>pipe
	echo words >&5
	expect 0 lockbench exec --rounds 1 -- true <&5
	has "$err" "a pipe can't feed every run"
}

@test "what a run leaves running is ended, under a warning" {
	expect 0 lockbench exec --rounds 1 -- sh -c 'sleep 100 & echo $! >pid'
	has "$err" 'left processes running'
	eventually is_gone "$(cat pid)"
}

@test "a run that spans a suspension is prepared and made again" {
	expect 0 lockbench exec --rounds 2 --prepare 'echo >>log' -o r.jsonl -- sh -c '[ "$(wc -l <log)" -ne 2 ] || kill -CONT $PPID'
	same "$(wc -l <log | xargs)" 6
	samples_of r.jsonl
	holds 'length == 5 and all(.suspended == null)'
	expect 3 lockbench exec -- sh -c 'kill -CONT $PPID'
	has "$err" 'suspended during 3 runs in a row'
	expect 0 lockbench exec --once --locks futex -o once.jsonl -- sh -c 'echo >>once; kill -CONT $PPID'
	samples_of once.jsonl
	holds "$(wc -l <once) == 1 and .[0].suspended"
}

@test "the gate looks at real time alone, and names the row" {
	expect 1 lockbench show "$ROOT/tests/data/version-1-exec.jsonl" --fail-if-slower 40%
	has "$err" 'ticket, real is slower by more than 40%'
	jq -c 'if .lock == "ticket" then .user_ns *= 9 else . end' "$ROOT/tests/data/version-1-exec.jsonl" >r.jsonl
	expect 0 lockbench show r.jsonl --fail-if-slower 90% --format json
	holds 'any(.measure == "user" and .ci_low_pct > 90)'
}

@test "a profile that saw no mutex concludes nothing, and has a report but no plot" {
	expect 0 lockbench exec --profile --plot -o r.jsonl -- env -i true
	has "$out" 'no mutex was seen'
	has "$out" 'Warning: no mutex was interposed'
	lacks "$out" 'little waiting'
	same "$(echo r.*)" 'r.html r.jsonl'
	lacks "$(cat r.html)" Verdicts
	expect 2 lockbench plot r.jsonl
	has "$err" 'no change to plot'
	refuses 'is a table' plot "$ROOT/tests/data/version-1-exec.jsonl" --metric profile
}

@test "a hold time that hangs on a few samples is marked" {
	for case in 0.4:has 0.1:lacks; do
		jq -c --argjson share "${case%:*}" 'if .mutexes then .mutexes.hottest[] |= (.hold_error_ns = $share * .hold_ns) else . end' \
			"$ROOT/tests/data/version-1-exec.jsonl" >r.jsonl
		expect 0 lockbench show r.jsonl
		"${case#*:}" "$out" 's? '
	done
}

@test "times of a tick or two give no verdict" {
	jq -c 'if .type == "sample" then .system_ns = (if .round > 0 then 0 elif .lock == "system" then 1e6 else 2e6 end) else . end' \
		"$ROOT/tests/data/version-1-exec.jsonl" >r.jsonl
	expect 0 lockbench show r.jsonl --format json
	holds 'last | .measure == "system" and .verdict == "inconclusive"'
}

@test "--once passes streams, status and signals, and writes no file" {
	expect 7 lockbench exec --once --locks futex -- sh -c 'cat; echo aside >&2; exit 7' <<<input
	same "$out" input
	has "$err" aside
	same "$(ls)" ''
	lockbench exec --once --locks futex -- sh -c 'trap "exit 42" TERM; touch ready; while :; do sleep 0.1; done' 3>&- &
	eventually test -e ready
	kill -TERM $!
	expect 42 wait $!
}

@test "an interrupt ends the command, and leaves no temporary file" {
	mkdir tmp
	TMPDIR=$PWD/tmp lockbench exec -- sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 100' 3>&- &
	eventually test -e pid
	kill -TERM $!
	expect 143 wait $!
	expect 1 kill -0 "$(cat pid)"
	same "$(ls tmp)" ''
}

@test "it warns of more threads than CPUs only if the lock spins" {
	expect 0 taskset -c "$(first_cpu)" lockbench exec --locks futex,spin --rounds 1 -- "$PROGRAMS/habits" crowd
	matches "$err" '[2-7] threads on 1 CPU, and spin only spins'
	expect 0 taskset -c "$(first_cpu)" lockbench exec --locks futex --rounds 1 -- "$PROGRAMS/habits" crowd
	lacks "$out$err" spins
}

@test "what can't run is refused by name" {
	refuses "clh can't back a mutex: it has no try_acquire" exec --locks system,clh -- true
	refuses "clh.h can't back a mutex" exec --locks "$ROOT/locks/clh.h" -- true
	refuses "none can't back a mutex" exec --locks none -- true
	refuses "did you mean 'ticket'" exec --locks tickt -- true
	refuses 'needs -- COMMAND' exec
	refuses '--once runs under one lock' exec --once -- true
	refuses 'takes no --rounds' exec --once --locks mcs --rounds 2 -- true
	refuses 'cannot run ./absent: No such file' exec -- ./absent
	same "$(ls)" ''
}
