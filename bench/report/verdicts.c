/* The table of `ab`, `exec` and `compare`, and the sentences before and after it. */
#include "report/verdicts.h"

#include <math.h>
#include <sys/param.h>

#include "report/report.h"

/* Nobody would run a longer comparison, so none is suggested. */
static const double HOPELESS_BUDGET_S = 4 * 3600;
/* From this ratio up, a change is given as "3.0-fold". */
static const double LEAST_FOLD = 3;

static void
add_side(struct strings *lines, enum side side, const struct side_record *record)
{
	strings_add(lines, "%s: %s%s", SIDE_NAMES[side], string_or(record->name, SIDE_NAMES[side]),
	    record->build == NULL ?
		"" :
		string_kept(" (%s, %s)", string_or(record->build->compiler, "?"),
		    string_or(record->build->flags, "?")));
}

static size_t
run_count(const struct dataset *set)
{
	size_t most = set->run_count;

	for (size_t i = 0; i < set->measure_count; i++)
		most = MAX(most, set->measures[i].count);
	return most;
}

/* `what` says what the files hold. */
static void
add_saved_sides(struct strings *lines, const struct dataset sets[2], const char *what)
{
	const size_t before = run_count(&sets[BEFORE]);

	for (enum side side = BEFORE; side <= AFTER; side++)
		add_side(lines, side, &(struct side_record){.name = sets[side].name});
	strings_add(lines, "%zu run%s before and %zu after, %s", before, plural(before),
	    run_count(&sets[AFTER]), what);
}

static const char *
figures_of(const struct comparison *comparison)
{
	each_change (change, comparison)
		if (change->slice != NULL && scenario_has_rate(change->slice->scenario))
			return "p99 waits, counted from when an operation was due";
	return "ops/s";
}

/* What the two sides are. */
static void
add_sides(struct table *table, const struct comparison *comparison)
{
	struct strings *const lines = &table->before;
	const struct dataset *const sets = comparison->sets;

	switch (comparison->kind) {
	case OF_PAIRS:
		add_side(lines, BEFORE, &comparison->summary->run->ab->before);
		add_side(lines, AFTER, &comparison->summary->run->ab->after);
		add_preamble(table, comparison->summary);
		strings_add(lines, "Figures are %s. The two sides took turns, in random order.",
		    figures_of(comparison));
		break;
	case OF_TIMES:
		add_preamble(table, comparison->summary);
		break;
	case OF_RUNS:
		add_saved_sides(lines, sets,
		    comparison->source == SIMULATED ?
			"in ops/s" :
			string_kept("in %s; intervals allow for drift", figures_of(comparison)));
		table->legend = saved_runs_legend(comparison);
		break;
	case OF_MEASURES:
		add_saved_sides(lines, sets, string_kept("read as %s", sets[BEFORE].format));
		break;
	}
}

static void
add_cold_runs(struct strings *sentences, const struct comparison *comparison)
{
	struct text line = {0};

	each_change (change, comparison) {
		const char *const before = change_value(change, change->cold[BEFORE]),
				  *const after = change_value(change, change->cold[AFTER]);

		if (before != NULL || after != NULL)
			text_add_item(&line, "; ", "%s %s and %s", change_subject(change),
			    string_or(before, "none"), string_or(after, "none"));
	}
	if (line.length > 0)
		strings_add(sentences,
		    "The table leaves out the runs that are marked \"(cold)\". Before and after, "
		    "they took: %s.",
		    text_keep(&line));
}

static void
add_verdict_counts(struct strings *sentences, const struct comparison *comparison)
{
	size_t counts[VERDICT_COUNT] = {0};
	struct strings decided = {0};
	struct text words = {0};

	for (size_t i = 0; i < comparison->count; i++)
		counts[comparison->changes[i].verdict]++;
	for (enum verdict verdict = FASTER; verdict <= SAME; verdict++)
		if (counts[verdict] > 0)
			strings_add(&decided, "%s%s in %zu row%s", verdict == SAME ? "the " : "",
			    VERDICT_NAMES[verdict], counts[verdict], plural(counts[verdict]));
	if (decided.count > 0)
		text_add(&words, "The \"after\" side is %s.", list_in_full(decided));
	for (enum verdict verdict = INCONCLUSIVE; verdict <= MISSING; verdict++)
		if (counts[verdict] > 0)
			text_add_item(&words, " ", "%zu %s %s.", counts[verdict],
			    counts[verdict] == 1 ? "row is" : "rows are",
			    verdict == MISSING ? "missing a side" : "inconclusive");
	strings_add(
	    sentences, "%s", words.length > 0 ? text_keep(&words) : "There is nothing to compare.");
}

