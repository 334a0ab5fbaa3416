#include "plot/figures.h"

#include <math.h>

#include "analysis/explanation.h"
#include "plot/feeders.h"

const char *const FIGURE_NAMES[] = {
    "ops", "profile", "percentiles", "latency", "fairness", "cpu", "transfers"};

static struct point
throughput_of(const struct row *row)
{
	return (struct point){row->rate, row->interval};
}

static struct point
fairness_of(const struct row *row)
{
	return (struct point){moments_mean(&row->fairness), {NAN, NAN}};
}

static struct point
cpu_of(const struct row *row)
{
	const double busy_cpus = (row->user_ns + row->system_ns) / row->real_ns;

	return (struct point){busy_cpus * NS_PER_S / row->rate, {NAN, NAN}};
}

static struct point
latency_of(const struct row *row)
{
	const struct latency latency = row_latency(row);

	return (struct point){latency_percentile_ns(&latency, 0.99), {NAN, NAN}};
}

static struct point
transfers_of(const struct row *row)
{
	return (struct point){
	    moments_mean(&row->lock_transfers) + moments_mean(&row->data_transfers), {NAN, NAN}};
}

static const struct design {
	const char *title, *value_title;
	struct point (*point_of)(const struct row *);
	enum instrument_kind instrument;
	bool (*feed)(struct figure *, struct error *);
	const char *script;
} DESIGNS[FIGURE_COUNT] = {
    [FIGURE_OPS] = {"Lock throughput, with 95% intervals", "operations per second",
	.point_of = throughput_of},
    [FIGURE_PROFILE] = {"Where the threads' time goes", .instrument = INSTRUMENT_PROFILE,
	feed_profile, "plot/profile.gp"},
    [FIGURE_LATENCY] = {"Time to acquire the lock: 99th percentile", "ns", latency_of,
	.instrument = INSTRUMENT_LATENCY},
    [FIGURE_PERCENTILES] = {"Time to acquire the lock, by percentile",
	.instrument = INSTRUMENT_LATENCY, feed_percentiles, "plot/percentiles.gp"},
    [FIGURE_FAIRNESS] = {"Lock fairness", "Jain's index (1 is even)", .point_of = fairness_of},
    [FIGURE_CPU] = {"CPU time for each operation", "ns, over all threads", .point_of = cpu_of},
    [FIGURE_TRANSFERS] = {"Cache-line transfers for each acquisition",
	"transfers, of the lock and its data", .point_of = transfers_of},
};

static const struct design CHANGES = {
    "Changes, with intervals that hold together at 95%", .feed = feed_changes, "plot/changes.gp"};

bool
figure_lacks_changes(const struct summary *run)
{
	return run->run->kind == RUN_PROGRAM && run->results->locks.count < 2;
}

static bool
choose_design(enum figure_kind kind, const struct figure *figure, const struct design **chosen,
    struct error *error)
{
	const struct design *const design = *chosen = &DESIGNS[kind];
	bool measured = design->instrument == INSTRUMENT_NONE;
	size_t comparisons = 0;

	for (size_t i = 0; i < figure->run_count; i++) {
		comparisons += figure->runs[i].run->kind != RUN_SWEEP;
		measured = measured || summary_has(&figure->runs[i], design->instrument);
	}
	if (kind == FIGURE_PROFILE && figure->runs->run->kind == RUN_PROGRAM)
		return fail_input(error,
		    "the profile of exec is a table; see 'lockbench show' or 'lockbench report'");
	if (!measured)
		return fail_input(error, "that figure needs a run with --%s",
		    INSTRUMENT_NAMES[design->instrument]);
	if (figure->axis != NULL && (design->point_of == NULL || comparisons > 0))
		return fail_input(error, "that figure has no axis of threads for --x to replace");
	if (design->point_of == NULL || comparisons == 0)
		return true;
	if (comparisons < figure->run_count)
		return fail_input(error,
		    "the results of run and of ab or exec make different figures; plot them apart");
	if (kind != FIGURE_OPS)
		return fail_input(error,
		    "verdicts are plotted without --metric, and those of ab also as profile or "
		    "percentiles");
	*chosen = &CHANGES;
	return figure->run_count > 1 || !figure_lacks_changes(figure->runs) ||
	    fail_input(error, "there is one lock, and so no change to plot");
}

const char *
figure_program(enum figure_kind kind, const struct setting *axis, const struct summary *runs,
    size_t run_count, struct error *error)
{
	struct figure figure = {.runs = runs, .run_count = run_count, .axis = axis};
	const struct design *design;

	if (!choose_design(kind, &figure, &design, error))
		return NULL;
	figure.title = design->title;
	figure.value_title = design->value_title;
	figure.point_of = design->point_of;
	feed_page(&figure);
	const bool ok = (design->feed != NULL ? design->feed : feed_scaling)(&figure, error);
	const char *const program =
	    script_finish(&figure.script, string_or(design->script, "plot/scaling.gp"));

	return ok ? program : NULL;
}
