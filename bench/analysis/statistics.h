/* Plain statistics, which know nothing of locks: quantiles, means and Student's intervals. */
#ifndef ANALYSIS_STATISTICS_H
#define ANALYSIS_STATISTICS_H

#include <stdbool.h>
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

/* Means and their uncertainty. What too few values can't give is NAN. */

#define ALPHA_95 0.05

/* A running mean and variance. Zeroed, it is empty. */
struct moments {
	size_t count;
	double mean, squared_deviations;
};

/* A value and its uncertainty, from which estimate_interval() makes a confidence interval. */
struct estimate {
	double value, standard_error, degrees; /* degrees of freedom */
	double most_bias;            /* an error, either way, that more data would not shrink */
	bool is_limited_by_rounding; /* the values agreed more closely than their resolution */
};

struct interval {
	double low, high;
};

void moments_add(struct moments *, double value);
/* The same, but leaves out a NAN. */
void moments_add_known(struct moments *, double value);
double moments_mean(const struct moments *);
double moments_variance(const struct moments *);

struct estimate estimate_mean(const struct moments *);
/* a - b, for estimates from independent data, with Welch's degrees of freedom. */
struct estimate estimate_difference(struct estimate a, struct estimate b);
/* a - b, for two means of data that are taken to have the same variance (Student's test). */
struct estimate estimate_pooled_difference(struct estimate a, struct estimate b);
/* Misses the truth with probability `alpha`. */
struct interval estimate_interval(struct estimate, double alpha);
/* For an estimate of a logarithm: the interval of the figure itself. */
struct interval estimate_exp_interval(struct estimate, double alpha);

/* Student's t distribution. Degrees of freedom need not be whole. */

/* P(|T| > t). */
double student_two_tails(double t, double degrees);
/* The t for which P(|T| > t) is `alpha`. */
double student_critical(double alpha, double degrees);

#endif
