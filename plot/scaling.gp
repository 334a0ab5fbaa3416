# Quantities by thread count, a setting or a macro: a panel for each scenario, and a line for each lock.
# Follows page.gp.
#
# Needs: x_title, x_is_numeric; the arrays lock_*, panel_*, tick_*, edge_* and series_*; and $points,
# with an index of "x value low high mark" for each series.
# A mark of 1 is a ring, 2 says that the point rests on disturbed samples, and 3 that it has no
# value, since the lock can't keep up with the rate.

# The labels of edges stand above the panel, a line each.
edges_height = 0
do for [p = 1:panels] { edges_height = max(edges_height, is_sized ? 0 : 14 * panel_edges[p]) }
last = last_tick = last_edge = 0

set grid ytics linetype 1 linewidth 0.6 linecolor rgb "#e2e2e2"
set errorbars (format eq "png" ? 1.2 : 0.6) dashtype solid
# An error bar would otherwise erase what lies under its point.
set pointintervalbox 0
si(v) = v >= 1e9 ? sprintf("%gG", v / 1e9) : v >= 1e6 ? sprintf("%gM", v / 1e6) : \
    v >= 1e3 ? sprintf("%gk", v / 1e3) : sprintf("%g", v)
duration(v) = v >= 1e9 ? sprintf("%gs", v / 1e9) : v >= 1e6 ? sprintf("%gms", v / 1e6) : \
    v >= 1e3 ? sprintf("%gus", v / 1e3) : v > 0 ? sprintf("%gns", v) : "0"
# A tick's label is a format.
percent_at(text) = strstrt(text, "%")
literal(text) = percent_at(text) ? text[1:percent_at(text)] . "%" . literal(text[percent_at(text) + 1:]) : text

