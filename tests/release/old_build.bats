#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
# This program and release 0.2.0, built from its commit, work with each other.
load ../support/common
load tables

RELEASE=63474dd6785449b38d86d1401c371c4a7e94f8d1
NEW=$BUILD/lockbench
OLD=$BATS_FILE_TMPDIR/build/lockbench

has_release() {
	git -C "$ROOT" cat-file -e "$RELEASE^{commit}" 2>/dev/null
}

# Two locks, two workloads and no exec keep it short. It has all its code offsets, as a user's has.
setup_file() {
	has_release || return 0
	cd "$BATS_FILE_TMPDIR" || return
	git -C "$ROOT" archive -o "$PWD/source.tar" $RELEASE GNUmakefile mk bench locks plot
	tar -xf source.tar
	echo $RELEASE >COMMIT
	make -s -j2 BUILD=build CFLAGS=-Og CPPFLAGS= SANITIZE= LTO= STATIC= LIBDW= CAN_PRELOAD= ADAPTERS= \
		LOCK_HEADERS='locks/ticket.h locks/spin.h' WORKLOAD_HEADERS='bench/workloads/counter.h bench/workloads/build.h'
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	has_release || skip "release 0.2.0's commit isn't in this clone"
}

# judges DRIVER BEFORE AFTER OLD_SIDE
judges() {
	expect 0 "$1" ab "$2" "$3" --locks ticket,spin --workloads counter,build --lines 2 --hold 100ns --think 200ns \
		--page-lock ticket --param faults=2,compute=1us --linkage inline,call --threads 1,2 --oversubscribe \
		"${QUICK[@]}" --seed 1 -o r.jsonl --force --format json
	# The rows for 2 threads depend on the latency regimes that the run meets.
	holds 'map(select(.threads == 1)) | length == 8 and all(.before > 0 and .after > 0 and .verdict != "missing")'
	samples_of r.jsonl
	holds 'all(.status == "ok") and (group_by([.side, .lock, .workload, .linkage, .threads]) | length == 32)'
	holds 'group_by(.side) | length == 2 and all(any(.hold_achieved_ns > 0) and any(.think_achieved_ns > 0))'
	out=$(head -n 1 r.jsonl)
	holds ".ab | .$4.build.commit == \"$RELEASE\" and .before.build != .after.build"

	# Each side gets its settings: a job takes the page lock twice for each fault.
	expect 0 "$1" ab "$2" "$3" --locks ticket --workloads build --param faults=3,syscalls=1,sleeping=0 --threads 1 \
		--profile --latency --witness "${QUICK[@]}" -o r.jsonl --force
	expect 0 "$1" show r.jsonl --profile --format json
	holds 'group_by(.side) | length == 2 and all(.[0].acquisitions > 0 and .[1].acquisitions == 6 * .[0].acquisitions)'
	expect 0 "$1" show r.jsonl --latency --format json
	holds 'map(select(.waits > 0).side) == ["before", "after"]'
}

# opens_alike [OPTION...]: 0.2.0 finds in r.jsonl the figures that this program does.
opens_alike() {
	expect 0 "$OLD" show r.jsonl --format csv "$@"
	echo "$out" >old.csv
	# A winner may happen to use more CPU, which is a drawback that 0.2.0 doesn't know.
	FREE_COLUMN=drawback prints_table old.csv 0 show r.jsonl "$@"
}

@test "ab judges 0.2.0 against this program, in both orders" {
	judges "$NEW" "$OLD" "$NEW" before
	judges "$NEW" "$NEW" "$OLD" after
}

@test "so does 0.2.0's ab" {
	judges "$OLD" "$OLD" "$NEW" before
	judges "$OLD" "$NEW" "$OLD" after
}

@test "the other program takes its side's samples itself" {
	printf '#!/bin/sh\necho >>started\nexec "$OTHER" "$@"\n' >other
	chmod +x other
	OTHER=$OLD expect 0 "$NEW" ab ./other "$NEW" --locks ticket --workloads counter --threads 1 --rounds 5 --duration 1ms
	[ "$(wc -l <started)" -gt 5 ]
	rm started
	OTHER=$NEW expect 0 "$OLD" ab ./other "$OLD" --locks ticket --workloads counter --threads 1 --rounds 5 --duration 1ms
	[ "$(wc -l <started)" -gt 5 ]
	refuses "unknown lock 'mcs'" ab "$OLD" "$NEW" --locks mcs
}

@test "0.2.0 finds the same figures in the files of run, ab and simulate" {
	# Unlike 0.2.0's, a simulated band ends at the highest rate that the hold allows. A 2 ns hold keeps that limit out of reach.
	for command in 'run --locks ticket,mcs --linkage inline,call --oversubscribe --hold 100ns' \
		'ab ticket mcs --oversubscribe --hold 100ns' 'simulate --machine graviton2 --locks ticket,mcs --hold 2ns'; do
		# shellcheck disable=SC2086
		expect 0 lockbench $command --workloads counter,build --lines 2 --page-lock ticket \
			--param faults=2,compute=1us --threads 1,2 --rounds 3 --duration 1ms --seed 1 --label 'a b' --profile --latency \
			-o r.jsonl --force
		# The rule for stalls has been corrected since 0.2.0, so the samples must have none.
		without_lost_time r.jsonl >calm.jsonl
		mv calm.jsonl r.jsonl
		opens_alike
		opens_alike --profile
		opens_alike --latency
		[[ $command == ab* ]] || opens_alike --stats
	done
}

@test "0.2.0 finds the same figures in the files of exec" {
	needs_exec
	build_programs
	expect 0 lockbench exec --locks system,futex --rounds 2 -o r.jsonl -- "$PROGRAMS/habits" hot
	opens_alike
}
