#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2034,SC2016,SC2030,SC2031
load ../support/common
load ../support/profiles

setup_file() {
	build_program waits
}

@test "waiting is charged to the site that held the mutex" {
	for LOCK in system futex; do
		sites_of "$PROGRAM" blame
		holds 'map(.function) == ["compaction", "put"] and .[0].wait_ns == 0'
		holds '.[0].caused_wait_ns > .[0].all_wait_ns / 2 and .[0].caused_wait_ns <= .[0].all_wait_ns'
		holds '.[1] | .max_wait_ns <= .wait_ns and .max_wait_ns >= .wait_ns / 3 - 1'
		has "$err" 'Holds at compaction'
	done
	expect 0 lockbench show r.jsonl --profile --format json
	holds 'map([.mutex, .function, .acquisitions]) == [["db", "compaction", 4]]'
}

@test "many mutexes from one line are one row" {
	sites_of "$PROGRAM" many
	holds '.[0] | .function == "hot" and .mutex_count == 200 and .acquisitions == 400'
	has "$(lockbench show r.jsonl)" ': 200 mutexes'
	has "$(lockbench show r.jsonl --by mutex)" 'the 10 most contended of 201'
}

@test "a wrapper's callers are the sites, and the stacks add up to the waiting" {
	expect 0 lockbench exec --stacks s.folded --by site --format json -- "$PROGRAM" wrapped
	holds '.[:2] | map([.function, .wrapper]) == [["checkpoint", "db_mutex_lock"], ["insert", "db_mutex_lock"]]'
	matches "$(cat s.folded)" '^[^ ]*;insert;db_mutex_lock [0-9]+$'
	holds ".[0].all_wait_ns / $(cut -d' ' -f2 s.folded) | . > 0.999 and . < 1.001"
	refuses 's.folded exists' exec --stacks s.folded -- true
	refuses 'a file of its own' exec --stacks r -o r -- true
}

@test "an rwlock's readers and writers are apart" {
	sites_of "$PROGRAM" readers
	holds '.[:2] | map([.function, .mutex, .access]) == [["refill", "cache_lock", "write"], ["look_up", "cache_lock", "read"]]'
	lacks "$err" 'little waiting'
	refuses 'is an rwlock' run --from r.jsonl
}

@test "a hold that is too short to time gives no figure" {
	expect 0 lockbench show "$ROOT/tests/data/version-2-exec.jsonl" --by site --format json
	holds 'map(select(.hold_note == "below what can be timed")) | all(.hold_ns_sampled == 0)'
	holds 'map(select(.function == "compaction")) | all(.hold_ns_sampled > 2e8 and .hold_note == null)'
}

@test "waiting that the hooks can't see is no all-clear" {
	sites_of "$PROGRAM" unseen
	holds '.[0] | .all_wait_ns == 0 and .unexplained_ns > 5e8'
	has "$err" 'Threads also slept for'
	lacks "$err" 'little waiting'
}

@test "nor is a run whose threads queued for a CPU" {
	for case in 0.1:has 0.5:lacks; do
		jq -c --argjson share "${case%:*}" 'if .mutexes then .mutexes.wait_ns = 0 | .program_threads = 2 |
		    .watched = {asleep_ns: 0, cpu_ns: 1e9, queued_ns: ($share * .real_ns)} else . end' "$ROOT/tests/data/version-2-exec.jsonl" >r.jsonl
		"${case#*:}" "$(lockbench show r.jsonl)" 'little waiting'
		"${case#*:}" "$(lockbench show r.jsonl)" 'it may be cheaper to take and release'
	done
}

@test "a caveat is said once, and names its locks unless it applies to all" {
	jq -c 'if .mutexes then .mutexes += {full_run_ns: 1e9, unlisted_acquisitions: (if .lock == "futex" then 1 else 0 end)} else . end' \
		"$ROOT/tests/data/version-2-exec.jsonl" >r.jsonl
	text=$(lockbench show r.jsonl | tr -s '\n ' ' ')
	same "$(grep -o -e 'Under futex' -e 'lighter run' -e 'For [a-z]*: [A-Za-z ]*' <<<"$text" | paste -sd,)" \
		'Under futex,lighter run,For futex: There were too many mutexes to list them all'
}

@test "a descendant without the library is named" {
	# Several, since one can come and go while lockbench waits for a CPU.
	sites_of sh -c '"$0" brief; for _ in 1 2 3 4 5; do env -i "$0" blame; done' "$PROGRAM"
	has "$err" 'waits ran without the library'
	lacks "$err" 'little waiting'
	sites_of sh -c '"$0" brief; "$0" blame' "$PROGRAM"
	lacks "$err" 'without the library'
}

