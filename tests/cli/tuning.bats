#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

# made LOCKS: r.jsonl, with 8 rounds at 1 and 2 threads. Each lock is [name, ops, noise, the lesser
# thread's share, longest wait or null], and at 1 thread the first is the fastest by far.
made() {
	jq -c --argjson locks "$1" 'select(.type == "run") | (.locks = ($locks | map(.[0])) | del(.scenarios)),
	    ([range(8) as $round | (1, 2) as $threads | $locks[] as [$lock, $rate, $noise, $share, $wait] |
	        (if $threads == 2 then $rate * (1 + $noise * ($round % 2 * 2 - 1)) | round
	            elif $lock == $locks[0][0] then 90000 else 50000 end + $round) as $ops |
	        {type: "sample", round: $round, block: (4 * $round + $threads), lock: $lock, workload: "counter", hold_ns: 0,
	            think_ns: 0, lines: 1, threads: $threads, pinned: true, status: "ok", ops: $ops, wall_ns: 5e6,
	            thread_ops: (if $threads == 1 then [$ops] else ($ops * $share | round) | [., $ops - .] end)} |
	        ., (select($wait) | .block += 2 | .instrument = "latency" |
	            .latency = {waits: [[100, $ops]], max_ns: $wait, longest_run: 1, clock_cost_ns: 20, clock_step_ns: 1})] |
	    .[], {type: "end", samples: length})' "$SAMPLE" >r.jsonl
}

CAPS='["./my.h:CAP=1", 10000, 0, 0.5, 2e3], ["./my.h:CAP=64", 20000, 0, 0.02, 2e6],
    ["./my.h:CAP=16", 19800, 0, 0.5, 3e4], ["./my.h:CAP=4", 19000, 0.2, 0.5, 3e3]'

# values NAME: those of an array in p.gp.
values() {
	sed -n "s/^$1\[[0-9]*\] = //p" p.gp | xargs
}

@test "the summary and the report say which values contend, and what they cost" {
	made "[$CAPS]"
	expect 0 lockbench report r.jsonl
	expect 0 lockbench show r.jsonl
	for text in "$out" "$(sed "s/&#39;/'/g" r.html)"; do
		has "$text" "On counter at 2 threads, ./my.h ran fastest with CAP=64; CAP=16 tied with that; CAP=4 may be as good"
		has "$text" 'With CAP=64 fairness is 0.52, against 1.00 with CAP=1.'
		has "$text" 'With CAP=64,16 the longest wait in a sample is typically 2ms and 30us, against 2us with CAP=1.'
		has "$text" 'At 1 thread another value is faster.'
		has "$text" 'A tie means within 5%'
		lacks "$text" 'On counter:'
	done
	has "$(cat r.html)" 'Plot of tradeoff'
}

@test "values are held against each other, even if another lock beats them all" {
	made '[["./my.h:CAP=4", 20000, 0, 0.5], ["./my.h:CAP=1", 10000, 0, 0.5], ["mcs", 40000, 0, 0.5]]'
	expect 0 lockbench show r.jsonl
	has "$out" 'mcs won at 2 threads'
	has "$out" './my.h is clearly fastest with CAP=4. No other value is much fairer. To compare waits too, add --latency.'
	lacks "$out" 'another value is faster'
}

@test "a value is no surer to be fastest than the table says" {
	local values='["./my.h:CAP=4", 20000, 0, 0.5], ["./my.h:CAP=1", 19000, 0.045, 0.5]'
	made "[$values]"
	expect 0 lockbench show r.jsonl
	has "$out" './my.h is clearly fastest with CAP=4.'
	made "[$values"', ["mcs", 5000, 0, 0.5], ["clh", 5000, 0, 0.5], ["tas", 5000, 0, 0.5]]'
	expect 0 lockbench show r.jsonl
	has "$out" 'no clear winner'
	has "$out" "./my.h ran fastest with CAP=4; CAP=1 may be as good"
}

@test "a macro's plot has three quantities by rising value, and other locks are level" {
	made "[$CAPS, [\"mcs\", 15000, 0, 0.5, 5e3], [\"./my.h\", 12000, 0, 0.5, 5e3]]"
	expect 0 lockbench plot r.jsonl --x CAP -o p.gp
	same "$(values lock_name)" 'my mcs my (default)'
	same "$(values tick_label)" '1 4 16 64 1 4 16 64 1 4 16 64'
	same "$(values series_is_level)" '0 1 1 0 1 1 0 1 1'
	has "$(cat p.gp)" '1 2000 2000 2000 0 4 3000 3000 3000 0 16 30000 30000 30000 0 64 2e+06 2e+06 2e+06 0 1 5000 5000 5000 0 64 5000 5000 5000 0'
	expect 0 lockbench plot r.jsonl --x CAP -o p.svg
	for text in '>CAP<' 'operations per second' fairness 'longest wait' '>1ms<'; do
		has "$(cat p.svg)" "$text"
	done
	expect 0 lockbench plot r.jsonl --x CAP --metric ops -o p.gp --force
	same "$(values panel_title)" 'counter, 1 thread counter, 2 threads'
	expect 0 lockbench plot r.jsonl -o threads.gp
	has "$err" 'add --x CAP to plot'
	refuses "did you mean 'CAP'" plot r.jsonl --x CPA
}

@test "with two macros each value of the other has a line, and values need not be numbers" {
	made '[["a.h:N=0x10:HOW=7%d", 100, 0, 0.5], ["a.h:N=0x10:HOW=`id`", 200, 0, 0.5],
	    ["a.h:N=2u:HOW=7%d", 300, 0, 0.5], ["a.h:N=2u:HOW=`id`", 400, 0, 0.5]]'
	expect 0 lockbench show r.jsonl
	has "$out" 'a.h is clearly fastest with N=2u:HOW=`id`.'
	expect 0 lockbench plot r.jsonl --x N -o p.gp
	same "$(values tick_x)" '2 16 2 16'
	expect 0 lockbench plot r.jsonl --x HOW -o p.svg
	for text in '>a:N=0x10<' '>a:N=2u<' '>7%d<' '>`id`<' 'needs a run with --latency'; do
		has "$(cat p.svg)" "$text"
	done
}

@test "run and simulate tune in one command, and the model names no sure winner" {
	expect 0 lockbench run "${QUICK[@]}" --locks ticket-backoff --define LB_TICKET_BACKOFF_TURN_NS=10,100 \
		--workloads counter --threads 1 --latency --plot -o r.jsonl
	# On a busy machine, stalls would leave it undecided.
	expect 0 lockbench show <(jq -c 'del(.lost_ns, .worst_lost_ns)' r.jsonl)
	has "$out" 'fastest with LB_TICKET_BACKOFF_TURN_NS='
	has "$(cat r.svg)" '>LB_TICKET_BACKOFF_TURN_NS<'
	has "$(cat r.svg)" '>longest wait'
	expect 0 lockbench simulate --machine graviton2 --locks ticket-backoff --define LB_TICKET_BACKOFF_TURN_NS=50,51,5000 \
		--workloads counter --threads 4 --rounds 2 --plot -o s.jsonl
	has "$out" '(simulated), ticket-backoff ran fastest with LB_TICKET_BACKOFF_TURN_NS=5'
	has "$out" "may be as good (the gap is within the model's error)"
	lacks "$out" clearly
	has "$(cat s.svg)" '>LB_TICKET_BACKOFF_TURN_NS<'
}
