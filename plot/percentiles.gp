# Each lock's time to acquire, from the median to the longest of all. Follows page.gp.
#
# Needs low, high, the arrays lock_* and panel_*, series_lock[], series_max[], and $points, with an index of
# "nines ns" for each series.

set xrange [0.2:6]
set yrange [low / 1.5:high * 1.5]
set logscale y
set xtics ("50" 0.3, "90" 1, "99" 2, "99.9" 3, "99.99" 4, (panel_width > 400 ? "99.999" : "") 5, "max" 5.7)
set ytics ("1 ns" 1, "10 ns" 10, "100 ns" 100, "1 us" 1e3, "10 us" 1e4, "100 us" 1e5, "1 ms" 1e6, "10 ms" 1e7, \
    "100 ms" 1e8, "1 s" 1e9)
if ((panel_height - 47) / log10(2.25 * high / low) < 13) { set ytics ("1 ns" 1, "1 us" 1e3, "1 ms" 1e6, "1 s" 1e9) }
set grid ytics linetype 1 linewidth 0.6 linecolor rgb "#e2e2e2"

last = 0
do for [p = 1:panels] {
	first = last + 1
	last = panel_last_series[p]
	left = panel_left(p) + 56
	right = panel_left(p) + panel_width - 10
	top = panel_top(p) + 7
	bottom = panel_top(p) + panel_height - 40
	eval place_axes
	set label "percentile" at screen across((left + right) / 2), down(bottom + 30) center textcolor rgb faint_ink
	do for [i = first:last] {
		aside = 0.4 * (i - (first + last) / 2.0) / (last - first + 4)
		set label "" at 5.7 + aside, series_max[i] front point pointtype lock_marker[series_lock[i]] pointsize marker(series_lock[i]) \
		    linecolor rgb lock_colour[series_lock[i]]
	}
	plot for [i = first:last] $points index i - 1 with lines linewidth 1.6 \
	        dashtype dash(series_lock[i]) linecolor rgb lock_colour[series_lock[i]] notitle, \
	    for [i = first:last] $points index i - 1 \
	        using 1:(int($0) % 6 == series_lock[i] % 6 ? $2 : NaN) with points pointtype lock_marker[series_lock[i]] \
	        pointsize marker(series_lock[i]) * 0.85 linecolor rgb lock_colour[series_lock[i]] notitle
	unset label
}
unset multiplot
