#!/usr/bin/env bash
# Scores the model. Arguments pick parts. These give the same figures anywhere: hosts, set-aside, other-locks.
# These time this machine: lines, here, speed.
# shellcheck disable=SC2016
set -euo pipefail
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

# Each host, with the costs that were fitted without it. Draws the comparison.
hosts() {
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
}

# Neither the fit nor the choice of the model's mechanisms has used these.
set_aside() {
	for host in x86-1 x86-2 x86-3; do
		threads=$(seq -s, 8 5 "${most_threads[$(place_of "$host")]}")
		points_left_out "$host" "$threads" '1000/0 1000/5000' --rounds 1 >>"$work/long"
		points_left_out "$host" "$threads" '0/0 200/1000 1000/0 1000/5000' --rounds 1 --locks "$here/published/cas_rw.h" \
			--workloads counter --lines 0 --reads 100 >>"$work/readers"
	done
	judge_points 'set aside, 1 us held' "$work/long" true
	judge_points 'set aside, readers by compare-and-swap' "$work/readers" true
}

# Takes lines of "LOCK HOLD_NS THINK_NS LINES THREADS OPS_PER_SEC", and prints a point for each.
# points_beside HOST ARGUMENT...
points_beside() {
	local lock hold think lines threads rates name
	jq -Rnr '[inputs / " "] | group_by(.[:4])[] | .[0][:4] + [(map(.[4]) | join(",")), (map({(.[4]): (.[5] | tonumber)}) | add | tojson)] | join(" ")' |
		while read -r lock hold think lines threads rates; do
			name=$here/published/${lock//-/_}.h
			[ -f "$name" ] || name=$lock
			lockbench simulate "${@:2}" --locks "$name" --workloads counter --hold "${hold}ns" --think "${think}ns" --lines "$lines" \
				--threads "$threads" --rounds 1 -o "$work/points.jsonl" --force --format json 2>"$work/log" >"$work/rows" ||
				{ cat "$work/log" >&2 && exit 1; }
			jq -c --arg host "$1" --arg lock "$lock" --arg scenario "$hold/$think/$lines" --argjson rates "$rates" \
				'.[] | {$host, $scenario, threads, $lock, model: .ops_per_sec, measured: $rates["\(.threads)"], scale: 1,
				    spread: (.ops_per_sec / .band_low | log)}' "$work/rows"
		done
}

# Plain MCS, and locks that sleep or yield. No cost was fitted on these, but the band was widened on them.
other_locks() {
	awk -F, '$1 == "graviton2-16" && $2 ~ /^(pthread-mutex|ticket-yield|ttas-yield)$/ && $3 >= 4 && !$12 { print $2, 0, 0, 1, $3, $6 }' \
		"$data/scaling/graviton-sleeping.csv" | points_beside graviton2 "--matrix=$data/latency/graviton2.csv" --costs=neoverse-n1 --cpus=0-15 >"$work/other"

	# The latencies are guesses. A section reads the clock twice, in about 25 ns. An add takes 0.8 ns
	# in the longest section, which is therefore not scored.
	printf '%s\n' 'costs: sapphire-rapids' 'packages: 2' 'cores: 32' 'within-package: 55ns' 'between-packages: 140ns' >"$work/sapphire.txt"
	awk -F, '$2 ~ /^(mcs|rust-mutex)$/ && $7 <= 13 && $4 + 0 < 50000 { print $2, int(25 + 0.8 * $4), 0, $7, $3, $6 }' "$data/scaling/sapphire-rapids-combining.csv" |
		points_beside sapphire-rapids "--machine=$work/sapphire.txt" >>"$work/other"

	# The latencies are those of other Xeons of the same families. The row of 1 thread gives a delay loop's time.
	printf '%s\n' 'costs: skylake' 'cores: 18' 'smt-cores: 18' 'within-core: 8ns' 'within-package: 47ns' >"$work/xeon-d-2191.txt"
	sed 's/22/14/; $a costs: broadwell' "$work/x86-3.txt" >"$work/xeon-e5-2680v4-2s.txt"
	for host in xeon-d-2191 xeon-e5-2680v4-2s; do
		awk -F, -v host=$host '$1 != host || $2 != "pthread-mutex" { next }
		    $3 == 1 { loop_ns = 1e9 / $6 / ($4 + $5) }
		    $8 == 1 && !$9 { print $2, int($4 * loop_ns), int($5 * loop_ns), $7, $3, $6 }' "$data/scaling/folly-mutex-combining.csv" |
			points_beside $host "--machine=$work/$host.txt" >>"$work/other"
	done

	judge_points "Graviton2, glibc's mutex" "$work/other" '.host == "graviton2" and .lock == "pthread-mutex"'
	judge_points 'Graviton2, locks that yield' "$work/other" '.lock | endswith("yield")'
	judge_points 'Sapphire Rapids, mcs' "$work/other" '.lock == "mcs"'
	judge_points "Sapphire Rapids, Rust's mutex" "$work/other" '.lock == "rust-mutex"'
	judge_points "folly's Xeons, glibc's mutex" "$work/other" '.host | startswith("xeon")'
	judge_points 'all three sets' "$work/other" true
}

