/* Sorts a run's samples into rows, leaves out the disturbed ones, and ranks the rows. */
#include "analysis/summary.h"

#include <math.h>

#include "base/alloc.h"
#include "samples/variant.h"

/* A clean sample is one that is not disturbed. Below this share, the others must be used too. */
static const double LEAST_CLEAN_SHARE = 0.25;

/* Some samples of one cell, counted in the order of their rounds. */
struct tally {
	size_t samples, rounds;
	uint32_t last_round;
};

struct cell_state {
	const struct detail **details;
	size_t detail_count;
	/* Of the slice that is being made. */
	struct tally all, clean;
	struct row *row;
};

struct builder {
	struct summary *summary;
	const struct results *results;
	struct blocks blocks;
	struct cell_state *cells;
	size_t groups_with_regime, groups_without_regime;
};

/* The key sorts the sweep's cells first, and then by scenario, thread count, lock and side. */
struct sorted_cell {
	uint64_t key;
	const struct cell *cell;
};

bool
slice_has_most_threads(const struct summary *summary, const struct slice *slice)
{
	const struct slice *next = slice, *const end = summary->slices + summary->slice_count;

	while (next < end && next->group == slice->group)
		next++;
	return next == end || next->scenario != slice->scenario;
}

bool
summary_is_open_loop(const struct summary *summary)
{
	return summary->slice_count > 0 && scenario_has_rate(summary->slices->scenario);
}

bool
slice_is_commonest(const struct summary *summary, const struct slice *slice)
{
	return slice == summary->slices || slice[-1].group != slice->group;
}

bool
is_timed_run(const struct results *results, const struct program_run *run)
{
	return run->instrument == TIMED_RUN && !results_lock_failed(results, run->lock);
}

/* Adds a row's instrumented samples. Disturbed ones count only if their instrument has no other. */
static void
add_details(const struct cell_state *cell, const struct regimes *regimes, uint8_t regime)
{
	bool has_clean[INSTRUMENT_KIND_COUNT + 1] = {false};
	struct row *const row = cell->row;

	for (int pass = 0; pass < 2; pass++) {
		const bool disturbed = pass == 1;

		for (size_t i = 0; i < cell->detail_count; i++) {
			const struct detail *const detail = cell->details[i];

			if (sample_regime(regimes, &detail->sample) != regime ||
			    sample_is_disturbed(regimes, regime, &detail->sample) != disturbed ||
			    (disturbed && has_clean[detail->instrument]))
				continue;
			has_clean[detail->instrument] |= !disturbed;
			row->has_disturbed_details |= disturbed;
			*append(row->details, row->detail_count) = detail;
		}
	}
}

static void
tally_add(struct tally *tally, uint32_t round)
{
	if (tally->samples == 0 || round != tally->last_round)
		tally->rounds++;
	tally->last_round = round;
	tally->samples++;
}

/* The clean samples must also span the 2 rounds that an interval needs. */
static bool
has_enough_clean(const struct cell_state *cell)
{
	return (double)cell->clean.samples >= LEAST_CLEAN_SHARE * (double)cell->all.samples &&
	    (cell->clean.rounds >= 2 || cell->all.rounds < 2);
}

static void
add_samples(const struct builder *builder, struct sample_range range, uint8_t regime)
{
	each_item (const struct placed_sample, placed, range.items, range.count) {
		const struct sample *const sample = &builder->results->samples[placed->index];
		const struct cell_state *const cell = &builder->cells[sample->cell];

		if (placed->regime != regime || (placed->is_disturbed && has_enough_clean(cell)))
			continue;
		cell->row->is_disturbed |= placed->is_disturbed;
		builder->summary->disturbed_samples_used += placed->is_disturbed;
		row_add(cell->row, sample);
	}
}

