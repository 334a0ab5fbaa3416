#!/usr/bin/env bats
# How saved timings are divided into sections, and how those are paired.
# shellcheck disable=SC2154,SC2016
load ../support/common

FORMATS='time numbers pytest'

compare() {
	expect 0 lockbench compare "$@" --format json
}

# Writes a file in $format. An argument is a line of text, or =N for 3 runs of about N seconds, or
# -N for one run. Each run has $output above it, with a new number for any %d.
write() {
	local file=$1 id
	id=$(cksum <<<"$file")
	shift
	printf '%s\n' "$@" | awk -v format="${format:-time}" -v output="${output-}" -v id="$id" '
		function run(seconds) {
			if (output != "")
				printf output "\n", (id % 1000) * 1000 + 37 * ++runs
			if (format == "time")
				printf "real %.4f\n", seconds
			else if (format == "numbers")
				printf "%.4f\n", seconds
			else
				printf "Name (time in s) Median Rounds\nreal %.4f (1.0) 20\n", seconds
		}
		/^=[0-9]/ { size = substr($0, 2); run(size * 0.99); run(size); run(size * 1.01); next }
		/^-[0-9]/ { run(substr($0, 2)); next }
		{ print }' >"$file"
}

changes_are() {
	holds "map(.change_pct | if . then round else . end) == $1"
}

@test "a run belongs to the whole stack of headings above it" {
	for format in $FORMATS; do
		for headings in 'threads=2,threads=16,lock=spin,lock=futex' 'amd64,arm64,small,large' \
		    'amd64:,arm64:,== small ==,== large ==' '# amd64,# arm64,## small,## large' '2 threads:,16 threads:,spin,futex'; do
			IFS=, read -r one two a b <<<"$headings"
			write old "$one" "$a" =1 "$one" "$b" =2 "$two" "$a" =2 "$two" "$b" =1
			write new 'A title' "$two" "$b" =1 "$a" =1 "$one" "$a" =2 "$b" =2
			compare old new
			changes_are '[100, 0, -50, 0]'
			lacks "$err" 'in order'
		done
	done
}

@test "settings may take turns, and be printed in any order" {
	write old threads=2 lock=spin -1 threads=8 lock=spin -4 threads=2 lock=spin -1 threads=8 lock=spin -4
	write new lock=spin threads=8 -2 -2 threads=2 -2 -2
	compare old new
	changes_are '[100, -50]'
	write old spin 'cpu 1' -1 spin 'cpu 2' -1 spin 'cpu 1' -1 spin 'cpu 2' -1
	compare old old
	holds 'map(.name) == ["cpu 1, real", "cpu 2, real"]'
	write old threads=2 lock=spin =1 lock=futex =2 threads=8 =3 lock=spin =4
	write new lock=spin threads=2 =2 threads=8 =2 lock=futex threads=2 =2
	compare old new
	holds 'map(select(.change_pct) | .change_pct | round) == [100, 0, -50]'
}

@test "output that comes with each run is no heading, and hides none" {
	for format in $FORMATS; do
		for output in 'https://ci.example.org/job/%d' 'commit 9f%dab' 'Linking' 'Tue Feb  3 01:02:03 UTC 2026'; do
			write old arm64 =1 x86_64 =2
			write new arm64 =2 x86_64 =1 'somebody pushed 2 commits on March 3, 2026 10:15'
			compare old new
			changes_are '[100, -50]'
		done
	done
	format=time output=
	write old small -1 finished -1 finished large -2 finished -2 finished
	compare old old
	holds 'map(.name) == ["small, real", "large, real"]'
	write old small: 'cc a.c' 'cc b.c' -1 'cc b.c' 'cc a.c' -1 large: 'build 1' -2 'build 2' -2
	compare old old
	holds 'map(.name) == ["small, real", "large, real"]'
	write old 'Swaps: 0' -1 'Voluntary context switches: 1' -1 'Voluntary context switches: 2' -1
	compare old old
	holds 'map(.name) == ["real"]'
}

@test "a section that one side lacks is missing, and never joins its neighbour" {
	for format in $FORMATS; do
		for mark in '' :; do
			write old "small$mark" =1 "large$mark" =2
			write new "tiny$mark" =3 "small$mark" =1 "large$mark" =2 "huge$mark" =3
			compare old new
			changes_are '[0, 0, null, null]'
			write old "small$mark" =1
			compare old new
			changes_are '[0, null, null, null]'
		done
	done
}

@test "files of one side are kept apart by headings that both sides have" {
	write a1 amd64 =1
	write a2 arm64 =2
	write b1 arm64 =1
	write b2 amd64 =2
	compare a1,a2 b1,b2
	changes_are '[100, -50]'
	write b1 Monday =1
	write b2 Tuesday =1
	compare a1,a2 b1,b2
	holds 'map(.name) == ["real"]'
}

