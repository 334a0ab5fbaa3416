#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

# with_times FILTER: a recorded pair of commands without a metric, whose real times jq sets.
with_times() {
	lockbench ab --commands --rounds 4 --force -o r.jsonl true true >/dev/null 2>&1
	jq -c "if .type == \"sample\" then .real_ns = ($1) | .wall_ns = .real_ns else . end" r.jsonl >edited.jsonl
}

@test "each side or lock may have a --prepare of its own" {
	expect 0 lockbench ab --commands --rounds 2 --prepare 'printf A >>log' --prepare 'printf B >>log; : --password hunter2' \
		-o r.jsonl 'echo a >>log' 'echo b >>log'
	same "$(sort log | xargs)" 'Aa Aa Aa Bb Bb Bb'
	same "$(jq -cs '.[0].exec | [.prepare, .prepares[0], (.prepares | length)]' r.jsonl)" '[null,"printf A >>log",2]'
	lacks "$(cat r.jsonl)" hunter2
	refuses '--prepare is given 3 times for 2 sides' ab --commands --prepare a --prepare b --prepare c true true
	needs_exec
	expect 0 lockbench exec --locks system,ticket --rounds 2 --prepare 'printf A >>locks' --prepare 'printf B >>locks' -- \
		sh -c 'echo >>locks'
	same "$(sort locks | xargs)" 'A A A B B'
	refuses '--prepare is given 2 times for 1 lock;' exec --locks ticket --prepare a --prepare b -- true
}

@test "two commands run in shuffled pairs, with nothing preloaded" {
	expect 0 lockbench ab --commands --rounds 12 --seed 1 --prepare 'printf . >>log' -o r.jsonl --format json \
		'printf "a$LD_PRELOAD" >>log' 'printf "b$LD_PRELOAD" >>log'
	holds 'map(.measure) == ["real", "user", "system"] and all(.verdict != null and .cold_after != null)'
	same "$(fold -w 4 log | sort -u | xargs)" '.a.b .b.a'
	same "$(wc -c <log | xargs)" 52
	same "$(head -n 1 r.jsonl | jq .version)" 2
}

@test "the verdict and the gate are on the metric, the last that is printed" {
	sides=('echo 7 ops; echo 1,000 ops' 'echo 500 ops >&2')
	expect 1 lockbench ab --commands --rounds 3 --metric '([\d,]+) ops' --fail-if-slower 10% --format json "${sides[@]}"
	holds '.[0] | .measure == "metric" and .before == 1000 and .after == 500 and .verdict == "slower"'
	expect 0 lockbench ab --commands --rounds 3 --metric '([0-9,]+) ops' --lower-is-better --fail-if-slower 10% "${sides[@]}"
	has "$out" 'own figure, "after" (-50.0%) is faster than "before".'
}

@test "a metric's interval allows for its rounding, also when the file is shown again" {
	local ab=(lockbench ab --commands --rounds 5 --metric '([0-9.e+-]+)' --format json)
	local wide='.[0] | .ci_low_pct < 1 and .ci_high_pct > 20 and .verdict == "inconclusive" and (.reason | test("digits"))'
	for sides in '10 11' '0.10 0.11' '1.0e6 1.1e+06' '10e-4 11e-4'; do
		expect 0 "${ab[@]}" -o r.jsonl --force "echo ${sides% *}" "echo ${sides#* }"
		holds "$wide"
		expect 0 lockbench show r.jsonl --format json
		holds "$wide"
		jq -c 'del(.metric_step)' r.jsonl >without-steps.jsonl
		expect 0 lockbench show without-steps.jsonl --format json
		holds "$wide"
	done
	local narrow='.[0] | .ci_low_pct > 9.5 and .ci_low_pct < 9.95 and .ci_high_pct < 10.5 and .verdict == "faster"'
	for sides in '10.00 11.00' '1000 1100' '1.000e6 1.100e6'; do
		expect 0 "${ab[@]}" -o r.jsonl --force "echo ${sides% *}" "echo ${sides#* }"
		holds "$narrow"
		expect 0 lockbench show r.jsonl --format json
		holds "$narrow"
	done
}

@test "under exec too, and a collapse is told in folds" {
	needs_exec
	expect 0 lockbench exec --locks system,ticket --rounds 3 --metric 'rate=([0-9.]+)' --plot -o r.jsonl -- \
		sh -c 'case $LD_PRELOAD in *ticket*) echo rate=2 ;; *) echo rate=260. ;; esac'
	has "$out" 'ticket (130-fold) is slower than system'
}

@test "a run that prints no figure fails by name" {
	expect 1 lockbench ab --commands --metric '([0-9]+) ops' 'echo 1 ops' 'echo none'
	has "$out" 'after gave no figure: the command printed nothing that matches --metric'
	expect 1 lockbench ab --commands --metric '([0-9,]+) ops' 'echo 1,5 ops' 'echo 1 ops'
	has "$out" 'printed "1,5" for --metric'
	refuses 'in parentheses' ab --commands --metric '[0-9]+' true true
	refuses 'not an extended regular expression' ab --commands --metric '([0-9' true true
	refuses '--lower-is-better needs --metric' ab --commands --lower-is-better true true
}

@test "runs that all take one time get a warning" {
	with_times '1e9 + .round * 1e5'
	has "$(lockbench show edited.jsonl 2>&1)" 'if the program runs for a fixed time'
	with_times '1e9 + .round * 5e7'
	lacks "$(lockbench show edited.jsonl 2>&1)" 'fixed time'
	with_times 'if .lock == "after" then 8e8 else 1e9 end'
	lacks "$(lockbench show edited.jsonl 2>&1)" 'fixed time'
}

@test "a CPU quota is warned of" {
	with_times 1e6
	jq -c 'if .type == "run" then .machine += {cpus: 8, cpu_quota: 2} else . end' edited.jsonl >quota.jsonl
	has "$(lockbench show quota.jsonl 2>&1)" 'a cgroup quota of 2 CPUs'
}

@test "a budget has at least 5 rounds, and options for locks are refused" {
	expect 0 lockbench ab --commands --budget 1ms true true
	has "$out" '5 rounds'
	refuses 'not both' ab --commands --budget 1s --rounds 3 true true
	refuses "--hold is for locks" ab --commands --hold 1us true true
	refuses 'add --commands' ab --prepare true ticket mcs
	refuses 'the command for after is empty' ab --commands true ' '
}

@test "descendants that left the group end with the run, its timeout, or lockbench" {
	needs_linux
	stray='setsid sh -c "echo \$\$ >>pids; exec sleep 100" >/dev/null 2>&1 & until test -s pids; do sleep 0.01; done'
	expect 0 lockbench ab --commands --rounds 1 --prepare ': >pids' true "$stray"
	has "$out" 'left processes running'
	expect 1 lockbench ab --commands --timeout 2s --prepare ': >pids' true "$stray; sleep 100"
	is_gone "$(cat pids)"
	rm pids
	lockbench ab --commands "$stray; sleep 100" true >/dev/null 2>&1 3>&- &
	eventually test -s pids
	kill -9 $!
	eventually is_gone "$(cat pids)"
}
