/* Chooses the tables that a run gets. cli/showing.c adds those of `exec`. */
#include "report/report.h"

#include "report/verdicts.h"

struct report_part
verdicts_part(const struct comparison *comparison, enum format format)
{
	struct report_part part = {.title = "Verdicts", .table = verdict_table(comparison, format)};

	add_caveats(&part.notes, comparison);
	return part;
}

static struct report_part
throughput_part(const struct summary *summary, bool with_stats)
{
	struct report_part part = {
	    .title = "Throughput", .table = throughput_table(summary, with_stats)};

	add_failures(&part.notes, summary->results);
	if (modelled_mutex_note(summary->run) != NULL)
		strings_add(&part.notes, "%s", modelled_mutex_note(summary->run));
	add_model_limits(&part.notes, summary);
	return part;
}

struct run_report
run_report_make(
    const struct summary *summary, enum format format, bool with_stats, double threshold_pct)
{
	struct run_report report = {
	    .summary = summary,
	    .parts[PART_PROFILE] = {.title = "Profile", .table = profile_table(summary)},
	    .parts[PART_LATENCY] = {.title = "Latency", .table = latency_table(summary)},
	    .parts[PART_SCORECARD] = scorecard_part(summary, format),
	};

	if (summary->run->kind == RUN_SWEEP) {
		report.parts[PART_MAIN] = throughput_part(summary, with_stats);
	} else {
		report.comparison = new_array(struct comparison, 1);
		*report.comparison = comparison_of_summary(summary);
		comparison_judge(report.comparison, threshold_pct);
		report.parts[PART_MAIN] = verdicts_part(report.comparison, format);
		if (summary->run->kind == RUN_PROGRAM && summary->results->locks.count < 2)
			report.parts[PART_MAIN].title = "Times";
	}
	add_bottlenecks(&report.highlights, summary);
	add_run_warnings(&report.warnings, summary);
	return report;
}

void
report_part_free(struct report_part *part)
{
	table_free(&part->table);
	strings_free(&part->notes);
}

void
run_report_free(struct run_report *report)
{
	for (size_t i = 0; i < PART_COUNT; i++)
		report_part_free(&report->parts[i]);
	if (report->comparison != NULL)
		comparison_free(report->comparison);
	free(report->comparison);
	strings_free(&report->highlights);
	strings_free(&report->warnings);
}
