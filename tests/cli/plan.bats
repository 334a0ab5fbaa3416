#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

plan() {
	expect 0 lockbench run --dry-run --locks ticket --workloads empty --format json --topology "$@"
}

@test "each placement fills CPUs in its own order" {
	for case in 'cores:0 2 4 6 1 3 5 7' 'compact:0 1 2 3 4 5 6 7' 'spread:0 4 2 6 1 5 3 7'; do
		plan 'pack:2 numa:1 core:2 pu:2' --threads max --placement "${case%:*}"
		holds ".[0].cpus == \"${case#*:}\""
	done
	plan 'core:2 pu:1' --placement none
	holds 'all(.cpus == null)'
}

@test "CPU numbers may have gaps, and --cpus sets the order" {
	gaps='core:2 pu:2(indexes=0,128,1,129)'
	plan "$gaps" --threads max
	holds '.[0].cpus == "0 1 128 129"'
	plan "$gaps" --cpus 129,0-1 --threads 2,5 --oversubscribe
	holds 'map(.cpus) == ["129 0", "129 0 1 129 0"]'
	refuses 'CPU 2 is offline' run --dry-run --topology "$gaps" --cpus 0-2
	refuses 'listed twice' run --dry-run --topology "$gaps" --cpus 0,0
}

@test "the default plan for 384 CPUs has the edges, and takes under 10 minutes" {
	expect 0 lockbench run --dry-run --format json --topology 'pack:2 core:96 pu:2'
	holds 'map(.threads) | unique | length == 16 and ([1, 96, 192, 384] - . == [])'
	holds 'map(.seconds) | add | . > 0 and . < 600'
	same "$(ls)" ''
}

@test "real machines get valid plans" {
	needs_test_data
	for file in "$LOCKBENCH_TEST_DATA"/topology/*.xml; do
		for placement in cores compact spread; do
			plan "$file" --placement $placement
			holds 'length <= 16 and .[0].threads == 1 and all(.threads == (.cpus | split(" ") | unique | length))'
		done
	done
}

@test "fast cores come first, and the last of them is a thread count" {
	needs_test_data
	plan "$LOCKBENCH_TEST_DATA/topology/intel-raptorlake-corei7-1370p.xml"
	holds 'any(.cpus == "0 2 4 6 8 10") and any(.threads == 14) and .[-1].threads == 20'
	plan "$LOCKBENCH_TEST_DATA/topology/arm64-nvidia-gb10-hybrid.xml"
	holds 'any(.cpus == "5 6 7 8 9 15 16 17 18 19")'
	expect 0 lockbench machine --topology "$LOCKBENCH_TEST_DATA/topology/arm64-nvidia-gb10-hybrid.xml"
	has "$out" '5-9,15-19 > 0-4,10-14'
}
