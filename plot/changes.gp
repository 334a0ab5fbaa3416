# Changes with their intervals, a line each, and a panel for each comparison. Follows page.gp.
#
# Needs label_width, most_lines, and the arrays panel_* and line_*. A line with no verdict is a heading.

line_height = (panel_height - 50.0) / most_lines
axis_width = panel_width - label_width - 200

colour(verdict) = verdict eq "faster" ? "#0072b2" : verdict eq "slower" ? "#d55e00" : verdict eq "same" ? ink : "#888888"
shape(verdict) = verdict eq "faster" ? 9 : verdict eq "slower" ? 11 : verdict eq "same" ? 7 : 6
known(i) = line_verdict[i] ne "" && line_change[i] == line_change[i]

# All panels share a scale, which one wild interval may run off. It then ends in a < or >.
low = -1.0
high = 1.0
do for [p = 1:panels] {
	low = min(low, -1.5 * panel_threshold[p])
	high = max(high, 1.5 * panel_threshold[p])
}
do for [i = 1:|line_label|] {
	if (known(i)) {
		low = min(low, max(line_low[i], line_change[i] - 25.0))
		high = max(high, min(line_high[i], line_change[i] + max(25.0, line_change[i] / 2.0)))
	}
}

# Over a wide range it turns logarithmic away from 0, lest one large change flatten the rest.
is_wide = high - low > 80
warp(v) = is_wide ? asinh(v / 4.0) : v
slack = (warp(high) - warp(low)) * 0.04
x_min = warp(low) - slack
x_max = warp(high) + slack
set xrange [x_min:x_max]
if (is_wide) {
	set xtics ("0" 0)
	do for [sign = -1:1:2] {
		taken = 0
		do for [power = 0:8] {
			do for [digit in "1 2 5"] {
				v = sign * digit * 10.0**power
				pixel = abs(warp(v)) / (x_max - x_min) * axis_width
				if (pixel - taken > 30 + 8 * power) {
					set xtics add (sprintf("%+.0f%%%%", v) warp(v))
					taken = pixel
				}
			}
		}
	}
} else {
	least_step = (high - low) / min(6, axis_width / 46.0)
	step = 10.0**floor(log10(least_step))
	# The first round step that leaves room for the labels, or else the last that gives a tick.
	digit = 1
	do for [next in "2 3 5 10"] { if (digit * step < least_step && next * step <= max(-low, high)) { digit = int(next) } }
	set xtics digit * step format "%+g%%"
	set xtics add ("0" 0)
}
unset ytics
set border 1
set grid xtics linetype 1 linewidth 0.6 linecolor rgb "#e2e2e2"

last = 0
do for [p = 1:panels] {
	first = last + 1
	last = panel_last_line[p]
	origin = panel_left(p)
	left = origin + label_width + 32
	right = left + axis_width
	top = panel_top(p) + 4
	bottom = top + most_lines * line_height + 4
	eval place_axes
	set yrange [bottom:top]
	set label sprintf("change in %s%s; shaded: within %g%%", panel_measure[p], is_wide ? " (log scale)" : "", panel_threshold[p]) \
	    at screen across(origin + panel_width / 2), down(bottom + 31) center textcolor rgb faint_ink
	set object 1 rectangle from warp(-panel_threshold[p]), graph 0 to warp(panel_threshold[p]), graph 1 behind \
	    fillcolor rgb "#efefef" fillstyle solid noborder
	set arrow from 0, graph 0 to 0, graph 1 nohead linewidth 0.8 linecolor rgb "#aaaaaa"

	do for [i = first:last] {
		y = top + (i - first + 0.5) * line_height
		verdict = line_verdict[i]
		if (verdict eq "") {
			set object rectangle from graph 0, first y - line_height / 2.0 to graph 1, first y + line_height / 2.0 front \
			    fillcolor rgb "white" fillstyle solid noborder
			set label line_label[i] at screen across(origin + 12), down(y) front textcolor rgb faint_ink
		} else {
			set label line_label[i] at screen across(origin + 24), down(y) textcolor rgb ink
			set label verdict . line_mark[i] at screen across(right + 66), down(y) textcolor rgb colour(verdict)
		}
		if (known(i)) {
			set label sprintf(abs(line_change[i]) < 999.95 ? "%+.1f%%" : line_change[i] < 99999.5 ? "%+.0f%%" : "%+.0e%%", line_change[i]) at screen across(right + 58), down(y) right textcolor rgb ink
			set arrow from max(warp(line_low[i]), x_min), y to min(warp(line_high[i]), x_max), y nohead front \
			    linewidth 2 linecolor rgb colour(verdict)
			if (warp(line_low[i]) < x_min) { set label "<" at graph 0, first y left front textcolor rgb colour(verdict) }
			if (warp(line_high[i]) > x_max) { set label ">" at graph 1, first y right front textcolor rgb colour(verdict) }
			set label "" at warp(line_change[i]), y front point pointtype shape(verdict) pointsize marker_size * 0.85 \
			    linecolor rgb colour(verdict)
		}
	}
	plot NaN notitle
	unset label
	unset arrow
	unset object
}
unset multiplot
