#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

SAVED=$ROOT/tests/data/version-2.jsonl

no_tsan() {
	[[ ${SANITIZE:-} != *thread* ]] || skip 'these readers race'
}

@test "the share of reads is the one asked for, with every kind of lock, workload and linkage" {
	no_tsan
	expect 0 lockbench run --locks futex,rw-spin,seqlock --workloads counter,table --reads 0,95,100 --lines 3 --linkage inline,call \
		--threads 2 --oversubscribe --rounds 1 --window 1ms --duration 2ms -o r.jsonl --format json
	holds '(map([.lock, .workload, .read_pct, .params]) | unique | length == 36) and all(.status == "ok")'
	holds 'map(select(.read_pct > 0)) | all((.reads_per_sec + .writes_per_sec) / .ops_per_sec - 1 | fabs < 1e-3)'
	samples_of r.jsonl
	holds 'map(select(.read_pct > 0)) | all(.reads - .ops * .read_pct / 100 | fabs <= 2)'
	holds 'map(select(.read_pct > 0)) | all((.shares_reads == true) == (.lock != "futex"))'
}

@test "with --writers, just so many threads write" {
	expect 0 lockbench run --locks rw-futex --writers 1 --threads 3 --oversubscribe --rounds 1 -o r.jsonl
	samples_of r.jsonl
	holds 'all(.ops - .reads == .thread_ops[0])'
}

@test "only a run with readers is version 2" {
	expect 0 lockbench run --locks rw-spin --reads 0 --threads 1 "${QUICK[@]}" -o none.jsonl
	expect 0 lockbench run --locks rw-spin --reads 0,1 --threads 1 "${QUICK[@]}" -o some.jsonl
	same "$(jq -r 'select(.type == "run").version' none.jsonl some.jsonl | xargs)" '1 2'
}

@test "a mix that makes no sense is refused" {
	refuses '101 is out of range' run --reads 101
	refuses 'give a percentage, such as 90' run --reads 0.9
	refuses 'give only one' run --reads 50 --writers 1
	refuses 'it is for counter and table' run --reads 50 --workloads empty
}

@test "a saved run says from what share each lock wins, and draws both ways" {
	expect 0 lockbench show "$SAVED"
	has "$(tr -s '\n ' ' ' <<<"$out")" 'rw-spin is clearly faster at 100% reads (1.35x futex, 1.09-1.67); seqlock is clearly faster at 100% reads (2.23x futex'
	expect 0 lockbench compare "$SAVED" "$SAVED" --format json
	holds 'map(.read_pct) | unique == [0, 50, 100]'
	expect 0 lockbench plot "$SAVED" --x reads -o by-share.svg
	has "$(cat by-share.svg)" 'reads (%)'
	expect 0 lockbench run --locks futex,rw-spin --reads 0,50,100 --threads 1,2 --oversubscribe --rounds 1 -o r.jsonl --plot
	has "$(cat r.svg)" 'reads (%)'
	has "$(cat r.threads.svg)" '>threads<'
	same "$(grep -c 'alt="Plot of ops"' r.html)" 2
}

@test "on the model, readers scale, a seqlock retries, and a starved side is named" {
	expect 0 lockbench simulate --machine graviton2 --locks rw-big-reader,mcs --reads 100 --hold 200ns --threads 1,8 --rounds 1 --format json
	holds 'group_by(.lock) | map(.[1].ops_per_sec / .[0].ops_per_sec) | .[0] < 1 and .[1] > 7.9'
	expect 0 lockbench simulate --machine graviton2 --locks seqlock,rw-phase-fair --writers 1 --hold 1us --think 200ns --threads 4 --rounds 1 -o s.jsonl
	has "$out" 'Beware of seqlock'
	lacks "$out" 'Beware of rw-phase-fair'
	expect 0 lockbench show s.jsonl --format json
	holds '.[0].drawback == "starves readers" and .[1].drawback == null'
	samples_of s.jsonl
	holds 'map(.retries > 0) == map(.lock == "seqlock")'
}

@test "starvation is named in a comparison with no verdict, and in a figure" {
	expect 0 lockbench simulate --machine graviton2 --locks seqlock --writers 1 --hold 1us --think 200ns --threads 1,4 --rounds 1 -o s.jsonl --format json
	holds '.[1].retries_per_read > 1'
	has "$err" 'have no readers'
	expect 0 lockbench compare s.jsonl s.jsonl --format json
	holds '.[1] | .verdict == "inconclusive" and .drawback == "starves readers" and .writes_change_pct == 0'
	expect 0 lockbench plot s.jsonl --metric writes -o writes.svg
	has "$(cat writes.svg)" 'readers can starve under seqlock'
}

@test "a profile's bound counts the waits of both sides" {
	expect 0 lockbench simulate --machine graviton2 --locks spin --reads 50 --hold 200ns --think 100ns --threads 2 --rounds 1 --profile -o s.jsonl
	has "$(tr -s '\n ' ' ' <<<"$out")" 'the bottleneck is the lock.'
	expect 0 lockbench show s.jsonl --profile --format json
	holds 'map(select(.most_gain)) | length == 2 and (1 / (1 - (map(.wait_share) | add)) - 1 - .[0].most_gain | fabs < 1e-3)'
}

@test "one round shows no lock clearly faster, nor slower" {
	expect 0 lockbench run --locks futex,seqlock --reads 100 --threads 2 --oversubscribe --rounds 1 -o r.jsonl
	expect 0 lockbench show <(jq -c 'del(.lost_ns, .worst_lost_ns)' r.jsonl)
	matches "$(tr -s '\n ' ' ' <<<"$out")" 'at 100% reads, seqlock may be .* but that is not certain|seqlock collapsed at'
	lacks "$out" clearly
}