matrix() {
	lockbench machine --measure-matrix -o "$work/here.csv" --force 2>/dev/null
	sed -n '2s/,.*//p' "$work/here.csv"
}

# A try counts only if the latency held still from one matrix, through the run, to the next.
this_machine() {
	fifo=(--locks 'ticket,mcs,anderson,clh,qspin' --threads 2 --workloads 'empty,counter')
	for ((try = 0; try < 40; try++)); do
		options=("${fifo[@]}")
		((try % 2 == 0)) || options+=(--hold 200ns --think 1us)
		before=$(matrix)
		lockbench run "${options[@]}" --rounds 3 --duration 10ms -o "$work/r.jsonl" --force --format json >"$work/run" 2>/dev/null
		jq -e "all(.regime == null) and ($before / $(matrix) | log | fabs < 0.15)" "$work/run" >/dev/null || continue
		lockbench simulate --machine "$work/here.machine" "${options[@]}" -o "$work/s.jsonl" --force --format json 2>/dev/null |
			jq -c --slurpfile run "$work/run" --argjson n $try 'to_entries[] | $run[0][.key].ops_per_sec as $measured | .value
			    | {host: [$n, .workload], lock, scenario: .hold_ns, model: .ops_per_sec, $measured, scale: 1, spread: (.ops_per_sec / .band_low | log)}' >>"$work/here"
	done
	judge_points "here, $(($(wc -l <"$work/here") / 10)) steady tries" "$work/here" true
	judge_points 'here, no delays' "$work/here" '.scenario == 0'
}

# seconds ARGUMENT...
seconds() {
	TIMEFORMAT=%R
	{ time lockbench simulate "$@" -o "$work/s.jsonl" --force >/dev/null 2>&1; } 2>&1
}

step_ns() {
	local took
	took=$(seconds --machine "$work/512.txt" --locks ticket --workloads empty --threads "$1" --rounds 1 --duration "$2")
	jq -s "$took * 1e9 / (map(.model_steps // 0) | add)" "$work/s.jsonl"
}

speed() {
	judge 'the default sweep of graviton2, as in the README: s' "$(seconds --machine graviton2)" '. <= 30'
	printf 'cores: 512\nwithin-package: 50ns\n' >"$work/512.txt"
	small=$(step_ns 32 100ms)
	judge "a step at 512 threads over one at 32 ($(jq -n "$small | round") ns)" "$(jq -n "$(step_ns 512 100ms) / $small")" '. < 2'
}

[ $# -gt 0 ] || set -- hosts set-aside other-locks lines here speed
for part; do
	case $part in
	hosts | set-aside | other-locks | speed) ${part//-/_} ;;
	lines) bash "$here/model_lines.sh" || missed=$((missed + 1)) ;;
	here) this_machine ;;
	*) echo "unknown part: $part" >&2 && exit 2 ;;
	esac
done
finish
