/* The types of plot that --metric can choose, and which of them suits a run. */
#include "analysis/explanation.h"
#include "plot/builder.h"
#include "samples/variant.h"

const char *const METRIC_NAMES[] = {"ops", "tradeoff", "profile", "percentiles", "latency", "wait",
    "fairness", "cpu", "transfers", "reads", "writes", "scorecard"};

struct plot_type {
	const char *title;
	const char *y_title;             /* if scaling.gp draws it */
	enum instrument_kind instrument; /* the runs must have used it */
	const char *title_with_bands;    /* replaces the title if every run has bands */
	/* Only for a type that has a script of its own. */
	const char *script;
	bool (*write_data)(struct plot *, struct error *);
};

static const struct plot_type PLOT_TYPES[METRIC_COUNT] = {
    [METRIC_OPS] = {"Lock throughput, with 95% intervals", .y_title = "operations per second",
	.title_with_bands = "Lock throughput, with the model's bands"},
    [METRIC_TRADEOFF] = {"Lock throughput with 95% intervals, beside fairness",
	.y_title = "operations per second",
	.title_with_bands = "Lock throughput with the model's bands, beside fairness"},
    [METRIC_PROFILE] = {"Where the threads' time goes", .instrument = INSTRUMENT_PROFILE,
	.script = "plot/profile.gp", .write_data = write_profile_data},
    [METRIC_PERCENTILES] = {"Time to acquire the lock, by percentile",
	.instrument = INSTRUMENT_LATENCY, .script = "plot/percentiles.gp",
	.write_data = write_percentiles_data},
    [METRIC_LATENCY] = {"Time to acquire the lock: 99th percentile", .y_title = "p99 wait",
	.instrument = INSTRUMENT_LATENCY},
    [METRIC_WAIT] = {"The longest wait in a typical window", .y_title = "longest wait",
	.instrument = INSTRUMENT_LATENCY},
    [METRIC_FAIRNESS] = {"Lock fairness", .y_title = "fairness: Jain's index (1 is even)"},
    [METRIC_CPU] = {"CPU time for each operation", .y_title = "ns, over all threads"},
    [METRIC_TRANSFERS] = {"Cache-line transfers for each acquisition",
	.y_title = "transfers, of the lock and its data"},
    [METRIC_READS] = {"The readers' throughput", .y_title = "reads per second"},
    [METRIC_WRITES] = {"The writers' throughput", .y_title = "writes per second"},
    [METRIC_SCORECARD] =
	{"Scorecard: the best lock in each condition scores 1, and darker is worse",
	    .script = "plot/scorecard.gp", .write_data = write_scorecard_data},
};

/* For the results of `ab` and `exec`, this replaces METRIC_OPS. */
static const struct plot_type CHANGES = {
    "Changes, with 95% intervals", .script = "plot/changes.gp", .write_data = write_changes_data};

bool
has_nothing_to_plot(const struct summary *run)
{
	return run->run->kind == RUN_PROGRAM && run->results->locks.count < 2;
}

static bool
some_run_used(const struct plot *plot, enum instrument_kind instrument)
{
	each_item (const struct summary, run, plot->runs, plot->run_count)
		if (summary_has(run, instrument))
			return true;
	return false;
}

/* Fails if these runs can't give the plot that was asked for. */
static bool
choose_type(const struct plot *plot, const struct plot_type **chosen, struct error *error)
{
	const enum metric metric = plot->request->metric;
	const struct plot_type *const type = &PLOT_TYPES[metric];
	size_t comparisons = 0;

	*chosen = type;
	each_item (const struct summary, run, plot->runs, plot->run_count)
		comparisons += run->run->kind != RUN_SWEEP;
	if (metric == METRIC_PROFILE && plot->runs->run->kind == RUN_PROGRAM)
		return fail_input(error,
		    "the profile of exec is a table; see 'lockbench show' or 'lockbench report'");
	if (type->instrument != INSTRUMENT_NONE && !some_run_used(plot, type->instrument))
		return fail_input(
		    error, "that figure needs a run with --%s", INSTRUMENT_NAMES[type->instrument]);
	if (plot->axis.kind != AXIS_THREADS && (type->script != NULL || comparisons > 0))
		return fail_input(error, "that figure has no axis of threads for --x to replace");
	if (type->script != NULL || comparisons == 0)
		return true;
	if (comparisons < plot->run_count)
		return fail_input(error,
		    "the results of run and of ab or exec make different figures; plot them apart");
	if (metric != METRIC_OPS)
		return fail_input(error,
		    "verdicts are plotted without --metric, and those of ab also as profile or "
		    "percentiles");
	*chosen = &CHANGES;
	return plot->run_count > 1 || !has_nothing_to_plot(plot->runs) ||
	    fail_input(error,
		"this run compares nothing, so there is no change to plot; see its tables with "
		"'lockbench show'");
}

