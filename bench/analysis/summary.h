/* A run's figures, by scenario, thread count and regime. Every table and plot starts here. */
#ifndef ANALYSIS_SUMMARY_H
#define ANALYSIS_SUMMARY_H

#include "analysis/blocks.h"
#include "analysis/row.h"

/* Zeroed, it chooses the commonest regime, and each that holds SHOWN_SHARE of the samples. */
struct regime_choice {
	bool all;
	double latency_ns; /* if not 0, the regime nearest to this */
};

#define SHOWN_SHARE 0.25

/*
 * A slice is the rows that can be ranked against each other: every lock in one scenario, at one
 * thread count and in one regime. (A regime is a level of latency between the CPUs; see blocks.h.)
 */
struct slice {
	const struct group *group;
	const struct scenario *scenario;
	const struct curve *curve; /* NULL if only the scorecard has this slice */
	double latency_ns;         /* of its regime; NAN without probes */
	double regime_ns; /* the same, but NAN unless there are several at this thread count */
	double share;     /* of the group's undisturbed samples, or of all if those are few */
	struct row *rows; /* by lock */
	size_t row_count, competing_count;
	const struct row *leader; /* NULL if no row competes */
	bool stalls_hide_winner;  /* they could explain its lead, so no lock is best or tied */
	/* The group's regimes that have no slice. Only its last slice lists them. */
	struct unshown_regime {
		double latency_ns, share;
	} * unshown;
	size_t unshown_count;
};

/* A curve is the slices of one scenario, by rising thread count. It has at least one. */
struct curve {
	const struct slice *slices;
	size_t slice_count;
};

struct summary {
	const struct results *results;
	const struct run_record *run;
	struct slice *slices;   /* by scenario, then threads, then the commonest regime first */
	size_t slice_count;     /* of the sweep, which tables, plots and warnings are about */
	size_t all_slice_count; /* with those that only a scorecard has, which come last */
	struct curve *curves;   /* of the sweep */
	size_t curve_count;
	const char **tuned_bases; /* for each of the run's locks; see struct row */
	size_t round_count, sample_count, disturbed_samples, disturbed_samples_used;
	/* Sentences that an optional tool adds, to be shown with the run's own. */
	struct strings tool_warnings, tool_caveats;
	struct {
		double absent_regime_ns; /* was asked for, and some groups lack it; or 0 */
		size_t groups_using_disturbed;
		bool throttled; /* by a cgroup's quota */
	} anomalies;
};

/* It also takes a curve. */
#define each_slice(item, summary) \
	each_item (const struct slice, item, (summary)->slices, (summary)->slice_count)
#define each_row(item, slice) each_item (const struct row, item, (slice)->rows, (slice)->row_count)

bool summary_make(struct summary *, const struct results *, struct regime_choice, struct error *);
void summary_free(struct summary *);

/* ranking.c: sets the leader and the standings. `competing_count` must be set. */
void slice_rank(struct slice *);

/* Whether its own sweep has --rate. That then holds for all of the sweep's scenarios. */
bool summary_is_open_loop(const struct summary *);
/* Whether no slice of its scenario has more threads. */
bool slice_has_most_threads(const struct summary *, const struct slice *);
/* Whether its regime is the commonest in its group. */
bool slice_is_commonest(const struct summary *, const struct slice *);

/* Whether a program's run counts towards its times. No run of a lock that failed does. */
bool is_timed_run(const struct results *, const struct program_run *);

#endif
