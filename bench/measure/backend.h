/*
 * A back end is what a sweep's samples are taken on. THREAD_BACKEND uses this machine's threads,
 * and a tool can supply another. The rest of measure/ reaches either through this table.
 */
#ifndef MEASURE_BACKEND_H
#define MEASURE_BACKEND_H

#include "compile/catalogue.h"

struct answer;
struct plan;
struct request;
struct run_record;
struct runner;
struct scenario;
struct series;
struct sweep;
struct task;
struct worker;

/* What instruments use in place of the cycle counter, where threads don't run in real time. */
struct virtual_clock {
	double (*now_ns)(void);
	/* How often the calling thread has waited or backed off so far. */
	uint64_t (*pauses)(void);
	void (*count_acquisition)(void);
};

struct backend {
	/* The back end's own data. If it has any, a worker is a forked copy, which inherits it. */
	const void *machine;
	bool is_simulated;
	/* The units that hold a lock alone, and a workload that calls any lock by pointer. */
	enum unit_kind lock_unit, workload_unit;

	/* These run in the driver (the main process), in this order. */

	/* Tells the sweep's compiler which units one lock needs for one scenario. */
	bool (*order_units)(
	    struct sweep *, const char *lock, const struct scenario *, struct error *);
	/* Sets a series' blocks and windows. Returns a sample's expected length, without set-up. */
	double (*plan_series)(const struct sweep *, struct series *);
	/* Improves the plan's estimate of its own length, by trying samples. May be NULL. */
	bool (*refine_plan)(struct plan *, struct error *);
	/* Fills in what a results file says of the machine. */
	void (*describe)(const struct sweep *, struct run_record *);
	/* Has a worker take the sample, and gives the answer to runner_record(). */
	bool (*take_sample)(struct runner *, const struct task *, struct error *);
	/*
	 * Set only if take_sample() may return before the answer has come. Such a back end reports
	 * its own progress. This waits for the answers, or after an error abandons them.
	 */
	bool (*finish_samples)(struct runner *, bool ok_so_far, struct error *);

	/* These run in a worker. */

	/* May be NULL. */
	bool (*start_threads)(struct worker *, uint32_t threads, struct error *);
	bool (*serve)(struct worker *, const struct request *, struct answer *, struct error *);
	const struct virtual_clock *virtual_clock; /* NULL for real time */
};

extern const struct backend THREAD_BACKEND;

#endif