static void
tally_samples(const struct builder *builder, struct sample_range range, uint8_t regime)
{
	each_item (const struct placed_sample, placed, range.items, range.count) {
		struct cell_state *const cell =
		    &builder->cells[builder->results->samples[placed->index].cell];

		if (placed->regime == regime)
			tally_add(&cell->all, placed->round);
		if (placed->regime == regime && !placed->is_disturbed)
			tally_add(&cell->clean, placed->round);
	}
}

/* Takes the cells of one group. */
static void
add_slice(const struct builder *builder, const struct sorted_cell *cells, size_t count,
    uint8_t regime, double share)
{
	const struct results *const results = builder->results;
	const struct group *const group = &results->groups[cells->cell->group];
	const struct sample_range range = builder->blocks.by_group[cells->cell->group];
	const struct regimes *const regimes = &builder->blocks.regimes[group->threads];
	struct summary *const summary = builder->summary;
	struct slice *const slice = append(summary->slices, summary->slice_count);

	*slice = (struct slice){.group = group,
	    .scenario = &results->scenarios[group->scenario],
	    .latency_ns = regimes->latency_ns[regime],
	    .regime_ns = regimes->count > 1 && range.count > 0 ? regimes->latency_ns[regime] : NAN,
	    .share = share,
	    .rows = new_array(struct row, count)};
	tally_samples(builder, range, regime);
	each_item (const struct sorted_cell, sorted, cells, count) {
		struct cell_state *const state = &builder->cells[sorted->cell - results->cells];

		/* A lock without samples gets an empty row, but only in the commonest regime. */
		if (state->all.samples == 0 && !slice_is_commonest(summary, slice))
			continue;
		state->row = &slice->rows[slice->row_count++];
		*state->row = (struct row){.cell = sorted->cell,
		    .lock = results->locks.items[sorted->cell->lock],
		    .tuned_base = summary->tuned_bases[sorted->cell->lock],
		    .scenario = slice->scenario,
		    .threads = group->threads,
		    .is_contended = group->threads > 1,
		    .is_oversubscribed = group->oversubscribed,
		    .is_open_loop = scenario_has_rate(slice->scenario)};
		add_details(state, regimes, regime);
	}
	add_samples(builder, range, regime);
	each_item (struct row, row, slice->rows, slice->row_count) {
		struct cell_state *const state = &builder->cells[row->cell - results->cells];

		state->all = (struct tally){0};
		state->clean = (struct tally){0};
		row_finish(row, &results->run);
		slice->competing_count += row_competes(row);
	}
	slice_rank(slice);
}

/* Counts the clean samples by regime, or all of them if those are few. Returns the total. */
static size_t
count_by_regime(size_t counts[MAX_REGIMES], struct sample_range range)
{
	size_t clean = 0;

	each_item (const struct placed_sample, placed, range.items, range.count)
		clean += !placed->is_disturbed;
	const bool counts_all = (double)clean < LEAST_CLEAN_SHARE * (double)range.count;

	each_item (const struct placed_sample, placed, range.items, range.count)
		counts[placed->regime] += counts_all || !placed->is_disturbed;
	return counts_all ? range.count : clean;
}

static bool
is_chosen(struct regime_choice choice, const struct regimes *regimes, size_t regime, bool is_common)
{
	if (choice.all || isnan(regimes->latency_ns[regime]))
		return true;
	if (choice.latency_ns == 0)
		return is_common;
	const double distance = fabs(log(regimes->latency_ns[regime] / choice.latency_ns));

	for (size_t i = 0; i < regimes->count; i++)
		if (fabs(log(regimes->latency_ns[i] / choice.latency_ns)) < distance)
			return false;
	return distance < log(SAME_REGIME_RATIO);
}

