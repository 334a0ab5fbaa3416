#include "cli/recording.h"

#include "base/alloc.h"
#include "base/interrupt.h"
#include "cli/outputs.h"
#include "cli/say.h"
#include "cli/showing.h"
#include "plot/figures.h"
#include "plot/gnuplot.h"
#include "plot/report.h"

/* The pictures, and last the report. */
static const char *const BESIDE[] = {"svg", "png", "pdf", "html"};

static bool
may_plot_beside(const char *path, const struct arguments *arguments, struct error *error)
{
	bool ok = true;

	for (size_t i = 0; ok && i < COUNT_OF(BESIDE); i++)
		ok = may_write(path_beside(path, ".jsonl", BESIDE[i]), arguments, error);
	return ok;
}

static bool
draw_in_every_format(const struct summary *summary, const char *path, struct error *error)
{
	const char *const program = figure_program(FIGURE_OPS, NULL, summary, 1, error);
	bool ok = program != NULL;

	for (size_t i = 0; ok && i + 1 < COUNT_OF(BESIDE); i++)
		ok = gnuplot_draw(program, path_beside(path, ".jsonl", BESIDE[i]), error);
	if (ok)
		say("plots are in %s, .png and .pdf", path_beside(path, ".jsonl", BESIDE[0]));
	return ok;
}

/* Draws the default figure, and writes a report, beside the results file. */
static bool
plot_beside(
    const struct results *results, const char *path, const struct view *view, struct error *error)
{
	struct summary summary;

	if (!summary_make(&summary, results, view->regime, error))
		return false;
	const char *const page = path_beside(path, ".jsonl", "html");
	const bool ok =
	    (figure_lacks_changes(&summary) || draw_in_every_format(&summary, path, error)) &&
	    report_write(&summary, 1, page, error);

	if (ok)
		say("the report is in %s", page);
	summary_free(&summary);
	return ok;
}

static void
warn_of_misleading_name(const char *path)
{
	static const char *const extensions[] = {".csv", ".md", ".svg", ".png", ".pdf", ".html"};

	for (size_t i = 0; path != NULL && i < COUNT_OF(extensions); i++)
		if (string_ends_with(path, extensions[i]))
			say("warning: %s will hold the samples, as JSON Lines; for a table, "
			    "redirect --format, and for a picture, add --plot",
			    path);
}

enum outcome
record_and_show(bool (*measure)(void *context, struct recorder *, struct error *), void *context,
    const struct arguments *arguments, const struct view *view, struct error *error)
{
	const char *const path = option_value(arguments, OPTION_OUTPUT);
	const bool plots = option_given(arguments, OPTION_PLOT);
	struct recorder recorder;
	enum outcome outcome = OUTCOME_ERROR;

	if (plots && path != NULL && !may_plot_beside(path, arguments, error))
		return OUTCOME_ERROR;
	warn_of_misleading_name(path);
	interrupt_watch();
	if (recorder_open(&recorder, path, option_given(arguments, OPTION_FORCE), error) &&
	    measure(context, &recorder, error) && recorder_finish(&recorder, error)) {
		outcome = show_results(&recorder.results, view, error);
		say("results are in %s", recorder.path);
	} else if (recorder.results.sample_records > 0) {
		say("the samples so far are in %s", recorder.path);
	}
	if (outcome != OUTCOME_ERROR && plots &&
	    !plot_beside(&recorder.results, recorder.path, view, error) && outcome == OUTCOME_DONE)
		outcome = OUTCOME_ERROR;
	recorder_free(&recorder);
	return outcome;
}
