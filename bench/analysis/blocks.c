/* Decides which samples count: their blocks, their regimes, and whether they were disturbed. */
#include "analysis/blocks.h"

#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"

/* A probe this far from its regime's median was in another, too rare to be found. */
static const double STRAY_RATIO = 1.6;

struct position {
	uint32_t group, round, block, index;
};

static int
compare_blocks(const struct position *a, const struct position *b)
{
	if (a->group != b->group)
		return ORDER(a->group, b->group);
	return a->round != b->round ? ORDER(a->round, b->round) : ORDER(a->block, b->block);
}

static int
compare_positions(const void *left, const void *right)
{
	const struct position *const a = left, *const b = right;

	return compare_blocks(a, b) != 0 ? compare_blocks(a, b) : ORDER(a->index, b->index);
}

static struct regimes *
find_regimes(const struct results *results)
{
	uint32_t most_threads = 0, most_cpus = 2;

	each_item (const struct group, group, results->groups, results->group_count) {
		most_threads = MAX(most_threads, group->threads);
		if (!group->oversubscribed)
			most_cpus = MAX(most_cpus, group->threads);
	}
	struct probe_list {
		double *values;
		size_t count;
	} *const probes = new_array(struct probe_list, most_threads + 1);

	each_item (const struct sample, sample, results->samples, results->sample_count) {
		const uint32_t threads =
		    results->groups[results->cells[sample->cell].group].threads;

		for (size_t j = 0; threads > 1 && j < COUNT_OF(sample->probes_ns); j++)
			if (sample->probes_ns[j] > 0)
				*append(probes[threads].values, probes[threads].count) =
				    sample->probes_ns[j];
	}
	struct regimes *const regimes = new_array(struct regimes, most_threads + 1);

	for (uint32_t threads = 1; threads <= most_threads; threads++) {
		const uint32_t pairs = MIN(MIN(threads, most_cpus) / 2, MAX_PROBE_PAIRS);

		regimes[threads] =
		    regimes_find(probes[threads].values, probes[threads].count, MAX(pairs, 1));
		free(probes[threads].values);
	}
	free(probes);
	return regimes;
}

/* Counts the sample's probes by regime, and returns the regime that now has the most. */
static uint8_t
count_probes(size_t counts[MAX_REGIMES], uint8_t commonest, const struct regimes *regimes,
    const struct sample *sample)
{
	for (size_t i = 0; i < COUNT_OF(sample->probes_ns); i++) {
		if (!(sample->probes_ns[i] > 0))
			continue;
		const size_t regime = regimes_classify(regimes, sample->probes_ns[i]);

		counts[regime]++;
		if (counts[regime] > counts[commonest])
			commonest = (uint8_t)regime;
	}
	return commonest;
}

/* Whether its threads were stalled, or its probes are not those of this regime. */
static bool
is_disturbed(const struct regimes *regimes, uint8_t regime, const struct sample *sample)
{
	bool has_probe = false;

	if (sample->lost_share > MOST_LOST_SHARE || sample->suspended)
		return true;
	for (size_t i = 0; i < COUNT_OF(sample->probes_ns); i++) {
		const double probe_ns = sample->probes_ns[i];

		if (!(probe_ns > 0))
			continue;
		if (regimes_classify(regimes, probe_ns) != regime ||
		    fabs(log(probe_ns / regimes->latency_ns[regime])) > log(STRAY_RATIO))
			return true;
		has_probe = true;
	}
	return regimes->count > 1 && !has_probe;
}

/*
 * A disturbed sample takes no others with it, or a block of many locks would seldom survive. The
 * exception is a pair, where one half is of no use without the other.
 */
static void
judge_block(struct cell_samples *cells, const struct sample *samples, const struct position *block,
    size_t count)
{
	const struct regimes *const regimes = cells[samples[block->index].cell].regimes;
	size_t probe_counts[MAX_REGIMES] = {0};
	uint8_t regime = 0;

	for (size_t i = 0; i < count; i++)
		regime = count_probes(probe_counts, regime, regimes, &samples[block[i].index]);
	for (size_t i = 0; i < count; i++) {
		const struct sample *const sample = &samples[block[i].index];
		struct cell_samples *const cell = &cells[sample->cell];
		const bool lost_its_pair =
		    count == 2 && is_disturbed(regimes, regime, &samples[block[1 - i].index]);

		*append(cell->samples, cell->sample_count) = (struct judged_sample){
		    block[i].index, regime, lost_its_pair || is_disturbed(regimes, regime, sample)};
	}
}

static void
judge_samples(struct cell_samples *cells, const struct results *results)
{
	struct position *const positions = new_array(struct position, results->sample_count);
	size_t count = 0;

	for (uint32_t i = 0; i < results->sample_count; i++) {
		const struct sample *const sample = &results->samples[i];
		const struct cell *const cell = &results->cells[sample->cell];

		if (cell->failure == NULL)
			positions[count++] =
			    (struct position){cell->group, sample->round, sample->block, i};
	}
	sort_array(positions, count, compare_positions);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && compare_blocks(&positions[first], &positions[end]) == 0)
			end++;
		judge_block(cells, results->samples, &positions[first], end - first);
	}
	free(positions);
}

struct blocks
blocks_find(const struct results *results)
{
	struct cell_samples *const cells = new_array(struct cell_samples, results->cell_count);
	struct regimes *const regimes = find_regimes(results);

	for (size_t i = 0; i < results->cell_count; i++) {
		cells[i].cell = &results->cells[i];
		cells[i].group = &results->groups[results->cells[i].group];
		cells[i].regimes = &regimes[cells[i].group->threads];
	}
	judge_samples(cells, results);
	for (uint32_t i = 0; i < results->detail_count; i++) {
		const struct sample *const sample = &results->details[i].sample;
		struct cell_samples *const cell = &cells[sample->cell];
		size_t probe_counts[MAX_REGIMES] = {0};
		const uint8_t regime = count_probes(probe_counts, 0, cell->regimes, sample);

		if (cell->cell->failure == NULL)
			*append(cell->details, cell->detail_count) = (struct judged_sample){
			    i, regime, is_disturbed(cell->regimes, regime, sample)};
	}
	return (struct blocks){cells, regimes};
}

void
blocks_free(struct blocks *blocks, size_t cell_count)
{
	each_item (struct cell_samples, cell, blocks->cells, cell_count) {
		free(cell->samples);
		free(cell->details);
	}
	free(blocks->cells);
	free(blocks->regimes);
}
