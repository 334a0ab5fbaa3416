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

# with_locks NAME...: the sample's ticket, under each of these names.
with_locks() {
	jq -c 'if .type == "run" then .locks = $ARGS.positional elif .lock == "ticket" then .lock = $ARGS.positional[]
	    else empty end' "$SAMPLE" --args "$@"
}

# values NAME: those of an array in p.gp, a line each.
values() {
	sed -n "s/^$1\[[0-9]*\] = //p" p.gp | tr -d '"'
}

@test "--plot draws along what was swept, unless the threads say more or a workload lacks it" {
	model=(simulate --machine graviton2 --locks ticket --rounds 1 --duration 20us --plot --force -o r.jsonl)
	expect 0 lockbench "${model[@]}" --threads 1,2 --think 0,1us,2us
	has "$(cat r.svg)" '>think<'
	has "$(cat r.html)" '%3ethink%3c'
	expect 0 lockbench "${model[@]}" --threads 1-4 --think 0,1us,2us
	has "$(cat r.svg)" '>threads<'
	expect 0 lockbench "${model[@]}" --threads 1,2 --workloads counter,fstat --lines 1,2,4
	has "$(cat r.svg)" '>threads<'
	expect 0 lockbench "${model[@]}" --threads 2
	has "$(cat r.svg)" '>threads<'
	expect 0 lockbench "${model[@]}" --threads 2 --workloads build --param compute=2us,500ns,1us
	has "$(cat r.svg)" '>compute<'
	expect 0 lockbench plot r.jsonl --x compute -o p.gp
	same "$(values tick_x | xargs)" '500 1000 2000'
}

@test "legends drop ./ and .h, unless two would be alike" {
	with_locks ./a.h b.hpp:N=1 ./ticket.h ticket ./c.h ./c.hpp ../d.h >r.jsonl
	expect 0 lockbench plot r.jsonl -o p.gp
	same "$(values lock_name | xargs)" 'a b:N=1 ./ticket.h ticket ./c.h ./c.hpp ../d'
}

@test "--title and --rename take any text, and a name that isn't there is refused" {
	with_locks ./a.h ./b.h:N=1 ./b.h:N=2 mcs >r.jsonl
	expect 0 lockbench plot r.jsonl -o p.svg --title '`touch ran` 5% x_y' --rename './a.h=A, k=1' --rename b:N=1=one \
		--rename b=B --rename 'mcs=$m @n' --rename threads=cores
	for text in '`touch ran` 5% x_y' 'A, k=1' one B:N=2 '$m @n' cores; do
		has "$(cat p.svg)" ">$text<"
	done
	[ ! -e ran ]
	expect 0 lockbench plot "$ROOT/tests/data/version-1-ab.jsonl" -o ab.svg --rename mcs=MCS
	has "$(cat ab.svg)" 'From ticket to MCS'
	expect 2 lockbench plot r.jsonl --rename msc=MCS
	has "$err" "--rename: unknown name 'msc'; did you mean 'mcs'"
	refuses 'is not OLD=NEW' plot "$SAMPLE" --rename mcs
}

@test "--size is the picture's own, whatever is drawn" {
	for metric in ops tradeoff percentiles profile; do
		expect 0 lockbench plot "$ROOT/tests/data/version-1-explained.jsonl" --metric $metric --size 400x300 -o $metric.svg
		has "$(cat $metric.svg)" 'width="400" height="300"'
	done
	expect 0 lockbench plot "$ROOT/tests/data/version-1-ab.jsonl" --size 3x2in -o p.svg
	has "$(cat p.svg)" 'width="288" height="192"'
	expect 0 lockbench plot "$SAMPLE" --size 1024x513 -o p.png
	same "$(od -An -tu1 -j16 -N8 p.png | xargs)" '0 0 4 0 0 0 2 1'
	for size in 800 x500 800x 8.0.0x500 800x500pt -800x500; do
		refuses 'is not a size' plot "$SAMPLE" --size="$size"
	done
	refuses 'for inches, write 3x2in' plot "$SAMPLE" --size 3x2
}

# readable FILE: no text in this SVG is under 7 pt, which is 9.33 pixels.
readable() {
	same "$1: $(grep -o 'font-size="[0-9.]*' "$1" | cut -d '"' -f 2 | awk '$1 < 9.33 { print } END { print (NR > 5) }')" "$1: 1"
}

