#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

# simulates ARGUMENT...: leaves the rows in $out, as JSON.
simulates() {
	expect 0 lockbench simulate --rounds 1 --duration 20us -o s.jsonl --force --format json "$@"
}

many_cores() {
	printf 'cores: %s\nwithin-package: 50ns\n' "$1" >many.txt
}

# growth LOCK FIELD: the figure at the most threads, over that at the fewest.
growth() {
	echo "(map(select(.lock == \"$1\").$2) | last / first)"
}

@test "transfers stay flat for queue locks, and grow for ticket and for packed slots" {
	many_cores 128
	sed -e 's/alignas(LB_CACHE_LINE) LB_ATOMIC(uint32_t) granted/LB_ATOMIC(uint8_t) granted/' "$ROOT/locks/anderson.h" >packed.h
	simulates --machine many.txt --locks mcs,clh,anderson,ticket,./packed.h --workloads counter --threads 8,32,128
	for lock in mcs clh anderson; do
		holds "$(growth $lock lock_transfers) | . > 0.9 and . < 1.1"
	done
	holds 'map(select(.lock == "ticket")) | all(.lock_transfers / .threads | . > 0.9 and . < 2.1)'
	holds "$(growth ./packed.h lock_transfers) > 3"
	holds 'all(.data_transfers | . > 0.9 and . < 1.1)'
	holds "$(growth ticket ops_per_sec) < 0.2 and $(growth mcs ops_per_sec) > 0.9"
}

@test "what needs no model comes out exact" {
	simulates --machine graviton2 --locks none,mcs --workloads empty --hold 1us --threads 1,16
	holds 'map(.ops_per_sec / 1e6) | .[0] > 0.99 and .[0] <= 1 and .[2] > 15.7 and .[2] < 16.1 and .[3] > 0.85 and .[3] < 1'
	holds '.[1].lock_transfers == 0 and .[3].fairness > 0.999 and all(.data_transfers == 0)'
}

@test "SMT siblings share a cache, and a second package costs more" {
	for cpus in 0,48 0,1 0,24; do
		simulates --machine xeon-8275cl --cpus $cpus --locks ticket --workloads counter --threads 2
		jq '.[0]' <<<"$out" >>rows
	done
	out=$(jq -s . rows)
	holds '.[0].lock_transfers == 0 and .[0].ops_per_sec > 2 * .[1].ops_per_sec and .[1].ops_per_sec > 2 * .[2].ops_per_sec'
}

@test "a core with one thread doesn't capture tas, and tas beats ticket on Graviton2" {
	simulates --machine xeon-8275cl --placement compact --locks tas --workloads empty --threads 31,32,33 --rounds 3
	holds 'map(.ops_per_sec) | max / min < 1.2'
	simulates --machine graviton2 --locks tas,ticket --workloads counter --threads 12
	holds '.[0].ops_per_sec > 1.2 * .[1].ops_per_sec'
}

@test "only hmcs keeps a lock within a package, and ttas's traffic isn't quadratic" {
	simulates --machine xeon-8275cl --locks mcs,hmcs --workloads counter --threads 48 --rounds 3
	holds '.[1].ops_per_sec > 1.5 * .[0].ops_per_sec'
	simulates --machine graviton2 --locks ttas --hold 200ns --think 1us --threads 16,64
	holds 'all(.lock_transfers > 0 and .lock_transfers < 3 * .threads)'
}

@test "a line that threads read and then write in turn makes one trip" {
	simulates --machine graviton2 --locks ticket --workloads counter --lines 5 --threads 2,3
	holds 'all(.data_transfers | . > 4.9 and . < 5.1)'
}

@test "every lock that it can run passes every workload's checks" {
	simulates --machine epyc-7601 --locks all --workloads empty,counter,fstat,build --page-lock parking --threads 1,7 \
		--placement compact --param compute=1us,faults=2
	holds 'length >= 96 and all(.source == "simulated" and .status == "ok" and .standing == null and .ops_per_sec > 0)'
	holds 'map(.lock) | contains(["hmcs", "qspin"]) and (contains(["futex"]) | not)'
}

@test "a seed gives the same samples again, and 512 threads work" {
	many_cores 512
	for name in a b; do
		simulates --machine many.txt --locks mcs,qspin,parking --hold 50ns --think 1us --threads 5,512 --seed 7
		tail -n +2 s.jsonl >$name
	done
	alike "$(cat a)" "$(cat b)"
	simulates --machine many.txt --locks mcs,qspin,parking --hold 50ns --think 1us --threads 5 --seed 8
	lacks "$(cat a)" "$(sed -n 2p s.jsonl)"
}

