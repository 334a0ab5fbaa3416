/* Quantiles, running means, and Student's distribution. */
#include "analysis/statistics.h"

#include <math.h>

#include "base/alloc.h"

static int
compare_values(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return ORDER(a, b);
}

void
sort_values(double *values, size_t count)
{
	sort_array(values, count, compare_values);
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

enum { MAX_TERMS = 5000, MAX_STEPS = 200 };
static const double PRECISION = 1e-13;

static double
away_from_zero(double value)
{
	return fabs(value) < 1e-300 ? 1e-300 : value;
}

/* The continued fraction of DLMF 8.17.22, by Lentz's method. */
static double
beta_fraction(double x, double a, double b)
{
	double value = 1, numerators = 1, denominators = 0;

	for (int term = 1; term < MAX_TERMS; term++) {
		const double m = floor(term / 2.0);
		const double top = term % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m);
		const double d = top * x / ((a + term - 1) * (a + term));

		denominators = 1 / away_from_zero(1 + d * denominators);
		numerators = away_from_zero(1 + d / numerators);
		value *= numerators * denominators;
		if (fabs(numerators * denominators - 1) < PRECISION)
			break;
	}
	return 1 / value;
}

/* The regularised incomplete beta function; y is 1 - x, given apart to keep its precision. */
static double
incomplete_beta(double x, double y, double a, double b)
{
	const double front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log(y));

	if (x < (a + 1) / (a + b + 2))
		return front * beta_fraction(x, a, b) / a;
	return 1 - front * beta_fraction(y, b, a) / b;
}

double
student_two_tails(double t, double degrees)
{
	const double total = degrees + t * t;

	return incomplete_beta(degrees / total, t * t / total, degrees / 2, 0.5);
}

static double
density(double t, double degrees)
{
	const double half = (degrees + 1) / 2;

	return exp(lgamma(half) - lgamma(degrees / 2) - half * log1p(t * t / degrees)) /
	    sqrt(degrees * acos(-1));
}

double
student_critical(double alpha, double degrees)
{
	double t = 0;

	/* The tail is convex, so Newton's steps from 0 never overshoot. */
	for (int i = 0; i < MAX_STEPS; i++) {
		const double step =
		    (student_two_tails(t, degrees) - alpha) / (2 * density(t, degrees));

		t += step;
		if (step < 1e-10 * t)
			break;
	}
	return t;
}

void
moments_add(struct moments *moments, double value)
{
	/* Welford's update, which large values with a small spread don't upset. */
	const double deviation = value - moments->mean;

	moments->count++;
	moments->mean += deviation / (double)moments->count;
	moments->squared_deviations += deviation * (value - moments->mean);
}

void
moments_add_known(struct moments *moments, double value)
{
	if (!isnan(value))
		moments_add(moments, value);
}

double
moments_mean(const struct moments *moments)
{
	return moments->count > 0 ? moments->mean : NAN;
}

double
moments_variance(const struct moments *moments)
{
	return moments->count > 1 ? moments->squared_deviations / (double)(moments->count - 1) :
				    NAN;
}

struct estimate
estimate_mean(const struct moments *moments)
{
	const double count = (double)moments->count;

	return (struct estimate){.value = moments_mean(moments),
	    .standard_error = sqrt(moments_variance(moments) / count),
	    .degrees = count - 1};
}

struct estimate
estimate_difference(struct estimate a, struct estimate b)
{
	const double of_a = a.standard_error * a.standard_error,
		     of_b = b.standard_error * b.standard_error;
	const double variance = of_a + of_b;
	const double degrees = variance > 0 ?
	    variance * variance / (of_a * of_a / a.degrees + of_b * of_b / b.degrees) :
	    a.degrees + b.degrees;

	return (struct estimate){
	    .value = a.value - b.value, .standard_error = sqrt(variance), .degrees = degrees};
}

/* The sum of squared deviations that lies behind the standard error of a mean. */
static double
squared_deviations(struct estimate mean)
{
	return mean.degrees > 0 ? pow(mean.standard_error, 2) * (mean.degrees + 1) * mean.degrees :
				  0;
}

struct estimate
estimate_pooled_difference(struct estimate a, struct estimate b)
{
	const double degrees = a.degrees + b.degrees;
	const double variance = (squared_deviations(a) + squared_deviations(b)) / degrees;

	return (struct estimate){.value = a.value - b.value,
	    .standard_error = sqrt(variance / (a.degrees + 1) + variance / (b.degrees + 1)),
	    .degrees = degrees};
}

struct interval
estimate_interval(struct estimate estimate, double alpha)
{
	if (!isfinite(estimate.standard_error) || !(estimate.degrees > 0))
		return (struct interval){NAN, NAN};
	const double margin = student_critical(alpha, estimate.degrees) * estimate.standard_error +
	    estimate.most_bias;

	return (struct interval){estimate.value - margin, estimate.value + margin};
}

struct interval
estimate_exp_interval(struct estimate estimate, double alpha)
{
	const struct interval logs = estimate_interval(estimate, alpha);

	return (struct interval){exp(logs.low), exp(logs.high)};
}