# three_panels: r.jsonl, with 6 locks and the scenarios of a default run.
three_panels() {
	with_locks ticket mcs anderson pthread-mutex ./a.h ./m.h | jq -c 'if .type == "run" then .source = "emulated" | del(.scenarios)
	    else (.hold_ns = 0), (.hold_ns = 200 | .think_ns = 2000), (.hold_ns = 0 | .workload = "fstat") end' >r.jsonl
}

@test "no text is under 7 pt, in any figure" {
	for metric in ops fairness cpu wait tradeoff percentiles profile; do
		expect 0 lockbench plot "$ROOT/tests/data/version-1-explained.jsonl" --metric $metric --size 400x300 -o $metric.svg
		readable $metric.svg
	done
	expect 0 lockbench plot "$ROOT/tests/data/version-1-ab.jsonl" --size 3x2in -o ab.svg
	readable ab.svg
	three_panels
	expect 0 lockbench plot r.jsonl --size 7x2.5in -o wide.svg
	readable wide.svg
	expect 0 lockbench plot r.jsonl --hold 200ns --size 3.3x2.5in -o column.svg
	readable column.svg
	has "$(cat column.svg)" 'AMD EPYC (emulated)'
	matches "$err" 'for the caption: AMD EPYC, 2 CPUs'
}

@test "a size that is too small grows, in height if that will do, and says so" {
	three_panels
	expect 0 lockbench plot r.jsonl --size 3.3x2.5in -o tall.svg
	matches "$err" 'warning: .*enlarged to 3.3x[3-9].*room for [12] of the 3 panels.*--locks, --workloads'
	has "$(cat tall.svg)" 'width="317"'
	readable tall.svg
	expect 0 lockbench plot r.jsonl --size "$(grep -oE '[0-9.]+x[0-9.]+in' <<<"$err")" -o p.svg
	lacks "$err" enlarged
	expect 0 lockbench plot "$ROOT/tests/data/version-1-ab.jsonl" --size 200x100 -o wide.svg
	has "$err" 'never under 7 pt'
	readable wide.svg
}

@test "options pick panels, thread counts and locks, which keep their colours" {
	three_panels
	lockbench plot r.jsonl -o p.gp
	colours=$(values lock_colour | sed -n '2p; 6p')
	expect 0 lockbench plot r.jsonl --workloads counter --hold 0 --threads 2-8 --locks ./m.h,mcs -o p.gp --force
	same "$(values panel_title) / $(values tick_x) / $(values lock_name | xargs)" 'counter (emulated) / 2 / mcs m'
	same "$(values lock_colour)" "$colours"
	expect 0 lockbench plot r.jsonl --think 2000ns -o p.gp --force
	same "$(values panel_title)" 'counter, hold 200 ns, think 2 us (emulated)'
	for case in '--workloads=counter,table/they have counter and fstat' '--hold=1us/they have 0 and 200ns' \
		'--locks=clh/they have ticket, mcs' '--hold=200ns/no samples'; do
		expect 2 lockbench plot r.jsonl --workloads fstat "${case%/*}"
		has "$err" "${case#*/}"
	done
	expect 0 lockbench plot "$ROOT/tests/data/version-1-ab.jsonl" --threads max -o p.gp --force
	same "$(values line_label | tail -n +2)" '2 threads'
}

@test "--threads max is each file's own highest count" {
	jq -c 'select(.type != "sample" or .threads == 1)' "$SAMPLE" >one.jsonl
	expect 0 lockbench plot one.jsonl "$SAMPLE" --threads max -o p.gp
	same "$(values tick_x | xargs)" '1 2'
}

@test "a profile's long labels stay whole" {
	stem=a-lock-whose-name-is-longer-than-most
	sed "s/\"ticket\"/\"$stem-1\"/g; s/\"spin\"/\"$stem-2\"/g" "$ROOT/tests/data/version-1-explained.jsonl" >r.jsonl
	expect 0 lockbench plot r.jsonl --metric profile -o p.svg
	same "$(grep -o ">$stem-.<" p.svg | xargs)" ">$stem-1< >$stem-2<"
}

@test "twelve locks differ in colour and in marker, and 56 in marker or dash" {
	with_locks ticket mcs clh hmcs nsync ck-mcs ck-clh ./{a,b,c,d,e}.h >r.jsonl
	expect 0 lockbench plot r.jsonl -o p.gp
	same "$(values lock_colour | sort -u | grep -c .) $(values lock_marker | sort -u | grep -c .)" '12 12'
	# An open circle marks starvation.
	same "$(values lock_marker | grep -cx 6)" 0
	with_locks l{1..56} >r.jsonl
	expect 0 lockbench plot r.jsonl -o p.gp --force
	same "$(paste <(values lock_marker) <(values lock_dash) | sort -u | grep -c .)" 56
}

