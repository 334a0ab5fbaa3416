# What every figure shares: the terminal, fonts, heading and key. A figure's script calls
# `eval begin_page` once it has set page_width and body_height, in pixels, and perhaps least_width
# and least_body_height, down to which it can give way. Under a given size, the first two then change.
#
# Needs: page_title, subtitle[], and perhaps given_width, given_height and for_print.
# The picture goes to standard output; to draw by hand:
#	lockbench plot RESULTS -o figure.gp
#	gnuplot -e 'format="png"' figure.gp > figure.png

if (!exists("format")) { format = "svg" }
set encoding utf8

min(a, b) = a < b ? a : b
max(a, b) = a > b ? a : b
shortened(text, length) = strlen(text) > length ? text[1:int(length) - 3] . "..." : text
ink = "#222222"
faint_ink = "#666666"

is_sized = exists("given_width")
least_width = least_body_height = 0
title_height = page_title eq "" ? 0 : 24
heading_height = 20 + title_height + 17 * |subtitle|
heading_width = 0
do for [i = 1:|subtitle|] { heading_width = max(heading_width, 30 + 6.8 * strlen(subtitle[i])) }

# The terminals disagree on how large a point is. `zoom` is the picture's pixels for one of ours.
font(pixels) = sprintf("sans-serif,%.1f", pixels * zoom * (format eq "png" ? 0.75 : 1))
fineness = format ne "png" ? 1.0 : !is_sized ? 2.0 : for_print ? 4.0 : 1.0

# At a given size, text keeps its own until the figure would be cramped, or could be drawn larger.
fit(width, height) = min(real(given_width) / max(width, heading_width), real(given_height) / (heading_height + height))
given_zoom(dummy) = max(fit(page_width, body_height), \
    min(1.0, fit(least_width ? least_width : page_width, least_body_height ? least_body_height : body_height)))
size_page = is_sized ? \
    "zoom = given_zoom(0); page_width = given_width / zoom; body_height = given_height / zoom - heading_height; " : \
    "zoom = 1.0; page_width = ceil(max(page_width, heading_width)); "

# Screen coordinates from pixels, counted from the top left.
across(pixels) = real(pixels) / page_width
down(pixels) = 1 - real(pixels) / page_height

dots(pixels) = floor(pixels * zoom + 0.5)
svg_terminal = "set terminal svg size dots(page_width), dots(page_height) " . (is_sized ? "fixed" : "dynamic") . \
    " noenhanced font font(12) linewidth zoom background 'white'"
png_terminal = "set terminal pngcairo size dots(page_width), dots(page_height) noenhanced font font(12) linewidth zoom dashlength 1.7"
pdf_terminal = "set terminal pdfcairo size page_width * zoom / 96, page_height * zoom / 96 noenhanced font font(12) linewidth 1.4 * zoom"

begin_page = size_page . "page_height = heading_height + body_height; zoom = zoom * fineness; " . \
    "marker_size = zoom * (format eq 'svg' ? 0.8 : format eq 'png' ? 0.95 : 0.7); " . \
    (format eq "png" ? png_terminal : format eq "pdf" ? pdf_terminal : svg_terminal) . "; " . \
    "set multiplot; " . \
    "set label page_title at screen across(14), down(20) textcolor rgb ink " . \
    "font font(min(17, (page_width - 28) / (0.56 * strlen(page_title) + 1))); " . \
    "set for [i = 1:|subtitle|] label subtitle[i] at screen across(14), down(title_height + 17 * i) textcolor rgb faint_ink"

# The key of the arrays lock_*: `eval size_key` before the page begins, for key_height,
# and then `eval draw_key`. Open markers are larger, so as to ring the others where locks are level.
set dashtype 11 (7, 4)
set dashtype 12 (2, 3)
set dashtype 13 (9, 3, 2, 3)
set dashtype 14 (14, 5)
dash(l) = lock_dash[l] == 1 ? 1 : 9 + lock_dash[l]
marker(l) = marker_size * (lock_marker[l] == 12 && format ne "svg" ? 1.6 : lock_marker[l] % 2 == 0 || lock_marker[l] == 3 ? 1.3 : lock_marker[l] > 8 ? 1.15 : 0.9)
key_x(l) = 18 + ((l - 1) % key_columns) * key_entry_width
key_y(l) = heading_height + 8 + 20 * ((l - 1) / key_columns)
key_entry_width = 0
if (exists("lock_count")) {
	do for [l = 1:lock_count] { key_entry_width = max(key_entry_width, 58 + 7.3 * min(strlen(lock_name[l]), 80)) }
}
size_key = "page_width = max(page_width, key_entry_width + 28); least_width = max(least_width, key_entry_width + 28); " . \
    "key_columns = max(1, floor(((is_sized ? min(page_width, max(given_width, least_width)) : page_width) - 18) / key_entry_width)); " . \
    "key_height = 10 + 20 * ceil(real(lock_count) / key_columns)"
draw_key = "set margins screen 0, screen 1, screen 0, screen 1; set xrange [0:page_width]; set yrange [page_height:0]; " . \
    "unset key; unset border; unset tics; " . \
    "set for [l = 1:lock_count] arrow from key_x(l), key_y(l) to key_x(l) + 38, key_y(l) nohead linewidth 1.6 " . \
    "dashtype dash(l) linecolor rgb lock_colour[l]; " . \
    "set for [l = 1:lock_count] label shortened(lock_name[l], 80) at key_x(l) + 43, key_y(l) textcolor rgb ink; " . \
    "set for [l = 1:lock_count] label '' at key_x(l) + 19, key_y(l) point pointtype lock_marker[l] pointsize marker(l) " . \
    "linecolor rgb lock_colour[l]; " . \
    "plot NaN notitle; unset label; unset arrow; set border 3 linecolor rgb faint_ink; " . \
    "set tics nomirror out scale 0.5, 0 textcolor rgb ink"

set border 3 linecolor rgb faint_ink
set tics nomirror out scale 0.5, 0 textcolor rgb ink
