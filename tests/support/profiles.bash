# shellcheck shell=bash
# What the tests of a real program's profile share.

# build_program NAME: for setup_file. It builds tests/programs/NAME.c as $PROGRAM.
build_program() {
	export PROGRAM=$BATS_FILE_TMPDIR/$1
	platform_lacks_exec "" || ${CC:-cc} -D_GNU_SOURCE -O1 -g -pthread -o "$PROGRAM" "$ROOT/tests/programs/$1.c"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_exec
	pkg-config --exists libdw || skip 'needs libdw'
}

# sites_of COMMAND...: leaves its profile by site in $out and its words in $err, and writes r.jsonl and stacks.txt.
sites_of() {
	expect 0 lockbench exec --once --profile --locks "${LOCK:-system}" --stacks stacks.txt --force -o r.jsonl -- "$@"
	expect 0 lockbench show r.jsonl --by site --format json
}
