/* A command's runs under each of several locks, or two commands' runs, as samples. */
#ifndef EXEC_PLAN_H
#define EXEC_PLAN_H

#include "compile/compiler.h"
#include "exec/launch.h"
#include "samples/file.h"

struct exec_plan {
	/* With `commands`, the locks are the names of the two sides. */
	struct program_record program;
	struct strings command; /* unless there are two sides; ends with NULL */
	struct metric_pattern metric;
	struct strings locks, libraries;
	struct compiler compiler;
	uint32_t rounds;
	uint64_t seed, timeout_ns; /* 0 if the user set no timeout */
	uint64_t budget_ns;        /* unless 0, rounds go on while they fit in it */
	struct text *stacks;       /* gets the profiles' folded stacks, unless NULL */
	struct topology topology;
	bool profile;
	enum streams streams; /* STREAMS_PASSED is for --once, which makes a single run */

	/* Told now and then how much of it is done, and of the most threads seen. */
	void (*on_progress)(void *context, uint32_t rounds, double share_done, uint32_t threads);
	void *context;
};

/* The first record of a results file. */
struct run_record exec_plan_run_record(
    const struct exec_plan *, const char *label, char *const *argv);
uint64_t exec_plan_run_count(const struct exec_plan *, uint32_t rounds);
/*
 * A cold run of each command, the rounds, and then a profile under each lock. `status` is the last
 * run's exit status, or -1 if that run was cut short.
 */
bool exec_plan_run(const struct exec_plan *, struct recorder *, int *status, struct error *);
void exec_plan_free(struct exec_plan *);

/* Adds the locks, and makes each one's library. "all" stands for those that can back a mutex. */
bool exec_plan_add_locks(
    struct exec_plan *, const struct strings *names, struct pairs defines, struct error *);

#endif
