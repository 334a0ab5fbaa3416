/* Sorts a run's samples into rows, leaves out the disturbed ones, and ranks the rows. */
#include "analysis/summary.h"

#include <math.h>

#include "base/alloc.h"
#include "samples/variant.h"

/* A clean sample is one that is not disturbed. Below this share, the others must be used too. */
static const double LEAST_CLEAN_SHARE = 0.25;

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
add_details(
    struct row *row, const struct cell_samples *cell, uint8_t regime, const struct detail *details)
{
	bool has_clean[INSTRUMENT_KIND_COUNT + 1] = {false};

	each_item (const struct judged_sample, judged, cell->details, cell->detail_count)
		if (judged->regime == regime && !judged->is_disturbed)
			has_clean[details[judged->index].instrument] = true;
	each_item (const struct judged_sample, judged, cell->details, cell->detail_count) {
		const struct detail *const detail = &details[judged->index];

		if (judged->regime != regime ||
		    (judged->is_disturbed && has_clean[detail->instrument]))
			continue;
		row->has_disturbed_details |= judged->is_disturbed;
		*append(row->details, row->detail_count) = detail;
	}
}

/* Some samples of one cell, counted in the order of their rounds. */
struct tally {
	size_t samples, rounds;
	uint32_t last_round;
};

static void
tally_add(struct tally *tally, uint32_t round)
{
	if (tally->samples == 0 || round != tally->last_round)
		tally->rounds++;
	tally->last_round = round;
	tally->samples++;
}

/* Gives a row its clean samples in the regime, or all of them if those are too few. */
static void
add_samples(
    struct summary *summary, struct row *row, const struct cell_samples *cell, uint8_t regime)
{
	const struct sample *const samples = summary->results->samples;
	struct tally all = {0}, clean = {0};

	each_item (const struct judged_sample, judged, cell->samples, cell->sample_count) {
		if (judged->regime == regime)
			tally_add(&all, samples[judged->index].round);
		if (judged->regime == regime && !judged->is_disturbed)
			tally_add(&clean, samples[judged->index].round);
	}
	/* They must also span the 2 rounds that an interval needs. */
	row->is_disturbed = (double)clean.samples < LEAST_CLEAN_SHARE * (double)all.samples ||
	    (clean.rounds < 2 && all.rounds >= 2);
	if (row->is_disturbed)
		summary->disturbed_samples_used += all.samples - clean.samples;
	each_item (const struct judged_sample, judged, cell->samples, cell->sample_count)
		if (judged->regime == regime && (row->is_disturbed || !judged->is_disturbed))
			row_add(row, &samples[judged->index]);
}

/* Takes the cells of one group. `share` is 0 if they have no samples. */
static void
add_slice(struct summary *summary, const struct cell_samples *cells, size_t count, uint8_t regime,
    double share)
{
	const struct results *const results = summary->results;
	const struct group *const group = cells->group;
	const double latency_ns = cells->regimes->latency_ns[regime];
	struct slice *const slice = append(summary->slices, summary->slice_count);

	*slice = (struct slice){.group = group,
	    .scenario = &results->scenarios[group->scenario],
	    .latency_ns = latency_ns,
	    .regime_ns = cells->regimes->count > 1 && share > 0 ? latency_ns : NAN,
	    .share = share,
	    .rows = new_array(struct row, count)};
	each_item (const struct cell_samples, cell, cells, count) {
		struct row row = {.cell = cell->cell,
		    .lock = results->locks.items[cell->cell->lock],
		    .tuned_base = summary->tuned_bases[cell->cell->lock],
		    .scenario = slice->scenario,
		    .threads = group->threads,
		    .is_contended = group->threads > 1,
		    .is_oversubscribed = group->oversubscribed,
		    .is_open_loop = scenario_has_rate(slice->scenario)};

		add_samples(summary, &row, cell, regime);
		/* A lock without samples gets an empty row, but only in the commonest regime. */
		if (row.sample_count == 0 && !slice_is_commonest(summary, slice))
			continue;
		add_details(&row, cell, regime, results->details);
		row_finish(&row, &results->run);
		slice->competing_count += row_competes(&row);
		slice->rows[slice->row_count++] = row;
	}
	slice_rank(slice);
}

