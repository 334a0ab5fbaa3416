#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

# simulates ARGUMENT...: leaves the rows in $out, as JSON.
simulates() {
	expect 0 sh "$ROOT/mk/with_defaults.sh" lockbench simulate --rounds 1 --duration 20us -o s.jsonl --force --format json + "$@"
}

many_cores() {
	printf 'cores: %s\nwithin-package: 50ns\n' "$1" >many.txt
}

# recorded FILTER: of the last run's costs.
recorded() {
	head -n 1 s.jsonl | jq -r ".model | $1"
}

# width LOCK: of its band.
width() {
	echo "(.[] | select(.lock == \"$1\") | .band_high / .band_low)"
}

# growth LOCK FIELD: the figure at the most threads, over that at the fewest.
growth() {
	echo "(map(select(.lock == \"$1\").$2) | last / first)"
}

@test "transfers stay flat for queue locks, and grow for ticket and for packed slots" {
	many_cores 128
	sed -e 's/alignas(LB_CACHE_LINE) LB_ATOMIC(uint32_t) granted/LB_ATOMIC(uint8_t) granted/' "$ROOT/locks/anderson.h" >packed.h
	simulates --machine many.txt --costs zen --locks mcs,clh,anderson,ticket,./packed.h --workloads counter --threads 8,32,128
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
	holds 'all(.lock_transfers > 0 and .lock_transfers < 4 * .threads)'
}

@test "a line that threads read and then write in turn makes one trip on Zen, and two elsewhere" {
	simulates --machine graviton2 --costs zen --locks ticket --workloads counter --lines 2 --threads 2,3
	holds 'all(.data_transfers | . > 1.9 and . < 2.1)'
	simulates --machine graviton2 --costs skylake --locks ticket --workloads counter --lines 2 --threads 2,3
	holds 'all(.data_transfers | . > 3.9 and . < 4.1)'
}

@test "misses on adjacent lines overlap, for writers and readers, and all still cost time" {
	simulates --machine xeon-w9-3475x --locks mcs --workloads counter --lines 1,16,64 --threads 2
	holds 'map(1e9 / .ops_per_sec) | .[1] / .[0] < 2 and ((.[2] - .[1]) / 48 | . > 5 and . < 9)'
	holds '.[2].data_transfers | . > 127 and . < 129'
	holds 'map(.band_high / .band_low) | .[2] > 1.05 * .[0]'
	expect 0 lockbench show s.jsonl
	lacks "$out" 'only for writers'
	simulates --machine xeon-w9-3475x --locks rw-phase-fair --workloads counter --lines 1,64 --writers 1 --threads 4
	holds '.[0].ops_per_sec / .[1].ops_per_sec | . > 1.5 and . < 5'
	expect 0 lockbench show s.jsonl
	has "$out" 'only for writers'
}

@test "each miss in a linked list waits for the one before" {
	cat >list.h <<-'EOF'
		#define WORKLOAD_TAKES_LINES 1
		struct workload { struct work_lock lock; struct work_line *nodes; };
		struct workload_thread { struct workload list; };

		static void workload_init(struct workload *list, struct work_setup *setup)
		{
			*list = (struct workload){work_new_lock(setup, "lock"), work_new(struct work_line, 101)};
			for (uint64_t i = 1, at = 1; i < setup->lines; i++, at = at * 7 % 101)
				list->nodes[at].word = at * 7 % 101;
		}

		static void workload_thread_init(struct workload_thread *thread, const struct workload *list, struct work_setup *setup)
		{
			thread->list = (struct workload){work_join(setup, list->lock), list->nodes};
		}

		static inline bool workload_step(struct workload_thread *thread, struct turn *turn)
		{
			lock_acquire(turn, thread->list.lock);
			for (uint64_t at = 1, next; at != 0; at = next) {
				next = work_read(&thread->list.nodes[at].word);
				work_write(&thread->list.nodes[at].word, next);
			}
			lock_release(turn, thread->list.lock);
			return false;
		}
	EOF
	simulates --machine xeon-w9-3475x --locks mcs --workloads ./list.h --lines 1,17 --threads 2
	holds 'map(1e9 / .ops_per_sec) | (.[1] - .[0]) / 16 > 45'
	expect 0 lockbench show s.jsonl
	has "$out" 'scattered loads'
}

