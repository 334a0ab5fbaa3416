/*
 * Lays out a page for page.gp: the title, the notes and the legend, and under them a grid of
 * panels. All text is 12 pixels high or more, and --size scales the whole page.
 */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "plot/builder.h"

/* At 96 pixels an inch, text of 12 pixels is 9 pt. This makes it just over 7 pt. */
static const double LEAST_ZOOM = 0.785;

enum {
	USUAL_PAGE_WIDTH = 620,
	MARGIN = 12,
	NOTE_HEIGHT = 15,
	LINE_HEIGHT = 18, /* gnuplot's own spacing in a label of several lines */
	KEY_SAMPLE_WIDTH = 36,
	Y_TITLE_INSET = 24, /* a y title is centred on its axis, which is shorter than the panel */
};

/* The width of the character that starts at this byte of UTF-8. */
static double
letter_width(char byte)
{
	if ((byte & 0xc0) == 0x80)
		return 0;
	if ((byte & 0x80) != 0 || strchr("mwMW%@+=<>~#&", byte) != NULL)
		return 11.5;
	if (strchr(" .,:;'!|()/-fijlrt", byte) != NULL)
		return 4.4;
	return byte >= 'A' && byte <= 'Z' ? 8.8 : 7.6;
}

double
text_width(const char *text)
{
	double width = 0;

	for (const char *at = text_within_limit(text); *at != '\0'; at++)
		width += letter_width(*at);
	return width;
}

/* Breaks at a space if it can, and preferably not inside parentheses. */
static void
add_wrapped(struct strings *lines, const char *text, double width)
{
	while (text[0] != '\0' && text_width(text) > width) {
		size_t length = 0, space = 0, opening = 0;
		double used = 0;

		while (used + letter_width(text[length]) <= width) {
			used += letter_width(text[length]);
			if (text[length] == ' ')
				space = length;
			if (text[length] == '(' || text[length] == ')')
				opening = text[length] == '(' ? space : 0;
			length++;
		}
		if (space > 0)
			length = opening > 0 ? opening : space;
		strings_add(lines, "%.*s", (int)MAX(length, 1), text);
		text += MAX(length, 1) + (space > 0);
	}
	if (text[0] != '\0')
		strings_add(lines, "%s", text);
}

/* Returns the height of the tallest of these texts, once they are wrapped. */
static double
place_texts(
    struct script *script, const char *name, const struct strings *texts, double line_length)
{
	size_t most_lines = 0;

	for (size_t i = 0; i < texts->count; i++) {
		struct strings lines = {0};

		add_wrapped(&lines, texts->items[i], line_length);
		script_lines(script, name, &lines);
		most_lines = MAX(most_lines, lines.count);
		strings_free(&lines);
	}
	return (double)most_lines * LINE_HEIGHT;
}

/* Returns the height of the title, the notes and the legend together. */
static double
place_heading(const struct page *page, double width, double title_size, struct script *script)
{
	const double room = width - 2 * MARGIN;
	struct strings title = {0}, notes = {0};

	add_wrapped(&title, text_within_limit(page->title), room * 12 / title_size);
	for (size_t i = 0; i < page->notes.count; i++)
		add_wrapped(&notes, page->notes.items[i], room);
	double x = INFINITY, y = 4 + 1.5 * title_size * (double)title.count;

	script_lines(script, "page_title", &title);
	script_number(script, "title_size", title_size);
	for (size_t i = 0; i < notes.count; i++) {
		script_text(script, "subtitle[]", notes.items[i]);
		script_number(script, "subtitle_y[]", y + NOTE_HEIGHT / 2.0);
		y += NOTE_HEIGHT;
	}
	for (size_t i = 0; i < page->legend.count; i++) {
		const double entry_width = KEY_SAMPLE_WIDTH + text_width(page->legend.items[i]);

		if (x + entry_width > room) {
			x = 0;
			y += LINE_HEIGHT;
		}
		script_text(script, "lock_name[]", page->legend.items[i]);
		script_number(script, "key_x[]", MARGIN + x);
		script_number(script, "key_y[]", y - 6);
		x += entry_width + MARGIN;
	}
	strings_free(&title);
	strings_free(&notes);
	return y + 4;
}

