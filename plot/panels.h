/* Deals the slices of some runs out to panels: one for each run, regime and scenario. */
#ifndef PLOT_PANELS_H
#define PLOT_PANELS_H

#include "analysis/axis.h"

enum { MAX_PANELS = 60 };

struct placed_slice {
	const struct slice *slice;
	size_t scenario;
	const struct tick *tick; /* NULL on a macro's axis */
};

struct panel {
	size_t run, regime_rank;
	size_t scenario; /* the same for the same title, in any run */
	size_t row, column;
	struct placed_slice *slices; /* by tick */
	size_t slice_count;
};

struct panels {
	struct panel *items;
	size_t count, rows, columns;
	struct strings scenario_titles;
};

enum thread_choice { ALL_THREADS, SEVERAL_THREADS, MOST_THREADS };

/* Unless threads are the axis, a panel has one thread count. A scenario's most are always shown. */
bool panels_make(struct panels *, const struct axis *, enum thread_choice,
    const struct summary *runs, size_t run_count, struct error *);
void panels_free(struct panels *);

#endif
