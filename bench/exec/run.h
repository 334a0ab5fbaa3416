/* One run of the user's command under one lock. */
#ifndef EXEC_RUN_H
#define EXEC_RUN_H

#include "exec/plan.h"

/* Set the first group of members, and zero the rest. */
struct exec_run {
	const struct exec_plan *plan;
	size_t lock; /* its index in the plan */
	enum run_purpose purpose;
	uint64_t timeout_ns;        /* 0 for none */
	bool has_passed_unprofiled; /* it is profiled, and every earlier run under this lock passed
				     */
	uint32_t rounds;            /* this and the next are for the plan's on_progress() */
	double share_done;

	struct program_run record; /* the times, what the library saw, and any failure */
	int status;                /* -1 if the lock or the timeout cut the command short */
	/*
	 * A full profile that slowed the program is kept here, and not in the record. The run must
	 * then be made again, as a light run that measures only the waits.
	 */
	bool needs_light_run;
	struct profile_report *full_report;
	double full_run_ns;
};

bool exec_run_start_to_end(struct exec_run *, struct error *);
/* A first run that doesn't end may be a server that waits for clients. */
bool exec_run_may_be_server(const struct exec_run *);
#define SERVER_ADVICE "If this is a server, give --ready and --load"
void exec_run_free(struct exec_run *);

#endif