struct layout {
	struct extent page;
	double title_size, gap; /* the gap is above each row of panels */
	size_t columns, rows;
};

static struct layout
with_grid(struct layout layout, size_t panels, size_t columns)
{
	layout.columns = MAX(columns, 1);
	layout.rows = (panels + layout.columns - 1) / layout.columns;
	return layout;
}

/* Returns what is left for each panel beside its titles. With a NULL script, it only measures. */
static struct extent
place_all(const struct page *page, struct layout layout, struct script *script)
{
	const double top = place_heading(page, layout.page.width, layout.title_size, script);
	const struct extent cell = {layout.page.width / (double)layout.columns,
	    (layout.page.height - top) / (double)layout.rows};
	const double title = place_texts(
			 script, "panel_title[]", &page->panel_titles, cell.width - 2 * MARGIN),
		     height = cell.height - layout.gap - title,
		     y_title = place_texts(script, "y_title[]", &page->y_titles,
			 fmax(height, page->least.height) - Y_TITLE_INSET);

	script_number(script, "page_width", layout.page.width);
	script_number(script, "page_height", layout.page.height);
	script_number(script, "columns", (double)layout.columns);
	script_number(script, "heading_height", top);
	script_number(script, "cell_height", cell.height);
	script_number(script, "gap", layout.gap);
	script_number(script, "panel_width", cell.width - y_title);
	script_number(script, "panel_height", height);
	return (struct extent){cell.width - y_title, height};
}

/* The width of a page on which each of these fits in a line, even as an entry of the legend. */
static double
widest(const struct strings *texts)
{
	double width = 0;

	for (size_t i = 0; i < texts->count; i++)
		width = fmax(width, text_width(texts->items[i]));
	return width + KEY_SAMPLE_WIDTH + 2 * MARGIN;
}

static bool
fits(const struct page *page, struct layout layout, struct extent needed)
{
	const struct extent panel = place_all(page, layout, NULL);

	return panel.width >= needed.width && panel.height >= needed.height &&
	    layout.page.width >= widest(&page->legend);
}

/* Enlarges the page until it fits. A wider page wraps fewer lines, so the width comes first. */
static struct layout
enlarged(const struct page *page, struct layout layout, struct extent needed)
{
	const double columns = (double)layout.columns, rows = (double)layout.rows;
	struct extent *const size = &layout.page;

	size->width = fmax(size->width, fmax(widest(&page->legend), columns * needed.width));
	size->width += ceil(columns * fmax(needed.width - place_all(page, layout, NULL).width, 0));
	size->height += ceil(rows * fmax(needed.height - place_all(page, layout, NULL).height, 0));
	return layout;
}

static struct layout
at_zoom(struct layout layout, const struct page_size *size, double zoom)
{
	layout.page = (struct extent){size->width / zoom, size->height / zoom};
	return layout;
}

/* Text grows only if panels keep their usual size, and shrinks once they would be cramped. */
static double
best_zoom(const struct page *page, struct layout layout, const struct page_size *size)
{
	const struct extent roomy = {(page->least.width + page->usual.width) / 2,
	    (page->least.height + page->usual.height) / 2};
	double zoom = fmax(size->width / page->usual.width, 1);

	while (zoom > 1 && !fits(page, at_zoom(layout, size, zoom), page->usual))
		zoom = fmax(zoom * 0.98, 1);
	while (zoom > LEAST_ZOOM && !fits(page, at_zoom(layout, size, zoom), roomy))
		zoom = fmax(zoom * 0.98, LEAST_ZOOM);
	return zoom;
}