@test "headings are kept though they look like stamps, counts or rules" {
	for headings in 'hold 0.5ms:,hold 1.5ms:' 'nightly 2026-02-01:,nightly 2026-02-02:' \
	    'size 1073741824:,size 2147483648:' 'first patch:,second patch:' \
	    'page faults at 2:,page faults at 4:' '----- a -----,----- b -----'; do
		for format in $FORMATS; do
			write old "${headings%,*}" =1 "${headings#*,}" =1
			compare old old
			holds 'length == 2'
		done
	done
}

@test "a stray line between unlike runs is refused, and between like runs named" {
	for format in $FORMATS; do
		write old =1
		write new =1 'with the patch' =2
		refuses 'a new group may start here' compare old new
		write new =1 'clock skew detected' =1
		compare old new
		changes_are '[0]'
		has "$err" 'a new group of runs may start here'
	done
	format='time'
	write old small =1 large =2
	write new small =1 'somebody pushed 2 commits to this branch last week' =1 large =2
	compare old new
	changes_are '[0, 0]'
	has "$err" 'new:5: a new group'
}

@test "a heading that may belong to either of two levels is refused" {
	write old amd64 =1 tuned =1 arm64 =2 tuned =2
	refuses 'old:13: this heading repeats that of line 5' compare old old
}

@test "the sections of one file pair by the one word in which they differ" {
	for format in $FORMATS; do
		write mail 'Figures from two machines.' 'gcc - amd64 - world:' =1 'clang - amd64 - world:' =2 \
		    'gcc - arm64 - world -j32:' =4 'gcc - amd64 - docs:' =3 'clang - amd64 - docs:' =3 'clang - arm64 - world -j32:' =2
		compare mail
		changes_are '[100, 0, -50]'
	done
	format='time'
	write mail amd64 stock =1 patched =2 tuned =3 arm64 stock =4 patched =2 tuned =1
	compare mail
	changes_are '[100, 200, -50, -75]'
	write mail old-small: =1 old-large: =4 new-small: =2 new-large: =2
	compare mail
	changes_are '[100, -50]'
	write mail 'gcc -O2:' =1 'gcc -O3:' =2 'clang -O2:' =3
	compare mail
	changes_are '[100, 200]'
}

@test "one file whose sections could pair in two ways, or not all, is refused" {
	write mail 'gcc amd64:' =1 'clang amd64:' =2 'gcc arm64:' =3 'clang arm64:' =4
	refuses "(mail:5) or with" compare mail
	write mail 'stock amd64:' =1 'patched amd64:' =2 'stock arm64:' =3
	refuses "mail:9: 'stock arm64' has no partner" compare mail
}

@test "benchmarks of one name are kept apart" {
	for side in old:2 new:4; do
		jq -n --argjson time "${side#*:}" '{context: {}, benchmarks: [range(3) as $run | (1, 0) |
		    {run_name: "BM_x", family_index: (. + $time), real_time: (if . == 0 then $time else 8 end)}]}' >"${side%:*}"
	done
	compare old new
	holds 'map([.name, (.change_pct | round)]) | sort == [["BM_x #1", 100], ["BM_x #2", 0]]'
	for group in a:1 b:2; do
		printf '%s\n' "---- benchmark '${group%:*}': 1 tests ----" 'Name (time in s) Median' "test_x ${group#*:}.0000" -------
	done >groups
	compare groups groups
	holds 'map([.name, (.before | round)]) == [["test_x", 1], ["test_x (b)", 2]]'
}

@test "formats that we don't read are refused by name" {
	while IFS='|' read -r name line; do
		printf '%b\n' "$line" >other
		refuses "$name" compare other other
	done <<-'END'
		benchstat|goos: linux\nBenchmarkGate-2   24390243   40.69 ns/op
		benchstat|{"Action":"start","Package":"gate"}\n{"Action":"pass","Package":"gate"}
		criterion|gate   time:   [40.1 ns 40.6 ns 41.2 ns]
		criterion|{"mean":{"point_estimate":40.6}}
		JMH|Benchmark   Mode  Cnt   Score   Error  Units\nGate.pass   avgt    5  40.690 ± 0.3  ns/op
		JMH|[\n{\n"jmhVersion" : "1.37"\n}\n]
		Catch2|benchmark name   samples   iterations   est run time\ngate   100   700   2.8 ms\n40.6 ns   40.1 ns   41.2 ns
		Catch2|<BenchmarkResults name="gate" samples="100">
	END
	{ echo 'BenchmarkGate-2   24390243   40.69 ns/op'; echo 'real 1.50'; } >timed
	compare timed timed
}

@test "a long line that keeps starting like another format is searched once" {
	for start in Benchmark '"Action":'; do
		awk -v start="$start" 'BEGIN { while (n++ < 100000) printf "%s", start; print "" }' >long
		refuses 'holds nothing' compare long long
	done
}
