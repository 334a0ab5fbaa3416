#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
# How a scorecard is planned and measured. answers.bats tests what is made of it.
load ../support/common

BRIEF=(--scorecard --workloads counter --threads 1 --duration 1ms)

# Leaves the scorecard's cells in $out.
plan() {
	expect 0 lockbench run --dry-run --scorecard --locks futex --workloads fstat --format json "$@"
	out=$(jq -c 'map(select(.condition))' <<<"$out")
}

# mutex_with FILE INIT HELD: a lock that runs C's INIT as it is set up, and HELD once it is acquired.
mutex_with() {
	cat >"$1.h" <<END
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#define LB_$(tr '[:lower:]' '[:upper:]' <<<"$1")_TRAITS LB_SLEEPS
struct lb_$1 { pthread_mutex_t mutex; unsigned threads; };
struct lb_$1_ctx { char unused; };
static inline int lb_$1_init(struct lb_$1 *lock, unsigned threads)
{ $2; lock->threads = threads; return pthread_mutex_init(&lock->mutex, NULL); }
static inline void lb_$1_destroy(struct lb_$1 *lock) { pthread_mutex_destroy(&lock->mutex); }
static inline void lb_$1_acquire(struct lb_$1 *lock, struct lb_$1_ctx *ctx) { pthread_mutex_lock(&lock->mutex); $3; }
static inline void lb_$1_release(struct lb_$1 *lock, struct lb_$1_ctx *ctx) { pthread_mutex_unlock(&lock->mutex); }
END
}

@test "each condition has threads that suit the machine" {
	for case in 'core:2 pu:1=1,2,16,2,2,2,2' 'core:4 pu:2=1,8,64,8,4,8,8' 'pack:2 core:96 pu:2=1,384,768,384,4,8,8'; do
		plan --topology "${case%=*}"
		holds 'map(.condition) == ["uncontended", "contended", "oversubscribed", "stalled", "hog", "wakeups", "tail"]'
		holds "map(.threads) == [${case#*=}]"
	done
	holds '.[-1] | .rate * .hold_ns / 1e9 == 0.5'
	plan --topology 'core:8 pu:1' --cpus 5,2
	holds 'all(.cpus | test("^5( 2( 5 2)*)?$")) and .[2].threads == 16'
}

@test "the sweep's own settings don't change the conditions" {
	plan --topology 'core:4 pu:1'
	local usual=$out
	plan --topology 'core:4 pu:1' --threads 3,9 --oversubscribe --hold 7us --think 1us --witness
	alike "$out" "$usual"
}

@test "on one CPU, the plan names the conditions that it leaves out" {
	plan --topology 'core:1 pu:1'
	holds 'map([.condition, .threads]) == [["uncontended", 1], ["oversubscribed", 8]]'
	expect 0 lockbench run --dry-run --scorecard --locks futex --topology 'core:1 pu:1'
	has "$out" 'leaves out contended, stalled, hog, wakeups and tail'
}

@test "make bench is planned at under 10 minutes on 384 CPUs" {
	expect 0 lockbench run --dry-run --scorecard --locks ticket,mcs,anderson,spin,pthread-mutex,futex --format json \
		--topology 'pack:2 core:96 pu:2'
	holds 'any(.condition == "tail") and (map(.seconds) | add < 600)'
}

@test "only run takes --scorecard, and it needs a real lock" {
	refuses --scorecard simulate --machine graviton2 --scorecard
	refuses --scorecard ab ticket mcs --scorecard
	refuses 'needs a real lock' run --locks none "${BRIEF[@]}"
}

