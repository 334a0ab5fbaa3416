#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

@test "an unknown name gets the nearest" {
	refuses "unknown lock 'tikcet'; did you mean 'ticket'?" run --locks mcs,tikcet
	refuses "did you mean 'pthread-adaptive', 'pthread-mutex', " ab pthread mcs
	refuses "did you mean 'pthread-mutex'?" run --locks pthread_mutex
	refuses "did you mean 'counter'" run --workloads count
	refuses "did you mean '--threads'" run --thread 2
	refuses "did you mean 'compact'" run --placement compat
	refuses "did you mean 'show'" shwo
	refuses 'choose from text, markdown, csv, json' list --format spreadsheet
}

@test "bad values are refused before anything runs" {
	refuses '--threads: 0 is out of range' run --threads 0
	refuses "--threads: '4x' is not a whole number" run --threads 4x
	refuses '8-2 runs backwards' run --threads 8-2
	refuses '1 to 4096' run --threads 4097 --oversubscribe
	refuses '1 to 4096' run --threads 1-99999999999999999999
	refuses 'empty item' run --threads 1,,2
	refuses 'negative' run --hold -5ns
	refuses 'needs one of the units' run --think 200
	refuses '--rounds: 0 is out of range' run --rounds 0
	refuses 'at least' run --duration 0
	refuses 'needs a value' run --locks --dry-run
	refuses 'no effect' run --workloads fstat --lines 4
	refuses 'more than 100000 cases' run --threads 1-4096 --oversubscribe --lines 0-4096
	refuses 'add --oversubscribe' run --threads 4096
	refuses 'CPU 9999 is offline' run --cpus 9999
	refuses 'neither a file nor a synthetic' run --dry-run --topology nonsense
	refuses "unexpected 'ticket'" run ticket
	refuses 'show needs FILE' show
	refuses 'run takes no --budget' run --budget 1s
	same "$(ls)" ''
}

@test "an option that is given twice is used twice, or refused" {
	local tried=0
	for command in $(lockbench --help | awk '/^Examples/ { exit } /^  [a-z]/ { print $1 }'); do
		while read -r option takes; do
			case $option/$takes in
			*/) lockbench "$command" "$option" "$option" --help >/dev/null ;;
			*/LIST | */NAME=* | --cflags/* | --libs/* | --rename/* | --prepare/*)
				lockbench "$command" "$option" 1 "$option" 2 --help >/dev/null
				;;
			*)
				lockbench "$command" "$option" 1 "$option=1" --help >/dev/null
				expect 2 lockbench "$command" "$option" 1 "$option=2" --help
				has "$err" "$option is given twice"
				;;
			esac
			tried=$((tried + 1))
		done < <(lockbench "$command" --help | cut -c1-24 | sed -n 's/^  \(-., \)\{0,1\}--/--/p')
	done
	[ "$tried" -gt 150 ]
	refuses '--output is given twice' run -o a --output b
}

@test "the values of a repeated list are joined" {
	expect 0 lockbench run --dry-run --format json --topology 'core:4 pu:1' --cpus 0-3 --cpus 0-3 \
		--locks ticket --locks mcs --threads 1 --threads 4 --hold 1us --hold 2us
	holds 'length == 8 and (map(.lock) | unique) == ["mcs", "ticket"] and (map(.threads) | unique) == [1, 4]'
}

# bats test_tags=no-program
@test "the arguments of a make target replace its defaults" {
	local command=(sh "$ROOT/mk/with_defaults.sh" printf '<%s>' run --locks 'a,b' --plot -o results/ --label 'x y' +)
	same "$("${command[@]}")" '<run><--locks><a,b><--plot><-o><results/><--label><x y>'
	same "$("${command[@]}" --locks=c --plot --output f +)" '<run><--label><x y><--locks=c><--plot><--output><f><+>'
}

@test "help fits 80 columns, for every command" {
	expect 0 lockbench --help
	commands=$(awk '/^Examples/ { exit } /^  [a-z]/ { print $1 }' <<<"$out")
	has "$commands" machine
	for command in $commands; do
		expect 0 lockbench "$command" --help
		has "$out" "usage: lockbench $command"
		same "$(lockbench help "$command")" "$out"
		has "$out" $'\n'"  lockbench $command "
		same "$(awk 'length > 80' <<<"$out")" ''
	done
}

@test "list and machine print tables" {
	expect 0 lockbench list locks --format json
	holds 'map(.name) | contains(["ticket", "mcs", "anderson", "spin", "pthread-mutex", "none"])'
	expect 0 lockbench list machines --format csv
	has "$out" $'\ngraviton2,'
	expect 0 lockbench list workloads --format csv
	has "$out" $'\nfstat,'
	expect 0 lockbench machine --topology 'pack:2 core:4 pu:2'
	has "$out" 'SMT is on'
}