/* Counts a group's clean samples by regime, or all of them if those are few. Returns the total. */
static size_t
count_by_regime(struct summary *summary, size_t counts[MAX_REGIMES],
    const struct cell_samples *cells, size_t count)
{
	size_t disturbed[MAX_REGIMES] = {0}, all = 0, clean = 0;

	each_item (const struct cell_samples, cell, cells, count) {
		each_item (const struct judged_sample, judged, cell->samples, cell->sample_count) {
			(judged->is_disturbed ? disturbed : counts)[judged->regime]++;
			clean += !judged->is_disturbed;
		}
		all += cell->sample_count;
	}
	summary->sample_count += all;
	summary->disturbed_samples += all - clean;
	if ((double)clean >= LEAST_CLEAN_SHARE * (double)all)
		return clean;
	for (size_t i = 0; i < MAX_REGIMES; i++)
		counts[i] += disturbed[i];
	return all;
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

/* Adds a slice for each chosen regime, the commonest first. Returns whether any has a latency. */
static bool
add_group(struct summary *summary, const struct cell_samples *cells, size_t count,
    struct regime_choice choice)
{
	const struct regimes *const regimes = cells->regimes;
	size_t counts[MAX_REGIMES] = {0}, unshown_count = 0;
	const size_t total = count_by_regime(summary, counts, cells, count);
	const size_t earlier_slices = summary->slice_count;
	const size_t earlier_used = summary->disturbed_samples_used;
	struct unshown_regime *unshown = NULL;

	/* In a scorecard, a lock that was stopped early may have samples only in a rare regime. */
	choice.all |= !group_is_in_sweep(cells->group) && choice.latency_ns == 0;
	if (total == 0)
		add_slice(summary, cells, count, 0, 0);
	for (size_t left = total; left > 0;) {
		uint8_t regime = 0;

		for (size_t i = 1; i < regimes->count; i++)
			regime = counts[i] > counts[regime] ? (uint8_t)i : regime;
		const double share = (double)counts[regime] / (double)total;

		if (is_chosen(choice, regimes, regime, left == total || share >= SHOWN_SHARE))
			add_slice(summary, cells, count, regime, share);
		else
			*append(unshown, unshown_count) =
			    (struct unshown_regime){regimes->latency_ns[regime], share};
		left -= counts[regime];
		counts[regime] = 0;
	}
	if (summary->slice_count == earlier_slices) {
		summary->anomalies.absent_regime_ns = choice.latency_ns;
		free(unshown);
		return false;
	}
	summary->slices[summary->slice_count - 1].unshown = unshown;
	summary->slices[summary->slice_count - 1].unshown_count = unshown_count;
	if (group_is_in_sweep(cells->group) && summary->disturbed_samples_used > earlier_used)
		summary->anomalies.groups_using_disturbed++;
	return total > 0 && !isnan(regimes->latency_ns[0]);
}

/* The sweep's cells come first. */
static int
compare_cells(const void *left, const void *right)
{
	const struct cell_samples *const a = left, *const b = right;

	if (group_is_in_sweep(a->group) != group_is_in_sweep(b->group))
		return group_is_in_sweep(a->group) ? -1 : 1;
	if (a->group->scenario != b->group->scenario)
		return ORDER(a->group->scenario, b->group->scenario);
	if (a->group->threads != b->group->threads)
		return ORDER(a->group->threads, b->group->threads);
	return a->cell->lock != b->cell->lock ? ORDER(a->cell->lock, b->cell->lock) :
						ORDER(a->cell->side, b->cell->side);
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
count_rounds(const struct results *results)
{
	struct numbering rounds = {0};
	const struct sample *counted = NULL;

	each_item (const struct sample, sample, results->samples, results->sample_count) {
		const struct cell *const cell = &results->cells[sample->cell];

		if ((counted == NULL || counted->round != sample->round) && cell->failure == NULL &&
		    group_is_in_sweep(&results->groups[cell->group])) {
			numbering_add(&rounds, "%u", (unsigned)sample->round);
			counted = sample;
		}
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
	struct blocks blocks = blocks_find(results);
	const size_t count = results->cell_count;
	bool has_regime = false;

	*summary = (struct summary){.results = results,
	    .run = &results->run,
	    .slices = new_array(struct slice, 0),
	    .curves = new_array(struct curve, results->scenario_count),
	    .tuned_bases = find_tuned_bases(&results->locks),
	    .round_count = count_rounds(results),
	    .anomalies.throttled = was_throttled(results)};
	sort_array(blocks.cells, count, compare_cells);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && blocks.cells[end].group == blocks.cells[first].group)
			end++;
		has_regime |= add_group(summary, &blocks.cells[first], end - first, choice);
	}
	link_slices(summary);
	blocks_free(&blocks, count);
	if (has_regime || summary->anomalies.absent_regime_ns == 0)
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
