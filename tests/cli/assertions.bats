#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031,SC2034
# bats file_tags=no-program
load ../support/common

# fails ASSERTION...: in a subshell, since `expect` would replace $out.
fails() {
	if ("$@") >/dev/null 2>&1; then
		echo "it passes: $*"
		return 1
	fi
}

@test "holds wants true, of something" {
	out='[{"a": 1}, {"a": 2}]'
	holds 'all(.a > 0)'
	for filter in 'all(.a > 1)' '.[].a > 1' '.[0].a' '.[] | select(.a > 2) | true' 'map(select(.a > 2)) | all(true)' 'all('; do
		fails holds "$filter"
	done
	for out in '' '[]' 'words' '[1] words'; do
		fails holds 'all(true)'
	done
}

@test "no assertion on text is met by none" {
	has 'a b' b
	lacks 'a b' c
	alike a a
	fails has 'a b' ''
	fails lacks '' c
	fails lacks 'a b' b
	fails alike '' ''
	fails matches '' .
	fails is_gone ''
	fails is_gone $$
}