/* A percentage hides the size of a collapse. */
static const char *
size_in_words(const struct change *change)
{
	const double fold = exp(fabs(change->log_ratio.value));

	return fold >= LEAST_FOLD ? string_kept(" (%.*f-fold)", fold < 10, fold) :
				    string_kept(" (%+.1f%%)", change->percent);
}

/* The names "before" and "after" are quoted, so that they aren't read as words of the sentence. */
static const char *
as_a_name(const struct comparison *comparison, const char *name)
{
	return comparison->of_commands ? string_kept("\"%s\"", name) : name;
}

/* "In real time, mcs (-4.2%) is faster than system; ticket and spin are the same as system." */
static void
add_standings(struct strings *sentences, const struct comparison *comparison)
{
	static const char *const RELATIONS[] = {[FASTER] = "faster than",
	    [SLOWER] = "slower than",
	    [SAME] = "the same as",
	    [INCONCLUSIVE] = "faster or slower than"};
	struct text clauses = {0};
	bool is_open = false, has_remedy = false;

	each_change (change, comparison)
		has_remedy |= !change->is_secondary && change->verdict == INCONCLUSIVE &&
		    change->reason != ALWAYS_ZERO && change->reason != TOO_FEW_DIGITS;
	for (enum verdict verdict = FASTER; verdict < MISSING; verdict++) {
		struct strings locks = {0};

		each_change (change, comparison)
			if (!change->is_secondary && change->verdict == verdict)
				strings_add(&locks, "%s%s",
				    as_a_name(comparison, change_subject(change)),
				    verdict <= SLOWER ? size_in_words(change) : "");
		if (locks.count > 0)
			text_add_item(&clauses, "; ", "%s%s %s %s %s",
			    verdict == INCONCLUSIVE ? "this run can't tell whether " : "",
			    list_in_full(locks), locks.count == 1 ? "is" : "are",
			    RELATIONS[verdict],
			    as_a_name(comparison, comparison->changes->names[BEFORE]));
		is_open = locks.count > 0 && has_remedy && isnan(comparison->spent_s);
	}
	if (clauses.length > 0)
		strings_add(sentences, "%s, %s.%s",
		    comparison->changes->clock == OWN_METRIC ? "By the program's own figure" :
							       "In real time",
		    text_keep(&clauses),
		    is_open ? " More --rounds would narrow the intervals." : "");
}

static void
add_drawbacks(struct strings *sentences, const struct comparison *comparison)
{
	enum { MOST_DRAWBACKS_TOLD = 6 };
	size_t count = 0;

	each_change (change, comparison)
		if (change_drawback(change) != NULL && count++ < MOST_DRAWBACKS_TOLD)
			strings_add(
			    sentences, "* %s: %s.", change_name(change), change_drawback(change));
	if (count > MOST_DRAWBACKS_TOLD)
		strings_add(sentences,
		    "* In %zu more row%s, one side is much less fair, waits much longer or uses "
		    "much more CPU.",
		    count - MOST_DRAWBACKS_TOLD, plural(count - MOST_DRAWBACKS_TOLD));
}

/* Saved runs have no rivals to show a collapse, so the other side does. */
static void
add_collapsed_sides(struct strings *sentences, const struct comparison *comparison)
{
	struct strings names = {0};

	each_change (change, comparison)
		if (change->rows[BEFORE] != NULL && change->rows[AFTER] != NULL &&
		    row_has_collapsed(change->rows[AFTER], change->rows[BEFORE]))
			strings_add_once(&names, change->names[AFTER]);
	if (names.count > 0)
		strings_add(
		    sentences, "Beware: %s collapsed after the change.", locks_in_full(names));
}

