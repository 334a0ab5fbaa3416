/* Plots and the HTML report. A plot is first made as a gnuplot script, which gnuplot then draws. */
#ifndef PLOT_PLOT_H
#define PLOT_PLOT_H

#include "report/report.h"

/* metrics.c: from runs to a gnuplot script, which lasts until exit. */

enum { MAX_PANELS = 60 };

/* What --metric can choose, in the order of the HTML report. */
enum metric {
	METRIC_OPS,
	METRIC_TRADEOFF, /* ops/s, fairness and the longest wait, side by side */
	METRIC_PROFILE,
	METRIC_PERCENTILES, /* comes before p99, which flatters a lock that starves a few threads */
	METRIC_LATENCY,
	METRIC_WAIT,
	METRIC_FAIRNESS,
	METRIC_CPU,
	METRIC_TRANSFERS,
	METRIC_READS,
	METRIC_WRITES,
	METRIC_SCORECARD, /* the report has it first */
	METRIC_COUNT
};

extern const char *const METRIC_NAMES[METRIC_COUNT];

/* Zeroed, it asks for ops/s by thread count. */
struct plot_request {
	enum metric metric;
	const char *axis, *title;
	struct strings renames; /* each is OLD=NEW */
	struct page_size {
		double width, height; /* in pixels, at 96 an inch; 0 if not given */
		const char *unit;     /* as typed */
		double unit_pixels;
	} size;
	/* If some of these have a name, such as "locks" or "hold", only their values are drawn. */
	struct pairs picks;
	struct strings *caption;  /* unless NULL, long remarks go here, and not in the picture */
	struct strings *warnings; /* may be NULL if no size is given */
	/* All the runs of an HTML report, so that a lock has one style and name in every plot. */
	const struct summary *all_runs;
	size_t all_run_count;
};

/* NULL, with an ERROR_INPUT, if these runs can't give that plot. */
const char *plot_script(
    const struct plot_request *, const struct summary *runs, size_t run_count, struct error *);
/* The most useful plot of a run, whose x axis is what the run swept. */
struct plot_request default_plot(const struct summary *);
/*
 * A plot of ops/s by the share of reads needs a second one, by threads. If this is such a plot,
 * changes the request to ask for the second, and returns true.
 */
bool switch_to_plot_by_threads(struct plot_request *, const struct summary *);
bool has_one_thread_count(const struct summary *);
/* True for `exec` with one lock, which has an HTML report but no change to plot. */
bool has_nothing_to_plot(const struct summary *);

/* picks.c: the values that a pick of this name can have in these runs. Free the list. */
struct strings pick_choices(const char *name, const struct summary *runs, size_t run_count);

/* heat_maps.c: the script for a heat map. `latency_ns` has a row and a column for each CPU. */
const char *matrix_script(const float *latency_ns, uint32_t cpus, const struct machine_facts *);

/* gnuplot.c: from a script to a picture. */

enum drawing { DRAWING_DONE, DRAWING_LACKS_TERMINAL, DRAWING_FAILED };

extern const char GNUPLOT_CAIRO_HINT[];

/* Whether the path ends in .svg, .png, .pdf or .gp, or is "-", which gets an SVG. */
bool gnuplot_check_path(const char *path, struct error *);
/* The picture itself, to be freed; or NULL. */
char *gnuplot_svg(const char *script, struct error *);
/* A .gp file gets the script itself. Unless done, it sets the error and leaves any older file. */
enum drawing gnuplot_draw(const char *script, const char *path, struct error *);

/* html.c: one page that needs no other file. `reports` has an entry for each run. */
bool html_report_write(const struct summary *runs, const struct run_report *reports,
    size_t run_count, const char *path, struct error *);

#endif
