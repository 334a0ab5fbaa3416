#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
# What release 0.1.0 gave its users. Later ones may add to it, but not take away.
load ../support/common
load ../release/tables

FROZEN=$ROOT/tests/data/0.1.0
FROZEN_WORK=(--lines 3 --param 'words=5,share=0.5' --hold 50ns)

# columns_of TABLE
columns_of() {
	head -n 1 "$FROZEN/tables/$1.csv"
}

# has_columns NAMES COMMAND ARGUMENT...
has_columns() {
	expect 0 lockbench "$2" --format csv "${@:3}"
	in_order "$1" "${out%%$'\n'*}"
	expect 0 lockbench "$2" --format json "${@:3}"
	in_order "$1" "$(jq -r '.[0] | keys_unsorted[]' <<<"$out")"
}

# lists KIND NAME...
lists() {
	expect 0 lockbench list "$1" --format json
	holds "(\"${*:2}\" | split(\" \")) - map(.name) == []"
}

# Prints the name and optional parts of each adapter whose lock this system has.
adapters_here() {
	local name header parts
	while read -r name header parts; do
		if ${CC:-cc} -E -include "$header" -x c /dev/null >/dev/null 2>&1; then
			echo "$name $parts"
		fi
	done <"$FROZEN/adapters.txt"
}

# shows TABLE [OPTION]: of the results file that the table is named after.
shows() {
	prints_table "$FROZEN/tables/$1.csv" 0 show "$FROZEN/${1%.*}.jsonl" "${@:2}"
}

