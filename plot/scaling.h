/* Feeds scaling.gp: a metric by thread count, a line for each lock. */
#ifndef PLOT_SCALING_H
#define PLOT_SCALING_H

#include "analysis/summary.h"

struct metric;

/* NULL, with an error, if there is none of that name. */
const struct metric *metric_named(const char *name, struct error *);
/* A whole gnuplot program, or NULL. */
char *scaling_program(
    const struct summary *runs, size_t run_count, const struct metric *, struct error *);

#endif
