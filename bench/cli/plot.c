/* `lockbench plot` */
#include <string.h>

#include "analysis/axis.h"
#include "base/alloc.h"
#include "base/choice.h"
#include "base/files.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "cli/view.h"
#include "plot/plot.h"

/* WIDTHxHEIGHT, and then perhaps a unit. */
static bool
parse_size(const char *text, struct page_size *size, struct error *error)
{
	enum { FEWEST_PIXELS = 100, MOST_PIXELS = 10000 };
	static const struct {
		const char *name;
		double pixels;
	} units[] = {{"", 1}, {"px", 1}, {"in", 96}, {"cm", 96 / 2.54}, {"mm", 96 / 25.4}};
	const char *const cross = text + strspn(text, "0123456789.");
	const char *const unit = *cross == 'x' ? cross + 1 + strspn(cross + 1, "0123456789.") : "?";

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (!string_equal(unit, units[i].name))
			continue;
		char *ends[2];

		*size = (struct page_size){strtod(text, &ends[0]) * units[i].pixels,
		    strtod(cross + 1, &ends[1]) * units[i].pixels, unit, units[i].pixels};
		if (ends[0] != cross || ends[1] != unit || cross == text || unit == cross + 1)
			break;
		return (size->width >= FEWEST_PIXELS && size->height >= FEWEST_PIXELS &&
			   size->width <= MOST_PIXELS && size->height <= MOST_PIXELS) ||
		    fail_input(error,
			"--size: %.80s is out of range; each side must be %d to %d pixels, at 96 "
			"per inch%s",
			text, FEWEST_PIXELS, MOST_PIXELS,
			unit[0] == '\0' && size->width < FEWEST_PIXELS ?
			    string_kept("; for inches, write %.80sin", text) :
			    "");
	}
	return fail_input(
	    error, "--size: '%.80s' is not a size, such as 800x500, 3.3x2.5in or 84x60mm", text);
}

static bool
parse_request(const struct arguments *arguments, struct plot_request *request, struct error *error)
{
	size_t metric;

	if (!choose("metric", option_value(arguments, OPTION_FIGURE), METRIC_NAMES, METRIC_COUNT,
		&metric, error))
		return false;
	request->metric = (enum metric)metric;
	request->axis = option_value(arguments, OPTION_X);
	request->title = option_value(arguments, OPTION_TITLE);
	if (option_given(arguments, OPTION_RENAME))
		request->renames = strings_split(option_value(arguments, OPTION_RENAME), '\n');
	return !option_given(arguments, OPTION_SIZE) ||
	    parse_size(option_value(arguments, OPTION_SIZE), &request->size, error);
}

/* Adds the values that an item of an option's list stands for, as pick_choices() spells them. */
static bool
expand_item(enum option option, const char *item, struct strings *values, struct error *error)
{
	static const struct setting threads = {.unit = UNIT_COUNT, .most = MAX_THREADS};
	const bool is_setting =
	    option >= OPTION_SETTINGS && option < OPTION_SETTINGS + SETTING_COUNT;
	const struct setting *const setting =
	    is_setting ? &SETTINGS[option - OPTION_SETTINGS] : &threads;
	struct numbers numbers = {0};

	if (!is_setting && (option != OPTION_THREADS || string_equal(item, "max"))) {
		strings_add(values, "%s", item);
		return true;
	}
	const bool ok = parse_setting_list(setting, item, &numbers, error);

	for (size_t i = 0; i < numbers.count; i++)
		strings_add(values, "%s", setting_as_typed(setting, numbers.items[i]).chars);
	free(numbers.items);
	return ok;
}

/* Picks what the item stands for. The runs must have some of it. */
static bool
add_pick(struct pairs *picks, enum option option, struct pair item, const struct runs *runs,
    struct error *error)
{
	struct strings choices = pick_choices(item.name, runs->summaries, runs->count),
		       values = {0};
	const size_t count_before = picks->count;
	const bool is_max = option == OPTION_THREADS && string_equal(item.value, "max");
	bool ok = expand_item(option, item.value, &values, error);

	for (size_t i = 0; i < values.count; i++)
		if (strings_contain(&choices, values.items[i]) || (is_max && choices.count > 0))
			*append(picks->items, picks->count) =
			    (struct pair){item.name, string_kept("%s", values.items[i])};
	if (ok && picks->count == count_before)
		ok = fail_input(error, "these results have no '%.80s'; they have %s", item.value,
		    choices.count > 0 ? strings_in_prose(&choices) : "nothing to pick with it");
	strings_free(&choices);
	strings_free(&values);
	return ok || fail_in_option(error, option);
}

/* Each option that would choose what to run chooses what to draw. */
static bool
parse_picks(const struct arguments *arguments, const struct runs *runs, struct pairs *picks,
    struct error *error)
{
	struct pairs params = {0};
	bool ok = !option_given(arguments, OPTION_PARAM) ||
	    parse_param_list(option_value(arguments, OPTION_PARAM), &params, error);

