#!/bin/sh
# Prints the header that names this build. The argument is the compiler's flags.
set -eu

commit=
if [ -e .git ]; then
	commit=$(git describe --always --dirty --abbrev=12 --exclude '*' 2>/dev/null || true)
fi
printf '#define BUILD_COMMIT "%s"\n' "$commit"
printf '#define BUILD_FLAGS "%s"\n' "$(printf '%s' "$1" | sed 's/[\\"]/\\&/g')"
