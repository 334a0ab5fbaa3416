#!/usr/bin/env bash
# Scores the model against published figures and this machine's, and times it. Draws the comparison.
set -eu
# shellcheck source=tests/benchmarks/common.bash
source "$(dirname "$0")/common.bash"
# shellcheck source=tests/benchmarks/model.bash
source "$(dirname "$0")/model.bash"

# score NAME FILE
score() {
	local found
	found=$(errors <"$2")
	judge "$1: ratios, % off (all equal: $(jq '.equal | round' <<<"$found"))" "$(jq .ratio <<<"$found")" '. <= 20'
	judge "$1: ops/s, % off" "$(jq .rate <<<"$found")" '. <= 30'
}

# score_by_hold NAME FILE
score_by_hold() {
	score "$@"
	for hold in 0 200; do
		jq -c "select(.hold == $hold)" "$2" >"$work/part"
		cmp -s "$2" "$work/part" || [ ! -s "$work/part" ] || score "  hold $hold alone" "$work/part"
	done
}

# point HOST LOCK THREADS: the model's ns with no delays.
point() {
	jq "select(.lock == \"$2\" and .hold == 0 and .threads == $3).model" "$work/$1.all"
}

for case in x86-1:64 x86-2:48 graviton2:16; do
	host=${case%:*}
	modelled "$host" "1-${case#*:}" | paired "$host" | jq -c ".host = \"$host\"" >"$work/$host.all"
	jq -c 'select(.threads >= 8)' "$work/$host.all" >"$work/$host"
	score_by_hold "$host" "$work/$host"
done
judge 'x86-2: ticket, cost at 48 threads over 8' "$(jq -n "$(point x86-2 ticket 48) / $(point x86-2 ticket 8)")" '. > 2'
judge 'x86-2: qspin, the same' "$(jq -n "$(point x86-2 qspin 48) / $(point x86-2 qspin 8)")" '. < 1.25'
judge 'x86-2: ticket over qspin, cost at 8' "$(jq -n "$(point x86-2 ticket 8) / $(point x86-2 qspin 8)")" '. < 1'
cat "$work"/*.all | jq -r '[.host, .lock, .hold, .threads, .model, .measured] | join(" ")' | sort -s -k1,3 -k4n >"$work/points"
gnuplot -e "points = '$work/points'" "$(dirname "$0")/model.gp" >"${OUT:-results}/model.png"

# Neither the fit nor the choice of the model's structure has used these.
scenarios=('--hold=1us' '--hold=1us --think=5us')
for case in x86-1:64 x86-2:48; do
	modelled "${case%:*}" "8-${case#*:}" --rounds 1 | paired "${case%:*}" >"$work/blind"
	score "${case%:*}, 1 us held" "$work/blind"
done

# A try counts only if the latency held still from one matrix, through the run, to the next.
fifo=(--locks 'ticket,mcs,anderson,clh,qspin' --threads 2 --workloads 'empty,counter')
matrix() {
	lockbench machine --measure-matrix -o "$work/here.csv" --force 2>/dev/null
	sed -n '2s/,.*//p' "$work/here.csv"
}
for ((try = 0; try < 60; try++)); do
	options=("${fifo[@]}")
	((try % 2 == 0)) || options+=(--hold 200ns --think 1us)
	before=$(matrix)
	lockbench run "${options[@]}" --rounds 3 --duration 10ms -o "$work/r.jsonl" --force --format json >"$work/run" 2>/dev/null
	jq -e "all(.regime == null) and ($before / $(matrix) | log | fabs < 0.15)" "$work/run" >/dev/null || continue
	lockbench simulate --matrix "$work/here.csv" "${options[@]}" -o "$work/s.jsonl" --force --format json 2>/dev/null |
		jq -c --slurpfile run "$work/run" --argjson n $try 'to_entries[] | {host: [$n, .value.workload], lock: .value.lock,
		    hold: .value.hold_ns, model: (1e9 / .value.ops_per_sec), measured: (1e9 / $run[0][.key].ops_per_sec)}' >>"$work/here"
done
score_by_hold "here, $(($(wc -l <"$work/here") / 10)) steady tries" "$work/here"

# seconds ARGUMENT...
seconds() {
	TIMEFORMAT=%R
	{ time lockbench simulate "$@" -o "$work/s.jsonl" --force >/dev/null 2>&1; } 2>&1
}
judge '5 locks, 16 thread counts to 80, 3 scenarios: s' "$(seconds --machine altra)" '. <= 30'
printf 'cores: 512\nwithin-package: 50ns\n' >"$work/512.txt"
step_ns() {
	local took
	took=$(seconds --machine "$work/512.txt" --locks ticket --workloads empty --threads "$1" --rounds 1 --duration "$2")
	jq -s "$took * 1e9 / (map(.model_steps // 0) | add)" "$work/s.jsonl"
}
small=$(step_ns 32 100ms)
judge "a step at 512 threads over one at 32 ($(jq -n "$small | round") ns)" "$(jq -n "$(step_ns 512 100ms) / $small")" '. < 2'
finish