/* Two builds of one lock offer no choice between spinning and sleeping. */
static void
add_untried_winners(struct strings *sentences, const struct comparison *comparison)
{
	bool spinner_won = false;

	each_change (change, comparison) {
		const struct row *const winner =
		    change->rows[change->verdict == FASTER ? AFTER : BEFORE];

		spinner_won |=
		    change->verdict <= SLOWER && row_competes(winner) && !winner->cell->may_sleep;
	}
	if (spinner_won && !comparison->summary->run->ab->of_builds)
		add_preemption_caveat(sentences, comparison->summary);
}

static void
add_variation(struct strings *sentences, const struct comparison *comparison)
{
	static const char *const names[] = {"lock", "workload", "thread count", "regime"};
	struct strings varying = {0};

	for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++)
		if (comparison_varies(comparison, dimension))
			strings_add(&varying, "%s", names[dimension]);
	if (varying.count > 0)
		strings_add(sentences, "The answer differs by %s.", list_in_full(varying));
}

static void
add_remedies(struct strings *sentences, const struct comparison *comparison)
{
	bool told[REASON_COUNT] = {[NO_REASON] = true};
	double budget_s = NAN;
	size_t hopeless = 0, beyond_help = 0;

	each_change (change, comparison) {
		if (change->verdict != INCONCLUSIVE || change->is_secondary)
			continue;
		if (!told[change->reason])
			strings_add(sentences, "Inconclusive: %s.",
			    change->reason == STALLED ?
				"other work took the CPUs, which could explain the change; stop "
				"other programs and run again" :
				change_reason(change));
		told[change->reason] = true;
		if (isnan(change->budget_s))
			beyond_help++;
		else if (change->budget_s > HOPELESS_BUDGET_S)
			hopeless++;
		else
			budget_s = fmax(budget_s, change->budget_s);
	}
	if (!isnan(budget_s))
		strings_add(sentences, "About --budget %.0f%s would decide %s inconclusive rows.",
		    ceil(budget_s < 120 ? budget_s : budget_s / 60), budget_s < 120 ? "s" : "min",
		    hopeless + beyond_help > 0 ? "some of the" : "the");
	if (hopeless > 0)
		strings_add(sentences,
		    "%zu row%s would take hours to decide; a larger --threshold would do it "
		    "sooner.",
		    hopeless, plural(hopeless));
}

/* Failures, a count of the verdicts, and what would settle the inconclusive ones. */
static void
add_conclusions(struct strings *sentences, const struct comparison *comparison)
{
	if (comparison->summary != NULL)
		add_failures(sentences, comparison->summary->results);
	for (size_t i = 0; i < comparison->summary_count; i++)
		add_failures(sentences, comparison->summaries[i].results);
	if (comparison->kind == OF_TIMES) {
		add_standings(sentences, comparison);
	} else {
		add_cold_runs(sentences, comparison);
		add_verdict_counts(sentences, comparison);
	}
	add_drawbacks(sentences, comparison);
	if (comparison->kind == OF_RUNS)
		add_collapsed_sides(sentences, comparison);
	if (comparison->kind == OF_PAIRS) {
		add_collapses(sentences, comparison->summary);
		add_untried_winners(sentences, comparison);
	}
	add_variation(sentences, comparison);
	add_remedies(sentences, comparison);
	if (comparison->tested > 0)
		strings_add(sentences,
		    "With 95%% confidence, %s true change lies within its interval. \"same\" means "
		    "within %g%%.",
		    comparison->tested > 1 ? "every" : "the", comparison->threshold_pct);
}

static void
add_missed_slowdown(struct strings *sentences, const struct comparison *comparison)
{
	double hidden_pct = NAN;
	bool is_assumed = false, is_unbounded = false;

	each_change (change, comparison) {
		if (change->verdict == INCONCLUSIVE)
			hidden_pct = fmax(hidden_pct, change_slowdown_pct(change).high);
		is_unbounded |= change->reason == STALLED && isnan(change->interval_pct.low);
		is_assumed |= change->drift_is_assumed && !isnan(change->interval_pct.low);
	}
	if (is_assumed)
		strings_add(sentences,
		    "With fewer than 4 files, drift between runs is assumed to be %.0f%%. To "
		    "measure it, give several files for each side.",
		    100 * ASSUMED_DRIFT);
	if (is_unbounded)
		strings_add(sentences, "A slowdown of any size could have been missed.");
	else if (hidden_pct > 0)
		strings_add(sentences, "A slowdown of up to %.0f%% could have been missed.",
		    ceil(hidden_pct));
}

