/* Finds the two sides of each change in a source, and reduces them to series of observations. */
#include "analysis/comparison.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"

/* Of another tool, on each side. */
enum { FEWEST_RUNS = 3 };
/* The kernel tells user from system time only at its ticks. */
static const double TICK_S = 0.004;
static const struct estimate NO_RATIO = {.value = NAN, .standard_error = NAN, .degrees = NAN};

/* A threshold of NAN is the usual one. */
static struct comparison
comparison_new(enum comparison_kind kind, double threshold_pct)
{
	return (struct comparison){.kind = kind,
	    .changes = new_array(struct change, 0),
	    .threshold_pct = isnan(threshold_pct) ? DEFAULT_THRESHOLD_PCT : threshold_pct,
	    .spent_s = NAN};
}

static struct change *
add_change(struct comparison *comparison, const char *before, const char *after)
{
	struct change *const change = append(comparison->changes, comparison->count);

	*change = (struct change){.names = {before, after},
	    .regime_ns = NAN,
	    .values = {NAN, NAN},
	    .cold = {NAN, NAN},
	    .cpus_used = {NAN, NAN},
	    .log_ratio = NO_RATIO};
	return change;
}

static void
set_values(struct change *change, const struct observations sides[2], enum mean mean)
{
	for (enum side side = BEFORE; side <= AFTER; side++)
		change->values[side] = observations_mean(&sides[side], mean);
}

static bool
has_zero_side(const struct change *change)
{
	return change->values[BEFORE] == 0 || change->values[AFTER] == 0;
}

static void
set_slice(struct change *change, const struct slice *slice, double regime_ns)
{
	change->slice = slice;
	change->regime_ns = regime_ns;
	change->lower_is_better = scenario_has_rate(slice->scenario);
	change->unit = change->lower_is_better ? "ns" : "ops/s";
}

static void
note_falling_behind(struct change *change, enum side side, const struct row *row)
{
	if (!row->tail.falls_behind)
		return;
	change->falls_behind[side] = true;
	change->values[side] = NAN;
	change->log_ratio = NO_RATIO;
	change->reason = FALLS_BEHIND;
}

/* `ab` on locks or builds. An observation is a row's figure in one round. */

/* Takes the rows of both sides, or just one if the other is missing. */
static void
add_row_pair(struct comparison *comparison, const struct row *first, const struct row *last)
{
	const struct row *rows[2] = {NULL, NULL};

	for (const struct row *row = first; row <= last; row++)
		rows[row->cell->side] = row;
	struct change *const change =
	    add_change(comparison, rows[rows[BEFORE] != NULL ? BEFORE : AFTER]->lock,
		rows[rows[AFTER] != NULL ? AFTER : BEFORE]->lock);

	set_slice(change, first->slice, first->slice->regime_ns);
	if (rows[BEFORE] != NULL && rows[AFTER] != NULL)
		change->log_ratio = paired_log_ratio(
		    row_figures(rows[BEFORE]), row_figures(rows[AFTER]), GEOMETRIC_MEAN);
	if (!isfinite(change->log_ratio.standard_error))
		change->reason = TOO_FEW_ROUNDS;
	for (enum side side = BEFORE; side <= AFTER; side++) {
		if (rows[side] == NULL)
			continue;
		change->rows[side] = rows[side];
		change->values[side] = row_figure(rows[side]);
		change->cpus_used[side] = rows[side]->cpus_used;
		note_falling_behind(change, side, rows[side]);
	}
}

static struct comparison
comparison_of_pairs(const struct summary *summary)
{
	const struct pairs_record *const ab = summary->run->ab;
	struct comparison comparison = comparison_new(OF_PAIRS, ab->threshold_pct);

	comparison.spent_s = ab->planned_s;
	if (!summary->results->complete)
		comparison.spent_s *= summary->run->rounds > 0 ?
		    (double)summary->round_count / summary->run->rounds :
		    NAN;
	each_slice (slice, summary) {
		const struct row *first = slice->rows;

		/* Two locks make one pair. Two builds make a pair for each lock. */
		each_row (row, slice) {
			if (row + 1 == slice->rows + slice->row_count ||
			    (ab->of_builds && row[1].cell->lock != row->cell->lock)) {
				add_row_pair(&comparison, first, row);
				first = row + 1;
			}
		}
	}
	return comparison;
}

