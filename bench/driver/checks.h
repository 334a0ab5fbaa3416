/* The trials that `lockbench check` puts a lock through, in a worker that may hang or die. */
#ifndef DRIVER_CHECKS_H
#define DRIVER_CHECKS_H

#include "driver/sweep.h"

struct check_result {
	const char *name;
	uint32_t threads;
	enum { CHECK_PASSED, CHECK_FAILED, CHECK_SKIPPED } status;
	const char *detail; /* NULL for a pass */
	uint64_t turns;
};

struct check_results {
	struct check_result *items; /* they last until exit */
	size_t count;
};

/* Uses the sweep's CPUs, duration and workshop. The checks after a failure are skipped. */
bool check_lock(const struct sweep *, const char *program, const char *lock, struct check_results *,
    struct error *);

#endif
