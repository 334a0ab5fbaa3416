#include "stats/student.h"

#include <math.h>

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
