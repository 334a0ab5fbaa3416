/*
 * Before against after. comparison.c reduces each source to observations, and makes a change for
 * each pair of sides. verdict.c then gives each change its interval and its verdict.
 */
#ifndef ANALYSIS_COMPARISON_H
#define ANALYSIS_COMPARISON_H

#include "analysis/summary.h"
#include "samples/import/dataset.h"

#define DEFAULT_THRESHOLD_PCT 2.0

/* Where the figures came from. It chooses the report's wording, and never a verdict. */
enum comparison_kind {
	OF_PAIRS,    /* ab, on two locks or builds */
	OF_TIMES,    /* exec, each lock against the first; or ab --commands */
	OF_RUNS,     /* files saved by run or simulate */
	OF_MEASURES, /* another tool's files */
};

enum verdict { FASTER, SLOWER, SAME, INCONCLUSIVE, MISSING, BASELINE, VERDICT_COUNT };
/* Which figure of a program's run. */
enum clock { NO_CLOCK, OWN_METRIC, REAL_TIME, USER_TIME, SYSTEM_TIME, CLOCK_COUNT };
/* What the rows of a comparison can differ in. */
enum dimension { BY_LOCK, BY_WORKLOAD, BY_THREADS, BY_REGIME, DIMENSION_COUNT };

enum no_verdict_reason {
	NO_REASON,
	/* These leave a change without an interval. */
	TOO_FEW_RUNS,
	TOO_FEW_ROUNDS,
	ALWAYS_ZERO,
	ONLY_SIMULATED,
	FALLS_BEHIND, /* a side can't keep up with --rate */
	/* These make its interval too wide, however long it is measured. */
	STALLED,
	TOO_FEW_DIGITS,
	REASON_COUNT
};

/* One figure, before and after: a row of the table of verdicts. What it lacks is NAN or NULL. */
struct change {
	const char *names[2]; /* of the lock or the measure. Each array of 2 is by side */
	const char *unit;
	bool lower_is_better;
	double values[2];
	double cold[2];            /* of runs with cold caches, which are only shown */
	double cpus_used[2];       /* CPU time over real time */
	struct estimate log_ratio; /* of after over before */
	enum no_verdict_reason reason;

	/* If it is a lock's throughput, or in an open loop its p99. */
	const struct slice *slice;
	const struct row *rows[2];
	double regime_ns;
	bool falls_behind[2];  /* that side has no value, since its waits grow without limit */
	bool is_at_limit;      /* and yet it kept up in some of its files */
	bool drift_is_assumed; /* there are too few saved runs to measure it */

	/* If it is a figure of a program's runs. */
	enum clock clock;
	bool is_baseline;  /* the others of its clock are compared with it */
	bool is_secondary; /* it is shown, but another of the program's figures decides */

	/* If it is another tool's figure. A side that is missing has the other side's. */
	const struct measure *measures[2];

	/* Set by comparison_judge(). */
	double percent;
	struct interval interval_pct;
	enum verdict verdict;
	/* Of the faster side, or else of one that starves readers or writers. */
	struct drawback drawback;
	enum side drawback_side;
	double budget_s; /* the --budget that should settle an inconclusive verdict */
};

/* It points into what it was made from. */
struct comparison {
	enum comparison_kind kind;
	enum source source;
	const struct summary *summary; /* of ab or exec */
	const struct dataset *sets;    /* or else the two sides' files */
	struct summary *summaries;     /* of the sets' runs, those before first */
	size_t summary_count;
	struct change *changes;
	size_t count;
	bool counts_files;    /* some row has each of another tool's files as one observation */
	bool counts_runs;     /* some row is in one file a side, so its runs are the observations */
	bool has_sections;    /* of pasted timings, under headings */
	bool of_commands;     /* from ab --commands */
	bool paired_by_order; /* sections whose headings differ */
	double threshold_pct; /* a change that is surely smaller is "same" */
	double spent_s;       /* NAN unless a larger --budget would give more rounds */
	size_t tested;        /* the changes that can have an interval; set by comparison_judge() */
};

#define each_change(item, comparison) \
	each_item (const struct change, item, (comparison)->changes, (comparison)->count)

/* From the results of `ab` or `exec`. */
struct comparison comparison_of_summary(const struct summary *);
/* From saved files. Free the comparison even if this fails. */
bool comparison_of_sets(
    struct comparison *, const struct dataset[2], struct regime_choice, struct error *);
/* From another tool's files, of one format. */
struct comparison comparison_of_measures(const struct dataset[2]);
void comparison_free(struct comparison *);

/* A threshold of NAN keeps the comparison's own. */
void comparison_judge(struct comparison *, double threshold_pct);
/* Whether two changes that differ only in this dimension have different verdicts. */
bool comparison_varies(const struct comparison *, enum dimension);
/* The least and most by which it may be slower. NAN if it is secondary, or has no interval. */
struct interval change_slowdown_pct(const struct change *);
/* Of its two sides. NULL unless it is a lock's throughput. */
const struct row *change_most_disturbed_row(const struct change *);
/* Whether a lock failed in any of its runs. */
bool comparison_has_fault(const struct comparison *);

#endif
