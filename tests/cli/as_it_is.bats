#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

BRIEF=(--workloads counter --threads 1 --rounds 2 --duration 2ms -o r.jsonl --force --format json)

# needs_cxx HEADER
needs_cxx() {
	needs_plain_build
	echo "#include <$1>" | ${CC:-cc} -E -x c++ - >/dev/null 2>&1 || skip "needs C++ and <$1>"
}

# A lock whose work is done in a source of its own, with a header from another folder.
write_split_lock() {
	mkdir 'my include'
	printf '#include <pthread.h>\nvoid take(pthread_mutex_t *), give(pthread_mutex_t *);\n' >'my include/impl.h'
	cat >impl.c <<'END'
#include <impl.h>
void take(pthread_mutex_t *mutex) { pthread_mutex_lock(mutex); }
void give(pthread_mutex_t *mutex) { pthread_mutex_unlock(mutex); }
END
	{ echo '#include <impl.h>'; sed 's/pthread_mutex_lock(/take(/; s/pthread_mutex_unlock(/give(/' "$ROOT/locks/external/pthread_mutex.h"; } >split.h
}

# A ticket lock that crashes unless CAP, which it sets itself, is under 10.
write_capped_lock() {
	{ echo '#define CAP 99'; sed 's/ctx->ticket + 1/ctx->ticket + (CAP < 10 ? 1U : (__builtin_trap(), 0U))/' "$ROOT/locks/ticket.h"; } >my.h
}

@test "--cflags and --libs take words as a shell would, and every file's hash is recorded" {
	write_split_lock
	expect 0 lockbench run --locks ticket,split.h --cflags "-isystem 'my include'" --cflags '-DUNUSED=$(touch\ ran)' --libs impl.c \
		--linkage inline,call "${BRIEF[@]}"
	holds 'length == 4 and all(.ops_per_sec > 0)'
	[ ! -e ran ]
	out=$(head -n 1 r.jsonl)
	holds '.cflags == ["-isystem", "my include", "-DUNUSED=$(touch ran)"] and .libs == ["impl.c"]'
	holds '.sources | map(.path | sub(".*/"; "")) | sort == ["impl.c", "impl.h", "split.h"]'
	expect 0 lockbench show r.jsonl
	has "$out" "with --cflags -isystem"
	refuses "--cflags: a ' is never closed" run --locks split.h --cflags "-I'my"
	refuses '--libs is for headers given by path' run --locks ticket --libs impl.c --dry-run
	refuses '--libs: absent.a: cannot read it' run --locks split.h --libs absent.a
}

@test "--libs takes objects, archives and shared libraries" {
	needs_plain_build
	write_split_lock
	${CC:-cc} -fPIC -I'my include' -c impl.c
	mkdir lib
	ar rc libstatic.a impl.o
	${CC:-cc} -shared -o lib/libimpl.so impl.o
	for libs in impl.o libstatic.a lib/libimpl.so '-L lib -limpl' '-L. -lstatic'; do
		expect 0 lockbench ab ticket split.h --cflags '-I"my include"' --libs "$libs" "${BRIEF[@]}"
		holds 'all(.after > 0)'
		out=$(head -n 1 r.jsonl)
		holds '.sources | length == 3'
	done
}

@test "a missing header, symbol or library names the option to use, and leaves no file" {
	write_split_lock
	expect 2 lockbench run --locks split.h -o r.jsonl
	has "$err" '--cflags -IDIR'
	for command in 'run -o r.jsonl --locks' check; do
		# shellcheck disable=SC2086 # several words
		expect 2 lockbench $command split.h --cflags "'-Imy include'"
		matches "$err" 'nothing defines (take|give); .* with --libs'
	done
	expect 2 lockbench check split.h --cflags "'-Imy include'" --libs -labsent
	has "$err" "--libs '-LDIR -lNAME'"
	[ ! -e r.jsonl ]
}