/* Adds a slice for each chosen regime, the commonest first. */
static void
add_group(struct builder *builder, const struct sorted_cell *cells, size_t count,
    struct regime_choice choice)
{
	struct summary *const summary = builder->summary;
	const struct group *const group = &builder->results->groups[cells->cell->group];
	const struct regimes *const regimes = &builder->blocks.regimes[group->threads];
	size_t counts[MAX_REGIMES] = {0}, unshown_count = 0;
	const size_t total = count_by_regime(counts, builder->blocks.by_group[cells->cell->group]);
	const size_t earlier_slices = summary->slice_count,
		     earlier_used = summary->disturbed_samples_used;
	struct unshown_regime *unshown = NULL;

	/* In a scorecard, a lock that was stopped early may have samples only in a rare regime. */
	choice.all |= !group_is_in_sweep(group) && choice.latency_ns == 0;
	if (total == 0)
		add_slice(builder, cells, count, 0, 0);
	for (size_t left = total; left > 0;) {
		uint8_t regime = 0;

		for (size_t i = 1; i < regimes->count; i++)
			regime = counts[i] > counts[regime] ? (uint8_t)i : regime;
		const double share = (double)counts[regime] / (double)total;

		if (is_chosen(choice, regimes, regime, left == total || share >= SHOWN_SHARE))
			add_slice(builder, cells, count, regime, share);
		else
			*append(unshown, unshown_count) =
			    (struct unshown_regime){regimes->latency_ns[regime], share};
		left -= counts[regime];
		counts[regime] = 0;
	}
	if (summary->slice_count == earlier_slices) {
		builder->groups_without_regime++;
		free(unshown);
		return;
	}
	builder->groups_with_regime += total > 0 && !isnan(regimes->latency_ns[0]);
	summary->slices[summary->slice_count - 1].unshown = unshown;
	summary->slices[summary->slice_count - 1].unshown_count = unshown_count;
	if (group_is_in_sweep(group) && summary->disturbed_samples_used > earlier_used)
		summary->anomalies.groups_using_disturbed++;
}

static int
compare_cells(const void *left, const void *right)
{
	const struct sorted_cell *const a = left, *const b = right;

	return ORDER(a->key, b->key);
}

static void
add_groups(struct builder *builder, struct regime_choice choice)
{
	enum { THREADS_SHIFT = 24, SCENARIO_SHIFT = 40, SCORECARD_SHIFT = 63 };
	const struct results *const results = builder->results;
	const size_t count = results->cell_count;
	struct sorted_cell *const cells = new_array(struct sorted_cell, count);

	for (size_t i = 0; i < count; i++) {
		const struct cell *const cell = &results->cells[i];
		const struct group *const group = &results->groups[cell->group];

		cells[i].cell = cell;
		cells[i].key = (uint64_t)!group_is_in_sweep(group) << SCORECARD_SHIFT |
		    (uint64_t)group->scenario << SCENARIO_SHIFT |
		    (uint64_t)group->threads << THREADS_SHIFT |
		    (cell->lock * SIDE_COUNT + cell->side);
	}
	sort_array(cells, count, compare_cells);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && cells[end].cell->group == cells[first].cell->group)
			end++;
		add_group(builder, cells + first, end - first, choice);
	}
	free(cells);
}

/* The slices no longer move, so rows and curves can point at them. */
static void
link_slices(struct summary *summary)
{
	summary->all_slice_count = summary->slice_count;
	summary->slice_count = 0;
	each_item (struct slice, slice, summary->slices, summary->all_slice_count) {
		each_item (struct row, row, slice->rows, slice->row_count)
			row->slice = slice;
		if (!group_is_in_sweep(slice->group))
			continue;
		if (summary->slice_count++ == 0 || slice[-1].scenario != slice->scenario)
			summary->curves[summary->curve_count++].slices = slice;
		summary->curves[summary->curve_count - 1].slice_count++;
		slice->curve = &summary->curves[summary->curve_count - 1];
	}
}