/* `exec` and `ab --commands`. An observation is one figure of a program's run in one round. */

static double
figure_of(const struct program_run *run, enum clock clock)
{
	const double figures[CLOCK_COUNT] = {[OWN_METRIC] = run->metric,
	    [REAL_TIME] = run->real_ns / NS_PER_S,
	    [USER_TIME] = run->user_ns / NS_PER_S,
	    [SYSTEM_TIME] = run->system_ns / NS_PER_S};

	return figures[clock];
}

/* The place of the last digit that isn't 0: 100 for 1200, and 0.01 for 0.25. */
static double
last_digit_step(double value)
{
	enum { MOST_DIGITS = 15 };
	double step = pow(10, floor(log10(value)));

	for (int digits = 1; digits < MOST_DIGITS; digits++, step /= 10)
		if (fabs(remainder(value, step)) < value * pow(10, -MOST_DIGITS))
			break;
	return step;
}

/*
 * The finest step in which the metric was printed under a lock, since "%g" leaves out final zeros.
 * A file that doesn't record the steps is judged by the digits of all its values.
 */
static double
metric_resolution(const struct results *results, const char *lock)
{
	double recorded = NAN, inferred = NAN;

	each_program_run (run, results) {
		if (run->metric_step > 0 && string_equal(run->lock, lock))
			recorded = fmin(recorded, run->metric_step);
		if (run->metric > 0)
			inferred = fmin(inferred, last_digit_step(run->metric));
	}
	return !isnan(recorded) ? recorded : fmax(inferred, 0);
}

/* Also gives the CPUs that the program used under this lock. */
static struct observations
observe_program(
    const struct results *results, const char *lock, enum clock clock, double *cpus_used)
{
	struct observations series = {0};
	double cpu_ns = 0, real_ns = 0;

	each_program_run (run, results) {
		if (!string_equal(run->lock, lock) || !is_timed_run(results, run))
			continue;
		observations_add(&series, run->round, figure_of(run, clock));
		cpu_ns += run->user_ns + run->system_ns;
		real_ns += run->real_ns;
	}
	observations_sort(&series);
	if (clock == OWN_METRIC) {
		series.resolution = metric_resolution(results, lock);
	} else if (clock != REAL_TIME) {
		series.resolution = TICK_S;
		series.rounds_at_random = true;
	}
	*cpus_used = real_ns > 0 ? cpu_ns / real_ns : NAN;
	return series;
}

/* A lock that spins may well spend more CPU time to finish sooner, so CPU time never decides. */
static enum clock
deciding_clock(const struct results *results)
{
	return results->run.exec->metric != NULL ? OWN_METRIC : REAL_TIME;
}

/* Compares one figure under each lock with that under the first. */
static void
add_clock(struct comparison *comparison, const struct results *results, enum clock clock)
{
	const struct strings *const locks = &results->locks;
	enum mean mean = GEOMETRIC_MEAN;
	double cold[2] = {NAN, NAN};
	bool was_timed = false;

	each_program_run (run, results) {
		was_timed |= run->instrument == TIMED_RUN && run->failure == NULL;
		if (run->instrument == TIMED_RUN && figure_of(run, clock) == 0)
			mean = ARITHMETIC_MEAN;
		if (run->instrument == COLD_RUN)
			cold[string_equal(run->lock, locks->items[0]) ? BEFORE : AFTER] =
			    figure_of(run, clock);
	}
	/* The first of several locks gets a row of its own. Two commands share one row. */
	for (size_t i = comparison->of_commands ? 1 : 0; was_timed && i < locks->count; i++) {
		struct change *const change =
		    add_change(comparison, locks->items[0], locks->items[i]);
		struct observations sides[2];

		for (enum side side = BEFORE; side <= AFTER; side++) {
			sides[side] = observe_program(
			    results, change->names[side], clock, &change->cpus_used[side]);
			keep(sides[side].items);
			change->cold[side] = cold[side];
		}
		change->clock = clock;
		change->unit = clock == OWN_METRIC ? "" : "s";
		change->lower_is_better = clock != OWN_METRIC || results->run.exec->lower_is_better;
		change->is_baseline = i == 0;
		change->is_secondary = clock != deciding_clock(results);
		set_values(change, sides, mean);
		if (change->is_baseline)
			continue;
		change->log_ratio = paired_log_ratio(&sides[BEFORE], &sides[AFTER], mean);
		if (change->log_ratio.degrees < 1)
			change->reason = TOO_FEW_ROUNDS;
		else if (has_zero_side(change))
			change->reason = ALWAYS_ZERO;
	}
}

