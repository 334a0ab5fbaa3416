#!/bin/sh
# usage: coverage.sh BUILD. Prints each source file's share of lines run, and writes those missed to BUILD/missed.txt.
set -eu

find "$1/bench" "$1/plot" -name '*.gcno' -exec gcov --stdout {} + 2>/dev/null | awk -F: -v missed="$1/missed.txt" '
    $3 == "Source" { file = $4; next }
    file !~ /\.c$/ || file ~ /templates/ || $1 ~ /-$/ || $2 + 0 == 0 { next }
    { lines[file]++; all++ }
    $1 ~ /[#=]/ { print file ":" substr($0, length($1) + 2) >missed; next }
    { run[file]++; all_run++ }
    END {
	for (file in lines) printf "%5.1f%%  %s\n", 100 * run[file] / lines[file], file | "sort -n"
	close("sort -n")
	printf "%5.1f%%  of %d lines\n", 100 * all_run / all, all
    }'
