/* `lockbench ab`: compares two locks, builds or commands, in pairs of samples. */
#include <math.h>

#include "analysis/comparison.h"
#include "cli/sweep.h"
#include "measure/plan.h"

enum { FOR_ANY_SIDES = FOR_AB | FOR_OUTPUT | FOR_BUDGET | FOR_VERDICTS | FOR_TABLES };

static bool
fit_to_budget(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	const bool duration_is_fixed = option_given(arguments, OPTION_DURATION);
	uint64_t budget_ns = 0;

	if (!duration_is_fixed)
		sweep->duration_ns = CODE_OFFSET_COUNT * sweep->window_ns;
	return parse_budget(arguments, &budget_ns, error) &&
	    (option_given(arguments, OPTION_ROUNDS) ||
		plan_fit_budget(sweep, budget_ns, duration_is_fixed, error));
}

static enum outcome
compare_locks(const struct arguments *arguments, const struct view *view, struct error *error)
{
	struct sweep sweep = {.backend = &THREAD_BACKEND};
	enum outcome outcome = OUTCOME_ERROR;

	if (sweep_parse_locks(&sweep, arguments, arguments->operands.items, error) &&
	    sweep_parse(&sweep, arguments, error) && check_side_workloads(&sweep, error) &&
	    sweep_compile(&sweep, arguments, error) && sweep_preflight(&sweep, arguments, error) &&
	    fit_to_budget(&sweep, arguments, error)) {
		sweep.ab.threshold_pct =
		    isnan(view->threshold_pct) ? DEFAULT_THRESHOLD_PCT : view->threshold_pct;
		sweep.ab.planned_s = plan_seconds(plan_make(&sweep));
		outcome = carry_out_sweep(&sweep, arguments, view, error);
	}
	sweep_free(&sweep);
	return outcome;
}

static enum outcome
ab(const struct arguments *arguments, const struct view *view, struct error *error)
{
	const bool has_commands = option_given(arguments, OPTION_COMMANDS);
	const enum option misplaced = option_given_outside(
	    arguments, FOR_ANY_SIDES | (has_commands ? FOR_COMMANDS : FOR_SWEEPS | FOR_REGIMES));

	if (misplaced == OPTION_COUNT)
		return (has_commands ? run_commands : compare_locks)(arguments, view, error);
	error_set(error, ERROR_INPUT,
	    has_commands ? "%s is for locks, so it can't be used with --commands" :
			   "%s is for shell commands; add --commands",
	    option_name(misplaced));
	return OUTCOME_ERROR;
}

const struct command AB_COMMAND = {
    .name = "ab",
    .operands = "BEFORE AFTER",
    .purpose = "Judge a change: run two locks, builds or commands in random pairs",
    .least_operands = 2,
    .most_operands = 2,
    .option_sets = FOR_ANY_SIDES | FOR_SWEEPS | FOR_REGIMES | FOR_COMMANDS,
    .overrides =
	{
	    [OPTION_LOCKS] = {.help = "locks to test, if both sides are lockbench programs"},
	    [OPTION_DEFINE] = {.help = ""},
	    [OPTION_PREPARE] = {.help = "untimed set-up for each run; one, or one per side"},
	    [OPTION_DURATION] = {.help = "time per measurement in a round [from --budget]"},
	    /* The closer in time a pair's halves, the more of the noise they share. */
	    [OPTION_WINDOW] = {.fallback = "2ms"},
	    [OPTION_ROUNDS] = {.help = "rounds, each in a fresh process [from --budget]"},
	},
    .details = "A side is a lock's name, a lock's header, or the path of a lockbench program.\n"
	       "Two programs are compared on each lock in --locks. With --commands, a side is\n"
	       "any shell command. It runs unchanged, except that --profile preloads a library.\n\n"
	       "Examples:\n"
	       "  lockbench ab ticket mcs --hold 300ns --think 1us\n"
	       "  lockbench ab ticket ./ticket.h\n"
	       "  lockbench ab old/lockbench new/lockbench --locks mcs --fail-if-slower 5%\n"
	       "  lockbench ab --commands plain/bench lto/bench --metric '([0-9]+) ops'\n",
    .run = ab,
};
