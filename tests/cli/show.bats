#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

edited() {
	jq -c "$1" "$SAMPLE" >edited.jsonl
}

@test "the version 1 sample opens whole, with the figures that its samples give" {
	rate=$(jq -s 'map(select(.lock == "mcs" and .threads == 1) | .ops / .wall_ns * 1e9 | log) | add / length | exp' "$SAMPLE")
	expect 0 lockbench show "$SAMPLE" --format json --stats
	same "$err" ''
	holds "length == 4 and (.[1] | .lock == \"mcs\" and .rounds == 3 and (.ops_per_sec - $rate | fabs) < 1)"
	holds 'all(.min > 0 and .ci_low > 0 and .min <= .median and .median <= .max and .ci_low < .ops_per_sec and .real_s > 0)'
}

@test "CSV has the promised columns, and Markdown is a table" {
	expect 0 lockbench show "$SAMPLE" --format csv
	has "$out" 'lock,workload,threads,hold_ns,think_ns,lines,params,regime,source,status,rounds,ops_per_sec,ci_low,ci_high,'
	has "$out" ',fairness,'
	expect 0 lockbench show "$SAMPLE" --format markdown
	has "$out" $'**counter, hold 100 ns**\n\n| lock'
}

@test "CRLF, a BOM, blank lines, unknown keys and unknown records change nothing" {
	edited '. + {novel: [1]}, (select(.type == "run") | {type: "novel"})'
	{ printf '\357\273\277'; awk '{ printf "%s \r\n\r\n", $0 }' edited.jsonl; } >saved.jsonl
	alike "$(lockbench show saved.jsonl 2>&1)" "$(lockbench show "$SAMPLE")"
}

@test "foreign, damaged and later files are refused by file and line" {
	echo 'lock,ops' >foreign.csv
	refuses 'foreign.csv:1: not a lockbench results file' show foreign.csv
	: >empty
	refuses 'it is empty' show empty
	edited 'if .type == "run" then .version = 4 else . end'
	refuses 'edited.jsonl:1: the file has format version 4' show edited.jsonl
	sed '3s/"wall_ns"/"wall/' "$SAMPLE" >damaged.jsonl
	refuses 'damaged.jsonl:3: damaged' show damaged.jsonl
	edited 'if .ops then .ops += 1 else . end'
	refuses 'edited.jsonl:2: damaged: "thread_ops"' show edited.jsonl
	cat "$SAMPLE" "$SAMPLE" >two.jsonl
	refuses 'two.jsonl:15: a second run' show two.jsonl
	{ head -n 1 "$SAMPLE"; head -c 68000000 /dev/zero | tr '\0' x; } >long.jsonl
	refuses 'long.jsonl:2: the line is over the limit' show long.jsonl
	refuses 'cannot read absent' show absent
	refuses 'cannot read .' show .
}

@test "a starved sample gives null, never nan" {
	edited 'if .ops then .ops = 0 | .thread_ops |= map(0) | .owner_changes = 0 else . end'
	expect 0 lockbench show edited.jsonl --format json --stats
	holds 'all(.ops_per_sec == 0 and .ci_low == null and .fairness == null and .handoffs == null)'
	lacks "$(lockbench show edited.jsonl --stats)" nan
}

@test "a label stays text in a spreadsheet" {
	edited 'if .type == "run" then .label = "=1+1,\"x\"" else . end'
	expect 0 lockbench show edited.jsonl --format csv
	has "$out" ",\"'=1+1,\"\"x\"\"\""
}

@test "a quota below the thread count is a warning" {
	edited 'if .type == "run" then .machine.cpu_quota = 1.5 else . end'
	expect 0 lockbench show edited.jsonl
	has "$err" 'quota of 1.5 CPUs'
	has "$out" 'Warning: a cgroup quota of 1.5 CPUs'
}

@test "a locale with decimal commas changes nothing" {
	localedef -i de_DE -f UTF-8 "$PWD/de_DE.UTF-8" 2>/dev/null || skip 'cannot make a German locale'
	german=(env LOCPATH="$PWD" LC_ALL=de_DE.UTF-8)
	same "$("${german[@]}" printf %.1f 1)" 1,0
	alike "$("${german[@]}" lockbench show "$SAMPLE" --format csv)" "$(lockbench show "$SAMPLE" --format csv)"
	"${german[@]}" lockbench plot "$SAMPLE" -o german.svg
	lockbench plot "$SAMPLE" -o plain.svg
	cmp german.svg plain.svg
}

@test "deleted samples are noticed" {
	sed '3,4d; $s/}/,"samples":12}/' "$SAMPLE" >thinned.jsonl
	expect 0 lockbench show thinned.jsonl
	has "$err" 'it has 10 samples, but the run wrote 12'
}

@test "a suspension, one thread's stall or a stray probe sets its pair aside" {
	for fault in '.suspended = true' '.lost_ns = .wall_ns / 10' '.probe_after_ns = 220'; do
		edited "if .round == 1 and .threads == 2 and .lock == \"mcs\" then $fault else . end"
		expect 0 lockbench show edited.jsonl --format json
		holds 'map(select(.threads == 2).rounds) == [2, 2]'
	done
}

@test "a lock that is far behind in too few rounds is unclear, and so is the leader" {
	edited 'select((.round // 0) < 2) | if .lock == "mcs" then .wall_ns *= 10 + 990 * .round else . end'
	expect 0 lockbench show edited.jsonl --format json
	holds 'all(.standing == "unclear" and .rounds == 2) and (map(.ratio_to_best) | min | . > 0 and . < 0.1)'
}

@test "one round ranks nothing, and a handful of operations gives no fairness" {
	edited 'select((.round // 0) == 0) | if .threads == 2 then .ops = 1 | .thread_ops = [1, 0] else . end'
	expect 0 lockbench show edited.jsonl --format json
	holds 'all(.standing == "unclear" and (.fairness == null) == (.threads == 2))'
	has "$err" 'very rough figures'
}

@test "disturbed blocks that had to be used aren't counted as none" {
	edited 'if .ops then .suspended = true else . end'
	expect 0 lockbench show edited.jsonl
	has "$out" '12 samples. 12 were disturbed, and the figures include 12 of those.'
	has "$out" 'figures come from disturbed samples'
}