static void
add_section_caveats(struct strings *sentences, const struct comparison *comparison)
{
	bool has_unjudged = false;

	each_change (change, comparison)
		has_unjudged |= change->verdict == MISSING || change->reason == TOO_FEW_RUNS;
	if (has_unjudged)
		strings_add(sentences,
		    "Runs were split into sections by their headings. To count them together, "
		    "remove the headings.");
	if (comparison->paired_by_order)
		strings_add(sentences, "Sections whose headings differ were paired in order.");
}

void
add_caveats(struct strings *sentences, const struct comparison *comparison)
{
	if (comparison->kind == OF_TIMES)
		strings_add_all(sentences, &comparison->summary->tool_caveats);
	if (comparison->kind == OF_MEASURES && comparison->changes->unit[0] == '\0')
		strings_add(sentences, "%s",
		    comparison->changes->lower_is_better ?
			"Lower is taken as better." :
			"Higher is taken as better; for times, add --lower-is-better.");
	if (comparison->has_sections)
		add_section_caveats(sentences, comparison);
	if (comparison->counts_files)
		strings_add(sentences,
		    "Each file counts as one observation: %zu before and %zu after.",
		    comparison->sets[BEFORE].file_count, comparison->sets[AFTER].file_count);
	if (comparison->counts_runs && comparison->tested > 0)
		strings_add(sentences,
		    "%s can't show how results vary from day to day. To measure that, give several "
		    "files for each side.",
		    comparison->counts_files ? "Some rows are in only one file per side, which" :
					       "One file per side");
	if (comparison->sets == NULL)
		return;
	add_missed_slowdown(sentences, comparison);
	if (comparison->source != SIMULATED)
		strings_add(sentences,
		    "The sides were not interleaved, so drift between them can't be ruled out. For "
		    "locks and builds, 'lockbench ab' interleaves them.");
}

/* A longer label gets a line of its own. */
enum { WIDEST_LABEL = 16 };

static struct phrase
show_signed(double percent, const char *unit)
{
	if (fabs(percent) >= 1e6)
		return format_phrase("%+.0e%s", percent, unit);
	return format_phrase("%+.*f%s", fabs(percent) < 999.95, percent, unit);
}

static struct phrase
show_change(double percent)
{
	return show_signed(percent, "%");
}

static const char *
cpus_in_words(double cpus)
{
	return isnan(cpus) ? "?" : string_kept("%.*f", cpus < 9.95, cpus);
}

/* In `exec`, the first lock has a row of its own, so people need only each row's side after. */
static bool
shows_one_side(const struct comparison *comparison)
{
	return comparison->kind == OF_TIMES && !comparison->of_commands;
}

static void
put_values(struct table *table, const struct comparison *comparison, const struct change *change)
{
	const char *headings[] = {"before", "after"};

	if (shows_one_side(comparison)) {
		headings[BEFORE] = NULL;
		headings[AFTER] = comparison->changes->clock == OWN_METRIC ? "mean" : "time";
	}
	for (enum side side = BEFORE; side <= AFTER; side++) {
		const double value = change->values[side];

		put_number(table, SIDE_NAMES[side], headings[side], format_si, value)->text =
		    change->falls_behind[side] ? CANT_KEEP_UP : change_value(change, value);
	}
}

static void
put_verdict(struct table *table, const struct change *change)
{
	const struct interval interval = change->interval_pct;
	const char *const verdict = VERDICT_NAMES[change->verdict];

	put_number(table, "change_pct", "change", show_change, change->percent);
	put_data(table, "ci_low_pct", interval.low);
	put_data(table, "ci_high_pct", interval.high);
	struct value *const shown = put_number(table, NULL, "interval", show_change, NAN);

	if (isfinite(interval.high))
		shown->text = string_kept("%s..%s", show_signed(interval.low, "").chars,
		    show_change(interval.high).chars);
	put_text(table, "verdict", NULL, verdict);
	put_text(table, NULL, "verdict",
	    drawback_exists(change->drawback) ? string_kept("%s*", verdict) : verdict);
}

