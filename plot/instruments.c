/* The data for profile.gp and percentiles.gp, from the samples of --profile and --latency. */
#include <math.h>
#include <sys/param.h>

#include "analysis/explanation.h"
#include "plot/builder.h"

enum { MAX_LINES = 400 };

static const char OUTSIDE_LOCKS[] = "outside locks";

struct instrument_plot {
	struct plot *plot;
	size_t lines;       /* bars or curves so far */
	double label_width; /* of the bars */
	double low, high;   /* of the curves */
};

static const char *
row_legend(struct plot *plot, const struct row *row)
{
	const char *const lock = lock_legend(plot, row->lock);

	return row->cell->side == NO_SIDE ?
	    lock :
	    string_kept("%s: %s", SIDE_NAMES[row->cell->side], lock);
}

/* A lock has its usual style. If both sides of `ab` ran it, the after side gets another. */
static const char *
style_name(const struct slice *slice, const struct row *row)
{
	each_row (other, slice)
		if (other != row && row->cell->side == AFTER &&
		    string_equal(other->lock, row->lock))
			return row_label(row);
	return row->lock;
}

/* Calls `add` for each slice that is to be drawn. */
static bool
add_slices(struct instrument_plot *state,
    void (*add)(struct instrument_plot *, const struct slice *, const char *title),
    struct error *error)
{
	const struct plot *const plot = state->plot;

	each_item (const struct summary, run, plot->runs, plot->run_count) {
		each_slice (slice, run) {
			if (state->lines > MAX_LINES ||
			    !is_slice_picked(plot, run, slice, MOST_THREADS))
				continue;
			const char *const detail =
			    string_kept("%s%s%s", format_threads(slice->group->threads).chars,
				plot->run_count > 1 ? ", " : "", run_name(plot, run));

			add(state, slice, slice_heading(run, slice, detail));
		}
	}
	return (state->lines > 0 && state->lines <= MAX_LINES) ||
	    fail_input(error, "there is %s to plot", state->lines == 0 ? "nothing" : "too much");
}

/* A segment has the colour of its entry in the legend. */
static void
add_segment(struct instrument_plot *state, const char *entry, double share)
{
	struct plot *const plot = state->plot;

	script_number(&plot->script, "segment_line[]", (double)state->lines);
	script_number(&plot->script, "segment_entry[]", (double)legend_entry(plot, "", entry));
	script_number(&plot->script, "segment_share[]", fmin(fmax(share, 0), 1));
}

static void
add_bars(struct instrument_plot *state, const struct slice *slice, const char *title)
{
	struct plot *const plot = state->plot;

	each_row (row, slice) {
		const struct profile profile = row_profile(row, slice->group);

		if (profile.lock_count == 0 || !is_lock_picked(plot, row->lock))
			continue;
		if (title != NULL) {
			script_text(&plot->script, "line_label[]", renamed(plot, title));
			page_widen(&plot->page, text_width(renamed(plot, title)) + 24);
		}
		title = NULL;
		script_text(&plot->script, "line_label[]", row_legend(plot, row));
		state->label_width = fmax(state->label_width, text_width(row_legend(plot, row)));
		state->lines = script_length(&plot->script, "line_label[]");
		for (size_t i = 0; i < profile.lock_count; i++) {
			const char *const name = profile.locks[i].name;

			add_segment(state, string_kept("waiting for %s", name),
			    profile.locks[i].wait_share);
			add_segment(
			    state, string_kept("holding %s", name), profile.locks[i].hold_share);
		}
		add_segment(state, OUTSIDE_LOCKS, profile.outside_share);
	}
}

bool
write_profile_data(struct plot *plot, struct error *error)
{
	struct instrument_plot state = {.plot = plot};

	/* profile.gp expects this entry first, and then a wait and a hold for each lock. */
	legend_entry(plot, "", OUTSIDE_LOCKS);
	plot->page.usual.width = 820;
	if (!add_slices(&state, add_bars, error))
		return false;
	page_add_panel(&plot->page, "", "");
	page_widen(&plot->page, fmax(state.label_width + 260, 340));
	plot->page.least.height = 48 + 15 * (double)state.lines;
	plot->page.usual.height = 48 + 21 * (double)state.lines;
	script_number(&plot->script, "label_width", state.label_width);
	return true;
}

static void
add_panel(struct instrument_plot *state, const struct slice *slice, enum thread_role role,
    const char *title)
{
	/* The axis counts nines: 1 is the 90th percentile, 2 the 99th. */
	enum { STEPS_A_NINE = 10, FIRST_STEP = 3, MOST_NINES = 5 };
	struct plot *const plot = state->plot;
	struct script *const script = &plot->script;
	const size_t lines_before = state->lines;

	each_row (row, slice) {
		const struct latency latency = row_latency_to_compare(row, role);

		if (!is_lock_picked(plot, row->lock))
			continue;
		if (row->tail.falls_behind)
			page_add_note(&plot->page,
			    "A lock that can't keep up with the rate has no waits to show.");
		if (isnan(latency_percentile_ns(&latency, 0.5)))
			continue;
		for (int step = FIRST_STEP; step <= STEPS_A_NINE * MOST_NINES; step++) {
			const double nines = (double)step / STEPS_A_NINE,
				     ns = latency_percentile_ns(&latency, 1 - pow(10, -nines));

			if (isnan(ns))
				break;
			text_add(&script->points, "%g %g\n", nines, fmax(ns, 1));
			state->low = fmin(state->low, fmax(ns, 1));
			state->high = fmax(state->high, fmax(ns, 1));
		}
		text_add(&script->points, "\n\n");
		state->lines++;
		state->high = fmax(state->high, latency.max_ns);
		script_number(script, "series_max[]", fmax(latency.max_ns, 1));
		script_number(script, "series_lock[]",
		    (double)legend_entry(plot, style_name(slice, row), row_legend(plot, row)));
	}
	if (state->lines == lines_before)
		return;
	page_add_panel(&plot->page, renamed(plot, title), "time to acquire (log scale)");
	script_number(script, "panel_last_series[]", (double)state->lines);
}

static void
add_curves(struct instrument_plot *state, const struct slice *slice, const char *title)
{
	if (scenario_role_name(slice->scenario, FIRST_ROLE) == NULL)
		add_panel(state, slice, FIRST_ROLE, title);
	else
		for (enum thread_role role = FIRST_ROLE; role < ROLE_COUNT; role++)
			add_panel(state, slice, role,
			    string_kept("%s: %ss", title,
				scenario_has_readers(slice->scenario) ?
				    ACCESS_NAMES[role] :
				    slice->scenario->roles[role]));
}

bool
write_percentiles_data(struct plot *plot, struct error *error)
{
	struct instrument_plot state = {.plot = plot, .low = INFINITY};

	if (!add_slices(&state, add_curves, error))
		return false;
	plot->page.least = (struct extent){250, 150};
	plot->page.usual = (struct extent){600, 310};
	plot->page.columns = MIN(plot->page.panel_titles.count, 2);
	script_number(&plot->script, "low", state.low);
	script_number(&plot->script, "high", state.high);
	return write_styles_data(plot, &plot->locks, error);
}