@test "the text is no surer than the table that a lock is slower than a mutex" {
	expect 0 lockbench run --locks futex,rw-spin --reads 90 --threads 2 --oversubscribe --rounds 1 -o r.jsonl
	# rw-spin's loss passes a test of 1 lock at 95%, but not the table's tests of 6 pairs.
	jq -cs '(.[0] | .rounds = 4 | .locks = ["futex", "rw-spin", "mcs", "clh"]),
	    (first(.[] | select(.type == "sample")) as $sample | range(4) as $round
	    | ({futex: 1000, "rw-spin": [860, 940, 860, 940][$round], mcs: 500, clh: 500} | to_entries[]) as $lock
	    | $sample | {type, workload, hold_ns, think_ns, lines, read_pct, threads, cpus, pinned, code_offset, status: "ok", block: 0, $round,
	        lock: $lock.key, shares_reads: ($lock.key == "rw-spin"), wall_ns: 1e6, ops: (2 * $lock.value),
	        reads: $lock.value, thread_ops: [$lock.value, $lock.value]}),
	    (last | .samples = 16)' r.jsonl >close.jsonl
	expect 0 lockbench show close.jsonl
	matches "$out" 'rw-spin .* unclear'
	has "$(tr -s '\n ' ' ' <<<"$out")" 'rw-spin may be 0.90 times as fast as futex, but that is not certain'
}

@test "a reader that gets in beside a writer is a failure, and no figure" {
	edit careless.h 's/LB_RW_SPIN_READER, LB_ACQUIRE) & LB_RW_SPIN_WRITER/LB_RW_SPIN_READER, LB_ACQUIRE) \& 0/' rw_spin
	edit credulous.h 's/LB_RELAXED) != began;/LB_RELAXED) == 1;/' seqlock
	expect 1 lockbench simulate --machine graviton2 --locks careless.h,credulous.h,rw-spin --reads 50 --hold 200ns --threads 4 --rounds 1 --format json
	holds 'map(.status) == ["failed", "failed", "ok"] and .[0].ops_per_sec == null'
}

@test "instruments and ab tell the sides apart" {
	expect 0 lockbench run --locks rw-futex --reads 50 --threads 2 --oversubscribe --latency --profile --witness "${QUICK[@]}"
	for part in 'lock for writes' 'lock for reads' 'rw-futex, writes' 'rw-futex, reads'; do
		has "$out" "$part"
	done
	has "$err" 'the witness found no fault'
	expect 0 lockbench ab futex rw-spin --reads 50,100 --threads 1 "${QUICK[@]}" --format json
	holds 'map(.read_pct) == [50, 100]'
}

@test "a C++ type reads by lock_shared if it has one" {
	printf '#include <shared_mutex>\nusing lb_lock = std::shared_mutex;\n' >shared.hpp
	expect 0 lockbench run --locks "shared.hpp,$ROOT/examples/std_mutex.hpp" --reads 50 --threads 1 "${QUICK[@]}" -o r.jsonl
	samples_of r.jsonl
	holds 'all(.reads > 0 and (.shares_reads == true) == (.lock == "shared.hpp"))'
}

# fails LOCK TEXT [OPTION...]: on a busy machine, threads may need longer to meet, and the order checker to search.
fails() {
	local duration failures
	for duration in 20ms 200ms; do
		expect 1 lockbench check "$1" "${@:3}" --duration $duration --format json || continue
		failures=$(jq -r '.[] | select(.status == "failed") | "\(.check): \(.detail)"' <<<"$out")
		! contains "$failures" "$2" || break
	done
	has "$failures" "$2"
}

@test "check finds each fault of a reader-writer lock" {
	no_tsan
	edit careless.h 's/LB_RW_SPIN_READER, LB_ACQUIRE) & LB_RW_SPIN_WRITER/LB_RW_SPIN_READER, LB_ACQUIRE) \& 0/' rw_spin
	fails careless.h 'in beside a '
	fails careless.h 'in beside a ' --cpus "$(first_cpu)"
	edit impatient.h 's/LB_ACQUIRE)) != LB_RW_SPIN_WRITER/LB_ACQUIRE)) == 0/' rw_spin
	fails impatient.h 'in beside a ' --cpus "$(first_cpu)"
	edit credulous.h 's/LB_RELAXED) != began;/LB_RELAXED) == 1;/' seqlock
	fails credulous.h 'accepted a torn read'
	printf '%s\n' '#include "futex.h"' '#define LB_FUTEX_HAS_READ 1' '#define lb_futex_read_acquire lb_futex_acquire' \
		'#define lb_futex_read_release lb_futex_release' >alone.h
	fails alone.h 'readers overlap: kept a second reader out'
	edit forgetful.h 's/lb_wake_one(&lock->word);/(void)0;/' rw_futex
	fails forgetful.h hung
}

@test "check finds a reader's weak order, and a missing fence" {
	needs_order_checker
	edit early.h 's/-LB_RW_SPIN_READER, LB_RELEASE/-LB_RW_SPIN_READER, LB_RELAXED/' rw_spin
	fails early.h "memory order: let a reader see the next writer's writes. Too weak: the add at early.h:"
	edit unfenced.h '/lb_fence(LB_ACQUIRE)/d' seqlock
	fails unfenced.h 'memory order: accepted a torn read'
}
