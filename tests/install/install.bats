#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

setup() {
	# Not bats's own folder, which only its owner may enter.
	top=$(mktemp -d)
	chmod 755 "$top"
	cd "$top" || return
	prefix="$top/a prefix"
	unset BUILD
}

teardown() {
	rm -rf "$top"
}

# Few locks, and one code offset, keep the builds short.
quick_make() {
	expect 0 make CFLAGS=-O1 CPPFLAGS=-DONE_CODE_OFFSET \
		LOCK_HEADERS='locks/ticket.h locks/mcs.h locks/spin.h locks/external/pthread_mutex.h' "$@"
}

as_user() {
	local drop=()
	[ "$(id -u)" != 0 ] || drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	"${drop[@]}" env HOME="$PWD" PATH="$prefix/bin:$PATH" PKG_CONFIG_PATH="$prefix/lib/pkgconfig" "$@"
}

works() {
	expect 0 as_user lockbench "$@"
	used="$used $1"
}

use_everything() {
	mkdir -m 777 elsewhere
	cd elsewhere || return
	cp "$prefix/include/lockbench/ttas.h" own_lock.h
	cp "$ROOT/bench/workloads/counter.h" own_work.h
	local own=(--locks 'ticket,./own_lock.h' --workloads ./own_work.h --threads 1)

	works --version
	has "$out" "(commit $(git -C "$ROOT" rev-parse --short=12 HEAD)"
	has "$out" -O1
	works run "${own[@]}" "${QUICK[@]}" -o r.jsonl --format json
	holds 'map(select(.ops_per_sec > 0).lock) == ["ticket", "./own_lock.h"]'
	works simulate --machine graviton2 "${own[@]}"
	works exec --locks system,mcs,./own_lock.h --rounds 2 --profile -- true
	works show r.jsonl
	works plot r.jsonl -o r.png
	works report r.jsonl -o r.html
	works ab ticket ./own_lock.h --threads 1 --hold 0 "${QUICK[@]}"
	cp r.jsonl copy.jsonl
	works compare r.jsonl copy.jsonl
	works check ./own_lock.h --duration 2ms
	sed 's/LB_RELEASE/LB_RELAXED/' own_lock.h >weak_lock.h
	expect 1 as_user lockbench check ./weak_lock.h --duration 2ms
	has "$out" 'memory order'
	if command -v c++ >/dev/null; then
		works run --locks "$prefix/share/lockbench/examples/std_mutex.hpp" --threads 1 --hold 0 "${QUICK[@]}" --format json
		holds 'all(.ops_per_sec > 0)'
	fi
	works list
	works machine
	for command in $(as_user lockbench --help | awk '/^Examples/ { exit } /^  [a-z]/ { print $1 }'); do
		has "$used " " $command "
	done

	expect 0 as_user sh -c 'eval "$CC \"\$0\" $(pkg-config --cflags --libs lockbench)" && ./a.out' \
		"$prefix/share/lockbench/examples/counter.c"
	same "$out" $'1\n2'
	for header in "$prefix"/include/lockbench/*.h; do
		for compiler in "$CC" $(command -v clang); do
			echo "struct lb_$(basename "$header" .h)_ctx ctx = {0};" |
				$compiler -std=c11 -Wall -Werror -fsyntax-only -include "$header" -x c -
		done
	done
}

@test "installed from the tarball, everything works without the source; uninstall leaves no file" {
	expect 0 make -s -C "$ROOT" dist BUILD="$top"
	tar -xzf "$out"
	source=$(basename "$out" .tar.gz)
	quick_make -C "$source" install DESTDIR="$top/stage" PREFIX=/opt/lb
	for file in bin/lockbench share/man/man1/lockbench.1 share/lockbench/plot/scaling.gp \
		share/bash-completion/completions/lockbench share/zsh/site-functions/_lockbench; do
		[ -s "stage/opt/lb/$file" ]
	done
	lacks "$(cat stage/opt/lb/lib/pkgconfig/lockbench.pc)" stage
	quick_make -C "$source" uninstall DESTDIR="$top/stage" PREFIX=/opt/lb
	same "$(find stage ! -type d -o -name lockbench)" ''

	quick_make -C "$source" install PREFIX="$prefix"
	rm -rf "$source"
	use_everything
}

@test "installed from a clone, everything works without the source" {
	[ -e "$ROOT/.git" ] || skip 'not a git repository'
	git clone -q --depth 1 "file://$ROOT" clone
	quick_make -C clone install PREFIX="$prefix"
	rm -rf clone
	use_everything
}
