/* Carries out a sweep: prints its plan, or runs it with a progress bar and shows the results. */
#include "cli/sweep.h"

#include "cli/recording.h"
#include "cli/terminal.h"
#include "measure/runner.h"
#include "report/report.h"

struct planned_sweep {
	const struct plan *plan;
	const struct arguments *arguments;
};

static bool
run_plan(const struct plan *plan, const struct plan *other_plan, struct recorder *recorder,
    struct error *error)
{
	struct progress progress = progress_begin(plan->rounds, plan_seconds(plan));
	struct runner runner = {
	    .plan = plan,
	    .other_plan = other_plan,
	    .recorder = recorder,
	    .on_progress = progress_update,
	    .progress = &progress,
	};
	const bool ok = runner_run(&runner, error);

	progress_end(&progress);
	return ok;
}

static bool
measure(void *context, struct recorder *recorder, struct error *error)
{
	const struct planned_sweep *const planned = context;
	const struct plan *const plan = planned->plan, *const scorecard = plan->sweep->scorecard;
	const struct arguments *const arguments = planned->arguments;
	const struct run_record run =
	    sweep_run_record(plan->sweep, option_value(arguments, OPTION_LABEL), arguments->argv);

	if (!recorder_add(recorder, &RUN_RECORD, &run, error))
		return false;
	say("%s", plan_length(plan));
	if (!run_plan(plan, scorecard, recorder, error))
		return false;
	/* What the witness finds could deadlock the timed loop. */
	if (scorecard == NULL || recorder->results.findings.count > 0)
		return true;
	say("now the scorecard, for about %s", format_wait(plan_seconds(scorecard)).chars);
	return run_plan(scorecard, plan, recorder, error);
}

static void
say_set_up_is_slow(const struct scenario *scenario)
{
	say("setting up '%s' to see how long that takes", scenario_title(scenario));
}

bool
sweep_preflight(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	if (!preflight_run(
		sweep, !option_given(arguments, OPTION_TOPOLOGY), say_set_up_is_slow, error))
		return false;
	for (size_t i = 0; i < sweep->scenario_count; i++)
		if (sweep->needs[i].takes_no_lock)
			say("%s makes no lock, so it is measured only once, on shared data, under "
			    "the lock name 'none'",
			    sweep->scenarios[i].workload);
	return true;
}

enum outcome
carry_out_sweep(const struct sweep *sweep, const struct arguments *arguments,
    const struct view *view, struct error *error)
{
	struct plan *const plan = plan_make(sweep);

	if (sweep->backend->refine_plan != NULL && !sweep->backend->refine_plan(plan, error))
		return OUTCOME_ERROR;
	if (!option_given(arguments, OPTION_DRY_RUN))
		return record_and_show(measure, &(struct planned_sweep){plan, arguments}, arguments,
		    &sweep->compiler.sources, view, error);
	table_print_and_free(plan_table(plan, view->format), view->format, stdout);
	if (!format_is_for_people(view->format))
		say("%s", plan_length(plan));
	return OUTCOME_DONE;
}
