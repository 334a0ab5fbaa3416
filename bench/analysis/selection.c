#include "analysis/selection.h"

#include <math.h>

/* In a comparison of builds, each lock has blocks of its own, and may lose them all. */
static bool
leaves_a_cell_out(
    const struct blocks *blocks, const struct results *results, struct block_range range)
{
	each_item (const struct block, block, range.blocks, range.count)
		for (uint32_t i = block->first; i < block->first + block->count; i++)
			if (!blocks->has_clean_block[results->samples[blocks->order[i]].cell])
				return true;
	return false;
}

/* Too few is under a quarter, or too few rounds for an interval that all would give. */
static bool
has_too_few_clean(struct block_range range)
{
	const struct block *first = NULL, *last = NULL;
	size_t clean = 0;

	for (size_t i = 0; i < range.count; i++) {
		if (range.blocks[i].disturbed)
			continue;
		last = &range.blocks[i];
		first = clean++ == 0 ? last : first;
	}
	return 4 * clean < range.count ||
	    (clean > 0 && first->round == last->round &&
		range.blocks[0].round != range.blocks[range.count - 1].round);
}

static bool
is_named(const struct regimes *regimes, size_t regime, double latency_ns)
{
	const double distance = fabs(log(regimes->latency_ns[regime] / latency_ns));

	for (size_t i = 0; i < regimes->count; i++)
		if (fabs(log(regimes->latency_ns[i] / latency_ns)) < distance)
			return false;
	return distance < log(SAME_REGIME_RATIO);
}

struct selection
selection_make(const struct blocks *blocks, const struct results *results, uint32_t group,
    struct regime_choice choice)
{
	const struct regimes *const regimes = &blocks->regimes[results->groups[group].threads];
	const struct block_range range = blocks->by_group[group];
	struct selection selection = {.range = range,
	    .uses_disturbed =
		has_too_few_clean(range) || leaves_a_cell_out(blocks, results, range)};
	size_t counts[MAX_REGIMES] = {0};

	for (size_t i = 0; i < range.count; i++) {
		if (selection.uses_disturbed || !range.blocks[i].disturbed) {
			selection.used++;
			counts[range.blocks[i].regime]++;
		}
	}
	for (size_t left = selection.used; left > 0;) {
		uint8_t regime = 0;

		for (size_t i = 1; i < regimes->count; i++)
			regime = counts[i] > counts[regime] ? (uint8_t)i : regime;
		const double share = (double)counts[regime] / (double)selection.used;

		selection.regimes[selection.regime_count++] = (struct regime_share){regime, share,
		    choice.all || isnan(regimes->latency_ns[regime]) ||
			(choice.latency_ns > 0 ? is_named(regimes, regime, choice.latency_ns) :
						 left == selection.used || share >= SHOWN_SHARE)};
		left -= counts[regime];
		counts[regime] = 0;
	}
	return selection;
}
