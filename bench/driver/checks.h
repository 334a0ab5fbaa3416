/* The trials that `lockbench check` puts a lock through, in a worker that may hang or die. */
#ifndef DRIVER_CHECKS_H
#define DRIVER_CHECKS_H

#include "driver/sweep.h"

struct check_result {
	const char *name;
	uint32_t threads;
	enum { CHECK_PASSED, CHECK_FAILED, CHECK_SKIPPED } status;
	const char *detail; /* NULL for a whole pass */
	bool is_gap;        /* the detail is why it shows less than it should */
	bool is_modelled;   /* by the order checker, and not on real threads */
	uint64_t turns;
};

struct check_results {
	struct check_result *items; /* they last until exit */
	size_t count;
	bool varies_by_cpu; /* its source tests for the architecture */
};

/* Uses the sweep's CPUs, duration and workshop. Stress and the order checker each stop at a
 * failure. */
bool check_lock(
    struct sweep *, const char *program, const char *lock, struct check_results *, struct error *);

#endif
