#!/usr/bin/env bats
# How a profile finds the code that took a lock, and names it.
# shellcheck disable=SC2154,SC2016
load ../support/common
load ../support/profiles

build() {
	${CC:-cc} -D_GNU_SOURCE -g -pthread -o program "$ROOT/tests/programs/stacks.c" "$@"
}

@test "fibers, signal stacks and generated code end a stack, and not the program" {
	build -O1
	sites_of ./program fibers
	holds 'map(select(.waited > 0).function) == ["task"]'
	lacks "$(cat stacks.txt)" a5a5
}

@test "a function that returns with the lock held is a wrapper, whatever its name" {
	for level in -O0 -O2; do
		build "$level"
		sites_of ./program wrappers
		holds '.[:2] | map([.function, .wrapper]) == [["compact", "begin"], ["get", "begin"]]'
	done
}

@test "code is named only from the file that ran" {
	for id in sha1 none; do
		build "-Wl,--build-id=$id" -Dcompact=compost
		mv program other
		build "-Wl,--build-id=$id"
		sites_of ./program wrappers
		holds '.[0].function == "compact"'
		lacks "$err" 'by offset'
		sites_of sh -c './program wrappers && mv other program'
		holds 'all(.function == null)'
		has "$err" 'Code in program is shown by offset'
	done
}

# headline CAUSED_NS: of a profile with 1 s of waiting, whose first site is only a victim.
headline() {
	jq -c "if .mutexes then .mutexes |= (.wait_ns = 1e9 | .unlisted_wait_ns = 0 | .sites = [.sites[0] |
	    (.function = \"victim\" | .caused_wait_ns = 1e6), (.function = \"culprit\" | .caused_wait_ns = $1)] |
	    .caused_wait_ns = 1e6 + $1) else . end" "$ROOT/tests/data/version-2-exec.jsonl" >r.jsonl
	lockbench show r.jsonl | tr -s '\n ' ' '
}

@test "the headline names the site that caused the most, or else says that none did" {
	matches "$(headline 3e8)" 'Holds at culprit [^ ]* caused 30%.* 70% of the waiting was hand-over time'
	matches "$(headline 9e6)" 'No call site caused as much as 5% of the waiting. 99% of the waiting was hand-over'
}
