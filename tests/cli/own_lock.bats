#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

digest() {
	{ sha256sum || shasum -a 256; } <"$1" 2>/dev/null | cut -d ' ' -f 1
}

@test "a copy runs from any folder, is shown as typed, and has its hash recorded" {
	mkdir x tmp
	cp "$ROOT/locks/ticket.h" x/
	cp "$BUILD/lockbench" x/
	TMPDIR=$PWD/tmp expect 0 x/lockbench ab ticket x/ticket.h --workloads counter --linkage inline,call --threads 1 \
		"${QUICK[@]}" -o r.jsonl --format json
	holds 'length == 2 and all(.lock == "ticket vs x/ticket.h" and .after > 0)'
	out=$(head -n 1 r.jsonl)
	holds ".sources == [{path: \"x/ticket.h\", sha256: \"$(digest x/ticket.h)\"}]"
	[ -n "${COVERAGE:-}" ] || same "$(ls tmp)" ''
}

@test "it is the edit that runs, under either linkage" {
	edit ticket.h 's/ctx->ticket + 1/ctx->ticket + 1 + (__builtin_trap(), 0)/'
	for linkage in inline call; do
		expect 1 lockbench run --locks ticket,ticket.h --workloads empty --linkage $linkage --threads 1 "${QUICK[@]}" --format json
		holds 'map(.status) == ["ok", "failed"]'
	done
}

@test "a renamed copy, an odd path, a BOM and CRLF all work" {
	name='my "new" `lock`?.h'
	{ printf '\357\273\277'; awk '{ printf "%s\r\n", $0 }' "$ROOT/locks/mcs_park.h"; } >"$name"
	cp "$ROOT/locks/external/pthread_mutex.h" adapter.h
	expect 0 lockbench run --locks "$name,adapter.h" --workloads empty --threads 1 "${QUICK[@]}" --format json
	same "$(jq -r '.[0].lock' <<<"$out")" "$name"
}

@test "the docs' example needs only stdatomic.h" {
	awk '/^#include <stdatomic.h>/ { on = 1 } /^```/ { on = 0 } on' "$ROOT/docs/extending.md" >my-lock.h
	expect 0 lockbench check my-lock.h --duration 10ms
	has "$out" 'no try_acquire'
}

@test "an ordinary header is told that it needs a wrapper, and the docs' wrapper works" {
	mkdir include
	cat >include/my_mutex.h <<'END'
#include <stdatomic.h>
typedef atomic_flag my_mutex_t;
static inline void my_mutex_init(my_mutex_t *m) { atomic_flag_clear(m); }
static inline int my_mutex_trylock(my_mutex_t *m) { return !atomic_flag_test_and_set(m); }
static inline void my_mutex_lock(my_mutex_t *m) { while (!my_mutex_trylock(m)) continue; }
static inline void my_mutex_unlock(my_mutex_t *m) { atomic_flag_clear(m); }
END
	refuses 'needs a small wrapper; see "Wrapping an existing lock"' check include/my_mutex.h
	grep -qx '### Wrapping an existing lock' "$ROOT/docs/extending.md"
	awk '/^#include "my_mutex.h"/ { on = 1 } /^```/ { on = 0 } on' "$ROOT/docs/extending.md" >wrapper.h
	expect 0 lockbench check wrapper.h --cflags -Iinclude --duration 1ms
	lacks "$out" 'no try_acquire'
	has "$out" 'The lock passed'
	lacks "$out" 'did not run'
	cp wrapper.h my_mutex.h
	refuses 'my_mutex.h includes itself' check my_mutex.h --cflags -Iinclude
	{ echo '#pragma once'; cat wrapper.h; } >include/my_mutex.h
	refuses 'include/my_mutex.h includes itself' check include/my_mutex.h
}

@test "a compiler's long output ends after a whole line" {
	# clang stops after 20 errors, so each must be long.
	for _ in $(seq 20); do echo "#error $(seq -s ' ' 200) whole"; done >noisy.h
	expect 2 lockbench check noisy.h
	has "$err" 'other messages are left out'
	matches "$(tail -n 3 <<<"$err" | head -n 1)" '(whole|[~^])$'
}

@test "a header that doesn't compile gets the compiler's message" {
	edit ticket.h 's/ctx->ticket + 1/ctx->tiket + 1/'
	expect 2 lockbench run --locks ticket.h
	has "$err" "ticket.h:$(grep -n tiket ticket.h | cut -d : -f 1):"
	has "$err" 'lockbench: ticket.h: it does not compile'
	edit ticket.h 's/^lb_ticket_destroy/lb_ticket_end/'
	expect 2 lockbench check ticket.h
	has "$err" lb_ticket_destroy
	refuses 'absent.h: cannot read it' ab ticket absent.h
	same "$(ls)" ticket.h
}

@test "a part without its macro is refused, and a neighbour that goes in is named" {
	edit ticket.h '/HAS_TRY_ACQUIRE/d'
	refuses "add '#define LB_TICKET_HAS_TRY_ACQUIRE 1'" check ticket.h
	printf '#include "tas.h"\nvoid lb_tas_ctx_init(void), lb_tas_read_acquire(void), lb_tas_read_begin(void), lb_tas_pthread_wait(void);\n' >parts.h
	refuses 'each optional function needs its macro' check parts.h
	for part in CTX_INIT READ OPTIMISTIC_READ PTHREAD_WAIT; do
		has "$err" "#define LB_TAS_HAS_$part 1"
	done
	cp "$ROOT"/locks/{mcs,mcs_park}.h .
	expect 0 lockbench run --locks mcs_park.h --workloads empty --dry-run
	has "$err" 'mcs_park.h includes mcs.h'
}