@test "every lock that it can run passes every workload's checks" {
	simulates --machine epyc-7601 --locks all --workloads empty,counter,fstat,build --page-lock parking --threads 1,7 \
		--placement compact --param compute=1us,faults=2
	holds 'length >= 96 and all(.source == "simulated" and .status == "ok" and .standing == null and .ops_per_sec > 0)'
	holds 'map(.lock) | contains(["hmcs", "qspin", "futex", "openbsd-ticket", "pthread-mutex"]) and (contains(["pthread-spin"]) | not)'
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
	refuses "can't run pthread-rwlock: it is an adapter" "${on[@]}" --locks mcs,pthread-rwlock
	refuses "can't run pthread-rwlock: it is an adapter" "${on[@]}" --workloads build --page-lock pthread-rwlock
	refuses "did you mean 'skylake'" "${on[@]}" --costs skylak
	refuses "can't run table" "${on[@]}" --workloads table
	refuses "can't run oversubscription" "${on[@]}" --threads 65 --oversubscribe
	refuses "can't run --placement none" "${on[@]}" --placement none
	refuses "can't run --linkage call" "${on[@]}" --linkage call
	refuses "did you mean 'graviton2' or 'graviton3'" simulate --machine graviton
	refuses 'needs one of --machine and --matrix' simulate
	same "$(ls)" ''
	simulates --machine graviton2 --locks mcs --threads 2
	refuses "simulated and measured results can't be compared" compare "$SAMPLE" s.jsonl
}

@test "pthread-mutex is a model of glibc's algorithm, and every output says so" {
	label="pthread-mutex is a model of glibc"
	simulates --machine graviton2 --locks pthread-mutex --workloads counter --threads 16
	# glibc's measured 8.0M there.
	holds '.[0] | .band_low < 8e6 and 8e6 < .band_high'
	has "$(lockbench show s.jsonl)" "$label"
	expect 0 lockbench show s.jsonl --format csv
	has "$err" "$label"
	expect 0 lockbench plot s.jsonl -o s.svg
	has "$(cat s.svg)" "$label"
	expect 0 lockbench report s.jsonl
	has "$(cat s.html)" "$label"
	lacks "$(lockbench show "$ROOT/tests/data/0.2.0/run-from.jsonl")" "$label"
}

@test "a header may use C's own atomics on a word of support/, but not call libc's lock" {
	sed 's/lb_store(&lock->held, 0, LB_RELEASE)/atomic_store_explicit(\&lock->held, 0, memory_order_release)/' "$ROOT/locks/tas.h" >tas.h
	has "$(cat tas.h)" atomic_store_explicit
	simulates --machine graviton2 --locks tas,./tas.h --workloads counter --threads 8 --think 1us
	holds '.[1].ops_per_sec / .[0].ops_per_sec | . > 0.9 and . < 1.1'
	expect 2 lockbench simulate --machine graviton2 --locks "$ROOT/locks/external/pthread_mutex.h"
	has "$err" 'it calls pthread_mutex'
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
	mkdir elsewhere
	mv matrix.machine elsewhere
	refuses elsewhere/matrix.csv simulate --machine elsewhere/matrix.machine
	cp matrix.csv elsewhere
	simulates --machine elsewhere/matrix.machine --locks futex --threads 2
	for cost in atomic_ns hint_ns syscall_ns wake_ns resume_ns; do
		same "$(recorded ".$cost")" "$(sed -n "s/^$cost: //p" elsewhere/matrix.machine | jq '. + 0')"
	done
	refuses 'matrix.csv exists' machine --measure-matrix -o matrix.csv
	expect 3 taskset -c "$(first_cpu)" lockbench machine --measure-matrix
}

