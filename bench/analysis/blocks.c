/* Decides which samples count: their blocks, their regimes, and whether they were disturbed. */
#include "analysis/blocks.h"

#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"

/* A probe this far from its regime's median was in another, too rare to be found. */
static const double STRAY_RATIO = 1.6;

static int
compare_blocks(const struct placed_sample *a, const struct placed_sample *b)
{
	if (a->group != b->group)
		return ORDER(a->group, b->group);
	return a->round != b->round ? ORDER(a->round, b->round) : ORDER(a->block, b->block);
}

static int
compare_samples(const void *left, const void *right)
{
	const struct placed_sample *const a = left, *const b = right;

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

uint8_t
sample_regime(const struct regimes *regimes, const struct sample *sample)
{
	size_t counts[MAX_REGIMES] = {0};

	return count_probes(counts, 0, regimes, sample);
}

bool
sample_is_disturbed(const struct regimes *regimes, uint8_t regime, const struct sample *sample)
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
judge_block(struct sample_range block, const struct regimes *regimes, const struct sample *samples)
{
	size_t probe_counts[MAX_REGIMES] = {0};
	uint8_t regime = 0;

	each_item (const struct placed_sample, placed, block.items, block.count)
		regime = count_probes(probe_counts, regime, regimes, &samples[placed->index]);
	each_item (struct placed_sample, placed, block.items, block.count) {
		placed->regime = regime;
		placed->is_disturbed =
		    sample_is_disturbed(regimes, regime, &samples[placed->index]);
	}
	if (block.count == 2) {
		block.items[0].is_disturbed |= block.items[1].is_disturbed;
		block.items[1].is_disturbed |= block.items[0].is_disturbed;
	}
}

struct blocks
blocks_find(const struct results *results)
{
	struct placed_sample *const all = new_array(struct placed_sample, results->sample_count);
	struct sample_range *const by_group = new_array(struct sample_range, results->group_count);
	struct regimes *const regimes = find_regimes(results);
	size_t count = 0;

	for (uint32_t i = 0; i < results->sample_count; i++) {
		const struct sample *const sample = &results->samples[i];
		const struct cell *const cell = &results->cells[sample->cell];

		if (cell->failure == NULL)
			all[count++] = (struct placed_sample){.group = cell->group,
			    .round = sample->round,
			    .block = sample->block,
			    .index = i};
	}
	sort_array(all, count, compare_samples);
	for (size_t first = 0, end = 0; first < count; first = end) {
		const uint32_t group = all[first].group;

		while (end < count && compare_blocks(&all[first], &all[end]) == 0)
			end++;
		judge_block((struct sample_range){&all[first], end - first},
		    &regimes[results->groups[group].threads], results->samples);
		if (by_group[group].count == 0)
			by_group[group].items = &all[first];
		by_group[group].count += end - first;
	}
	return (struct blocks){{all, count}, by_group, regimes};
}

void
blocks_free(struct blocks *blocks)
{
	free(blocks->all.items);
	free(blocks->by_group);
	free(blocks->regimes);
}
