# The scorecard as a heat map: the darker a cell, the worse its score. Follows page.gp.
#
# Needs: name_width, row_name[], and 3 lines of column_heading[] for each column; and, column after
# column, cell_score[] and cell_text[].

rows = |row_name|
conditions = |column_heading| / 3
left = name_width + 20
top = panel_top(1) + 52
cell_x(c) = left + (c - 1) * (page_width - left - 12.0) / conditions
cell_y(r) = top + (r - 1) * (panel_height - 60.0) / rows

# From 0 for a score of 1, to 1 for a score of 0.02 or less, on a logarithmic scale.
# Only the lightness carries it, so the map reads the same in grey.
darkness(score) = min(1.0, log(score) / log(0.02))
# The middle shades are skipped, since neither black nor white text is clear on them.
channel(light, dark, d) = int(light + (dark - light) * (d > 0.5 ? 0.3 + 0.7 * d : 0.9 * d))
shade(d) = sprintf("#%02x%02x%02x", channel(255, 110, d), channel(247, 16, d), channel(236, 8, d))

unset border
unset tics
set for [r = 1:rows] label row_name[r] at left - 8, cell_y(r + 0.5) right textcolor rgb ink
do for [c = 1:conditions] {
	set for [i = 1:3] label column_heading[3 * (c - 1) + i] at cell_x(c + 0.5), top - 55 + 15 * i center \
	    textcolor rgb (i == 1 ? ink : faint_ink)
	do for [r = 1:rows] {
		i = (c - 1) * rows + r
		has_score = cell_score[i] > 0
		d = has_score ? darkness(cell_score[i]) : 0
		if (has_score) {
			set object rectangle from cell_x(c) + 1, cell_y(r) + 1 to cell_x(c + 1) - 1, cell_y(r + 1) - 1 \
			    back fillcolor rgb shade(d) fillstyle solid noborder
		}
		set label cell_text[i] at cell_x(c + 0.5), cell_y(r + 0.5) center front textcolor rgb (d > 0.5 ? "white" : "black")
	}
}
plot NaN notitle
unset multiplot
