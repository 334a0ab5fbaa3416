#include "cli/command.h"
#include "tables/throughput.h"

enum outcome
show_results(const struct results *results, const struct view *view, struct error *error)
{
	struct summary summary;

	if (!summary_make(&summary, results, view->regime, error))
		return OUTCOME_ERROR;
	print_throughput(&summary, view->format, view->with_stats, stdout);
	say_warnings(NULL, &summary.warnings);
	summary_free(&summary);
	return results_have_failure(results) ? OUTCOME_FINDING : OUTCOME_DONE;
}

static enum outcome
show(const struct arguments *arguments, struct error *error)
{
	struct results results;
	struct view view;

	if (!view_parse(&view, arguments, error) ||
	    !results_read(&results, arguments->operands.items[0], error))
		return OUTCOME_ERROR;
	const enum outcome outcome = show_results(&results, &view, error);

	results_free(&results);
	return outcome;
}

const struct command SHOW_COMMAND = {
    .name = "show",
    .operands = "FILE",
    .purpose = "Print the table of a results file",
    .least_operands = 1,
    .most_operands = 1,
    .option_sets = FOR_TABLES | FOR_REGIMES | FOR_STATS,
    .details = "Examples:\n"
	       "  lockbench show run.jsonl --stats\n"
	       "  lockbench show run.jsonl --regime all --format csv\n",
    .run = show,
};
