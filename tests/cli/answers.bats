#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016
# The scorecard's scores and answers, from made-up results.
load ../support/common

# card LOCKS [ROUNDS]: writes r.jsonl, and leaves its scorecard in $out as JSON. LOCKS is a jq object.
card() {
	jq -nc -f "$ROOT/tests/support/scorecard.jq" --argjson locks "$(jq -n "$1")" --argjson rounds "${2:-8}" >r.jsonl
	expect "${STATUS:-0}" lockbench show r.jsonl --scorecard --format json
}

# answers QUESTION LOCKS: these locks, in the run's order, are the answer.
answers() {
	same "$(jq -r --arg question "$1" 'map(select(.condition == "contended" and (.answer // "" | contains($question))).lock) | join(" ")' <<<"$out")" "$2"
}

# scored LOCK CONDITION FILTER
scored() {
	holds "map(select(.lock == \"$1\" and .condition == \"$2\")) | all($3)"
}

FAST='uncontended: {ops: 16000}, contended: {ops: 16000}, stalled: {ops: 16000}, wakeups: {ops: 16000}'

@test "a score is the ratio to the best lock, by speed or by wait, with its interval" {
	card '{a: {}, b: {contended: {ops: 4000}, hog: {wait: 80000}, tail: {wait: 10000}}, none: {contended: {ops: 1e6}, tail: {wait: 50}, hog: {wait: 50}}}'
	holds 'length == 14 and all(.ci_low <= .score and .score <= .ci_high and .score <= 1 and .fairness == 1)'
	scored a contended '.score == 1 and .cpus_used == 2 and .unit == "ops_per_sec"'
	scored b contended '.ci_low > 0.48 and .ci_high < 0.52'
	scored b hog '.ci_low > 0.24 and .ci_high < 0.26'
	scored a tail '.ci_low > 0.48 and .ci_high < 0.52'
}

@test "waits too short to tell apart score alike" {
	card '{a: {tail: {wait: 30}}, b: {tail: {wait: 600}}}'
	scored b tail '.score == 1'
}

@test "a visitor that never gets in, and a lock that can't keep up, score worst" {
	card '{a: {hog: {wait: 0}}, b: {tail: {behind: true, wait: 100}}, c: {contended: {ops: 2000}}}'
	scored a hog '.score < 0.01 and .mark == "starves"'
	scored b tail '.score < 0.01 and .mark == "collapses"'
	answers own_cpus c
	answers ordinary c
}

@test "a collapse counts only where threads get preempted, and is always named" {
	card "{sleeper: {}} + ([range(33) | {key: \"fifo\(.)\", value: {spins: true, $FAST, oversubscribed: {ops: 0, rounds: 3}}}] | from_entries)"
	scored fifo7 oversubscribed '.score < 0.01 and .mark == "collapses" and .answer == "own_cpus"'
	answers ordinary sleeper
	expect 0 lockbench show r.jsonl
	has "$out" 'fifo31 and fifo32 (oversubscribed)'
	same "$(sed -n '/^Scorecard/,$p' <<<"$out" | awk 'length > 100')" ''
	has "$(tail -n 5 <<<"$out")" 'get preempted: use sleeper.'
}

@test "a collapse is seen even if the lock ran only in a rare regime" {
	card '{a: {}, fifo: {oversubscribed: {ops: 80, rounds: 8}}}' 80
	jq -c 'if .ops then (if .round < 8 then 200 else 40 end) as $ns | .probe_before_ns = $ns | .probe_after_ns = $ns else . end' r.jsonl >regimes.jsonl
	expect 0 lockbench show regimes.jsonl --scorecard --format json
	scored a oversubscribed '.regime == "40ns"'
	scored fifo oversubscribed '.regime == "200ns" and .mark == "collapses"'
	expect 0 lockbench show regimes.jsonl --format markdown
	lacks "$out" 'about 200ns for'
}

@test "a scorecard from several regimes names the one that it shows" {
	card '{a: {}, b: {}}' 10
	lacks "$(lockbench show r.jsonl)" 'latency between CPUs changed'
	jq -c 'if .ops then (if .round < 7 then 200 else 40 end) as $ns | .probe_before_ns = $ns | .probe_after_ns = $ns else . end' r.jsonl >regimes.jsonl
	expect 0 lockbench show regimes.jsonl
	has "$out" 'taken at about 200ns for contended'
	expect 0 lockbench show regimes.jsonl --regime 40ns
	has "$out" 'taken at about 40ns for'
}

@test "no lock is blamed if none kept up on a busy machine" {
	card '{a: {tail: {behind: true, lost: 0.5}}, b: {tail: {behind: true, lost: 0.5}}}'
	scored a tail '.score == null and .figure == null and .mark == "unmeasured" and .disturbed == 1'
	expect 0 lockbench show r.jsonl
	has "$out" ' - !'
	has "$out" 'no sure answer'
	has "$out" 'too busy to score tail'
	lacks "$out" 'Collapsed'
	lacks "$out" ' C!'
	for locks in '{a: {tail: {behind: true, lost: 0.5}}, b: {}}' '{a: {tail: {behind: true}}, b: {tail: {behind: true}}}'; do
		card "$locks"
		has "$(lockbench show r.jsonl)" 'Collapsed: a'
	done
}

