#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
load ../support/common

COUNTS='[1, 2, 4, 8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 192]'
# The FIFO lock leads by 16%, but from 128 threads it loses a quarter of its time to stalls.
STALLS='if .threads >= 128 then 0.25 else 0 end'
FIFO_LEADS='if .place == 0 then 1.16 * (1 - .lost) else 1 end'

# made LOCKS SPEED [LOST [PROBE]]: r.jsonl, with two scenarios. The last three are jq filters of
# {place, threads, step, hold_ns, block}, where `step` is the thread count's place. SPEED also has `lost`.
made() {
	jq -nc --argjson locks "$1" --argjson counts "$COUNTS" "
	    def speed: $2; def lost: ${3:-0}; def probe: ${4:-null};"'
	    {type: "run", format: "lockbench", version: 1, source: "measured", locks: $locks, rounds: 4,
	        edges: [{threads: 8, name: "2nd L3 cache"}, {threads: 160, name: "oversubscribed"}]},
	    (range(4) as $round | range(2) as $scenario | range($counts | length) as $step | range('"${BLOCKS:-1}"') as $block |
	        range($locks | length) as $place | $counts[$step] as $threads |
	        {$place, $threads, $step, $block, hold_ns: (100 * $scenario)} | .lost = lost |
	        (speed * (1000 + ($round + $place) % 2) | floor) as $each |
	        {type: "sample", $round, block: (100 * (20 * $scenario + $step) + $block), lock: $locks[$place],
	            workload: "counter", hold_ns, think_ns: 0, lines: 1, $threads, cpus: [range($threads)], pinned: true,
	            status: "ok", ops: ($each * $threads), thread_ops: [range($threads) | $each], wall_ns: 5e6,
	            thread_ns: (5e6 * $threads), lost_ns: (5e6 * .lost), worst_lost_ns: (5e6 * .lost / $threads | floor)} +
	        if probe and $threads > 1 then {probe_before_ns: probe, probe_after_ns: probe} else {} end),
	    {type: "end"}' >r.jsonl
}

# Leaves the sentences on the first scenario in $out.
first_conclusion() {
	expect 0 lockbench show r.jsonl --format markdown
	out=$(grep '^On counter:' <<<"$out")
}

@test "disturbed rows are marked in every format, and the warning says where" {
	made '["mcs", "spin"]' "$FIFO_LEADS" "$STALLS"
	expect 0 lockbench show r.jsonl --format json
	holds 'length == 64 and all([.disturbed, .lost_share] == if .threads >= 128 then [1, 0.25] else [0, 0] end)'
	has "$err" '128-192 threads in every scenario'
	expect 0 lockbench show r.jsonl --format csv
	has "${out%%$'\n'*}" ',lost_share,disturbed'
	expect 0 lockbench report r.jsonl
	for text in "$(lockbench show r.jsonl)" "$(lockbench show r.jsonl --format markdown)" "$(cat r.html)"; do
		same "$(grep -c '! 25%' <<<"$text")" 16
		has "$text" '! marks a disturbed row'
	done
	expect 0 lockbench plot r.jsonl -o p.gp
	same "$(awk '/^[0-9]/ && NF == 5 && $5 == 2 { print $1 }' p.gp | sort -nu | xargs)" '128 144 160 192'
	has "$(cat p.gp)" 'Yellow disc'
}

@test "compare puts no bound on a slowdown that stalls could hide" {
	made '["mcs", "spin"]' 1
	mv r.jsonl before.jsonl
	made '["mcs", "spin", "clh"]' 'if .lost > 0 then 0.1 else 1 end' 'if .threads == 192 then 1.5 else 0 end'
	expect 0 lockbench compare before.jsonl r.jsonl --format json
	holds 'map(select(.threads == 192 and .lock != "clh")) | length == 4 and all(.verdict == "inconclusive" and .ci_low_pct == null)'
	holds 'map(select(.lock == "clh")) | length == 32 and all(.verdict == "missing" and .reason == null)'
	has "$err" 'A slowdown of any size'
}

@test "an undisturbed run has no marks" {
	made '["mcs", "spin"]' "$FIFO_LEADS"
	expect 0 lockbench show r.jsonl
	lacks "$out" '!'
	has "$out" 'On counter: mcs won at 1-192 threads.'
	has "$out" 'Overall, mcs is the best choice'
	expect 0 lockbench plot r.jsonl -o p.gp
	lacks "$(cat p.gp)" 'Yellow disc'
}

