#!/usr/bin/env bash
# usage: BUILD=FOLDER stand_ins.sh [FILE.bats...]
# Runs the tests against two programs that print nothing, and exit 0 and 1. A test must fail against
# both, unless it is tagged no-program, or skips with the real program too. Needs bats 1.8.
set -u

real=$(cd "$BUILD" && pwd) || exit
tests=$(dirname "$0")
[ $# -gt 0 ] || set -- "$tests"/{cli,docs,programs}/*.bats
export CC=${CC:-cc}
unset MAKEFLAGS MFLAGS MAKELEVEL
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

limit=(env "BATS_TEST_TIMEOUT=${TEST_TIMEOUT:-600}")
if command -v timeout >/dev/null; then
	limit=(timeout "${TEST_TIMEOUT:-600}")
fi

# against FOLDER ARGUMENT...
against() {
	BUILD=$1 "${limit[@]}" bats --tap --filter-tags '!no-program' "${@:2}" </dev/null 2>&1
}

# skips_anyway NAME FILE...
skips_anyway() {
	[[ $(against "$real" --filter "^${1//[^[:alnum:] ]/.}\$" "${@:2}") == *' # skip'* ]]
}

for status in 0 1; do
	mkdir "$work/$status"
	printf '#!/bin/sh\nexit %s\n' $status >"$work/$status/lockbench"
	chmod +x "$work/$status/lockbench"
	TEST_PATIENCE_S=1 against "$work/$status" "$@" >"$work/$status.tap" &
done
wait

for status in 0 1; do
	planned=$(sed -n 's/^1\.\.//p' "$work/$status.tap")
	ran=$(grep -cE '^(not )?ok ' "$work/$status.tap")
	[ "$ran" = "$planned" ] || echo "not ok - $ran of ${planned:-the} tests ran against 'exit $status'"
	sed -n "/ # skip/d; s/^ok [0-9]* /not ok - it passes against 'exit $status': /p" "$work/$status.tap"
done >"$work/log"
sed -n 's/^ok [0-9]* \(.*\) # skip.*/\1/p' "$work"/*.tap | sort -u | while read -r name; do
	if skips_anyway "$name" "$@"; then
		echo "ok - $name # skip"
	else
		echo "not ok - a stand-in makes it skip: $name"
	fi
done >>"$work/log"

cat "$work/log"
passed=$(grep -ho '^not ok [0-9]*' "$work"/*.tap | sort | uniq -d | grep -c .)
failed=$(grep -c '^not ok' "$work/log")
skipped=$(grep -c '^ok' "$work/log")
[ -z "${TEST_TALLY:-}" ] || echo "$passed $failed $skipped" >>"$TEST_TALLY"
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