@test "two commands' profiles show where the waiting went" {
	expect 0 lockbench ab --commands --rounds 1 --profile --plot -o r.jsonl "$PROGRAM blame" "$PROGRAM elsewhere"
	for text in "$out" "$(cat r.html)"; do
		has "$text" 'Waiting, from before to after'
		matches "$(tr -s '\n ' ' ' <<<"$text")" 'compaction \([^)]*\) caused [0-9.]+m?s less waiting. Holds at flush \([^)]*\) caused [0-9.]+m?s more'
	done
	samples_of r.jsonl
	holds 'all((.instrument == "mutexes") == (.interposed != null))'
}

@test "only a server is preloaded, and only its load is profiled" {
	mkfifo requests
	expect 0 lockbench exec --profile --format json -o r.jsonl --prepare 'rm -f pong served' \
		--ready 'test -e pong || { echo ping >requests; until test -e pong; do sleep 0.01; done; }' \
		--load 'test -z "$LD_PRELOAD" && echo get >requests && until test -e served; do sleep 0.01; done' -- "$PROGRAM" server
	holds 'map([.mutex, .acquisitions]) == [["db", 1]]'
	has "$err" "Real time is how long --load took"
	expect 1 pgrep -f "^$PROGRAM server"
}

@test "a server that dies or is never ready is a named failure" {
	expect 1 lockbench exec --ready false --load true -- sh -c 'echo no port >&2; exit 3'
	has "$out" 'the server exited with status 3, saying "no port", before its load'
	expect 1 lockbench exec --ready false --load true --timeout 300ms -- sleep 100
	has "$out" "wasn't ready within 300 ms"
	refuses '--load needs --ready' exec --load true -- true
	refuses 'give its --load too' exec --ready true -- true
}

@test "a first run that doesn't end may be a server" {
	expect 1 lockbench exec --locks system --timeout 100ms -- sleep 100
	has "$out" 'did not finish in 100 ms. If this is a server, give --ready and --load'
	expect 143 sh -c 'exec "$0" exec --locks system --timeout 60s -- sh -c "kill -TERM $$; sleep 100"' "$BUILD/lockbench"
	has "$err" 'interrupted in the first run. If this is a server'
}

@test "--from mimics the hottest mutex, and speaks of the whole program" {
	# A million acquisitions by 2 threads in 1 s of a 2 s run: 0.4 s held, 0.6 s waiting, 1 s else.
	jq -c 'if .real_ns then .real_ns = 2e9 | .wall_ns = 2e9 else . end | if .mutexes then .mutexes.hottest[0] += {acquisitions: 1e6, waited: 1e5, hold_ns: 4e8,
	    hold_error_ns: 0, wait_ns: 6e8, threads: 2, span_ns: 1e9, sites: []} else . end' "$ROOT/tests/data/version-2-exec.jsonl" >p.jsonl
	expect 0 lockbench run --from p.jsonl --locks futex "${QUICK[@]}" -o r.jsonl --format json
	holds 'map(select(.threads == 2) | [.lock, .hold_ns, .think_ns]) | unique == [["futex", 400, 1000], ["pthread-mutex", 400, 1000]]'
	has "$err" 'during 50% of the run'
	# Every sample is 1M ops/s, but 1.2M under futex; the program made 1M, or 9M.
	for case in '1e6:With futex, the whole program could run at about 1.09 times' '9e6:There is no forecast, because the benchmark'; do
		jq -c --argjson rate "${case%%:*}" 'if .from then .from.ops_per_sec = $rate | .machine.cpus = 2 elif .ops then .wall_ns = 1e9 | .lost_ns = 0 |
		    .ops = (if .lock == "futex" then 1200000 else 1000000 end) | .thread_ops = [.ops] + [range(1; .threads) | 0] else . end' r.jsonl >edited.jsonl
		has "$(lockbench show edited.jsonl)" "${case#*:}"
	done
	jq -c 'if .ops then .lost_ns = .thread_ns / 4 else . end' edited.jsonl >stalled.jsonl
	has "$(lockbench show stalled.jsonl)" 'no forecast for other locks, because stalls'
	expect 0 lockbench simulate --from p.jsonl --machine graviton2 --locks mcs --threads 8 --rounds 1
	# Two threads can make 2 in 1.4 us, which is 1.43 times as many, in half of the run: 1.18 times in all.
	has "$out" 'to 1.2 times its present lock'
	has "$out" 'divided among 8 threads, then with mcs'
	refuses 'takes no --hold' run --from p.jsonl --hold 1us
	refuses 'no profile of a real program' run --from "$SAMPLE"
	expect 2 lockbench run --from p.jsonl -o p.jsonl --force
	has "$err" 'is an input'
}

