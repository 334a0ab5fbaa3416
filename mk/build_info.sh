#!/bin/sh
# Prints the header that names this build. usage: build_info.sh FLAGS ATOMICS
set -eu

commit=
if [ -e .git ]; then
	commit=$(git describe --always --dirty --abbrev=12 --exclude '*' 2>/dev/null || true)
fi
printf '#define BUILD_COMMIT "%s"\n' "$commit"
printf '#define BUILD_FLAGS "%s"\n' "$(printf '%s' "$1" | sed 's/[\\"]/\\&/g')"
printf '#define BUILD_ATOMICS "%s"\n' "$2"
case $1 in
*-flto=thin*) lto=thin ;;
*-flto*) lto=full ;;
*) lto=none ;;
esac
printf '#define BUILD_LTO "%s"\n' $lto
