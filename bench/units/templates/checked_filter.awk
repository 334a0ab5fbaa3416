# Names the first instruction of a lock that the hooks would miss: one of inline assembly that does
# more than pass the time, or a fence or an atomic that the compiler didn't turn into a call.

/^[ \t]*(#|\/\/) ?APP/ { inline = 1; next }
/^[ \t]*(#|\/\/) ?NO_APP/ { inline = 0 }

!inline && /^\t([ms]fence|lock|xchg[bwlq]?|xbegin|dmb|dsb|(lda|stl)x?r[bh]?)([ \t]|$)/ {
	print "an intrinsic or a no_sanitize function (" $1 ")"
	exit
}

inline {
	sub(/(#|\/\/).*/, "")
	count = split($0, statements, ";")
	for (i = 1; i <= count; i++) {
		sub(/^[ \t]*[^ \t]+:/, "", statements[i])
		if (split(statements[i], words) &&
		    (words[1] !~ /^(\.(loc|file|p2align|globl|symver)|pause|rep|nop|yield|isb|rdtscp?)$/ || words[2] ~ /^(stos|movs)/)) {
			print "inline assembly (" words[1] ")"
			exit
		}
	}
}
