/* The data for the plot of a comparison: a line for each change, with its interval. */
#include <math.h>

#include "analysis/comparison.h"
#include "plot/builder.h"
#include "report/verdicts.h"

enum {
	MAX_LINES = 600,     /* more would make a picture too tall to draw */
	MARGINS = 200,       /* what changes.gp takes beside the labels and the intervals */
	X_TITLE_WIDTH = 290, /* without the name of the measure */
};

/* Explains each mark in a note. */
static const char *
marks_of(struct page *page, const struct change *change)
{
	const struct row *const row = change_most_disturbed_row(change);
	const bool has_drawback = change_drawback(change) != NULL,
		   falls_behind = change->reason == FALLS_BEHIND,
		   is_disturbed = row != NULL && row->is_disturbed;

	if (has_drawback)
		page_add_note(
		    page, "* One side has a drawback, such as unfairness or more CPU time.");
	if (falls_behind)
		page_add_note(page, "~ A side can't keep up with the rate, so it has no p99.");
	if (is_disturbed)
		page_add_note(page, "! Other work disturbed the samples of this row.");
	return string_kept(
	    "%s%s%s", has_drawback ? "*" : "", falls_behind ? "~" : "", is_disturbed ? " !" : "");
}

/* A heading has the verdict "", and a change whose figures are NAN. */
static void
add_line(struct script *script, const char *label, const char *verdict, const char *marks,
    const struct change *change)
{
	script_text(script, "line_label[]", label);
	script_text(script, "line_verdict[]", verdict);
	script_text(script, "line_mark[]", marks);
	script_number(script, "line_change[]", change->percent);
	script_number(script, "line_low[]", fmin(change->interval_pct.low, change->percent));
	script_number(script, "line_high[]", fmax(change->interval_pct.high, change->percent));
}

static const char *
title_of(struct plot *plot, const struct run_record *run)
{
	if (plot->run_count > 1 && run->label != NULL)
		return run->label;
	if (run->kind != RUN_PAIRS)
		return run_subject(run);
	return string_kept("From %s to %s",
	    lock_legend(plot, string_or(run->ab->before.name, "before")),
	    lock_legend(plot, string_or(run->ab->after.name, "after")));
}

static const char *
label_of(struct plot *plot, const struct comparison *comparison, const struct change *change)
{
	const char *const label = change_label(comparison, change);

	if (string_equal(label, change->names[AFTER]))
		return lock_legend(plot, label);
	if (!string_equal(label, change_subject(change)))
		return label;
	return string_kept("%s vs %s", lock_legend(plot, change->names[BEFORE]),
	    lock_legend(plot, change->names[AFTER]));
}

static bool
is_picked(const struct plot *plot, const struct summary *run, const struct change *change)
{
	if (change->slice == NULL)
		return !change->is_baseline && is_lock_picked(plot, change->names[AFTER]);
	return is_slice_picked(plot, run, change->slice, ALL_THREADS) &&
	    (is_lock_picked(plot, change->names[BEFORE]) ||
		is_lock_picked(plot, change->names[AFTER]));
}

static const char *
measure_of(struct plot *plot, const struct summary *run, const struct comparison *comparison)
{
	if (comparison->kind != OF_TIMES || comparison->count == 0)
		return summary_is_open_loop(run) ? "p99 wait" : "ops/s";
	return string_kept("%s from %s",
	    comparison->changes->clock == OWN_METRIC ? "each figure" : "time",
	    lock_legend(plot, comparison->changes->names[BEFORE]));
}

/*
 * Returns the width of its widest label. All the changes are judged, so that picking some of them
 * alters no verdict.
 */
static double
add_panel(struct plot *plot, const struct summary *run)
{
	static const struct change heading = {.percent = NAN, .interval_pct = {NAN, NAN}};
	struct comparison comparison = comparison_of_summary(run);
	struct script *const script = &plot->script;
	const char *const measure = measure_of(plot, run, &comparison), *section = "";
	double label_width = 0;

	comparison_judge(&comparison, NAN);
	each_change (change, &comparison) {
		if (!is_picked(plot, run, change))
			continue;
		const char *const own_section = change_section(&comparison, change),
				  *const label = label_of(plot, &comparison, change);

		if (own_section != NULL && !string_equal(own_section, section)) {
			section = own_section;
			add_line(script, renamed(plot, section), "", "", &heading);
			page_widen(&plot->page, text_width(renamed(plot, section)) + 24);
		}
		add_line(script, label, VERDICT_NAMES[change->verdict],
		    marks_of(&plot->page, change), change);
		label_width = fmax(label_width, text_width(label));
	}
	page_add_panel(&plot->page, renamed(plot, title_of(plot, run->run)), "");
	page_widen(&plot->page, text_width(measure) + X_TITLE_WIDTH);
	script_text(script, "panel_measure[]", measure);
	script_number(script, "panel_threshold[]", comparison.threshold_pct);
	script_number(script, "panel_last_line[]", (double)script_length(script, "line_label[]"));
	comparison_free(&comparison);
	return label_width;
}

bool
write_changes_data(struct plot *plot, struct error *error)
{
	size_t lines = 0;
	double most_lines = 0, label_width = 0;

	each_item (const struct summary, run, plot->runs, plot->run_count) {
		const size_t lines_before = lines;

		label_width = fmax(label_width, add_panel(plot, run));
		lines = script_length(&plot->script, "line_label[]");
		most_lines = fmax(most_lines, (double)(lines - lines_before));
	}
	script_number(&plot->script, "label_width", label_width);
	script_number(&plot->script, "most_lines", most_lines);
	page_widen(&plot->page, label_width + MARGINS + 100);
	plot->page.usual.width =
	    fmax(plot->page.usual.width, label_width + MARGINS + (plot->run_count > 1 ? 260 : 420));
	plot->page.least.height = 50 + 14 * most_lines;
	plot->page.usual.height = 54 + 17 * most_lines;
	return (lines > 0 && lines <= MAX_LINES) ||
	    fail_input(
		error, "there are %zu lines to plot, and a figure takes 1 to %d", lines, MAX_LINES);
}
