/* Each of these gives one of the .gp scripts its data. */
#ifndef PLOT_FEEDERS_H
#define PLOT_FEEDERS_H

#include "analysis/summary.h"
#include "plot/script.h"

struct point {
	double value;
	struct interval interval;
};

struct figure {
	struct script script;
	const struct summary *runs;
	size_t run_count;
	const char *title;
	/* Of scaling.gp. */
	const struct setting *axis; /* NULL for threads */
	const char *value_title;
	struct point (*point_of)(const struct row *);
};

/* The title, and a subtitle for each run, with its machine. */
void feed_page(struct figure *);
/* What tells a run from the others in its figure; empty if it is alone. */
const char *page_run_name(const struct figure *, size_t run);
/* Each lock's colour and marker, the same in every plot. */
void feed_styles(struct script *, const struct strings *locks);

/* A value by thread count or a setting, a line for each lock. */
bool feed_scaling(struct figure *, struct error *);
/* Each row of `ab` or `exec` with its interval, a panel for each file. */
bool feed_changes(struct figure *, struct error *);
/* These two draw each scenario at its highest thread count, where locks differ most. */
bool feed_profile(struct figure *, struct error *);
bool feed_percentiles(struct figure *, struct error *);

#endif
