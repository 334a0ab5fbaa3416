/* The figures of one cell in one regime. What doesn't exist is NAN. */
#ifndef ANALYSIS_ROW_H
#define ANALYSIS_ROW_H

#include "samples/results.h"
#include "stats/describe.h"
#include "stats/estimate.h"

struct round_total {
	uint32_t round;
	double ops, wall_ns;
};

enum standing { UNRANKED, BEST, TIED };

struct row {
	const struct cell *cell;
	const char *lock;
	struct round_total *rounds; /* rising */
	size_t round_count;
	double *sample_rates;
	size_t sample_count;
	const struct detail **details;
	size_t detail_count;
	struct moments fairness, hold_ns, think_ns, probe_ns, lock_transfers, data_transfers;
	double ops, owner_changes, real_ns, user_ns, system_ns; /* sums */

	/* Set by row_finish(). */
	double rate;
	struct estimate log_rate;
	struct interval interval;
	struct description description;

	/* Set by rows_rank(). */
	double ratio_to_best;
	enum standing standing;
};

/* Samples must come in the order of their rounds. */
void row_add(struct row *, const struct sample *);
void row_finish(struct row *);
/* The logarithm of a's rate over b's, paired by round. */
struct estimate row_log_ratio(const struct row *a, const struct row *b);
/* Finds the best row, and those that the data can't tell from it. */
void rows_rank(struct row *, size_t count, bool simulated);
void row_free(struct row *);

#endif