# draws TABLE METRIC FILTER: the plot's script has each run of numbers that FILTER takes from a row.
draws() {
	local plot=(lockbench plot "$FROZEN/${1%.*}.jsonl" --metric "$2" --force)
	expect 0 "${plot[@]}" -o p.svg
	has "$(cat p.svg)" '</svg>'
	expect 0 "${plot[@]}" -o p.gp
	# The script gives some figures to 6 digits only.
	out=$(jq -cn --rawfile table "$FROZEN/tables/$1.csv" --rawfile script p.gp "$TABLES_JQ"'
	    [$script | split("\n")[] | scan("(?<![\\w\\[.])-?[0-9][0-9.]*(?:e[-+][0-9]+)?") | tonumber?] as $drawn |
	    $table | csv_rows | map('"$3"' | select(all(. != null)) | . as $run | {figures: ., drawn:
	        any(range($drawn | length); [$run, $drawn[.:. + ($run | length)]] | transpose |
	            all(.[1] as $found | .[0] | near($found; 1e-5)))})')
	holds 'all(.drawn)'
}

@test "0.1.0's commands take its options, and their help names them" {
	expect 0 lockbench --version
	matches "$out" '^lockbench [0-9]+[.][0-9]+[.][0-9]+'
	expect 0 lockbench -h
	commands=$out
	while read -r command options; do
		has "$commands" $'\n'"  $command "
		# shellcheck disable=SC2086
		expect 0 lockbench "$command" $options --help
		for option in $options; do
			matches "$out" " ${option%%=*}[^a-z-]"
		done
		if contains "$options" --output; then
			expect 0 lockbench "$command" -o r -h
		fi
		# Or --help could have hidden a refusal.
		expect 2 lockbench "$command" --no-such-option --help
	done <"$FROZEN/options.txt"
	same "$(ls)" ''
}

@test "0.1.0's locks, workloads, settings and machines keep their names" {
	lists locks "$(cut -d ' ' -f 1 "$FROZEN/locks.txt" | xargs)"
	lists machines altra epyc-7601 graviton2 i9-12900k xeon-8275cl
	lists workloads build counter empty fstat table
	in_order 'compute=20us syscalls=4 syscall=500ns nested=0.25 sleeping=0.05 sleep=5us faults=16 cache=0 page=4096
	    buckets=1024 zipf=0' "$(jq -r '.[].params' <<<"$out")"
}

@test "0.1.0's adapters are there, where the system has their locks" {
	needs_plain_build
	lists locks "$(adapters_here | cut -d ' ' -f 1 | xargs)"
	holds 'any(.name == "pthread-mutex")'
}

@test "0.1.0's values mean the same" {
	for placement in cores compact spread none; do
		expect 0 lockbench run --dry-run --topology 'core:4 pu:1' --placement $placement --locks tas --threads 1-2,max \
			--hold 0,2us --think 1ms --lines 2 --linkage inline,call --format json
		holds '[map(.threads), map(.hold_ns), map(.think_ns), map(.lines), map(.params) | unique] ==
		    [[1, 2, 4], [0, 2000], [1000000], [2], [null, "linkage=call"]]'
	done
}

@test "0.1.0's columns are in the tables that describe" {
	has_columns name,kind,bytes,cpus,traits,description,params list
	has_columns lock,check,threads,status,acquisitions,detail check futex --duration 1ms
	for command in run 'ab tas mcs' 'simulate --machine altra --threads 2'; do
		# shellcheck disable=SC2086
		has_columns lock,workload,threads,hold_ns,think_ns,lines,params,side,cpus,seconds $command --dry-run
	done
	has_columns name,value machine
	in_order 'host arch cpu packages numa_nodes cores cpus allowed_cpus core_kinds topology can_pin missing page_size os
	    governor boost virtualisation emulated cpu_quota load_average version commit compiler flags lto atomics
	    spin_hint cache_line target static' "$(jq -r '.[].name' <<<"$out")"
}

@test "0.1.0's columns are in the tables that measure" {
	cell=(--workloads counter --threads 1 --rounds 2 --duration 1ms)
	for command in run 'simulate --machine altra'; do
		read -ra sweep <<<"$command --locks mcs ${cell[*]}"
		has_columns "$(columns_of simulate)" "${sweep[@]}"
		has_columns "$(columns_of run)" "${sweep[@]}" --stats
		has_columns "$(columns_of simulate.profile)" "${sweep[@]}" --profile
		has_columns "$(columns_of simulate.latency)" "${sweep[@]}" --latency
	done
	has_columns "$(columns_of ab)" ab tas mcs "${cell[@]}"
	has_columns "$(columns_of compare)" compare "$ROOT"/tests/data/imports/{ksh,bash}.txt
}

@test "0.1.0's columns are in the tables of exec" {
	needs_exec
	has_columns "$(columns_of exec)" exec --locks system,mcs --rounds 1 -- true
	echo 'pthread_mutex_t m; int main(void) { return pthread_mutex_lock(&m); }' |
		${CC:-cc} -include pthread.h -pthread -o locker -x c -
	has_columns "$(columns_of exec-profile.profile)" exec --profile -- ./locker
}

@test "0.1.0's exit codes mean the same" {
	expect 0 lockbench show "$FROZEN/ab.jsonl"
	expect 1 lockbench show "$FROZEN/ab.jsonl" --fail-if-slower 50%
	expect 1 lockbench show "$FROZEN/run-failed.jsonl"
	expect 1 lockbench run --locks "$FAULTY/crashing.h" --workloads empty --threads 1 "${QUICK[@]}"
	expect 2 lockbench no-such-command
	expect 2 lockbench run --threads 0
	expect 2 lockbench show "$FROZEN/locks.txt"
	expect 3 lockbench run -o absent/r.jsonl
	expect 3 env PATH=/nowhere "$BUILD/lockbench" plot "$FROZEN/run.jsonl" -o p.svg
	lockbench run --threads 1 -o r.jsonl 3>&- &
	eventually grep -qs '"sample"' r.jsonl
	kill -TERM $!
	expect 143 wait $!
}

@test "0.1.0's results show the same figures" {
	shows run --stats
	for file in run-explained ab simulate exec exec-profile; do
		shows $file
	done
	for file in run-explained simulate exec-profile; do
		shows $file.profile --profile
	done
	for file in run-explained simulate; do
		shows $file.latency --latency
	done
	prints_table "$FROZEN/tables/run-failed.csv" 1 show "$FROZEN/run-failed.jsonl"
}

@test "0.1.0's results compare the same" {
	prints_table "$FROZEN/tables/compare.csv" 0 compare "$FROZEN"/{run,run-again}.jsonl
	for file in run-explained simulate; do
		cp "$FROZEN/$file.jsonl" copy.jsonl
		prints_table "$FROZEN/tables/compare-$file.csv" 0 compare "$FROZEN/$file.jsonl" copy.jsonl
	done
	for file in ab exec; do
		expect 2 lockbench compare "$FROZEN"/{run,$file}.jsonl
	done
}

@test "0.1.0's results plot the same figures" {
	for table in run run-explained simulate; do
		draws $table ops '[.threads, .ops_per_sec, .ci_low, .ci_high]'
	done
	for table in ab exec exec-profile; do
		draws $table ops '[.change_pct, .ci_low_pct, .ci_high_pct]'
	done
	for file in run-explained simulate; do
		draws $file.profile profile '[.wait_share], [.hold_share]'
		draws $file.latency latency '[.threads, .p99_ns]'
		draws $file.latency percentiles '[2, .p99_ns]'
	done
	draws run-explained fairness '[.threads, .fairness]'
	draws simulate transfers '[.threads, .lock_transfers + .data_transfers]'
	draws run cpu '[.threads, (.user_s + .system_s) / .real_s / .ops_per_sec * 1e9]'
}

@test "0.1.0's results give people the same figures, in reports, text and Markdown" {
	while read -r file figures; do
		expect 0 lockbench report "$FROZEN/$file.jsonl" -o "$file.html"
		in_order "$figures" "$(grep '<td' "$file.html" | sed 's/<[^>]*>/ /g')"
		has "$(cat "$file.html")" '<img'
		status=0
		[ "$file" != run-failed ] || status=1
		for format in text markdown; do
			expect $status lockbench show "$FROZEN/$file.jsonl" --format $format
			in_order "$figures" "$out"
		done
	done <"$FROZEN/report.txt"
}

@test "a lock and a workload written for 0.1.0 run, together and with shipped ones" {
	expect 0 lockbench run --locks "$FROZEN/frozen_lock.h,mcs" --workloads "$FROZEN/frozen_work.h" "${FROZEN_WORK[@]}" \
		--page-lock futex --threads 1,2 --oversubscribe --witness --profile "${QUICK[@]}" -o r.jsonl --format json
	holds 'map(.part) | unique == ["outer", "outside locks", "pages", "placed"]'
	expect 0 lockbench show r.jsonl --format json
	holds 'map(select(.threads == 1)) | length == 2 and all(.ops_per_sec > 0 and .handoffs == 0)'
	samples_of r.jsonl
	holds 'all(.status == "ok") and (group_by([.lock, .threads]) | length == 4)'
	expect 0 lockbench run --locks "$FROZEN/frozen_lock.h" --workloads counter --linkage inline,call --threads 1 \
		"${QUICK[@]}" --format json
	holds 'length == 2 and all(.status == "ok" and .ops_per_sec > 0)'
	expect 0 lockbench check "$FROZEN/frozen_lock.h" --duration 2ms --format json
	holds 'any(.check == "try_acquire" and .status == "ok")'
}

@test "a lock and a workload written for 0.1.0 are simulated, unless the workload declines" {
	model=(simulate --machine graviton2 --threads 4 --rounds 1 --duration 50us "${FROZEN_WORK[@]}")
	expect 0 lockbench "${model[@]}" --locks "$FROZEN/frozen_lock.h" --workloads "$FROZEN/frozen_work.h" --format json
	holds 'all(.status == "ok" and .lock_transfers > 0 and .data_transfers > 0)'
	{ echo '#define FROZEN_LONG_AND_REAL'; cat "$FROZEN/frozen_work.h"; } >long.h
	refuses 'it is frozen' "${model[@]}" --locks mcs --workloads long.h
	# Its check is called, and fails without the settings that it wants.
	expect 1 lockbench run --locks tas --workloads long.h --lines 3 --param words=4,5 --param share=0.5 --threads 1 \
		"${QUICK[@]}" --format json
	holds 'map(.status) == ["failed", "ok"]'
}

@test "a lock written for 0.1.0 backs a program's mutexes" {
	needs_exec
	build_programs
	expect 0 lockbench exec --once --locks "$FROZEN/frozen_lock.h" --timeout 100s -o r.jsonl -- "$PROGRAMS/posix" kinds
	samples_of r.jsonl
	holds 'all(.interposed.mutexes)'
}

# user_of FOLDER NAME PARTS: C that calls each function of the lock, through a pointer of its exact type.
user_of() {
	local lock=lb_${2//-/_}
	cat <<END
#include <$1/${2//-/_}.h>
int main(void) {
	static struct $lock lock;
	static struct ${lock}_ctx ctx;
	typedef struct $lock *L;
	typedef struct ${lock}_ctx *C;
	int (*init)(L, unsigned) = ${lock}_init;
	void (*acquire)(L, C) = ${lock}_acquire, (*release)(L, C) = ${lock}_release, (*destroy)(L) = ${lock}_destroy;
	if (init(&lock, 2) != 0) return 1;
END
	[[ $3 != *ctx* ]] || echo "int (*join)(L, C, unsigned, unsigned) = ${lock}_ctx_init; if (join(&lock, &ctx, 0, 0)) return 1;"
	[[ $3 != *try* ]] || echo "bool (*try)(L, C) = ${lock}_try_acquire; if (!try(&lock, &ctx)) return 1; release(&lock, &ctx);"
	echo 'acquire(&lock, &ctx); release(&lock, &ctx);'
	[[ $3 != *ctx* ]] || echo "void (*leave)(L, C) = ${lock}_ctx_destroy; leave(&lock, &ctx);"
	echo 'destroy(&lock); return 0; }'
}

# bats test_tags=no-program
@test "programs written for 0.1.0's lock headers compile, and run" {
	ln -s "$ROOT/locks" lockbench
	read -ra compile <<<"${CC:-cc} -std=c11 -Wall -Werror -pthread -I. -Ilockbench"
	cp "$FROZEN/frozen_lock.h" .
	while read -r name parts; do
		user_of lockbench "$name" "$parts" >user.c
		expect 0 "${compile[@]}" -o user user.c
		expect 0 ./user
	done <"$FROZEN/locks.txt"
	while read -r name parts; do
		user_of lockbench/external "$name" "$parts" >user.c
		expect 0 "${compile[@]}" -D_GNU_SOURCE -fsyntax-only user.c
	done < <(adapters_here)
	# What a program may define for itself.
	{
		echo '#define LB_CACHE_LINE 256'
		echo '#define LB_ALLOCATE(bytes) ((void)(bytes), NULL)'
		echo '#define LB_FREE(memory) (void)(memory)'
		echo '#define LB_GENERIC_SYSTEM'
		echo '#define LB_HINT_NONE'
		user_of . frozen-lock 'try ctx'
		echo '_Static_assert(alignof(struct lb_frozen_line) == 256 && !LB_HAS_FUTEX && sizeof(LB_HINT_INSTRUCTION) == 1, "");'
	} >user.c
	expect 0 "${compile[@]}" -o user user.c
	expect 1 ./user
}
