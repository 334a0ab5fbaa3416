#!/usr/bin/env bats
# Other tools' timings, as people save and paste them.
# shellcheck disable=SC2154,SC2016
load ../support/common

IMPORTS=$ROOT/tests/data/imports

compare() {
	expect 0 lockbench compare "$@" --format json
}

# The file holds the runs of bsd.txt, and no others.
reads_right() {
	echo "reading $*: $(head -n 4 "$1")"
	compare "$IMPORTS/bsd.txt" "$1"
	holds 'map(.name) == ["real", "user", "system"] and all(.change_pct | fabs < 1e-9) and all(.ci_low_pct != null)'
}

# Writes the runs of bsd.txt by a format that takes real, user and system.
restyled() {
	awk -v format="$1" '{ printf format "\n", $1, $3, $5 }' "$IMPORTS/bsd.txt"
}

slowed() {
	awk '$2 == "real" { $1 *= 1.5; $3 *= 1.5; $5 *= 1.5 } { print }' "$@"
}

@test "every style reads alike behind stamps, prefixes and quote marks" {
	for style in bash posix bsd gnu gnu-verbose zsh csh perf; do
		for prefix in '' '14:05:10 ' '> > [14:05] ' '2026-02-01T14:05:10.1234567Z ' '[   12.345678] ' \
		    '#12 3.456 ' 'build-1  | ' 'Feb  1 14:05:10 host make[81]: ' '1769954710.25 ' $'\033[0;32m'; do
			awk -v prefix="$prefix" '{ print prefix $0 }' "$IMPORTS/$style.txt" >pasted
			reads_right pasted $style "$prefix"
			lacks "$err" warning
		done
	done
}

@test "a figure goes with its own label" {
	for format in 'make: real %s user %s sys %s' 'run 2 real %s user %s sys %s' 'real=%s,user=%s,sys=%s' \
	    '%s real %s user %s sys 14:05:10' 'real: %s s, user: %s s, sys: %s s (2 jobs)' '7 %s real %s user %s sys' \
	    'done.real %s\nuser %s\nsys %s' 'real %s user\n%s sys %s' '100%%%selapsed %suser %ssystem' \
	    'Built 12 files with 8 user threads\ntotal 48\n%s real %s user %s sys'; do
		restyled "$format" >styled
		reads_right styled
	done
	sed 's/^1/done.1/' "$IMPORTS/gnu.txt" >glued
	reads_right glued
	tr us US <"$IMPORTS/csh.txt" >capitals
	reads_right capitals
	sed "s/ /$(printf '\302\240')/g" "$IMPORTS/gnu-verbose.txt" >unbreakable
	reads_right unbreakable
	echo '2.25 real 1.50 user 0.90 sys 0.10' >either
	refuses 'either:1: the labels could go' compare either either
	echo 'real 150 ms' >short
	compare short short
	holds '.[0].before - 0.15 | fabs < 1e-9'
}

@test "decimal commas are read where the file shows them to be that" {
	for style in bash gnu gnu-verbose csh perf; do
		tr . , <"$IMPORTS/$style.txt" >commas
		reads_right commas
	done
	echo 'make  0,52s user 0,01s system 99% cpu 1,234 total' >zsh
	compare zsh zsh
	holds '.[0].before - 1.234 | fabs < 1e-9'
}

@test "no line that looks like a timing is dropped without a word" {
	printf '%s\n' '1.00 real' 'run 2: 8.00 real' '1.00 real (warm)' >counted
	compare counted counted
	holds '.[0].before - 2 | fabs < 1e-9'
	for line in '9.52 real, after a reboot' '# 9.52 real 1.00 user' 'mean 9.52 real 1.00 user' \
	    'réel 0m9,520s' 'Elapsed time: 9.52 s' '9.52 1.00' 'real 4.0 -> 8.0 user 1.0 -> 2.0' 'Segmentation fault' 'Exit status: 2'; do
		{ cat "$IMPORTS/bsd.txt"; echo "$line"; } >extra
		reads_right extra "$line"
		has "$err" 'extra:4: '
	done
}

@test "a failed run is left out, and its line named" {
	for line in 'time: command terminated abnormally' '> Command terminated abnormally.' 'Command terminated by signal 9'; do
		printf '%s\n' "$line" '0.10 real 0.01 user 0.01 sys' >only
		refuses 'only:1: this run failed' compare only only
		{ head -n 1 "$IMPORTS/bsd.txt"; cat only; tail -n 2 "$IMPORTS/bsd.txt"; } >failed
		reads_right failed
		has "$err" 'failed:2: 1 of 4 runs failed'
		lacks "$err" 'new group'
	done
	{ printf '%s\n' 'User time (seconds): 0.01' 'real 0.10 sys 0.01' 'Exit status: 2'; restyled '%s real %s user %s sys\nExit status: 0'; } >verbose
	reads_right verbose
	has "$err" 'verbose:3: 1 of 4'
	lacks "$err" 'new group'
	{ cat "$IMPORTS/bsd.txt"; echo "$line"; } >unplaced
	refuses 'unplaced:4: a run failed' compare unplaced unplaced
	sed '2s/^/*** Error 1 (ignored)\
/' "$IMPORTS/bsd.txt" >doubtful
	reads_right doubtful
	has "$err" 'may mean that a run failed'
}

