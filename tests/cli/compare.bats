#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031,SC1003
load ../support/common

IMPORTS=$ROOT/tests/data/imports

compare() {
	expect 0 lockbench compare "$@" --format json
}

numbers() {
	printf '%s\n' "${@:2}" >"$1"
}

@test "every style of time gives the same figures, and a cold run is kept apart" {
	for style in bash posix bsd gnu zsh; do
		compare "$IMPORTS/ksh.txt" "$IMPORTS/$style.txt"
		holds 'map(.name) == ["real", "user", "system"] and all(.change_pct | fabs < 1e-9)'
		holds '.[0] | (.before - 62.4947 | fabs) < 0.001 and .cold_before == 59 and .better == "lower"'
	done
	has "$(lockbench compare "$IMPORTS/ksh.txt" "$IMPORTS/bash.txt")" 'real 59s and none'
}

@test "times pasted from a mail read like clean ones" {
	wanted=$(lockbench compare "$IMPORTS/ksh.txt" "$IMPORTS/bash.txt" --format csv 2>/dev/null)
	{ printf '\357\273\277On Monday, with 8 user threads:\r\n> >\r\n'; awk '{ printf "> > %s\r\n", $0 }' "$IMPORTS/ksh.txt"; } >quoted
	sed 's/user  */user\'$'\n/; s/ (cold)/\\'$'\n(cold)/' "$IMPORTS/ksh.txt" >wrapped
	tr . , <"$IMPORTS/ksh.txt" >commas
	sed -E 's/ (user|system)/\'$'\n''> \1/' "$IMPORTS/ksh.txt" >labels-wrapped
	sed -E 's/([0-9]m)/\1 /g; s/(real|user)/\1,/g; s/cold/cold cache/' "$IMPORTS/ksh.txt" >spaced
	{ cat "$IMPORTS/ksh.txt"; echo 'mean: 1m02.50s real 2m04.25s user 0m08.00s system'; } >summed
	for file in quoted wrapped commas labels-wrapped spaced summed; do
		alike "$(lockbench compare $file "$IMPORTS/bash.txt" --format csv 2>/dev/null)" "$wanted"
	done
}

@test "a damaged, unfinished or failed run is refused by line" {
	sed '2s/1m01/1x01/' "$IMPORTS/ksh.txt" >damaged
	refuses "damaged:2: '1x01.50s' is not a time" compare damaged damaged
	sed '$d' "$IMPORTS/posix.txt" >short
	refuses 'short:7: this run' compare short short
	{ echo 'Command exited with non-zero status 2'; head -n 2 "$IMPORTS/gnu.txt"; } >failed
	refuses 'failed:1: this run failed' compare failed failed
	echo '1,234 real 60.00 user 10.00 sys' >comma
	refuses 'comma:1: a comma here is ambiguous' compare comma comma
	sed '2s/$/\'$'\n(cold)/' "$IMPORTS/bsd.txt" >cold
	refuses 'cold:3: (cold) could mean' compare cold cold
	jq '.results[0].exit_codes[1] = 1' "$IMPORTS/hyperfine.json" >failed.json
	refuses "run 2 of 'make' failed" compare failed.json failed.json
}

@test "one run a side gives the change, and the reason for no verdict" {
	compare <(echo 2305501) <(echo 5891611)
	holds '.[0] | (.change_pct * 10 | round) == 1555 and .verdict == "inconclusive" and .ci_low_pct == null'
	holds '.[0].reason | contains("fewer than 3")'
	has "$err" 'Higher is taken as better'
	has "$err" 'lockbench ab'
}

@test "the direction can be set, equal runs still differ, and the gate trips" {
	numbers a 10 10 10
	numbers b 12 12 12
	compare a b
	holds '.[0].verdict == "faster"'
	expect 1 lockbench compare a b --lower-is-better --fail-if-slower 15%
	has "$out" 'Lower is taken as better'
	expect 0 lockbench compare a b --lower-is-better --fail-if-slower 25%
	compare a b --threshold 30
	holds '.[0].verdict == "same"'
}

