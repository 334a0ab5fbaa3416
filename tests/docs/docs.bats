#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

setup_file() {
	build_programs
}

# A folder like the source's, with the files that the examples take for granted.
furnish() {
	mkdir build old new results
	ln -s "$ROOT/locks" .
	ln -s "$ROOT"/results/*/ results/
	ln -s "$BUILD/lockbench" old/
	ln -s "$BUILD/lockbench" new/
	cp "$ROOT/tests/data/imports/bash.txt" before.txt
	cp before.txt after.txt
	cp "$ROOT/locks/ticket.h" my-lock.h
	printf '#!/bin/sh\nexec "$PROGRAMS/posix" threads\n' >server
	# The real programs, but with short rounds; and make only plans, as other tests run its targets.
	cat >build/lockbench <<'END'
#!/usr/bin/env bash
case $* in
exec*--once*) ;;
ab*--commands*--budget*) set -- "$@" + --budget 1ms ;;
simulate*--threads*) set -- "$@" + --rounds 1 ;;
simulate*) set -- "$@" + --rounds 1 --threads 2,8 ;;
exec* | ab*--commands*) set -- "$1" --rounds 1 + "${@:2}" ;;
*--budget*) set -- "$@" + --budget 2s --fail-if-slower 99% ;;
run* | ab*) set -- "$@" + --rounds 2 --duration 2ms ;;
esac
exec sh "$ROOT/mk/with_defaults.sh" "$BUILD/lockbench" "$@"
END
	printf '#!/bin/sh\nexec "%s" -n -C "$ROOT" BUILD="$BUILD" "$@"\n' "$(command -v make)" >build/make
	chmod +x server build/*
	cp server old/
	cp server new/
}

# examples_of PAGE: its sh blocks, and the commands that it quotes for its figures.
examples_of() {
	awk '/^```/ { on = $0 == "```sh"; next } on' "$1"
	grep -oE '`lockbench show (<\(gzip -dc )?results/[^`]*`' "$1" | tr -d '`'
}

runs_examples() {
	ROOT=$ROOT PATH=$PWD/build:$PATH expect 0 bash -o pipefail -ec "$(examples_of "$1")"
}

@test "every page's examples run" {
	needs_exec
	for page in "$ROOT/README.md" "$ROOT"/docs/*.md; do
		mkdir "$BATS_TEST_TMPDIR/${page##*/}"
		cd "$BATS_TEST_TMPDIR/${page##*/}"
		furnish
		runs_examples "$page"
	done
	[ -s "$BATS_TEST_TMPDIR/reading-results.md/choice.png" ]
}

@test "a wrong example would be noticed" {
	furnish
	printf '```sh\nlockbench list locks\n```\n' >sound.md
	runs_examples sound.md
	has "$out" ticket
	for example in 'lockbench run --lock mcs' 'make no-such-target'; do
		printf '```sh\n%s\ntrue\n```\n' "$example" >planted.md
		expect 1 runs_examples planted.md
	done
}

# bats test_tags=no-program
@test "links, and the make targets that are named, exist" {
	for page in "$ROOT"/{README,CHANGELOG}.md "$ROOT"/docs/*.md; do
		while IFS='#' read -r file heading; do
			target=$(dirname "$page")/${file:-${page##*/}}
			expect 0 test -e "$target"
			[ -z "$heading" ] || expect 0 grep -qix "#* ${heading//-/,*.}" "$target"
		done < <(grep -oE '\]\([^)]*\)' "$page" | sed 's/^..//; s/)$//; /^https:/d')
		while read -r target; do
			has "$(cat "$ROOT/GNUmakefile" "$ROOT"/mk/*.mk)" $'\n'"$target:"
		done < <(grep -oE '`make [a-z][a-z0-9-]*' "$page" | cut -c7-)
	done
}

