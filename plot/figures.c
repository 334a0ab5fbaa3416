#include "plot/figures.h"

#include "analysis/explanation.h"
#include "plot/changes.h"
#include "plot/explanations.h"
#include "plot/scaling.h"

const char *const FIGURE_NAMES[] = {
    "ops", "profile", "latency", "percentiles", "fairness", "cpu", "transfers"};

bool
figure_lacks_changes(const struct summary *run)
{
	return run->run->kind == RUN_PROGRAM && run->results->locks.count < 2;
}

char *
figure_program(enum figure_kind kind, const struct setting *axis, const struct summary *runs,
    size_t run_count, struct error *error)
{
	static const struct metric *const metrics[FIGURE_COUNT] = {
	    [FIGURE_OPS] = &THROUGHPUT_METRIC,
	    [FIGURE_LATENCY] = &LATENCY_METRIC,
	    [FIGURE_FAIRNESS] = &FAIRNESS_METRIC,
	    [FIGURE_CPU] = &CPU_METRIC,
	    [FIGURE_TRANSFERS] = &TRANSFERS_METRIC};
	static const enum instrument_kind instruments[FIGURE_COUNT] = {
	    [FIGURE_PROFILE] = INSTRUMENT_PROFILE,
	    [FIGURE_LATENCY] = INSTRUMENT_LATENCY,
	    [FIGURE_PERCENTILES] = INSTRUMENT_LATENCY};
	size_t comparisons = 0;
	bool measured = instruments[kind] == INSTRUMENT_NONE;

	for (size_t i = 0; i < run_count; i++) {
		comparisons += runs[i].run->kind != RUN_SWEEP;
		measured = measured || summary_has(&runs[i], instruments[kind]);
	}
	if (kind == FIGURE_PROFILE && runs->run->kind == RUN_PROGRAM)
		error_set(error, ERROR_INPUT,
		    "the profile of exec is a table; see 'lockbench show' or 'lockbench report'");
	else if (!measured)
		error_set(error, ERROR_INPUT, "that figure needs a run with --%s",
		    INSTRUMENT_NAMES[instruments[kind]]);
	else if (axis != NULL && (metrics[kind] == NULL || comparisons > 0))
		error_set(
		    error, ERROR_INPUT, "that figure has no axis of threads for --x to replace");
	else if (kind == FIGURE_PROFILE)
		return profile_program(runs, run_count, error);
	else if (kind == FIGURE_PERCENTILES)
		return percentiles_program(runs, run_count, error);
	else if (comparisons == 0)
		return scaling_program(runs, run_count, metrics[kind], axis, error);
	else if (comparisons < run_count)
		error_set(error, ERROR_INPUT,
		    "the results of run and of ab or exec make different figures; plot them apart");
	else if (kind != FIGURE_OPS)
		error_set(error, ERROR_INPUT,
		    "verdicts are plotted without --metric, and those of ab also as profile or "
		    "percentiles");
	else if (run_count == 1 && figure_lacks_changes(runs))
		error_set(error, ERROR_INPUT, "there is one lock, and so no change to plot");
	else
		return changes_program(runs, run_count, error);
	return NULL;
}
