#!/bin/sh
# Prints the header that names this build.
# usage: build_info.sh FLAGS ATOMICS COMPILER LOCK_HEADERS WORKLOAD_HEADERS
set -eu

literal() {
	printf '"%s"' "$(printf '%s' "$1" | sed 's/[\\"]/\\&/g')"
}

commit=$(sh mk/commit.sh)
case $1 in
*-flto=thin*) lto=thin ;;
*-flto*) lto=full ;;
*) lto=none ;;
esac
printf '#define BUILD_%s %s\n' COMMIT "\"$commit\"" FLAGS "$(literal "$1")" ATOMICS "\"$2\"" LTO "\"$lto\"" \
	TARGET "\"$TARGET_TRIPLE\"" COMPILER "$(literal "$3")"
# shellcheck disable=SC2086 # lists of words
printf '#define BUILD_%s_HEADERS %s\n' LOCK "$(printf '"%s", ' $4)" WORKLOAD "$(printf '"%s", ' $5)"
