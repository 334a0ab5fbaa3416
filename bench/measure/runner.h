/* Runs a plan: turns each of the scheduler's slots into a request, and records the answer. */
#ifndef MEASURE_RUNNER_H
#define MEASURE_RUNNER_H

#include "measure/plan.h"
#include "measure/scheduler.h"
#include "measure/worker_process.h"
#include "samples/file.h"

struct progress;

/* Set the first group of members, and zero the rest. */
struct runner {
	const struct plan *plan;
	const struct plan *other_plan; /* of the same run: its sweep or its scorecard; or NULL */
	struct recorder *recorder;
	/* Called between samples, with the share of the current round that is done. */
	void (*on_progress)(struct progress *, uint32_t round, double share);
	struct progress *progress;

	struct scheduler scheduler;
	/* For the back end. The workers are ended after each round, so the next has fresh ones. */
	struct worker_process workers[SIDE_COUNT]; /* by side, and NO_SIDE for this program */
	struct series_state {
		double measured_ns; /* the total length of its timed windows in this round */
		struct collapse_watch *watches; /* by place; NULL unless it may stop a lock early */
	} * states;
	double round_ns, done_ns; /* as planned: a whole round, and this round's finished blocks */
	double slow_set_up_ns;    /* spent so far in the current block */
};

/* A sample to take. */
struct task {
	struct slot slot;
	const struct series *series;
	const struct planned_cell *cell;
	struct request request;
};

/* A lock that fails is recorded as failed, and is no error. */
bool runner_run(struct runner *, struct error *);
/* For back ends: writes the worker's answer to the results file. */
bool runner_record(
    struct runner *, const struct task *, const struct worker_process *, struct error *);

#endif
