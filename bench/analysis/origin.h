/* A real program's hottest mutex as a microbenchmark, and what that says of the program. */
#ifndef ANALYSIS_ORIGIN_H
#define ANALYSIS_ORIGIN_H

#include "analysis/summary.h"

struct stand_in {
	struct origin_record origin; /* its texts last until exit */
	uint64_t hold_ns, think_ns;
	bool hold_is_untimed, hold_is_doubtful;
};

/* From the first profile in the results. */
bool stand_in_for(struct stand_in *, const struct results *, struct error *);

/* A lock at some thread count, and how many times as fast the whole program could be with it. */
struct prospect {
	const struct row *row; /* NULL if there is none */
	uint32_t threads;
	double gain;
	struct interval band; /* the model's, or what this run's noise allows */
};

struct forecast {
	const struct row *present; /* the program's own lock and threads; NULL in the model */
	struct prospect other_lock, more_threads;
	double ceiling;  /* the gain if nobody waited, at the program's threads */
	double likeness; /* the present row's rate over the program's; NAN in the model */
	bool is_unlike;  /* so that its prospects say nothing of the program */
	bool other_lock_is_at_ceiling;
};

/* Of the first scenario of a run that has an origin. */
struct forecast forecast_make(const struct summary *);

#endif
