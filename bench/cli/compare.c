/* `lockbench compare`: judges a change from saved files. */
#include "analysis/comparison.h"
#include "cli/command.h"
#include "cli/showing.h"

static bool
load_sides(struct dataset sets[2], const struct arguments *arguments, struct error *error)
{
	const bool lower_is_better = option_given(arguments, OPTION_LOWER_IS_BETTER);
	const struct strings *const operands = &arguments->operands;

	for (size_t side = BEFORE; side < operands->count; side++)
		if (!dataset_load(&sets[side], operands->items[side], error))
			return false;
	if (!datasets_pair(sets, error))
		return false;
	for (int side = BEFORE; side <= AFTER; side++)
		each_item (struct measure, measure, sets[side].measures, sets[side].measure_count)
			measure->lower_is_better |= lower_is_better;
	return !lower_is_better || sets[BEFORE].run_count == 0 ||
	    fail_input(error,
		"--lower-is-better is for files of plain numbers; these files hold ops/s, where "
		"more is better");
}

static enum outcome
compare(const struct arguments *arguments, const struct view *view, struct error *error)
{
	struct comparison comparison = {0};
	struct dataset sets[2] = {{0}, {0}};
	enum outcome outcome = OUTCOME_ERROR;

	if (load_sides(sets, arguments, error) &&
	    comparison_of_sets(&comparison, sets, view->regime, error) &&
	    view_regime_applies(view, comparison.summaries, comparison.summary_count, error))
		outcome = show_comparison(&comparison, view, error);
	comparison_free(&comparison);
	dataset_free(&sets[BEFORE]);
	dataset_free(&sets[AFTER]);
	return outcome;
}

const struct command COMPARE_COMMAND = {
    .name = "compare",
    .operands = "BEFORE [AFTER]",
    .purpose = "Judge a change from saved results of lockbench or another tool",
    .least_operands = 1,
    .most_operands = 2,
    .option_sets = FOR_VERDICTS | FOR_IMPORTS | FOR_TABLES | FOR_REGIMES,
    .overrides =
	{[OPTION_LOWER_IS_BETTER] = {.help = "plain numbers in the files are times, not rates"}},
    .details = "A side is a file, a comma-separated list of files, or a folder. A file may hold\n"
	       "lockbench results, the output of time, one number per line, a table from\n"
	       "pytest-benchmark, or JSON from hyperfine, pytest-benchmark or Google Benchmark.\n"
	       "If you give only one file, its sections or commands are compared.\n\n"
	       "Examples:\n"
	       "  lockbench compare monday.jsonl friday.jsonl\n"
	       "  lockbench compare old-times.txt new-times.txt --format markdown\n",
    .run = compare,
};
