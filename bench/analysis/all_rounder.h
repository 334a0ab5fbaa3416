/* The lock to take when it must serve for all of a run's scenarios and thread counts. */
#ifndef ANALYSIS_ALL_ROUNDER_H
#define ANALYSIS_ALL_ROUNDER_H

#include "analysis/summary.h"

struct place {
	const struct slice *slice;
	const struct row *row; /* NULL if there is no such place */
};

/* A lock, by where it does worst. */
struct candidate {
	struct place slowest; /* against the fastest there */
	struct interval ratio;
	struct place least_fair;
	bool is_unfair; /* somewhere, beside a rival */
};

struct all_rounders {
	struct candidate safest; /* its worst ratio is the highest */
	struct candidate fair;   /* the same among those that are never unfair */
	struct strings as_safe;  /* the others whose worst can't be told from the safest's */
};

/* Only a lock that ran everywhere is a candidate. The caller frees `as_safe`. */
struct all_rounders all_rounders_find(const struct summary *);

#endif