static struct comparison
comparison_of_times(const struct results *results)
{
	const struct program_record *const program = results->run.exec;
	struct comparison comparison = comparison_new(OF_TIMES, program->threshold_pct);
	double spent_s = 0;

	each_program_run (run, results)
		if (run->failure == NULL)
			spent_s += run->real_ns / NS_PER_S;
	/* The least number of rounds may have overrun the budget. */
	if (program->budget_s > 0)
		comparison.spent_s = fmax(spent_s, program->budget_s);
	comparison.of_commands = run_compares_commands(&results->run);
	for (enum clock clock = deciding_clock(results); clock < CLOCK_COUNT; clock++)
		add_clock(&comparison, results, clock);
	return comparison;
}

struct comparison
comparison_of_summary(const struct summary *summary)
{
	struct comparison comparison = summary->run->kind == RUN_PROGRAM ?
	    comparison_of_times(summary->results) :
	    comparison_of_pairs(summary);

	comparison.summary = summary;
	comparison.source = summary->run->source;
	return comparison;
}

/* Our own saved runs, matched by cell and regime. An observation is a row's rate in one file. */

struct saved_row {
	size_t group, lock; /* numbered across all runs */
	double latency_ns;  /* of its regime; 0 without probes */
	enum side side;
	bool is_common; /* its regime, in its own run */
	const struct row *row;
};

struct saved_rows {
	struct saved_row *items;
	size_t count;
	struct numbering groups, locks;
};

static void
collect_rows(struct saved_rows *saved, const struct summary *summary, enum side side)
{
	each_slice (slice, summary) {
		const size_t group = numbering_add(&saved->groups, "%" PRIu32 " %s",
		    slice->group->threads, scenario_title(slice->scenario));
		const bool is_common =
		    slice->share >= SHOWN_SHARE || slice_is_commonest(summary, slice);

		each_row (row, slice)
			if (row->cell->failure != NULL || row->sample_count > 0)
				*append(saved->items, saved->count) = (struct saved_row){group,
				    numbering_add(&saved->locks, "%s", row->lock),
				    isnan(slice->latency_ns) ? 0 : slice->latency_ns, side,
				    is_common, row};
	}
}

static int
compare_regimes(const void *left, const void *right)
{
	const struct saved_row *const a = left, *const b = right;

	if (a->group != b->group)
		return ORDER(a->group, b->group);
	return ORDER(a->latency_ns, b->latency_ns);
}

static int
compare_locks(const void *left, const void *right)
{
	const struct saved_row *const a = left, *const b = right;

	return ORDER(a->lock, b->lock);
}

static void
observe_saved_row(struct observations *series, const struct row *row)
{
	struct observation run = {.batch = series->count, .value = row_figure(row)};
	const struct estimate logs = observations_log_mean(row_figures(row));

	if (isnan(run.value))
		return;
	if (isfinite(logs.standard_error)) {
		run.variance = pow(logs.standard_error, 2);
		run.degrees = logs.degrees;
	}
	*append(series->items, series->count) = run;
	/* Smaller losses are part of the drift between runs. */
	if (row_was_stalled(row))
		series->stall_bias = fmax(series->stall_bias, row->rates.stall_bias);
}