/* Tries each grid of that many panels, with the fewest rows first. */
static bool
find_grid(const struct page *page, struct layout *layout, size_t panels)
{
	for (size_t rows = 1; rows <= panels; rows++) {
		const struct layout grid = with_grid(*layout, panels, (panels + rows - 1) / rows);

		if (fits(page, grid, page->least)) {
			*layout = grid;
			return true;
		}
	}
	return false;
}

/* Rounds a length up, to a whole pixel or to a tenth of another unit. */
static double
in_given_unit(double length, const struct page_size *size)
{
	const double steps = size->unit_pixels > 1 ? 10 : 1;

	return ceil(length * LEAST_ZOOM / size->unit_pixels * steps - 1e-6) / steps;
}

/* A paper's column has a fixed width, so the page gets wider only if a single panel needs that. */
static struct layout
enlarged_downwards(const struct page *page, struct layout layout)
{
	for (size_t columns = layout.columns;; columns--) {
		const struct layout larger = enlarged(
		    page, with_grid(layout, page->panel_titles.count, columns), page->least);

		if (larger.page.width <= layout.page.width || columns == 1)
			return larger;
	}
}

static void
warn_of_size(const struct page *page, struct layout given, struct extent drawn,
    const struct page_size *size, struct strings *warnings)
{
	const size_t panels = page->panel_titles.count;
	size_t fitting = panels - 1;

	while (fitting > 0 && !find_grid(page, &given, fitting))
		fitting--;
	strings_add(warnings,
	    "the plot was enlarged to %gx%g%s, since text is never under 7 pt, and your size has "
	    "room for %s; draw less with --locks, --workloads, --threads, --regime or a setting "
	    "such as --hold",
	    in_given_unit(drawn.width, size), in_given_unit(drawn.height, size), size->unit,
	    panels > 1 ? string_kept("%zu of the %zu panels", fitting, panels) :
			 "only a part of the panel");
}

bool
page_write(const struct page *page, const struct page_size *size, struct script *script,
    struct strings *warnings, struct error *error)
{
	const size_t panels = page->panel_titles.count, columns = panels == 4 ? 2 : MIN(panels, 3);
	struct layout layout = {.title_size = 13};
	double zoom = 1;

	if (panels > MAX_PANELS)
		return fail_input(error,
		    "the figure would need over %d panels; plot fewer files, or pick some with "
		    "--workloads, --threads or a setting such as --hold",
		    MAX_PANELS);
	layout = with_grid(layout, panels, page->columns > 0 ? page->columns : columns);
	if (size->width > 0) {
		zoom = best_zoom(page, layout, size);
		layout = at_zoom(layout, size, zoom);
		if (!fits(page, layout, page->least) && !find_grid(page, &layout, panels)) {
			const struct layout given = layout;

			layout = enlarged_downwards(page, given);
			warn_of_size(page, given, layout.page, size, warnings);
		}
		script_number(script, "for_print", size->unit_pixels > 1);
	} else {
		layout.title_size = 17;
		layout.gap = 10;
		layout.page.width = ceil(fmax(widest(&page->notes), USUAL_PAGE_WIDTH));
		layout = enlarged(page, layout, page->usual);
	}
	script_number(script, "zoom", zoom);
	place_all(page, layout, script);
	return true;
}

void
page_add_note(struct page *page, const char *note)
{
	if (note != NULL)
		strings_add_once(&page->notes, text_within_limit(note));
}

void
page_add_panel(struct page *page, const char *title, const char *y_title)
{
	strings_add(&page->panel_titles, "%s", text_within_limit(title));
	strings_add(&page->y_titles, "%s", text_within_limit(y_title));
}

void
page_widen(struct page *page, double width)
{
	page->least.width = fmax(page->least.width, width);
	page->usual.width = fmax(page->usual.width, width);
}

void
page_free(struct page *page)
{
	strings_free(&page->notes);
	strings_free(&page->legend);
	strings_free(&page->panel_titles);
	strings_free(&page->y_titles);
}
