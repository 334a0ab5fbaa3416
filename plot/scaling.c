#include "plot/scaling.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/explanation.h"
#include "plot/gnuplot.h"
#include "plot/page.h"
#include "plot/panels.h"
#include "plot/style.h"
#include "words/run.h"

enum { MAX_LOCKS = 56 };

struct figure {
	const struct summary *runs;
	size_t run_count;
	const struct metric *metric;
	const struct setting *axis; /* NULL for threads */
	struct panels panels;
	struct strings locks;
	struct text program, points, series;
	size_t series_count;
};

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

const struct metric TRANSFERS_METRIC = {"Cache-line transfers for each acquisition",
    "transfers, of the lock and its data", transfers_of};
const struct metric THROUGHPUT_METRIC = {
    "Lock throughput, with 95% intervals", "operations per second", throughput_of};
const struct metric FAIRNESS_METRIC = {"Lock fairness", "Jain's index (1 is even)", fairness_of};
const struct metric CPU_METRIC = {"CPU time for each operation", "ns, over all threads", cpu_of};
const struct metric LATENCY_METRIC = {
    "Time to acquire the lock: 99th percentile", "ns", latency_of};

/* Adds the lock's points in one panel, if it has any, and widens `range` to hold them. */
static void
add_series(struct figure *figure, const struct panel *panel, size_t lock, struct interval *range)
{
	const size_t length_before = figure->points.length;

	for (size_t i = 0; i < panel->slice_count; i++) {
		const struct slice *const slice = panel->slices[i].slice;

		each_row (row, slice) {
			const struct point point = figure->metric->of(row);

			if (!isfinite(point.value) ||
			    !string_equal(row->lock, figure->locks.items[lock]))
				continue;
			/* fmin and fmax pass over a missing interval. */
			const double low = fmin(point.interval.low, point.value);
			const double high = fmin(fmax(point.interval.high, point.value), 1e30);

			text_add(&figure->points, "%" PRIu64 " %.6g %.6g %.6g\n",
			    panel->slices[i].x, point.value, low, high);
			/* One wild interval runs off the panel, and doesn't squash the rest. */
			if (point.value > 0)
				range->low = fmin(range->low, fmax(low, point.value / 1.5));
			range->high = fmax(range->high, fmin(high, point.value * 1.5));
		}
	}
	if (figure->points.length > length_before) {
		text_add(&figure->points, "\n\n");
		gnuplot_set_number(
		    &figure->series, "series_lock", ++figure->series_count, (double)lock + 1);
	}
}

static struct phrase
x_label(const struct figure *figure, uint64_t x)
{
	return figure->axis != NULL ? setting_as_typed(figure->axis, x) : show_count((double)x);
}

static const char *
x_name(const struct figure *figure)
{
	return figure->axis != NULL ? setting_name(figure->axis) : "threads";
}

static const char *
panel_note(const struct figure *figure, const struct panel *panel)
{
	const enum source source = figure->runs[panel->run].run->source;
	const char *const run_name = page_run_name(figure->runs, figure->run_count, panel->run);
	struct interval regimes = {NAN, NAN};
	struct text note = {0}, split = {0};
	bool some_unsplit = false;

	for (size_t i = 0; i < panel->slice_count; i++) {
		const struct slice *const slice = panel->slices[i].slice;

		regimes.low = fmin(regimes.low, slice->regime_ns);
		regimes.high = fmax(regimes.high, slice->regime_ns);
		if (!isnan(slice->regime_ns))
			text_add_item(&split, ",", "%s", x_label(figure, panel->slices[i].x).chars);
		some_unsplit |= isnan(slice->regime_ns) && slice->group->threads > 1;
	}
	if (source != MEASURED)
		text_add_item(&note, ", ", "%s", SOURCE_NAMES[source]);
	if (regimes.low < regimes.high)
		text_add_item(&note, ", ", "%s to %s regimes", regime_name(regimes.low),
		    regime_name(regimes.high));
	else if (!isnan(regimes.low))
		text_add_item(&note, ", ", "%s regime", regime_name(regimes.low));
	if (some_unsplit && split.length > 0)
		text_add(&note, " at %s %s", split.chars, x_name(figure));
	free(split.chars);
	if (panel->slices[0].slice->group->oversubscribed)
		text_add_item(&note, ", ", "oversubscribed");
	/* Last, since a long one runs off the panel. */
	if (run_name[0] != '\0')
		text_add_item(&note, ", ", "%s", run_name);
	return text_keep(&note);
}