@test "a reader-writer lock looks the same beside other locks" {
	for rivals in 'futex seqlock' 'futex pthread-mutex pthread-rwlock'; do
		# shellcheck disable=SC2086
		with_locks rw-futex $rivals >r.jsonl
		expect 0 lockbench plot r.jsonl -o p.gp --force
		paste <(values lock_name) <(values lock_colour) <(values lock_marker) | grep rw-futex >>looks
	done
	same "$(uniq looks | grep -c .)" 1
}

@test "a lock keeps its look through a report" {
	# Alone, each of these would take the same style.
	with_locks a m >both.jsonl
	with_locks m >one.jsonl
	mkdir bin
	printf '#!/bin/sh\ntee -a p.gp | "%s" "$@"\n' "$(command -v gnuplot)" >bin/gnuplot
	chmod +x bin/gnuplot
	PATH=$PWD/bin:$PATH expect 0 lockbench report both.jsonl one.jsonl
	same "$(paste <(values lock_name) <(values lock_colour) <(values lock_marker) | sort -u | cut -f1 | xargs)" 'a m'
}

@test "equal curves lie on each other" {
	with_locks a b c >r.jsonl
	expect 0 lockbench plot r.jsonl -o p.svg
	# Apart from those in the key, each marker shares its place with two more.
	same "$(grep -o '<use [^>]*translate([^)]*)' p.svg | sed 's/.*translate//' | grep -v '^(0,0)' | sort | uniq -c |
		awk '$1 % 3 != 0' | grep -c .)" 3
}

@test "one huge change turns the scale logarithmic" {
	expect 0 lockbench plot "$ROOT/tests/data/version-1-ab.jsonl" -o plain.svg
	lacks "$(cat plain.svg)" 'log scale'
	jq -c 'if .side == "after" and .threads == 2 and .ops then .ops *= 9 | .thread_ops |= map(. * 9) else . end' \
		"$ROOT/tests/data/version-1-ab.jsonl" >r.jsonl
	expect 0 lockbench plot r.jsonl -o p.svg
	for text in 'log scale' '>+5%<' '>+200%<'; do
		has "$(cat p.svg)" "$text"
	done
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
	has "$err" 'r.pdf was not redrawn'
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

@test "the percentile plot names both axes" {
	expect 0 lockbench plot "$ROOT/tests/data/version-1-explained.jsonl" --metric percentiles -o p.svg
	has "$(cat p.svg)" '>percentile<'
	has "$(cat p.svg)" '>time to acquire (log scale)<'
}

@test "a report gives each run its own headings" {
	expect 0 lockbench report "$ROOT"/tests/data/{version-1-ab,version-1-ab}.jsonl -o r.html
	same "$(grep -E '^<h[23]>.*From ticket to mcs' r.html | sort -u | grep -c .)" 4
}

@test "a report gives a verdict and a profile's findings once" {
	jq -c 'if .lock == "futex" and .metric then .metric = 3600.123 + .round elif .metric then .metric += 0.123 + .round
	    else . end' "$ROOT/tests/data/version-2-exec.jsonl" >r.jsonl
	expect 0 lockbench report r.jsonl "$ROOT/tests/data/version-1-explained.jsonl" -o r.html
	for text in 'futex.*faster' 'Under system.*threads waited' 'at most 167%' 'to be the bottleneck'; do
		same "$text: $(grep -c "^<p.*$text" r.html)" "$text: 1"
	done
}

# terms FILE: those that its report explains, in order.
terms() {
	lockbench report "$1" -o r.html --force
	{ grep -oE '(Hold|Think|Fairness|Handoffs) is (time|1 if|how)' r.html || true; } | cut -d ' ' -f 1 | xargs
}

@test "a report explains the terms that it uses, once, where they first appear" {
	same "$(terms "$ROOT/tests/data/version-2-exec.jsonl")" ''
	same "$(terms "$ROOT/tests/data/version-1-ab.jsonl")" Hold
	has "$(grep -m1 -E 'hold 100 ns|Hold is' r.html)" 'Hold is'
	same "$(terms "$ROOT/tests/data/version-1-explained.jsonl")" 'Fairness Handoffs'
}