static void
list_locks(struct plot *plot, const struct summary *runs, size_t run_count)
{
	struct numbering locks = {0}, bases = {0};

	each_item (const struct summary, run, runs, run_count) {
		for (size_t i = 0; i < run->results->locks.count; i++) {
			const char *const lock = run->results->locks.items[i],
					  *const base = variant_of(lock).base;

			if (numbering_add(&locks, "%s", lock) == plot->locks.count)
				strings_add(&plot->locks, "%s", lock);
			if (numbering_add(&bases, "%s", base) == plot->bases.count)
				strings_add(&plot->bases, "%s", base);
		}
	}
	numbering_free(&locks);
	numbering_free(&bases);
}

static const char *
short_name(const struct run_record *run)
{
	return string_or(run->label,
	    string_or(run->source == SIMULATED ? run->machine.cpu : run->machine.arch, "run"));
}

const char *
run_name(const struct plot *plot, const struct summary *run)
{
	const char *const name = short_name(run->run);

	each_item (const struct summary, other, plot->runs, plot->run_count)
		if (other != run && string_equal(short_name(other->run), name))
			return string_kept("%s #%td", name, run - plot->runs + 1);
	return plot->run_count > 1 ? name : "";
}

static const char *
warnings_mark(const struct summary *summary)
{
	/* A partial run always has one warning, and its note already says that it is partial. */
	const size_t already_shown = summary->results->complete ? 0 : 1;
	struct strings warnings = {0};

	if (summary->anomalies.groups_using_disturbed > 0)
		return " (the machine was busy)";
	add_run_warnings(&warnings, summary);
	const size_t count = warnings.count;

	strings_free(&warnings);
	return count > already_shown ? " (this run has warnings)" : "";
}

/* A remark is a note that a paper would have in the figure's caption. */
static void
add_remark(struct plot *plot, const char *remark)
{
	if (remark != NULL && plot->request->caption != NULL)
		strings_add_once(plot->request->caption, remark);
	else
		page_add_note(&plot->page, remark);
}

static void
describe_machine(struct plot *plot, const struct summary *summary)
{
	const struct run_record *const run = summary->run;
	const char *machine = machine_line(run);
	struct text line = {0};

	if (plot->request->caption != NULL && run->source != SIMULATED) {
		add_remark(plot, machine);
		machine = string_or(run->machine.cpu, machine);
	}
	text_add(
	    &line, "%s", plot->run_count > 1 ? run_name(plot, summary) : string_or(run->label, ""));
	text_add_item(&line, ": ", "%s%s%s%s", machine, source_mark(run->source),
	    summary->results->complete ? "" : " (partial run)", warnings_mark(summary));
	page_add_note(&plot->page, text_keep(&line));
	for (enum thread_role role = FIRST_ROLE; role < ROLE_COUNT; role++)
		page_add_note(&plot->page, starvation_note(summary, role));
}

/* Says what the model does with the locks that are drawn. Only a caption has room for it all. */
static void
remark_on_locks(struct plot *plot, const struct summary *run, const struct slice *slice)
{
	const char *const page_lock =
	    string_or(scenario_param(slice->scenario, PAGE_LOCK_PARAM), "");

	each_row (row, slice) {
		if (!is_lock_picked(plot, row->lock))
			continue;
		if (string_equal(row->lock, "pthread-mutex") ||
		    string_equal(page_lock, "pthread-mutex"))
			add_remark(plot, modelled_mutex_note(run->run));
		if (plot->request->caption != NULL)
			add_remark(plot, sleeping_lock_note(row));
	}
}

