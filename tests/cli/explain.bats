#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

EXPLAINED=$ROOT/tests/data/version-1-explained.jsonl

# The docs' workload as bank.h, edited by sed.
bank() {
	awk '/^#define WORKLOAD_HAS_CHECK/ { on = 1 } /^```/ { on = 0 } on' "$ROOT/docs/extending.md" | sed "${1:-}" >bank.h
}

witness() {
	expect 1 lockbench run --locks ticket --workloads bank.h --threads 1 --witness "${QUICK[@]}"
}

@test "the docs' workload runs, with a shipped lock and with one's own" {
	bank
	cp "$ROOT/locks/mcs.h" .
	expect 0 lockbench run --locks spin,mcs.h --workloads bank.h --linkage inline,call --threads 1 --witness --profile \
		"${QUICK[@]}" --format json
	holds 'length == 12 and (map(.part) | unique == ["current", "outside locks", "savings"])'
}

@test "a disturbed profile is used, under a warning, if only other instruments' samples are clean" {
	jq -c 'if .type == "sample" then .lost_ns = (if .instrument == "profile" then .thread_ns else 0 end) | .worst_lost_ns = 0 else . end' \
		"$EXPLAINED" >r.jsonl
	expect 0 lockbench show r.jsonl --profile --format json
	holds 'length > 0 and all(.hold_share | . >= 0 and . <= 1)'
	has "$err" 'come from disturbed samples'
	lacks "$err" 'undisturbed; use more --rounds'
}

@test "a leaky lock breaks each workload's invariants" {
	for options in "--workloads table --param buckets=1 --locks $FAULTY/leaky.h" "--workloads build --param faults=0 --locks $FAULTY/leaky.h"; do
		# shellcheck disable=SC2086
		expect 1 lockbench run $options --hold 20us --threads 4 --oversubscribe --rounds 3
		has "$out" 'broke mutual exclusion'
	done
}

@test "a workload's own failure costs only its cells" {
	bank 's/== ops;/== ops + 1;/'
	expect 1 lockbench run --locks ticket --workloads bank.h,empty --threads 1 "${QUICK[@]}" --format json
	holds 'map(.status) == ["failed", "ok"]'
}

@test "bad settings are refused" {
	refuses "did you mean 'faults'" run --workloads build --param fault=1
	refuses '--param nested: ' run --workloads build --param nested=2
	refuses 'name=value' run --workloads build --param 7
	refuses 'no effect' run --workloads counter --page-lock mcs
	refuses "can't guard" run --workloads build --page-lock none
	refuses 'holds one table' run --profile --latency --format csv
	has "$(lockbench list workloads)" 'compute=20us'
}

@test "the witness finds a reversal with both places, on one thread" {
	bank 's/^	return false;/lock_acquire(turn, bank->to); lock_acquire(turn, bank->from); return false;/'
	witness
	has "$(tr -s ' \n' ' ' <<<"$out")" 'reversal: savings (bank.h:22) before current (bank.h:23); current (bank.h:28) before savings (bank.h:28)'
}

@test "the witness finds a cycle of three" {
	pair() { echo "lock_acquire(turn, bank->$1); lock_acquire(turn, bank->$2); lock_release(turn, bank->$1); lock_release(turn, bank->$2);"; }
	bank "s/\*balances; }/*balances; struct work_lock loan; }/; s/work_line, 2)}/work_line, 2), work_new_lock(setup, \"loan\")}/
	    s/bank->balances}/bank->balances, work_join(setup, bank->loan)}/; s/^	return false;/$(pair to loan) $(pair loan from) return false;/"
	witness
	same "$(tr -s ' \n' ' ' <<<"$out" | grep -o ' before ' | wc -l | tr -d ' ')" 3
}

@test "the witness finds recursion, and the release of a lock not held" {
	bank 's/lock_acquire(turn, bank->to)/lock_acquire(turn, bank->from)/'
	witness
	has "$out" 'recursion: savings'
	bank '/lock_acquire(turn, bank->to)/d'
	witness
	has "$out" 'not held: current'
	bank '/lock_release(turn, bank->to)/d'
	witness
	has "$out" 'ended holding current'
}

