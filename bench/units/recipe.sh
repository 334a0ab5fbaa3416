#!/bin/sh
# The one way in which a unit is compiled and linked. make runs it for the shipped headers, and
# lockbench for a user's.
#
# usage: recipe.sh SOURCES BUILD version
#        recipe.sh SOURCES BUILD part KIND LOCK WORKLOAD [FLAG...]   makes BUILD/parts/KIND.LOCK.WORKLOAD.o
#        recipe.sh SOURCES BUILD unit KIND LOCK WORKLOAD [FLAG...]   makes BUILD/KIND/LOCK.WORKLOAD.so
#
# LOCK and WORKLOAD are words for file names, and may be empty. The flags name the headers, as
# templates/ asks. Units share parts: a unit compiles those that are missing, and trusts the rest.
# shellcheck disable=SC2086,SC2154 # toolchain.sh sets lists of words
set -eu

sources=$1 build=$2 action=$3
# shellcheck disable=SC1091 # mk/units.mk writes it
. "$build/toolchain.sh"

if [ "$action" = version ]; then
	found=$(LC_ALL=C && export LC_ALL && compiler --version)
	found=$(echo "$found" | sed "s/'//g; q")
	[ "$found" = "$compiler_version" ] && exit 0
	printf 'built with: %s\nfound:      %s\n' "$compiler_version" "$found" >&2
	exit 1
fi
kind=$4 lock=$5 workload=$6
shift 6

# compile KIND LOCK WORKLOAD FLAG...: sets `part`.
compile() {
	part=$build/parts/$1${2:+.$2}${3:+.$3}.o
	draft=$part
	if [ "$action" = unit ]; then
		[ ! -e "$part" ] || return 0
		# Another unit may be making the same part.
		draft=$part.$$.o
	fi
	what=$1 which=$2 templates=$sources/bench/units/templates
	shift 3
	case $what in
	lock) set -- "$@" $loop_flags "$templates/lock.c" ;;
	callee) set -- "$@" $loop_flags $timed_flags -DLOCK_BY_CALL "$templates/lock.c" ;;
	model-lock) set -- "$@" -DMODELLED "$templates/lock.c" ;;
	inline) set -- "$@" $loop_flags $timed_flags "$templates/loop.c" ;;
	caller) set -- "$@" $loop_flags $timed_flags -DLOCK_BY_CALL "$templates/loop.c" ;;
	workload) set -- "$@" $loop_flags -DLOOP_INSTRUMENTED "$templates/loop.c" ;;
	model-workload) set -- "$@" -DLOOP_INSTRUMENTED -DMODELLED "$templates/loop.c" ;;
	hooks) set -- "$@" $preload_flags "$templates/preload.c" ;;
	preload) set -- "$@" $preload_flags "$sources/bench/preload/$which.c" ;;
	padding) set -- "$@" -fno-lto -fno-sanitize=all -g0 "-DPADDING_BYTES=$which" "$templates/padding.c" ;;
	esac
	# Hidden, so that a unit's calls to itself are direct. A missing or mistyped function should
	# fail here, and not in a run.
	compiler -fPIC -fvisibility=hidden -Werror=implicit-function-declaration -Werror=incompatible-pointer-types \
		-Werror=return-type -I"$sources/bench" -I"$sources/locks" -I"$sources" -I"$sources/locks/external" \
		"$@" -c -o "$draft"
	[ "$draft" = "$part" ] || mv -f "$draft" "$part"
}

# They run inside other programs, so no sanitizer; and no LTO, which may drop or rename a hook.
preload_flags='-fno-lto -fno-sanitize=all -g0'

link_library() {
	set -- -Wl,-z,now,-z,defs "$@"
	for file in "$sources"/bench/preload/*.c; do
		name=${file##*/}
		case $lock:${name%.c} in
		system:replaced | system:boxes | system:contexts) continue ;;
		system:*) ;;
		*:unreplaced) continue ;;
		esac
		compile preload "${name%.c}" ''
		set -- "$@" "$part"
	done
	link_shared $preload_flags "$@" -o "$unit.so"
}

# Joins the parts into one native object, which is where LTO happens. With its symbols local, it can
# be linked many times, each copy with its own state. With all its code in one section that claims
# little alignment, padding moves all of it, whatever alignment the compiler wanted within.
join_parts() {
	if [ -z "$objcopy" ]; then
		compiler $join_flags -r -nostdlib "$@" -o "$joined"
	else
		compiler $join_flags -r -nostdlib -T "$sources/bench/units/one_text.ld" "$@" -o "$joined"
		$objcopy --wildcard --localize-symbol '*' --remove-section .group --set-section-alignment .text=4 "$joined"
	fi
}

# link_copies COUNT: each starts 4 bytes further into a 64-byte fetch line. The first starts a page,
# so that they use the same instruction cache sets whatever else is linked in.
link_copies() {
	left=$1
	compile padding 4096 ''
	set -- "$part" "$joined"
	[ "$left" = 1 ] || { compile padding 64 '' && line=$part && compile padding 4 ''; }
	for steps in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15; do
		[ "$((left -= 1))" -gt 0 ] || break
		set -- "$@" "$line"
		while [ "$((steps -= 1))" -ge 0 ]; do
			set -- "$@" "$part"
		done
		set -- "$@" "$joined"
	done
	link_unit -fno-lto "$@" -o "$unit.$unit_suffix"
	rm -f "$joined"
}

[ -d "$build/parts" ] || mkdir -p "$build/parts"
if [ "$action" = part ]; then
	compile "$kind" "$lock" "$workload" "$@"
	exit
fi
[ -d "$build/$kind" ] || mkdir -p "$build/$kind"
unit=$build/$kind/$lock${lock:+${workload:+.}}$workload
joined=$unit.joined.o

case $kind:$lock in
preload:system) link_library ;;
preload:*)
	compile hooks "$lock" '' "$@"
	link_library "$part"
	;;
call:*)
	compile callee "$lock" '' "$@"
	callee=$part
	compile caller '' "$workload" "$@"
	join_parts "$part" "$callee"
	link_copies "$copies"
	;;
*)
	compile "$kind" "$lock" "$workload" "$@"
	join_parts "$part"
	if [ "$kind" = inline ]; then link_copies "$copies"; else link_copies 1; fi
	;;
esac