@test "fish, minutes in words, a mail's raw tabs and Markdown's fences are read" {
	restyled 'Executed in %s secs    fish   external\n usr time %s secs 300.00 micros 1.00 secs\n sys time %s secs 0.10 millis 2.00 secs' >fish
	reads_right fish
	lacks "$err" warning
	awk '{ print "1 min", $1 - 60, "s real 2min", $3 - 120 "s user", $5, "sys" }' "$IMPORTS/bsd.txt" >minutes
	reads_right minutes
	echo '1h 4.00s real' >hours
	refuses "'1h4.00s' is not a time" compare hours hours
	restyled 'real=09%s\nuser=09%s\nsys=09%s' >raw
	reads_right raw
	for file in hyperfine.json numbers.txt; do
		{ echo '```text'; cat "$IMPORTS/$file"; echo '```'; } >fenced
		compare "$IMPORTS/$file" fenced
		holds '.[0].change_pct == 0'
	done
}

@test "runs of different things aren't pooled without a word" {
	for headings in 'make -j1:,make -j2:,make -j3:' '2 threads:,4 threads:,8 threads:'; do
		echo "$headings" | tr , '\n' | paste -d '\n' - "$IMPORTS/bsd.txt" >scan
		compare scan scan
		holds 'length == 9'
	done
	printf 'build %s:\n' 9 10 11 | paste -d '\n' - "$IMPORTS/bsd.txt" >counted
	reads_right counted
	printf 'make -j%s\n' 1 2 3 | paste - "$IMPORTS/bsd.txt" >commands
	compare commands commands
	holds 'length == 9'
	{ cat "$IMPORTS/bsd.txt"; echo; slowed "$IMPORTS/bsd.txt"; } >unheaded
	compare unheaded unheaded
	has "$err" 'unheaded:5: a new group'
}

@test "summaries are refused, with the cause" {
	echo '1.500 +- 0.002 seconds time elapsed ( +- 0.14% )' >perf
	refuses 'perf stat -o FILE --append' compare perf perf
	echo 'Time (mean ± σ): 1.5 s ± 0.1 s [User: 1.2 s, System: 0.1 s]' >screen
	refuses --export-json compare screen screen
}

@test "sections pair by heading, whatever their order and style" {
	slowed "$IMPORTS/sections.txt" | sed 's/old/new/' >new
	{ tail -n 5 new; head -n 5 new; } >swapped
	sed '/===/d' swapped >plain
	sed 's/^new.*/&:/' plain >colons
	sed 's/^new.*/== & ==/' plain >ruled
	sed 's/^/> 14:05:10 /' swapped >stamped
	awk '/^new/ { name = $3 } /real/ { print "make", name, $0 }' plain >commands
	for file in new swapped plain colons ruled stamped commands; do
		compare "$IMPORTS/sections.txt" $file
		holds 'length == 6 and all(.change_pct - 50 | fabs < 1e-6)'
		lacks "$err" 'in order'
	done
	matches "$(lockbench compare "$IMPORTS/sections.txt" new)" $'old - large vs new - large\n.*\nreal +10s +15s'
}

@test "sections pair in order only when nothing else differs" {
	slowed "$IMPORTS/sections.txt" | sed 's/old - small/kernel/; s/old - large/world/' >new
	compare "$IMPORTS/sections.txt" new
	holds 'length == 6 and all(.change_pct - 50 | fabs < 1e-6)'
	has "$err" 'paired in order'
	sed 's/world/old - small/' new >moved
	compare "$IMPORTS/sections.txt" moved
	holds 'map(select(.verdict == "missing")) | length == 6'
	has "$err" 'split into sections'
}

@test "counting runs makes no sections, and a doubtful group is named" {
	for format in 'Run %d:' '== build %d ==' 'Linked %d objects' '=== 2 passed in 1.%ds ==='; do
		awk -v format="$format\n" '{ printf format, NR; print }' "$IMPORTS/bsd.txt" >counted
		reads_right counted
		lacks "$err" warning
	done
	{ cat "$IMPORTS/bsd.txt"; echo 'and with the patch'; cat "$IMPORTS/bsd.txt"; } >both
	compare "$IMPORTS/bsd.txt" both
	has "$err" 'both:4: a new group of runs'
	{ sed 's/^/> /' "$IMPORTS/bsd.txt"; cat "$IMPORTS/bsd.txt"; } >reply
	compare reply reply
	has "$err" 'reply:4: a new group of runs'
}

