/* What the runs of `exec` saw of a program. */
#ifndef ANALYSIS_PROGRAM_H
#define ANALYSIS_PROGRAM_H

#include "samples/results.h"

/* What loading the library costs a process. `make bench-exec` checks it. */
#define LOADING_NS 2e5

struct program_facts {
	uint32_t most_threads, most_processes;
	bool left_processes, was_offered_library, had_mutex, had_libc_only_mutex, had_rwlock;
	bool is_crowded;      /* it has more threads than CPUs, and some locks only spin */
	bool loading_matters; /* to a comparison with libc's own lock */
};

struct program_facts program_facts(const struct results *);
/* Whether it gives a time. No run of a lock that failed does. */
bool is_timed_run(const struct results *, const struct program_run *);

#endif
