/* From what share of reads a lock that lets readers in together beats every mutex. */
#ifndef ANALYSIS_CROSSOVER_H
#define ANALYSIS_CROSSOVER_H

#include "analysis/summary.h"

/* One lock against the fastest mutex, at one share. */
struct duel {
	uint64_t read_pct;
	const struct row *mutex;
	double ratio;
	struct interval interval; /* of the ratio; those of a contest hold together */
	/* Surely, or on the model by their bands: against every mutex, and against that one. */
	bool wins, loses;
};

/* The slices that differ only in their share of reads, at the most threads. It lasts until exit. */
struct crossover {
	const char *title;
	struct challenger {
		const char *lock;
		struct duel *duels; /* by rising share */
		size_t duel_count;
		size_t wins_from; /* the first of the wins that last to the end; or duel_count */
	} * challengers;
	size_t challenger_count;
};

/* None unless the run has readers, a mutex and another lock, on several threads. */
const struct crossover *find_crossovers(const struct summary *, size_t *count);

#endif
