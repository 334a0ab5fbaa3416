/* Every figure that can be drawn, by the name that --metric takes. */
#ifndef PLOT_FIGURES_H
#define PLOT_FIGURES_H

#include "analysis/summary.h"

enum figure_kind {
	FIGURE_OPS,
	FIGURE_PROFILE,
	FIGURE_PERCENTILES, /* before p99, which flatters a lock that starves a few */
	FIGURE_LATENCY,
	FIGURE_FAIRNESS,
	FIGURE_CPU,
	FIGURE_TRANSFERS,
	FIGURE_COUNT
};

extern const char *const FIGURE_NAMES[FIGURE_COUNT];

/*
 * A whole gnuplot program; or NULL, with an ERROR_INPUT, if these runs can't give that figure.
 * Without an `axis`, it is by thread count.
 */
const char *figure_program(enum figure_kind, const struct setting *axis, const struct summary *runs,
    size_t run_count, struct error *);
/* Such a run has a report, and no figure. */
bool figure_lacks_changes(const struct summary *);

#endif