@test "numbers as people write them read alike, unless ambiguous" {
	numbers grouped 'ops per second' '1,200.5' '"1,210.5"' '> 1,190.5 # last'
	numbers german '1.200,5' '1210,5;' "1'190,5"
	numbers science 1.2005e3 +1210.5 11905E-1
	numbers logged $'[14:05:10] 1\302\240200.5' '2026-02-01T14:05:11Z 1210.5' '| 1190.5'
	for file in grouped german science logged; do
		compare "$IMPORTS/numbers.txt" $file
		holds '.[0].change_pct | fabs < 1e-9'
	done
	for case in '1,234:is ambiguous' '12 ms:is not a number' 'nan:is not a number' '-3:is negative' '1 200:is not a number'; do
		numbers bad 1200 "${case%:*}"
		refuses "bad:2: '${case%:*}' ${case#*:}" compare bad bad
	done
	numbers thousands 998 1.002 1.010
	refuses 'its points could mark thousands' compare thousands thousands
	numbers groups '# old' 1 2 '# new' 5 6
	compare groups groups
	holds 'map(.name) == ["old, value", "new, value"]'
	numbers columns run,value 1,50 2,51
	refuses 'two columns' compare columns columns
	numbers columns 1,50 2,51 3,52
	refuses 'two columns' compare columns columns
	numbers first '1050 ops/sec' 1060
	refuses 'first:1:' compare first first
}

@test "a missing number is named, and starts no section" {
	for cell in '#DIV/0!' '#N/A' n/a; do
		numbers gaps ops "$cell" 1200 1210 "$cell" 1190 1200
		compare gaps gaps
		holds 'map(.name) == ["value"]'
		has "$err" "gaps:2: '$cell' is no number"
	done
}

@test "times too short for their clock give no false verdict" {
	numbers a 'real 0.01' 'user 0.00' 'real 0.01' 'user 0.00' 'real 0.01' 'user 0.00'
	sed 's/0.01/0.02/' a >b
	compare a b
	holds 'all(.verdict == "inconclusive")'
}

@test "a pytest-benchmark file is one run, in a list or a folder" {
	mkdir old
	for run in old/1:228.6 old/2:231.0 new1:224.3 new2:339.5; do
		jq ".benchmarks[0].stats.median = ${run#*:}e-6" "$IMPORTS/pytest.json" >"${run%:*}"
	done
	touch old/plot.png
	compare old new1,new2
	holds 'length == 1 and .[0].verdict == "inconclusive" and .[0].change_pct > 19'
	refuses 'given twice' compare old new1,new1
	cp new1 twin
	expect 0 lockbench compare old new1,twin
	has "$err" 'twin is a copy'
}

@test "hyperfine's commands match by name, and one on each side always" {
	jq '.results[0] |= (.command = "ninja" | .times |= map(. / 2))' "$IMPORTS/hyperfine.json" >new.json
	compare "$IMPORTS/hyperfine.json" new.json
	holds '.[0] | .verdict == "faster" and .change_pct == -50 and .name == "make vs ninja"'
	compare "$IMPORTS/hyperfine.json,new.json" new.json
	holds 'map(.verdict) == ["missing", "inconclusive"]'
}

@test "what can't be compared is refused" {
	refuses "can't be compared" compare "$IMPORTS/ksh.txt" "$IMPORTS/numbers.txt"
	refuses 'comparison already' compare "$SAMPLE" "$ROOT/tests/data/version-1-ab.jsonl"
	echo 'just words' >words
	refuses 'holds nothing that we can read' compare words words
	printf '\n{"results": [\n' >cut.json
	refuses 'cut.json:3: damaged JSON' compare cut.json cut.json
	dd if=/dev/null of=huge bs=1048576 seek=1025 2>/dev/null
	refuses 'over the limit of 1 GiB' compare huge huge
}

