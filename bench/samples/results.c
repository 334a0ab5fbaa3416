/* Checks each record of a results file, and adds it to the results in memory. */
#include "samples/results.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/statistics.h"

static uint32_t
number_of_lock(struct results *results, const char *name)
{
	const size_t number = numbering_add(&results->lock_numbers, "%s", name);

	if (number == results->locks.count)
		strings_add(&results->locks, "%s", name);
	return (uint32_t)number;
}

static uint32_t
number_of_scenario(struct results *results, const struct scenario *scenario, struct arena *arena)
{
	struct text title = {0};

	scenario_add_title(&title, scenario);
	const size_t number = numbering_add(&results->scenario_numbers, "%s", title.chars);

	free(title.chars);
	if (number == results->scenario_count) {
		*append(results->scenarios, results->scenario_count) = *scenario;
		arena_take_all(&results->arena, arena);
	}
	return (uint32_t)number;
}

static const struct condition_record *
condition_of(const struct run_record *run, const struct sample_record *record)
{
	each_item (const struct condition_record, condition, run->scorecard, run->condition_count)
		if (condition->threads == record->threads &&
		    string_equal(
			scenario_title(&condition->scenario), scenario_title(&record->scenario)))
			return condition;
	return NULL;
}

bool
group_is_in_sweep(const struct group *group)
{
	return group->condition == NULL || group->condition->is_in_sweep;
}

static struct cell *
cell_of(struct results *results, const struct sample_record *record, struct arena *arena)
{
	const uint32_t scenario = number_of_scenario(results, &record->scenario, arena),
		       lock = number_of_lock(results, record->lock);
	const enum side side = results->run.kind == RUN_PAIRS ? record->side : NO_SIDE;
	const size_t group = numbering_add(
	    &results->group_numbers, "%" PRIx32 " %" PRIx32, scenario, record->threads);
	const size_t cell =
	    numbering_add(&results->cell_numbers, "%zx %" PRIx32 " %d", group, lock, (int)side);

	if (group == results->group_count)
		*append(results->groups, results->group_count) =
		    (struct group){.scenario = scenario,
			.threads = record->threads,
			.condition = condition_of(&results->run, record)};
	if (cell == results->cell_count)
		*append(results->cells, results->cell_count) =
		    (struct cell){.group = (uint32_t)group, .lock = lock, .side = side};
	results->groups[group].oversubscribed |= record->oversubscribed;
	results->groups[group].unpinned |= is_known_false(record->pinned);
	return &results->cells[cell];
}

bool
results_begin(
    struct results *results, const struct run_record *run, struct arena *arena, struct error *error)
{
	if (run->version == 0)
		return fail_damaged(error, "version", "1 or more");
	results->run = *run;
	results->run.kind = run->exec != NULL ? RUN_PROGRAM :
	    run->ab != NULL                   ? RUN_PAIRS :
						RUN_SWEEP;
	if (run->label != NULL && run->label[0] == '\0')
		results->run.label = NULL;
	arena_take_all(&results->arena, arena);
	/* Samples come shuffled, so the run's own lists set the order of tables. */
	for (size_t i = 0; i < run->locks.count; i++)
		number_of_lock(results, run->locks.items[i]);
	for (size_t i = 0; i < run->scenario_count; i++)
		number_of_scenario(results, &run->scenarios[i], arena);
	return true;
}

/* NULL for a record that is no failure. */
static const char *
note_failure(
    struct results *results, const char *status, struct failure failure, struct arena *arena)
{
	if (status == NULL || string_equal(status, "ok"))
		return NULL;
	failure.text = string_or(failure.text, status);
	const char *const part = failure.is_of_profile ? "profile" : SIDE_NAMES[failure.side];

	if (numbering_add(&results->failure_numbers, "%s%s%s", failure.lock,
		part != NULL ? "\n" : "", string_or(part, "")) == results->failure_count)
		*append(results->failures, results->failure_count) = failure;
	arena_take_all(&results->arena, arena);
	return failure.text;
}

static double
total_of(const uint64_t *counts, size_t count)
{
	double total = 0;

	for (size_t i = 0; i < count; i++)
		total += (double)counts[i];
	return total;
}

static bool
check_counts(const struct measurement *measured, uint32_t threads, struct error *error)
{
	if (!(measured->ops <= 0x1p53))
		return fail_damaged(error, "ops", "a whole number within its limit");
	if (!(measured->wall_ns >= 1 && measured->wall_ns <= 0x1p53))
		return fail_damaged(error, "wall_ns", "more than 0, and within its limit");
	if (measured->reads < 0 || measured->reads > measured->ops)
		return fail_damaged(error, "reads", "at most \"ops\"");
	return (measured->thread_ops.count == threads &&
		   total_of(measured->thread_ops.items, threads) == measured->ops) ||
	    fail_damaged(error, "thread_ops", "a count for each thread, adding up to \"ops\"");
}

static bool
has_starved_thread(const struct measurement *measured)
{
	enum { MANY_OPS = 20 };
	bool has = false;

	/* An operation that was under way as the window opened still counts as one. */
	for (size_t i = 0; i < measured->thread_ops.count; i++)
		has |= measured->thread_ops.items[i] <= 1;
	return has && measured->ops >= (double)(MANY_OPS * measured->thread_ops.count);
}

/* Even a FIFO lock looks unfair until every thread could have had two operations. */
static double
fairness_of(const uint64_t *thread_ops, uint32_t threads)
{
	return threads > 0 && total_of(thread_ops, threads) >= 2 * threads ?
	    fairness_index(thread_ops, threads) :
	    NAN;
}

