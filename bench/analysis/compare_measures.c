/* The changes between two sets of another tool's figures, by Welch's test over their runs. */
#include <math.h>

#include "analysis/compare.h"

enum { FEWEST_RUNS = 3 };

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
	struct change *const change = comparison_add(
	    comparison, either->name, pair[AFTER] != NULL ? pair[AFTER]->name : either->name);
	struct estimate levels[2] = {{NAN, NAN, NAN}, {NAN, NAN, NAN}};

	change->unit = either->unit;
	change->lower_is_better = either->lower_is_better;
	for (int side = BEFORE; side <= AFTER; side++) {
		if (pair[side] == NULL)
			continue;
		levels[side] = log_level(pair[side], plain);
		change->values[side] = exp(levels[side].value);
		change->cold[side] = moments_mean(&pair[side]->cold);
		if (pair[side]->count < FEWEST_RUNS)
			change->obstacle = TOO_FEW_RUNS;
	}
	change->log_ratio = estimate_difference(levels[AFTER], levels[BEFORE]);
	if (change->obstacle == NO_OBSTACLE &&
	    (change->values[BEFORE] == 0 || change->values[AFTER] == 0))
		change->obstacle = ALWAYS_ZERO;
}

struct comparison
comparison_of_measures(const struct dataset sets[2])
{
	struct comparison comparison = comparison_new(OF_MEASURES, NAN);
	/* One command timed on each side is a pair, whatever they were called. */
	const bool only_pair = sets[BEFORE].measure_count == 1 && sets[AFTER].measure_count == 1 &&
	    sets[BEFORE].names_vary;

	for (size_t i = 0; i < sets[BEFORE].measure_count; i++) {
		const struct measure *const before = &sets[BEFORE].measures[i];

		add_change(&comparison, before,
		    (const struct measure *const[]){before,
			only_pair ? sets[AFTER].measures :
				    dataset_find(&sets[AFTER], before->name)});
	}
	for (size_t i = 0; !only_pair && i < sets[AFTER].measure_count; i++)
		if (dataset_find(&sets[BEFORE], sets[AFTER].measures[i].name) == NULL)
			add_change(&comparison, &sets[AFTER].measures[i],
			    (const struct measure *const[]){NULL, &sets[AFTER].measures[i]});
	comparison.sets = sets;
	return comparison;
}
