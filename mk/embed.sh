#!/bin/sh
# Prints C that holds each file's lines: plot/page.gp becomes PAGE_GP[].
set -eu

echo '#include <stddef.h>'
for file; do
	printf '\nconst char *const %s[] = {\n' "$(basename "$file" | tr '[:lower:].' '[:upper:]_')"
	sed -e 's/[\\"?]/\\&/g' -e 's/.*/"&",/' "$file"
	echo 'NULL};'
done
