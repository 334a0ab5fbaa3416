#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

AB_SAMPLE=$ROOT/tests/data/version-1-ab.jsonl

# The sample, with each window's rate set by a jq expression.
with_rates() {
	jq -c "if .ops then .ops = (($1) / 1e3 | round) * .threads | .wall_ns = 1e6 * .threads | .lost_ns = 0 | .worst_lost_ns = 0 |
	    .thread_ops = [range(.threads) as \$_ | .ops / .threads] else . end" "$AB_SAMPLE" >ab.jsonl
}

@test "two locks run in pairs, in both orders, and show prints the verdicts again" {
	expect 0 lockbench ab ticket mcs --workloads counter --linkage inline,call --threads 1 --rounds 8 --duration 2ms \
		--threshold 7% -o r.jsonl
	alike "$(lockbench show r.jsonl)" "$out"
	has "$out" 'within 7%'
	has "$out" 'linkage=call'
	samples_of r.jsonl
	holds 'group_by([.round, .block]) | map(map(.side + " " + .lock)) | unique ==
	    [["after mcs", "before ticket"], ["before ticket", "after mcs"]]'
}

@test "two programs are compared lock by lock" {
	expect 0 lockbench ab "$BUILD/lockbench" "$BUILD/lockbench" --locks spin,mcs --workloads empty --threads 1 \
		"${QUICK[@]}" -o r.jsonl --format json
	holds 'map(.lock) == ["spin", "mcs"] and all(.change_pct != null)'
	out=$(head -n 1 r.jsonl)
	holds '.ab.after.build.compiler != null'
	expect 0 lockbench ab spin "$BUILD/lockbench" --workloads empty --threads 1 "${QUICK[@]}" --format json
	holds 'map(.lock) == ["spin"]'
}

@test "a side that fails gets no verdict" {
	expect 1 lockbench ab spin "$FAULTY/crashing.h" --workloads empty --threads 1 "${QUICK[@]}"
	has "$out" 'FAILED:'
	lacks "$out" 'faster'
}

@test "a program of release 0.1.0 is refused before anything is measured" {
	cat >old <<-'EOF'
		#!/bin/sh
		read -r greeting <&3
		echo '{"protocol":1,"build":{"version":"0.1.0"},"locks":["ticket"],"workloads":["counter"]}' >&3
	EOF
	chmod +x old
	refuses './old is too old' ab ./old ticket --workloads counter -o r.jsonl
	[ ! -e r.jsonl ]
	sed 's/0\.1\.0/0.2.0/' old >newer
	chmod +x newer
	expect 0 lockbench ab ./newer ticket --workloads counter --dry-run
}

@test "bad sides and budgets are refused" {
	refuses "did you mean 'mcs'" ab ticket msc
	refuses 'no such file' ab ./absent ticket
	refuses 'not a lockbench program' ab "$(type -P true)" ticket
	refuses "use 'lockbench compare'" ab "$SAMPLE" "$SAMPLE"
	refuses "lockbench: unknown lock 'leaky'" ab "$BUILD/lockbench" "$BUILD/lockbench" --locks leaky
	refuses 'a side names the lock' ab ticket mcs --locks spin
	refuses 'too small' ab ticket mcs --budget 1ms
	refuses 'not a percentage' ab ticket mcs --threshold -1
	same "$(ls)" ''
}

@test "the plan fits the budget" {
	expect 0 lockbench ab ticket mcs --dry-run --budget 30s --topology 'core:8 pu:1' --format json
	holds 'map(.seconds) | add | . > 25 and . <= 30'
}

@test "verdicts, the gate and the summary follow the samples" {
	with_rates 'if .side == "before" then 1e7 elif .threads == 1 then 9e6 + .round * 1e3 else 1.1e7 + .round * 1e3 end'
	expect 0 lockbench show ab.jsonl --format csv
	has "$out" 'name,unit,before,after,change_pct,ci_low_pct,ci_high_pct,verdict,lock,workload,threads,'
	expect 1 lockbench show ab.jsonl --fail-if-slower 5%
	has "$out" 'side is faster in 1 row and slower in 1 row.'
	has "$out" 'The answer differs by thread count.'
	same "$(awk 'length > 72' <<<"$out")" ''
	expect 0 lockbench show ab.jsonl --fail-if-slower 11%
}

@test "a gate that could judge nothing is exit 2, and one that left rows open says so" {
	jq -c 'select((.round // 0) == 0)' "$AB_SAMPLE" >one.jsonl
	expect 2 lockbench show one.jsonl --fail-if-slower 5%
	has "$err" 'nothing to judge'
	with_rates 'if .side == "before" then 1e7 else 1e7 + (.round - 1) * 5e5 end'
	expect 0 lockbench show ab.jsonl --fail-if-slower 5%
	has "$err" 'but 2 of 2 may be'
}

@test "an inconclusive row says what budget would decide" {
	with_rates 'if .side == "before" then 1e7 else 1e7 + (.round - 1) * 5e5 end'
	expect 0 lockbench show ab.jsonl
	has "$out" '2 rows are inconclusive'
	has "$out" 'would decide the inconclusive rows'
}

@test "no budget is advised for disturbed rows, nor for any row of a mostly disturbed run" {
	with_rates 'if .side == "before" then 1e7 else 1e7 + (.round - 1) * 5e5 end'
	jq -c 'if .ops and .threads == 2 then .lost_ns = .wall_ns / 2 else . end' ab.jsonl >half.jsonl
	expect 0 lockbench show half.jsonl
	has "$out" 'would decide some of the inconclusive rows'
	jq -c 'if .ops and .round == 0 then .lost_ns = .wall_ns / 2 else . end' half.jsonl >most.jsonl
	jq -c 'if .ops then .suspended = true else . end' ab.jsonl >all.jsonl
	for file in most.jsonl all.jsonl; do
		expect 0 lockbench show "$file"
		has "$out" 'are inconclusive'
		lacks "$out" 'to decide'
		lacks "$out" 'would decide'
		expect 0 lockbench show "$file" --format json
		holds 'all(.budget_s == null)'
	done
}

@test "a run says if its budget ended it early" {
	lacks "$(lockbench show "$AB_SAMPLE")" 'ran out'
	jq -c 'if .type == "run" then .rounds = 20 else . end' "$AB_SAMPLE" >r.jsonl
	has "$(lockbench show r.jsonl)" '3 rounds of the planned 20 (--budget ran out)'
	sed '$d' r.jsonl >cut.jsonl
	lacks "$(lockbench show cut.jsonl)" 'ran out'
}

@test "rows that a failure left with neither side are missing" {
	jq -c 'if .type == "sample" then select(.side == "after" and .round == 0) | .status = "failed" | .failure = "hung" else . end' \
		"$AB_SAMPLE" >ab.jsonl
	expect 1 lockbench show ab.jsonl --format json
	holds 'length > 0 and all(.verdict == "missing")'
}

@test "a results file that is named like a table gets a warning" {
	expect 0 lockbench ab ticket mcs --workloads empty --threads 1 "${QUICK[@]}" -o out.csv
	has "$err" 'out.csv will hold the samples, as JSON Lines'
}

@test "changes are plotted, but not together with a run" {
	expect 0 lockbench plot "$AB_SAMPLE" -o ab.svg
	has "$(cat ab.svg)" 'From ticket to mcs'
	refuses 'plot them apart' plot "$AB_SAMPLE" "$SAMPLE" -o both.svg
}
