/* The paired and the unpaired estimator, and the rules for zeros, rounding, drift and stalls. */
#include "analysis/observations.h"

#include <math.h>

#include "base/alloc.h"

/* With fewer files in all, their spread is too uncertain to be of use. */
enum { FEWEST_FILES = 3, FEWEST_SAVED_RUNS = 4 };
/* A side with fewer files shows too little of its own spread, so the sides share theirs. */
enum { FEWEST_FILES_FOR_WELCH = 3 };
/* Student's distribution is as good as normal here. */
static const double MOST_DEGREES = 1e4;

void
observations_add(struct observations *series, size_t batch, double value)
{
	*append(series->items, series->count) =
	    (struct observation){.batch = batch, .value = value};
}

static int
compare_batches(const void *left, const void *right)
{
	const struct observation *const a = left, *const b = right;

	return ORDER(a->batch, b->batch);
}

void
observations_sort(struct observations *series)
{
	sort_array(series->items, series->count, compare_batches);
}

/* A series, summed up. The moments are of logarithms, unless the mean is arithmetic. */
struct totals {
	struct moments values, batch_means;
	double variance, degrees; /* sums over the observations */
};

static struct totals
totals_of(const struct observations *series, enum mean mean)
{
	struct totals totals = {0};
	struct moments batch = {0};

	each_item (const struct observation, item, series->items, series->count) {
		const double value = mean == GEOMETRIC_MEAN ? log(item->value) : item->value;

		totals.variance += item->variance;
		totals.degrees += item->degrees;
		moments_add(&totals.values, value);
		moments_add(&batch, value);
		if (item + 1 == series->items + series->count || item[1].batch != item->batch) {
			moments_add(&totals.batch_means, batch.mean);
			batch = (struct moments){0};
		}
	}
	return totals;
}

struct estimate
observations_log_mean(const struct observations *series)
{
	const struct totals totals = totals_of(series, GEOMETRIC_MEAN);

	return estimate_mean(&totals.values);
}

double
observations_mean(const struct observations *series, enum mean mean)
{
	const struct totals totals = totals_of(series, mean);
	const double average = moments_mean(&totals.batch_means);

	return mean == GEOMETRIC_MEAN ? exp(average) : average;
}

/*
 * Values that all round to the same figure don't make it exact. This is the least standard error of
 * the logarithm of their mean: that of an error spread evenly over one step.
 */
static double
rounding_error(const struct observations *series, double average, size_t count)
{
	const double error = series->resolution / sqrt(12) / average;

	return series->rounds_at_random ? error / sqrt((double)count) : error;
}

static void
allow_for_rounding(struct estimate *estimate, double least_error)
{
	if (estimate->standard_error < least_error) {
		estimate->standard_error = least_error;
		estimate->is_limited_by_rounding = true;
	}
}

/* A value's logarithm; or, by the delta method, what stands for it near an arithmetic mean. */
static double
as_logarithm(double value, double average, enum mean mean)
{
	return mean == GEOMETRIC_MEAN ? log(value) : log(average) + value / average - 1;
}

struct estimate
paired_log_ratio(
    const struct observations *before, const struct observations *after, enum mean mean)
{
	const double mean_before = observations_mean(before, mean),
		     mean_after = observations_mean(after, mean);
	struct moments differences = {0};

	for (size_t i = 0, j = 0; i < before->count && j < after->count;) {
		const struct observation first = before->items[i], second = after->items[j];

		if (first.batch == second.batch)
			moments_add(&differences,
			    as_logarithm(second.value, mean_after, mean) -
				as_logarithm(first.value, mean_before, mean));
		if (first.batch <= second.batch)
			i++;
		if (second.batch <= first.batch)
			j++;
	}
	struct estimate ratio = estimate_mean(&differences);
	const double coarser = fmax(rounding_error(before, mean_before, differences.count),
	    rounding_error(after, mean_after, differences.count));

	/* A difference holds two rounded values. */
	allow_for_rounding(&ratio, sqrt(2) * coarser);
	ratio.most_bias = before->stall_bias + after->stall_bias;
	return ratio;
}

