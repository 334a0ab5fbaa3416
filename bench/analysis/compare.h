/* The ways to find a comparison's changes. It is then ready to be judged. */
#ifndef ANALYSIS_COMPARE_H
#define ANALYSIS_COMPARE_H

#include "analysis/comparison.h"

/* From the results of `ab` or `exec`, by way of one of the next two. */
struct comparison comparison_of_summary(const struct summary *);
struct comparison comparison_of_pairs(const struct summary *);
struct comparison comparison_of_times(const struct summary *);

/* From saved data, by way of one of the next two. Free it even if that fails. */
bool comparison_of_sets(
    struct comparison *, const struct dataset[2], struct regime_choice, struct error *);
bool comparison_of_runs(
    struct comparison *, const struct dataset[2], struct regime_choice, struct error *);
struct comparison comparison_of_measures(const struct dataset[2]);

#endif
