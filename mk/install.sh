#!/bin/sh
# usage: install.sh install|uninstall, with the folders in the environment (mk/install.mk).
set -eu
umask 022

action=$1

# A shell leaves the ~ of PREFIX=~/.local to the program.
absolute() {
	case $1 in
	/*) echo "$1" ;;
	\~ | \~/*) echo "$HOME${1#\~}" ;;
	*) echo "$PWD/$1" ;;
	esac
}

# place MODE PATH: the contents come on standard input.
place() {
	target=$DESTDIR$(absolute "$2")
	if [ "$action" = uninstall ]; then
		rm -f "$target"
		cat >/dev/null
	# Renamed into place, so that a running copy carries on.
	elif ! { mkdir -p "${target%/*}" && cat >"$target.new" && chmod "$1" "$target.new" && mv -f "$target.new" "$target"; }; then
		echo "Cannot write $target. Use sudo, or PREFIX=~/.local." >&2
		exit 1
	fi
}

pkg_config_file() {
	cat <<END
includedir=$(absolute "$INCLUDEDIR" | sed 's/[\\ "#'\'']/\\&/g')

Name: lockbench
Description: Header-only C11 locks: ticket, MCS, Anderson and more
Version: $VERSION
Cflags: -I\${includedir} -I\${includedir}/lockbench -pthread${CK_INCLUDES:+ $CK_INCLUDES}
Libs: -pthread
END
}

program=$BUILD/lockbench
[ "$action" = install ] || program=/dev/null
place 755 "$BINDIR/lockbench" <"$program"
place 644 "$MANDIR/man1/lockbench.1" <man/lockbench.1
place 644 "$DATADIR/bash-completion/completions/lockbench" <completions/lockbench.bash
place 644 "$DATADIR/zsh/site-functions/_lockbench" <completions/lockbench.zsh
pkg_config_file | place 644 "$PKGCONFIGDIR/lockbench.pc"
for file in plot/*.gp examples/*; do
	place 644 "$DATADIR/lockbench/$file" <"$file"
done
for file in locks/*.h locks/*/*.h; do
	place 644 "$INCLUDEDIR/lockbench/${file#locks/}" <"$file"
done

if [ "$action" = install ]; then
	echo "Installed $DESTDIR$(absolute "$BINDIR")/lockbench"
else
	# Only those that are now empty go.
	for folder in "$INCLUDEDIR" "$DATADIR"; do
		find "$DESTDIR$(absolute "$folder")/lockbench" -depth -type d -exec rmdir {} \; 2>/dev/null || true
	done
fi
