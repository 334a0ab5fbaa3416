#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

# One of each family, and of each way that a lock can lie in a mutex.
FAMILIES=(spin ticket mcs mcs-k42 qspin anderson hmcs parking futex mcs-park pthread-mutex)

setup_file() {
	build_programs
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_exec
}

# passes_under LOCK [OPTION...] -- COMMAND...: it ends well, and its mutexes were seen.
passes_under() {
	rm -f once.jsonl
	expect 0 lockbench exec --once --timeout 100s -o once.jsonl --locks "$@"
	matches "$(cat once.jsonl)" '"interposed":[^}]*"(libc_only_)?mutexes":true'
}

# works [OPTION...] -- COMMAND...: by itself, under every family, and under some with a profile.
works() {
	needs_plain_build
	expect 0 lockbench exec --once --locks system "$@"
	for lock in "${FAMILIES[@]}"; do
		passes_under "$lock" "$@"
	done
	for lock in system hmcs; do
		passes_under $lock --profile "$@"
	done
}

# profiles LOCK STATUS COMMAND...: leaves the rows in $out, as JSON, and what exec said in $err.
profiles() {
	expect "$2" lockbench exec --once --profile --locks "$1" -o p.jsonl --force -- "${@:3}"
	local said=$err
	expect $(($2 != 0)) lockbench show p.jsonl --profile --format json
	err=$said
}

@test "threads from thrd_create and pthread_create exclude each other" {
	works -- "$PROGRAMS/posix" threads
}

@test "the same test fails under a lock that doesn't exclude" {
	sed 's/return lb_exchange(.*/return true;/; s/while (lb_.*/while (0)/' "$ROOT/locks/tas.h" >tas.h
	expect 9 lockbench exec --once --locks ./tas.h -- "$PROGRAMS/posix" kinds
}

@test "static, recursive, error-checking, timed and try locks give POSIX's errors" {
	works -- "$PROGRAMS/posix" kinds
}

@test "condition variables lose no wake-up, and can be cancelled" {
	works -- "$PROGRAMS/posix" conditions
}

@test "a sleep on a condition variable isn't hold time" {
	for lock in system mcs; do
		profiles $lock 0 "$PROGRAMS/posix" sleeper
		holds '.[0] | .acquisitions >= 2 and .hold_ns_sampled > 19e6 and .hold_ns_sampled < .run_ns - 250e6'
	done
}

@test "shared, robust and priority mutexes and rwlocks stay libc's, and it says so" {
	works -- "$PROGRAMS/posix" libc-only
	has "$err" 'rwlocks, and process-shared, robust or priority mutexes, were left to libc'
}

@test "an earlier constructor may lock, malloc may take a mutex, and fork handlers may hold it" {
	works -- "$PROGRAMS/early-user"
}

@test "a million mutexes, half of them never destroyed, take bounded memory" {
	works --max-threads 1 -- "$PROGRAMS/habits" million
}

@test "10,000 threads that unlock out of order, and for each other, take bounded memory" {
	works -- "$PROGRAMS/habits" churn
}

@test "a child doesn't queue behind its parent's threads" {
	works -- "$PROGRAMS/habits" fork
}

@test "more waiters than Anderson has slots are a named failure" {
	passes_under anderson --max-threads 7 -- "$PROGRAMS/habits" crowd
	passes_under mcs --max-threads 2 -- "$PROGRAMS/habits" crowd
	cp "$ROOT/locks/anderson.h" .
	for lock in anderson ./anderson.h; do
		HOLD_ON=1 expect 1 lockbench exec --once --locks $lock --max-threads 3 -- "$PROGRAMS/habits" crowd
		has "$err" "$lock had more threads at one mutex than --max-threads 3"
	done
}

@test "a user's own header works, with plain atomics, and malloc and its kin" {
	cat >own.h <<'END'
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#define LB_OWN_HAS_TRY_ACQUIRE 1
struct lb_own { atomic_int *held; };
struct lb_own_ctx { char unused; };
static inline int lb_own_init(struct lb_own *l, unsigned n) {
	char *volatile name = strdup("own");
	free(name);
	mtx_t m;
	if (mtx_init(&m, mtx_plain) || mtx_lock(&m) || mtx_trylock(&m) != thrd_busy || mtx_unlock(&m)) abort();
	mtx_destroy(&m);
	l->held = realloc(calloc(1, sizeof(*l->held)), 100);
	return 0;
}
static inline void lb_own_destroy(struct lb_own *l) { free(l->held); }
static inline bool lb_own_try_acquire(struct lb_own *l, struct lb_own_ctx *c) { return !atomic_exchange(l->held, 1); }
static inline void lb_own_acquire(struct lb_own *l, struct lb_own_ctx *c) { while (!lb_own_try_acquire(l, c)); }
static inline void lb_own_release(struct lb_own *l, struct lb_own_ctx *c) { *l->held = 0; }
END
	passes_under ./own.h -- sh -c '$0/early-user && $0/posix threads && $0/habits million && $0/habits fork' "$PROGRAMS"
}

