/* Records a measurement in a results file, shows it, and with --plot draws it. */
#include "cli/recording.h"

#include <unistd.h>

#include "base/files.h"
#include "base/interrupt.h"
#include "cli/outputs.h"
#include "cli/showing.h"
#include "cli/terminal.h"
#include "plot/plot.h"

/* --plot writes a picture in each of these formats beside the results file, and an HTML report. */
static const char *const PICTURE_FORMATS[] = {"svg", "png", "pdf"};
/* A run that swept --reads gets a second picture, such as run.threads.svg. So does a scorecard. */
static const char THREADS_INFIX[] = "threads.", SCORECARD_INFIX[] = "scorecard.";

static const char *
file_beside(const char *path, const char *infix, const char *extension)
{
	return path_beside(path, ".jsonl", string_kept("%s%s", infix, extension));
}

static bool
may_plot_beside(const char *path, const struct arguments *arguments, const struct sources *sources,
    struct error *error)
{
	const bool has_reads = option_given(arguments, OPTION_SETTINGS + READS_SETTING);

	if (is_special_file(path))
		return fail_input(error,
		    "--plot saves its plots beside the results file, but %s is not a regular file",
		    path);
	for (size_t i = 0; i < COUNT_OF(PICTURE_FORMATS); i++) {
		const char *const first = file_beside(path, "", PICTURE_FORMATS[i]);
		const char *const second = file_beside(path, THREADS_INFIX, PICTURE_FORMATS[i]);
		const char *const heat_map = file_beside(path, SCORECARD_INFIX, PICTURE_FORMATS[i]);

		if (!may_write(first, arguments, sources, error) ||
		    (has_reads && !may_write(second, arguments, sources, error)) ||
		    (option_given(arguments, OPTION_SCORECARD) &&
			!may_write(heat_map, arguments, sources, error)))
			return false;
	}
	return may_write(file_beside(path, "", "html"), arguments, sources, error);
}

/* A format that this gnuplot lacks is only worth a warning. */
static bool
draw_in_every_format(const struct summary *summary, struct plot_request request, const char *path,
    const char *infix, struct error *error)
{
	const char *const script = plot_script(&request, summary, 1, error);
	struct strings drawn = {0}, lacking = {0};
	bool ok = script != NULL;

	for (size_t i = 0; ok && i < COUNT_OF(PICTURE_FORMATS); i++) {
		const char *const picture = file_beside(path, infix, PICTURE_FORMATS[i]);
		const enum drawing drawing = gnuplot_draw(script, picture, error);

		ok = drawing != DRAWING_FAILED;
		if (drawing == DRAWING_DONE)
			strings_add(&drawn, "%s",
			    drawn.count == 0 ? picture : string_kept(".%s", PICTURE_FORMATS[i]));
		if (drawing == DRAWING_LACKS_TERMINAL)
			strings_add(&lacking, ".%s", PICTURE_FORMATS[i]);
		if (drawing == DRAWING_LACKS_TERMINAL && access(picture, F_OK) == 0)
			say("warning: %s was not redrawn, and still shows an earlier run", picture);
	}
	if (lacking.count > 0)
		say("warning: this gnuplot has no terminal for %s; %s", strings_in_prose(&lacking),
		    GNUPLOT_CAIRO_HINT);
	if (drawn.count > 0)
		say("%s in %s", drawn.count > 1 ? "plots are" : "the plot is",
		    strings_in_prose(&drawn));
	strings_free(&drawn);
	strings_free(&lacking);
	return ok;
}

static bool
draw_beside(const struct summary *summary, const char *path, struct error *error)
{
	struct plot_request request = default_plot(summary);
	const struct plot_request heat_map = {.metric = METRIC_SCORECARD};

	return draw_in_every_format(summary, request, path, "", error) &&
	    (!switch_to_plot_by_threads(&request, summary) ||
		draw_in_every_format(summary, request, path, THREADS_INFIX, error)) &&
	    (summary->run->condition_count == 0 ||
		draw_in_every_format(summary, heat_map, path, SCORECARD_INFIX, error));
}

/* Writes a report, and draws the default plot, beside the results file. */
static bool
plot_beside(
    const struct results *results, const char *path, const struct view *view, struct error *error)
{
	const char *const page = file_beside(path, "", "html");
	struct summary summary;

	for (size_t i = 0; i < COUNT_OF(PICTURE_FORMATS); i++)
		if (!check_different_files(file_beside(path, "", PICTURE_FORMATS[i]), path, error))
			return false;
	if (!check_different_files(page, path, error) ||
	    !view_summarise(view, &summary, results, error))
		return false;
	struct error page_error;
	const bool drawn = has_nothing_to_plot(&summary) || draw_beside(&summary, path, error);
	const bool written = write_html_report(&summary, 1, page, drawn ? error : &page_error);

	if (written)
		say_where("the report", page);
	else if (!drawn && !string_equal(page_error.message, error->message))
		say("%s", page_error.message);
	summary_free(&summary);
	return drawn && written;
}

bool
may_record(const struct arguments *arguments, const struct sources *sources, struct error *error)
{
	const char *const path = option_value(arguments, OPTION_OUTPUT);

	if (path == NULL || names_folder(path))
		return true;
	if (is_standard_output(path) || is_open_as(path, STDOUT_FILENO))
		return fail_input(error,
		    "the samples can't go to standard output; give -o a file of their own, and "
		    "pipe --format json or csv");
	if (!may_write(path, arguments, sources, error) ||
	    (option_given(arguments, OPTION_PLOT) &&
		!may_plot_beside(path, arguments, sources, error)))
		return false;
	if (misleading_extension(path, "jsonl") != NULL)
		say("warning: %s will hold the samples, as JSON Lines; for a table, redirect "
		    "--format, and for a picture, add --plot",
		    path);
	return true;
}

void
tell_of_unfinished(const struct recorder *recorder)
{
	if (!recorder_has_results(recorder) || is_special_file(recorder->path))
		return;
	say("the samples so far are in %s", recorder_file(recorder));
	if (recorder->draft != NULL)
		say("%s was not changed", recorder->path);
}

enum outcome
record_and_show(bool (*measure)(void *context, struct recorder *, struct error *), void *context,
    const struct arguments *arguments, const struct sources *sources, const struct view *view,
    struct error *error)
{
	const char *const path = option_value(arguments, OPTION_OUTPUT);
	struct recorder recorder;
	enum outcome outcome = OUTCOME_ERROR;

	if (!may_record(arguments, sources, error))
		return OUTCOME_ERROR;
	interrupt_watch();
	if (recorder_open(&recorder, path, option_given(arguments, OPTION_FORCE), error) &&
	    measure(context, &recorder, error) && recorder_finish(&recorder, error)) {
		outcome = show_results(&recorder.results, view, error);
		say("results are in %s", recorder.path);
	} else {
		tell_of_unfinished(&recorder);
	}
	const bool is_shown = outcome != OUTCOME_ERROR;

	if (is_shown && option_given(arguments, OPTION_PLOT) &&
	    !plot_beside(&recorder.results, recorder.path, view, error)) {
		/* A finding keeps its exit status, so main() won't print this error. */
		if (outcome == OUTCOME_FINDING)
			say("%s", error->message);
		else
			outcome = OUTCOME_ERROR;
	}
	if (is_shown)
		show_scorecard(&recorder.results, view);
	recorder_free(&recorder);
	return outcome;
}