@test "tables, plots and the report say simulated, and give no verdict" {
	simulates --machine altra --locks ticket,anderson --workloads fstat --threads 1,8 --rounds 2 --profile --latency --format text
	for part in 'fstat (simulated)' 'delay of 500 ns' 'four times' 'big lock' p99; do
		has "$out" "$part"
	done
	for word in ' best' ' won' ' tie' 'context switches'; do
		lacks "$out" "$word"
	done
	expect 0 lockbench show s.jsonl --profile --format json
	holds 'map(select(.threads == 8 and .part == "big lock")) | all(.waited_share > 0.99 and .wait_share > 0.85 and .hold_share < 0.125)'
	for metric in ops transfers profile percentiles; do
		expect 0 lockbench plot s.jsonl --metric $metric -o $metric.svg
		has "$(cat $metric.svg)" simulated
	done
	expect 0 lockbench report s.jsonl
	has "$(cat s.html)" '(simulated)'
}

@test "what it can't model is refused by name" {
	on=(simulate --machine graviton2)
	refuses "can't run pthread-mutex: it is an adapter" "${on[@]}" --locks mcs,pthread-mutex
	refuses "can't run futex: it sleeps" "${on[@]}" --locks futex
	refuses "can't run mcs-park: it sleeps" "${on[@]}" --workloads build --page-lock mcs-park
	refuses "can't run table" "${on[@]}" --workloads table
	refuses "can't run oversubscription" "${on[@]}" --threads 65 --oversubscribe
	refuses "can't run --placement none" "${on[@]}" --placement none
	refuses "can't run --linkage call" "${on[@]}" --linkage call
	refuses "did you mean 'graviton2'" simulate --machine graviton
	refuses 'needs one of --machine and --matrix' simulate
	same "$(ls)" ''
	simulates --machine graviton2 --locks mcs --threads 2
	refuses "simulated and measured results can't be compared" compare "$SAMPLE" s.jsonl
}

@test "a header that misuses support/, calls libc's lock or sleeps is refused" {
	sed 's/lb_store(&lock->held, 0, LB_RELEASE)/lock->held = 0/' "$ROOT/locks/tas.h" >tas.h
	expect 2 lockbench simulate --machine graviton2 --locks ./tas.h
	expect 2 lockbench simulate --machine graviton2 --locks "$ROOT/locks/external/pthread_mutex.h"
	has "$err" 'it calls pthread_mutex'
	sed '/_TRAITS/d' "$ROOT/locks/futex.h" >futex.h
	expect 2 lockbench simulate --machine graviton2 --locks ./futex.h --threads 4 --hold 1ms
	has "$err" "can't run a lock that sleeps"
}

@test "a broken lock fails in the model too" {
	sed 's/ctx->ticket + 1, LB_RELEASE/ctx->ticket, LB_RELEASE/' "$ROOT/locks/ticket.h" >stuck.h
	expect 1 lockbench simulate --machine graviton2 --locks "./stuck.h,$FAULTY/leaky.h,mcs" --threads 4 --hold 100ns --rounds 1
	has "$out" 'stuck.h hung'
	has "$out" 'leaky.h broke mutual exclusion'
}

@test "a matrix's packages can be set, and a machine that is inside out gets a warning" {
	printf ',,,\n45,,,\n115,115,,\n115,115,45,\n' >m.csv
	simulates --matrix m.csv --locks mcs --threads 2 --format text
	has "$out" '4 cores in 2 packages'
	simulates --matrix m.csv --packages 1 --locks mcs --threads 2 --format text
	has "$out" '4 cores in 1 package'
	refuses "3 packages can't share" simulate --matrix m.csv --packages 3
	refuses 'is for --matrix' simulate --machine altra --packages 2
	printf 'cores: 2\npackages: 2\nwithin-package: 300ns\nbetween-packages: 30ns\n' >m.txt
	simulates --machine m.txt --locks mcs --threads 2
	has "$err" 'between-packages (30 ns) is nearer than within-package (300 ns)'
	expect 0 lockbench show s.jsonl
	has "$out" 'is nearer than'
}

@test "the plan knows which lock is dear to simulate, and progress shows within a sample" {
	many_cores 1024
	dear=(simulate --machine many.txt --workloads empty --hold 0 --threads 1024 --rounds 1)
	expect 0 lockbench "${dear[@]}" --locks ticket,mcs --dry-run --format json
	# It takes over 100 times the steps.
	holds '.[0].seconds > 5 * .[1].seconds and .[1].seconds > 0'
	lockbench "${dear[@]}" --locks ticket -o s.jsonl 2>log 3>&- &
	eventually grep -q '% done' log || true
	kill $!
	wait $! || true
	matches "$(cat log)" 'round 1/1, [0-9]{1,2}% done'
}

@test "a measured matrix has the published form and a heat map, and can be simulated" {
	needs_linux
	needs_two_cpus
	expect 0 taskset -c "$(first_cpu),$(last_cpu)" lockbench machine --measure-matrix
	matches "$out" $'^,\n[0-9]+[.][0-9],$'
	same "$(cat matrix.csv)" "$out"
	has "$(cat matrix.svg)" 'Core-to-core latency'
	simulates --matrix matrix.csv --locks mcs
	refuses 'matrix.csv exists' machine --measure-matrix -o matrix.csv
	expect 3 taskset -c "$(first_cpu)" lockbench machine --measure-matrix
}
