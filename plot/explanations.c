#include "plot/explanations.h"

#include <math.h>

#include "analysis/explanation.h"
#include "plot/gnuplot.h"
#include "plot/page.h"
#include "plot/style.h"
#include "words/run.h"

enum { MAX_LINES = 400, MAX_CURVE_PANELS = 60 };

/* What a script is fed. Arrays are declared once their lengths are known. */
struct feed {
	struct text values, points;
	struct strings names; /* of the key's entries */
	size_t lines, panels, segments;
	double low, high;
};

/* Counted from 1. */
static size_t
key_number(struct feed *feed, const char *name)
{
	size_t number = 0;

	while (number < feed->names.count && !string_equal(feed->names.items[number], name))
		number++;
	if (number == feed->names.count)
		strings_add(&feed->names, "%s", name);
	return number + 1;
}

static void
visit_slices(struct feed *feed, const struct summary *runs, size_t run_count,
    void (*add)(struct feed *, const struct slice *, const char *title))
{
	for (size_t run = 0; run < run_count; run++) {
		const char *const name = page_run_name(runs, run_count, run);

		each_slice (slice, &runs[run])
			if (feed->lines <= MAX_LINES && slice_has_most_threads(&runs[run], slice))
				add(feed, slice,
				    slice_heading(&runs[run], slice,
					string_kept("%s%s%s",
					    format_threads(slice->group->threads).chars,
					    name[0] != '\0' ? ", " : "", name)));
	}
}

static char *
finish(struct feed *feed, struct text program, const char *script, struct error *error)
{
	if (feed->lines == 0 || feed->lines > MAX_LINES || feed->panels > MAX_CURVE_PANELS) {
		error_set(error, ERROR_INPUT, "there is %s to plot",
		    feed->lines == 0 ? "nothing" : "too much");
		free(text_take(&program));
	} else {
		text_add(&program, "%s", feed->values.chars);
		if (feed->points.length > 0)
			text_add(&program, "$points << END\n%sEND\n", feed->points.chars);
		gnuplot_add_scripts(&program, script);
	}
	free(feed->values.chars);
	free(feed->points.chars);
	strings_free(&feed->names);
	return program.chars;
}

/* Part 2k - 1 is the wait for the k-th lock in the key, and part 2k the work under it. */
static void
add_segment(struct feed *feed, size_t part, double share)
{
	gnuplot_set_number(&feed->values, "segment_line", ++feed->segments, (double)feed->lines);
	gnuplot_set_number(&feed->values, "segment_part", feed->segments, (double)part);
	gnuplot_set_number(&feed->values, "segment_share", feed->segments, fmin(fmax(share, 0), 1));
}

static void
add_bars(struct feed *feed, const struct slice *slice, const char *title)
{
	each_row (row, slice) {
		const struct profile profile = row_profile(row, slice->group);

		if (profile.lock_count == 0)
			continue;
		if (title != NULL)
			gnuplot_set_text(&feed->values, "line_label", ++feed->lines, title);
		title = NULL;
		gnuplot_set_text(&feed->values, "line_label", ++feed->lines, row_label(row));
		for (size_t i = 0; i < profile.lock_count; i++) {
			const size_t lock = key_number(feed, profile.locks[i].name);

			add_segment(feed, 2 * lock - 1, profile.locks[i].wait_share);
			add_segment(feed, 2 * lock, profile.locks[i].hold_share);
		}
		add_segment(feed, 0, profile.outside_share);
	}
}

char *
profile_program(const struct summary *runs, size_t run_count, struct error *error)
{
	struct feed feed = {0};
	struct text program = {0};

	visit_slices(&feed, runs, run_count, add_bars);
	page_describe(&program, "Where the threads' time goes", runs, run_count);
	gnuplot_set_texts(&program, "kind_name", &feed.names);
	gnuplot_declare_arrays(&program, (const char *const[]){"line_label", NULL}, feed.lines);
	gnuplot_declare_arrays(&program,
	    (const char *const[]){"segment_line", "segment_part", "segment_share", NULL},
	    feed.segments);
	return finish(&feed, program, "plot/profile.gp", error);
}

static void
add_curves(struct feed *feed, const struct slice *slice, const char *title)
{
	/* The axis counts nines: 1 is the 90th percentile, 2 the 99th. */
	enum { STEPS_A_NINE = 10, FIRST_STEP = 3, MOST_NINES = 5 };
	const size_t first_line = feed->lines + 1;

	each_row (row, slice) {
		const struct latency latency = row_latency(row);

		if (isnan(latency_percentile_ns(&latency, 0.5)))
			continue;
		for (int step = FIRST_STEP; step <= STEPS_A_NINE * MOST_NINES; step++) {
			const double nines = (double)step / STEPS_A_NINE,
				     ns = latency_percentile_ns(&latency, 1 - pow(10, -nines));

			if (isnan(ns))
				break;
			text_add(&feed->points, "%g %g\n", nines, fmax(ns, 1));
			feed->low = fmin(feed->low, fmax(ns, 1));
			feed->high = fmax(feed->high, fmax(ns, 1));
		}
		text_add(&feed->points, "\n\n");
		gnuplot_set_number(&feed->values, "series_lock", ++feed->lines,
		    (double)key_number(feed, row_label(row)));
	}
	if (feed->lines < first_line)
		return;
	gnuplot_set_text(&feed->values, "panel_title", ++feed->panels, title);
	gnuplot_set_number(&feed->values, "panel_first_series", feed->panels, (double)first_line);
	gnuplot_set_number(&feed->values, "panel_last_series", feed->panels, (double)feed->lines);
}

char *
percentiles_program(const struct summary *runs, size_t run_count, struct error *error)
{
	struct feed feed = {.low = INFINITY};
	struct text program = {0};

	visit_slices(&feed, runs, run_count, add_curves);
	page_describe(&program, "Time to acquire the lock, by percentile", runs, run_count);
	style_describe_locks(&program, &feed.names);
	gnuplot_set_number(&program, "low", 0, feed.low);
	gnuplot_set_number(&program, "high", 0, feed.high);
	gnuplot_declare_arrays(&program, (const char *const[]){"series_lock", NULL}, feed.lines);
	gnuplot_declare_arrays(&program,
	    (const char *const[]){"panel_title", "panel_first_series", "panel_last_series", NULL},
	    feed.panels);
	return finish(&feed, program, "plot/percentiles.gp", error);
}
