# A metric by thread count or a setting: a panel for each scenario, and a line for each lock. Follows page.gp.
#
# Needs: rows, columns, axis_title, x_title; the arrays lock_*, panel_*, scenario_* and edge_*;
# series_lock[]; and $points, with an index of "x value low high" for each series.

page_width = max(columns * 420, 620)
page_width = max(page_width, heading_width)
panel_width = page_width / columns
panel_height = 340

key_entry_width = 0
do for [l = 1:lock_count] { key_entry_width = max(key_entry_width, 62 + 7 * strlen(lock_name[l])) }
key_columns = max(1, floor((page_width - 28) / key_entry_width))
key_height = 10 + 20 * ceil(real(lock_count) / key_columns)
body_height = key_height + rows * panel_height
eval begin_page

# The key is drawn as a plot of its own, in pixels.
set margins screen 0, screen 1, screen 0, screen 1
set xrange [0:page_width]
set yrange [page_height:0]
unset key
unset border
unset tics
key_x(l) = 18 + ((l - 1) % key_columns) * key_entry_width
key_y(l) = heading_height + 8 + 20 * ((l - 1) / key_columns)
do for [l = 1:lock_count] {
	set arrow from key_x(l), key_y(l) to key_x(l) + 28, key_y(l) nohead linewidth 1.6 linecolor rgb lock_colour[l]
	set label lock_name[l] at key_x(l) + 35, key_y(l) textcolor rgb ink
	set label "" at key_x(l) + 14, key_y(l) point pointtype lock_marker[l] pointsize marker_size linecolor rgb lock_colour[l]
}
plot NaN notitle

set border 3 linecolor rgb faint_ink
set grid ytics linetype 1 linewidth 0.6 linecolor rgb "#e2e2e2"
set errorbars 0.6 * stroke dashtype solid
si(v) = v >= 1e9 ? sprintf("%gG", v / 1e9) : v >= 1e6 ? sprintf("%gM", v / 1e6) : \
    v >= 1e3 ? sprintf("%gk", v / 1e3) : sprintf("%g", v)

do for [p = 1:|panel_run|] {
	unset label
	unset arrow
	unset logscale
	left = panel_column[p] * panel_width + 78
	right = (panel_column[p] + 1) * panel_width - 16
	top = heading_height + key_height + panel_row[p] * panel_height + 44
	bottom = top + panel_height - 94
	set margins screen across(left), screen across(right), screen down(bottom), screen down(top)
	s = panel_scenario[p]
	set label scenario_title[s] at screen across(left), down(top - 30) font font(13) textcolor rgb ink
	set label shortened(panel_note[p], (panel_width - 84) / 6.6) at screen across(left), down(top - 13) textcolor rgb faint_ink
	set label x_title at screen across((left + right) / 2), down(bottom + 36) center textcolor rgb faint_ink

	# Across: logarithmic over a wide range, with 0 a step to the left. place() runs from 0 to 1.
	counts = words(panel_xs[p])
	fewest = real(word(panel_xs[p], 1))
	most = real(word(panel_xs[p], counts))
	least = fewest > 0 || counts < 2 ? fewest : real(word(panel_xs[p], 2))
	log_x = least > 0 && most / least > 20
	warp(t) = log_x ? log(t > 0 ? t : least / 4) : t
	span = counts > 1 ? warp(most) - warp(fewest) : 1.0
	place(t) = (warp(t) - warp(fewest)) / span
	margin = counts > 3 ? 0.04 : 0.15
	set xrange [-margin:(counts > 1) + margin]
	set xtics nomirror out scale 0.5, 0.5 textcolor rgb ink
	set xtics ()
	# Labels go from the right, and one is skipped where it would touch its neighbour.
	taken = 1e9
	do for [i = counts:1:-1] {
		t = word(panel_xs[p], i)
		pixel = place(real(t)) * (right - left) / (1 + 2 * margin)
		text = word(panel_labels[p], i)
		fits = pixel + 4 * strlen(text) + 4 < taken
		set xtics add ((fits ? text : "") place(real(t)))
		if (fits) { taken = pixel - 4 * strlen(text) }
	}

	# Values: from zero, unless the smallest would then be lost on the floor.
	low = real(scenario_low[s])
	high = real(scenario_high[s])
	log_y = high / low > 12
	set ytics nomirror out scale 0.5, 0 textcolor rgb ink
	set ytics ()
	if (log_y) {
		set logscale y
		set yrange [low / 1.25:high * 1.25]
		do for [power = floor(log10(low)) - 1:ceil(log10(high))] {
			do for [digit in (high / low > 2000 ? "1" : "1 2 5")] {
				set ytics add (si(digit * 10.0**power) digit * 10.0**power)
			}
		}
	} else {
		step = 10.0**floor(log10(high / 4))
		step = step * (high / step > 20 ? 5 : high / step > 8 ? 2 : 1)
		set yrange [0:high * 1.06]
		do for [i = 0:floor(high * 1.06 / step)] { set ytics add (si(i * step) i * step) }
	}
	set label axis_title . (log_y ? " (log scale)" : "") at screen across(left - 60), down((top + bottom) / 2) \
	    center rotate by 90 textcolor rgb faint_ink

	do for [e = 1:edge_count] {
		if (edge_run[e] == panel_run[p] && edge_threads[e] >= fewest && edge_threads[e] < most) {
			at = place(edge_threads[e] + 0.5)
			set arrow from at, graph 0 to at, graph 1 nohead dashtype 2 linewidth 0.8 linecolor rgb "#999999"
			set label edge_name[e] at at, graph 0.02 left rotate by 90 offset screen across(8), 0 \
			    font font(10) textcolor rgb faint_ink
		}
	}

	# Each lock stands a little aside, so that equal figures don't hide each other.
	first = panel_first_series[p]
	last = panel_last_series[p]
	gap = (counts > 3 ? 0.012 : 0.12) / max(last - first, 4)
	x(t, i) = place(t) + (i - (first + last) / 2.0) * gap
	if (last < first) {
		plot NaN notitle
	} else {
		plot for [i = first:last] $points index i - 1 using (x($1, i)):2:3:4 with yerrorbars \
		        pointtype -1 dashtype solid linecolor rgb lock_colour[series_lock[i]] notitle, \
		    for [i = first:last] $points index i - 1 using (x($1, i)):2 with linespoints linewidth 1.6 \
		        pointtype lock_marker[series_lock[i]] pointsize marker_size * (counts > 8 ? 0.75 : 1) \
		        linecolor rgb lock_colour[series_lock[i]] notitle
	}
}
unset multiplot