@test "every lock is sampled in every condition, after the sweep and in the same file" {
	needs_two_cpus
	expect 0 lockbench run --locks futex,spin,none --cpus "$(first_cpu),$(last_cpu)" "${BRIEF[@]}" --rounds 2 -o r.jsonl
	out=$(jq -cs . r.jsonl)
	holds '.[0] | .version == 3 and (.scorecard | length == 7)'
	holds '.[1:-1] | all((.may_sleep == true) == (.lock == "futex"))'
	holds '.[0].scorecard | map(select(.is_in_sweep).condition) == ["uncontended"]'
	holds '(.[1:7] | all(.threads == 1)) and (.[7:-1] | all(.threads > 1 and .status == "ok"))'
	holds 'def group: [.workload, .threads, .hold_ns, .rate, .stall_ns];
	    . as $file | .[0].scorecard[1:] | all(group as $group | $file[1:] | map(select(group == $group) | [.lock, .round]) |
	        unique == [["futex", 0], ["futex", 1], ["spin", 0], ["spin", 1]])'
	holds 'map(select(.instrument == "latency" and .rate == null).workload) | unique == ["hog"]'
	expect 0 lockbench show r.jsonl --format json
	holds 'map([.workload, .threads, .hold_ns]) | unique == [["counter", 1, 0]]'
	# On a busy machine, the tail condition may have no scores. answers.bats tests that.
	without_lost_time r.jsonl >undisturbed.jsonl
	expect 0 lockbench show undisturbed.jsonl --scorecard --format json
	holds 'length == 14 and all(.score > 0)'
}

@test "a lock that collapses is no longer sampled, and is no failure" {
	mutex_with slow '' 'if (lock->threads > 1) usleep(5000)'
	expect 0 lockbench run --locks futex,./slow.h --cpus "$(first_cpu)" "${BRIEF[@]}" --rounds 8 -o r.jsonl
	samples_of r.jsonl
	holds 'all(.status == "ok")'
	holds 'map(select(.threads == 8 and .lock == "futex")) | length == 8'
	holds 'map(select(.threads == 8 and .lock != "futex")) | length >= 3 and length < 8'
}

@test "a lock that refuses so many threads is left out of that condition, by name" {
	mutex_with few 'if (threads > 4) return EINVAL' ''
	expect 0 lockbench run --locks futex,./few.h --cpus "$(first_cpu)" "${BRIEF[@]}" --rounds 1 -o r.jsonl
	has "$out" 'Left out of oversubscribed, as 8 threads are too many: ./few.h'
	has "$out" 'contended, stalled, hog, wakeups and tail.'
	out=$(jq -cs . r.jsonl)
	holds '.[0].scorecard | map(.left_out) == [null, ["./few.h"]]'
	holds 'map(select(.threads == 8).lock) == ["futex"]'
}

@test "a lock that fails in the sweep or in the scorecard has failed in both" {
	mutex_with late '' 'if (lock->threads > 1) abort()'
	mutex_with early '' 'abort()'
	expect 1 lockbench run --locks futex,./late.h,./early.h --cpus "$(first_cpu)" "${BRIEF[@]}" --rounds 1 -o r.jsonl
	samples_of r.jsonl
	holds 'map(select(.status == "failed") | [.lock, .threads]) | sort ==
	    [["./early.h", 1], ["./early.h", 8], ["./late.h", 1], ["./late.h", 8]]'
}

@test "a lock's failure in the scorecard spares a workload that makes no lock" {
	mutex_with late '' 'if (lock->threads > 1) abort()'
	cat >idle.h <<'END'
struct workload { char unused; };
struct workload_thread { char unused; };
static void workload_init(struct workload *workload, struct work_setup *setup) {}
static void workload_thread_init(struct workload_thread *thread, const struct workload *workload, struct work_setup *setup) {}
static inline bool workload_step(struct workload_thread *thread, struct turn *turn) { return false; }
END
	expect 1 lockbench run --locks ./late.h --workloads ./idle.h --cpus "$(first_cpu)" --scorecard --duration 1ms --rounds 1 \
		-o r.jsonl
	samples_of r.jsonl
	holds 'map(select(.workload == "./idle.h") | [.lock, .status]) == [["none", "ok"]]'
}
