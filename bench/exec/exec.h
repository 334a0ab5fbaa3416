/*
 * The tool behind `exec`, `ab --commands` and `--from`, which work with real programs. Only cli/
 * uses it, and only through this header.
 */
#ifndef EXEC_EXEC_H
#define EXEC_EXEC_H

#include "exec/plan.h"
#include "report/report.h"

/* symbols.c */

/* Allows debug information to be fetched from the servers in DEBUGINFOD_URLS. Off by default. */
void symbols_allow_downloads(bool allowed);

/* program.c */

/* Adds the warnings and caveats about a real program. It leaves other kinds of run alone. */
void exec_annotate_summary(struct summary *);
/* The warning for a program that has more threads than CPUs, under locks that only spin. */
const char *crowding_in_words(uint32_t threads, uint32_t cpus, const struct strings *spinning);
/* Says which of the program's kinds of lock were not replaced; NULL if all were. */
const char *exec_left_to_libc(const struct results *);

/* mutex_table.c */

enum grouping { BY_MUTEX, BY_SITE, GROUPING_COUNT };

extern const char *const GROUPING_NAMES[GROUPING_COUNT];

/* A program's profiles. With GROUPING_COUNT, text is by site, and CSV and JSON are by mutex. */
struct table mutex_table(const struct summary *, enum grouping, enum format);
/* Adds a real program's profiles to a run's report, or the forecast if the run mimics a program. */
void exec_add_to_report(struct run_report *, enum grouping, enum format);

/* mimic.c */

/* The settings of a microbenchmark that mimics a real program's most contended mutex. */
struct mimic {
	struct origin_record origin; /* its strings are never freed */
	double hold_ns, think_ns;
	const char *caveat; /* a clause, if the hold is in doubt; or NULL */
};

/* Uses the first profile in the results. */
bool mimic_from_results(struct mimic *, const struct results *, struct error *);

#endif
