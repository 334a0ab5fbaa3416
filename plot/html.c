/* The HTML report: each run's conclusion first, and then its plots, tables and machine. */
#include <inttypes.h>
#include <string.h>

#include "base/embedded.h"
#include "base/files.h"
#include "plot/plot.h"
#include "report/verdicts.h"

static const char NOTE[] = "p class=\"note\"";

static void
print_element(const char *opening, const char *text, FILE *out)
{
	fprintf(out, "<%s>", opening);
	print_html_text(text, out);
	fprintf(out, "</%.*s>\n", (int)strcspn(opening, " "), opening);
}

static void
print_paragraphs(const char *opening, const struct strings *paragraphs, FILE *out)
{
	for (size_t i = 0; i < paragraphs->count; i++)
		print_element(opening, paragraphs->items[i], out);
}

/* Several runs are numbered, since their titles may be the same. */
static const char *
run_heading(const struct run_record *run, size_t index, size_t run_count)
{
	return string_kept("%s%s%s", run_count > 1 ? string_kept("Run %zu: ", index + 1) : "",
	    string_or(run->label, run_subject(run)), source_mark(run->source));
}

/* A sentence for each row that is surely faster or slower. */
static void
print_sure_changes(const struct comparison *comparison, FILE *out)
{
	each_change (change, comparison)
		if (!change->is_secondary &&
		    (change->verdict == FASTER || change->verdict == SLOWER))
			print_element("p",
			    string_kept("%s, %s: %+.1f%%, %s%s.",
				string_or(
				    change_section(comparison, change), "From before to after"),
				change_label(comparison, change), change->percent,
				VERDICT_NAMES[change->verdict],
				change_drawback(change) != NULL ? "*" : ""),
			    out);
}

static void
print_conclusion(const struct run_report *report, const char *heading, FILE *out)
{
	const char *const legend = report->parts[PART_MAIN].table.legend;

	fputs("<div class=\"conclusion\">\n", out);
	print_element("h3", heading, out);
	if (legend != NULL)
		print_element(NOTE, legend, out);
	if (report->parts[PART_SCORECARD].notes.count > 0)
		print_element(NOTE,
		    string_kept("The scorecard tests each lock in several conditions. %s",
			CONDITIONS_LEGEND),
		    out);
	print_paragraphs("p class=\"answer\"", &report->parts[PART_SCORECARD].notes, out);
	/* For a program's times, the paragraphs that follow already name each sure change. */
	if (report->comparison != NULL && report->comparison->kind != OF_TIMES)
		print_sure_changes(report->comparison, out);
	print_paragraphs("p", &report->parts[PART_MAIN].table.after, out);
	print_paragraphs("p", &report->highlights, out);
	print_paragraphs("p", &report->parts[PART_PROFILE].table.findings, out);
	print_paragraphs("p class=\"warning\"", &report->warnings, out);
	fputs("</div>\n", out);
}

/*
 * Each SVG goes in an <img> of its own, since inline ones would share element ids. A plot that this
 * run can't give is skipped.
 */
static bool
print_plot(
    const struct plot_request *request, const struct summary *run, FILE *out, struct error *error)
{
	const enum metric metric = request->metric;
	const char *const script = plot_script(request, run, 1, error);

	if (script == NULL) {
		if (metric == METRIC_OPS)
			print_element(NOTE, error->message, out);
		return true;
	}
	char *const picture = gnuplot_svg(script, error);

	if (picture == NULL)
		return false;
	fprintf(out, "<div class=\"wide\"><img alt=\"Plot of %s\" src=\"data:image/svg+xml,",
	    METRIC_NAMES[metric]);
	for (const unsigned char *at = (const unsigned char *)picture; *at != '\0'; at++)
		fprintf(out,
		    *at < ' ' || *at > '~' || strchr("\"#%&<>", *at) != NULL ? "%%%02x" : "%c",
		    *at);
	fputs("\"></div>\n", out);
	free(picture);
	return true;
}

static bool
has_writers(const struct summary *run)
{
	each_slice (slice, run)
		if (slice->scenario->writers != NOT_SET)
			return true;
	return false;
}

/*
 * A run that swept a macro starts with the trade-off plot. If it has several thread counts, its
 * other plots are by threads, with a line for each variant. An open loop starts with its tail.
 */
