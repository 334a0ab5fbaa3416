#!/usr/bin/env bats
# Each item of "Where not to trust it" in docs/model.md is printed when it applies, and only then.
# shellcheck disable=SC2154
load ../support/common

# limits ARGUMENT...: prints a word for each sentence that a run gives. Its file is s.jsonl.
limits() {
	lockbench simulate --rounds 1 --duration 20us --workloads counter -o s.jsonl --force "$@" 2>&1 | limits_in
}

limits_in() {
	local text pair
	text=$(tr -s '\n ' ' ')
	for pair in 'few:1 or 2 threads' 'sleeping:sleeping locks may really be' 'unfair:depend on races' 'far:Across packages or clusters' \
		'neoverse:For Arm servers, the model' 'lines:ignores cache size' 'overlap:only for writers' 'own:scattered loads' \
		'altra:almost four times'; do
		[[ $text != *"${pair#*:}"* ]] || echo "${pair%%:*}"
	done | xargs
}

XEON=(--machine xeon-8275cl)

@test "the limit for 1 or 2 threads" {
	same "$(limits "${XEON[@]}" --locks mcs --threads 2,4)" few
	same "$(limits "${XEON[@]}" --locks mcs --threads 3,4)" ''
}

@test "the limit overrated sleeping locks with a long hold" {
	same "$(limits "${XEON[@]}" --locks pthread-mutex --threads 4 --hold 500ns)" sleeping
	same "$(limits "${XEON[@]}" --locks pthread-mutex --threads 4 --hold 20ns)" ''
	same "$(limits "${XEON[@]}" --locks mcs --threads 4 --hold 500ns)" ''
}

@test "the limit for an unfair lock with no delays" {
	same "$(limits "${XEON[@]}" --locks spin --threads 8)" unfair
	same "$(limits "${XEON[@]}" --locks spin --threads 8 --think 1us)" ''
	same "$(limits "${XEON[@]}" --locks ticket --threads 8)" ''
}

@test "the limit for several packages or clusters" {
	same "$(limits "${XEON[@]}" --locks mcs --threads 4 --placement spread)" far
	same "$(limits --machine epyc-7601 --locks mcs --threads 5)" far
	same "$(limits --machine epyc-7601 --locks mcs --threads 4)" ''
}

@test "the limits for Neoverse and for the Altra" {
	same "$(limits --machine graviton2 --locks mcs --threads 4)" neoverse
	same "$(limits --machine altra --locks mcs --threads 4)" 'far neoverse altra'
	same "$(limits --machine graviton2 --costs skylake --locks mcs --threads 4)" ''
}

@test "the limit for several lines, and for very many" {
	same "$(limits "${XEON[@]}" --locks mcs --threads 3 --lines 3)" overlap
	same "$(limits --machine xeon-w9-3475x --locks mcs --threads 3 --lines 513)" lines
	same "$(limits --machine xeon-w9-3475x --locks mcs --threads 3 --lines 512)" ''
}

@test "limits reach CSV's standard error, show and report, and never a measured run" {
	all='few sleeping unfair far neoverse altra'
	same "$(limits --machine altra --locks pthread-mutex --threads 2,4 --hold 0,500ns --format csv)" "$all"
	same "$(lockbench show s.jsonl | limits_in)" "$all"
	expect 0 lockbench report s.jsonl -o s.html
	same "$(limits_in <s.html)" "$all"
	expect 0 lockbench run --locks mcs --workloads counter --threads 1 --rounds 1 --duration 1ms -o real.jsonl
	same "$(lockbench show real.jsonl | limits_in)" ''
}

@test "a band is wider if threads slept, and if a family's costs are borrowed" {
	width() {
		lockbench simulate "${XEON[@]}" --rounds 1 --workloads counter --threads 4 -o s.jsonl --force --format json "$@" 2>/dev/null |
			jq '.[0] | pow(.ops_per_sec / .band_low; 2)'
	}
	same "$(jq -n "$(width --locks pthread-mutex --hold 20us) > 3")" true
	same "$(jq -n "$(width --locks mcs --hold 20us) < 1.5")" true
	same "$(jq -n "$(width --locks mcs --costs sapphire-rapids) > 1.2 * $(width --locks mcs)")" true
}
