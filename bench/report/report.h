/*
 * What is shown for a run: its tables, and the sentences around them. A returned string lasts until
 * exit, the caller frees a returned table, and each add_...() function appends to a list.
 */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "analysis/comparison.h"
#include "report/table.h"

/* report.c: the list of a run's tables, which the terminal and the HTML page both print. */

/* Zeroed, it has nothing to show. */
struct report_part {
	const char *title; /* its heading on the HTML page */
	struct table table;
	struct strings notes; /* for standard error, since CSV and JSON can't hold sentences */
};

/* In the order in which they are shown. */
enum { PART_MAIN, PART_PROFILE, PART_PROFILE_CHANGES, PART_LATENCY, PART_SCORECARD, PART_COUNT };

struct run_report {
	const struct summary *summary;
	struct comparison *comparison; /* NULL unless the main table holds verdicts */
	struct report_part parts[PART_COUNT];
	struct strings highlights; /* the bottlenecks, for the top of the HTML page */
	struct strings warnings;
};

/* `threshold_pct` is for verdicts; NAN takes the one that the run recorded. */
struct run_report run_report_make(
    const struct summary *, enum format, bool with_stats, double threshold_pct);
void run_report_free(struct run_report *);
/* The comparison must have been judged. */
struct report_part verdicts_part(const struct comparison *, enum format);
void report_part_free(struct report_part *);

/* throughput.c: the table of `run` and `simulate`. */

struct table throughput_table(const struct summary *, bool with_stats);
/* A row without data, from which a table gets its columns; see table_keep_only_columns(). */
extern const struct row BLANK_ROW;
/* "! 19%" with the row's lost share, or NULL if the row is not disturbed. */
const char *disturbance_mark(const struct row *);
/* Explains that mark under the table, if any row has it in its column "lost". */
void explain_disturbance_marks(struct table *);
#define CANT_KEEP_UP "can't keep up"

/* conclusions.c, with winners.c, tuning.c and readers.c: the sentences under that table. */

/* For each scenario, which lock won where, and what that costs. */
void add_winners(struct strings *, const struct summary *);
/* "spin won at 2-32 threads; mcs won at 64 threads", or "". */
const char *outcomes_in_words(const struct curve *);
/* For a run of several scenarios: which lock suits them all, at what cost, and how sure that is. */
void add_all_rounder(struct strings *, const struct summary *);
/* Which of a lock's variants is best at the most threads. Returns whether it mentions a tie. */
bool add_tuning(struct strings *, const struct summary *, const struct curve *);
/* "it starves writers, with 310 operations a second for a writer against 12M for a reader" */
const char *starvation_in_words(const struct row *);
/* Names every lock that starves readers or writers, whether it won or not. */
void add_starved_roles(struct strings *, const struct curve *);
/* For a plot: the locks that starve that side anywhere in the run, or NULL. */
const char *starvation_note(const struct summary *, enum thread_role);
/* From what share of reads each lock beats the best mutex. */
void add_crossovers(struct strings *, const struct summary *);

/* scorecard.c: locks against conditions, and which lock to use. */

struct scored_lock;

/* It has nothing to show unless the run had --scorecard. */
struct report_part scorecard_part(const struct summary *, enum format);
/* "0.45", with any marks, as in "0.02 CS". */
const char *score_in_brief(const struct scored_lock *, enum condition);
extern const char CONDITIONS_LEGEND[], SCORE_MARKS_LEGEND[];

/* risks.c: what a run's winners could hide. */

/* Such as "unfair", "long waits" or "more CPU"; or NULL. */
const char *drawback_label(struct drawback);
/* "its fairness is 0.52, against 1.00 for ticket". Unless NULL, `rival` replaces that name. */
const char *drawback_in_words(const struct row *winner, struct drawback, const char *rival);
/* Names every lock that collapsed, whether it won elsewhere or not. */
void add_collapses(struct strings *, const struct summary *);
/* For a run in which a winner may only spin. Adds nothing if threads shared CPUs. */
void add_preemption_caveat(struct strings *, const struct summary *);

/* instruments.c: what --profile and --latency found. */

struct table profile_table(const struct summary *);
struct table latency_table(const struct summary *);
/* For each scenario, the bottleneck under the first lock at the most threads. */
void add_bottlenecks(struct strings *, const struct summary *);

