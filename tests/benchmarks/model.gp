# The model beside published measurements. `points` names a file of
# "host lock scenario threads model measured factor", where the band is the model times and over the factor.
set terminal pngcairo size 1800, 900 noenhanced font "sans-serif,12"
set multiplot layout 2, 4 title "Time per operation, in ns. Lines and bands are simulated, with costs fitted without that host; " . \
    "points are measured (lockhammer; concurrency-hierarchy-bench)"
set border 3
set tics nomirror out scale 0.5
set grid ytics linetype 1 linecolor rgb "#e2e2e2"
set key top left Left reverse samplen 2
set xlabel "threads"
set logscale y
set ytics (10, 30, 100, 300, 1000, 3000)
array lock[4] = ["ticket", "qspin", "tas", "ttas-no-hint"]
array colour[4] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"]
array host[4] = ["x86-2", "x86-3", "x86-1", "graviton2"]
array name[4] = ["24-core Xeon", "2 x 22-core Xeon", "EPYC 7601", "Graviton2"]
do for [p = 0:6] {
	h = p % 4 + 1
	set title name[h] . (p > 3 ? ", hold 200 ns, think 1 us" : ", no delays")
	set yrange [(p > 3 ? 150 : 8):7000]
	rows(l) = sprintf("< grep '^%s %s %s ' '%s'", host[h], lock[l], p > 3 ? "200/1000" : "0/0", points)
	last = h == 4 ? 4 : 3
	step = h == 4 ? 3 : 1
	plot for [l = 1:last:step] rows(l) using 4:($5 / $7):($5 * $7) with filledcurves \
	        fillstyle transparent solid 0.13 noborder fillcolor rgb colour[l] notitle, \
	    for [l = 1:last:step] rows(l) using 4:5 with lines linewidth 2 linecolor rgb colour[l] title lock[l], \
	    for [l = 1:last:step] rows(l) using 4:6 with points pointtype 5 + l pointsize 0.7 linecolor rgb colour[l] notitle
}
unset multiplot