@test "a header may only set a macro and include a lock" {
	printf '#define LB_MCS_PARK_PATIENCE_NS (__builtin_trap(), 1U)\n#include "mcs_park.h"\n' >mcs.h
	printf '#define LB_HMCS_MOST_PASSES 2\n#include "hmcs.h"\n' >brief.h
	expect 1 lockbench run --locks mcs.h,brief.h --hold 1ms --threads 2 --oversubscribe --rounds 1 --format json
	holds 'map(.status) == ["failed", "ok"]'
	printf '#include "tas.h"\n#include "ttas.h"\n' >two.h
	refuses 'has the locks lb_tas and lb_ttas' check two.h
}

@test "--define makes an entrant of each value, for the locks that use the macro" {
	write_capped_lock
	expect 1 lockbench run --locks ticket,./my.h --define CAP=1,4,16 "${BRIEF[@]}"
	holds 'map([.lock, .status]) == [["ticket", "ok"], ["./my.h:CAP=1", "ok"], ["./my.h:CAP=4", "ok"], ["./my.h:CAP=16", "failed"]]'
	expect 0 lockbench ab my.h:CAP=1 ./my.h:CAP=4/2 "${BRIEF[@]}"
	holds 'all(.lock == "my.h:CAP=1 vs ./my.h:CAP=4/2")'
	expect 0 lockbench run --locks futex,hmcs --define LB_FUTEX_FIRST_PAUSE_NS=1,2 --define LB_FUTEX_LAST_PAUSE_NS=8,9 --dry-run --threads 1 --hold 0
	has "$out$err" '5 cases'
	cp "$ROOT/locks/tas.h" my.h:CAP=16
	expect 0 lockbench run --locks my.h:CAP=16 "${BRIEF[@]}"
}

@test "a macro that changes nothing is refused" {
	write_capped_lock
	refuses 'none of these locks uses a macro CPA' run --locks ticket,my.h --define CPA=1,2
	refuses "my.h doesn't use a macro CPA" check my.h:CPA=1
	refuses "tas doesn't use a macro LB_CACHE_LINE" ab tas tas:LB_CACHE_LINE=128
	echo '#include "my.h"' >outer.h
	refuses 'put that definition in #ifndef CAP' run --locks outer.h --define CAP=1,2
	refuses 'sets CAP twice' check my.h:CAP=1:CAP=2
	refuses 'set a macro in each' ab my.h ticket --define CAP=1,2
	refuses 'not a valid macro name' run --locks my.h --define 4CAP=1
	refuses 'which is the limit' run --locks my.h --define "CAP=$(seq -s , 300)"
}

@test "every listed constant can be set, on the model too" {
	expect 0 lockbench list constants --format json
	holds 'any(.name == "LB_HMCS_MOST_PASSES=64") and all(.description | length > 10)'
	same "$(jq length <<<"$out")" "$(cat "$ROOT"/locks/*.h | grep -c '^#ifndef LB_.*[^H]$')"
	entrants=$(jq -r 'map(.name | sub("=.*"; "=2")) as $names | $ARGS.positional | map(
	    "LB_\(ascii_upcase | gsub("-"; "_"))_" as $prefix | [., ($names[] | select(startswith($prefix)))] | join(":")) | join(",")' \
		--args futex hmcs mcs-park parking qspin rw-futex spin ticket-backoff <<<"$out")
	same "$(grep -o =2 <<<"$entrants" | grep -c .)" "$(jq length <<<"$out")"
	expect 0 lockbench run --locks "$entrants" --workloads empty --dry-run
	expect 0 lockbench simulate --machine graviton2 --locks spin --define LB_SPIN_MOST_HINTS=1,1024 --threads 8 --hold 0 --rounds 1 \
		--format json
	holds 'length == 2 and .[1].ops_per_sec > .[0].ops_per_sec'
}

