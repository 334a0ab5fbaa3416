/* The data for scaling.gp: quantities by threads, a setting or a macro, with a curve per lock. */
#include <inttypes.h>
#include <math.h>

#include "analysis/explanation.h"
#include "base/alloc.h"
#include "plot/builder.h"
#include "samples/variant.h"

enum {
	MOST_TRADEOFF_ROWS = 6,
	MOST_EDGES = 8,
	SIDE_MARGINS = 66, /* of a panel in scaling.gp */
};

/* A point has one mark at most. A ring is for a lock that starves threads, or can't keep up. */
enum mark { MARK_NONE, MARK_RING, MARK_DISTURBED, MARK_OFF_SCALE };

/* Where a lock is drawn. If the x axis is a macro, a lock's variants share a curve. */
struct lock_curve {
	size_t entry;            /* in the legend; 0 if the lock is left out */
	const struct tick *tick; /* NULL unless it has that macro */
};

static bool
is_wait(enum metric metric)
{
	return metric == METRIC_LATENCY || metric == METRIC_WAIT;
}

/* With roles, it is that of whichever waits longer. */
static double
p99_wait_ns(const struct row *row)
{
	const struct latency first = row_latency_to_compare(row, FIRST_ROLE),
			     second = row_latency_to_compare(row, SECOND_ROLE);

	return fmax(latency_percentile_ns(&first, 0.99), latency_percentile_ns(&second, 0.99));
}

/* Sets the interval only if the figure has one. */
static double
value_of(const struct row *row, enum metric metric, struct interval *interval)
{
	const double role_rate = row->role_rates[metric == METRIC_READS ? READING : WRITING];

	switch (metric) {
	case METRIC_FAIRNESS:
		return moments_mean(&row->fairness);
	case METRIC_CPU:
		return row->cpu_ns_per_op;
	case METRIC_TRANSFERS:
		return moments_mean(&row->lock_transfers) + moments_mean(&row->data_transfers);
	case METRIC_WAIT:
		return row->longest_wait_ns;
	case METRIC_LATENCY:
		if (!row->is_open_loop)
			return p99_wait_ns(row);
		*interval = row->tail.interval;
		return row->tail.p99_ns;
	case METRIC_READS:
	case METRIC_WRITES:
		interval->low = row->band.low * role_rate / row->rate;
		interval->high = row->band.high * role_rate / row->rate;
		return role_rate;
	default:
		*interval = row->shown_interval;
		return row->rate;
	}
}

static bool
has_variants_on_axis(const struct plot *plot, const char *curve)
{
	for (size_t i = 0; i < plot->locks.count; i++) {
		const char *const lock = plot->locks.items[i];

		if (string_starts_with(lock, variant_of(curve).base) &&
		    lock_tick(&plot->axis, lock) != NULL &&
		    string_equal(variant_with(variant_of(lock), plot->axis.name, NULL), curve))
			return true;
	}
	return false;
}

/* Returns the curve of each of the run's locks. `all` also gets the names of those left out. */
static struct lock_curve *
find_curves(struct plot *plot, const struct summary *run, struct strings *all)
{
	const struct strings *const locks = &run->results->locks;
	struct lock_curve *const curves = keep(new_array(struct lock_curve, locks->count));

	for (size_t i = 0; i < locks->count && plot->style_names.count <= MAX_CURVES; i++) {
		const char *const lock = locks->items[i];
		const struct tick *const tick = lock_tick(&plot->axis, lock);
		const char *const name =
		    tick != NULL ? variant_with(variant_of(lock), plot->axis.name, NULL) : lock;
		/* A lock may also have run with its default value, beside its own variants. */
		const bool is_default = plot->axis.kind == AXIS_MACRO && tick == NULL &&
		    has_variants_on_axis(plot, lock);
		const char *const mark = is_default ? " (default)" : "";

		strings_add(all, "%s%s", name, mark);
		curves[i].tick = tick;
		if (is_lock_picked(plot, lock))
			curves[i].entry = legend_entry(plot, all->items[all->count - 1],
			    string_kept("%s%s", lock_legend(plot, name), mark));
	}
	return curves;
}

