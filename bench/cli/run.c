/* `lockbench run`: a sweep on this machine's threads. */
#include "cli/sweep.h"
#include "measure/plan.h"

static bool
add_scorecard(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	const uint32_t rounds = option_given(arguments, OPTION_ROUNDS) ? sweep->rounds : 0;
	const uint64_t duration_ns =
	    option_given(arguments, OPTION_DURATION) ? sweep->duration_ns : 0;

	return !option_given(arguments, OPTION_SCORECARD) ||
	    scorecard_add(sweep, rounds, duration_ns, error);
}

static enum outcome
run(const struct arguments *typed, const struct view *view, struct error *error)
{
	struct arguments filled = *typed; /* --from fills in more of them */
	struct arguments *const arguments = &filled;
	struct sweep sweep = {.backend = &THREAD_BACKEND};
	enum outcome outcome = OUTCOME_ERROR;

	if (from_option_apply(&sweep, arguments, error) &&
	    sweep_parse_locks(&sweep, arguments, NULL, error) &&
	    sweep_parse(&sweep, arguments, error) && sweep_compile(&sweep, arguments, error) &&
	    sweep_preflight(&sweep, arguments, error) && add_scorecard(&sweep, arguments, error)) {
		if (!option_given(arguments, OPTION_ROUNDS))
			plan_limit_rounds(&sweep);
		outcome = carry_out_sweep(&sweep, arguments, view, error);
	}
	sweep_free(&sweep);
	return outcome;
}

const struct command RUN_COMMAND = {
    .name = "run",
    .operands = "",
    .purpose = "Measure locks by thread count, and save the samples",
    .option_sets = FOR_SWEEPS | FOR_SCORECARD | FOR_ORIGINS | FOR_OUTPUT | FOR_TABLES |
	FOR_REGIMES | FOR_STATS,
    .details = "Lists are comma-separated, and every combination of their values is measured.\n"
	       "By default it runs 3 workloads: counter, counter with --hold 200ns --think 2us,\n"
	       "and fstat. With --hold, --think, --reads, --writers, --rate or --stall, the\n"
	       "default workload is counter alone.\n\n"
	       "Examples:\n"
	       "  lockbench run --plot\n"
	       "  lockbench run --locks ./my.h,futex,pthread-mutex --scorecard\n"
	       "  lockbench run --locks ticket,mcs --hold 300ns --think 0,1us,10us\n"
	       "  lockbench run --from profile.jsonl --locks all\n"
	       "  lockbench run --dry-run --topology 'pack:2 core:48 pu:2'\n",
    .run = run,
};
