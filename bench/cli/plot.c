#include "base/alloc.h"
#include "base/choice.h"
#include "base/files.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/runs.h"
#include "plot/figures.h"
#include "plot/gnuplot.h"
#include "plot/panels.h"

static bool
parse_axis(const struct arguments *arguments, const struct setting **axis, struct error *error)
{
	const char *names[1 + SETTING_COUNT] = {"threads"};
	size_t index = 0;

	for (size_t i = 0; i < SETTING_COUNT; i++)
		names[1 + i] = setting_name(&SETTINGS[i]);
	const bool ok = choose(
	    "axis", option_value(arguments, OPTION_X), names, COUNT_OF(names), &index, error);

	*axis = index > 0 ? &SETTINGS[index - 1] : NULL;
	return ok;
}

static enum outcome
plot(const struct arguments *arguments, const struct view *view, struct error *error)
{
	struct runs runs = {0};
	const struct setting *axis;
	size_t figure;

	if (!choose("metric", option_value(arguments, OPTION_METRIC), FIGURE_NAMES, FIGURE_COUNT,
		&figure, error) ||
	    !parse_axis(arguments, &axis, error))
		return OUTCOME_ERROR;
	const char *const picture = output_path(arguments, arguments->operands.items[0],
	    figure != FIGURE_OPS ? FIGURE_NAMES[figure] : "", "svg", error);
	const char *const program = picture != NULL && gnuplot_check_path(picture, error) &&
		runs_load(&runs, &arguments->operands, view, error) ?
	    figure_program((enum figure_kind)figure, axis, runs.summaries, runs.count, error) :
	    NULL;
	const bool ok = program != NULL && gnuplot_draw(program, picture, error) == DRAWING_DONE;

	if (ok)
		say_where("the plot", picture);
	runs_free(&runs);
	return ok ? OUTCOME_DONE : OUTCOME_ERROR;
}

const struct command PLOT_COMMAND = {
    .name = "plot",
    .operands = "FILE...",
    .purpose = "Draw results files in one figure, with gnuplot",
    .least_operands = 1,
    .most_operands = MAX_PANELS,
    .option_sets = FOR_PLOT | FOR_OUTPUT | FOR_REGIMES,
    .own_words = {[OPTION_OUTPUT] = {.help = ".svg, .png, .pdf, or .gp for the script"}},
    .details = "Metrics: ops, fairness and cpu; latency and percentiles, from a run with\n"
	       "--latency; profile, from one with --profile; and transfers, from simulate.\n"
	       "Without -o, it writes a new SVG beside the first file. -o - prints one.\n\n"
	       "Examples:\n"
	       "  lockbench plot run.jsonl -o scaling.png\n"
	       "  lockbench plot holds.jsonl --x hold\n"
	       "  lockbench plot amd64.jsonl arm64.jsonl -o both.pdf\n",
    .run = plot,
};