/* Explains the point's mark in a note. */
static enum mark
mark_of(struct page *page, const struct row *row)
{
	if (row->starves_threads)
		page_add_note(page, "At a circled point, that lock starves threads.");
	else if (row->tail.falls_behind)
		page_add_note(page, "At a circled point, that lock can't keep up with the rate.");
	else if (row->is_disturbed)
		page_add_note(page, "A point Yellow disc comes from disturbed samples.");
	if (row->starves_threads || row->tail.falls_behind)
		return MARK_RING;
	return row->is_disturbed ? MARK_DISTURBED : MARK_NONE;
}

/* Also widens `range`, the y axis, to hold the point. */
static void
add_point(
    struct plot *plot, double x, const struct row *row, enum metric metric, struct interval *range)
{
	struct interval interval = {NAN, NAN};
	const double value = value_of(row, metric, &interval);
	/* fmin and fmax ignore a missing interval, which is NAN. */
	const double low = fmin(interval.low, value);
	const double high = fmin(fmax(interval.high, value), 1e30);
	/* Let a very wide interval run off the panel, or it would flatten the other curves. */
	const double most_factor = row->is_simulated ? 4 : 1.5;

	if (!isfinite(value))
		return;
	text_add(&plot->script.points, "%.15g %.6g %.6g %.6g %d\n", x, value, low, high,
	    mark_of(&plot->page, row));
	if (value > 0)
		range->low = fmin(range->low, fmax(low, value / most_factor));
	range->high = fmax(range->high, fmin(high, value * most_factor));
}

static size_t
tick_count(const struct plot *plot, const struct panel *panel)
{
	return plot->axis.kind == AXIS_MACRO ? plot->axis.tick_count : panel->slice_count;
}

static const struct tick *
tick_at(const struct plot *plot, const struct panel *panel, size_t index)
{
	return plot->axis.kind == AXIS_MACRO ? &plot->axis.ticks[index] : panel->slices[index].tick;
}

/*
 * Adds the points of one entry of the legend, if it has any in this panel. A lock that lacks the
 * macro on the x axis is drawn as a flat line, with a point at each end.
 */
static void
add_series(struct plot *plot, const struct panel *panel, const struct lock_curve *curves,
    size_t entry, enum metric metric, struct interval *range)
{
	struct script *const script = &plot->script;
	const size_t length_before = script->points.length, ticks = tick_count(plot, panel);
	const bool is_macro = plot->axis.kind == AXIS_MACRO;
	bool is_flat = false, is_off_scale = false;

	for (size_t i = 0; i < ticks; i++) {
		const struct tick *const tick = tick_at(plot, panel, i);

		each_row (row, panel->slices[is_macro ? 0 : i].slice) {
			const struct lock_curve curve = curves[row->cell->lock];

			if (curve.entry != entry || (curve.tick != NULL && curve.tick != tick))
				continue;
			is_flat = is_macro && curve.tick == NULL;
			if (is_wait(metric) && row->tail.falls_behind && !is_flat) {
				text_add(&script->points, "%.15g NaN NaN NaN %d\n", tick->x,
				    MARK_OFF_SCALE);
				is_off_scale = true;
			}
			if (!is_flat || i == 0)
				add_point(plot, tick->x, row, metric, range);
			if (is_flat && i == ticks - 1)
				add_point(plot, tick->x, row, metric, range);
		}
	}
	if (script->points.length > length_before) {
		text_add(&script->points, "\n\n");
		script_number(script, "series_lock[]", (double)entry);
		script_number(script, "series_is_level[]", is_flat);
		script_number(script, "series_off_scale[]", is_off_scale);
	}
}

