# What every figure shares: the terminal, the title, the notes, the legend and each panel's titles.
#
# Needs the layout that page.c writes. Lengths are in pixels from the top left of a page whose text
# is 12 high, and `zoom` scales them all. No font is smaller than that, so none is under 7 pt.
# The picture goes to standard output; to draw by hand:
#	lockbench plot RESULTS -o figure.gp
#	gnuplot -e 'format="png"' figure.gp > figure.png

if (!exists("format")) { format = "svg" }
set encoding utf8

min(a, b) = a < b ? a : b
max(a, b) = a > b ? a : b
ink = "#222222"
faint_ink = "#666666"

# A PNG has finer pixels, unless its size was given in pixels.
is_sized = exists("for_print")
zoom = zoom * (format ne "png" ? 1.0 : !is_sized ? 2.0 : for_print ? 4.0 : 1.0)
dots(pixels) = floor(pixels * zoom + 0.5)
# The terminals disagree on how large a font and a marker are.
font(pixels) = sprintf("sans-serif,%.2f", pixels * (format eq "svg" ? zoom : 1))
marker_size = zoom * (format eq "svg" ? 0.8 : format eq "png" ? 0.95 : 0.7)
if (format eq "svg") {
	eval "set terminal svg " . (is_sized ? "fixed" : "dynamic") . " size dots(page_width), dots(page_height) " . \
	    "noenhanced font font(12) linewidth zoom background 'white'"
}
if (format eq "png") {
	set terminal pngcairo size dots(page_width), dots(page_height) noenhanced font font(12) \
	    fontscale 0.75 * zoom linewidth zoom dashlength 1.7
}
if (format eq "pdf") {
	set terminal pdfcairo size page_width * zoom / 96, page_height * zoom / 96 noenhanced font font(12) \
	    fontscale 0.75 * 0.75 * zoom linewidth 1.4 * zoom
}

across(pixels) = real(pixels) / page_width
down(pixels) = 1 - real(pixels) / page_height
# A panel's cell of the grid holds its titles, and then an area of panel_width by panel_height.
panels = |panel_title|
cell_width = real(page_width) / columns
cell_left(p) = ((p - 1) % columns) * cell_width
cell_top(p) = heading_height + ((p - 1) / columns) * cell_height + gap
panel_left(p) = cell_left(p) + cell_width - panel_width
panel_top(p) = cell_top(p) - gap + cell_height - panel_height
place_axes = "set margins screen across(left), screen across(right), screen down(bottom), screen down(top)"

# Open markers are larger, so as to ring the others where locks are level.
set dashtype 11 (7, 4)
set dashtype 12 (2, 3)
set dashtype 13 (9, 3, 2, 3)
set dashtype 14 (14, 5)
dash(l) = lock_dash[l] == 1 ? 1 : 9 + lock_dash[l]
marker(l) = marker_size * (lock_marker[l] == 12 && format ne "svg" ? 1.6 : lock_marker[l] % 2 == 0 || lock_marker[l] <= 3 ? 1.3 : lock_marker[l] > 8 ? 1.15 : 0.9)

set multiplot
set margins screen 0, screen 1, screen 0, screen 1
set xrange [0:page_width]
set yrange [page_height:0]
unset key
unset border
unset tics
set label page_title at 12, 3 + 0.75 * title_size textcolor rgb ink font font(title_size)
set for [i = 1:|subtitle|] label subtitle[i] at 12, subtitle_y[i] textcolor rgb faint_ink
do for [p = 1:panels] {
	set label panel_title[p] at cell_left(p) + 12, cell_top(p) + 10 textcolor rgb ink
	set label y_title[p] at cell_left(p) + 13, panel_top(p) + panel_height / 2.0 - 12 center rotate by 90 textcolor rgb faint_ink
}
if (exists("lock_name")) {
	set for [l = 1:|lock_name|] label lock_name[l] at key_x[l] + 36, key_y[l] textcolor rgb ink
}
if (exists("lock_colour")) {
	do for [l = 1:|lock_name|] {
		set arrow from key_x[l], key_y[l] to key_x[l] + 32, key_y[l] nohead linewidth 1.6 dashtype dash(l) \
		    linecolor rgb lock_colour[l]
		set label "" at key_x[l] + 16, key_y[l] point pointtype lock_marker[l] pointsize marker(l) linecolor rgb lock_colour[l]
	}
}
plot NaN notitle
unset label
unset arrow
set border 3 linecolor rgb faint_ink
set tics nomirror out scale 0.5, 0 textcolor rgb ink
set xtics nomirror offset 0, (format eq "svg" ? 0.45 : 0.25)
set ytics nomirror offset 0.4, 0
