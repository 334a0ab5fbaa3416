/* The changes between two sets of another tool's figures, by Welch's test over their runs. */
#include <math.h>

#include "analysis/comparison.h"
#include "base/alloc.h"

enum { FEWEST_RUNS = 3, SUSPECT_RATIO = 100 };

static bool
has_zero(const struct measure *measure)
{
	for (size_t i = 0; measure != NULL && i < measure->count; i++)
		if (measure->values[i] == 0)
			return true;
	return false;
}

/* The logarithm of the geometric mean; or of the plain mean, where zeros rule that out. */
static struct estimate
log_level(const struct measure *measure, bool plain)
{
	struct moments moments = {0};

	for (size_t i = 0; i < measure->count; i++)
		moments_add(&moments, plain ? measure->values[i] : log(measure->values[i]));
	struct estimate level = estimate_mean(&moments);

	if (plain)
		level = (struct estimate){
		    log(level.value), level.standard_error / level.value, level.degrees};
	/* Runs that all round to the same figure don't make it exact. */
	const double rounding = measure->resolution / sqrt(12) / exp(level.value);
	if (level.standard_error < rounding)
		level.standard_error = rounding;
	return level;
}

static void
add_change(struct comparison *comparison, const struct measure *either,
    const struct measure *const pair[2])
{
	const bool plain = has_zero(pair[BEFORE]) || has_zero(pair[AFTER]);
	struct change *const change = comparison_add(comparison);
	struct estimate levels[2] = {{NAN, NAN, NAN}, {NAN, NAN, NAN}};

	change->name = change->label = comparison_keep(comparison,
	    pair[AFTER] == NULL || string_equal(either->name, pair[AFTER]->name) ?
		string_copy(either->name) :
		string_format("%s vs %s", either->name, pair[AFTER]->name));
	change->unit = either->unit;
	change->lower_is_better = either->lower_is_better;
	for (int side = BEFORE; side <= AFTER; side++) {
		if (pair[side] == NULL)
			continue;
		levels[side] = log_level(pair[side], plain);
		change->values[side] = exp(levels[side].value);
		change->cold[side] = moments_mean(&pair[side]->cold);
		if (pair[side]->count < FEWEST_RUNS)
			change->reason = "there are fewer than 3 runs on a side, too few to tell a "
					 "change from noise";
	}
	change->log_ratio = estimate_difference(levels[AFTER], levels[BEFORE]);
	if (fabs(change->log_ratio.value) > log(SUSPECT_RATIO) && isfinite(change->log_ratio.value))
		strings_add(&comparison->warnings,
		    "%s differs over %d-fold; check the sides' units and decimal marks",
		    change->name, SUSPECT_RATIO);
	if (change->reason == NULL && (change->values[BEFORE] == 0 || change->values[AFTER] == 0))
		change->reason = "a side is zero in every run, which gives no ratio";
}

static void
describe_runs(struct comparison *comparison, const struct dataset sets[2])
{
	size_t runs[2] = {0, 0};

	for (int side = BEFORE; side <= AFTER; side++)
		for (size_t i = 0; i < sets[side].measure_count; i++)
			runs[side] = sets[side].measures[i].count > runs[side] ?
			    sets[side].measures[i].count :
			    runs[side];
	strings_add(&comparison->preamble, "%zu run%s before and %zu after, read as %s",
	    runs[BEFORE], plural(runs[BEFORE]), runs[AFTER], sets[BEFORE].format);
	if (sets[BEFORE].measures[0].unit[0] == '\0')
		strings_add(&comparison->caveats, "%s",
		    sets[BEFORE].measures[0].lower_is_better ?
			"Lower is taken as better." :
			"Higher is taken as better; for times, add --lower-is-better.");
}

void
comparison_of_measures(struct comparison *comparison, const struct dataset sets[2])
{
	/* One command timed on each side is a pair, whatever they were called. */
	const bool only_pair = sets[BEFORE].measure_count == 1 && sets[AFTER].measure_count == 1 &&
	    sets[BEFORE].names_vary;

	for (size_t i = 0; i < sets[BEFORE].measure_count; i++) {
		const struct measure *const before = &sets[BEFORE].measures[i];

		add_change(comparison, before,
		    (const struct measure *const[]){before,
			only_pair ? sets[AFTER].measures :
				    dataset_find(&sets[AFTER], before->name)});
	}
	for (size_t i = 0; !only_pair && i < sets[AFTER].measure_count; i++)
		if (dataset_find(&sets[BEFORE], sets[AFTER].measures[i].name) == NULL)
			add_change(comparison, &sets[AFTER].measures[i],
			    (const struct measure *const[]){NULL, &sets[AFTER].measures[i]});
	describe_runs(comparison, sets);
}
