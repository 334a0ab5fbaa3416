# What every figure shares: the terminal, fonts and heading. A figure's script calls
# `eval begin_page` once it has set page_width and body_height, in pixels.
#
# Needs: page_title, subtitle[]. The picture goes to standard output; to draw by hand:
#	lockbench plot RESULTS -o figure.gp
#	gnuplot -e 'format="png"' figure.gp > figure.png

if (!exists("format")) { format = "svg" }
set encoding utf8

min(a, b) = a < b ? a : b
max(a, b) = a > b ? a : b
shortened(text, length) = strlen(text) > length ? text[1:int(length) - 3] . "..." : text
ink = "#222222"
faint_ink = "#666666"

# The terminals disagree on how large a point is.
font_scale = format eq "svg" ? 1.0 : format eq "png" ? 1.5 : 1.0
font(pixels) = sprintf("sans-serif,%.1f", pixels * font_scale)
stroke = format eq "png" ? 2 : 1
marker_size = format eq "svg" ? 0.8 : format eq "png" ? 1.9 : 0.7

heading_height = 44 + 17 * |subtitle|
heading_width = 0
do for [i = 1:|subtitle|] { heading_width = max(heading_width, 30 + 6.8 * strlen(subtitle[i])) }

# Screen coordinates from pixels, counted from the top left.
across(pixels) = real(pixels) / page_width
down(pixels) = 1 - real(pixels) / page_height

svg_terminal = "set terminal svg size page_width, page_height dynamic noenhanced font font(12) background 'white'"
png_terminal = "set terminal pngcairo size 2 * page_width, 2 * page_height noenhanced font font(12) linewidth 2"
pdf_terminal = "set terminal pdfcairo size page_width / 96.0, page_height / 96.0 noenhanced font font(12) linewidth 1.4"

begin_page = "page_width = ceil(max(page_width, heading_width)); page_height = heading_height + body_height; " . \
    (format eq "png" ? png_terminal : format eq "pdf" ? pdf_terminal : svg_terminal) . "; " . \
    "set multiplot; " . \
    "set label page_title at screen across(14), down(20) font font(17) textcolor rgb ink; " . \
    "set for [i = 1:|subtitle|] label subtitle[i] at screen across(14), down(24 + 17 * i) textcolor rgb faint_ink"

set border 3 linecolor rgb faint_ink
set tics nomirror out scale 0.5, 0 textcolor rgb ink