# Prints each #include in a tree that goes against the architecture's table. Units may use any part.
wrong_includes() {
	(cd "$1" && grep -rE --include='*.[ch]' --exclude-dir=templates '^#include "[a-z]+/' bench plot) |
		grep -vE '"(support|wrappers)/|support/access.h:#include "model/operations.h"' |
		awk -F '[:"]' '
		    function part_of(path, part, found) {
		        sub(/^bench\//, "", path)
		        for (part in rank) if (index(path, part) == 1 && length(part) > length(found)) found = part
		        return found
		    }
		    NR == FNR { sub(/^bench\//, ""); rank[$0] = NR; next }
		    { user = part_of($1); used = part_of($3) }
		    user == "" || used == "" || rank[used] < rank[user] { print; next }
		    used != user && used ~ /^(check|model|exec)\// &&
		        (user != "cli/" || $3 != used substr(used, 1, length(used) - 1) ".h")' \
			<(sed -n 's/^| `\([a-z/]*\)` .*/\1/p' "$ROOT/docs/architecture.md") -
}

# bats test_tags=no-program
@test "each part includes only those below it, and only cli/ knows the tools" {
	same "$(wrong_includes "$ROOT")" ''
	cp -R "$ROOT/bench" "$ROOT/plot" .
	echo '#include "report/table.h"' >>bench/measure/plan.c
	echo '#include "model/model.h"' >>bench/check/check.c
	echo '#include "model/simulator.h"' >>bench/cli/simulate.c
	same "$(wrong_includes . | cut -d : -f 1 | sort | xargs)" 'bench/check/check.c bench/cli/simulate.c bench/measure/plan.c'
}

# bats test_tags=no-program
@test "every file that the architecture names exists" {
	files=$(grep -oE '`[a-z]+/[a-z_/]+\.[a-z]+`' "$ROOT/docs/architecture.md" | tr -d '`')
	has "$files" measure/loop.c
	for file in $files; do
		[ -e "$ROOT/$file" ] || expect 0 test -e "$ROOT/bench/$file"
	done
}

includes_in() {
	(cd "$1" && grep -rE --include='*.h' '^#include "[a-z_/]+\.h"' bench plot) |
		sed -E 's,^(bench/)?(.*)\.h:#include "(.*)\.h".*,\2 \3,'
}

has_no_circle() {
	same "$(includes_in "$1" | tsort 2>&1 >/dev/null)" ''
}

# bats test_tags=no-program
@test "no headers include each other in a circle" {
	has "$(includes_in "$ROOT")" 'base/text base/error'
	has_no_circle "$ROOT"
	cp -R "$ROOT/bench" "$ROOT/plot" .
	echo '#include "base/text.h"' >>bench/base/error.h
	expect 1 has_no_circle .
}

# bats test_tags=no-program
@test "JSON stays in the files that read or write it" {
	same "$(cd "$ROOT" && grep -rl jansson.h bench plot | LC_ALL=C sort | xargs -n 1 basename | xargs)" \
		'numbering.c record.c protocol.c formats.c json_tools.c load.c masking.c read.c'
}

# stale_lines PAGE FILE: the lines of the page's first block of output that `show FILE` doesn't print.
stale_lines() {
	awk '/^```/ { if (on) exit; on = $0 == "```text"; next } on && $0 != "..."' "$1" |
		grep -vxFf <(lockbench show <(gzip -dcf "$ROOT/results/epyc-zen3-kvm/$2"))
}

@test "the output on a page is what its saved run gives" {
	for page in README.md docs/scorecard.md docs/reading-results.md; do
		same "$(stale_lines "$ROOT/$page" locks.jsonl.gz)" ''
	done
	same "$(stale_lines "$ROOT/docs/real-programs.md" programs/memcached.jsonl)" ''
	sed 's/use futex/use spin/' "$ROOT/README.md" >planted.md
	has "$(stale_lines planted.md locks.jsonl.gz)" 'use spin'
	refuses 'it is compressed' show "$ROOT/results/epyc-zen3-kvm/locks.jsonl.gz"
}

# bats test_tags=no-program
@test "the reference runs are light" {
	[ "$(cat "$ROOT"/results/*/*.* "$ROOT"/results/*/*/*.* | wc -c)" -le 3000000 ]
}