@test "a Lockable type is one line, and is constructed and destroyed" {
	needs_cxx mutex
	cat >counted.hpp <<'END'
#include <cstdlib>
#include <mutex>
#include <string>
class counted {
	std::string name = std::string(100, 'x');
	std::mutex mutex;
	static inline int alive;
public:
	counted() { if (++alive > 3) std::abort(); }
	~counted() { alive--; }
	void lock() { if (name.size() != 100) std::abort(); mutex.lock(); }
	void unlock() { mutex.unlock(); }
};
using lb_lock = counted;
END
	expect 0 lockbench run --locks "counted.hpp,$ROOT/examples/std_mutex.hpp" --cflags -std=c++20 --linkage inline,call --latency "${BRIEF[@]}"
	holds 'length == 4 and all(.max_ns > 0)'
	expect 0 lockbench check counted.hpp "$ROOT/examples/std_mutex.hpp" --duration 10ms --format json
	holds 'map(select(.check == "try_acquire").status == "skipped") == [true, false]'
	echo '#include <mutex>' >empty.hpp
	refuses "add 'using lb_lock = TYPE;'" check empty.hpp
}

@test "a C++ lock is inlined into the loop, at every code offset" {
	needs_cxx atomic
	needs_linux
	# An inlined acquire has the loop's return address, the same from two places in a step.
	cat >here.hpp <<'END'
#include <atomic>
struct lb_lock {
	std::atomic<bool> held;
	static inline void *last;
	__attribute__((always_inline)) void note() { void *from = __builtin_return_address(0); if (last && last != from) __builtin_trap(); last = from; }
	__attribute__((always_inline)) void lock() { while (held.exchange(true)) {} note(); }
	__attribute__((always_inline)) void unlock() { note(); held = false; }
};
END
	expect 1 lockbench run --locks here.hpp --linkage call "${BRIEF[@]}"
	expect 0 lockbench run --locks here.hpp "${BRIEF[@]}"
	samples_of r.jsonl
	build_has_one_code_offset || holds 'all(.code_offset_count == null)'
}

@test "the usual interface and locks/support/ work in C++" {
	needs_cxx atomic
	for lock in hmcs qspin parking futex; do
		echo "#include \"$lock.h\"" >"$lock.hpp"
	done
	expect 0 lockbench run --locks hmcs.hpp,qspin.hpp,parking.hpp,futex.hpp "${BRIEF[@]}"
	holds 'length == 4 and all(.ops_per_sec > 0)'
}

@test "exec takes C++, --libs and --define, though the lock calls the functions that are replaced" {
	needs_cxx mutex
	needs_exec
	write_split_lock
	build_programs
	expect 0 lockbench exec --locks "$ROOT/examples/std_mutex.hpp,split.h,futex" --cflags "-I'my include'" --libs impl.c \
		--define LB_FUTEX_LAST_PAUSE_NS=400 --rounds 1 -o r.jsonl -- "$PROGRAMS/posix" threads
	samples_of r.jsonl
	holds '(map(.lock) | unique | length == 3) and any(.lock == "futex:LB_FUTEX_LAST_PAUSE_NS=400") and all(.status == "ok")'
}

@test "the example for Abseil runs" {
	needs_cxx absl/synchronization/mutex.h
	expect 0 lockbench run --locks "$ROOT/examples/absl_mutex.hpp" --libs "$(pkg-config --libs absl_synchronization)" "${BRIEF[@]}"
	holds 'all(.ops_per_sec > 0)'
}

@test "the example for TBB runs" {
	needs_cxx oneapi/tbb/mutex.h
	expect 0 lockbench run --locks "$ROOT/examples/tbb_mutex.hpp" --libs -ltbb "${BRIEF[@]}"
	holds 'all(.ops_per_sec > 0)'
}

@test "the example for Rust runs" {
	needs_plain_build
	rustc --version >/dev/null 2>&1 || skip 'needs rustc'
	rustc -O -C panic=abort --crate-type staticlib "$ROOT/examples/rust_mutex.rs"
	expect 0 lockbench run --locks "$ROOT/examples/rust_mutex.h" --libs librust_mutex.a "${BRIEF[@]}"
	holds 'all(.ops_per_sec > 0)'
}
