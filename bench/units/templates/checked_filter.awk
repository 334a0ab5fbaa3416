# Prints the first instruction of a lock's inline assembly that does more than pass the time.

/^[ \t]*(#|\/\/) ?APP/ { inline = 1; next }
/^[ \t]*(#|\/\/) ?NO_APP/ { inline = 0 }

inline {
	sub(/(#|\/\/).*/, "")
	count = split($0, statements, ";")
	for (i = 1; i <= count; i++) {
		sub(/^[ \t]*[^ \t]+:/, "", statements[i])
		if (split(statements[i], words) &&
		    (words[1] !~ /^(\.(loc|file|p2align|globl|symver)|pause|rep|nop|yield|isb|rdtscp?)$/ || words[2] ~ /^(stos|movs)/)) {
			print words[1]
			exit
		}
	}
}
