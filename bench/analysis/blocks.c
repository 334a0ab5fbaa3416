#include "analysis/blocks.h"

#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/order.h"

/* On an idle machine this sets aside 1-2% of samples. */
static const float MOST_LOST_SHARE = 0.05F;
/* Among hundreds, one thread's loss is a small share, yet it stalls a FIFO lock for all. */
static const float MOST_LOST_BY_ONE = 0.25F;
/* A probe this far from its regime's median was in another, too rare to be found. */
static const double STRAY_RATIO = 1.6;

struct position {
	uint32_t group, round, block, sample;
};

static int
compare_positions(const void *left, const void *right)
{
	const struct position *const a = left, *const b = right;

	if (a->group != b->group)
		return ORDER(a->group, b->group);
	if (a->round != b->round)
		return ORDER(a->round, b->round);
	if (a->block != b->block)
		return ORDER(a->block, b->block);
	return ORDER(a->sample, b->sample);
}

static void
gather_blocks(struct blocks *blocks, const struct results *results)
{
	struct position *const positions = new_array(struct position, results->sample_count);
	uint32_t count = 0;

	for (uint32_t i = 0; i < results->sample_count; i++) {
		const struct sample *const sample = &results->samples[i];
		const struct cell *const cell = &results->cells[sample->cell];

		if (cell->failure == NULL)
			positions[count++] =
			    (struct position){cell->group, sample->round, sample->block, i};
	}
	qsort(positions, count, sizeof(*positions), compare_positions);
	blocks->order = new_array(uint32_t, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct position *const at = &positions[i];

		if (i == 0 || at->group != at[-1].group || at->round != at[-1].round ||
		    at->block != at[-1].block)
			*append(blocks->items, blocks->count) =
			    (struct block){.group = at->group, .round = at->round, .first = i};
		blocks->items[blocks->count - 1].count++;
		blocks->order[i] = at->sample;
	}
	free(positions);
}

static void
find_regimes(struct blocks *blocks, const struct results *results)
{
	uint32_t most_threads = 0;

	for (size_t i = 0; i < results->group_count; i++)
		most_threads = MAX(most_threads, results->groups[i].threads);
	struct probe_list {
		double *values;
		size_t count;
	} *const probes = new_array(struct probe_list, most_threads + 1);

	for (size_t i = 0; i < results->sample_count; i++) {
		const struct sample *const sample = &results->samples[i];
		const uint32_t threads =
		    results->groups[results->cells[sample->cell].group].threads;

		for (size_t j = 0; threads > 1 && j < COUNT_OF(sample->probes_ns); j++)
			if (sample->probes_ns[j] > 0)
				*append(probes[threads].values, probes[threads].count) =
				    sample->probes_ns[j];
	}
	blocks->regimes = new_array(struct regimes, most_threads + 1);
	for (uint32_t threads = 1; threads <= most_threads; threads++) {
		blocks->regimes[threads] =
		    regimes_find(probes[threads].values, probes[threads].count);
		free(probes[threads].values);
	}
	free(probes);
}

/* The probes of some samples, by regime. */
struct ballot {
	uint32_t votes[MAX_REGIMES], all_votes;
	struct judgement judgement;
};

static void
cast_votes(struct ballot *ballot, const struct regimes *regimes, const struct sample *sample)
{
	struct judgement *const judgement = &ballot->judgement;

	judgement->disturbed |= sample->lost_share > MOST_LOST_SHARE ||
	    sample->worst_lost_share > MOST_LOST_BY_ONE || sample->suspended;
	for (size_t i = 0; i < COUNT_OF(sample->probes_ns); i++) {
		const double probe_ns = sample->probes_ns[i];

		if (!(probe_ns > 0))
			continue;
		const size_t regime = regimes_classify(regimes, probe_ns);

		judgement->disturbed |=
		    fabs(log(probe_ns / regimes->latency_ns[regime])) > log(STRAY_RATIO);
		ballot->all_votes++;
		if (++ballot->votes[regime] > ballot->votes[judgement->regime])
			judgement->regime = (uint8_t)regime;
	}
}

static struct judgement
count_votes(struct ballot *ballot, const struct regimes *regimes)
{
	if (regimes->count > 1)
		ballot->judgement.disturbed |= ballot->all_votes == 0 ||
		    ballot->votes[ballot->judgement.regime] < ballot->all_votes;
	return ballot->judgement;
}

struct judgement
judge_sample(const struct regimes *regimes, const struct sample *sample)
{
	struct ballot ballot = {0};

	cast_votes(&ballot, regimes, sample);
	return count_votes(&ballot, regimes);
}

static void
judge_block(struct block *block, struct blocks *blocks, const struct results *results)
{
	const struct regimes *const regimes =
	    &blocks->regimes[results->groups[block->group].threads];
	struct ballot ballot = {0};

	for (uint32_t i = 0; i < block->count; i++)
		cast_votes(&ballot, regimes, &results->samples[blocks->order[block->first + i]]);
	const struct judgement judgement = count_votes(&ballot, regimes);

	block->regime = judgement.regime;
	block->disturbed = judgement.disturbed;
	for (uint32_t i = block->first; !block->disturbed && i < block->first + block->count; i++)
		blocks->has_clean_block[results->samples[blocks->order[i]].cell] = true;
}

struct blocks
blocks_find(const struct results *results)
{
	struct blocks blocks = {.by_group = new_array(struct block_range, results->group_count),
	    .has_clean_block = new_array(bool, results->cell_count)};

	gather_blocks(&blocks, results);
	find_regimes(&blocks, results);
	for (size_t i = 0; i < blocks.count; i++) {
		struct block_range *const range = &blocks.by_group[blocks.items[i].group];

		judge_block(&blocks.items[i], &blocks, results);
		if (range->count++ == 0)
			range->blocks = &blocks.items[i];
	}
	return blocks;
}

void
blocks_free(struct blocks *blocks)
{
	free(blocks->order);
	free(blocks->items);
	free(blocks->by_group);
	free(blocks->has_clean_block);
	free(blocks->regimes);
}
