/* Inside a worker: the child process that runs locks, so that a crash or a hang ends only it. */
#ifndef MEASURE_WORKER_H
#define MEASURE_WORKER_H

#include "measure/backend.h"
#include "measure/protocol.h"
#include "measure/thread_pool.h"

struct worker {
	const struct backend *backend;
	uint32_t *cpus; /* one for each thread; none if the threads aren't pinned */
	size_t cpu_count;
	struct arena arena; /* lasts for one request and its answer */
	/* Started by THREAD_BACKEND only. */
	struct topology topology;
	struct thread_pool thread_pool;
};

/* How a tool adds a kind of request. A request is of the first type whose required keys it has. */
struct request_handler {
	const struct record_type *type;
	bool (*serve)(struct worker *, const void *request, struct answer *, struct error *);
};

/* The list ends with a NULL type. Call it first in main(), since a worker may be a forked copy. */
void worker_set_handlers(const struct request_handler *);
/* Answers the driver's requests, as protocol.h describes, until the driver is done. */
_Noreturn void worker_main(const struct backend *);

/* Any thread of a worker may call these. */

/* Exits if the answer is marked as the last, or if the driver is gone. */
void answer_send(const struct answer *);
/* Tells the driver that an overdue request is not hung. */
void report_progress(void);
/* Put these around a thread's part of a set-up, so that a slow one isn't taken for a hang. */
void set_up_begins(void);
void set_up_ends(void);

#endif
