#include <unistd.h>

#include "base/alloc.h"
#include "base/files.h"
#include "cli/command.h"
#include "plot/changes.h"
#include "plot/gnuplot.h"
#include "plot/panels.h"
#include "plot/scaling.h"

static char *
figure_program(const struct summary *runs, size_t count, const struct metric *metric,
    const struct view *view, struct error *error)
{
	size_t comparisons = 0;

	for (size_t i = 0; i < count; i++)
		comparisons += runs[i].results->ab != NULL;
	if (comparisons == 0)
		return scaling_program(runs, count, metric, error);
	if (comparisons < count)
		error_set(error, ERROR_INPUT,
		    "the results of run and of ab make different figures; plot them apart");
	else if (metric != metric_named("ops", error))
		error_set(error, ERROR_INPUT,
		    "the results of ab are plotted as changes in ops/s; drop --metric");
	else
		return changes_program(runs, count, view->threshold_pct, error);
	return NULL;
}

static bool
may_write(const char *picture, const struct arguments *arguments, struct error *error)
{
	return option_given(arguments, OPTION_FORCE) || access(picture, F_OK) != 0 ||
	    fail_input(error, "%s exists; add --force to replace it", picture);
}

static struct strings
pictures_beside(const char *path)
{
	static const char *const extensions[] = {"svg", "png", "pdf"};
	char *const stem = string_ends_with(path, ".jsonl") ? path_stem(path) : string_copy(path);
	struct strings pictures = {0};

	for (size_t i = 0; i < COUNT_OF(extensions); i++)
		strings_add(&pictures, "%s.%s", stem, extensions[i]);
	free(stem);
	return pictures;
}

bool
may_plot_beside(const char *path, const struct arguments *arguments, struct error *error)
{
	struct strings pictures = pictures_beside(path);
	bool ok = true;

	for (size_t i = 0; ok && i < pictures.count; i++)
		ok = may_write(pictures.items[i], arguments, error);
	strings_free(&pictures);
	return ok;
}

bool
plot_beside(
    const struct results *results, const char *path, const struct view *view, struct error *error)
{
	struct summary summary;

	if (!summary_make(&summary, results, view->regime, error))
		return false;
	char *const program = figure_program(&summary, 1, metric_named("ops", error), view, error);
	struct strings pictures = pictures_beside(path);
	bool ok = program != NULL;

	for (size_t i = 0; ok && i < pictures.count; i++)
		ok = gnuplot_draw(program, pictures.items[i], error);
	if (ok)
		say("plots are in %s, .png and .pdf", pictures.items[0]);
	strings_free(&pictures);
	free(program);
	summary_free(&summary);
	return ok;
}

static bool
plot_files(const struct strings *paths, const struct view *view, const struct metric *metric,
    const char *picture, struct error *error)
{
	struct results *const results = new_array(struct results, paths->count);
	struct summary *const summaries = new_array(struct summary, paths->count);
	bool ok = true;

	for (size_t i = 0; ok && i < paths->count; i++) {
		ok = results_read(&results[i], paths->items[i], error) &&
		    (summary_make(&summaries[i], &results[i], view->regime, error) ||
			fail_within(error, "%s", paths->items[i]));
		say_warnings(paths->items[i], &summaries[i].warnings);
	}
	char *const program =
	    ok ? figure_program(summaries, paths->count, metric, view, error) : NULL;

	ok = program != NULL && gnuplot_draw(program, picture, error);
	for (size_t i = 0; i < paths->count; i++) {
		summary_free(&summaries[i]);
		results_free(&results[i]);
	}
	free(program);
	free(summaries);
	free(results);
	return ok;
}

/* Beside the first file, under a name that is still free unless --force allows otherwise. */
static char *
default_picture(const struct arguments *arguments)
{
	char *const stem = path_stem(arguments->operands.items[0]);
	const bool named = option_given(arguments, OPTION_METRIC);
	const char *const dash = named ? "-" : "",
			  *const metric = named ? option_value(arguments, OPTION_METRIC) : "";
	char *picture = string_format("%s%s%s.svg", stem, dash, metric);

	for (int copy = 2; !option_given(arguments, OPTION_FORCE) && access(picture, F_OK) == 0;
	     copy++) {
		free(picture);
		picture = string_format("%s%s%s-%d.svg", stem, dash, metric, copy);
	}
	free(stem);
	return picture;
}

static enum outcome
plot(const struct arguments *arguments, struct error *error)
{
	const struct metric *const metric =
	    metric_named(option_value(arguments, OPTION_METRIC), error);
	struct view view;

	if (metric == NULL || !view_parse(&view, arguments, error))
		return OUTCOME_ERROR;
	char *const picture = option_given(arguments, OPTION_PICTURE) ?
	    string_copy(option_value(arguments, OPTION_PICTURE)) :
	    default_picture(arguments);
	const bool ok = gnuplot_check_path(picture, error) &&
	    may_write(picture, arguments, error) &&
	    plot_files(&arguments->operands, &view, metric, picture, error);

	if (ok)
		say("the plot is in %s", picture);
	free(picture);
	return ok ? OUTCOME_DONE : OUTCOME_ERROR;
}

const struct command PLOT_COMMAND = {
    .name = "plot",
    .operands = "FILE...",
    .purpose = "Draw results files in one figure, with gnuplot",
    .least_operands = 1,
    .most_operands = MAX_PANELS,
    .option_sets = FOR_PLOT | FOR_REGIMES,
    .details = "Without -o, it writes a new SVG beside the first file.\n\n"
	       "Examples:\n"
	       "  lockbench plot run.jsonl -o scaling.png\n"
	       "  lockbench plot amd64.jsonl arm64.jsonl -o both.pdf\n",
    .run = plot,
};
