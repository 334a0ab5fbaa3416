/* The standard conditions of a scorecard. measure/scorecard.c gives each one its scenario. */
#ifndef SAMPLES_CONDITIONS_H
#define SAMPLES_CONDITIONS_H

#include "samples/scenario.h"

enum condition {
	CONDITION_UNCONTENDED,
	CONDITION_CONTENDED,
	CONDITION_OVERSUBSCRIBED,
	CONDITION_STALLED,
	CONDITION_HOG,
	CONDITION_WAKEUPS,
	CONDITION_TAIL,
	CONDITION_COUNT /* also stands for a condition of a later release */
};

/* What a condition is scored by. The two waits come from samples with the latency instrument. */
enum scored_by { BY_OPS_PER_SEC, BY_VISITOR_WAIT, BY_P99_WAIT };

extern const char *const CONDITION_NAMES[CONDITION_COUNT];
extern const enum scored_by CONDITION_SCORED_BY[CONDITION_COUNT];

/*
 * A lock has collapsed in a condition if the best lock does this many times as many operations.
 * A run stops sampling a lock that is twice as far behind, so its row can have as few as 3 rounds.
 */
enum { COLLAPSE_FACTOR = 10 };

/* A condition that was run. Its samples are the group with this scenario and thread count. */
struct condition_record {
	enum condition condition;
	struct scenario scenario;
	uint32_t threads;
	bool is_in_sweep;        /* the run's own sweep has the same group */
	struct strings left_out; /* the locks that can't take so many threads */
};

#endif
