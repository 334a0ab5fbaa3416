# shellcheck shell=bash disable=SC2154,SC2034
# Shared by the model's fit and its validation. The published figures come from LOCKBENCH_TEST_DATA.
# latency/ has the matrices of nviennot/core-to-core-latency and KCORES/core-to-core-latency-plus.
# scaling/ has the results of lockhammer (ARM-software/synchronization-benchmarks),
# travisdowns/concurrency-hierarchy-bench, taooceros/Locks and folly.
data=${LOCKBENCH_TEST_DATA:?set it to the folder with scaling/ and latency/; see tests/benchmarks/model.bash}
here=$(dirname "${BASH_SOURCE[0]}")
fitted=$here/../../bench/model/fitted.h
hosts=(x86-1 x86-2 x86-3 graviton2)
most_threads=(64 48 88 16)

# place_of HOST: in the arrays that go by host.
place_of() {
	for place in "${!hosts[@]}"; do
		[ "${hosts[place]}" != "$1" ] || echo "$place"
	done
}

# lockhammer fills SMT siblings first. siblings_first THREADS OFFSET
siblings_first() {
	for ((p = 0; p < $1; p++)); do
		echo $((p / 2 + $2 * (p % 2)))
	done | paste -sd,
}

# No matrix of x86-3 is published. These are the levels of a smaller Xeon of its family.
printf '%s\n' 'packages: 2' 'cores: 22' 'smt-cores: 22' 'within-core: 10ns' 'within-package: 43ns' \
	'between-packages: 117ns' >"$work/x86-3.txt"
options_of=(
	"--costs=zen --cpus=$(siblings_first 64 64)"
	"--costs=skylake --cpus=$(siblings_first 48 48)"
	"--costs=broadwell --cpus=$(siblings_first 88 44)"
	"--costs=neoverse-n1 --cpus=0-15 --workloads=counter --locks=ticket,$here/published/ttas_no_hint.h"
)
machine_of=(
	"--matrix=$data/latency/epyc-7601-2s.csv"
	"--matrix=$data/latency/xeon-8275cl-2s.csv"
	"--machine=$work/x86-3.txt"
	"--matrix=$data/latency/graviton2.csv"
)

# Every published ns an operation, by "host lock hold/think threads".
{
	awk -F, 'FNR > 1 { print $1, $2, $3 "/" $4, $5 "," $6 }' "$data"/scaling/lockhammer{,-two-sockets}.csv
	awk -F, 'FNR > 1 { print $1, $2, $3 "/" $4, $5 "," $7 }' "$data/scaling/lockhammer-rw.csv"
	awk -F, 'FNR > 1 { print "graviton2", $1, "0/0", $2 "," $3 }' "$data/scaling/graviton2.csv"
} | jq -Rn '[inputs | split(",") | {key: .[0], value: (.[1] | tonumber)}] | from_entries' >"$work/published.json"

# score FILTER [ARGUMENT...]: FILTER may use model.jq, and gets an array of the points on its input.
score() {
	jq -L "$here" -cs "${@:2}" "include \"model\"; $1"
}

# Prints the points that were published too. Each scenario is HOLD/THINK, in ns.
# points HOST THREADS 'SCENARIO...' ARGUMENT...
points() {
	local host=$1 scenario options
	read -ra options <<<"${options_of[$(place_of "$host")]}"
	[ "$host" = graviton2 ] || [[ $* == *--locks* ]] || options+=('--locks=ticket,qspin,tas' --workloads=empty)
	for scenario in $3; do
		[ "$host" != graviton2 ] || [ "$scenario" = 0/0 ] || continue
		lockbench simulate "${machine_of[$(place_of "$host")]}" "${options[@]}" --threads "$2" --hold "${scenario%/*}ns" \
			--think "${scenario#*/}ns" "${@:4}" -o "$work/points.jsonl" --force --format json 2>/dev/null >"$work/rows"
		jq -c --arg host "$host" --arg scenario "$scenario" --slurpfile published "$work/published.json" \
			--argjson scale "$(head -n 1 "$work/points.jsonl" | jq .model.band_scale)" \
			'.[] | (.lock | sub(".*/"; "") | sub("[.]h$"; "") | gsub("_"; "-")) as $lock
			| {$host, $scenario, threads, $lock, model: .ops_per_sec, $scale, spread: (.ops_per_sec / .band_low | log / $scale),
			    ns: $published[0]["\($host) \($lock) \($scenario) \(.threads)"]}
			| select(.ns) | .measured = 1e9 / .ns' "$work/rows"
	done
}

# The same, with the costs and the band's scale that were fitted without that host.
points_left_out() {
	local directory keep scale
	read -r directory keep scale < <(sed -n "s/^ \*\t$1\t//p" "$fitted")
	LOCKBENCH_MODEL_COSTS="directory_ns=$directory keep_ns=$keep" points "$@" | jq -c ".scale = $scale"
}

# The points that the quoted errors are of.
validation_points() {
	for host in "${hosts[@]}"; do
		points_left_out "$host" "1-${most_threads[$(place_of "$host")]}" '0/0 200/1000' --rounds 1
	done
}

# Takes those, and gives the lines of fitted.h that quote them.
quoted_errors() {
	score 'map(select(.threads >= 8)) | group_by(.host) | map(ratio_error | round)
	    | "#define FITTED_LEAST_ERROR_PCT \(min)\n#define FITTED_MOST_ERROR_PCT \(max)"' -r
}
