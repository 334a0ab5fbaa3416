# shellcheck shell=bash
# bash completion for lockbench(1). Works in bash 3.2, and without the bash-completion package.

_lockbench() {
	local IFS=$'\n' program=${COMP_WORDS[0]/#\~/$HOME} offers
	# An alias can't be run.
	type -P "$program" >/dev/null || program=lockbench
	if [ "${COMP_WORDS[COMP_CWORD - 1]}" = -- ]; then
		offers=$(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
	else
		offers=$("$program" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1)
	fi
	# shellcheck disable=SC2206 # bash 3.2 has no mapfile
	COMPREPLY=($offers)
}

complete -o default -F _lockbench lockbench