# mimicking FILTER: p.jsonl is a run of 1 s, whose hottest mutex jq sets.
mimicking() {
	jq -c "if .real_ns then .real_ns = 1e9 | .wall_ns = 1e9 else . end | if .mutexes then .mutexes.hottest[0] += {sites: []} + $1 else . end" \
		"$ROOT/tests/data/version-2-exec.jsonl" >p.jsonl
}

@test "--from counts the threads that were alive at once, and refuses what it can't mimic" {
	mimicking '{acquisitions: 1e6, threads: 40}'
	expect 0 lockbench run --from p.jsonl --dry-run
	has "$err" 'with 4 threads'
	expect 0 lockbench run --from "$ROOT/tests/data/version-1-exec.jsonl" --dry-run
	has "$err" 'with 2 threads'
	mimicking '{acquisitions: 1}'
	refuses 'too seldom to mimic: 1 time in 1s' run --from p.jsonl
	jq -c 'del(.program_threads)' "$ROOT/tests/data/version-1-exec.jsonl" >p.jsonl
	refuses 'how many threads' run --from p.jsonl
}

# forecast_with FILTER: leaves in $out what is said of SQLite's mimic, once jq has edited its origin.
forecast_with() {
	jq -c "if .from then .from += $1 else . end" "$ROOT/tests/data/sqlite-mimic.jsonl" >edited.jsonl
	expect 0 lockbench show edited.jsonl
}

@test "there is no forecast if wake-ups dominate" {
	mimicking '{acquisitions: 1e6}'
	jq -c 'if .mutexes then .conditions = {wakeups: 500000} else . end' p.jsonl >herd.jsonl
	expect 0 lockbench simulate --from herd.jsonl --machine graviton2 --locks mcs --threads 2 --rounds 1
	has "$out" 'There is no forecast'
	has "$out" '50 times for every 100 acquisitions'
	lacks "$out" 'present speed'
	forecast_with '{wakeup_share: 0.01}'
	has "$out" 'about 1.43 times'
}

# The server of flusher.jsonl holds log_mutex for 0.4 us 40,000 times, and sleeps 5 ms with it 110 times.
@test "a few long holds get advice, and no forecast" {
	profile=$ROOT/tests/data/flusher.jsonl
	expect 0 lockbench show "$profile"
	has "$out" "another mutex won't help much. Shorten the holds."
	has "$out" 'main 1.13s, log_flusher 1.12s, worker (4 threads) 765ms.'
	lacks "$out" 'with -g'
	lacks "$(lockbench show "$ROOT/results/epyc-zen3-kvm/programs/sqlite.jsonl")" 'Shorten the holds'
	has "$(lockbench show <(jq -c 'del(.. | .file?)' "$profile"))" 'build server with -g'
	# Here the long and the short holds are at one call site.
	jq -c 'if .mutexes then .mutexes.hottest[0].sites[0].acquisitions = 40110 else . end' "$profile" >one-site.jsonl
	for file in "$profile" one-site.jsonl; do
		expect 0 lockbench simulate --from "$file" --machine graviton2 --locks mcs --threads 5 --rounds 1
		has "$out" 'no forecast, because a few long holds at log_flusher (server.c:27)'
		lacks "$out" 'could run at'
		# Of 610 ms of CPU time, the holds took 140. The profile slowed the 40,110 turns 1.22 times.
		has "$err" '--think 9569ns'
	done
}

