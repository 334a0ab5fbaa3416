/*
 * Says where the model is known to be off, if that applies to a run. docs/model.md has the same
 * list, under "Where not to trust it". It goes by what the results file holds.
 */
#include "report/report.h"

/* Published sleeping locks fell far behind the model from this hold on. */
static const uint64_t LONG_HOLD_NS = 100;
/* No measurement of more lines has been compared with the model. */
static const uint64_t MOST_LINES_CHECKED = 512;
/* With no delays, a FIFO lock is above this both in fairness and in its share of handoffs. */
static const double FIFO_SHARE = 0.9;

enum { LIMIT_COUNT = 8 };

static bool
is_unfair_without_delays(const struct row *row)
{
	const struct scenario *const scenario = row->scenario;
	const bool is_counter = string_equal(scenario->workload, "counter");
	const bool keeps_owner = is_counter && row_reads(row) == 0 &&
	    row->sums[SUM_OWNER_CHANGES] > 0 &&
	    row->sums[SUM_OWNER_CHANGES] < FIFO_SHARE * row->ops;

	return (is_counter || string_equal(scenario->workload, "empty")) && row->is_contended &&
	    scenario->hold_ns == 0 && scenario->think_ns == 0 &&
	    (keeps_owner || moments_mean(&row->fairness) < FIFO_SHARE);
}

static bool
spans_packages_or_clusters(const struct run_record *run, const struct row *row)
{
	each_item (const struct edge, edge, run->edges, run->edge_count)
		if (row->threads > edge->threads &&
		    string_starts_with(string_or(edge->name, ""), "2nd "))
			return true;
	return false;
}

const char *
sleeping_lock_note(const struct row *row)
{
	return row->is_simulated && row->cell->may_sleep && row->is_contended &&
		row->scenario->hold_ns >= LONG_HOLD_NS ?
	    "With holds of 100 ns or more, sleeping locks may really be up to 6 times slower "
	    "than shown." :
	    NULL;
}

/* Sets the sentence of each limit that applies to this row. */
static void
note_limits(const char *found[LIMIT_COUNT], const struct run_record *run, const struct row *row)
{
	const struct scenario *const scenario = row->scenario;
	const char *const family = string_or(run->model->family, "");
	const uint64_t lines = scenario->lines != NOT_SET ? scenario->lines : 0;
	const bool overlaps_misses = run->model->misses_in_flight > 0;
	const bool overlap_is_checked = !scenario_has_readers(scenario) &&
	    (string_equal(family, "zen3") || string_equal(family, "sapphire-rapids"));
	const struct {
		bool applies;
		const char *sentence;
	} limits[LIMIT_COUNT] = {
	    {row->threads <= 2,
		"The model doesn't time instructions, so measure 1 or 2 threads with 'run'."},
	    {sleeping_lock_note(row) != NULL, sleeping_lock_note(row)},
	    {is_unfair_without_delays(row),
		"With no hold or think time, an unfair lock's figures depend on races that the "
		"model only guesses."},
	    {spans_packages_or_clusters(run, row),
		"Across packages or clusters, the model has given some locks about half their real "
		"speed."},
	    {run->model->far_atomics && row->is_contended,
		"For Arm servers, the model was tuned on only 2 locks, on 16 cores of one "
		"Graviton2."},
	    {lines > MOST_LINES_CHECKED,
		"The model ignores cache size and bandwidth, and is unchecked beyond 512 cache "
		"lines."},
	    {overlaps_misses && lines > 2 && !overlap_is_checked,
		"The cost of using several cache lines is checked only for writers, on Zen 3 and "
		"Sapphire Rapids."},
	    {overlaps_misses && string_ends_with(scenario->workload, ".h"),
		"The model overlaps only loads of adjacent lines, so scattered loads may be too "
		"slow."},
	};

	for (size_t i = 0; i < LIMIT_COUNT; i++)
		if (limits[i].applies)
			found[i] = limits[i].sentence;
}

void
add_model_limits(struct strings *sentences, const struct summary *summary)
{
	const char *found[LIMIT_COUNT] = {NULL};

	each_slice (slice, summary)
		each_row (row, slice)
			if (has_bands(summary->run) && row_competes(row))
				note_limits(found, summary->run, row);
	for (size_t i = 0; i < LIMIT_COUNT; i++)
		if (found[i] != NULL)
			strings_add(sentences, "%s", found[i]);
}
