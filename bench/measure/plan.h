/* A plan cuts a sweep into series (see scheduler.h), and gives their windows and expected cost. */
#ifndef MEASURE_PLAN_H
#define MEASURE_PLAN_H

#include "measure/protocol.h"
#include "measure/sweep.h"

/* One candidate in one series. */
struct planned_cell {
	const struct candidate *candidate;
	const char *name; /* in results: the lock's, or "none" if the workload makes no lock */
	double set_up_ns; /* expected, for one sample */
	double sample_ns; /* expected, with the set-up and all other overheads */
};

/* The candidates that are compared in one scenario at one thread count. */
struct series {
	const struct scenario *scenario;
	const struct condition_record *condition; /* NULL outside a scorecard */
	uint32_t threads;
	struct planned_cell *cells;
	uint32_t cell_count;
	bool takes_no_lock;        /* so it has only one cell */
	uint64_t least_warm_up_ns; /* as preflight.c found */
	uint64_t duration_ns;      /* measured time for each candidate in each round */
	unsigned instruments;      /* a bit for each instrument_kind */

	/* The back end's plan_series() sets these. */
	uint32_t blocks; /* in each round, at most */
	struct window_times times;
	uint64_t turn_ns; /* the least time in which every thread can end an operation */
};

struct plan {
	const struct sweep *sweep;
	struct series *series;
	size_t series_count;
	uint32_t rounds;
	uint32_t most_threads;     /* of any series, and so the number in a worker */
	uint32_t parallel_samples; /* how many samples run at once */
};

/* plan.c */

/* A plan is kept until exit. */
struct plan *plan_make(const struct sweep *);
/* Chooses the series' windows, adds its cells' costs, and appends it. */
void plan_add_series(struct plan *, struct series);
/* The plan_series() of THREAD_BACKEND. */
double plan_timed_series(const struct sweep *, struct series *);
/* The request for one sample, without its seed and code offset. */
struct request plan_request(
    const struct sweep *, const struct series *, const struct planned_cell *, enum instrument_kind);

/* The expected time that one round spends on a cell, on a series, and in all. */
double cell_round_ns(const struct series *, const struct planned_cell *);
double series_round_ns(const struct series *);
double plan_round_ns(const struct plan *);
/* The expected length of all its rounds. */
double plan_seconds(const struct plan *);

/* Lowers the default number of rounds if set-up or warm-up would make them take long. */
void plan_limit_rounds(struct sweep *);
/* Sets the rounds, and the duration unless it is fixed, to fill the budget (0 for the default). */
bool plan_fit_budget(struct sweep *, uint64_t budget_ns, bool duration_is_fixed, struct error *);
/* How long threads may show no progress before they count as hung. */
uint64_t patience_ns(uint32_t threads, uint32_t cpu_count);

/* scorecard.c */

/*
 * Sets the sweep's `conditions` and `scorecard`, and builds the units that they need. 0 stands for
 * the usual number of rounds, and for each condition's own duration.
 */
bool scorecard_add(struct sweep *, uint32_t rounds, uint64_t duration_ns, struct error *);

/* One lock's progress in one series, to see when it has plainly collapsed. Zero it to start. */
struct collapse_watch {
	double ops, wall_ns; /* of this round */
	bool is_disturbed;   /* in this round */
	uint32_t rounds_behind;
};

void collapse_watch_add(struct collapse_watch *, const struct sample *);
/* Call at the end of a round, with a series' locks. Sets `retired` for each that has collapsed. */
void collapse_watch_end_round(struct collapse_watch *, size_t count, bool *retired);

#endif
