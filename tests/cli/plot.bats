#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

@test "plots come as SVG, PNG, PDF and a script that runs by hand" {
	for extension in svg png pdf gp; do
		expect 0 lockbench plot "$SAMPLE" -o "p.$extension"
	done
	has "$(cat p.svg)" 'AMD EPYC'
	same "$(head -c 4 p.png | tail -c 3)$(head -c 4 p.pdf)" 'PNG%PDF'
	expect 0 gnuplot p.gp
	# gnuplot says this of any script, in a locale that isn't UTF-8.
	same "$(grep -v 'convert degree sign' <<<"$err")" ''
	alike "$out" "$(cat p.svg)"
	refuses 'add --force' plot "$SAMPLE" -o p.svg
	refuses 'cannot tell the format' plot "$SAMPLE" -o p.gif
}

@test "several files share a figure, each with its machine, source and edges" {
	jq -c 'if .type == "run" then .source = "emulated" | .label = null | .machine.arch = "aarch64" |
	    .edges = [{threads: 1, name: "2nd package"}] else . end' "$SAMPLE" >arm.jsonl
	expect 0 lockbench plot "$SAMPLE" arm.jsonl -o p.svg
	for text in x86_64 'emulated, aarch64' '2nd package'; do
		has "$(cat p.svg)" "$text"
	done
}

@test "any setting can be the axis" {
	lockbench simulate --machine graviton2 --locks ticket,mcs --threads 2,4 --hold 0,300ns,2001ns --rounds 2 -o r.jsonl
	expect 0 lockbench show r.jsonl --format json
	rate=$(jq -r '.[] | select(.lock == "mcs" and .threads == 4 and .hold_ns == 300).ops_per_sec' <<<"$out")
	expect 0 lockbench plot r.jsonl --x hold -o p.gp
	rate=$(awk '{ printf "%.6g", $1 }' <<<"$rate")
	has "$(cat p.gp)" "300 $rate "
	expect 0 lockbench plot r.jsonl --x hold -o p.svg
	for text in 'counter, 2 threads' 'counter, 4 threads' '>300ns<' '>2.001us<' '>hold<'; do
		has "$(cat p.svg)" "$text"
	done
	refuses "did you mean 'hold'" plot r.jsonl --x hodl
	refuses 'no axis of threads' plot "$ROOT/tests/data/version-1-ab.jsonl" --x hold
}

@test "a lock keeps its colour whatever it is plotted with" {
	jq -c 'select(.lock != "ticket") | del(.locks)' "$SAMPLE" >mcs.jsonl
	lockbench plot "$SAMPLE" -o both.gp
	lockbench plot mcs.jsonl -o one.gp
	has "$(cat both.gp)" 'lock_colour[2] = "#d55e00"'
	has "$(cat one.gp)" 'lock_colour[1] = "#d55e00"'
}

@test "labels, names and paths stay text" {
	text='a_b^c "d" '"'e'"' <f & `touch ran` \1 @g $h'
	jq -c --arg text "$text" 'if .type == "run" then .label = $text + "\nsystem(\"touch ran\")" | del(.locks)
	    elif .lock == "mcs" then .lock = $text | .workload = $text else . end' "$SAMPLE" >"$text.jsonl"
	expect 0 lockbench plot "$text.jsonl"
	escaped='a_b^c "d" '"'e'"' &lt;f &amp; `touch ran` \1 @g $h'
	has "$(cat "$text.svg")" "$escaped system("
	[ ! -e ran ]
}

@test "without gnuplot, it says what to install and keeps the results" {
	expect 3 env PATH=/nowhere "$BUILD/lockbench" run "${QUICK[@]}" --threads 1 -o r.jsonl --plot
	has "$err" 'install gnuplot'
	expect 0 lockbench show r.jsonl
}

# gnuplot_that EDIT: the real one, given its program as sed's EDIT leaves it.
gnuplot_that() {
	mkdir -p bin
	printf '#!/bin/sh\nsed "%s" | "%s" "$@"\n' "$1" "$(command -v gnuplot)" >bin/gnuplot
	chmod +x bin/gnuplot
	PATH=$PWD/bin:$PATH
}

@test "a gnuplot without cairo still gives the SVG and the report" {
	gnuplot_that s/cairo/absent/
	echo old >r.pdf
	expect 0 lockbench run "${QUICK[@]}" --threads 1 -o r.jsonl --plot --force
	has "$err" 'no terminal for .png and .pdf'
	has "$err" 'r.pdf is still that of an earlier run'
	has "$err" 'the plot is in r.svg'
	has "$(cat r.svg)" '</svg>'
	has "$(cat r.html)" 'Plot of ops'
	expect 3 lockbench plot r.jsonl -o r.png
	has "$err" 'cairo terminals'
	[ ! -e r.png ]
}

@test "a PNG that fails for another reason is exit 3, and doesn't cost the report" {
	gnuplot_that 's/terminal pngcairo/nonsense/'
	expect 3 lockbench run "${QUICK[@]}" --threads 1 -o r.jsonl --plot
	has "$err" 'could not draw the png'
	has "$(cat r.html)" 'Plot of ops'
	[ ! -e r.png ]
}
