/* The table of `ab`, `exec` and `compare`, and the sentences before and after it. */
#include "report/verdicts.h"

#include <math.h>
#include <sys/param.h>

#include "report/report.h"
#include "report/tail.h"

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

void
add_comparison_preamble(struct strings *lines, const struct comparison *comparison)
{
	const struct dataset *const sets = comparison->sets;

	switch (comparison->kind) {
	case OF_PAIRS:
		add_side(lines, BEFORE, &comparison->summary->run->ab->before);
		add_side(lines, AFTER, &comparison->summary->run->ab->after);
		add_preamble(lines, comparison->summary);
		strings_add(lines, "Figures are %s. The two sides took turns, in random order.",
		    figures_of(comparison));
		break;
	case OF_TIMES:
		add_preamble(lines, comparison->summary);
		break;
	case OF_RUNS:
		add_saved_sides(lines, sets,
		    comparison->source == SIMULATED ?
			"in ops/s" :
			string_kept("in %s; intervals allow for drift", figures_of(comparison)));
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
	struct text tally = {0};

	for (size_t i = 0; i < comparison->count; i++)
		counts[comparison->changes[i].verdict]++;
	for (size_t verdict = 0; verdict < BASELINE; verdict++)
		if (counts[verdict] > 0)
			text_add_item(
			    &tally, ", ", "%zu %s", counts[verdict], VERDICT_NAMES[verdict]);
	strings_add(sentences, "After, compared with before: %s.",
	    tally.length > 0 ? tally.chars : "nothing to compare");
	free(tally.chars);
}

/* A percentage hides the size of a collapse. */
static const char *
size_in_words(const struct change *change)
{
	const double fold = exp(fabs(change->log_ratio.value));

	return fold >= LEAST_FOLD ? string_kept(" (%.*f-fold)", fold < 10, fold) :
				    string_kept(" (%+.1f%%)", change->percent);
}

/* "In real time, against system: mcs (-4.2%) is faster; ticket and spin are the same." */
static void
add_standings(struct strings *sentences, const struct comparison *comparison)
{
	struct text clauses = {0};
	bool is_open = false, has_remedy = false;

	each_change (change, comparison)
		has_remedy |= !change->is_secondary && change->verdict == INCONCLUSIVE &&
		    change->reason != ALWAYS_ZERO && change->reason != TOO_FEW_DIGITS;
	for (enum verdict verdict = FASTER; verdict < MISSING; verdict++) {
		struct strings locks = {0};

		each_change (change, comparison)
			if (!change->is_secondary && change->verdict == verdict)
				strings_add(&locks, "%s%s", change_subject(change),
				    verdict <= SLOWER ? size_in_words(change) : "");
		if (locks.count > 0)
			text_add_item(&clauses, "; ", "%s %s %s%s", strings_in_prose(&locks),
			    locks.count == 1 ? "is" : "are", verdict == SAME ? "the " : "",
			    VERDICT_NAMES[verdict]);
		is_open = locks.count > 0 && has_remedy && isnan(comparison->spent_s);
		strings_free(&locks);
	}
	if (clauses.length > 0)
		strings_add(sentences, "%s, %s%s.%s",
		    comparison->changes->clock == OWN_METRIC ? "By the metric" : "In real time",
		    comparison->of_commands ?
			"" :
			string_kept("against %s: ", comparison->changes->names[BEFORE]),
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
		    sentences, "Beware: %s collapsed after the change.", variants_in_prose(&names));
	strings_free(&names);
}

/* Two builds of one lock offer no choice between spinning and sleeping. */
static void
add_untried_winners(struct strings *sentences, const struct comparison *comparison)
{
	struct strings winners = {0};

	each_change (change, comparison) {
		const struct row *const winner =
		    change->rows[change->verdict == FASTER ? AFTER : BEFORE];

		if (change->verdict <= SLOWER && row_competes(winner) && !winner->cell->may_sleep &&
		    !comparison->summary->run->ab->of_builds)
			strings_add_once(&winners, winner->lock);
	}
	add_preemption_caveat(sentences, comparison->summary, &winners);
	strings_free(&winners);
}

static void
add_variation(struct strings *sentences, const struct comparison *comparison)
{
	static const char *const names[] = {"lock", "workload", "thread count", "regime"};
	struct strings varying = {0};

	for (enum dimension dimension = 0; dimension < DIMENSION_COUNT; dimension++)
		if (comparison->varies[dimension])
			strings_add(&varying, "%s", names[dimension]);
	if (varying.count > 0)
		strings_add(sentences, "The answer differs by %s.", strings_in_prose(&varying));
	strings_free(&varying);
}

static void
add_remedies(struct strings *sentences, const struct comparison *comparison)
{
	bool told[REASON_COUNT] = {[NO_REASON] = true};
	double budget_s = NAN;
	size_t hopeless = 0;

	each_change (change, comparison) {
		if (change->verdict == INCONCLUSIVE && !change->is_secondary &&
		    !told[change->reason]) {
			strings_add(sentences, "Inconclusive: %s.", change_reason(change));
			told[change->reason] = true;
		}
		if (change->budget_s > HOPELESS_BUDGET_S)
			hopeless++;
		else
			budget_s = fmax(budget_s, change->budget_s);
	}
	if (!isnan(budget_s))
		strings_add(sentences, "About --budget %.0f%s would decide %s inconclusive rows.",
		    ceil(budget_s < 120 ? budget_s : budget_s / 60), budget_s < 120 ? "s" : "min",
		    hopeless > 0 ? "some of the" : "the");
	if (hopeless > 0)
		strings_add(sentences,
		    "%zu row%s would take hours to decide; a larger --threshold would do it "
		    "sooner.",
		    hopeless, plural(hopeless));
}

void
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

enum {
	NAME,
	LABEL,
	UNIT,
	VALUE_BEFORE,
	VALUE_AFTER,
	TIME,
	CHANGE,
	LOW,
	HIGH,
	INTERVAL,
	VERDICT,
	CPUS_SHOWN,
	DISTURBANCE_SHOWN,
	CELL,
	MEASURE = CELL + CELL_COLUMN_COUNT,
	REGIME,
	SOURCE,
	BETTER,
	REASON,
	BUDGET,
	COLD_BEFORE,
	COLD_AFTER,
	DRAWBACK,
	WRITES_CHANGE,
	READS_CHANGE,
	LOST_SHARE,
	DISTURBED,
	CPUS_USED,
	CPUS_USED_BEFORE,
	COLUMN_COUNT,
};

/* A longer label gets a line of its own. */
enum { WIDEST_LABEL = 16 };

static struct phrase
show_signed(double percent, const char *unit)
{
	struct phrase phrase;

	if (fabs(percent) >= 1e6)
		snprintf(phrase.chars, sizeof(phrase.chars), "%+.0e%s", percent, unit);
	else
		snprintf(phrase.chars, sizeof(phrase.chars), "%+.*f%s", fabs(percent) < 999.95,
		    percent, unit);
	return phrase;
}

static struct phrase
show_change(double percent)
{
	return show_signed(percent, "%");
}

static const struct column COLUMNS[COLUMN_COUNT] = {
    [NAME] = {"name", NULL, NULL},
    [LABEL] = {NULL, "", NULL},
    [UNIT] = {"unit", NULL, NULL},
    [VALUE_BEFORE] = {"before", "before", format_si},
    [VALUE_AFTER] = {"after", "after", format_si},
    [TIME] = {NULL, "time", format_si},
    [CHANGE] = {"change_pct", "change", show_change},
    [LOW] = {"ci_low_pct", NULL, show_change},
    [HIGH] = {"ci_high_pct", NULL, show_change},
    [INTERVAL] = {NULL, "interval", show_change},
    [VERDICT] = {"verdict", "verdict", NULL},
    [CPUS_SHOWN] = {NULL, "CPUs", format_one_decimal},
    [DISTURBANCE_SHOWN] = {NULL, "lost", NULL},
    [MEASURE] = {"measure", NULL, NULL},
    [REGIME] = {"regime", NULL, NULL},
    [SOURCE] = {"source", NULL, NULL},
    [BETTER] = {"better", NULL, NULL},
    [REASON] = {"reason", NULL, NULL},
    [BUDGET] = {"budget_s", NULL, format_count},
    [COLD_BEFORE] = {"cold_before", NULL, format_si},
    [COLD_AFTER] = {"cold_after", NULL, format_si},
    [DRAWBACK] = {"drawback", NULL, NULL},
    [WRITES_CHANGE] = {"writes_change_pct", "writes", show_change},
    [READS_CHANGE] = {"reads_change_pct", "reads", show_change},
    [LOST_SHARE] = {"lost_share", NULL, format_share},
    [DISTURBED] = {"disturbed", NULL, format_count},
    [CPUS_USED] = {"cpus_used", NULL, format_one_decimal},
    [CPUS_USED_BEFORE] = {"cpus_used_before", NULL, format_one_decimal},
};

static const char *
cpus_in_words(double cpus)
{
	return isnan(cpus) ? "?" : string_kept("%.*f", cpus < 9.95, cpus);
}

/* People see "2.0->1.1", or one figure where each lock has a row of its own. */
static void
fill_cpus_used(
    struct value *values, const struct comparison *comparison, const struct change *change)
{
	const double before = change->cpus_used[BEFORE], after = change->cpus_used[AFTER];

	values[CPUS_USED].number = after;
	values[CPUS_USED_BEFORE].number = before;
	if (change->is_secondary)
		values[CPUS_SHOWN].text = "";
	else if (comparison->kind == OF_TIMES && !comparison->of_commands)
		values[CPUS_SHOWN].number = after;
	else if (!isnan(before) || !isnan(after))
		values[CPUS_SHOWN].text =
		    string_kept("%s->%s", cpus_in_words(before), cpus_in_words(after));
}

static void
add_row(struct table *table, const struct comparison *comparison, const struct change *change,
    enum format format)
{
	const char *const label = change_label(comparison, change);
	const bool label_fits = format != FORMAT_TEXT || string_width(label) <= WIDEST_LABEL;

	table_add_heading(table, label_fits ? NULL : label);
	struct value *const values = table_add_row(table);

	values[NAME].text = change_name(change);
	values[LABEL].text = label_fits ? label : NULL;
	values[UNIT].text = change->unit;
	for (int side = BEFORE; side <= AFTER; side++) {
		const struct value value = {change->falls_behind[side] ?
			CANT_KEEP_UP :
			change_value(change, change->values[side]),
		    change->values[side]};

		if (comparison->kind != OF_TIMES || comparison->of_commands ||
		    !format_is_for_people(format))
			values[VALUE_BEFORE + side] = value;
		else if (side == AFTER)
			values[TIME] = value;
		values[COLD_BEFORE + side].number = change->cold[side];
	}
	values[CHANGE].number = change->percent;
	values[LOW].number = change->interval_pct.low;
	values[HIGH].number = change->interval_pct.high;
	if (isfinite(change->interval_pct.high))
		values[INTERVAL].text =
		    string_kept("%s..%s", show_signed(change->interval_pct.low, "").chars,
			show_change(change->interval_pct.high).chars);
	values[VERDICT].text = VERDICT_NAMES[change->verdict];
	values[DRAWBACK].text = drawback_label(change->drawback);
	if (values[DRAWBACK].text != NULL && format_is_for_people(format))
		values[VERDICT].text = string_kept("%s*", values[VERDICT].text);
	if (change->slice != NULL)
		fill_cell(values + CELL, change_subject(change), change->slice->scenario,
		    change->slice->group->threads);
	else if (change->clock != NO_CLOCK)
		values[CELL + CELL_LOCK].text = change_subject(change);
	/* With --reads, both sides change as the whole does. */
	for (enum thread_role role = FIRST_ROLE; role < ROLE_COUNT; role++)
		if (change->rows[BEFORE] != NULL && change->rows[AFTER] != NULL &&
		    scenario_has_readers(change->rows[AFTER]->scenario) &&
		    change->rows[AFTER]->cell->role_threads[role] > 0 &&
		    change->rows[BEFORE]->role_rates[role] > 0)
			values[WRITES_CHANGE + role].number = 100 *
			    (change->rows[AFTER]->role_rates[role] /
				    change->rows[BEFORE]->role_rates[role] -
				1);
	const struct row *const stalled = change_most_disturbed_row(change);

	if (stalled != NULL) {
		values[LOST_SHARE].number = stalled->lost_share;
		values[DISTURBED].number = stalled->is_disturbed;
		values[DISTURBANCE_SHOWN].text = disturbance_mark(stalled);
	}
	fill_cpus_used(values, comparison, change);
	values[MEASURE].text = CLOCK_NAMES[change->clock];
	values[REGIME].text = regime_name(change->regime_ns);
	values[SOURCE].text = SOURCE_NAMES[comparison->source];
	values[BETTER].text = change->lower_is_better ? "lower" : "higher";
	values[REASON].text = change_reason(change);
	values[BUDGET].number = ceil(change->budget_s);
}

struct table
verdict_table(const struct comparison *comparison, enum format format)
{
	struct table table = table_of_cells(COLUMNS, COLUMN_COUNT, CELL, false);
	const char *last_section = "";

	table.text_width = MAIL_WIDTH;
	table.newest_count = COLUMN_COUNT - LOST_SHARE;
	if (comparison->count > 0 && comparison->changes->clock == OWN_METRIC)
		table.columns[TIME].heading = "mean";
	add_comparison_preamble(&table.before, comparison);
	each_change (change, comparison) {
		const char *const section = change_section(comparison, change);

		if (section != NULL && !string_equal(section, last_section)) {
			table_add_heading(&table, section);
			last_section = section;
		}
		add_row(&table, comparison, change, format);
		if (comparison->kind == OF_PAIRS &&
		    (change + 1 == comparison->changes + comparison->count ||
			change[1].slice != change->slice))
			table_add_remark(&table, slice_remark(change->slice));
	}
	if (table_shows_column(&table, DISTURBANCE_SHOWN))
		table_add_remark(&table, DISTURBANCE_LEGEND);
	add_conclusions(&table.after, comparison);
	add_caveats(&table.after, comparison);
	return table;
}
