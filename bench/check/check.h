/* `lockbench check`, as cli/ sees it: stress tests on real threads, and then the order checker. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "measure/sweep.h"
#include "measure/worker.h"
#include "report/table.h"

/* For worker_set_handlers(). */
extern const struct request_handler CHECK_HANDLERS[];

/* What keeps a lock that passed from being fully checked. */
enum gap {
	GAP_NONE,
	GAP_ONE_CPU,
	GAP_NO_ORDER_CHECK,
	GAP_UNFINISHED,
	GAP_NEVER_RAN,
	GAP_NOT_CALLED,
	GAP_OTHER_ARCHITECTURE,
	GAP_COUNT
};

/* The last two are the order checker's, with weak memory and without. */
enum check_method { ON_REAL_THREADS, ON_THE_MODEL, IN_FIXED_SCHEDULES };

/* The detail of a check that was skipped for that reason. */
#define EARLIER_CHECK_FAILED "an earlier check failed"

struct check_result {
	const char *name;
	uint32_t threads;
	enum { CHECK_PASSED, CHECK_FAILED, CHECK_SKIPPED } status;
	const char *detail; /* NULL for a complete pass */
	enum gap gap;       /* `detail` gives its cause */
	enum check_method method;
	uint64_t acquisitions;
};

struct checked_lock {
	const char *name;
	struct check_result *results; /* they last until exit */
	size_t count;
	bool has_failed;
};

/*
 * Checks the lock that is named, with the sweep's CPUs, duration and compiler. The stress tests and
 * the order checker each stop at their first failure.
 */
bool check_lock(struct sweep *, struct checked_lock *, struct error *);

/* Has a row for each lock in a format for people, and otherwise a row for each check. */
struct table check_table(
    const struct checked_lock *, size_t count, enum format, uint32_t cpu_count, bool is_emulated);

#endif