@test "the answers are said not to be for the user's own workload" {
	card '{a: {}, b: {}}'
	has "$(lockbench show r.jsonl)" 'not your workload'
	jq -c 'if .type == "run" then .scenarios[0].think_ns = 2000 else . end' r.jsonl >default.jsonl
	lacks "$(lockbench show default.jsonl)" 'not your workload'
	jq -c 'if .type == "run" then .scenarios[0].read_pct = 90 else . end' default.jsonl >reads.jsonl
	has "$(lockbench show reads.jsonl)" 'not your workload'
}

@test "a lock that only spins is not for an ordinary process, unless no sleeper is sound" {
	card "{spinner: {spins: true, $FAST}, sleeper: {}}"
	answers own_cpus spinner
	answers ordinary sleeper
	card '{spinner: {spins: true}, sleeper: {hog: {wait: 5e6}}}'
	answers ordinary spinner
	has "$err" 'no lock here is safe'
}

@test "an unfair lock is not the answer, and doesn't make a fair one a collapse" {
	card '{greedy: {contended: {ops: 200000, first: 0.99}, oversubscribed: {ops: 30000}}, fair: {}}'
	scored greedy contended '.score == 1 and .mark == "starves"'
	scored fair contended '.score < 0.1 and .mark == null'
	answers own_cpus fair
}

@test "a collapse that every lock has is still one" {
	card '{a: {oversubscribed: {ops: 80}}, b: {oversubscribed: {ops: 40}}}'
	scored a oversubscribed '.score == 1 and .mark == "collapses"'
	has "$err" 'no lock here is safe, since each collapses'
}

@test "a flaw that all locks share doesn't hide another" {
	card "{sleeper: {tail: {behind: true, lost: 0.5}}, fifo: {$FAST, tail: {behind: true, lost: 0.5}, oversubscribed: {ops: 400}}}"
	answers ordinary sleeper
}

@test "a lock that failed, or that missed a condition, is never an answer" {
	STATUS=1 card "{broken: {$FAST, tail: {fails: true}}, small: {$FAST, oversubscribed: {rounds: 0}}, plain: {}}"
	scored broken contended '.score == null and .mark == "failed"'
	scored small oversubscribed '.score == null and .mark == "unmeasured"'
	answers own_cpus small
	answers ordinary plain
}

@test "close locks are named together, and stalls or few rounds leave the answer open" {
	card '{a: {}, b: {contended: {ops: 7000}}, c: {contended: {ops: 2000}}}'
	answers ordinary 'a b'
	lacks "$err" 'no sure answer'
	card '{a: {}, b: {contended: {ops: 2000, lost: 0.8}}}'
	answers ordinary 'a b'
	has "$err" 'no sure answer, since the machine was busy'
	card '{a: {}, b: {contended: {ops: 2000}}}' 1
	answers ordinary 'a b'
	has "$err" 'Too few rounds'
}

@test "heavy CPU use is marked against a lock that does as well with less" {
	card '{a: {}, b: {stalled: {cpus: 1}}, c: {wakeups: {cpus: 1, ops: 2000}}}'
	scored a stalled '.mark == "heavy_cpu"'
	scored a wakeups '.mark == null'
}

@test "the report starts with the answers, and its heat map shows names as text" {
	card '{"a_<b>`x`@y": {}, slow: {contended: {ops: 1000}}}'
	expect 0 lockbench plot r.jsonl --metric scorecard -o -
	has "$out" 'a_&lt;b>`x`@y'
	expect 0 lockbench report r.jsonl -o -
	has "$(sed '/<h2>/q' <<<"$out")" 'get preempted: use a_&#60;b&#62;`x`@y.'
	has "$out" 'alt="Plot of scorecard"'
}

@test "a file without a scorecard says so" {
	refuses 'no scorecard' show "$SAMPLE" --scorecard
	refuses 'needs a run with --scorecard' plot "$SAMPLE" --metric scorecard
}

@test "an answer gives each named lock's lowest score, and says why the others are ruled out" {
	card '{a: {spins: true, stalled: {ops: 7000}, oversubscribed: {ops: 80}}, b: {spins: true, wakeups: {ops: 6000}},
	    c: {hog: {wait: 5e6}}, d: {contended: {ops: 1000}}}'
	answers own_cpus 'a b'
	local words
	words=$(tr -s ' \n' ' ' <<<"$err")
	matches "$words" '0.8. for a .stalled. and 0.7. for b .wakeups.'
	has "$words" 'share a CPU, a will collapse'
	has "$words" 'ruled out, because it collapses, only spins or starves a thread'
}

@test "a saved file of format version 3 opens whole" {
	local saved=$ROOT/tests/data/version-3.jsonl
	expect 0 lockbench show "$saved" --scorecard --format json
	holds 'length == 14 and all(.score > 0 and .cpus_used > 0 and .rounds > 0)'
	scored ticket oversubscribed '.mark == "collapses" and .threads == 16'
	answers ordinary futex
	expect 0 lockbench report "$saved" -o r.html
}

@test "a few more nanoseconds for each operation are no collapse" {
	card '{a: {uncontended: {ops: 5e6}}, b: {uncontended: {ops: 3e5}}, c: {uncontended: {ops: 2000}}}'
	scored b uncontended '.score < 0.1 and .mark == null'
	scored c uncontended '.mark == "collapses"'
}
