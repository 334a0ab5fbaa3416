/* What the runs of `exec` saw of a program. */
#ifndef ANALYSIS_PROGRAM_H
#define ANALYSIS_PROGRAM_H

#include "samples/results.h"

/* What loading the library costs a process. `make bench-exec` checks it. */
#define LOADING_NS 2e5

/* A sampled hold time with a larger relative error is marked. */
#define DOUBTFUL_HOLD_ERROR 0.25

struct program_facts {
	uint32_t most_threads, most_processes;
	bool left_processes, was_offered_library, had_mutex, had_libc_only_mutex;
	bool had_rwlock;       /* under a lock that might be thought to replace it */
	bool is_crowded;       /* it has more threads than CPUs, and some locks only spin */
	double fixed_time_ns;  /* that every run took, whatever the lock; or 0 */
	struct strings strays; /* some processes that ran without the library, by name */
	bool loading_matters;  /* to a comparison with libc's own lock */
};

struct program_facts program_facts(const struct results *);
/* Whether it gives a time. No run of a lock that failed does. */
bool is_timed_run(const struct results *, const struct program_run *);
/* Threads' time asleep in a profiled run that no wait for a lock explains. NAN if it wasn't seen.
 */
double unexplained_ns(const struct results *, const struct program_run *);
/* Whether that is only part of it, since threads were too brief to see or hidden. */
bool was_partly_watched(const struct program_run *);
/* A profiled run's real time over that of the same lock's other runs; NAN if it has none. */
double profile_slowdown(const struct results *, const struct program_run *);

#endif
