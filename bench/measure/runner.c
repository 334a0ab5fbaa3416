/* Connects a plan to the scheduler, the back end and the results file. */
#include "measure/runner.h"

#include <math.h>

static bool
record_sample(struct runner *runner, const struct task *task, bool pinned,
    const struct answer *answer, struct error *error)
{
	const struct sweep *const sweep = runner->plan->sweep;
	const struct series *const series = task->series;
	const struct sample_record record = {
	    .round = task->slot.round,
	    .block = task->slot.block,
	    .lock = task->cell->name,
	    .side = task->cell->candidate->side,
	    .scenario = *series->scenario,
	    .threads = series->threads,
	    .cpus = sweep_cpus(sweep, series->threads),
	    .pinned = known_bool(pinned),
	    .oversubscribed = series->threads > sweep->cpu_count,
	    .status = answer->failure != NULL ? "failed" : "ok",
	    .failure = answer->failure,
	    .instrument = task->slot.instrument,
	    .measured = answer->measured,
	};

	return recorder_add(runner->recorder, &SAMPLE_RECORD, &record, error);
}

/*
 * A lock that has failed once can't be trusted, so it fails in every series that takes a lock. But
 * if the user wrote the workload or the page lock, the fault may be in that scenario alone.
 */
static bool
shares_failure(const struct series *series, const struct scenario *failed_in)
{
	if (is_path(failed_in->workload) ||
	    is_path(string_or(scenario_param(failed_in, PAGE_LOCK_PARAM), "")))
		return series->scenario == failed_in;
	return !series->takes_no_lock;
}

/* Records the failure in each cell of this plan that shares it, and retires those still to run. */
static bool
record_failure(struct runner *runner, const struct plan *plan, const struct task *failed,
    const struct worker_process *worker, struct error *error)
{
	struct task task = {.slot = {.round = failed->slot.round, .block = failed->slot.block}};
	struct answer answer = answer_new();

	answer.failure = string_kept("%s with %s on %s", worker->answer.failure,
	    format_threads(failed->series->threads).chars,
	    scenario_title(failed->series->scenario));
	for (uint32_t i = 0; plan != NULL && i < plan->series_count; i++) {
		task.series = &plan->series[i];
		for (uint32_t place = 0; place < task.series->cell_count; place++) {
			task.cell = &task.series->cells[place];
			if (task.cell->candidate != failed->cell->candidate ||
			    !shares_failure(task.series, failed->series->scenario))
				continue;
			if (plan == runner->plan)
				runner->scheduler.series[i].retired[place] = true;
			if (!record_sample(runner, &task, worker->pinned, &answer, error))
				return false;
		}
	}
	return true;
}

/* What the witness finds could deadlock the timed loop, so no round follows. */
static bool
record_finding(struct runner *runner, const char *text, struct error *error)
{
	runner->scheduler.is_stopped = true;
	return strings_contain(&runner->recorder->results.findings, text) ||
	    recorder_add(runner->recorder, &FINDING_RECORD, &(struct finding_record){text}, error);
}

bool
runner_record(struct runner *runner, const struct task *task, const struct worker_process *worker,
    struct error *error)
{
	const struct answer *const answer = &worker->answer;
	const struct slot *const slot = &task->slot;
	const struct results *const results = &runner->recorder->results;
	struct series_state *const state = &runner->states[slot->series];

	/* Where samples overlap, an earlier one may have retired this lock since this one began. */
	if (runner->scheduler.series[slot->series].retired[slot->place])
		return true;
	if (answer->finding != NULL)
		return record_finding(runner, answer->finding, error);
	if (answer->failure != NULL)
		return record_failure(runner, runner->plan, task, worker, error) &&
		    record_failure(runner, runner->other_plan, task, worker, error);
	if (!record_sample(runner, task, worker->pinned, answer, error))
		return false;
	if (slot->instrument != INSTRUMENT_NONE)
		return true;
	state->measured_ns += answer->measured.wall_ns;
	if (state->watches != NULL)
		collapse_watch_add(
		    &state->watches[slot->place], &results->samples[results->sample_count - 1]);
	return true;
}

/* Each cell uses every code offset once before it repeats any, which steadies their mean. */
static uint32_t
draw_code_offset(const struct sweep *sweep, const struct task *task)
{
	const uint64_t cell = (uint64_t)task->slot.series << 32 | task->slot.place;
	const uint64_t draw = (uint64_t)task->slot.round * task->series->blocks + task->slot.pass;
	const struct random of_cell = random_stream(sweep->seed, cell);
	struct random random = random_stream(of_cell.state, draw / CODE_OFFSET_COUNT);
	uint32_t offsets[CODE_OFFSET_COUNT];

	for (uint32_t i = 0; i < CODE_OFFSET_COUNT; i++)
		offsets[i] = i * CODE_OFFSET_STEP;
	random_shuffle(&random, offsets, CODE_OFFSET_COUNT);
	return offsets[draw % CODE_OFFSET_COUNT];
}

