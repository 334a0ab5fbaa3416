#!/bin/sh
# Prints those of the given adapters that this system can build, and the libraries that they need.
# shellcheck disable=SC2086 # CC comes with arguments
set -u

has_ck=$($PKG_CONFIG --exists ck 2>/dev/null && echo yes)

for header; do
	library=$(sed -n 's/.*Link with \(-l[a-z0-9]*\).*/\1/p' "$header")
	case $header in
	*/ck_*) [ -n "$has_ck" ] ;;
	*) [ -z "$library" ] || echo 'int main(void) { return 0; }' | $CC -x c -o /dev/null - "$library" 2>/dev/null &&
		$CC -D_GNU_SOURCE -E "$header" >/dev/null 2>&1 ;;
	esac && echo "$header $library"
done
exit 0
