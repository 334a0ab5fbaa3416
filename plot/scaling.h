/* Feeds scaling.gp: a metric by thread count or a setting, a line for each lock. */
#ifndef PLOT_SCALING_H
#define PLOT_SCALING_H

#include "analysis/summary.h"

struct point {
	double value;
	struct interval interval;
};

struct metric {
	const char *title, *axis;
	struct point (*of)(const struct row *);
};

extern const struct metric THROUGHPUT_METRIC, FAIRNESS_METRIC, CPU_METRIC, LATENCY_METRIC,
    TRANSFERS_METRIC;

/* A whole gnuplot program, or NULL. */
char *scaling_program(const struct summary *runs, size_t run_count, const struct metric *,
    const struct setting *axis, struct error *);

#endif
