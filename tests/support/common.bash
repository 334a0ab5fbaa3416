# shellcheck shell=bash disable=SC2034,SC2154
# Loaded by every bats file. Each test starts in an empty folder.

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
SAMPLE=$ROOT/tests/data/version-1.jsonl
FAULTY=$ROOT/tests/faulty
PATH=$BUILD:$PATH
QUICK=(--rounds 2 --duration 2ms)

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# expect STATUS COMMAND...: runs it, leaving $out and $err.
expect() {
	local wanted=$1 found=0
	shift
	"$@" >"$BATS_TEST_TMPDIR/.out" 2>"$BATS_TEST_TMPDIR/.err" || found=$?
	out=$(cat "$BATS_TEST_TMPDIR/.out") err=$(cat "$BATS_TEST_TMPDIR/.err")
	[ "$found" -eq "$wanted" ] && return
	printf 'exit %s, not %s: %s\n%s\n%s\n' "$found" "$wanted" "$*" "$out" "$err"
	return 1
}

# Prose is wrapped, at places that depend on paths and figures.
contains() {
	[[ $1 == *"$2"* ]] || [[ $(tr -s '\n ' ' ' <<<"$1") == *"$2"* ]]
}

has() {
	[ -n "$2" ] && contains "$@" && return
	printf 'no "%s" in:\n%s\n' "$2" "$1"
	return 1
}

# An empty text fails, since it lacks everything.
lacks() {
	[ -n "$1" ] && ! contains "$@" && return
	printf 'no text, or unwanted "%s" in:\n%s\n' "$2" "$1"
	return 1
}

# In bash 3.2, a bare [[ ]] can't fail a test.
matches() {
	[[ $1 =~ $2 ]] && return
	printf 'no match for %s in:\n%s\n' "$2" "$1"
	return 1
}

same() {
	[ "$1" = "$2" ] && return
	printf 'found:\n%s\nwanted:\n%s\n' "$1" "$2"
	return 1
}

# For two outputs, which would also be the same if both commands printed nothing.
alike() {
	same "${1:-(nothing)}" "$2"
}

# refuses MESSAGE ARGUMENT...: exit 2, one line that has MESSAGE, and no output.
refuses() {
	local message=$1
	shift
	expect 2 lockbench "$@" && has "$err" "$message" && same "$out" '' && lacks "$err" $'\n'
}

# holds FILTER: jq's FILTER gives true of $out, and nothing else. Here all() is false of [].
holds() {
	jq -en "def all(f): length > 0 and all(.[]; f); [inputs | ($1)] | all(. == true)" <<<"$out" >/dev/null && return
	printf 'not true: %s\n%s\n' "$1" "$out"
	return 1
}

# checks_orders STATUS LOCK...: leaves the rows of `check` in $out.
checks_orders() {
	expect "$1" lockbench check "${@:2}" --duration 1ms --format json
}

# Leaves a results file's samples in $out, as an array.
samples_of() {
	out=$(jq -cs 'map(select(.type == "sample"))' "$1")
}

# Prints a results file as if no thread had lost time to other programs.
without_lost_time() {
	sed -E 's/(lost_ns":)[0-9.e+]+/\10/g' "$1"
}

# eventually COMMAND...: it succeeds within $TEST_PATIENCE_S seconds.
eventually() {
	for _ in $(seq $((${TEST_PATIENCE_S:-60} * 10))); do
		"$@" && return
		sleep 0.1
	done
	return 1
}

is_gone() {
	[ -n "$1" ] || return
	case $(ps -o stat= -p "$1") in '' | *Z*) ;; *) return 1 ;; esac
}

# edit FILE SCRIPT [LOCK]: an edited copy of a shipped lock, by default ticket.
edit() {
	sed "$2" "$ROOT/locks/${3:-ticket}.h" >"$1"
	expect 1 cmp -s "$1" "$ROOT/locks/${3:-ticket}.h"
}

fact() {
	lockbench machine --format json | jq -enr --arg name "$1" 'input[] | select(.name == $name).value'
}

# A reason to skip comes from the system, never from the program, which may be broken.
needs_two_cpus() {
	[ "$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)" != 1 ] || skip 'needs 2 CPUs'
}

needs_linux() {
	[ "$(uname -s)" = Linux ] || skip 'needs Linux'
}

needs_plain_build() {
	[ -z "${SANITIZE:-}" ] || skip 'not under a sanitizer'
}

build_has_one_code_offset() {
	[ -n "${SANITIZE:-}${COVERAGE:-}" ]
}

needs_order_checker() {
	needs_plain_build
	case $(uname -sm) in 'Linux x86_64' | 'Linux aarch64') ;; *) skip 'needs Linux on amd64 or arm64' ;; esac
}

needs_test_data() {
	[ -n "${LOCKBENCH_TEST_DATA:-}" ] || skip 'LOCKBENCH_TEST_DATA is not set'
}

# The least limit on the size of files, in KiB, under which tas can still run the empty workload.
room_for_units_kib() {
	wc -c "$BUILD"/{inline/tas.empty,lock/tas,workload/empty}.so | awk 'NR < 4 && $1 > most { most = $1 } END { print int(most / 1024) + 1 }'
}

first_cpu() {
	fact allowed_cpus | grep -oE '^[0-9]+'
}

last_cpu() {
	fact allowed_cpus | grep -oE '[0-9]+$'
}

# platform_lacks_exec [COMPILER]: false if the compiler doesn't run, lest that skip every test.
platform_lacks_exec() {
	[ "$(uname -s)" = Linux ] || return 0
	${1:-${CC:-cc}} -E - <<'END' | grep -q lacks_exec
#include <features.h>
#if !__LP64__ || !(__x86_64__ || __aarch64__) || __GLIBC__ * 100 + __GLIBC_MINOR__ < 234
lacks_exec
#endif
END
}

needs_exec() {
	if platform_lacks_exec; then
		skip 'needs Linux with glibc 2.34, on amd64 or arm64'
	fi
}

# build_programs [COMPILER]: for setup_file. The programs of tests/programs/ go into $PROGRAMS.
build_programs() {
	export PROGRAMS=$BATS_FILE_TMPDIR
	if platform_lacks_exec "${1:-}"; then
		return
	fi
	local compile
	read -ra compile <<<"${1:-${CC:-cc}} -D_GNU_SOURCE -O1 -g -pthread"
	"${compile[@]}" -o "$PROGRAMS/posix" "$ROOT/tests/programs/posix.c"
	"${compile[@]}" -o "$PROGRAMS/habits" "$ROOT/tests/programs/habits.c"
	"${compile[@]}" -fno-builtin -fPIC -shared -o "$PROGRAMS/early.so" "$ROOT/tests/programs/early.c"
	echo 'int main(void) { return 0; }' |
		"${compile[@]}" -o "$PROGRAMS/early-user" -Wl,--no-as-needed "$PROGRAMS/early.so" -x c -
}

# wrap_compiler SCRIPT: puts the script on PATH in the compiler's place. $real is then the real compiler.
wrap_compiler() {
	local name=${CC:-cc}
	name=${name%% *}
	[[ $name != */* ]] || skip 'the compiler is named by its path'
	mkdir bin
	# With the old PATH, since ccache would find this script there and run it again, without end.
	printf '#!/bin/sh\nPATH=%q real=%q\n%s\n' "$PATH" "$(command -v "$name")" "$1" >"bin/$name"
	chmod +x "bin/$name"
	PATH=$PWD/bin:$PATH
}
