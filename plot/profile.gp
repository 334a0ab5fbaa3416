# Stacked bars of the threads' time. Follows page.gp.
#
# Needs kind_name[], line_label[] and the arrays segment_*. A line with no segments is a heading.
# Part 0 is work outside locks; part 2k - 1 is waiting for the k-th kind of lock, and 2k holding it.

line_height = 21
page_width = max(820, heading_width)
key_rows = (|kind_name| + 2) / 2
key_height = 8 + 20 * key_rows
body_height = key_height + |line_label| * line_height + 56
eval begin_page
line_height = (body_height - key_height - 56.0) / |line_label|

array palette[8] = ["#d55e00", "#f3c6a5", "#0072b2", "#a8d2ec", "#009e73", "#a3dfcb", "#cc79a7", "#eccbdd"]
colour(part) = part == 0 ? "#e0e0e0" : palette[(part - 1) % 8 + 1]
part_name(part) = part == 0 ? "outside locks" : (part % 2 ? "waiting for " : "holding ") . kind_name[(part + 1) / 2]

do for [part = 0:2 * |kind_name|] {
	place = part == 0 ? 2 * |kind_name| : part - 1
	x = 16 + (place % 4) * 200
	y = heading_height + 8 + 20 * (place / 4)
	set object rectangle from screen across(x), down(y - 6) to screen across(x + 14), down(y + 6) \
	    fillcolor rgb colour(part) fillstyle solid noborder
	set label shortened(part_name(part), 26) at screen across(x + 20), down(y) textcolor rgb ink
}

top = heading_height + key_height
bottom = top + |line_label| * line_height + 4
set margins screen across(190), screen across(page_width - 28), screen down(bottom), screen down(top)
middle(line) = top + (line - 0.5) * line_height

# Where locks nest, their holds overlap, and a bar passes 100%.
array filled[|line_label|]
do for [line = 1:|line_label|] { filled[line] = -1 }
longest = 100
do for [s = 1:|segment_line|] {
	line = segment_line[s]
	from = max(filled[line], 0)
	filled[line] = from + 100.0 * segment_share[s]
	longest = max(longest, filled[line])
	set object rectangle from from, middle(line) - 8 to filled[line], middle(line) + 8 \
	    fillcolor rgb colour(segment_part[s]) fillstyle solid noborder
	if (segment_share[s] >= 0.05) {
		set label sprintf("%.0f%%", 100 * segment_share[s]) at (from + filled[line]) / 2, middle(line) center front \
		    font font(10) textcolor rgb (segment_part[s] % 2 ? "#ffffff" : ink)
	}
}
do for [line = 1:|line_label|] {
	if (filled[line] < 0) {
		set label line_label[line] at screen across(14), down(middle(line)) font font(11) textcolor rgb faint_ink
	} else {
		set label shortened(line_label[line], 23) at screen across(26), down(middle(line)) textcolor rgb ink
	}
}

if (longest > 102) {
	set label "Where locks nest, time counts for each lock held." at screen across(190), down(bottom + 40) textcolor rgb faint_ink
}
set xrange [0:longest]
set yrange [bottom:top]
set xtics 20 format "%g%%"
unset ytics
set border 1
plot NaN notitle
unset multiplot
