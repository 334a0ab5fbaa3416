/* Deals the slices of some runs out to panels: one for each run, regime and scenario. */
#ifndef PLOT_PANELS_H
#define PLOT_PANELS_H

#include "analysis/summary.h"

enum { MAX_PANELS = 60 };

struct panel {
	size_t run, regime_rank;
	size_t scenario; /* the same for the same title, in any run */
	size_t row, column;
	struct panel_slice {
		const struct slice *slice;
	} * slices; /* by threads */
	size_t slice_count;
};

struct panels {
	struct panel *items;
	size_t count, rows, columns;
	struct strings scenario_titles;
};

bool panels_make(struct panels *, const struct summary *runs, size_t run_count, struct error *);
void panels_free(struct panels *);

#endif