/* One side of an unpaired comparison. The estimates are of the logarithm of its mean. */
struct unpaired_side {
	struct totals totals;
	struct estimate by_value; /* as if all its values were independent */
	struct estimate by_file;  /* with each file as one observation */
	double files;
};

static struct estimate
log_of_mean(const struct observations *series, const struct moments *moments, enum mean mean)
{
	struct estimate estimate = estimate_mean(moments);

	if (mean == ARITHMETIC_MEAN) {
		estimate.standard_error /= estimate.value;
		estimate.value = log(estimate.value);
	}
	allow_for_rounding(&estimate, rounding_error(series, exp(estimate.value), moments->count));
	return estimate;
}

static struct unpaired_side
unpaired_side_of(const struct observations *series, enum mean mean)
{
	const struct totals totals = totals_of(series, mean);

	return (struct unpaired_side){.totals = totals,
	    .by_value = log_of_mean(series, &totals.values, mean),
	    .by_file = log_of_mean(series, &totals.batch_means, mean),
	    .files = (double)totals.batch_means.count};
}

/* The mean over saved runs, whose spread is never taken to be less than the assumed drift. */
static struct estimate
with_assumed_drift(const struct unpaired_side *side)
{
	const double of_rounds = side->totals.variance / side->files;
	const double least_variance = of_rounds + ASSUMED_DRIFT * ASSUMED_DRIFT;
	struct estimate estimate = side->by_file;

	if (moments_variance(&side->totals.batch_means) > least_variance)
		return estimate;
	estimate.standard_error =
	    side->totals.degrees > 0 ? sqrt(least_variance / side->files) : NAN;
	/* The drift is taken as known, so only the rounds' part is uncertain (Satterthwaite). */
	estimate.degrees =
	    fmin(side->totals.degrees * pow(least_variance / of_rounds, 2), MOST_DEGREES);
	return estimate;
}

/* The standard error that the difference would have if the files did not drift at all. */
static double
error_without_drift(
    const struct unpaired_side *before, const struct unpaired_side *after, bool of_saved_runs)
{
	if (!of_saved_runs)
		return estimate_difference(after->by_value, before->by_value).standard_error;
	const double variance =
	    (before->totals.variance + after->totals.variance) / (before->files + after->files);

	return sqrt(variance / before->files + variance / after->files);
}

bool
files_show_drift(const struct observations *before, const struct observations *after)
{
	const size_t files = totals_of(before, ARITHMETIC_MEAN).batch_means.count +
	    totals_of(after, ARITHMETIC_MEAN).batch_means.count;

	if (before->is_of_saved_runs)
		return before->count > 0 && after->count > 0 && files >= FEWEST_SAVED_RUNS;
	return files >= FEWEST_FILES || (files > 1 && (before->count == 0 || after->count == 0));
}

struct estimate
unpaired_log_ratio(
    const struct observations *before, const struct observations *after, enum mean mean)
{
	const struct unpaired_side first = unpaired_side_of(before, mean);
	const struct unpaired_side second = unpaired_side_of(after, mean);
	const bool of_saved_runs = before->is_of_saved_runs;
	struct estimate ratio;

	if (files_show_drift(before, after)) {
		/* A file's values share the state of the machine, so a file is one observation. */
		if (of_saved_runs || fmin(first.files, second.files) < FEWEST_FILES_FOR_WELCH)
			ratio = estimate_pooled_difference(second.by_file, first.by_file);
		else
			ratio = estimate_difference(second.by_file, first.by_file);
		/* Files that agree by luck are no surer than the values in them. */
		ratio.standard_error =
		    fmax(ratio.standard_error, error_without_drift(&first, &second, of_saved_runs));
	} else if (of_saved_runs) {
		ratio =
		    estimate_difference(with_assumed_drift(&second), with_assumed_drift(&first));
	} else {
		/* We know nothing of another tool's drift, so the report says that it is unseen. */
		ratio = estimate_difference(second.by_value, first.by_value);
	}
	ratio.most_bias = before->stall_bias + after->stall_bias;
	return ratio;
}