static bool
take_sample(void *context, const struct slot *slot, struct error *error)
{
	struct runner *const runner = context;
	const struct sweep *const sweep = runner->plan->sweep;
	const struct series *const series = &runner->plan->series[slot->series];
	const struct planned_cell *const cell = &series->cells[slot->place];
	struct task task = {
	    *slot, series, cell, plan_request(sweep, series, cell, slot->instrument)};

	if (slot->instrument != INSTRUMENT_NONE && !(series->instruments & 1U << slot->instrument))
		return true;
	task.request.code_offset = draw_code_offset(sweep, &task);
	task.request.seed = slot->seed;
	return sweep->backend->take_sample(runner, &task, error);
}

static void
show_progress(const struct runner *runner, double done_ns)
{
	runner->on_progress(
	    runner->progress, runner->scheduler.round, fmin(done_ns / runner->round_ns, 1));
}

/* Keeps the progress bar moving during a block whose set-up is slow. */
static void
note_slow_set_up(void *context)
{
	struct runner *const runner = context;

	runner->slow_set_up_ns += WORKER_WAIT_MS * NS_PER_MS;
	show_progress(runner, runner->done_ns + runner->slow_set_up_ns);
}

/* A series gets its planned blocks, or fewer if extended windows have used up --duration. */
static bool
wants_another_pass(void *context, uint32_t series_index, uint32_t pass)
{
	struct runner *const runner = context;
	const struct series *const series = &runner->plan->series[series_index];
	const bool wants_more = pass + 1 < series->blocks &&
	    runner->states[series_index].measured_ns <
		(double)series->duration_ns * series->cell_count;
	const uint32_t blocks_done = wants_more ? 1 : series->blocks - pass;

	runner->done_ns += series_round_ns(series) * blocks_done / series->blocks;
	runner->slow_set_up_ns = 0;
	if (runner->plan->sweep->backend->finish_samples == NULL)
		show_progress(runner, runner->done_ns);
	return wants_more;
}

static void
end_round(void *context)
{
	struct runner *const runner = context;

	for (size_t i = 0; i < COUNT_OF(runner->workers); i++)
		worker_free(&runner->workers[i]);
	for (size_t i = 0; i < runner->plan->series_count; i++) {
		struct series_state *const state = &runner->states[i];

		state->measured_ns = 0;
		if (state->watches != NULL)
			collapse_watch_end_round(state->watches, runner->plan->series[i].cell_count,
			    runner->scheduler.series[i].retired);
	}
	runner->done_ns = 0;
}

static bool
finish_samples(struct runner *runner, bool ok_so_far, struct error *error)
{
	const struct backend *const backend = runner->plan->sweep->backend;

	return backend->finish_samples != NULL ? backend->finish_samples(runner, ok_so_far, error) :
						 ok_so_far;
}

static void
add_series(struct runner *runner, uint32_t index)
{
	const struct series *const series = &runner->plan->series[index];
	bool *const retired = keep(new_array(bool, series->cell_count));

	runner->scheduler.series[index] = (struct scheduled_series){series->cell_count, retired};
	runner->scheduler.instruments |= series->instruments & ~(1U << INSTRUMENT_WITNESS);
	if (series->condition == NULL)
		return;
	/* A scorecard skips the locks that failed in the sweep. */
	for (uint32_t place = 0; place < series->cell_count; place++)
		retired[place] =
		    results_lock_failed(&runner->recorder->results, series->cells[place].name);
	/* Only a condition that is scored by ops/s stops sampling a lock that has collapsed. */
	if (CONDITION_SCORED_BY[series->condition->condition] == BY_OPS_PER_SEC)
		runner->states[index].watches =
		    keep(new_array(struct collapse_watch, series->cell_count));
}

bool
runner_run(struct runner *runner, struct error *error)
{
	const struct plan *const plan = runner->plan;
	const struct sweep *const sweep = plan->sweep;
	struct scheduler *const scheduler = &runner->scheduler;
	bool ok = true;

	runner->round_ns = plan_round_ns(plan);
	runner->states = keep(new_array(struct series_state, plan->series_count));
	for (size_t i = 0; i < COUNT_OF(runner->workers); i++)
		runner->workers[i] = (struct worker_process){
		    .sweep = sweep, .on_set_up = note_slow_set_up, .context = runner};
	*scheduler = (struct scheduler){
	    .take_sample = take_sample,
	    .wants_another_pass = wants_another_pass,
	    .end_round = end_round,
	    .context = runner,
	    .series = keep(new_array(struct scheduled_series, plan->series_count)),
	    .series_count = plan->series_count,
	    .seed = sweep->seed,
	    .is_paired = sweep->kind == RUN_PAIRS,
	    .least_rounds = 2, /* the fewest that give an interval */
	    .most_rounds = plan->rounds,
	    .budget_ns = sweep->budget_ns,
	    .spare_rounds = 0.5, /* in case the last round is slower than the others */
	    .expected_round_ns = runner->round_ns,
	};
	for (uint32_t i = 0; i < plan->series_count; i++)
		add_series(runner, i);
	if (sweep->instruments & 1U << INSTRUMENT_WITNESS)
		ok = finish_samples(
		    runner, scheduler_run_once(scheduler, INSTRUMENT_WITNESS, error), error);
	return finish_samples(runner, ok && scheduler_run_rounds(scheduler, error), error);
}
