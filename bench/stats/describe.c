#include "stats/describe.h"

#include <math.h>
#include <stdlib.h>

#include "base/order.h"
#include "stats/estimate.h"

static int
compare_values(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return ORDER(a, b);
}

void
sort_values(double *values, size_t count)
{
	if (count > 1)
		qsort(values, count, sizeof(*values), compare_values);
}

double
quantile(const double *sorted, size_t count, double share)
{
	const double position = share * (double)(count - 1);
	const size_t below = (size_t)position;

	if (below + 1 >= count)
		return sorted[count - 1];
	return sorted[below] + (position - (double)below) * (sorted[below + 1] - sorted[below]);
}

struct description
describe(double *values, size_t count)
{
	sort_values(values, count);
	const double lower = quantile(values, count, 0.25), upper = quantile(values, count, 0.75);
	const double reach = 1.5 * (upper - lower);
	struct moments moments = {0};
	size_t outliers = 0;

	for (size_t i = 0; i < count; i++) {
		moments_add(&moments, values[i]);
		outliers += values[i] < lower - reach || values[i] > upper + reach;
	}
	return (struct description){
	    .min = values[0],
	    .max = values[count - 1],
	    .mean = moments.mean,
	    .median = quantile(values, count, 0.5),
	    .stddev = sqrt(moments_variance(&moments)),
	    .iqr = upper - lower,
	    .outliers = outliers,
	};
}

double
fairness_index(const uint64_t *shares, size_t count)
{
	double sum = 0, squares = 0;

	for (size_t i = 0; i < count; i++) {
		sum += (double)shares[i];
		squares += (double)shares[i] * (double)shares[i];
	}
	return sum > 0 ? sum * sum / ((double)count * squares) : NAN;
}
