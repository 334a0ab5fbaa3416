/* Sorts a run's samples into blocks, and finds each block's regime and whether it was disturbed. */
#ifndef ANALYSIS_BLOCKS_H
#define ANALYSIS_BLOCKS_H

#include "samples/results.h"
#include "stats/regimes.h"

struct block {
	uint32_t group, round;
	uint32_t first, count; /* in `struct blocks`'s order */
	uint8_t regime;        /* that of most of its probes */
	bool disturbed;
};

struct block_range {
	const struct block *blocks; /* by round */
	size_t count;
};

/* Samples of failed cells are left out. */
struct blocks {
	uint32_t *order; /* indexes of samples */
	struct block *items;
	size_t count;
	struct block_range *by_group;
	bool *has_clean_block; /* by cell */
	/* By thread count, since each has its own CPUs. */
	struct regimes *regimes;
};

struct judgement {
	uint8_t regime;
	bool disturbed;
};

/* For a sample that stands alone. */
struct judgement judge_sample(const struct regimes *, const struct sample *);
struct blocks blocks_find(const struct results *);
void blocks_free(struct blocks *);

#endif
