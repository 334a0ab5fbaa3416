/* The words for one change: its names, its values, and why it may have no verdict. */
#include "report/verdicts.h"

#include <math.h>

#include "report/report.h"

const char *const VERDICT_NAMES[] = {"faster", "slower", "same", "inconclusive", "missing", NULL};
const char *const CLOCK_NAMES[] = {NULL, "metric", "real", "user", "system"};

const char *
change_subject(const struct change *change)
{
	if (change->clock != NO_CLOCK || string_equal(change->names[BEFORE], change->names[AFTER]))
		return change->names[AFTER];
	return string_kept("%s vs %s", change->names[BEFORE], change->names[AFTER]);
}

static const char *
threads_of(const struct change *change)
{
	return string_kept("%s", format_threads(change->slice->group->threads).chars);
}

const char *
change_name(const struct change *change)
{
	struct text name = {0};

	text_add(&name, "%s", change_subject(change));
	if (change->clock != NO_CLOCK)
		text_add(&name, ", %s", CLOCK_NAMES[change->clock]);
	if (change->slice != NULL)
		text_add(
		    &name, ", %s, %s", scenario_title(change->slice->scenario), threads_of(change));
	if (!isnan(change->regime_ns))
		text_add(&name, ", %s regime", regime_name(change->regime_ns));
	return text_keep(&name);
}

/* When `ab` compares two locks, each row of its table is a thread count. */
static bool
is_by_threads(const struct comparison *comparison)
{
	return comparison->kind == OF_PAIRS && !comparison->summary->run->ab->of_builds;
}

static const char *
heading_of(const struct change *change)
{
	const char *headings[2];

	for (int side = BEFORE; side <= AFTER; side++)
		headings[side] = change->measures[side]->subject[0] != '\0' ?
		    change->measures[side]->subject :
		    "(no heading)";
	return string_equal(headings[BEFORE], headings[AFTER]) ?
	    headings[AFTER] :
	    string_kept("%s vs %s", headings[BEFORE], headings[AFTER]);
}

static const char *
clock_in_words(const struct change *change)
{
	return string_kept(
	    "%s%s", CLOCK_NAMES[change->clock], change->clock == OWN_METRIC ? "" : " time");
}

const char *
change_section(const struct comparison *comparison, const struct change *change)
{
	const char *const mark = source_mark(comparison->source);
	const char *const regime = regime_name(change->regime_ns);

	switch (comparison->kind) {
	case OF_PAIRS:
		return slice_heading(comparison->summary, change->slice,
		    is_by_threads(comparison) ? NULL : threads_of(change));
	case OF_TIMES:
		return comparison->of_commands ? NULL :
						 string_kept("%s%s", clock_in_words(change), mark);
	case OF_RUNS:
		return string_kept("%s, %s%s%s", scenario_title(change->slice->scenario),
		    threads_of(change), regime != NULL ? string_kept(" - %s regime", regime) : "",
		    mark);
	default:
		return comparison->has_sections ? heading_of(change) : NULL;
	}
}

const char *
change_label(const struct comparison *comparison, const struct change *change)
{
	if (comparison->of_commands)
		return clock_in_words(change);
	if (comparison->has_sections)
		return change->measures[BEFORE]->label;
	return is_by_threads(comparison) ? threads_of(change) : change_subject(change);
}

const char *
change_reason(const struct change *change)
{
	static const char *const reasons[REASON_COUNT] = {
	    [TOO_FEW_RUNS] =
		"there are fewer than 3 runs on a side, too few to tell a change from noise",
	    [STALLED] =
		"stalled threads could explain the change; stop other programs and run again",
	    [TOO_FEW_DIGITS] =
		"the metric is too coarsely rounded; have the program print more digits",
	    [TOO_FEW_ROUNDS] = "a row has fewer than 2 rounds with operations on both sides",
	    [FALLS_BEHIND] = "a side can't keep up with the rate, so it has no p99",
	    [ALWAYS_ZERO] = "a side is zero in every run, which gives no ratio",
	    [ONLY_SIMULATED] = ("simulated figures get ratios, never verdicts, and their intervals "
				"cover only the seeds"),
	};

	if (change->reason == TOO_FEW_ROUNDS && change->clock != NO_CLOCK)
		return "there are fewer than 2 rounds";
	if (change->reason == ALWAYS_ZERO && change->clock != NO_CLOCK)
		return change->clock == OWN_METRIC ?
		    "on one side the metric is zero in every run, which gives no ratio" :
		    "a time is zero in every run, which gives no ratio";
	return reasons[change->reason];
}

/* With 4 digits, where a column's own format would give 3. */
const char *
change_value(const struct change *change, double value)
{
	static const char *const units[] = {"s", "ms", "us", "ns"};
	size_t unit = 0;

	if (isnan(value))
		return NULL;
	if (change->slice != NULL)
		return change->lower_is_better ? string_kept("%s", format_duration(value).chars) :
						 NULL;
	if (!string_equal(change->unit, "s"))
		return value < 1e4 ? string_kept("%.4g", value) : NULL;
	for (; value > 0 && value < 0.9999 && unit + 1 < COUNT_OF(units); unit++)
		value *= 1000;
	return string_kept(value < 9999 ? "%.4g%s" : "%.0f%s", value, units[unit]);
}

const char *
change_drawback(const struct change *change)
{
	if (!drawback_exists(change->drawback))
		return NULL;
	const enum side side = change->drawback_side;
	const bool won = change->verdict == (side == AFTER ? FASTER : SLOWER);

	return string_kept(won ? "%s is faster, but %s" : "%s, %s", SIDE_NAMES[side],
	    drawback_in_words(change->rows[side], change->drawback, SIDE_NAMES[!side]));
}
