/* Each of these gives one of the .gp scripts its data. */
#ifndef PLOT_FEEDERS_H
#define PLOT_FEEDERS_H

#include "analysis/axis.h"
#include "plot/request.h"
#include "plot/script.h"

struct point {
	double value;
	struct interval interval;
};

/* What runs up a panel. */
struct quantity {
	const char *title;
	struct point (*point_of)(const struct row *);
	bool is_time; /* its ticks get units */
};

struct figure {
	struct script script;
	const struct figure_request *request;
	const struct summary *runs;
	size_t run_count;
	const char *title;
	struct strings locks;    /* of these runs, and all that are shown with them */
	struct strings bases;    /* the same, less their macros */
	struct strings nameable; /* all that --rename could have matched */
	/* Of scaling.gp. Several quantities get a column each. */
	struct axis axis;
	const struct quantity *quantities;
	size_t quantity_count;
};

/* The title, the size, and a subtitle for each run, with its machine. */
void feed_page(struct figure *);
void page_add_subtitle(struct figure *, const char *);
/* What tells a run from the others in its figure; empty if it is alone. */
const char *page_run_name(const struct figure *, size_t run);

/* The text, or what --rename puts in its place. */
const char *renamed(struct figure *, const char *text);
/* The same for a lock, which otherwise loses its "./" and ".h". */
const char *lock_legend(struct figure *, const char *lock);
/* Fails if some --rename matched nothing. */
bool check_renames(const struct figure *, struct error *);

enum { STYLE_COUNT = 60 };
/* A colour, a marker and a dash for each of these entries of the key. */
void feed_styles(struct figure *, const struct strings *locks);

/* Quantities along an axis, a line for each lock. */
bool feed_scaling(struct figure *, struct error *);
/* Each row of `ab` or `exec` with its interval, a panel for each file. */
bool feed_changes(struct figure *, struct error *);
/* These two draw each scenario at its highest thread count, where locks differ most. */
bool feed_profile(struct figure *, struct error *);
bool feed_percentiles(struct figure *, struct error *);

#endif
