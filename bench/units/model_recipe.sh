# shellcheck shell=sh disable=SC2086,SC2154
# The part of recipe.sh that makes a user's lock fit for the model, whatever atomics it is written with.
# The compiler instruments it as for ThreadSanitizer, but templates/model_hooks.c takes the calls.

# can_instrument: sets `seeing_flags`. If false, the model sees only what goes through support/.
can_instrument() {
	case $compiler_version in
	*clang*) seeing_flags='-fsanitize-coverage=no-prune -mllvm -tsan-distinguish-volatile -mllvm -tsan-instrument-read-before-write' ;;
	*) seeing_flags='--param tsan-distinguish-volatile=1 -Wno-tsan -U__SANITIZE_THREAD__' ;;
	esac
	# A build for coverage would add counters of its own.
	! grep -q -e --coverage "$build/toolchain.sh" || plain_flags="$plain_flags -fprofile-exclude-files=."
	seeing_flags="$plain_flags -fsanitize=thread -fsanitize-coverage=trace-pc -fno-unroll-loops $seeing_flags"
	compiler $seeing_flags -S -x c /dev/null -o "$unit.s" 2>/dev/null
}

plain_flags='-fno-lto -fno-sanitize=all -g0 -Wno-unused-command-line-argument'

# instrument FILE FLAG...: adds its object to those of the unit.
instrument() {
	part=$unit.$((count += 1)).o
	translate "$@" $seeing_flags -fno-builtin-memset -fno-builtin-memcpy -fno-builtin-memmove -U_FORTIFY_SOURCE \
		-DMODELLED -DMODEL_HAS_HOOKS '-DLB_SUPPORT_BACKEND="model/lock_backend.h"' \
		-Dunit_enter=lb_seen_unit_enter -S -o "$unit.s"
	LC_ALL=C awk -v system_name="$(uname -s)" -f "$templates/model_filter.awk" "$unit.s" >"$unit.seen.s"
	shift
	compiler "$@" $plain_flags -c -x assembler "$unit.seen.s" -o "$part"
	printf '%s\n' "$part" >>"$unit.objects"
}

# True of what neither waits, nor locks, nor asks about the real machine.
is_harmless() {
	case $1 in
	model_* | pool_alloc_dirty | unit_enter | _GLOBAL_OFFSET_TABLE_ | __dso_handle | __stack_chk_* | __gcov_* | llvm_gc*) ;;
	malloc | calloc | realloc | free | aligned_alloc | posix_memalign | memalign | mmap | mmap64 | munmap) ;;
	memset | memcpy | memmove | memcmp | bcmp | bzero | strlen | strcmp | strncmp | strerror | getenv | atoi | *strto*) ;;
	abort | exit | _exit | __assert* | __errno* | __error | perror | *printf | puts | fputs | fputc | putchar | fwrite | fflush) ;;
	stdout | stderr | __stderrp | __stdoutp | rand_r | sqrt | pow | exp | log | log2 | ceil | floor | __*[dt]i[23]) ;;
	# C++: new and delete, exceptions, type information, and what <iostream> brings.
	_Zn[wa]m* | _Zd[la]Pv* | _ZSt7nothrow | _Unwind_* | __gxx_personality* | __gcc_personality* | _ZSt*__throw_*) ;;
	__cxa_* | _ZSt9terminatev | _ZT[IV]* | _ZNSt8ios_base4Init* | _ZSt*ios_base_library_init* | _ZNSt*_error* | _ZNSt*exception*) ;;
	*) return 1 ;;
	esac
}

refuse_outside_calls() {
	"$(compiler -print-prog-name=nm)" -u "$joined" >"$unit.undefined"
	outside=''
	while read -r name; do
		name=${name##* }
		[ "$(uname -s)" != Darwin ] || name=${name#_}
		case $name in
		lb_seen_atomic128_* | __atomic_* | __sync_*_16)
			echo 'unmodelled: it has an atomic that is not an aligned word of up to 8 bytes' >&2
			exit 1
			;;
		esac
		is_harmless "$name" || outside="${outside:+$outside, }$name"
	done <"$unit.undefined"
	[ -n "$outside" ] || return 0
	echo "unmodelled: it calls $(echo "$outside" | cut -d, -f1-3), which the model can't see into;" \
		'it runs only the C and C++ sources of the header and of --libs, with no kernel or clock' >&2
	exit 1
}

# link_modelled FLAG...: objects, assembly and libraries of --libs are left out, so a call of them is refused.
link_modelled() {
	templates=$sources/bench/units/templates count=0 needs_cxx=''
	: >"$unit.objects"
	if is_cxx "$lock"; then
		needs_cxx=yes
		instrument "$templates/lock.cpp" "$@"
	else
		instrument "$templates/lock.c" "$@"
	fi
	while IFS= read -r line; do
		if language_of "$line" && [ "$language" != assembler-with-cpp ]; then
			[ "$language" = c ] || needs_cxx=yes
			instrument "$line" "$@"
		fi
	done <"$build/own/libs"
	translate "$templates/model_hooks.c" $plain_flags -O2 -c -o "$unit.hooks.o"
	with_libs objects compiler $plain_flags -r -nostdlib "$unit.hooks.o" -o "$joined"
	refuse_outside_calls
	mv "$joined" "$unit.whole.o"
	: >"$unit.objects"
	printf '%s\n' ${needs_cxx:+$cxx_library} >"$unit.libraries"
	join_parts "$unit.whole.o"
	link_copies 1
}