do for [p = 1:panels] {
	unset label
	unset arrow
	unset logscale
	first = last + 1
	last = panel_last_series[p]
	first_tick = last_tick + 1
	last_tick = last_tick + panel_ticks[p]
	first_edge = last_edge + 1
	last_edge = last_edge + panel_edges[p]
	left = panel_left(p) + 52
	right = panel_left(p) + panel_width - 14
	top = panel_top(p) + 7 + edges_height
	bottom = panel_top(p) + panel_height - 40

	# Across: logarithmic over a wide range, with 0 a step to the left. place() runs from 0 to 1.
	counts = panel_ticks[p]
	fewest = real(tick_x[first_tick])
	most = real(tick_x[last_tick])
	least = fewest != 0 || counts < 2 ? fewest : real(tick_x[first_tick + 1])
	log_x = x_is_numeric && least > 0 && most / least > 20
	warp(t) = log_x ? log(t > 0 ? t : least / 4) : t
	span = counts > 1 ? warp(most) - warp(fewest) : 1.0
	place(t) = (warp(t) - warp(fewest)) / span
	has_levels = sum [i = first:last] series_is_level[i]
	# Locks that can't keep up are marked side by side, in a strip above the scale.
	off_scale_to(n) = sum [i = first:n] series_off_scale[i]
	off_scale = off_scale_to(last)
	margin = counts <= 3 || !x_is_numeric ? 0.15 : has_levels + off_scale > 0 ? 0.09 : 0.04
	set xrange [-margin:(counts > 1) + margin]

	# An edge's label is to the right of its line, where it applies. The panel narrows until all fit.
	end_of_labels = right + 12
	narrowest = (left + right) / 2
	do for [i = first_edge:last_edge] {
		share = (place(edge_threads[i] + 0.5) + margin) / (1 + 2 * margin)
		right = max(narrowest, min(right, left + (end_of_labels - 4 - edge_width[i] - left) / share))
	}
	eval place_axes
	set label x_title at screen across((left + right) / 2), down(bottom + 30) center textcolor rgb faint_ink

	set xtics ()
	# Labels go from the right, and one is skipped where it would touch its neighbour.
	taken = 1e9
	do for [i = last_tick:first_tick:-1] {
		at = place(real(tick_x[i]))
		pixel = at * (right - left) / (1 + 2 * margin)
		fits = pixel + tick_width[i] / 2.0 < taken
		set xtics add ((fits ? literal(tick_label[i]) : "") at)
		if (fits) { taken = pixel - tick_width[i] / 2.0 }
	}

	tick_text(v) = panel_is_time[p] ? duration(v) : si(v)
	low = real(panel_low[p])
	high = real(panel_high[p])
	set ytics ()
	strip = off_scale > 0 ? 36.0 / (bottom - top - 36) : 0
	if (panel_is_log[p]) {
		above(share) = high * 1.25 * (high / low * 1.25**2)**(share * strip)
		set yrange [low / 1.25:above(1)]
		set logscale y
		decade = (bottom - top) / log10(above(1) / low * 1.25)
		do for [power = floor(log10(low)) - 1:ceil(log10(high)):ceil(15 / decade)] {
			do for [digit in (decade < 50 ? "1" : "1 2 5")] {
				tick = digit * 10.0**power
				if (tick <= above(0)) { set ytics add (tick_text(tick) tick) }
			}
		}
	} else {
		steps = bottom - top < 170 ? 2 : 4
		step = 10.0**floor(log10(high / steps))
		step = step * (high / step > 5 * steps ? 5 : high / step > 2 * steps ? 2 : 1)
		above(share) = high * 1.06 * (1 + share * strip)
		set yrange [0:above(1)]
		do for [i = 0:floor(high * 1.06 / step)] { set ytics add (tick_text(i * step) i * step) }
	}
	if (off_scale > 0) {
		set arrow from graph 0, first above(0) to graph 1, first above(0) nohead linewidth 0.8 linecolor rgb "#aaaaaa"
		set label "can't keep up" at graph 0.02, first above(0.8) textcolor rgb faint_ink
	}

	# Each edge rises above those to its right, so that no line crosses a label.
	do for [i = first_edge:last_edge] {
		at = place(edge_threads[i] + 0.5)
		tip = top - (is_sized ? 0 : 14 * (last_edge + 1 - i))
		set arrow from at, graph 0 to at, screen down(tip) nohead linewidth 0.8 linecolor rgb "#aaaaaa"
		set label edge_label[i] at at, screen down(tip + 6) left offset screen across(4), 0 textcolor rgb faint_ink
	}

	# A lock that lacks the macro is level, with its markers beyond the first and last values.
	x(t, end, i) = series_is_level[i] ? (end > 0 ? (counts > 1) + 0.65 * margin : -0.65 * margin) : place(t)
	bar_top(v) = off_scale > 0 && v > above(0) ? above(0) : v
	beside(i) = (off_scale_to(i) - (off_scale + 1) / 2.0) * min(0.045, 2 * margin / (off_scale + 1))
	if (last < first) {
		plot NaN notitle
	} else {
		# Bands are shaded, unless there is only one place to draw them at.
		is_shaded = panel_has_bands[p] && counts > 1
		is_dense = counts > 12 || (right - left) / counts < 25
		# Two discs make one with a rim, which also shows in grey.
		disc_size = marker_size * (is_dense ? 1.6 : 2.1)
		plot for [rim = 1:0:-1] for [i = first:last] $points index i - 1 using (x($1, $0, i)):($5 == 2 ? $2 : NaN) \
		        with points pointtype 7 pointsize disc_size * (1 + 0.12 * rim) \
		        linecolor rgb (rim ? "#b8a600" : "#fff3a0") notitle, \
		    for [i = first:(is_shaded ? last : 0)] $points index i - 1 using (x($1, $0, i)):3:4 with filledcurves \
		        fillstyle transparent solid 0.13 noborder fillcolor rgb lock_colour[series_lock[i]] notitle, \
		    for [i = first:(is_shaded ? 0 : last)] $points index i - 1 using (x($1, $0, i)):2:3:(bar_top($4)) \
		        with yerrorbars pointtype -1 dashtype solid linecolor rgb lock_colour[series_lock[i]] notitle, \
		    for [i = first:last] $points index i - 1 using (x($1, $0, i)):2 with lines \
		        linewidth (series_is_level[i] ? 1.1 : has_levels > 0 ? 2.2 : 1.6) dashtype dash(series_lock[i]) \
		        linecolor rgb lock_colour[series_lock[i]] notitle, \
		    for [i = first:last] $points index i - 1 using (x($1, $0, i)):2 with points \
		        pointtype lock_marker[series_lock[i]] pointsize marker(series_lock[i]) * (is_dense ? 0.75 : 1) \
		        linecolor rgb lock_colour[series_lock[i]] notitle, \
		    for [i = first:(off_scale > 0 ? last : 0)] $points index i - 1 \
		        using (x($1, $0, i) + beside(i)):($5 == 3 ? above(0.35) : NaN) with points \
		        pointtype lock_marker[series_lock[i]] pointsize marker(series_lock[i]) \
		        linecolor rgb lock_colour[series_lock[i]] notitle, \
		    for [i = first:last] $points index i - 1 using (x($1, $0, i)):($5 == 1 ? $2 : NaN) \
		        with points pointtype 6 pointsize 1.2 * disc_size linewidth 1.2 \
		        linecolor rgb lock_colour[series_lock[i]] notitle
	}
}
unset multiplot
