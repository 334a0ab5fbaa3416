/* Which lock to take: over a whole run, among one lock's variants, and by the share of reads. */
#ifndef ANALYSIS_WINNERS_H
#define ANALYSIS_WINNERS_H

#include "analysis/summary.h"

/* A lock, by its worst rows. Any of them may be NULL. */
struct worst_case {
	const struct row *slowest; /* against the leader there */
	struct interval ratio;
	const struct row *least_fair;
	const struct row *costly; /* it uses much more CPU there than a rival */
	bool is_unfair;           /* somewhere, beside a rival */
	bool is_risky;            /* somewhere, it collapses or starves a thread */
	size_t row_count;
};

struct all_rounders {
	struct worst_case fastest; /* its worst ratio is the highest */
	struct worst_case safest;  /* the same among those that aren't risky, if there are any */
	struct worst_case fair;    /* the same among those that are never unfair */
	struct strings as_safe;    /* the others whose worst can't be told from the safest's */
};

/*
 * It leaves out the slices in which stalls hid the winner. Only a lock that ran in all the others
 * is a candidate. The caller frees `as_safe`.
 */
struct all_rounders all_rounders_find(const struct summary *);

/*
 * Ranks the variants of one lock against each other alone. The result has copies of their rows,
 * which last until exit. Those that may be best have a standing. One variant alone has no leader.
 */
struct slice rank_variants(const struct slice *, const char *base);

/* A lock that lets readers in together, against the fastest mutex in its slice. */
struct mutex_ratio {
	const struct row *mutex; /* NULL if there is none */
	double ratio;
	struct interval interval;
	bool wins;  /* it is surely faster than every mutex */
	bool loses; /* it is surely slower than this one */
};

struct mutex_ratio ratio_to_mutex(const struct row *, double alpha);

#endif
