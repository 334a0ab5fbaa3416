#!/bin/sh
# usage: manual.sh PROGRAM
#
# Prints the manual page: man/lockbench.1.in, with the program's own help in place of @COMMANDS@.
set -eu

commands=$("$1" --help | awk '/^Examples/ { exit } /^  [a-z]/ { print $1 }')

sed '/^@COMMANDS@$/,$d' man/lockbench.1.in
for command in $commands; do
	"$1" "$command" --help
done | awk -f mk/manual.awk
sed '1,/^@COMMANDS@$/d' man/lockbench.1.in