/* Such as " (simulated, 45ns regime)", to follow its title. */
static const char *
panel_note(const struct plot *plot, const struct panel *panel)
{
	const enum source source = panel->run->run->source;
	struct interval regimes = {NAN, NAN};
	struct text note = {0}, split = {0};
	bool some_unsplit = false;

	for (size_t i = 0; i < panel->slice_count; i++) {
		const struct slice *const slice = panel->slices[i].slice;

		regimes.low = fmin(regimes.low, slice->regime_ns);
		regimes.high = fmax(regimes.high, slice->regime_ns);
		if (!isnan(slice->regime_ns) && panel->slices[i].tick != NULL)
			text_add_item(&split, ",", "%s", panel->slices[i].tick->label);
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
		text_add(&note, " at %s %s", split.chars, plot->axis.name);
	free(split.chars);
	if (panel->slices[0].slice->group->oversubscribed)
		text_add_item(&note, ", ", "oversubscribed");
	if (plot->run_count > 1)
		text_add_item(&note, ", ", "%s", run_name(plot, panel->run));
	return note.length > 0 ? string_kept(" (%s)", text_keep(&note)) : "";
}

/* scaling.gp skips a number that would touch its neighbour, but every name needs its room. */
static void
describe_ticks(struct plot *plot, const struct panel *panel)
{
	struct script *const script = &plot->script;
	const size_t ticks = tick_count(plot, panel);

	script_number(script, "panel_ticks[]", (double)ticks);
	for (size_t i = 0; i < ticks; i++) {
		const struct tick *const tick = tick_at(plot, panel, i);
		const double width = text_width(tick->label) + 6;

		script_number(script, "tick_x[]", tick->x);
		script_text(script, "tick_label[]", tick->label);
		script_number(script, "tick_width[]", width);
		page_widen(&plot->page,
		    SIDE_MARGINS +
			(plot->axis.is_numeric ? fmin(30 * (double)ticks, 150) :
						 width * fmax(1.3 * (double)ticks, 4)));
	}
}

static int
compare_edges(const void *left, const void *right)
{
	const struct edge *const a = left, *const b = right;

	return ORDER(a->threads, b->threads);
}

/*
 * Marks the thread counts past which threads share cores or span packages, from left to right.
 * With --size, a panel has no room for their labels, so a note has them.
 */
static void
describe_edges(struct plot *plot, const struct panel *panel)
{
	const struct run_record *const run = panel->run->run;
	const bool is_sized = plot->request->size.width > 0;
	struct edge edges[MOST_EDGES];
	struct text note = {0};
	size_t count = 0;

	each_item (const struct edge, edge, run->edges, run->edge_count)
		if (plot->axis.kind == AXIS_THREADS && count < MOST_EDGES &&
		    edge->threads >= panel->slices[0].slice->group->threads &&
		    edge->threads < panel->slices[panel->slice_count - 1].slice->group->threads)
			edges[count++] = *edge;
	qsort(edges, count, sizeof(*edges), compare_edges);
	script_number(&plot->script, "panel_edges[]", (double)count);
	for (size_t i = 0; i < count; i++) {
		const char *const label = string_kept(
		    ">%" PRIu32 ": %.20s", edges[i].threads, string_or(edges[i].name, ""));

		text_add_item(&note, ", ", "%s", label);
		script_number(&plot->script, "edge_threads[]", edges[i].threads);
		script_text(&plot->script, "edge_label[]", is_sized ? "" : label);
		script_number(&plot->script, "edge_width[]", is_sized ? 0 : text_width(label));
	}
	if (is_sized && count > 0)
		page_add_note(&plot->page,
		    string_kept("Vertical lines%s%s: %s.", plot->run_count > 1 ? " of " : "",
			run_name(plot, panel->run), note.chars));
	free(note.chars);
}

static void
describe_panel(struct plot *plot, const struct panel *panel, const char *title,
    struct quantity quantity, struct interval range)
{
	struct script *const script = &plot->script;
	/* A scale starts at 0, unless the smallest values would then be lost on the floor. */
	const bool is_log = range.high / range.low > 12;

	page_add_panel(&plot->page,
	    string_kept("%s%s", renamed(plot, title), panel_note(plot, panel)),
	    string_kept("%s%s", renamed(plot, quantity.title), is_log ? " (log scale)" : ""));
	describe_ticks(plot, panel);
	describe_edges(plot, panel);
	script_number(script, "panel_has_bands[]", panel->run->run->source == SIMULATED);
	script_number(script, "panel_is_time[]", is_wait(quantity.metric));
	script_number(script, "panel_is_log[]", is_log);
	script_number(script, "panel_low[]", range.high > 0 ? range.low : 1);
	script_number(script, "panel_high[]", range.high > 0 ? range.high : 1);
}

/* Each of `panels` is drawn once for each quantity. */
static void
describe_panels(struct plot *plot, const struct panels *panels, struct lock_curve *const *curves)
{
	/* A scenario has one scale in all its panels, so that they can be compared by eye. */
	const size_t quantities = plot->quantity_count,
		     scales = panels->scenario_titles.count * quantities;
	struct interval *const ranges = keep(new_array(struct interval, scales));

	for (size_t i = 0; i < scales; i++)
		ranges[i].low = INFINITY;
	each_item (const struct panel, panel, panels->items, panels->count) {
		for (size_t i = 0; i < quantities; i++) {
			for (size_t entry = 1; entry <= plot->page.legend.count; entry++)
				add_series(plot, panel, curves[panel->run - plot->runs], entry,
				    plot->quantities[i].metric,
				    &ranges[panel->scenario * quantities + i]);
			script_number(&plot->script, "panel_last_series[]",
			    (double)script_length(&plot->script, "series_lock[]"));
		}
	}
	each_item (const struct panel, panel, panels->items, panels->count)
		for (size_t i = 0; i < quantities; i++)
			describe_panel(plot, panel, panels->scenario_titles.items[panel->scenario],
			    plot->quantities[i], ranges[panel->scenario * quantities + i]);
}

/*
 * A trade-off plot needs a row for each thread count. So it leaves out 1 thread, where there is no
 * trade-off. If it is still too tall, it keeps only the most threads, where the trade-off is worst.
 */
static struct panels
find_panels(struct plot *plot)
{
	const bool draws_all = plot->quantity_count == 1 || plot->axis.kind == AXIS_THREADS;
	struct panels panels = panels_make(plot, draws_all ? ALL_THREADS : SEVERAL_THREADS);

	if (draws_all || panels.count <= MOST_TRADEOFF_ROWS)
		return panels;
	const size_t all_count = panels.count;

	strings_free(&panels.scenario_titles);
	panels = panels_make(plot, MOST_THREADS);
	if (panels.count < all_count)
		page_add_note(
		    &plot->page, "Only the most threads are shown; --threads picks others.");
	return panels;
}

static const char *
x_title(struct plot *plot)
{
	const struct setting *const setting = plot->axis.setting;
	const char *const name = renamed(plot, plot->axis.name);

	if (setting == &SETTINGS[RATE_SETTING])
		return string_kept("%s (arrivals a second)", name);
	return setting != NULL && setting->unit == UNIT_PERCENT ? string_kept("%s (%%)", name) :
								  name;
}

bool
write_scaling_data(struct plot *plot, struct error *error)
{
	struct panels panels = find_panels(plot);
	const size_t scenarios = panels.scenario_titles.count;
	struct lock_curve **const curves =
	    (struct lock_curve **)keep(new_array(struct lock_curve *, plot->run_count));
	struct strings all_curves = {0};

	plot->page.least = (struct extent){0, 140};
	plot->page.usual = (struct extent){400, 310};
	page_widen(&plot->page, SIDE_MARGINS + text_width(x_title(plot)));
	/* If they can, quantities or scenarios get a column each, and runs and regimes a row. */
	if (plot->quantity_count > 1)
		plot->page.columns = plot->quantity_count;
	else if (scenarios > 1 && scenarios <= 3 && panels.count % scenarios == 0)
		plot->page.columns = scenarios;
	script_text(&plot->script, "x_title", x_title(plot));
	script_number(&plot->script, "x_is_numeric", plot->axis.is_numeric);
	for (size_t run = 0; run < plot->run_count; run++)
		curves[run] = find_curves(plot, &plot->runs[run], &all_curves);
	const bool has_styles = write_styles_data(plot, &all_curves, error);

	describe_panels(plot, &panels, curves);
	strings_free(&panels.scenario_titles);
	strings_free(&all_curves);
	if (panels.count == 0 && plot->axis.kind == AXIS_SETTING)
		return fail_input(
		    error, "there are no samples with %s to plot", plot->axis.setting->option);
	if (panels.count == 0)
		return fail_input(error, "there are no samples to plot");
	return has_styles &&
	    (plot->script.points.length > 0 ||
		fail_input(
		    error, "these results have no figures for \"%s\"", plot->quantities[0].title));
}
