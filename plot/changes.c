#include "plot/changes.h"

#include <math.h>

#include "analysis/compare.h"
#include "plot/gnuplot.h"
#include "plot/page.h"
#include "words/changes.h"
#include "words/run.h"

/* More would make a picture too tall to draw. */
enum { MAX_LINES = 600 };

/* Adds a line for each section and each change, and returns the new count. */
static size_t
add_lines(struct text *lines, size_t count, const struct comparison *comparison)
{
	const char *section = "";

	each_change (change, comparison) {
		if (!string_equal(change_section(comparison, change), section)) {
			section = change_section(comparison, change);
			gnuplot_set_text(lines, "line_label", ++count, section);
			gnuplot_set_text(lines, "line_verdict", count, "");
		}
		if (change->is_baseline)
			continue;
		gnuplot_set_text(lines, "line_label", ++count, change_label(comparison, change));
		gnuplot_set_text(lines, "line_verdict", count, VERDICT_NAMES[change->verdict]);
		gnuplot_set_number(lines, "line_change", count, change->percent);
		gnuplot_set_number(
		    lines, "line_low", count, fmin(change->interval_pct.low, change->percent));
		gnuplot_set_number(
		    lines, "line_high", count, fmax(change->interval_pct.high, change->percent));
	}
	return count;
}

char *
changes_program(const struct summary *runs, size_t run_count, struct error *error)
{
	static const char *const panel_arrays[] = {"panel_title", "panel_measure",
	    "panel_threshold", "panel_first_line", "panel_last_line", NULL};
	static const char *const line_arrays[] = {
	    "line_label", "line_verdict", "line_change", "line_low", "line_high", NULL};
	struct text program = {0}, lines = {0};
	size_t line_count = 0;

	page_describe(
	    &program, "Changes, with intervals that hold together at 95%", runs, run_count);
	gnuplot_declare_arrays(&program, panel_arrays, run_count);
	for (size_t run = 0; run < run_count; run++) {
		struct comparison comparison = comparison_of_summary(&runs[run]);
		const struct run_record *const record = runs[run].run;

		comparison_judge(&comparison, NAN);
		gnuplot_set_text(&program, "panel_title", run + 1,
		    run_count > 1 && record->label != NULL ? record->label : run_subject(record));
		gnuplot_set_text(&program, "panel_measure", run + 1,
		    comparison.kind == OF_TIMES && comparison.count > 0 ?
			string_kept("time from %s", comparison.changes->names[BEFORE]) :
			"ops/s");
		gnuplot_set_number(&program, "panel_threshold", run + 1, comparison.threshold_pct);
		gnuplot_set_number(&program, "panel_first_line", run + 1, (double)line_count + 1);
		line_count = add_lines(&lines, line_count, &comparison);
		gnuplot_set_number(&program, "panel_last_line", run + 1, (double)line_count);
		comparison_free(&comparison);
	}
	if (line_count == 0 || line_count > MAX_LINES) {
		error_set(error, ERROR_INPUT,
		    "there are %zu lines to plot, and a figure takes 1 to %d", line_count,
		    MAX_LINES);
		free(text_take(&program));
	} else {
		gnuplot_declare_arrays(&program, line_arrays, line_count);
		text_add(&program, "%s", lines.chars);
		gnuplot_add_scripts(&program, "plot/changes.gp");
	}
	free(lines.chars);
	return program.chars;
}
