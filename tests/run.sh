#!/usr/bin/env bash
# Runs cmocka programs and bats files, $TEST_JOBS at a time, starting them in the order given.
# Prints the output of each as it ends, and then the totals. Appends those to $TEST_TALLY too.
set -u

BUILD=$(cd "$BUILD" && pwd)
export BUILD CMOCKA_MESSAGE_OUTPUT=TAP
export TSAN_OPTIONS=halt_on_error=1
# The tests run make themselves.
unset MAKEFLAGS MFLAGS MAKELEVEL

# run_one FOLDER SUITE: leaves its output in a new file there, and prints that file's name.
run_one() {
	# Under load, bats's own timer can outlive its test and stall the run. timeout(1) hides Ctrl-C.
	local command=(env "BATS_TEST_TIMEOUT=${TEST_TIMEOUT:-600}") output
	if [ ! -t 2 ] && command -v timeout >/dev/null; then
		command=(timeout "${TEST_TIMEOUT:-600}")
	fi
	[[ $2 != *.bats ]] || command+=(bats --tap --print-output-on-failure)

	output=$(mktemp "$1/output.XXXXXX") || return
	"${command[@]}" "$2" </dev/null >"$output" 2>&1 || printf '\nnot ok - %s ended with status %s\n' "$2" $? >>"$output"
	echo "$SECONDS ${output##*/} $2"
}

if [ "${1:-}" = --one ]; then
	run_one "$2" "$3"
	exit
fi

jobs=${TEST_JOBS:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN 2>/dev/null || echo 1)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
log=$work/log

printf '%s\0' "$@" | xargs -0 -n 1 -P "$jobs" "$BASH" "$0" --one "$work" | {
	ended=0
	while read -r seconds output suite; do
		echo "# $suite ($seconds s)"
		cat "$work/$output"
		ended=$((ended + 1))
	done
	[ "$ended" -eq $# ] || echo "not ok - $ended of $# files ran"
} | tee "$log"

skipped=$(grep -ciE '^(not )?ok .*# skip' "$log")
passed=$(grep -E '^ok ' "$log" | grep -civ '# skip')
failed=$(grep -E '^not ok ' "$log" | grep -civ '# skip')
[ -z "${TEST_TALLY:-}" ] || echo "$passed $failed $skipped" >>"$TEST_TALLY"
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
