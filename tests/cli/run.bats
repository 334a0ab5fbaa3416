#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

@test "a default run covers five locks and three scenarios, and show repeats its table" {
	expect 0 lockbench run "${QUICK[@]}" --threads 1 --format json
	holds 'length == 15 and all(.status == "ok" and .ops_per_sec > 0 and .source == "measured")'
	holds '[.[] | select(.lock == "mcs") | [.workload, .hold_ns, .think_ns]] ==
	    [["counter", 0, 0], ["counter", 200, 2000], ["fstat", 0, 0]]'
	alike "$(lockbench show ./*.jsonl --format json)" "$out"
}

@test "every lock runs every workload on odd thread counts" {
	expect 0 lockbench run --locks all,none --workloads empty,counter,fstat --threads 1,3 --oversubscribe \
		--rounds 1 --duration 1ms --format json
	holds 'all(.status == "ok" and .ops_per_sec > 0 and .ci_low == null)'
	holds 'all((.handoffs == null) == (.workload == "empty" or .lock == "none"))'
}

@test "a file records the machine, the build, the seed and the command" {
	expect 0 lockbench run "${QUICK[@]}" --threads 1 --locks spin --seed 42 -o r.jsonl --label 'a b'
	out=$(head -n 1 r.jsonl)
	holds '.seed == 42 and (.command | endswith("--label '"'a b'"'"))'
	holds '.machine | has("cpu") and has("governor") and has("virtualisation") and has("cpu_quota") and .cores > 0'
	holds '.build | has("commit") and (.compiler | length > 0) and (.flags | contains("-O"))'
	same "$(tail -n 1 r.jsonl)" '{"type":"end","samples":6}'
}

@test "blocks hold each lock once, in varying order and at varying offsets, as the seed says" {
	for name in a b; do
		expect 0 lockbench run --locks ticket,mcs,spin --workloads empty --threads 1 --rounds 12 --duration 1ms \
			--seed 5 -o $name.jsonl
	done
	samples_of a.jsonl
	holds 'group_by([.round, .block]) | map(map(.lock)) | all(sort == ["mcs", "spin", "ticket"]) and (unique | length > 2)'
	build_has_one_code_offset || holds 'map(.code_offset) | unique | length > 4'
	alike "$(jq -c '[.lock, .code_offset]' a.jsonl)" "$(jq -c '[.lock, .code_offset]' b.jsonl)"
}

@test "samples on two CPUs are pinned, probed and counted by thread" {
	needs_linux
	needs_two_cpus
	expect 0 lockbench run --locks ticket --threads 2 --hold 100ns --lines 3 --rounds 3 --duration 20ms -o r.jsonl
	samples_of r.jsonl
	holds 'all(.pinned and (.cpus | unique | length == 2) and .ops == (.thread_ops | add) and .hold_achieved_ns > 0)'
	holds 'any(.probe_before_ns > 0 or .lost_ns > 0)'
}

@test "taskset is honoured" {
	needs_linux
	expect 0 taskset -c "$(last_cpu)" lockbench run "${QUICK[@]}" --locks ticket --workloads empty -o r.jsonl
	samples_of r.jsonl
	holds "all(.threads == 1 and .cpus == [$(last_cpu)] and .pinned)"
}

@test "a made-up topology pins nothing, and says so once" {
	HWLOC_SYNTHETIC='core:1 pu:1' expect 0 lockbench run "${QUICK[@]}" --locks ticket -o r.jsonl
	same "$(grep -c 'could not be pinned' <<<"$err")" 1
	samples_of r.jsonl
	holds 'all(.pinned == false)'
}

@test "256 threads end, and are marked as oversubscribed" {
	needs_plain_build
	expect 0 lockbench run --locks ticket,pthread-mutex --workloads counter --threads 256 --cpus "$(first_cpu)" \
		--oversubscribe --rounds 1 --duration 10ms -o r.jsonl
	has "$out" 'oversubscribed'
	samples_of r.jsonl
	holds 'length == 2 and all(.oversubscribed and .status == "ok" and (.thread_ops | length == 256))'
	# A burst by the first thread to start would put thousands of turns in the window.
	holds '.[] | select(.lock == "ticket") | .thread_ops | max < 100'
	expect 0 lockbench plot r.jsonl -o r.svg
	has "$(cat r.svg)" oversubscribed
}

@test "a busy CPU disturbs samples" {
	needs_linux
	taskset -c "$(first_cpu)" timeout 60 sh -c ': >busy; while :; do :; done' 3>&- &
	hog=$!
	eventually test -e busy
	lockbench run --locks ticket --workloads empty --cpus "$(first_cpu)" --rounds 2 --duration 100ms -o r.jsonl || failed=$?
	kill $hog
	same "${failed:-0}" 0
	samples_of r.jsonl
	holds 'any(.lost_ns > 0.05 * .thread_ns)'
}

@test "the soft limit on open files is raised, and a hard one is named" {
	fstat='lockbench run --locks pthread-mutex --workloads fstat --threads 40 --oversubscribe --rounds 1 --duration 1ms'
	expect 0 bash -c "ulimit -Sn 24; $fstat"
	expect 3 bash -c "ulimit -n 24; $fstat"
	has "$err" 'ulimit -Hn'
}
