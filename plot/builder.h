/*
 * How plot/ builds a gnuplot script. The C code writes only data, as gnuplot variables. page.gp and
 * the .gp file for that type of plot follow the data, and do the drawing.
 */
#ifndef PLOT_BUILDER_H
#define PLOT_BUILDER_H

#include "analysis/axis.h"
#include "plot/plot.h"

/* script.c: the data. Zeroed, it is empty. */
struct script {
	struct text variables;
	struct text points; /* the data block $points */
	struct script_array *arrays;
	size_t array_count;
};

/* gnuplot fails on very long strings, and no plot has room for them. This cuts out the middle. */
const char *text_within_limit(const char *);
/*
 * Each sets a variable, or appends to an array if the name ends in []. Text is safely quoted. They
 * do nothing if the script is NULL.
 */
void script_text(struct script *, const char *name, const char *value);
void script_lines(struct script *, const char *name, const struct strings *lines);
void script_number(struct script *, const char *name, double value);
size_t script_length(struct script *, const char *array);
/* Returns the data, page.gp and that file, such as "plot/scaling.gp". It lasts until exit. */
const char *script_finish(struct script *, const char *path);

/* page.c: lays out the title, the notes, the legend and a grid of panels. */

/* Lengths are in the pixels of a page whose text is 12 high. page.gp scales them all alike. */
struct extent {
	double width, height;
};

struct page {
	const char *title;
	struct strings notes, legend;
	struct strings panel_titles, y_titles; /* by panel */
	size_t columns;                        /* 0 leaves the choice to the page */
	/* What a panel needs, apart from its titles. Without --size, it gets `usual`. */
	struct extent least, usual;
};

/* An estimate for DejaVu Sans, which is the widest of the usual sans-serif fonts. */
double text_width(const char *);
void page_add_note(struct page *, const char *);
void page_add_panel(struct page *, const char *title, const char *y_title);
/* Makes each panel at least this wide. */
void page_widen(struct page *, double width);
/* Writes the data for page.gp. A size that would need text under 7 pt grows, with a warning. */
bool page_write(const struct page *, const struct page_size *, struct script *,
    struct strings *warnings, struct error *);
void page_free(struct page *);

/* What a panel's y axis shows. */
struct quantity {
	enum metric metric;
	const char *title;
};

/* A plot whose script is being built. */
struct plot {
	struct script script;
	struct page page;
	const struct plot_request *request;
	const struct summary *runs;
	size_t run_count;
	struct strings locks;       /* of these runs, and of the others in an HTML report */
	struct strings bases;       /* the same, without their macros */
	struct strings shown_names; /* all that --rename could have matched */
	struct strings style_names; /* by entry of the legend: the name that picks its style */
	/* Only for scaling.gp. Each quantity gets panels of its own. */
	struct axis axis;
	struct quantity quantities[3];
	size_t quantity_count;
};

/* metrics.c: a name that tells this run from the others in the plot; empty if it is alone. */
const char *run_name(const struct plot *, const struct summary *);

/* picks.c: what --locks, --workloads, --threads and the settings leave in a plot. */

/* Each choice includes a scenario's highest thread count. --threads overrides it. */
enum thread_choice { ALL_THREADS, SEVERAL_THREADS, MOST_THREADS };

bool is_lock_picked(const struct plot *, const char *lock);
bool is_slice_picked(
    const struct plot *, const struct summary *, const struct slice *, enum thread_choice);

/* legend.c: each lock's name and style. */

enum { MAX_CURVES = 56 };

/* The text, or what --rename puts in its place. */
const char *renamed(struct plot *, const char *text);
/* The same for a lock, which otherwise loses its "./" and ".h". */
const char *lock_legend(struct plot *, const char *lock);
/* Fails if some --rename matched nothing. */
bool check_renames(const struct plot *, struct error *);
/* The entry's number, from 1. It is added to the legend if it is new. */
size_t legend_entry(struct plot *, const char *style_name, const char *text);
/* Gives each entry the colour, marker and dash pattern that it would have among `all`. */
bool write_styles_data(struct plot *, const struct strings *all, struct error *);
/* The name's index in the list, to which it is appended if it is new. */
size_t find_or_add_name(struct strings *, const char *name);

/* scaling.c: quantities along an axis, with a line for each lock. */
bool write_scaling_data(struct plot *, struct error *);
/* changes.c: each row of `ab` or `exec` with its interval, in a panel for each file. */
bool write_changes_data(struct plot *, struct error *);
/* instruments.c: each scenario at its highest thread count, where locks differ most. */
bool write_profile_data(struct plot *, struct error *);
bool write_percentiles_data(struct plot *, struct error *);
/* heat_maps.c: locks against conditions. */
bool write_scorecard_data(struct plot *, struct error *);

/* panels.c: divides a scaling plot into panels, one for each run, regime and scenario. */

struct placed_slice {
	const struct slice *slice;
	size_t scenario;
	const struct tick *tick; /* NULL if the x axis is a macro */
};

struct panel {
	const struct summary *run;
	size_t regime_rank;          /* 0 for the lowest latency */
	size_t scenario;             /* an index in `scenario_titles`, which all runs share */
	struct placed_slice *slices; /* in the order of their ticks */
	size_t slice_count;
};

struct panels {
	struct panel *items;
	size_t count;
	struct strings scenario_titles;
};

/* Unless the x axis is threads, each panel has one thread count. Free `scenario_titles`. */
struct panels panels_make(const struct plot *, enum thread_choice);

#endif
