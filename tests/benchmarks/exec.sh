#!/usr/bin/env bash
# What exec adds to an uncontended lock and unlock, and what a profile costs a program.
set -eu
# shellcheck source=tests/benchmarks/common.bash
source "$(dirname "$0")/common.bash"

# figure LOCK FILTER: the median of 7 tries. jq's FILTER gets a plain run and a profiled one.
figure() {
	jq "$2" "$work/$1.json" | median
}

for lock in system ticket mcs anderson spin qspin hmcs parking futex; do
	header=${lock/system/ticket}
	$CC -O2 -D_GNU_SOURCE -pthread -Ibench -Ilocks -DLOCK_HEADER="\"$header.h\"" -DLOCK_SYMBOL="lb_$header" \
		-o "$work/pairs" "$(dirname "$0")/pairs.c"
	for _ in 1 2 3 4 5 6 7; do
		for profile in '' --profile; do
			lockbench exec --once --locks $lock $profile -- "$work/pairs" 2>/dev/null
		done | jq -cs .
	done >"$work/$lock.json"
	[ $lock = system ] || judge "$lock: ns more than inlined ($(figure $lock '.[0].inlined'))" "$(figure $lock '.[0] | .hooked - .inlined')" '. <= 5'
	judge "$lock: ns added by --profile" "$(figure $lock '(.[1] | .hooked - .libc) - (.[0] | .hooked - .libc)')" '. <= 15'
done
judge "ticket's time over glibc's ($(figure ticket '.[0].libc') ns)" "$(figure ticket '.[0] | .hooked / .libc')" '. < 1'
loading=$(lockbench exec --locks system,ticket --rounds 500 -o "$work/true.jsonl" --format json -- true 2>/dev/null |
	jq '.[1] | 1e3 * (.after - .before)')
judge 'ms that the library adds to a process (the report says 0.2)' "$loading" '. > 0.1 and . < 0.4'

# By each program's own clock, which leaves out the reading of the profile afterwards.
$CC -O2 -pthread -o "$work/sqlite_threads" "$(dirname "$0")/sqlite_threads.c" -lsqlite3
for program in "$work/sqlite_threads" 'kccachetest wicked -th 2 100000' \
	'sysbench threads --threads=2 --thread-locks=1 --thread-yields=1000 --events=300 --time=0 run' \
	"db_bench --db=$work/db --benchmarks=fillrandom --threads=4 --num=20000 --disable_wal --enable_pipelined_write=0"; do
	name=${program#"$work"/} figure='time: *([0-9.]+)'
	[ "${name%% *}" != db_bench ] || figure='([0-9.]+) micros/op'
	lockbench ab --commands --budget 40s --metric "$figure" --lower-is-better --format json --force -o "$work/cost.jsonl" \
		"$program" "lockbench exec --once --force --stacks '$work/stacks' -- $program" 2>/dev/null >"$work/cost.json"
	judge "${name%% *}: % slower with --stacks ($(jq -r '.[0] | "\(.ci_low_pct | round)..\(.ci_high_pct | round)"' "$work/cost.json"))" \
		"$(jq '.[0].change_pct' "$work/cost.json")" '. <= 10'
done

# peak_mib COUNT: the most memory of any process, in a profile of so many mutexes.
peak_mib() {
	env time -f %M lockbench exec --once --profile -- "$work/mutexes" "$1" 2>&1 | tail -n 1 | jq '. / 1024'
}
$CC -O2 -pthread -o "$work/mutexes" -include pthread.h -include stdlib.h -x c - <<'END'
int main(int argc, char **argv) {
	pthread_mutex_t *all = calloc(atoi(argv[1]), sizeof(*all));
	for (int i = atoi(argv[1]); i-- > 0;) { pthread_mutex_lock(all + i); pthread_mutex_unlock(all + i); }
}
END
judge 'MiB at a million mutexes, of which 38 are the mutexes' "$(peak_mib 1000000)" '. <= 160'
finish