/* All the threads, unless each keeps to one role. */
static uint32_t
first_role_threads(const struct sample_record *record)
{
	const uint64_t count = scenario_names_roles(&record->scenario) ?
	    record->measured.first_role_threads :
	    record->scenario.writers;

	return count < record->threads ? (uint32_t)count : record->threads;
}

static struct sample
condense(const struct sample_record *record, uint32_t cell)
{
	const struct measurement *const measured = &record->measured;
	/* Fairness is within each role, since unlike threads can't be compared. */
	const uint32_t first = first_role_threads(record);
	const uint64_t *const second_role = measured->thread_ops.items + first;
	const uint32_t second = record->threads - first;
	struct sample sample = {
	    .cell = cell,
	    .round = record->round,
	    .block = record->block,
	    .ops = measured->ops,
	    .wall_ns = measured->wall_ns,
	    .fairness = (float)fmin(
		fairness_of(measured->thread_ops.items, first), fairness_of(second_role, second)),
	    .second_role_ops = scenario_names_roles(&record->scenario) ?
		total_of(second_role, second) :
		fmax(measured->reads, 0),
	    .probes_ns = {(float)measured->probe_before_ns, (float)measured->probe_after_ns},
	    .lost_share = (float)(measured->lost_ns * record->threads / measured->thread_ns),
	    .suspended = measured->suspended,
	    .starved = has_starved_thread(measured),
	    .hold_achieved_ns = (float)measured->hold_achieved_ns,
	    .think_achieved_ns = (float)measured->think_achieved_ns,
	    .lock_transfers = (float)(measured->lock_transfers / measured->acquisitions),
	    .data_transfers = (float)(measured->data_transfers / measured->acquisitions),
	    .cost_spread = (float)measured->cost_spread,
	};

	for (size_t i = 0; i < SUM_COUNT; i++)
		sample.sums[i] = (float)measured->sums[i];
	return sample;
}

bool
results_add_sample(struct results *results, const struct sample_record *record, struct arena *arena,
    struct error *error)
{
	results->sample_records++;
	if (record->threads < 1 || record->threads > MAX_THREADS)
		return fail_damaged(error, "threads", "1 or more, and within its limit");
	if (results->run.kind == RUN_PAIRS && record->side == NO_SIDE)
		return fail_damaged(error, "side", "before or after");
	struct cell *const cell = cell_of(results, record, arena);

	if (results->cell_count > MAX_CELLS)
		return fail_input(
		    error, "the file has more than %d cases, which is the limit", MAX_CELLS);
	const char *const failure = note_failure(results, record->status,
	    (struct failure){record->lock, record->failure, cell->side, false}, arena);

	cell->may_sleep |= record->measured.may_sleep;
	cell->shares_reads |= record->measured.shares_reads;
	cell->failure = string_or(cell->failure, failure);
	if (failure != NULL)
		return true;
	if (!check_counts(&record->measured, record->threads, error))
		return false;
	const struct sample sample = condense(record, (uint32_t)(cell - results->cells));

	if (first_role_threads(record) < record->threads) {
		cell->role_threads[FIRST_ROLE] = first_role_threads(record);
		cell->role_threads[SECOND_ROLE] = record->threads - first_role_threads(record);
	}
	if (record->measured.code_offset_count <
	    (results->code_offset_count > 0 ? results->code_offset_count : UINT32_MAX))
		results->code_offset_count = (uint32_t)record->measured.code_offset_count;
	const bool is_timed = record->instrument == INSTRUMENT_NONE;

	if (is_timed)
		*append(results->samples, results->sample_count) = sample;
	/* An open loop's timed samples record their waits too. */
	if (!is_timed || record->measured.latency != NULL) {
		*append(results->details, results->detail_count) = (struct detail){
		    sample, is_timed ? INSTRUMENT_LATENCY : record->instrument, record->measured};
		arena_take_all(&results->arena, arena);
	}
	return true;
}

bool
results_add_program_run(struct results *results, const struct program_run *record,
    struct arena *arena, struct error *error)
{
	struct program_run run = *record;

	results->sample_records++;
	if (number_of_lock(results, run.lock) >= MAX_CELLS)
		return fail_input(
		    error, "the file has more than %d cases, which is the limit", MAX_CELLS);
	run.failure = note_failure(results, run.status,
	    (struct failure){run.lock, run.failure, NO_SIDE, run.instrument == PROFILED_RUN},
	    arena);
	if (run.failure == NULL && !(run.real_ns >= 1 && run.real_ns <= 0x1p53))
		return fail_damaged(error, "wall_ns", "more than 0, and within its limit");
	if (run.failure == NULL && run.instrument == TIMED_RUN &&
	    results->run.exec->metric != NULL && !(run.metric >= 0))
		return fail_damaged(error, "metric", "0 or more");
	*append(results->program_runs, results->program_run_count) = run;
	arena_take_all(&results->arena, arena);
	return true;
}

bool
results_lock_failed(const struct results *results, const char *lock)
{
	return numbering_find(&results->failure_numbers, lock) != SIZE_MAX;
}

bool
results_have_fault(const struct results *results)
{
	return results->failure_count + results->findings.count > 0;
}

void
results_free(struct results *results)
{
	strings_free(&results->locks);
	strings_free(&results->findings);
	free(results->failures);
	free(results->program_runs);
	free(results->scenarios);
	free(results->groups);
	free(results->cells);
	free(results->samples);
	free(results->details);
	numbering_free(&results->scenario_numbers);
	numbering_free(&results->lock_numbers);
	numbering_free(&results->group_numbers);
	numbering_free(&results->cell_numbers);
	numbering_free(&results->failure_numbers);
	arena_free(&results->arena);
	*results = (struct results){0};
}