/* Takes the rows of one lock, in one group and regime. */
static void
add_saved_lock(struct comparison *comparison, const struct saved_row *first,
    const struct saved_row *end, double regime_ns)
{
	struct change *const change = add_change(comparison, first->row->lock, first->row->lock);
	struct observations sides[2] = {{.is_of_saved_runs = true}, {.is_of_saved_runs = true}};
	struct moments cpus_used[2] = {{0}, {0}};

	for (const struct saved_row *saved = first; saved < end; saved++) {
		if (saved->row->sample_count == 0)
			continue;
		if (change->rows[saved->side] == NULL)
			change->rows[saved->side] = saved->row;
		observe_saved_row(&sides[saved->side], saved->row);
		moments_add_known(&cpus_used[saved->side], saved->row->cpus_used);
	}
	set_slice(change, first->row->slice, regime_ns);
	set_values(change, sides, GEOMETRIC_MEAN);
	change->log_ratio = unpaired_log_ratio(&sides[BEFORE], &sides[AFTER], GEOMETRIC_MEAN);
	change->drift_is_assumed = !files_show_drift(&sides[BEFORE], &sides[AFTER]);
	if (comparison->source == SIMULATED)
		change->reason = ONLY_SIMULATED;
	else if (sides[BEFORE].count > 0 && sides[AFTER].count > 0 &&
	    !isfinite(change->log_ratio.standard_error))
		change->reason = TOO_FEW_ROUNDS;
	for (const struct saved_row *saved = first; saved < end; saved++)
		note_falling_behind(change, saved->side, saved->row);
	for (enum side side = BEFORE; side <= AFTER; side++) {
		change->cpus_used[side] = moments_mean(&cpus_used[side]);
		change->is_at_limit |= change->falls_behind[side] && sides[side].count > 0;
		free(sides[side].items);
	}
}

/* Takes the rows of one group in one regime. `is_only` says that the group has no other. */
static void
add_saved_regime(struct comparison *comparison, struct saved_row *first, struct saved_row *end,
    bool is_only, struct regime_choice choice)
{
	const double latency_ns = sqrt(first->latency_ns * end[-1].latency_ns);
	bool is_shown = choice.all || choice.latency_ns > 0, is_named = !is_only;

	for (const struct saved_row *saved = first; saved < end; saved++) {
		is_shown |= saved->is_common;
		is_named |= !isnan(saved->row->slice->regime_ns);
	}
	if (!is_shown)
		return;
	sort_array(first, (size_t)(end - first), compare_locks);
	for (const struct saved_row *from = first, *to = first; from < end; from = to) {
		while (to < end && to->lock == from->lock)
			to++;
		add_saved_lock(comparison, from, to, is_named && latency_ns > 0 ? latency_ns : NAN);
	}
}

static void
add_saved_rows(struct comparison *comparison, struct saved_rows *saved, struct regime_choice choice)
{
	struct saved_row *const items = saved->items, *const end = items + saved->count;

	sort_array(items, saved->count, compare_regimes);
	for (struct saved_row *from = items, *to = items; from < end; from = to) {
		while (to < end && to->group == from->group &&
		    to->latency_ns <= from->latency_ns * SAME_REGIME_RATIO)
			to++;
		const bool starts_group = from == items || from[-1].group != from->group;
		const bool ends_group = to == end || to->group != from->group;

		add_saved_regime(comparison, from, to, starts_group && ends_group, choice);
	}
}

static bool
comparison_of_runs(struct comparison *comparison, const struct dataset sets[2],
    struct regime_choice choice, struct error *error)
{
	struct saved_rows saved = {.items = new_array(struct saved_row, 0)};
	/* A regime that is rare in one run may be the common one in another. */
	const struct regime_choice in_each = {
	    .all = choice.latency_ns == 0, .latency_ns = choice.latency_ns};
	const bool simulated = sets[BEFORE].runs[0].run.source == SIMULATED;
	bool ok = true;

