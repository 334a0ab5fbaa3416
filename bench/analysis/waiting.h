/* What one profiled run shows of a program's waiting, and what it can't. */
#ifndef ANALYSIS_WAITING_H
#define ANALYSIS_WAITING_H

#include "analysis/summary.h"

/* Where there may be waiting that the profile lacks. Of several, the first is given. */
enum blind_spot {
	UNEXPLAINED_SLEEP,
	NOT_WATCHED,
	PROCESSES_WITHOUT_LIBRARY,
	TOO_BRIEF_TO_WATCH,
	MUTEXES_LEFT_TO_LIBC,
	NO_BLIND_SPOT
};

struct waiting_findings {
	enum blind_spot blind_spot;
	double unexplained_ns, slowdown;
	bool is_slight;
	bool may_be_overstated; /* since the profile slowed the run */
	bool polls;             /* with trylock, which isn't timed */
	bool was_crowded;       /* threads that take turns on a CPU seldom meet at a lock */
	bool is_all_clear;
};

struct waiting_findings waiting_findings(const struct summary *, const struct program_run *);

#endif
