/*
 * How much larger one side's figures are than another's. Every source of figures is first reduced
 * to a series of observations for each side, and one of two estimators then gives the ratio.
 */
#ifndef ANALYSIS_OBSERVATIONS_H
#define ANALYSIS_OBSERVATIONS_H

#include <stdbool.h>

#include "analysis/statistics.h"

/*
 * A run's rounds can't show how far the next run will lie from it. This is that drift's standard
 * deviation, in logarithms: it covers the 20% seen on noisy hosts, and still finds a doubling.
 */
#define ASSUMED_DRIFT 0.11

struct observation {
	size_t batch; /* the round or the file that it comes from */
	double value;
	/* Only for a whole saved run: the uncertainty of its logarithm, as its rounds show it. */
	double variance, degrees;
};

/* One side's observations of one figure, by rising batch. Zeroed, it is empty. */
struct observations {
	struct observation *items;
	size_t count;
	double resolution; /* the step to which the values were rounded, or 0 */
	/* Each value's rounding error is random, so it averages out, as with the kernel's ticks. */
	bool rounds_at_random;
	bool is_of_saved_runs; /* each observation is a whole run of lockbench */
	double stall_bias;     /* how far stalled threads may have moved the mean's logarithm */
};

/* Figures are averaged as logarithms. A zero has none, and then the plain mean must serve. */
enum mean { GEOMETRIC_MEAN, ARITHMETIC_MEAN };

void observations_add(struct observations *, size_t batch, double value);
void observations_sort(struct observations *);
/* Each batch has the same weight. NAN if the series is empty. */
double observations_mean(const struct observations *, enum mean);
/* The mean of the values' logarithms, as if all were independent. */
struct estimate observations_log_mean(const struct observations *);

/* Both estimators give the logarithm of after over before. Too few values give NAN. */

/* For sides that took turns in the same rounds, so that drift cancels. A round has one value. */
struct estimate paired_log_ratio(
    const struct observations *before, const struct observations *after, enum mean);
/* For sides that were saved in different files, between which the machine may have drifted. */
struct estimate unpaired_log_ratio(
    const struct observations *before, const struct observations *after, enum mean);
/* Whether there are enough files for unpaired_log_ratio() to measure the drift between them. */
bool files_show_drift(const struct observations *before, const struct observations *after);

#endif