	*comparison = comparison_new(OF_RUNS, NAN);
	comparison->sets = sets;
	comparison->summaries =
	    new_array(struct summary, sets[BEFORE].run_count + sets[AFTER].run_count);
	for (enum side side = BEFORE; side <= AFTER; side++) {
		for (size_t i = 0; ok && i < sets[side].run_count; i++) {
			const struct results *const results = &sets[side].runs[i];
			struct summary *const summary =
			    &comparison->summaries[comparison->summary_count++];

			if (results->run.source != MEASURED)
				comparison->source = results->run.source;
			if ((results->run.source == SIMULATED) != simulated)
				ok = fail_input(error,
				    "simulated and measured results can't be compared; "
				    "'lockbench plot' draws them side by side");
			else
				ok = summary_make(summary, results, in_each, error);
			if (ok)
				collect_rows(&saved, summary, side);
		}
	}
	add_saved_rows(comparison, &saved, choice);
	free(saved.items);
	numbering_free(&saved.groups);
	numbering_free(&saved.locks);
	return ok;
}

/* Another tool's files. An observation is one run in one file. */

/* One of the two may be NULL. */
static void
add_measures(
    struct comparison *comparison, const struct measure *before, const struct measure *after)
{
	const struct measure *const first = before != NULL ? before : after;
	const struct measure *const second = after != NULL ? after : before;
	struct change *const change = add_change(comparison, first->name, second->name);
	struct observations sides[2] = {{0}, {0}};
	enum mean mean = GEOMETRIC_MEAN;

	for (enum side side = BEFORE; side <= AFTER; side++) {
		const struct measure *const measure = side == BEFORE ? before : after;

		change->measures[side] = side == BEFORE ? first : second;
		if (measure == NULL)
			continue;
		change->cold[side] = moments_mean(&measure->cold);
		sides[side].resolution = measure->resolution;
		each_item (const struct run_value, run, measure->runs, measure->count) {
			observations_add(&sides[side], run->file, run->value);
			mean = run->value == 0 ? ARITHMETIC_MEAN : mean;
		}
	}
	change->unit = first->unit;
	change->lower_is_better = first->lower_is_better;
	set_values(change, sides, mean);
	change->log_ratio = unpaired_log_ratio(&sides[BEFORE], &sides[AFTER], mean);
	if (first->count < FEWEST_RUNS || second->count < FEWEST_RUNS)
		change->reason = TOO_FEW_RUNS;
	else if (has_zero_side(change))
		change->reason = ALWAYS_ZERO;

	if (files_show_drift(&sides[BEFORE], &sides[AFTER]))
		comparison->counts_files = true;
	else if (sides[BEFORE].count >= FEWEST_RUNS && sides[AFTER].count >= FEWEST_RUNS)
		comparison->counts_runs = true;
	if (first->label != NULL && (first->subject[0] != '\0' || second->subject[0] != '\0'))
		comparison->has_sections = true;
	free(sides[BEFORE].items);
	free(sides[AFTER].items);
}

struct comparison
comparison_of_measures(const struct dataset sets[2])
{
	struct comparison comparison = comparison_new(OF_MEASURES, NAN);

	comparison.sets = sets;
	comparison.paired_by_order = sets[BEFORE].paired_by_order;
	each_item (const struct measure, before, sets[BEFORE].measures, sets[BEFORE].measure_count)
		add_measures(&comparison, before, before->partner);
	each_item (const struct measure, after, sets[AFTER].measures, sets[AFTER].measure_count)
		if (after->partner == NULL)
			add_measures(&comparison, NULL, after);
	return comparison;
}

bool
comparison_of_sets(struct comparison *comparison, const struct dataset sets[2],
    struct regime_choice choice, struct error *error)
{
	*comparison = (struct comparison){0};
	if (!string_equal(sets[BEFORE].format, sets[AFTER].format))
		return fail_input(error,
		    "the sides can't be compared: before is %s, and after is %s",
		    sets[BEFORE].format, sets[AFTER].format);
	if (sets[BEFORE].run_count > 0)
		return comparison_of_runs(comparison, sets, choice, error);
	*comparison = comparison_of_measures(sets);
	return true;
}

void
comparison_free(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->summary_count; i++)
		summary_free(&comparison->summaries[i]);
	free(comparison->summaries);
	free(comparison->changes);
}