@test "the profile counts exactly, ranks by wait, and follows children" {
	for lock in system ticket; do
		profiles $lock 0 sh -c '"$0" hot; "$0" hot' "$PROGRAMS/habits"
		holds 'map(.acquisitions) == [20, 20, 50000, 50000] and (map(.pid) | unique | length == 2)'
		holds '.[:2] | all(.waited >= 1 and .waited <= 10 and .wait_ns > 0 and .hold_ns_sampled > 190e6)'
		holds '.[2:] | all(.waited == 0 and .wait_ns == 0)'
		holds 'map(.hold_error_ns > 0) == [false, false, true, true]'
		has "$err" 'Holds are sampled'
	done
}

@test "call sites are function, file and line; or module and offset if stripped" {
	pkg-config --exists libdw || skip 'needs libdw'
	profiles system 0 "$PROGRAMS/habits" hot
	line=$(grep -n 'the cool site' "$ROOT/tests/programs/habits.c" | cut -d: -f1)
	holds ".[1] | .mutex == \"cool_mutex\" and .sites == \"take_often (habits.c:$line)\""
	strip -o bare "$PROGRAMS/habits"
	profiles system 0 ./bare hot
	holds '.[1] | .function == null and (.sites + " " + .mutex | test("^bare\\+0x[0-9a-f]+ bare\\+0x[0-9a-f]+$"))'
	has "$(addr2line -e "$PROGRAMS/habits" "$(jq -r '.[1].sites | ltrimstr("bare+")' <<<"$out")")" "habits.c:$line"
}

@test "an inlined std::mutex counts as its caller's, under a readable name" {
	pkg-config --exists libdw && command -v c++ || skip 'needs libdw and a C++ compiler'
	cat >queue.cpp <<'END'
#include <mutex>
struct Queue { long items; std::mutex guard; void push(); } queue;
__attribute__((noinline)) void Queue::push() { std::lock_guard<std::mutex> held(guard); items++; }
int main() { queue.push(); }
END
	c++ -O1 -g -pthread -o queue queue.cpp
	profiles mcs 0 ./queue
	holds '.[0] | .mutex == "queue+0x8" and .sites == "Queue::push() (queue.cpp:3)"'
}

@test "a program that is killed leaves its profile, and its status" {
	for lock in system "${FAMILIES[@]}"; do
		profiles "$lock" 137 "$PROGRAMS/habits" killed
		holds '.[0].acquisitions == 50000'
		has "$err" 'until it was ended'
	done
}

@test "a timed lock isn't starved by a FIFO queue" {
	for lock in ticket hmcs mcs-park; do
		passes_under $lock -- "$PROGRAMS/habits" timed
	done
}

@test "a mutex that libc itself holds is a named failure" {
	expect 1 lockbench exec --once --locks mcs -- "$PROGRAMS/habits" bypass
	has "$err" 'mcs met a mutex that libc itself holds'
}

@test "waits that never end, and failed tries, are told of" {
	for lock in system futex; do
		profiles $lock 0 "$PROGRAMS/habits" stuck
		has "$err" '1 more wait never ended'
		has "$err" 'A trylock failed 7 times'
		lacks "$err" 'little waiting'
	done
	# A busy machine can keep lockbench from watching so short a run, and it then says that.
	for _ in 1 2 3 4 5; do
		profiles system 0 "$PROGRAMS/habits" million
		contains "$err" 'too brief to watch' || break
	done
	has "$err" '100000 locks, 1000000 times in all. Another lock has little waiting'
}

@test "a library isn't taken for one that was unloaded before it" {
	for name in first second; do
		echo 'static pthread_mutex_t m; __attribute__((constructor)) void f(void) { pthread_mutex_lock(&m); }' |
			${CC:-cc} -include pthread.h -fPIC -shared -o $name.so -x c -
	done
	profiles system 0 "$PROGRAMS/habits" reload
	holds 'map(.sites | match("first|second").string) | sort == ["first", "second"]'
}

@test "a static program is said to have had nothing interposed" {
	${CC:-cc} -D_GNU_SOURCE -pthread -static -o static "$ROOT/tests/programs/posix.c" 2>/dev/null || skip 'no static libc'
	expect 1 lockbench exec --locks system,mcs --rounds 2 -- ./static kinds
	has "$out" 'mcs could not be tried: nothing was interposed'
	expect 0 lockbench exec --once --locks mcs -- ./static kinds
	has "$err" 'nothing was interposed'
	expect 0 lockbench exec --locks system,mcs --rounds 2 -- sh -c './static kinds'
	has "$err" 'no mutex was interposed'
}

@test "so is a setuid one" {
	cp "$(command -v id)" setuid
	if ! { chown 65534 setuid && chmod u+s setuid && [ "$(./setuid -u)" != "$(id -u)" ]; } 2>/dev/null; then
		skip 'cannot make a setuid program'
	fi
	expect 1 lockbench exec --locks mcs --rounds 2 -- ./setuid
	has "$out" 'nothing was interposed'
}