@test "no conclusion names a winner that stalls could explain" {
	made '["mcs", "spin"]' "$FIFO_LEADS" "$STALLS"
	expect 0 lockbench show r.jsonl
	has "$out" 'On counter: mcs won at 1-112 threads; the machine was too busy to show a winner at 128-192 threads.'
	lacks "$out" 'best choice'
	lacks "$out" 'more --rounds'
	made '["my.h:CAP=1", "my.h:CAP=4"]' "$FIFO_LEADS" "$STALLS"
	expect 0 lockbench show r.jsonl
	has "$out" 'at 192 threads, the machine was too busy to show which value is best for my.h'
	lacks "$out" 'fastest with'
	made '["mcs", "spin"]' "$FIFO_LEADS" 'if .threads == 64 and .hold_ns > 0 then 0.25 else 0 end'
	expect 0 lockbench show r.jsonl
	has "$out" 'Except where the machine was too busy, mcs is the best choice'
	has "$out" '(64 threads on counter, hold 100 ns)'
}

@test "nor does the share of reads from which a lock wins" {
	jq -c 'if .ops and .threads > 1 then .lost_ns = .thread_ns * 0.45 else . end' "$ROOT/tests/data/version-2.jsonl" >r.jsonl
	expect 0 lockbench show r.jsonl --format markdown
	matches "$(grep '^Compared with the fastest mutex' <<<"$out")" '^[^:]*: the machine was too busy to show a winner.$'
}

@test "a conclusion is short and true when every thread count has another winner" {
	made "$(jq -nc '[range(34) | "lock\(.)"]')" 'if .place == .step then 2 else 1 end'
	first_conclusion
	same "$out" 'On counter: other locks won at 1-128 threads; lock13 won at 144 threads; lock14 won at 160 threads; lock15 won at 192 threads.'
	made '["a", "b"]' 'if .place == .step % 2 then 2 else 1 end'
	first_conclusion
	has "$out" 'a won at 8 of the counts from 1 to 160 threads; b won at 8 of the counts from 2 to 192 threads.'
}

@test "ties that keep changing are joined, with the lock that is in them all" {
	made '["a", "b", "c", "d", "e", "f", "g", "h"]' 'if .place == 7 or .place == .step % 7 then 2 else 1 end'
	first_conclusion
	same "$out" 'On counter: no single lock won at 1-192 threads, but h was never clearly beaten there.'
}

@test "regimes share a clause only where they have the same winner" {
	BLOCKS=5 made '["a", "b"]' 'if .place == (if .threads == 192 and .block > 2 then 1 else 0 end) then 2 else 1 end' 0 \
		'(if .block > 2 then 200 else 50 end) + .step'
	first_conclusion
	matches "$out" '^On counter: a won at 1-192 threads .5[0-9]ns to 6[0-9]ns regimes.; b won at 192 threads .21[0-9]ns regime..$'
}

@test "a comparison marks its disturbed rows, and gives no verdict that stalls explain" {
	made '["mcs", "spin"]' 1
	mv r.jsonl quiet.jsonl
	made '["mcs", "spin"]' '1 - .lost' 'if .threads >= 128 then 0.6 else 0 end'
	expect 0 lockbench compare quiet.jsonl r.jsonl --format json
	holds 'all(.verdict == "inconclusive" and .disturbed == if .threads >= 128 then 1 else 0 end)'
	expect 0 lockbench compare quiet.jsonl r.jsonl
	has "$out" '! 60%'
}

@test "a long table has a gap after each thread count, and headings on every screen" {
	made '["a", "b", "c", "d", "e"]' '1 + .place'
	expect 0 lockbench show r.jsonl
	same "$(awk '/^[a-e] / { if (++rows > most) most = rows; next } { rows = 0 } END { print most }' <<<"$out")" 5
	same "$(awk '/^lock / { headed = NR } /^[a-e]  / && NR - headed > 23' <<<"$out")" ''
}

@test "an edge's label has its count, and starts to the right of its line" {
	made '["a", "b"]' '1 + .place'
	expect 0 lockbench plot r.jsonl -o p.svg
	for label in '8: 2nd L3 cache' '160: oversubscribed'; do
		has "$(grep -B 1 ">$label\|&gt;$label" p.svg)" 'text-anchor="start"'
	done
}