	for (size_t i = 0; ok && i < params.count; i++)
		ok = add_pick(picks, OPTION_PARAM, params.items[i], runs, error);
	for (enum option option = OPTION_LOCKS; ok && option < OPTION_PARAM; option++) {
		const char *const name = option_name(option) + strlen("--");
		struct strings items = {0};

		if (option_given(arguments, option))
			ok = parse_name_list(option_value(arguments, option), &items, error);
		for (size_t i = 0; ok && i < items.count; i++)
			ok = add_pick(
			    picks, option, (struct pair){name, items.items[i]}, runs, error);
		strings_free(&items);
	}
	free(params.items);
	return ok;
}

static bool
draw(const struct arguments *arguments, struct plot_request request, const struct runs *runs,
    const char *picture, struct error *error)
{
	struct axis axis;

	/* An open loop's ops/s only repeats its rate. */
	if (summary_is_open_loop(runs->summaries) && runs->summaries->run->kind == RUN_SWEEP &&
	    !option_given(arguments, OPTION_FIGURE)) {
		request.metric = METRIC_LATENCY;
		if (!option_given(arguments, OPTION_X))
			request.axis = string_or(default_plot(runs->summaries).axis, request.axis);
	}
	if (!axis_named(&axis, request.axis, runs->summaries, runs->count, error))
		return false;
	if (axis.kind == AXIS_MACRO && request.metric == METRIC_OPS &&
	    !option_given(arguments, OPTION_FIGURE))
		request.metric = METRIC_TRADEOFF;
	const char *const script = plot_script(&request, runs->summaries, runs->count, error);

	if (script == NULL || gnuplot_draw(script, picture, error) != DRAWING_DONE)
		return false;
	const struct axis swept = axis_swept(runs->summaries);

	if (swept.kind != AXIS_THREADS && request.metric == METRIC_OPS &&
	    !option_given(arguments, OPTION_X))
		say("the x axis is threads; add --x %s to plot the setting that the run varied",
		    swept.name);
	say_each("warning: ", request.warnings);
	if (request.caption != NULL)
		say_each("for the caption: ", request.caption);
	say_where("the plot", picture);
	return true;
}

static enum outcome
plot(const struct arguments *arguments, const struct view *view, struct error *error)
{
	struct runs runs = {0};
	struct strings caption = {0}, warnings = {0};
	struct plot_request request = {.warnings = &warnings};
	const char *const picture = parse_request(arguments, &request, error) ?
	    output_path(arguments, arguments->operands.items[0],
		request.metric != METRIC_OPS ? METRIC_NAMES[request.metric] : "", "svg", error) :
	    NULL;

	/* A figure for a paper has no room for long remarks. */
	request.caption = request.size.unit_pixels > 1 ? &caption : NULL;
	const bool ok = picture != NULL && gnuplot_check_path(picture, error) &&
	    runs_load(&runs, &arguments->operands, view, error) &&
	    parse_picks(arguments, &runs, &request.picks, error) &&
	    draw(arguments, request, &runs, picture, error);

	free(request.picks.items);
	strings_free(&caption);
	strings_free(&warnings);
	strings_free(&request.renames);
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
    .overrides = {[OPTION_OUTPUT] = {.help = ".svg, .png, .pdf, or .gp for the script"},
	[OPTION_LOCKS] = {.help = "the locks to draw [all]"},
	[OPTION_WORKLOADS] = {.help = "the workloads to draw [all]"},
	[OPTION_THREADS] = {.help = "the thread counts to draw: 1,2,4-8 or max [all]"},
	[OPTION_SETTINGS + HOLD_SETTING] = {.help = "the hold times to draw [all]"},
	[OPTION_SETTINGS + THINK_SETTING] = {.help = "the think times to draw [all]"},
	[OPTION_SETTINGS + LINES_SETTING] = {.help = ""},
	[OPTION_SETTINGS + LINKAGE_SETTING] = {.help = ""},
	[OPTION_SETTINGS + READS_SETTING] = {.help = ""},
	[OPTION_SETTINGS + WRITERS_SETTING] = {.help = ""},
	[OPTION_SETTINGS + RATE_SETTING] = {.help = ""},
	[OPTION_SETTINGS + STALL_SETTING] = {.help = ""},
	[OPTION_SETTINGS + STALL_EVERY_SETTING] = {.help = ""},
	[OPTION_PARAM] = {.help = "the values of a workload's setting to draw [all]"}},
    .details = "The metrics are ops, reads, writes, fairness and cpu. Others need more data:\n"
	       "latency, wait and percentiles need a run with --latency, profile needs\n"
	       "--profile, and transfers needs simulate. scorecard needs --scorecard, and is a\n"
	       "heat map of locks against conditions. tradeoff draws ops, fairness and wait,\n"
	       "and is the default when the x axis is a --define.\n"
	       "The other settings of run, such as --lines and --rate, pick what to draw too.\n"
	       "Text is never under 7 pt, so a --size that is too small is enlarged.\n"
	       "Without -o, it writes a new SVG beside the first file. -o - prints one.\n\n"
	       "Examples:\n"
	       "  lockbench plot run.jsonl -o scaling.png\n"
	       "  lockbench plot holds.jsonl --x hold\n"
	       "  lockbench plot run.jsonl --workloads fstat --size 3.3x2.5in -o paper.pdf\n"
	       "  lockbench plot amd64.jsonl arm64.jsonl -o both.pdf\n",
    .run = plot,
};
