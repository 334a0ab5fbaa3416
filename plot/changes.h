/* Feeds changes.gp: each row of `ab` with its interval, a panel for each file. */
#ifndef PLOT_CHANGES_H
#define PLOT_CHANGES_H

#include "analysis/summary.h"

/* A whole gnuplot program, or NULL. */
char *changes_program(const struct summary *runs, size_t run_count, struct error *);

#endif
