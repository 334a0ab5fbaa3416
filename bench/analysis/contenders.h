/* Which values of a lock's macros are fastest, or can't be told from the fastest. */
#ifndef ANALYSIS_CONTENDERS_H
#define ANALYSIS_CONTENDERS_H

#include "analysis/summary.h"

/* The variants of one lock in one slice, ranked against each other alone. */
struct contest {
	struct row *rows; /* copies, to be freed. A contender has a standing, and its cost */
	size_t count;
	const struct row *leader; /* NULL if there are fewer than two */
};

/* For each of the run's locks, the lock that it is one of several variants of, or NULL. It lasts.
 */
const char *const *tuned_bases(const struct results *);
struct contest contest_of(const struct slice *, const char *const *bases, const char *base);

#endif
