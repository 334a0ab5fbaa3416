/* Every figure that can be drawn, by the name that --metric takes. */
#ifndef PLOT_FIGURES_H
#define PLOT_FIGURES_H

#include "analysis/summary.h"

enum figure_kind {
	FIGURE_OPS,
	FIGURE_TRADEOFF, /* ops/s, fairness and the longest wait, side by side */
	FIGURE_PROFILE,
	FIGURE_PERCENTILES, /* before p99, which flatters a lock that starves a few */
	FIGURE_LATENCY,
	FIGURE_WAIT,
	FIGURE_FAIRNESS,
	FIGURE_CPU,
	FIGURE_TRANSFERS,
	FIGURE_COUNT
};

extern const char *const FIGURE_NAMES[FIGURE_COUNT];

/* Zeroed, it asks for ops/s by thread count. */
struct figure_request {
	enum figure_kind kind;
	const char *axis, *title;
	struct strings renames; /* each is OLD=NEW */
	struct page_size {
		double width, height; /* in pixels, of which an inch has 96; or 0 */
		bool is_for_print;    /* it was given as a length, so a PNG may have finer ones */
	} size;
	/* All the runs of a report, in which a lock keeps its look and its name. */
	const struct summary *company;
	size_t company_count;
};

/* A whole gnuplot program; or NULL, with an ERROR_INPUT, if these runs can't give that figure. */
const char *figure_program(
    const struct figure_request *, const struct summary *runs, size_t run_count, struct error *);
/* The figure that says most of a run: along what it swept. */
struct figure_request figure_for(const struct summary *);
/* Such a run has a report, and no figure. */
bool figure_lacks_changes(const struct summary *);

#endif