@test "each machine has its family's costs, and a file, --costs and the variable overrule them in turn" {
	one=(--locks mcs --workloads empty --threads 1)
	for case in graviton2:neoverse-n1:0.4 graviton3:neoverse-v1:0.4 xeon-8275cl:skylake:40 xeon-w9-3475x:sapphire-rapids:40; do
		simulates --machine "${case%%:*}" "${one[@]}"
		same "$(recorded '"\(.family):\(.hint_ns)"')" "${case#*:}"
	done
	printf 'cores: 4\nwithin-package: 50ns\nCosts: broadwell\nhint_ns: 2.5 ns\n' >m.txt
	simulates --machine m.txt "${one[@]}"
	same "$(recorded '[.family, .hint_ns, .fitted] | join(" ")')" 'broadwell 2.5 true'
	simulates --machine m.txt --costs skylake "${one[@]}"
	same "$(recorded .hint_ns)" 40
	LOCKBENCH_MODEL_COSTS=hint_ns=1 simulates --machine m.txt --costs skylake "${one[@]}"
	same "$(recorded '[.hint_ns, .fitted] | join(" ")')" '1 false'
	simulates --matrix "$ROOT/tests/data/matrix.csv" "${one[@]}"
	same "$(recorded .family)" general
}

@test "compare says when two simulations had other costs, and blames no drift" {
	one=(--machine graviton2 --locks ticket --workloads empty --threads 4 --rounds 2)
	simulates "${one[@]}" --costs skylake
	mv s.jsonl skylake.jsonl
	simulates "${one[@]}"
	expect 0 lockbench compare skylake.jsonl s.jsonl
	has "$err" 'differ in model: "skylake costs'
	lacks "$out" drift
	expect 0 lockbench compare s.jsonl s.jsonl
	lacks "$out$err" 'differ'
}

@test "spin is far behind mcs on Graviton2, whose hint is nearly free" {
	simulates --machine graviton2 --locks mcs,spin --workloads counter --threads 64
	holds '.[0].band_low > 1.5 * .[1].band_high'
}

@test "a second socket slows tas down, which stays behind ttas" {
	simulates --machine xeon-8275cl --locks tas,ttas --workloads empty --threads 24,48 --rounds 2
	holds 'map(.ops_per_sec) | .[0] > 2 * .[2] and .[3] > .[2]'
}

@test "a band is wider where a figure hangs on a guessed cost" {
	many_cores 32
	simulates --machine many.txt --locks mcs,spin --workloads counter --threads 32
	holds "all(.band_low < .ops_per_sec and .ops_per_sec < .band_high) and $(width spin) > 2 * $(width mcs)"
	general=$(jq "$(width spin)" <<<"$out")
	simulates --machine many.txt --costs skylake --locks mcs,spin --workloads counter --threads 32
	holds "$(width spin) < $general / 2 and $(width mcs) > 1.5"
	simulates --machine many.txt --costs skylake --locks mcs --workloads empty --hold 10us --threads 4
	holds "$(width mcs) < 1.4"
}

@test "a few turns that fall unevenly by chance are not starvation" {
	simulates --machine graviton3 --hold 300ns --reads 90 --think 1us --locks rw-spin,seqlock,spin --threads 64
	holds 'map(.drawback == "starves threads") == [false, false, true]'
	expect 0 lockbench show s.jsonl
	matches "$(tr -s '\n ' ' ' <<<"$out")" 'where rw-spin is 1: seqlock [0-9.]+, spin [0-9.]+[.]'
	lacks "$out" 'No reader-writer lock'
}

@test "a band ends at the most that the hold and think times allow" {
	simulates --machine graviton3 --hold 300ns --reads 90 --think 10us --locks rw-phase-fair --threads 64
	holds '.[0].band_high / (64 / 10.3e-6) - 1 | fabs < 0.001'
	simulates --machine graviton3 --hold 10us --reads 90 --locks mcs,rw-spin --threads 4
	holds '(.[0].band_high | round) == 100000 and all(.band_high >= .ops_per_sec) and .[1].band_high > 1.05 * .[1].ops_per_sec'
}

@test "readers with only mutexes get a hint, and a caption speaks of the locks that are drawn" {
	simulates --machine graviton3 --hold 1us --reads 90 --locks mcs,pthread-mutex --threads 4 --format text
	has "$out" 'No reader-writer lock ran'
	expect 0 lockbench plot s.jsonl --size 3.3x2.5in -o both.svg
	has "$err" 'pthread-mutex is a model'
	has "$err" 'sleeping locks may'
	expect 0 lockbench plot s.jsonl --locks mcs --size 3.3x2.5in -o mcs.svg
	lacks "$err" pthread-mutex
	lacks "$err" 'sleeping locks'
}