/* warnings.c: reasons to doubt the figures, each with what to do about it. */

void add_run_warnings(struct strings *, const struct summary *);
void add_comparison_warnings(struct strings *, const struct comparison *);

/* host.c: the table of `machine`, and warnings about the host, which are NULL if none is due. */

struct table facts_table(const struct topology *, enum format);
const char *slow_clock_in_words(const struct machine_facts *);
/* Applies only to threads that are not pinned. */
const char *isolation_in_words(const struct machine_facts *);

/* plan.c: what a run is about to do. */

struct plan;

/* "30 cases, 30 rounds, about 42 s". */
const char *plan_length(const struct plan *);
/* The table of --dry-run. */
struct table plan_table(const struct plan *, enum format);

/* heading.c: what ran, and on what. */

/* "45ns", as --regime takes it; NULL for NAN. */
const char *regime_name(double latency_ns);
/* " (45ns regime)" if the slice's thread count has several regimes; or "". */
const char *regime_mark(const struct slice *);
/* " (simulated)" or " (emulated)", to follow a heading; or "". */
const char *source_mark(enum source);
/* "AMD EPYC, 2 CPUs, x86_64, Linux 6.1, gcc 12.2.0", with as much as the run recorded. */
const char *machine_line(const struct run_record *);
/* "From ticket to mcs", the command of `exec`, or "Locks on" the CPU. */
const char *run_subject(const struct run_record *);
/* "counter, oversubscribed - 45ns regime, 62% of samples (emulated)"; `detail` may be NULL. */
const char *slice_heading(const struct summary *, const struct slice *, const char *detail);
/* Names the regimes at this thread count that tables leave out; NULL if there are none. */
const char *slice_remark(const struct slice *);
/* "counter at 8 threads" */
const char *slice_place(const struct slice *);
/* The lock, and in a comparison its side. */
const char *row_label(const struct row *);
/* Whether the run is simulated, by a model that gives bands. That of release 0.1.0 gave none. */
bool has_bands(const struct run_record *);
/* How far to trust a simulated run. */
const char *model_accuracy(const struct run_record *);
/* model_limits.c: a sentence for each known weakness of the model that applies to the run. */
void add_model_limits(struct strings *, const struct summary *);
/* One of those sentences, for a caption. NULL unless the model may overrate this row. */
const char *sleeping_lock_note(const struct row *);
/* Says what pthread-mutex is in a simulated run. NULL if the run is measured, or lacks it. */
const char *modelled_mutex_note(const struct run_record *);
/* The model's costs; NULL if the run records no family of costs. */
const char *costs_in_words(const struct run_record *);
/* The label, the machine, and how much was measured. */
void add_preamble(struct table *, const struct summary *);
/* Explains hold, think and regime, if a comparison of our own files uses them; or NULL. */
const char *saved_runs_legend(const struct comparison *);
/* A sentence for each lock that failed, and for each finding of the witness. */
void add_failures(struct strings *, const struct results *);

/* lists.c: lists of names and thread counts that stay short in a sentence. */

/* Some of one scenario's thread counts. Zeroed, it is empty. */
struct thread_set {
	struct thread_range {
		uint32_t low, high;
	} ranges[3];                /* the first few ranges of neighbouring counts */
	size_t range_count, count;  /* these include what `ranges` has no room for */
	const struct slice *newest; /* the last one added, which has the most threads */
};

/* Slices must be added in their order. */
void thread_set_add(struct thread_set *, const struct slice *);
/* "1 thread", "2-8 and 64 threads", or "7 of the counts from 2 to 160 threads"; or NULL. */
const char *thread_set_in_words(const struct thread_set *);

/* These take over the list, and keep it until exit. So each list goes to one of them, once. */

/* "a, b and c", or past `most` items, "a, b and 12 more". `last_separator` may be " or ". */
const char *list_in_brief(struct strings, size_t most, const char *last_separator);
/* "a, b and c", however many there are. */
const char *list_in_full(struct strings);
/* These two also join variants: "a:N=1", "a:N=2" and "b" give "a:N=1,2 and b". */
const char *locks_in_brief(struct strings);
const char *locks_in_full(struct strings);

#endif
