/* Puts a run's report together, and prints it on the terminal or writes it as HTML. */
#include "cli/showing.h"

#include <math.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/terminal.h"
#include "exec/exec.h"
#include "plot/plot.h"
#include "report/report.h"
#include "report/verdicts.h"

/* Everything that is shown for a run, on the terminal or in HTML. */
static struct run_report
full_report(const struct summary *summary, const struct view *view)
{
	struct run_report report =
	    run_report_make(summary, view->format, view->with_stats, view->threshold_pct);

	exec_add_to_report(&report, view->by, view->format);
	return report;
}

bool
write_html_report(
    const struct summary *runs, size_t run_count, const char *path, struct error *error)
{
	/* Like Markdown, the page is for people and has no limit on width. */
	const struct view view = {
	    .format = FORMAT_MARKDOWN, .by = GROUPING_COUNT, .threshold_pct = NAN};
	struct run_report *const reports = new_array(struct run_report, run_count);

	for (size_t i = 0; i < run_count; i++)
		reports[i] = full_report(&runs[i], &view);
	const bool ok = html_report_write(runs, reports, run_count, path, error);

	for (size_t i = 0; i < run_count; i++)
		run_report_free(&reports[i]);
	free(reports);
	return ok;
}

/* A table for people gets pasted elsewhere, so it carries its warnings. */
static void
show_main_part(struct report_part *part, struct strings *warnings, const struct view *view)
{
	const bool for_people = format_is_for_people(view->format);

	for (size_t i = 0; i < warnings->count; i++)
		strings_add(&part->table.after, "Warning: %s.", warnings->items[i]);
	if (for_people || (!view->profile && !view->latency && !view->scorecard))
		table_print(&part->table, view->format, stdout);
	if (!for_people || !is_same_stream(STDOUT_FILENO, STDERR_FILENO))
		say_each("warning: ", warnings);
	if (!for_people)
		say_each("", &part->notes);
}

/* People see every table that has content. CSV and JSON hold only the one that was asked for. */
static void
show_other_part(
    struct report_part *part, const struct view *view, enum option option, bool is_asked_for)
{
	const bool has_content =
	    part->table.line_count + part->table.findings.count + part->table.after.count > 0;
	const bool for_people = format_is_for_people(view->format);

	if (is_asked_for && !has_content)
		say("warning: there are no samples from %s", option_name(option));
	if (for_people && has_content)
		putchar('\n');
	if (for_people ? has_content : is_asked_for)
		table_print(&part->table, view->format, stdout);
	if (!for_people)
		say_each("", &part->notes);
}

/* --fail-if-slower. A row fails if its whole interval is beyond the limit. */
static enum outcome
apply_gate(const struct comparison *comparison, double limit_pct, struct error *error)
{
	size_t judged = 0, too_slow = 0, open = 0, unjudged = 0;

	each_change (change, comparison) {
		const struct interval slowdown = change_slowdown_pct(change);

		judged += isnan(slowdown.low) ? 0 : 1;
		unjudged += isnan(slowdown.low) && !change->is_secondary && !change->is_baseline;
		open += slowdown.low <= limit_pct && slowdown.high > limit_pct;
		if (slowdown.low > limit_pct) {
			say("%s is slower by more than %g%%", change_name(change), limit_pct);
			too_slow++;
		}
	}
	if (judged == 0) {
		error_set(error, ERROR_INPUT,
		    "no row has a confidence interval, so --fail-if-slower had nothing to judge");
		return OUTCOME_ERROR;
	}
	if (too_slow == 0 && open + unjudged > 0)
		say("warning: no row is clearly slower by more than %g%%, but %zu of %zu may be, "
		    "since their intervals are too wide to tell",
		    limit_pct, open + unjudged, judged + unjudged);
	return too_slow > 0 ? OUTCOME_FINDING : OUTCOME_DONE;
}

static enum outcome
outcome_of_comparison(
    const struct comparison *comparison, const struct view *view, struct error *error)
{
	const enum outcome gate =
	    isnan(view->fail_pct) ? OUTCOME_DONE : apply_gate(comparison, view->fail_pct, error);

	return comparison_has_fault(comparison) ? OUTCOME_FINDING : gate;
}

enum outcome
show_comparison(struct comparison *comparison, const struct view *view, struct error *error)
{
	struct strings warnings = {0};

	comparison_judge(comparison, view->threshold_pct);
	add_comparison_warnings(&warnings, comparison);
	struct report_part part = verdicts_part(comparison, view->format);

	show_main_part(&part, &warnings, view);
	report_part_free(&part);
	strings_free(&warnings);
	return outcome_of_comparison(comparison, view, error);
}

static bool
view_suits(const struct view *view, const struct results *results, struct error *error)
{
	if (view->scorecard && results->run.condition_count == 0)
		return fail_input(
		    error, "this file has no scorecard; make one with run --scorecard");
	if (view->by != GROUPING_COUNT && results->run.kind != RUN_PROGRAM)
		return fail_input(error, "--by is for the profiles of exec and ab --commands");
	if (view->by == BY_SITE && results->run.version == FIRST_VERSION &&
	    results->run.kind == RUN_PROGRAM)
		return fail_input(
		    error, "this file has no profile by site; make one with exec --profile");
	if (results->run.kind != RUN_SWEEP)
		return !view->with_stats ||
		    fail_input(error, "--stats is for the results of run, not of ab or exec");
	return (isnan(view->threshold_pct) && isnan(view->fail_pct)) ||
	    fail_input(error,
		"--threshold and --fail-if-slower are for the results of ab and exec; see "
		"'lockbench compare'");
}

enum outcome
show_results(const struct results *results, const struct view *view, struct error *error)
{
	struct summary summary;

	if (!view_suits(view, results, error) || !view_summarise(view, &summary, results, error))
		return OUTCOME_ERROR;
	if (!view_regime_applies(view, &summary, 1, error)) {
		summary_free(&summary);
		return OUTCOME_ERROR;
	}
	struct run_report report = full_report(&summary, view);
	enum outcome outcome = results_have_fault(results) ? OUTCOME_FINDING : OUTCOME_DONE;

	show_main_part(&report.parts[PART_MAIN], &report.warnings, view);
	if (report.comparison != NULL)
		outcome = outcome_of_comparison(report.comparison, view, error);
	show_other_part(&report.parts[PART_PROFILE], view, OPTION_PROFILE, view->profile);
	show_other_part(&report.parts[PART_PROFILE_CHANGES], view, OPTION_PROFILE, false);
	show_other_part(&report.parts[PART_LATENCY], view, OPTION_LATENCY, view->latency);
	if (results->detail_count > 0 && results->run.witness && results->findings.count == 0)
		say("the witness found no fault; it doesn't check order among locks of one name");
	run_report_free(&report);
	summary_free(&summary);
	return outcome;
}

void
show_scorecard(const struct results *results, const struct view *view)
{
	struct summary summary;
	struct error ignored; /* show_results() has made the same summary */

	if (results->run.condition_count == 0 || !view_summarise(view, &summary, results, &ignored))
		return;
	struct report_part part = scorecard_part(&summary, view->format);

	show_other_part(&part, view, OPTION_SCORECARD, view->scorecard);
	report_part_free(&part);
	summary_free(&summary);
}
