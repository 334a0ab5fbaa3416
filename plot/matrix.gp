# Core-to-core latencies as a heat map. Follows page.gp.
#
# Needs: cpus, and $points, a square matrix in ns.

side = 480
top = heading_height + 10
set margins screen across(70), screen across(70 + side), screen down(top + side), screen down(top)
set xrange [-0.5:cpus - 0.5]
set yrange [cpus - 0.5:-0.5]
step = 2**max(0, ceil(log(cpus / 16.0) / log(2)))
set xtics 0, step
set ytics 0, step
set xlabel "CPU" textcolor rgb faint_ink
set ylabel "CPU" textcolor rgb faint_ink
set cbrange [0:*]
set cblabel "ns" textcolor rgb faint_ink
set colorbox user origin screen across(side + 90), screen down(top + side) size screen across(16), screen real(side) / page_height
set palette defined (0 "#f7fbff", 1 "#9ecae1", 2 "#3182bd", 3 "#08306b")
if (cpus > 12) {
	plot $points matrix with image
} else {
	plot $points matrix with image pixels, \
	    $points matrix using 1:2:($1 == $2 ? "" : sprintf("%.0f", $3)) with labels textcolor rgb "#e69f00"
}
unset multiplot
