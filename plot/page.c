#include "plot/feeders.h"
#include "words/run.h"
#include "words/warnings.h"

static const char *
short_name(const struct run_record *run)
{
	return string_or(run->label,
	    string_or(run->source == SIMULATED ? run->machine.cpu : run->machine.arch, "run"));
}

const char *
page_run_name(const struct figure *figure, size_t run)
{
	const char *const name = short_name(figure->runs[run].run);

	for (size_t i = 0; i < figure->run_count; i++)
		if (i != run && string_equal(short_name(figure->runs[i].run), name))
			return string_kept("%s #%zu", name, run + 1);
	return figure->run_count > 1 ? name : "";
}

void
feed_page(struct figure *figure)
{
	script_text(&figure->script, "page_title", figure->title);
	for (size_t i = 0; i < figure->run_count; i++) {
		const struct results *const results = figure->runs[i].results;
		struct strings warnings = {0};
		struct text line = {0};

		add_run_warnings(&warnings, &figure->runs[i]);
		text_add(&line, "%s",
		    figure->run_count > 1 ? page_run_name(figure, i) :
					    string_or(results->run.label, ""));
		text_add_item(&line, ": ", "%s%s%s%s", machine_line(&results->run),
		    source_mark(results->run.source), results->complete ? "" : " (partial run)",
		    warnings.count > (results->complete ? 0 : 1) ? " (with warnings)" : "");
		script_text(&figure->script, "subtitle[]", text_keep(&line));
		strings_free(&warnings);
	}
}