static bool
print_plots(const struct summary *run, const struct summary *runs, size_t run_count, FILE *out,
    struct error *error)
{
	struct plot_request request = default_plot(run);
	const bool is_tuning = request.metric == METRIC_TRADEOFF;
	const bool is_tail = request.metric == METRIC_LATENCY;
	const struct plot_request heat_map = {
	    .metric = METRIC_SCORECARD, .all_runs = runs, .all_run_count = run_count};

	request.all_runs = runs;
	request.all_run_count = run_count;
	if (!print_plot(&heat_map, run, out, error))
		return false;
	if ((is_tuning || is_tail) && !print_plot(&request, run, out, error))
		return false;
	const char *const axis = is_tuning && !has_one_thread_count(run) ? NULL : request.axis;

	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		/* The trade-off plot has ops/s and fairness, and the percentiles have the longest
		 * waits. */
		const bool is_in_tradeoff = is_tuning && axis != NULL &&
		    (metric == METRIC_OPS || metric == METRIC_FAIRNESS);
		const bool is_redundant = is_in_tradeoff || metric == METRIC_TRADEOFF ||
		    metric == METRIC_WAIT || metric == METRIC_SCORECARD ||
		    (is_tail && metric == METRIC_LATENCY);
		const bool needs_writers = metric == METRIC_READS || metric == METRIC_WRITES;

		if (is_redundant || (needs_writers && !has_writers(run)))
			continue;
		request.metric = metric;
		request.axis =
		    metric == METRIC_PROFILE || metric == METRIC_PERCENTILES ? NULL : axis;
		if (!print_plot(&request, run, out, error) ||
		    (switch_to_plot_by_threads(&request, run) &&
			!print_plot(&request, run, out, error)))
			return false;
	}
	return true;
}

/* The main table's paragraphs and the scorecard's answers are already above the plots. */
static void
print_tables(const struct run_report *report, FILE *out)
{
	print_element("h3", report->parts[PART_MAIN].title, out);
	table_print_html(&report->parts[PART_MAIN].table, out);
	for (size_t i = PART_MAIN + 1; i < PART_COUNT; i++) {
		const struct table *const table = &report->parts[i].table;

		if (table->line_count == 0)
			continue;
		print_element("h3", report->parts[i].title, out);
		print_paragraphs(NOTE, &table->before, out);
		table_print_html(table, out);
		if (i != PART_SCORECARD)
			print_paragraphs(NOTE, &table->after, out);
	}
}

static void
print_facts(struct pairs facts, FILE *out)
{
	for (size_t i = 0; i < facts.count; i++) {
		if (facts.items[i].value != NULL) {
			print_element("dt", facts.items[i].name, out);
			print_element("dd", facts.items[i].value, out);
		}
	}
}

static void
print_machine_and_command(const struct run_record *run, FILE *out)
{
	struct machine_facts machine = run->machine;

	machine.host = NULL;
	fputs("<h3>Machine and build</h3>\n<dl>\n", out);
	print_facts(record_as_pairs(&MACHINE_RECORD, &machine), out);
	print_facts(record_as_pairs(&BUILD_RECORD, &run->build), out);
	fputs("</dl>\n<h3>To repeat it</h3>\n", out);
	print_element("pre", string_or(run->command, "The file doesn't record its command."), out);
	print_element(NOTE,
	    string_kept("Add --seed %" PRIu64 " for the same random choices.", run->seed), out);
}

bool
html_report_write(const struct summary *runs, const struct run_report *reports, size_t run_count,
    const char *path, struct error *error)
{
	char *page = NULL;
	size_t length = 0;
	FILE *const out = allocated(open_memstream(&page, &length));
	bool ok = true;

	fprintf(out,
	    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	    "<title>lockbench report</title>\n<style>\n%s</style>\n<h1>lockbench report</h1>\n",
	    embedded_text("plot/report.css"));
	for (size_t i = 0; i < run_count; i++)
		print_conclusion(&reports[i], run_heading(runs[i].run, i, run_count), out);
	for (size_t i = 0; i < run_count; i++) {
		print_element(
		    "h2", string_kept("%s - details", run_heading(runs[i].run, i, run_count)), out);
		print_paragraphs(NOTE, &reports[i].parts[PART_MAIN].table.before, out);
		ok = ok && print_plots(&runs[i], runs, run_count, out, error);
		print_tables(&reports[i], out);
		print_machine_and_command(runs[i].run, out);
	}
	fputs("</html>\n", out);
	fclose(out);
	ok = ok && save_file(path, page, length, error);
	free(page);
	return ok;
}
