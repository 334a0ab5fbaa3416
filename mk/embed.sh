#!/bin/sh
# Prints C that holds the files, as bench/base/embedded.h declares.
set -eu

printf '#include "base/embedded.h"\n\nconst struct embedded_file EMBEDDED_FILES[] = {\n'
for file; do
	printf '{"%s",\n' "$file"
	sed -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' "$file"
	echo '},'
done
echo '{0, 0}};'
