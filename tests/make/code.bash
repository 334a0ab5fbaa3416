# shellcheck shell=bash
# offsets_of FUNCTION UNIT: at how many places in a 64-byte line its copies start.
offsets_of() {
	nm "$2" | awk -v name="$1" '$3 ~ "^" name "([.](isra|constprop|llvm)[.].*)?$" { print $1 }' |
		while read -r address; do echo $((0x$address % 64)); done | sort -u | grep -c .
}
