/* Every figure that can be drawn, by the name that --metric takes. */
#ifndef PLOT_FIGURES_H
#define PLOT_FIGURES_H

#include "plot/request.h"

extern const char *const FIGURE_NAMES[FIGURE_COUNT];

/* A whole gnuplot program; or NULL, with an ERROR_INPUT, if these runs can't give that figure. */
const char *figure_program(
    const struct figure_request *, const struct summary *runs, size_t run_count, struct error *);
/* The figure that says most of a run: along what it swept. */
struct figure_request figure_for(const struct summary *);
/* Where it goes by the share of reads, ops/s by threads is the other half of the answer. */
bool figure_turn_to_threads(struct figure_request *, const struct summary *);
bool has_one_thread_count(const struct summary *);
/* Such a run has a report, and no figure. */
bool figure_lacks_changes(const struct summary *);

#endif