@test "a simulated forecast credits a lock neither with the machine nor with useless threads" {
	mimicking '{acquisitions: 1e5, threads: 4, wait_ns: 9e8, hold_ns: 5e8, span_ns: 1e9}'
	expect 0 lockbench simulate --from p.jsonl --machine graviton2 --locks mcs --threads 8,16 --rounds 1 -o s.jsonl
	# The program made 100k ops/s. Both locks make 150k at 4 threads, and so many at 8 and 16.
	for case in '150000, 151000:lacks' '300000, 301000:has'; do
		jq -c "if .from then .from.ops_per_sec = 1e5 elif .ops then .wall_ns = 1e9 | .cost_spread = 0 |
		    .ops = [150000, ${case%:*}][.threads / 8 | floor] | .thread_ops = [.ops] + [range(1; .threads) | 0] else . end" s.jsonl >edited.jsonl
		expect 0 lockbench show edited.jsonl
		has "$out" 'the whole program could run at about 1.00 times'
		"${case#*:}" "$out" 'divided among'
	done
	matches "$(tr -s '\n ' ' ' <<<"$out")" 'among 8 threads, then with [a-z-]+ it could run at about 2.00 times'
	jq -c 'if .from then .from.lock = "mine.h" else . end' s.jsonl >edited.jsonl
	has "$(lockbench show edited.jsonl)" "no figure for the program's own lock, mine.h"
}

@test "no forecast is above what the waits and the free CPUs allow" {
	forecast_with '{wait_share: 0.02}'
	has "$out" 'about 1.02 times its present speed. The forecast counts only'
	forecast_with '{busy_cpus: 1.8}'
	has "$out" 'about 1.11 times its present speed. The forecast counts only'
	# 4 threads on 2 CPUs wait for 1% of their time, and use half of the CPUs' time.
	mimicking '{acquisitions: 1e6, threads: 4, wait_ns: 4e7, hold_ns: 1e8, span_ns: 1e9}'
	jq -c 'if .exec then .exec.cpus = 2 elif .mutexes then .user_ns = 1e9 | .system_ns = 0 else . end' p.jsonl >idle.jsonl
	expect 0 lockbench simulate --from idle.jsonl --machine graviton2 --locks mcs --threads 4 --rounds 1 -o s.jsonl
	matches "$(tr -s '\n ' ' ' <<<"$out")" ' 1(.01)? times its present lock.s speed on that machine \(simulated\). The forecast counts only'
	same "$(jq -cs '.[0].from | [.wait_share, .busy_cpus]' s.jsonl)" '[0.01,1]'
}

@test "the gain from ending the waits is never called a limit" {
	# With these waits and CPUs, futex made SQLite 1.75 times as fast: its releases are cheaper.
	forecast_with '{wait_share: 0.26, busy_cpus: 1.59}'
	has "$out" 'about 1.26 times'
	has "$out" 'the real gain can be much larger'
	lacks "$out" 'at most'
	lacks "$out" 'the most'
}

@test "--from counts the threads that contend for the mutex, and not the idle ones" {
	needs_exec
	cat >idle.c <<'END'
#include <pthread.h>
#include <unistd.h>
static pthread_mutex_t hot = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t start;
static void *idle(void *unused) { pause(); return unused; }
static void *work(void *unused) {
	pthread_barrier_wait(&start);
	for (int i = 0; i < 10; i++) {
		pthread_mutex_lock(&hot);
		usleep(300);
		pthread_mutex_unlock(&hot);
		usleep(300);
	}
	return unused;
}
int main(void) {
	pthread_t threads[100];
	pthread_barrier_init(&start, NULL, 80);
	for (int i = 0; i < 100; i++) pthread_create(&threads[i], NULL, i < 80 ? work : idle, NULL);
	for (int i = 0; i < 80; i++) pthread_join(threads[i], NULL);
}
END
	${CC:-cc} -pthread -o idle idle.c
	expect 0 lockbench exec --once --profile -o p.jsonl -- ./idle
	expect 0 lockbench run --from p.jsonl --dry-run
	matches "$err" 'with (6[5-9]|7[0-9]|80) threads'
}

@test "--from takes no spinlock or condition variable for the hottest mutex" {
	mimicking '{acquisitions: 1e6, name: "true_mutex"}'
	jq -c 'if .mutexes then .mutexes.hottest |= [.[0] + ({access: ("spin", "cond"), name: "other"})] + . else . end' p.jsonl >rows.jsonl
	expect 0 lockbench run --from rows.jsonl --dry-run
	has "$err" 'from true_mutex:'
}

@test "a forecast has an interval, and counts only the CPUs that are free" {
	mimic=$ROOT/tests/data/sqlite-mimic.jsonl
	matches "$(lockbench show "$mimic" | tr -s '\n ' ' ')" 'about 1.43 times its present speed \(1\.[0-9]+ to 1\.[0-9]+ by noise alone\).*waits alone would give about 1.50'
	jq -c 'if .type == "run" then .machine.cpus = 1 else . end' "$mimic" >one.jsonl
	has "$(lockbench show one.jsonl | tr -s '\n ' ' ')" 'about 1.00 times its present speed. The forecast counts only'
}
