# shellcheck shell=bash disable=SC2154
# Shared by the model's fit and its validation. The published figures come from LOCKBENCH_TEST_DATA.
data=${LOCKBENCH_TEST_DATA:?set it to the folder with scaling/ and latency/; see docs/model.md}

# lockhammer fills SMT siblings first. siblings_first THREADS OFFSET
siblings_first() {
	for ((p = 0; p < $1; p++)); do
		echo $((p / 2 + $2 * (p % 2)))
	done | paste -sd,
}

# Prints "lock,hold,think,threads,ns" for each cell. as_points ARGUMENT...
as_points() {
	lockbench simulate -o "$(mktemp "$work/points.XXXXXX")" --force --format csv "$@" 2>/dev/null |
		awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		    { print $at["lock"] "," $at["hold_ns"] "," $at["think_ns"] "," $at["threads"] "," 1e9 / $at["ops_per_sec"] }'
}

# The options of each scenario that `modelled` runs.
scenarios=('--hold=0' '--hold=200ns --think=1us')

# modelled HOST THREADS ARGUMENT...
modelled() {
	local host=$1 options=(--threads "$2" "${@:3}")
	case $host in
	x86-1) options+=(--matrix "$data/latency/epyc-7601-2s.csv" --cpus "$(siblings_first 64 64)") ;;
	x86-2) options+=(--matrix "$data/latency/xeon-8275cl-2s.csv" --cpus "$(siblings_first 48 48)") ;;
	graviton2)
		as_points --matrix "$data/latency/graviton2.csv" --cpus 0-15 --locks ticket,tas --workloads counter "${options[@]}"
		return
		;;
	esac
	options+=(--locks 'ticket,qspin,tas' --workloads empty)
	for scenario in "${scenarios[@]}"; do
		# shellcheck disable=SC2086 # it is a list of options
		as_points "${options[@]}" $scenario &
	done
	wait
}

published() {
	if [ "$1" = graviton2 ]; then
		awk -F, 'NR > 1 { print $1 ",0,0," $2 "," $3 }' "$data/scaling/graviton2.csv"
	else
		awk -F, -v host="$1" '$1 == host { print $2 "," $3 "," $4 "," $5 "," $6 }' "$data/scaling/lockhammer.csv"
	fi
}

# Takes modelled points, and gives those that were published too. paired HOST
paired() {
	awk -F, 'NR == FNR { measured[$1, $2, $3, $4] = $5; next }
	    ($1, $2, $3, $4) in measured { printf "{\"lock\":\"%s\",\"hold\":%d,\"think\":%d,\"threads\":%d,\"model\":%s,\"measured\":%s}\n",
	        $1, $2, $3, $4, $5, measured[$1, $2, $3, $4] }' <(published "$1") -
}

# Takes pairs, and gives the median errors in percent, and the loss that the fit lowers.
# Each ratio counts both ways up, or the error would depend on the locks' names.
errors() {
	jq -cs 'def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
	    def percent: map(100 * (. - 1 | fabs)) | median;
	    def mean_log: map(log | fabs) | add / length;
	    map(.measured / .model) as $rates
	    | [group_by([.host, .hold, .think, .threads])[] | .[] as $a | .[] | select(.lock != $a.lock)
	        | {model: (.model / $a.model), measured: (.measured / $a.measured)}] as $ratios
	    | ($ratios | map(.model / .measured)) as $misses
	    | {ratio: ($misses | percent), equal: ($ratios | map(1 / .measured) | percent), rate: ($rates | percent),
	        loss: (($misses | mean_log) + ($rates | mean_log))}'
}
