#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

@test "build and table keep their invariants, and pass the witness" {
	expect 0 lockbench run --locks mcs,clh,futex,none --workloads build,table --page-lock spin,parking --param cache=0,4 \
		--param zipf=0.99,sleeping=0.5,buckets=64 --threads 1,3 --oversubscribe --rounds 1 --duration 1ms --witness --format json
	holds 'all(.status == "ok") and (map(.params) | unique | length == 5)'
	holds 'any(.params == "page-lock=parking sleeping=0.5 cache=4")'
	has "$err" 'the witness found no fault'
}

@test "the other workloads pass the witness, and take every instrument" {
	expect 0 lockbench run --locks ticket,none --workloads empty,counter,fstat --threads 2 --oversubscribe --rounds 1 \
		--duration 1ms --witness --profile --latency
	has "$err" 'the witness found no fault'
}