/* People see "2.0->1.1", or one figure where each lock has a row of its own. */
static void
put_cpus_shown(
    struct table *table, const struct comparison *comparison, const struct change *change)
{
	const double before = change->cpus_used[BEFORE], after = change->cpus_used[AFTER];
	struct value *const cpus = put_number(table, NULL, "CPUs", format_one_decimal, after);

	if (change->is_secondary)
		cpus->text = "";
	else if (!shows_one_side(comparison) && (!isnan(before) || !isnan(after)))
		cpus->text = string_kept("%s->%s", cpus_in_words(before), cpus_in_words(after));
}

/* NAN unless threads keep to that role. With --reads, both roles change as the whole does. */
static double
role_change_pct(const struct change *change, enum thread_role role)
{
	const struct row *const before = change->rows[BEFORE], *const after = change->rows[AFTER];

	if (before == NULL || after == NULL || !scenario_has_readers(after->scenario) ||
	    after->cell->role_threads[role] == 0 || !(before->role_rates[role] > 0))
		return NAN;
	return 100 * (after->role_rates[role] / before->role_rates[role] - 1);
}

static void
add_row(struct table *table, const struct comparison *comparison, const struct change *change,
    const char *label)
{
	const struct slice *const slice = change->slice;
	const struct scenario *const scenario = slice != NULL ? slice->scenario : NULL;
	const struct row *const stalled = change_most_disturbed_row(change);
	const bool is_of_lock = slice != NULL || change->clock != NO_CLOCK;

	table_begin_row(table);
	put_text(table, "name", NULL, change_name(change));
	put_text(table, NULL, "", label);
	put_text(table, "unit", NULL, change->unit);
	put_values(table, comparison, change);
	put_verdict(table, change);
	put_cpus_shown(table, comparison, change);
	put_text(table, NULL, "lost", stalled != NULL ? disturbance_mark(stalled) : NULL);
	put_cell(table, is_of_lock ? change_subject(change) : NULL, scenario,
	    slice != NULL ? slice->group->threads : 0, false);
	put_text(table, "measure", NULL, CLOCK_NAMES[change->clock]);
	put_text(table, "regime", NULL, regime_name(change->regime_ns));
	put_text(table, "source", NULL, SOURCE_NAMES[comparison->source]);
	put_text(table, "better", NULL, change->lower_is_better ? "lower" : "higher");
	put_text(table, "reason", NULL, change_reason(change));
	put_data(table, "budget_s", ceil(change->budget_s));
	put_data(table, "cold_before", change->cold[BEFORE]);
	put_data(table, "cold_after", change->cold[AFTER]);
	put_text(table, "drawback", NULL, drawback_label(change->drawback));
	put_number(
	    table, "writes_change_pct", "writes", show_change, role_change_pct(change, WRITING));
	put_number(
	    table, "reads_change_pct", "reads", show_change, role_change_pct(change, READING));
	put_later_settings(table, scenario);
	put_data(table, "lost_share", stalled != NULL ? stalled->lost_share : NAN);
	put_data(table, "disturbed", stalled != NULL ? (double)stalled->is_disturbed : NAN);
	put_data(table, "cpus_used", change->cpus_used[AFTER]);
	put_data(table, "cpus_used_before", change->cpus_used[BEFORE]);
}

struct table
verdict_table(const struct comparison *comparison, enum format format)
{
	struct table table = {.is_for_mail = true};
	const char *last_section = "";

	add_row(&table, comparison, &(struct change){.names = {"", ""}, .unit = ""}, NULL);
	table_keep_only_columns(&table);
	add_sides(&table, comparison);
	each_change (change, comparison) {
		const char *const section = change_section(comparison, change);
		const char *const label = change_label(comparison, change);
		const bool label_fits =
		    format != FORMAT_TEXT || string_width(label) <= WIDEST_LABEL;

		if (section != NULL && !string_equal(section, last_section)) {
			table_add_heading(&table, section);
			last_section = section;
		}
		table_add_heading(&table, label_fits ? NULL : label);
		add_row(&table, comparison, change, label_fits ? label : NULL);
		if (comparison->kind == OF_PAIRS &&
		    (change + 1 == comparison->changes + comparison->count ||
			change[1].slice != change->slice))
			table_add_remark(&table, slice_remark(change->slice));
	}
	explain_disturbance_marks(&table);
	add_conclusions(&table.after, comparison);
	add_caveats(&table.after, comparison);
	return table;
}
