#!/bin/sh
# usage: embed.sh BUILD FILE...
# Prints C that holds the files, as bench/base/embedded.h declares. Paths lose a leading BUILD.
set -eu

build=${1#./}
shift
cat <<'END'
#include "base/embedded.h"

#ifdef __APPLE__
#define SECTION "__TEXT,__const"
#else
#define SECTION ".rodata"
#endif
#define HOLD(n, path) \
	__asm__(".pushsection " SECTION "\nstart_" #n ": .incbin \"" path "\"\nend_" #n ": .byte 0\n.popsection"); \
	extern const char start_##n[] __asm__("start_" #n), end_##n[] __asm__("end_" #n);
#pragma GCC visibility push(hidden)
END
count=0 table=''
for file; do
	printf 'HOLD(%s, "%s")\n' "$((count += 1))" "$file"
	file=${file#./}
	table="$table{\"${file#"$build"/}\", start_$count, end_$count},
"
done
printf 'const struct embedded_file EMBEDDED_FILES[] = {\n%s{0, 0, 0}};\n' "$table"
