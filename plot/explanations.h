/* Feed profile.gp and percentiles.gp. Each returns a whole gnuplot program, or NULL. */
#ifndef PLOT_EXPLANATIONS_H
#define PLOT_EXPLANATIONS_H

#include "analysis/summary.h"

/* Both draw each scenario at its highest thread count, where locks differ most. */
char *profile_program(const struct summary *runs, size_t run_count, struct error *);
char *percentiles_program(const struct summary *runs, size_t run_count, struct error *);

#endif
