#!/usr/bin/env bash
# Scores the model on each host with the costs that were fitted without it, and on this machine.
# Times it, and draws the comparison.
set -eu
# shellcheck source=tests/benchmarks/common.bash
source "$(dirname "$0")/common.bash"
# shellcheck source=tests/benchmarks/model.bash
source "$(dirname "$0")/model.bash"

# judge_points NAME FILE CONDITION: on the points that meet it.
judge_points() {
	jq -c "select($3)" "$2" >"$work/part"
	if [ "$(score ratio_error <"$work/part")" != null ]; then
		judge "$1: ratios, % off (all equal: $(score 'all_equal_error | round' <"$work/part"))" "$(score ratio_error <"$work/part")" '. <= 20'
	fi
	judge "$1: ops/s, % off" "$(score rate_error <"$work/part")" '. <= 30'
	judge "$1: % within the band" "$(score percent_held <"$work/part")" '. >= 80'
	judge "$1: the band's width" "$(score band_width <"$work/part")" '. <= 2.5'
}

validation_points >"$work/all"
for host in "${hosts[@]}"; do
	judge_points "$host" "$work/all" ".host == \"$host\" and .threads >= 8"
done
judge_points 'x86-3, across sockets' "$work/all" '.host == "x86-3" and .threads > 44'
judge_points 'all hosts' "$work/all" '.threads >= 8'
judge_points 'all hosts, no delays' "$work/all" '.threads >= 8 and .scenario == "0/0"'
score 'map(select(.threads >= 8)) | wrong_leads | "Of \(.of) pairs whose bands are apart, \(.wrong) are the wrong way round."' -r <"$work/all"
judge 'the errors that the program quotes are these (1 if so)' "$(quoted_errors <"$work/all" | grep -cvxFf "$fitted" | jq '1 - .')" '. == 1'
jq -r '[.host, .lock, .scenario, .threads, 1e9 / .model, .ns, (.scale * .spread | exp)] | join(" ")' "$work/all" |
	sort -s -k1,3 -k4n >"$work/plotted"
gnuplot -e "points = '$work/plotted'" "$here/model.gp" >"${OUT:-results}/model.png"

# Neither the fit nor the choice of the model's mechanisms has used these.
for host in x86-1 x86-2 x86-3; do
	threads=$(seq -s, 8 5 "${most_threads[$(place_of "$host")]}")
	points_left_out "$host" "$threads" '1000/0 1000/5000' --rounds 1 >>"$work/long"
	points_left_out "$host" "$threads" '0/0 200/1000 1000/0 1000/5000' --rounds 1 --locks "$here/published/cas_rw.h" \
		--workloads counter --lines 0 --reads 100 >>"$work/readers"
done
judge_points 'set aside, 1 us held' "$work/long" true
judge_points 'set aside, readers by compare-and-swap' "$work/readers" true

# A try counts only if the latency held still from one matrix, through the run, to the next.
fifo=(--locks 'ticket,mcs,anderson,clh,qspin' --threads 2 --workloads 'empty,counter')
matrix() {
	lockbench machine --measure-matrix -o "$work/here.csv" --force 2>/dev/null
	sed -n '2s/,.*//p' "$work/here.csv"
}
for ((try = 0; try < 40; try++)); do
	options=("${fifo[@]}")
	((try % 2 == 0)) || options+=(--hold 200ns --think 1us)
	before=$(matrix)
	lockbench run "${options[@]}" --rounds 3 --duration 10ms -o "$work/r.jsonl" --force --format json >"$work/run" 2>/dev/null
	jq -e "all(.regime == null) and ($before / $(matrix) | log | fabs < 0.15)" "$work/run" >/dev/null || continue
	lockbench simulate --machine "$work/here.machine" "${options[@]}" -o "$work/s.jsonl" --force --format json 2>/dev/null |
		jq -c --slurpfile run "$work/run" --argjson n $try 'to_entries[] | $run[0][.key].ops_per_sec as $measured | .value
		    | {host: [$n, .workload], lock, scenario: .hold_ns, model: .ops_per_sec, $measured, scale: 1, spread: (.band_high / .ops_per_sec | log)}' >>"$work/here"
done
judge_points "here, $(($(wc -l <"$work/here") / 10)) steady tries" "$work/here" true
judge_points 'here, no delays' "$work/here" '.scenario == 0'

# seconds ARGUMENT...
seconds() {
	TIMEFORMAT=%R
	{ time lockbench simulate "$@" -o "$work/s.jsonl" --force >/dev/null 2>&1; } 2>&1
}
judge 'the default sweep of graviton2, as in the README: s' "$(seconds --machine graviton2)" '. <= 30'
printf 'cores: 512\nwithin-package: 50ns\n' >"$work/512.txt"
step_ns() {
	local took
	took=$(seconds --machine "$work/512.txt" --locks ticket --workloads empty --threads "$1" --rounds 1 --duration "$2")
	jq -s "$took * 1e9 / (map(.model_steps // 0) | add)" "$work/s.jsonl"
}
small=$(step_ns 32 100ms)
judge "a step at 512 threads over one at 32 ($(jq -n "$small | round") ns)" "$(jq -n "$(step_ns 512 100ms) / $small")" '. < 2'
finish