scaled() {
	jq -c "if .ops then .thread_ops |= map(. * $1 | round) | .ops = (.thread_ops | add) else . end | ${2:-.}" "$SAMPLE"
}

@test "our own runs may drift by a fifth, but not double" {
	compare "$SAMPLE" <(scaled 1.2)
	holds 'length == 4 and all(.verdict == "inconclusive")'
	compare "$SAMPLE" <(scaled 2)
	holds 'all(.verdict == "faster")'
}

@test "a comparison of our own runs explains the terms that it uses" {
	expect 0 lockbench compare "$SAMPLE" "$SAMPLE"
	has "$out" 'Hold is time inside the lock.'
	lacks "$out" 'Think is'
	lacks "$out" 'Fairness is'
}

@test "one run a side says what it could have missed, and several show their own drift" {
	compare "$SAMPLE" <(scaled 0.75) --fail-if-slower 5%
	holds 'all(.verdict == "inconclusive")'
	has "$err" 'drift between runs is assumed to be 11%'
	matches "$err" 'A slowdown of up to [5-7][0-9]% could have been missed'
	mkdir old new
	for day in 0.99 1 1.01; do
		scaled $day >"old/$day"
		scaled "$day * 0.75" >"new/$day"
	done
	expect 1 lockbench compare old new --fail-if-slower 5% --format json
	holds 'map(select(.threads == 2)) | all(.verdict == "slower")'
	lacks "$err" 'assumed to be'
}

@test "our own runs match by cell and latency, and their differences are listed" {
	compare "$SAMPLE" <(scaled 0.2 'select(.lock != "mcs") | if .probe_before_ns then .probe_before_ns = 230 | .probe_after_ns = 230
	    elif .machine then .machine.cpu = "Other" else . end')
	holds 'map(select(.verdict != "missing") | [.lock, .threads, .verdict]) == [["ticket", 1, "slower"]]'
	has "$err" 'differ in cpu: "AMD EPYC" and "Other"'
}

@test "the LLVM builds are inconclusive" {
	needs_test_data
	compare "$LOCKBENCH_TEST_DATA"/timings/arm64-llvm-{ticket,anderson}.txt
	holds '.[0] | (.change_pct * 10 | round) == -12 and .verdict == "inconclusive"'
	compare "$LOCKBENCH_TEST_DATA"/timings/hyperfine-two.json{,}
	holds 'length == 2'
	compare "$LOCKBENCH_TEST_DATA"/timings/pytest-benchmark-{two,four}.json
	holds 'map(.verdict) == ["inconclusive", "inconclusive", "missing", "missing"]'
}

@test "a gate with nothing to judge says so" {
	expect 2 lockbench compare <(echo 2) <(echo 1) --fail-if-slower 5%
	has "$err" 'nothing to judge'
}

@test "an endless binary input is refused by its start" {
	refuses 'not a text file' compare /dev/zero "$SAMPLE"
}

@test "a results file is not held in memory whole, and a copy of one is noticed" {
	cp "$SAMPLE" twin
	expect 0 lockbench compare "$SAMPLE" "$SAMPLE,twin"
	has "$err" 'twin is a copy'
	needs_linux
	limited() { (ulimit -d 16000 && lockbench compare "$@" --format json); }
	limited "$SAMPLE" twin >small.json 2>/dev/null || skip 'the program needs more memory than that here'
	# Spaces in each record make the file 24 MB, and add no data.
	awk -v width=$((24000000 / $(wc -l <twin))) 'BEGIN { for (gap = " "; length(gap) < width;) gap = gap gap }
	    { sub(/[}]$/, ""); print $0 substr(gap, 1, width) "}" }' twin >large
	expect 0 limited "$SAMPLE" large
	[ "$out" = "$(cat small.json)" ]
}
