# shellcheck shell=bash
# Shared by the benchmarks of lockbench itself. Run them on a machine that is otherwise idle.

BUILD=$(cd "$BUILD" && pwd)
PATH=$BUILD:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
missed=0

# judge NAME VALUE CONDITION: CONDITION is jq's, on the value.
judge() {
	local verdict=met
	jq -e "$3" <<<"$2" >/dev/null || verdict=MISSED missed=$((missed + 1))
	printf '%-70s %9.4g  %-22s %s\n' "$1" "$2" "${3//. /}" $verdict
}

median() {
	jq -s 'sort | .[length / 2 | floor]'
}

finish() {
	[ "$missed" -eq 0 ]
}
