#ifndef STATS_DESCRIBE_H
#define STATS_DESCRIBE_H

#include <stddef.h>
#include <stdint.h>

struct description {
	double min, max, mean, median, stddev, iqr;
	size_t outliers; /* more than 1.5 IQR beyond a quartile */
};

void sort_values(double *values, size_t count);
/* Interpolates between neighbours, as R and NumPy do by default. */
double quantile(const double *sorted, size_t count, double share);
/* Sorts the values, of which there must be some. */
struct description describe(double *values, size_t count);
/* Jain's index: 1 if all shares are equal, 1/count if one takes all, NAN if all are 0. */
double fairness_index(const uint64_t *shares, size_t count);

#endif
