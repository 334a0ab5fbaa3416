# shellcheck shell=bash
# offsets_of FUNCTION UNIT: at how many places in a 64-byte line its copies start.
offsets_of() {
	nm "$2" | awk -v name="$1" '$3 ~ "^" name "([.](isra|constprop|llvm)[.].*)?$" { print $1 }' |
		while read -r address; do echo $((0x$address % 64)); done | sort -u | grep -c .
}

# straight_counter_loops UNIT: how many x86-64 loops write counter's guard and test only whether to go on.
straight_counter_loops() {
	objdump -d --no-show-raw-insn "$1" | awk '
	    /or +\$0xffff,/ { guard = $1 }
	    $2 ~ /^j/ && $2 != "jmp" { target = $3 ":"; loops += branch < target && target <= guard; branch = $1 }
	    END { print loops + 0 }'
}
