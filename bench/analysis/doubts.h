/* Reasons to doubt a run's figures. */
#ifndef ANALYSIS_DOUBTS_H
#define ANALYSIS_DOUBTS_H

#include "analysis/row.h"

enum { FEWEST_OPS_A_SAMPLE = 20 };

/* Zeroed, there are none. */
struct doubts {
	double absent_regime_ns; /* was asked for, and some groups lack it */
	size_t groups_using_disturbed, rows_with_disturbed_details;
	size_t starved_rows;             /* whose windows held too few operations */
	size_t snapshots;                /* instrumented samples that gave nothing */
	struct strings starving_locks;   /* often left a thread out for a whole window */
	struct strings outwaiting_locks; /* had a wait that neared its window's length */
	double latency_window_ns;        /* the shortest such window */
	bool unpinned, throttled;
	bool lacks_readers; /* --writers left no thread to read */
	struct missed_delay {
		const struct setting *setting;
		uint64_t asked_ns;
		double achieved_ns;
	} missed; /* the first */
};

/* Whether a longer one may have been cut off. */
bool wait_nears_window(double wait_ns, const struct detail *);
void doubts_note_row(struct doubts *, const struct row *, const struct results *);
void doubts_note_run(struct doubts *, const struct results *);

#endif