static size_t
count_rounds(const struct results *results, struct sample_range all)
{
	struct numbering rounds = {0};

	each_item (const struct placed_sample, placed, all.items, all.count) {
		const bool repeats = placed > all.items && placed[-1].group == placed->group &&
		    placed[-1].round == placed->round;

		if (!repeats && group_is_in_sweep(&results->groups[placed->group]))
			numbering_add(&rounds, "%u", (unsigned)placed->round);
	}
	each_program_run (run, results)
		if (is_timed_run(results, run))
			numbering_add(&rounds, "%u", (unsigned)run->round);
	const size_t count = rounds.count;

	numbering_free(&rounds);
	return count;
}

static const char **
find_tuned_bases(const struct strings *locks)
{
	const char **const bases = (const char **)new_array(const char *, locks->count);
	size_t *const variant_counts = new_array(size_t, locks->count);
	struct numbering numbers = {0};

	for (size_t i = 0; i < locks->count; i++) {
		const struct variant lock = variant_of(locks->items[i]);

		if (lock.defines.count == 0)
			continue;
		bases[i] = lock.base;
		variant_counts[numbering_add(&numbers, "%s", lock.base)]++;
	}
	for (size_t i = 0; i < locks->count; i++)
		if (bases[i] != NULL && variant_counts[numbering_add(&numbers, "%s", bases[i])] < 2)
			bases[i] = NULL;
	numbering_free(&numbers);
	free(variant_counts);
	return bases;
}

static bool
was_throttled(const struct results *results)
{
	const struct machine_facts *const machine = &results->run.machine;
	/* A program's processes and short-lived threads are not all counted. */
	double most_threads = results->run.kind == RUN_PROGRAM ? machine->cpus : 0;

	each_item (const struct group, group, results->groups, results->group_count)
		most_threads = fmax(most_threads, group->threads);
	return machine->cpu_quota < fmin(most_threads, machine->cpus);
}

bool
summary_make(struct summary *summary, const struct results *results, struct regime_choice choice,
    struct error *error)
{
	struct builder builder = {.summary = summary,
	    .results = results,
	    .blocks = blocks_find(results),
	    .cells = new_array(struct cell_state, results->cell_count)};
	const struct sample_range all = builder.blocks.all;

	*summary = (struct summary){.results = results,
	    .run = &results->run,
	    .slices = new_array(struct slice, 0),
	    .curves = new_array(struct curve, results->scenario_count),
	    .tuned_bases = find_tuned_bases(&results->locks),
	    .round_count = count_rounds(results, all),
	    .sample_count = all.count,
	    .anomalies.throttled = was_throttled(results)};
	each_item (const struct placed_sample, placed, all.items, all.count)
		summary->disturbed_samples += placed->is_disturbed;
	each_item (const struct detail, detail, results->details, results->detail_count) {
		struct cell_state *const cell = &builder.cells[detail->sample.cell];

		if (results->cells[detail->sample.cell].failure == NULL)
			*append(cell->details, cell->detail_count) = detail;
	}
	add_groups(&builder, choice);
	link_slices(summary);
	each_item (struct cell_state, cell, builder.cells, results->cell_count)
		free((void *)cell->details);
	free(builder.cells);
	blocks_free(&builder.blocks);
	if (builder.groups_without_regime > 0)
		summary->anomalies.absent_regime_ns = choice.latency_ns;
	if (builder.groups_without_regime == 0 || builder.groups_with_regime > 0)
		return true;
	summary_free(summary);
	return fail_input(error,
	    "there is no regime near %.0fns; --regime all shows those that there are",
	    choice.latency_ns);
}

void
summary_free(struct summary *summary)
{
	each_item (struct slice, slice, summary->slices, summary->all_slice_count) {
		each_item (struct row, row, slice->rows, slice->row_count)
			row_free(row);
		free(slice->rows);
		free(slice->unshown);
	}
	free(summary->slices);
	free(summary->curves);
	free((void *)summary->tuned_bases);
	strings_free(&summary->tool_warnings);
	strings_free(&summary->tool_caveats);
	*summary = (struct summary){0};
}
