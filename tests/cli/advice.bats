#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
# CPU use, collapses, and what else a winner could hide.
load ../support/common

# made RATE [CPUS [SAMPLE [RUN]]]: r.jsonl, with spin and futex in two scenarios. The arguments are jq
# filters: the first three of a sample, and the last of the run.
made() {
	jq -nc "def rate: $1; def cpus: ${2:-.threads}; def sample: ${3:-.}; def run: ${4:-.};"'
	    ({type: "run", format: "lockbench", version: 2, source: "measured", locks: ["spin", "futex"], rounds: 4} | run),
	    (range(4) as $round | (0, 100) as $hold_ns | (1, 2, 16) as $threads | ("spin", "futex") as $lock |
	        {type: "sample", $round, block: ($hold_ns + $threads), $lock, workload: "counter", $hold_ns, think_ns: 0,
	            lines: 1, $threads, status: "ok", wall_ns: 16e9, may_sleep: ($lock == "futex")} |
	        (rate * 16 / $threads * (1 + $round / 1000) | floor) as $each |
	        .thread_ops = [range($threads) | $each] | .cpu_ns = cpus * .wall_ns | sample | .ops = (.thread_ops | add)),
	    {type: "end"}' >r.jsonl
}

# made_ab RATE [CPUS]: the same, from `ab futex spin`.
made_ab() {
	made "$1" "${2:-}" '.side = if .lock == "spin" then "after" else "before" end' \
		'.ab = {before: {name: "futex"}, after: {name: "spin"}, threshold_pct: 2}'
}

SPIN_LEADS='if .lock == "spin" then 1.1e6 else 1e6 end'
FUTEX_SLEEPS='if .lock == "futex" then 1 else .threads end'

@test "a sample's CPU time is that of its window, whatever the warm-up and however many threads share a CPU" {
	needs_linux
	expect 0 lockbench run --locks ticket,spin --workloads counter --hold 0 --think 0 --threads 1,8 \
		--cpus "$(first_cpu)" --oversubscribe --rounds 1 -o r.jsonl --format json
	holds 'all(.cpus_used > 0 and .cpus_used < 1.25)'
	samples_of r.jsonl
	holds 'all(.cpu_ns > 0)'
}

@test "samples say whether their lock may sleep" {
	expect 0 lockbench ab spin pthread-mutex --workloads counter --hold 0 --think 0 --threads 1 "${QUICK[@]}" -o r.jsonl
	samples_of r.jsonl
	holds 'all((.may_sleep == true) == (.lock == "pthread-mutex"))'
}

@test "every table has cpus_used" {
	made "$SPIN_LEADS" "$FUTEX_SLEEPS"
	expect 0 lockbench show r.jsonl --format json
	holds "all(.cpus_used == ($FUTEX_SLEEPS))"
	expect 0 lockbench plot r.jsonl --metric cpu -o p.gp
	matches "$(cat p.gp)" $'\n16 145[0-9][0-9]'
	mv r.jsonl before.jsonl
	made "$SPIN_LEADS" 0.5
	expect 0 lockbench compare before.jsonl r.jsonl --format json
	holds "all(.cpus_used == 0.5 and .cpus_used_before == ($FUTEX_SLEEPS))"
	for table in profile latency; do
		jq -c "select(.instrument | . == null or . == \"$table\") | if .ops then .cpu_ns = .wall_ns / 2 else . end" \
			"$ROOT/tests/data/version-1-explained.jsonl" >r.jsonl
		expect 0 lockbench show r.jsonl --$table --format json
		holds 'all((.cpus_used - 0.5 | fabs) < 1e-3)'
		expect 0 lockbench show r.jsonl
		same "$(grep -c '^lock .* CPUs$' <<<"$out")" 3
	done
	jq -c 'if .real_ns then .user_ns = 2 * .real_ns | .system_ns = .real_ns else . end' "$ROOT/tests/data/0.2.0/exec.jsonl" >r.jsonl
	expect 0 lockbench show r.jsonl --format json
	holds 'all(.cpus_used == 3)'
}

@test "an older file has it only if its windows took most of the time" {
	made 1e6 0 'del(.cpu_ns) | .real_ns = .wall_ns * (if .hold_ns == 0 then 1.1 else 2 end) | .user_ns = .real_ns * .threads | .system_ns = 0'
	expect 0 lockbench show r.jsonl --format json
	holds 'all(if .hold_ns == 0 then (.cpus_used / .threads - 1 | fabs) < 1e-3 else .cpus_used == null end)'
	expect 0 lockbench show "$ROOT/tests/data/0.2.0/simulate.jsonl" --format json
	holds 'all(has("cpus_used") and .cpus_used == null)'
}

@test "CPU time is a drawback only beside a rival that is nearly as fast" {
	made "$SPIN_LEADS" "$FUTEX_SLEEPS"
	expect 0 lockbench show r.jsonl --format json
	holds 'all(.drawback == if .lock == "spin" and .threads > 1 then "more CPU" else null end)'
	expect 0 lockbench show r.jsonl
	has "$out" 'of CPU time for each operation, against'
	made_ab 1e6 "$FUTEX_SLEEPS"
	expect 0 lockbench show r.jsonl --format json
	holds 'all(.verdict == "same" and .drawback == if .threads > 1 then "more CPU" else null end)'
	holds 'all(.cpus_used == .threads and .cpus_used_before == 1)'
	made_ab 'if .lock == "spin" then 1e6 else 2e6 end' "$FUTEX_SLEEPS"
	expect 0 lockbench show r.jsonl --format json
	holds 'all(.verdict == "slower" and .drawback == null)'
	made 'if .lock == "spin" then 2e6 else 1e6 end' "$FUTEX_SLEEPS"
	expect 0 lockbench show r.jsonl --format json
	holds 'all(.drawback == null)'
}