@test "a starved thread brings no warm-up into the latencies or the profile" {
	for lock in spin tas; do
		expect 0 lockbench simulate --machine xeon-8275cl --locks $lock --workloads empty --threads 26 --rounds 2 \
			--latency --profile -o r.jsonl --force
		samples_of r.jsonl
		holds 'map(select(.instrument)) | length == 4 and any(.thread_ops | min == 0) and
		    all((.profile.locks[0].acquisitions // (.latency.waits | map(.[1]) | add)) - .ops | fabs <= 26)'
	done
}

@test "an oversubscribed profile bounds no gain, and samples that gave none are counted" {
	jq -c 'if .type == "sample" then .oversubscribed = true else . end |
	    if .latency then del(.latency) | .snapshot = true else . end' "$ROOT/tests/data/version-1-explained.jsonl" >r.jsonl
	expect 0 lockbench show r.jsonl --profile --format json
	holds 'length > 0 and all(.most_gain == null)'
	has "$err" 'ended with threads still queueing'
}

@test "a profile's counts are exact, and its shares add up" {
	expect 0 lockbench run --locks ticket --workloads build --param sleeping=0 --threads 1 --profile "${QUICK[@]}" --format json
	holds 'map(.part) == ["big lock", "page lock", "outside locks"] and .[1].acquisitions == 8 * .[0].acquisitions'
	holds '.[0].waited_share == 0 and (map(.wait_share + .hold_share) | add - 1 | fabs) < 0.001'
	holds 'all(.cycles_per_op != 0)'
}

@test "known times give the right shares, bottleneck and gain" {
	jq -c 'if .profile then .profile = {thread_ns: 1000, outside_ns: 450, locks: [
	    {name: "a", count: 1, acquisitions: 10, waited: 1, wait_ns: 50, hold_ns: 200},
	    {name: "b", count: 1, acquisitions: 10, waited: 5, wait_ns: 200, hold_ns: 100}]} else . end' "$EXPLAINED" >known.jsonl
	expect 0 lockbench show known.jsonl --profile --format json
	holds '.[1] | [.part, .waited_share, .wait_share, .hold_share, .bottleneck, .most_gain] == ["b", 0.5, 0.2, 0.1, 1, 0.25]'
	has "$(lockbench show known.jsonl)" 'not available'
	jq -c 'if .profile then .profile.clock_cost_ns = 15 else . end' known.jsonl >distorted.jsonl
	expect 0 lockbench show distorted.jsonl --profile --format json
	holds 'all(.most_gain == null) and .[0].wait_share == 0'
}

@test "known waits give the right percentiles" {
	jq -c 'if .latency then .latency += {waits: [[100, 9800], [5000, 185], [70000, 15]], max_ns: 70100} else . end' "$EXPLAINED" >known.jsonl
	expect 0 lockbench show known.jsonl --latency --format json
	holds 'all([.p50_ns / 100, .p99_ns / 5000, .p999_ns / 70000, .max_ns / 70100] | all(. > 0.99 and . < 1.01))'
}

@test "instrumented samples never count toward ops/s" {
	jq -c 'select(.instrument | not)' "$EXPLAINED" >plain.jsonl
	alike "$(lockbench show plain.jsonl --format csv 2>/dev/null)" "$(lockbench show "$EXPLAINED" --format csv)"
}

@test "ab shows each side's profile" {
	expect 0 lockbench ab ticket mcs --workloads build --threads 1 --profile "${QUICK[@]}" -o r.jsonl
	has "$out" 'before: ticket  big lock'
	has "$out" 'after: mcs'
	expect 0 lockbench plot r.jsonl --metric profile
	has "$(cat r-profile.svg)" 'waiting for page lock'
}

@test "every metric is drawn, or says what it needs" {
	for metric in profile latency percentiles fairness cpu; do
		expect 0 lockbench plot "$EXPLAINED" --metric $metric -o $metric.svg
	done
	refuses 'needs a run with --latency' plot "$SAMPLE" --metric percentiles -o p.svg
}

@test "a report leads with its conclusions, stands alone, and keeps text as text" {
	jq -c 'if .type == "run" then .label = "<script>&" else . end' "$EXPLAINED" >r.jsonl
	expect 0 lockbench report r.jsonl "$ROOT/tests/data/version-1-ab.jsonl" -o r.html
	page=$(cat r.html)
	has "${page%%<h2>*}" ' inconclusive.'
	for part in '&#60;script&#62;&#38;' '<h3>Profile' '<h3>Latency' 'AMD EPYC' '--latency --rounds'; do
		has "$page" "$part"
	done
	lacks "$page" '<script'
	same "$(grep -o ' src="[a-z]*' r.html | sort | uniq -c | tr -s ' ')" ' 7 src="data'
	refuses 'add --force' report r.jsonl -o r.html
}
