# The simulated tables of the big-lock experiment, from lockbench's CSV: figures and profiles, each with its heading.

function field(name) {
	return $column[name]
}

function param(name, text) {
	text = " " field("params")
	return sub(".* " name "=", "", text) && sub(" .*|$", "", text) ? text : 0
}

function seconds(time) {
	return time * (time ~ /ms/ ? 1e-3 : 1e-6)
}

$1 == "lock" {
	split("", column)
	for (i = 1; i <= NF; i++)
		column[$i] = i
	next
}

{
	is_build = field("workload") == "build"
	cell = is_build ? sprintf("%7d %8d %8s %6d", field("threads"), param("syscalls") ? param("syscalls") : 4, param("compute"), param("cache")) : \
	    sprintf("%5dns %5dns", field("hold_ns"), field("think_ns"))
}

"part" in column {
	wait[cell, $1, field("part")] = 100 * field("wait_share")
	next
}

{
	rate[cell, $1] = field("ops_per_sec")
	noise[cell, $1] = log(field("ci_high") / field("ops_per_sec"))
}

$1 == "openbsd-ticket" && is_build {
	builds[++build_count] = cell
	kernel[cell] = 100 * (1 - seconds(param("compute")) * field("ops_per_sec") / field("threads"))
}

$1 == "openbsd-ticket" && !is_build {
	causes[++cause_count] = cell
}

END {
	print "\nSimulated: what Anderson's lock gains at 8 threads on a Xeon, by cause. Published, for both: 2.55."
	print "   hold   think  polling one word  false sharing  both"
	for (i = 1; i <= cause_count; i++) {
		cell = causes[i]
		printf "%s %17.2f %14.2f %5.2f\n", cell, rate[cell, "anderson"] / rate[cell, "ticket"],
		    rate[cell, "ticket"] / rate[cell, "openbsd-ticket"], rate[cell, "anderson"] / rate[cell, "openbsd-ticket"]
	}
	print "\nSimulated: builds, from openbsd-ticket to anderson. Published: 27% in the kernel at 24 threads, and 32% at 48;"
	print "a gain of 1% at best. `compute` is fitted to the first, and the rest is predicted. A cache relieves the page lock."
	print "threads syscalls  compute  cache  in kernel  gain (seeds)   wait: big lock     page lock"
	for (i = 1; i <= build_count; i++) {
		cell = builds[i]
		printf "%s %9.0f%% %+5.1f%% (%3.1f) %8.1f to %4.1f%% %4.1f to %4.1f%%\n", cell, kernel[cell],
		    100 * (rate[cell, "anderson"] / rate[cell, "openbsd-ticket"] - 1),
		    100 * sqrt(noise[cell, "anderson"] ^ 2 + noise[cell, "openbsd-ticket"] ^ 2),
		    wait[cell, "openbsd-ticket", "big lock"], wait[cell, "anderson", "big lock"],
		    wait[cell, "openbsd-ticket", "page lock"], wait[cell, "anderson", "page lock"]
	}
	print "In brackets: how far other seeds could move that gain. The model's own error is larger; see docs/model.md."
}