static void
add_notes(struct plot *plot)
{
	each_item (const struct summary, run, plot->runs, plot->run_count)
		describe_machine(plot, run);
	each_item (const struct summary, run, plot->runs, plot->run_count) {
		if (run->run->source == SIMULATED)
			add_remark(plot, model_accuracy(run->run));
		each_slice (slice, run)
			if (is_slice_picked(plot, run, slice, ALL_THREADS))
				remark_on_locks(plot, run, slice);
		if (summary_is_open_loop(run) && plot->request->metric == METRIC_LATENCY)
			add_remark(plot,
			    "Waits count from when an operation was due: a typical round, with 95% "
			    "intervals. \"none\" is the floor, without a lock.");
	}
}

static void
add_quantity(struct plot *plot, enum metric metric)
{
	plot->quantities[plot->quantity_count++] =
	    (struct quantity){metric, PLOT_TYPES[metric].y_title};
}

static void
add_quantities(struct plot *plot)
{
	add_quantity(plot, plot->request->metric);
	if (plot->request->metric != METRIC_TRADEOFF)
		return;
	add_quantity(plot, METRIC_FAIRNESS);
	if (some_run_used(plot, INSTRUMENT_LATENCY)) {
		add_quantity(plot, METRIC_WAIT);
		add_remark(plot, "The longest wait is that of a typical window.");
	} else {
		add_remark(plot, "The longest wait needs a run with --latency.");
	}
}

static const char *
title_of(const struct plot_type *type, const struct summary *runs, size_t run_count)
{
	each_item (const struct summary, run, runs, run_count)
		if (!has_bands(run->run))
			return type->title;
	return string_or(type->title_with_bands, type->title);
}

const char *
plot_script(const struct plot_request *request, const struct summary *runs, size_t run_count,
    struct error *error)
{
	struct plot plot = {.request = request, .runs = runs, .run_count = run_count};
	const struct plot_type *type;

	if (!axis_named(&plot.axis, string_or(request->axis, "threads"), runs, run_count, error) ||
	    !choose_type(&plot, &type, error))
		return NULL;
	plot.page.title = string_or(request->title, title_of(type, runs, run_count));
	if (request->all_runs != NULL)
		list_locks(&plot, request->all_runs, request->all_run_count);
	else
		list_locks(&plot, runs, run_count);
	add_notes(&plot);
	add_quantities(&plot);
	bool (*const write_data)(struct plot *, struct error *) =
	    type->script != NULL ? type->write_data : write_scaling_data;
	const bool ok = write_data(&plot, error) && check_renames(&plot, error) &&
	    page_write(&plot.page, &request->size, &plot.script, request->warnings, error);
	const char *const script =
	    script_finish(&plot.script, string_or(type->script, "plot/scaling.gp"));

	page_free(&plot.page);
	strings_free(&plot.style_names);
	strings_free(&plot.locks);
	strings_free(&plot.bases);
	strings_free(&plot.shown_names);
	return ok ? script : NULL;
}

struct plot_request
default_plot(const struct summary *run)
{
	const struct axis axis = axis_swept(run);
	struct plot_request request = {
	    .metric = axis.kind == AXIS_MACRO ? METRIC_TRADEOFF : METRIC_OPS,
	    .axis = axis.name,
	    .all_runs = run,
	    .all_run_count = 1,
	};
	struct error ignored;

	/* A plot along another axis may need too many panels; then fall back to threads. */
	if (axis.kind == AXIS_THREADS || plot_script(&request, run, 1, &ignored) == NULL) {
		request.metric = METRIC_OPS;
		request.axis = NULL;
	}
	if (summary_is_open_loop(run) && run->run->kind == RUN_SWEEP)
		request.metric = METRIC_LATENCY;
	return request;
}

bool
has_one_thread_count(const struct summary *run)
{
	each_slice (slice, run)
		if (slice->group->threads != run->slices->group->threads)
			return false;
	return true;
}

bool
switch_to_plot_by_threads(struct plot_request *request, const struct summary *run)
{
	struct error ignored;

	if (request->metric != METRIC_OPS || request->axis == NULL ||
	    !string_equal(request->axis, setting_name(&SETTINGS[READS_SETTING])) ||
	    has_one_thread_count(run))
		return false;
	request->axis = NULL;
	return plot_script(request, run, 1, &ignored) != NULL;
}