@test "a lock is ahead only beyond the bands, and one that starves threads is marked" {
	on=(--machine xeon-8275cl --workloads counter --threads '2,24' --format text)
	simulates "${on[@]}" --locks mcs,clh
	has "$out" "no clear winner: mcs and clh differ by less"
	has "$out" "$(recorded '"typically \(.least_error_pct)-\(.most_error_pct)% off"')"
	lacks "$out" '95%'
	lacks "$out" 'starves'
	simulates "${on[@]}" --locks tas,mcs
	has "$out" 'The model puts mcs ahead.'
	simulates "${on[@]}" --locks tas,spin
	has "$out" 'ahead. Beware: threads starve under spin'
	expect 0 lockbench show s.jsonl --format json
	holds '.[-1].drawback == "starves threads"'
	expect 0 lockbench plot s.jsonl -o s.svg
	has "$(cat s.svg)" 'that lock starves threads'
	has "$(cat s.svg)" 'fill-opacity'
	expect 0 lockbench show "$ROOT/tests/data/0.1.0/simulate.jsonl"
	has "$out" 'An earlier model'
	lacks "$out" "can't tell"
	expect 0 lockbench plot "$ROOT/tests/data/0.1.0/simulate.jsonl" -o old.svg
	lacks "$(cat old.svg)" "model's bands"
}

@test "a lock that hands over to a sleeper pays for each wake-up, and a lost one is a hang" {
	edit dozy.h 's/lb_patience([0-9]*)/lb_patience(1)/' mcs_park
	for resume in 10000 40000; do
		LOCKBENCH_MODEL_COSTS=resume_ns=$resume simulates --machine graviton2 --locks ./dozy.h --workloads empty --hold 5us --threads 8
		holds "1e9 / .[0].ops_per_sec - 5000 - $resume | . > 0 and . < 1000"
	done
	edit deaf.h 's/lb_wake_one(.*);/(void)0;/' futex
	expect 1 lockbench simulate --machine graviton2 --locks ./deaf.h --threads 4 --hold 1ms --rounds 1
	has "$out" 'deaf.h hung'
}

@test "the figures are the same on one CPU as on several" {
	needs_linux
	needs_two_cpus
	sweep=(lockbench simulate --machine epyc-7601 --locks "qspin,futex,$FAULTY/leaky.h" --hold 50ns --threads '2,9' --duration 20us)
	expect 1 "${sweep[@]}" -o all.jsonl
	expect 1 taskset -c "$(first_cpu)" "${sweep[@]}" -o one.jsonl
	alike "$(tail -n +2 all.jsonl)" "$(tail -n +2 one.jsonl)"
}

@test "openbsd-ticket's packed state costs transfers that ticket doesn't make" {
	simulates --machine xeon-8275cl --locks ticket,openbsd-ticket --workloads empty --hold 30ns --think 300ns --threads 8
	holds '.[1].lock_transfers > .[0].lock_transfers + 2 and .[1].ops_per_sec < 0.9 * .[0].ops_per_sec'
}

@test "the machine's facts have a hint's cost, and a simulated machine's don't" {
	expect 0 lockbench machine --format json
	holds 'map(select(.name == "hint_ns"))[0].value | tonumber > 0'
	expect 0 lockbench run --locks ticket --workloads counter --threads 1 --rounds 1 --duration 1ms -o real.jsonl
	same "$(head -1 real.jsonl | jq '.machine.hint_ns > 0 and .build.spin_hint != null')" true
	expect 0 lockbench simulate --machine altra --locks ticket --workloads counter --threads 2 --rounds 1 -o model.jsonl
	same "$(head -1 model.jsonl | jq '.machine | has("hint_ns")')" false
}

# reads_at HINT_NS: ticket-backoff's transfers of its line for each acquisition, on the model.
reads_at() {
	LOCKBENCH_MODEL_COSTS="hint_ns=$1" lockbench simulate --machine graviton2 --locks ticket-backoff --workloads empty \
		--threads 32 --rounds 1 --seed 1 --format json | jq '.[0].lock_transfers'
}

@test "on the model, ticket-backoff backs off as well with a cheap hint" {
	same "$(jq -n "$(reads_at 0.4) / $(reads_at 25) | . > 0.7 and . < 1.4")" true
}
