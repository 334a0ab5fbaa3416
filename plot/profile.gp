# Stacked bars of the threads' time. Follows page.gp.
#
# Needs label_width, line_label[] and the arrays segment_*. A line with no segments is a heading.
# The legend's first entry is work outside locks. Then each kind of lock has a wait and a hold.

array palette[8] = ["#d55e00", "#f3c6a5", "#0072b2", "#a8d2ec", "#009e73", "#a3dfcb", "#cc79a7", "#eccbdd"]
colour(entry) = entry == 1 ? "#e0e0e0" : palette[(entry - 2) % 8 + 1]
set for [l = 1:|lock_name|] object rectangle from screen across(key_x[l] + 12), down(key_y[l] - 6) \
    to screen across(key_x[l] + 30), down(key_y[l] + 6) fillcolor rgb colour(l) fillstyle solid noborder

left = label_width + 34
right = page_width - 28
top = panel_top(1)
bottom = top + panel_height - 44
eval place_axes
line_height = (bottom - top - 4.0) / |line_label|
middle(line) = top + (line - 0.5) * line_height

# Where locks nest, their holds overlap, and a bar passes 100%.
array filled[|line_label|]
do for [line = 1:|line_label|] { filled[line] = -1 }
array segment_end[|segment_line|]
longest = 100
do for [s = 1:|segment_line|] {
	line = segment_line[s]
	filled[line] = max(filled[line], 0) + 100.0 * segment_share[s]
	segment_end[s] = filled[line]
	longest = max(longest, filled[line])
}
do for [s = 1:|segment_line|] {
	y = middle(segment_line[s])
	share = 100.0 * segment_share[s]
	set object rectangle from segment_end[s] - share, y - 0.42 * line_height to segment_end[s], y + 0.42 * line_height \
	    fillcolor rgb colour(segment_entry[s]) fillstyle solid noborder
	if (share / longest * (right - left) >= 30) {
		set label sprintf("%.0f%%", share) at segment_end[s] - share / 2, y center front \
		    textcolor rgb (segment_entry[s] % 2 ? ink : "#ffffff")
	}
}
set for [line = 1:|line_label|] label line_label[line] at screen across(filled[line] < 0 ? 12 : 24), down(middle(line)) \
    textcolor rgb (filled[line] < 0 ? faint_ink : ink)

if (longest > 102) {
	set label "Where locks nest, time counts for each lock held." at screen across(12), down(bottom + 33) textcolor rgb faint_ink
}
set xrange [0:longest]
set yrange [bottom:top]
set xtics 20 * ceil(2.2 * longest / (right - left)) format "%g%%"
unset ytics
set border 1
plot NaN notitle
unset multiplot
