/* Which figure is wanted, and how it should look. */
#ifndef PLOT_REQUEST_H
#define PLOT_REQUEST_H

#include "analysis/summary.h"

enum figure_kind {
	FIGURE_OPS,
	FIGURE_TRADEOFF, /* ops/s, fairness and the longest wait, side by side */
	FIGURE_PROFILE,
	FIGURE_PERCENTILES, /* before p99, which flatters a lock that starves a few */
	FIGURE_LATENCY,
	FIGURE_WAIT,
	FIGURE_FAIRNESS,
	FIGURE_CPU,
	FIGURE_TRANSFERS,
	FIGURE_READS,
	FIGURE_WRITES,
	FIGURE_COUNT
};

/* Zeroed, it asks for ops/s by thread count. */
struct figure_request {
	enum figure_kind kind;
	const char *axis, *title;
	struct strings renames; /* each is OLD=NEW */
	struct page_size {
		double width, height; /* in pixels, of which an inch has 96; or 0 */
		bool is_for_print;    /* it was given as a length, so a PNG may have finer ones */
	} size;
	/* All the runs of a report, in which a lock keeps its look and its name. */
	const struct summary *company;
	size_t company_count;
};

#endif
