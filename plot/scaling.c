#include <inttypes.h>
#include <math.h>

#include "plot/feeders.h"
#include "plot/panels.h"
#include "words/run.h"

enum { MAX_LOCKS = 56 };

/* Adds the lock's points in one panel, if it has any, and widens `range` to hold them. */
static void
add_series(struct figure *figure, const struct panel *panel, const struct strings *locks,
    size_t lock, struct interval *range)
{
	const size_t length_before = figure->script.points.length;

	for (size_t i = 0; i < panel->slice_count; i++) {
		const struct slice *const slice = panel->slices[i].slice;

		each_row (row, slice) {
			const struct point point = figure->point_of(row);

			if (!isfinite(point.value) || !string_equal(row->lock, locks->items[lock]))
				continue;
			/* fmin and fmax pass over a missing interval. */
			const double low = fmin(point.interval.low, point.value);
			const double high = fmin(fmax(point.interval.high, point.value), 1e30);

			text_add(&figure->script.points, "%" PRIu64 " %.6g %.6g %.6g\n",
			    panel->slices[i].x, point.value, low, high);
			/* One wild interval runs off the panel, and doesn't squash the rest. */
			if (point.value > 0)
				range->low = fmin(range->low, fmax(low, point.value / 1.5));
			range->high = fmax(range->high, fmin(high, point.value * 1.5));
		}
	}
	if (figure->script.points.length > length_before) {
		text_add(&figure->script.points, "\n\n");
		script_number(&figure->script, "series_lock[]", (double)lock + 1);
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
	const char *const run_name = page_run_name(figure, panel->run);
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
describe_panel(struct figure *figure, const struct panel *panel, const struct strings *locks,
    struct interval *range)
{
	struct script *const script = &figure->script;
	struct text values = {0}, labels = {0};

	for (size_t i = 0; i < panel->slice_count; i++) {
		text_add_item(&values, " ", "%" PRIu64, panel->slices[i].x);
		text_add_item(&labels, " ", "%s", x_label(figure, panel->slices[i].x).chars);
	}
	script_set(script, "panel_xs[]", string_kept("\"%s\"", text_keep(&values)));
	script_set(script, "panel_labels[]", string_kept("\"%s\"", text_keep(&labels)));
	script_text(script, "panel_note[]", panel_note(figure, panel));
	script_number(script, "panel_run[]", (double)panel->run + 1);
	script_number(script, "panel_scenario[]", (double)panel->scenario + 1);
	script_number(script, "panel_row[]", (double)panel->row);
	script_number(script, "panel_column[]", (double)panel->column);
	script_number(
	    script, "panel_first_series[]", (double)script_length(script, "series_lock[]") + 1);
	for (size_t lock = 0; lock < locks->count; lock++)
		add_series(figure, panel, locks, lock, range);
	script_number(
	    script, "panel_last_series[]", (double)script_length(script, "series_lock[]"));
}

static void
describe_panels(struct figure *figure, const struct panels *panels, const struct strings *locks)
{
	const struct strings *const titles = &panels->scenario_titles;
	struct script *const script = &figure->script;
	/* A scenario has one scale in all its panels, so that they can be compared by eye. */
	struct interval *const ranges = keep(new_array(struct interval, titles->count));

	script_number(script, "rows", (double)panels->rows);
	script_number(script, "columns", (double)panels->columns);
	for (size_t i = 0; i < titles->count; i++)
		ranges[i].low = INFINITY;
	for (size_t i = 0; i < panels->count; i++)
		describe_panel(
		    figure, &panels->items[i], locks, &ranges[panels->items[i].scenario]);
	for (size_t i = 0; i < titles->count; i++) {
		script_text(script, "scenario_title[]", titles->items[i]);
		script_number(script, "scenario_low[]", ranges[i].high > 0 ? ranges[i].low : 1);
		script_number(script, "scenario_high[]", ranges[i].high > 0 ? ranges[i].high : 1);
	}
}

static void
describe_edges(struct figure *figure)
{
	enum { MOST_EDGES_A_RUN = 8 };
	struct script *const script = &figure->script;

	for (size_t run = 0; figure->axis == NULL && run < figure->run_count; run++) {
		const struct run_record *const record = figure->runs[run].run;

		for (size_t i = 0; i < record->edge_count && i < MOST_EDGES_A_RUN; i++) {
			script_number(script, "edge_run[]", (double)run + 1);
			script_number(script, "edge_threads[]", record->edges[i].threads);
			script_text(script, "edge_name[]", string_or(record->edges[i].name, ""));
		}
	}
	script_number(script, "edge_count", (double)script_length(script, "edge_run[]"));
}

bool
feed_scaling(struct figure *figure, struct error *error)
{
	struct strings locks = {0};
	struct panels panels;

	for (size_t run = 0; run < figure->run_count; run++)
		for (size_t i = 0;
		     i < figure->runs[run].results->locks.count && locks.count <= MAX_LOCKS; i++)
			strings_add_once(&locks, figure->runs[run].results->locks.items[i]);
	const bool fits =
	    panels_make(&panels, figure->axis, figure->runs, figure->run_count, error) &&
	    (locks.count <= MAX_LOCKS ||
		fail_input(error, "a figure can tell at most %d locks apart", MAX_LOCKS));

	if (fits) {
		script_text(&figure->script, "axis_title", figure->value_title);
		script_text(&figure->script, "x_title", x_name(figure));
		feed_styles(&figure->script, &locks);
		describe_panels(figure, &panels, &locks);
		describe_edges(figure);
	}
	panels_free(&panels);
	strings_free(&locks);
	return fits &&
	    (figure->script.points.length > 0 ||
		fail_input(error, "these results have no figures for \"%s\"", figure->title));
}