@test "one file gives both sides" {
	{ echo before:; cat "$IMPORTS/bsd.txt"; echo after:; slowed "$IMPORTS/bsd.txt"; } >both
	compare both
	holds 'length == 3 and all(.change_pct - 50 | fabs < 1e-6)'
	jq '.results += [.results[0] | (.command = "b" | .times |= map(. * 2)), (.command = "c" | .times |= map(. / 2))]' \
	    "$IMPORTS/hyperfine.json" >three.json
	compare three.json
	holds 'map([.name, (.change_pct | round)]) == [["make vs b", 100], ["make vs c", -50]]'
	jq '.results += (.results | map(.command |= sub("old"; "new") | .times |= map(. * 2)))' "$IMPORTS/scan.json" >scans.json
	compare scans.json
	holds 'map(.change_pct | round) == [100, 100]'
	refuses 'is only one side' compare "$IMPORTS/bsd.txt"
	refuses 'is only one side' compare "$SAMPLE"
}

@test "hyperfine's results pair by their parameters" {
	jq '.results |= (reverse | map(.command = "ninja" | .times |= map(. * 1.5)))' "$IMPORTS/scan.json" >new.json
	compare "$IMPORTS/scan.json" new.json
	holds 'map([.name, (.change_pct | round)]) == [["./old -j1 vs ninja (j=1)", 50], ["./old -j2 vs ninja (j=2)", 50]]'
}

@test "pytest-benchmark's table is read by its header" {
	sed 's/in us/in ms/; s/^/> 14:05:10 /' "$IMPORTS/pytest-table.txt" >slow
	compare "$IMPORTS/pytest-table.txt" slow
	holds 'map([.name, (.before * 1e6 | round), (.after * 1e3 | round)]) == [["test_pack", 80, 80], ["test_sort[by name]", 1250, 1250]]'
	sed 's/Min /Median /; s/Median  *Out/Max Out/' "$IMPORTS/pytest-table.txt" >reordered
	compare reordered reordered
	holds '.[0].before * 1e6 | round == 75'
	sed 's/  10;20.*//' "$IMPORTS/pytest-table.txt" >short
	refuses "short:4: this row doesn't fit" compare short short
}

@test "JSON under a title or in a quote is refused, not read as times" {
	jq '.results[0] += {user: 0.5, system: 0.1}' "$IMPORTS/hyperfine.json" >hyperfine
	jq '{machine_info: {version: [3, 7, 5]}} + .' "$IMPORTS/pytest.json" >pytest
	for file in hyperfine pytest "$IMPORTS/google.json" "$SAMPLE"; do
		{ echo '$ cat results.json'; cat "$file"; } >titled
		refuses 'other text comes before it' compare titled titled
		sed 's/^/> /' "$file" >quoted
		refuses 'other text comes before it' compare quoted quoted
	done
}

@test "Infinity in JSON does harm only as a time" {
	sed 's/"rounds"/"ops": Infinity, "low": -Infinity, "x": -1, &/; s/::test_x/::x[\\"NaN]/' "$IMPORTS/pytest.json" >odd.json
	compare odd.json odd.json
	holds '.[0] | .name == "t.py::x[\"NaN]" and (.before * 1e7 | round) == 2286'
	sed 's/0.0002286/Infinity/' "$IMPORTS/pytest.json" >endless.json
	refuses 'no number of seconds' compare endless.json endless.json
}

@test "Google Benchmark's repetitions are runs, and its aggregates are not" {
	grep -v '"iteration"' "$IMPORTS/google.json" | sed 's/"us"/"ms"/' >aggregates.json
	compare "$IMPORTS/google.json" aggregates.json
	holds 'map([.name, (.before * 1e9 | round), (.after * 1e6 | round)]) == [["BM_x", 1998, 2000]]'
	sed '2s/"cpu_time"/"error_occurred": true, &/' "$IMPORTS/google.json" >failed.json
	refuses "'BM_x' failed" compare failed.json failed.json
}

@test "with several files a side, each is one observation" {
	for day in a:1 b:1.17 c:0.86 d:1.2 e:0.95 f:1.1; do
		jq ".results[0].times = [range(30) | ${day#*:} + . / 1e4]" "$IMPORTS/hyperfine.json" >"${day%:*}"
	done
	compare a,b,c d,e,f
	holds '.[0].verdict == "inconclusive"'
	has "$err" 'one observation: 3 before and 3 after'
	lacks "$err" "vary from day to day"
	for file in a d; do
		jq '.results += [.results[0] | .command = "rare"]' $file >$file.more
	done
	compare a.more,b,c d.more,e,f
	has "$err" 'Some rows are in only one file per side'
	compare a d
	has "$err" "vary from day to day"
}
