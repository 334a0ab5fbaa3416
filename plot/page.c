#include "plot/page.h"

#include "plot/gnuplot.h"
#include "words/run.h"
#include "words/warnings.h"

static const char *
short_name(const struct run_record *run)
{
	return string_or(run->label,
	    string_or(run->source == SIMULATED ? run->machine.cpu : run->machine.arch, "run"));
}

const char *
page_run_name(const struct summary *runs, size_t run_count, size_t run)
{
	const char *const name = short_name(runs[run].run);

	for (size_t i = 0; i < run_count; i++)
		if (i != run && string_equal(short_name(runs[i].run), name))
			return string_kept("%s #%zu", name, run + 1);
	return run_count > 1 ? name : "";
}

static char *
subtitle(const struct summary *runs, size_t run_count, size_t run)
{
	const struct results *const results = runs[run].results;
	struct strings warnings = {0};
	struct text line = {0};

	text_add(&line, "%s",
	    run_count > 1 ? page_run_name(runs, run_count, run) :
			    string_or(results->run.label, ""));
	text_add_item(
	    &line, ": ", "%s%s", machine_line(&results->run), source_mark(results->run.source));
	if (!results->complete)
		text_add(&line, " (partial run)");
	add_run_warnings(&warnings, &runs[run]);
	if (warnings.count > (results->complete ? 0 : 1))
		text_add(&line, " (with warnings)");
	strings_free(&warnings);
	return line.chars;
}

void
page_describe(struct text *program, const char *title, const struct summary *runs, size_t run_count)
{
	struct strings subtitles = {0};

	for (size_t run = 0; run < run_count; run++)
		strings_take(&subtitles, subtitle(runs, run_count, run));
	gnuplot_set_text(program, "page_title", 0, title);
	gnuplot_set_texts(program, "subtitle", &subtitles);
	strings_free(&subtitles);
}
