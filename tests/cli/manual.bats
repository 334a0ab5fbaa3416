#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

commands() {
	lockbench --help | awk '/^Examples/ { exit } /^  [a-z]/ { print $1 }'
}

long_options() {
	grep -oE -e '--[a-z][a-z-]*' | sort -u
}

options_in_help() {
	lockbench "$1" --help | grep -E '^  -' | cut -c1-26 | long_options
}

# bash_offers WORD...: the last one is being typed.
bash_offers() {
	# shellcheck source=completions/lockbench.bash
	source "$ROOT/completions/lockbench.bash"
	COMP_WORDS=("${PROGRAM:-lockbench}" "$@") COMP_CWORD=$#
	_lockbench
	printf '%s\n' "${COMPREPLY[@]}"
}

zsh_offers() {
	zsh -fc '_describe() { print -l -- ${offers%%:*} }; _normal() { print -r -- "command: $words" }
	    words=(lockbench "$@"); CURRENT=$#words; source $0' "$ROOT/completions/lockbench.zsh" "$@"
}

@test "help and both completions name the same commands and options" {
	alike "$(bash_offers '' | grep -v '^-')" "$(commands)"
	same "$(zsh_offers '' | grep -v '^-')" "$(commands)"
	for command in $(commands); do
		has "$(options_in_help "$command")" --help
		same "$(bash_offers "$command" -- | long_options)" "$(options_in_help "$command")"
		same "$(zsh_offers "$command" - | long_options)" "$(options_in_help "$command")"
	done
}

@test "the manual page is what make manual writes from the help, and has every option" {
	alike "$(cd "$ROOT" && sh mk/manual.sh lockbench)" "$(cat "$ROOT/man/lockbench.1")"
	same "$(sed -n '/^\.It Fl/s/Fl /-/gp' "$ROOT/man/lockbench.1" | long_options)" \
		"$(for command in $(commands); do options_in_help "$command"; done | sort -u)"
}

@test "bash completes the items of a list" {
	same "$(bash_offers run --locks mcs,ande)" mcs,anderson
	same "$(bash_offers run --workloads = fs)" fstat
	same "$(bash_offers ab ticket tt)" ttas
	same "$(bash_offers run --linkage = | xargs)" 'inline call'
	same "$(bash_offers plot --x h)" hold
	same "$(bash_offers exec --locks sy)" system
	same "$(bash_offers exec -- ls -)" ''
	# shellcheck disable=SC2088 # as it is typed
	same "$(HOME=$BUILD PROGRAM='~/lockbench' PATH=/usr/bin:/bin bash_offers ru)" run
	same "$(bash_offers show '')" ''
}

@test "zsh completes a joined value, and the command of exec" {
	same "$(zsh_offers run --locks=mcs,ande)" --locks=mcs,anderson
	same "$(zsh_offers exec --once -- ls -)" 'command: ls -'
}