@test "the table fits 100 columns, with a long name and every drawback" {
	jq -c 'if .ops then .cpu_ns = .wall_ns * (if .lock == "spin" then 2 else 1 end) |
	    .lost_ns = 0 | del(.probe_before_ns, .probe_after_ns) | (.lock == "spin" and .threads == 2) as $greedy |
	    .ops = (.wall_ns / (if $greedy then 200 else 220 end) | floor) * 2 |
	    .thread_ops = (if $greedy then [.ops - 400, 400] else [range(.threads) as $_ | .ops / .threads] end) |
	    if .latency then .latency.max_ns = (if $greedy then 2e6 else 4e4 end) else . end else . end' \
		"$ROOT/tests/data/version-1-explained.jsonl" | sed 's/"ticket"/"pthread-adaptive"/g' >r.jsonl
	expect 0 lockbench show r.jsonl
	has "$out" 'unfair, waits, CPU'
	same "$(awk 'length > 100' <<<"$out")" ''
}

@test "a winner that only spins is said to be untried under preemption" {
	untried='No lock was tested under preemption'
	made "$SPIN_LEADS"
	for filter in . 'select(.hold_ns != 100)' 'del(.may_sleep)' 'if .source then .source = "simulated" else . end'; do
		jq -c "$filter" r.jsonl >edited.jsonl
		expect 0 lockbench show edited.jsonl
		has "$out" "$untried"
	done
	for filter in 'if .ops then .may_sleep = true else . end' 'if .threads == 16 then .oversubscribed = true else . end'; do
		jq -c "$filter" r.jsonl >edited.jsonl
		expect 0 lockbench show edited.jsonl
		lacks "$out" preemption
	done
	made_ab "$SPIN_LEADS"
	expect 0 lockbench show r.jsonl
	has "$out" "$untried"
	made 'if .lock == "spin" then 1e6 else 2e6 end'
	expect 0 lockbench show r.jsonl
	lacks "$out" preemption
}

@test "a collapse of oversubscribed threads says how many CPUs they had" {
	made 'if .lock == "spin" and .threads == 16 then 1e3 else 1e6 end' '' '.oversubscribed = (.threads > 2)' \
		'.edges = [{threads: 2, name: "oversubscribed"}]'
	expect 0 lockbench show r.jsonl
	has "$out" 'at 16 threads on 2 CPUs, against'
}

@test "a collapse is named, even if every lock has it" {
	for maker in made made_ab; do
		$maker 'if .threads == 16 then 75 else 1.27e6 end'
		expect 0 lockbench show r.jsonl
		has "$out" 'spin collapsed on counter'
		has "$out" 'futex collapsed on counter'
		has "$out" 'at 16 threads, against 1.27M at 2 threads'
	done
	made 'if .threads == 16 and .lock == "spin" then 75 else 1.27e6 end'
	jq -c 'select(.threads | . == null or . == 16)' r.jsonl >top.jsonl
	expect 0 lockbench show top.jsonl --format json
	holds 'all(.drawback == if .lock == "spin" then "collapses" else null end)'
	made 1.27e6
	expect 0 lockbench compare r.jsonl top.jsonl
	has "$out" 'spin collapsed after the change'
}

@test "the ordinary cost of handoffs is no collapse" {
	made 'if .threads == 1 or .lock == "futex" then 3e8 else 2e6 end'
	expect 0 lockbench show r.jsonl
	lacks "$out" collapsed
}

@test "a lock that starves a thread is not the best choice while another doesn't" {
	starve='.thread_ops |= [add] + (.[1:] | map(0))'
	made "$SPIN_LEADS" '' "if .lock == \"spin\" then $starve else . end"
	expect 0 lockbench show r.jsonl
	has "$out" 'futex is the best choice'
	has "$out" 'spin was faster, but'
	made "$SPIN_LEADS" '' "$starve"
	expect 0 lockbench show r.jsonl
	has "$out" 'spin is the best choice'
	has "$out" 'every lock collapsed or starved a thread'
}

@test "a winner whose writer gets far less than under a rival is marked" {
	for writes in 100000 1000000; do
		made 1e6 '' 'select(.threads == 2) | .writers = 1 | .shares_reads = true |
		    .thread_ops = (if .lock == "spin" then ['$writes', 3e6] else [1.3e6, 1e6] end | map(16 * .)) | .reads = .thread_ops[1]'
		expect 0 lockbench show r.jsonl --format json
		holds "all(.drawback == if .lock == \"spin\" and $writes == 1e5 then \"slows writers\" else null end)"
		mv r.jsonl $writes.jsonl
	done
	expect 0 lockbench show 100000.jsonl
	has "$out" 'a writer gets 100k operations a second, against 1.30M for futex'
}

@test "a collapse in a second scenario is named too" {
	made 'if .lock == "spin" and .threads == 16 then 100 + .hold_ns else 1e6 end'
	expect 0 lockbench show r.jsonl
	has "$(tr -s ' \n' ' ' <<<"$out")" 'It also collapsed on counter, hold 100 ns'
}

@test "the best choice counts a collapse from a thread count whose winner stalls hid" {
	made 'if .threads == 16 then 75 else 1.27e6 end' '' \
		'select(.threads > 1) | .thread_ns = .threads * .wall_ns | .lost_ns = if .threads == 2 then .wall_ns / 2 else 0 end'
	expect 0 lockbench show r.jsonl
	has "$out" 'Except where the machine was too busy'
	has "$out" 'every lock collapsed or starved a thread'
}
