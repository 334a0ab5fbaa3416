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
	expect 2 lockbench check ticket.h
	has "$err" HAS_TRY_ACQUIRE
	cp "$ROOT"/locks/{mcs,mcs_park}.h .
	expect 0 lockbench run --locks mcs_park.h --workloads empty --dry-run
	has "$err" 'mcs_park.h includes mcs.h'
}