static void
describe_panel(struct figure *figure, size_t index, struct interval *range)
{
	const struct panel *const panel = &figure->panels.items[index];
	struct text *const program = &figure->program;
	struct text values = {0}, labels = {0};
	const size_t number = index + 1;

	for (size_t i = 0; i < panel->slice_count; i++) {
		text_add_item(&values, " ", "%" PRIu64, panel->slices[i].x);
		text_add_item(&labels, " ", "%s", x_label(figure, panel->slices[i].x).chars);
	}
	text_add(program, "panel_xs[%zu] = \"%s\"\npanel_labels[%zu] = \"%s\"\n", number,
	    text_keep(&values), number, text_keep(&labels));
	gnuplot_set_text(program, "panel_note", number, panel_note(figure, panel));
	gnuplot_set_number(program, "panel_run", number, (double)panel->run + 1);
	gnuplot_set_number(program, "panel_scenario", number, (double)panel->scenario + 1);
	gnuplot_set_number(program, "panel_row", number, (double)panel->row);
	gnuplot_set_number(program, "panel_column", number, (double)panel->column);
	gnuplot_set_number(program, "panel_first_series", number, (double)figure->series_count + 1);
	for (size_t lock = 0; lock < figure->locks.count; lock++)
		add_series(figure, panel, lock, range);
	gnuplot_set_number(program, "panel_last_series", number, (double)figure->series_count);
}

static void
describe_panels(struct figure *figure)
{
	static const char *const panel_arrays[] = {"panel_xs", "panel_labels", "panel_note",
	    "panel_run", "panel_scenario", "panel_row", "panel_column", "panel_first_series",
	    "panel_last_series", NULL};
	const struct panels *const panels = &figure->panels;
	const size_t scenario_count = panels->scenario_titles.count;
	struct text *const program = &figure->program;
	/* A scenario has one scale in all its panels, so that they can be compared by eye. */
	struct interval *const ranges = new_array(struct interval, scenario_count);

	gnuplot_set_number(program, "rows", 0, (double)panels->rows);
	gnuplot_set_number(program, "columns", 0, (double)panels->columns);
	gnuplot_declare_arrays(program, panel_arrays, panels->count);
	for (size_t i = 0; i < scenario_count; i++)
		ranges[i].low = INFINITY;
	for (size_t i = 0; i < panels->count; i++)
		describe_panel(figure, i, &ranges[panels->items[i].scenario]);
	gnuplot_set_texts(program, "scenario_title", &panels->scenario_titles);
	gnuplot_declare_arrays(
	    program, (const char *const[]){"scenario_low", "scenario_high", NULL}, scenario_count);
	for (size_t i = 0; i < scenario_count; i++) {
		gnuplot_set_number(
		    program, "scenario_low", i + 1, ranges[i].high > 0 ? ranges[i].low : 1);
		gnuplot_set_number(
		    program, "scenario_high", i + 1, ranges[i].high > 0 ? ranges[i].high : 1);
	}
	free(ranges);
}

static void
describe_edges(struct figure *figure)
{
	enum { MOST_EDGES_A_RUN = 8 };
	struct text edges = {0};
	size_t count = 0;

	for (size_t run = 0; figure->axis == NULL && run < figure->run_count; run++) {
		const struct run_record *const record = figure->runs[run].run;

		for (size_t i = 0; i < record->edge_count && i < MOST_EDGES_A_RUN; i++) {
			gnuplot_set_number(&edges, "edge_run", ++count, (double)run + 1);
			gnuplot_set_number(&edges, "edge_threads", count, record->edges[i].threads);
			gnuplot_set_text(
			    &edges, "edge_name", count, string_or(record->edges[i].name, ""));
		}
	}
	gnuplot_declare_arrays(&figure->program,
	    (const char *const[]){"edge_run", "edge_threads", "edge_name", NULL}, count);
	text_add(&figure->program, "edge_count = %zu\n%s", count, count > 0 ? edges.chars : "");
	free(edges.chars);
}

static bool
list_locks(struct figure *figure, struct error *error)
{
	for (size_t run = 0; run < figure->run_count; run++) {
		const struct strings *const locks = &figure->runs[run].results->locks;

		for (size_t i = 0; i < locks->count; i++) {
			strings_add_once(&figure->locks, locks->items[i]);
			if (figure->locks.count > MAX_LOCKS)
				return fail_input(
				    error, "a figure can tell at most %d locks apart", MAX_LOCKS);
		}
	}
	return true;
}

static bool
write_program(struct figure *figure, struct error *error)
{
	struct text *const program = &figure->program;

	page_describe(program, figure->metric->title, figure->runs, figure->run_count);
	gnuplot_set_text(program, "axis_title", 0, figure->metric->axis);
	gnuplot_set_text(program, "x_title", 0, x_name(figure));
	style_describe_locks(program, &figure->locks);
	describe_panels(figure);
	describe_edges(figure);
	if (figure->series_count == 0)
		return fail_input(
		    error, "these results have no figures for \"%s\"", figure->metric->title);
	text_add(program, "array series_lock[%zu]\n%s", figure->series_count, figure->series.chars);
	text_add(program, "$points << END\n%sEND\n", figure->points.chars);
	gnuplot_add_scripts(program, "plot/scaling.gp");
	return true;
}

char *
scaling_program(const struct summary *runs, size_t run_count, const struct metric *metric,
    const struct setting *axis, struct error *error)
{
	struct figure figure = {
	    .runs = runs, .run_count = run_count, .metric = metric, .axis = axis};

	if (!panels_make(&figure.panels, axis, runs, run_count, error) ||
	    !list_locks(&figure, error) || !write_program(&figure, error))
		free(text_take(&figure.program));
	panels_free(&figure.panels);
	strings_free(&figure.locks);
	free(figure.points.chars);
	free(figure.series.chars);
	return figure.program.chars;
}
