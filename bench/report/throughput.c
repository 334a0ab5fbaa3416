/* The main table of `run` and `simulate`, and the sentences under it on which lock won. */
#include <math.h>

#include "analysis/explanation.h"
#include "analysis/winners.h"
#include "report/report.h"
#include "report/tail.h"

/* A column ending in _SHOWN is for people, where they get another form or place than CSV has. */
enum {
	REGIME = CELL_COLUMN_COUNT,
	SOURCE,
	STATUS,
	ROUNDS,
	RATE,
	LOW,
	HIGH,
	TYPICAL_P99_SHOWN,
	INTERVAL,
	RATIO,
	STANDING,
	DISTURBANCE_SHOWN,
	DRAWBACK_SHOWN,
	FAIRNESS,
	OWNER_CHANGES,
	CPUS_SHOWN,
	LOCK_TRANSFERS,
	DATA_TRANSFERS,
	PROBE,
	OVERSUBSCRIBED,
	FAILURE,
	LABEL,
	/* Only with --stats: */
	ROUNDS_SHOWN,
	SAMPLES,
	MINIMUM,
	MAXIMUM,
	MEAN,
	MEDIAN,
	STDDEV,
	IQR,
	OUTLIERS,
	REAL,
	USER,
	SYSTEM,
	/* New columns go last, since scripts may pick columns by position. */
	DRAWBACK,
	READS,
	WRITES,
	READS_SHOWN,
	WRITES_SHOWN,
	RETRIES,
	BAND_LOW,
	BAND_HIGH,
	LOST_SHARE,
	DISTURBED,
	CPUS_USED,
	STALL_ACHIEVED,
	FIRST_ROLE_RATE,
	SECOND_ROLE_RATE,
	/* Only with --rate: */
	KEEPS_UP,
	TYPICAL_P99,
	TYPICAL_P99_LOW,
	TYPICAL_P99_HIGH,
	P50,
	P99,
	P999,
	COLUMN_COUNT,
};

static const struct column COLUMNS[COLUMN_COUNT] = {
    [REGIME] = {"regime", NULL, NULL},
    [SOURCE] = {"source", NULL, NULL},
    [STATUS] = {"status", NULL, NULL},
    [ROUNDS] = {"rounds", NULL, format_count},
    [RATE] = {"ops_per_sec", "ops/s", format_si},
    [LOW] = {"ci_low", NULL, format_si},
    [HIGH] = {"ci_high", NULL, format_si},
    [INTERVAL] = {NULL, "95% interval", format_si},
    [RATIO] = {"ratio_to_best", "ratio", format_two_decimals},
    [STANDING] = {"standing", "", NULL},
    [DISTURBANCE_SHOWN] = {NULL, "lost", NULL},
    [DRAWBACK_SHOWN] = {NULL, "but", NULL},
    [FAIRNESS] = {"fairness", "fairness", format_two_decimals},
    [OWNER_CHANGES] = {"handoffs", "handoffs", format_share},
    [CPUS_SHOWN] = {NULL, "CPUs", format_one_decimal},
    [LOCK_TRANSFERS] = {"lock_transfers", "lock*", format_one_decimal},
    [DATA_TRANSFERS] = {"data_transfers", "data*", format_one_decimal},
    [PROBE] = {"probe_ns", NULL, format_count},
    [OVERSUBSCRIBED] = {"oversubscribed", NULL, format_count},
    [FAILURE] = {"failure", NULL, NULL},
    [LABEL] = {"label", NULL, NULL},
    [ROUNDS_SHOWN] = {NULL, "rounds", format_count},
    [SAMPLES] = {"samples", "samples", format_count},
    [MINIMUM] = {"min", "min", format_si},
    [MAXIMUM] = {"max", "max", format_si},
    [MEAN] = {"mean", "mean", format_si},
    [MEDIAN] = {"median", "median", format_si},
    [STDDEV] = {"stddev", "stddev", format_si},
    [IQR] = {"iqr", "IQR", format_si},
    [OUTLIERS] = {"outliers", "outliers", format_count},
    [REAL] = {"real_s", "real s", format_two_decimals},
    [USER] = {"user_s", "user s", format_two_decimals},
    [SYSTEM] = {"system_s", "system s", format_two_decimals},
    [DRAWBACK] = {"drawback", NULL, NULL},
    [READS] = {"reads_per_sec", NULL, format_si},
    [WRITES] = {"writes_per_sec", NULL, format_si},
    [READS_SHOWN] = {NULL, "reads/s", format_si},
    [WRITES_SHOWN] = {NULL, "writes/s", format_si},
    [RETRIES] = {"retries_per_read", "retries", format_si},
    [BAND_LOW] = {"band_low", NULL, format_si},
    [BAND_HIGH] = {"band_high", NULL, format_si},
    [LOST_SHARE] = {"lost_share", NULL, format_share},
    [FIRST_ROLE_RATE] = {"first_role_per_sec", NULL, format_si},
    [SECOND_ROLE_RATE] = {"second_role_per_sec", NULL, format_si},
    [DISTURBED] = {"disturbed", NULL, format_count},
    [CPUS_USED] = {"cpus_used", NULL, format_one_decimal},
    [STALL_ACHIEVED] = {"stall_achieved_ns", "stall", format_duration},
    [KEEPS_UP] = {"keeps_up", NULL, format_count},
    [TYPICAL_P99_SHOWN] = {NULL, "typical p99", format_duration},
    [TYPICAL_P99] = {"typical_p99_ns", NULL, format_duration},
    [TYPICAL_P99_LOW] = {"typical_p99_low_ns", NULL, format_duration},
    [TYPICAL_P99_HIGH] = {"typical_p99_high_ns", NULL, format_duration},
    [P50] = {"p50_ns", NULL, format_duration},
    [P99] = {"p99_ns", NULL, format_duration},
    [P999] = {"p999_ns", NULL, format_duration},
};

static const char *const STANDING_NAMES[] = {
    [BEST] = "best", [TIED] = "tie", [UNCLEAR] = "unclear"};

const char DISTURBANCE_LEGEND[] =
    "! marks a row whose threads were disturbed, with the share of time lost.";

const char *
disturbance_mark(const struct row *row)
{
	if (!row->is_disturbed)
		return NULL;
	return isnan(row->lost_share) ? "!" :
					string_kept("! %s", format_share(row->lost_share).chars);
}

bool
stalls_hide_winner_at(const struct summary *summary, const struct row *wanted)
{
	each_slice (slice, summary)
		each_row (row, slice)
			if (row == wanted)
				return slice->stalls_hide_winner;
	return false;
}

static void
fill_figures(struct value *values, const struct row *row)
{
	const double writes = row->ops - row_reads(row);
	const struct interval shown = row->shown_interval;

	values[ROUNDS].number = (double)row->round_count;
	values[RATE].number = row->rate;
	values[LOW].number = row->interval.low;
	values[HIGH].number = row->interval.high;
	values[BAND_LOW].number = row->band.low;
	values[BAND_HIGH].number = row->band.high;
	if (isfinite(shown.high))
		values[INTERVAL].text =
		    string_kept("%s-%s", format_si(shown.low).chars, format_si(shown.high).chars);
	values[RATIO].number = row->ratio_to_best;
	values[STANDING].text = STANDING_NAMES[row->standing];
	values[CPUS_USED].number = row->cpus_used;
	values[CPUS_SHOWN].number = row->cpus_used;
	values[FAIRNESS].number = moments_mean(&row->fairness);
	/* The two counts are read an instant apart, so their ratio can slightly exceed 1. */
	values[OWNER_CHANGES].number = row_reads(row) == row->ops ? NAN :
	    row->sums[SUM_OWNER_CHANGES] > writes                 ? 1 :
						    row->sums[SUM_OWNER_CHANGES] / writes;
	if (scenario_names_roles(row->scenario)) {
		values[FIRST_ROLE_RATE].number = row->role_rates[FIRST_ROLE];
		values[SECOND_ROLE_RATE].number = row->role_rates[SECOND_ROLE];
	} else {
		values[READS].number = row->role_rates[READING];
		values[WRITES].number = row->role_rates[WRITING];
	}
	values[RETRIES].number = row_reads(row) + row->sums[SUM_RETRIES] > 0 ?
	    row->sums[SUM_RETRIES] / fmax(row_reads(row), 1) :
	    NAN;
	values[LOCK_TRANSFERS].number = moments_mean(&row->lock_transfers);
	values[DATA_TRANSFERS].number = moments_mean(&row->data_transfers);
	values[PROBE].number = round(moments_mean(&row->probe_ns));
	values[STALL_ACHIEVED].number = round(row->sums[SUM_STALLED_NS] / row->sums[SUM_STALLS]);
	values[LOST_SHARE].number = row->lost_share;
	values[DISTURBED].number = row->is_disturbed;
	values[DISTURBANCE_SHOWN].text = disturbance_mark(row);
}

/* For people, the interval of the p99 replaces that of ops/s. */
static void
fill_tail(struct value *values, const struct row *row)
{
	const struct tail *const tail = &row->tail;
	const struct latency waits = row_all_waits(row);

	values[KEEPS_UP].number = row->detail_count > 0 ? (double)!tail->falls_behind : NAN;
	values[TYPICAL_P99].number = tail->p99_ns;
	values[TYPICAL_P99_LOW].number = tail->interval.low;
	values[TYPICAL_P99_HIGH].number = tail->interval.high;
	values[TYPICAL_P99_SHOWN] =
	    (struct value){tail->falls_behind ? CANT_KEEP_UP : NULL, tail->p99_ns};
	values[INTERVAL].text = !isfinite(tail->interval.high) ?
	    NULL :
	    string_kept("%s-%s", format_duration(tail->interval.low).chars,
		format_duration(tail->interval.high).chars);
	values[P50].number = latency_percentile_ns(&waits, 0.5);
	values[P99].number = latency_percentile_ns(&waits, 0.99);
	values[P999].number = latency_percentile_ns(&waits, 0.999);
}

static void
fill_stats(struct value *values, const struct row *row)
{
	values[ROUNDS_SHOWN].number = (double)row->round_count;
	values[SAMPLES].number = (double)row->sample_count;
	values[MINIMUM].number = row->description.min;
	values[MAXIMUM].number = row->description.max;
	values[MEAN].number = row->description.mean;
	values[MEDIAN].number = row->description.median;
	values[STDDEV].number = row->description.stddev;
	values[IQR].number = row->description.iqr;
	values[OUTLIERS].number = row->sample_count > 0 ? (double)row->description.outliers : NAN;
	values[REAL].number = row->sums[SUM_REAL_NS] / NS_PER_S;
	values[USER].number = row->sums[SUM_USER_NS] / NS_PER_S;
	values[SYSTEM].number = row->sums[SUM_SYSTEM_NS] / NS_PER_S;
}

static void
add_row(struct table *table, const struct summary *summary, const struct slice *slice,
    const struct row *row)
{
	struct value *const values = table_add_row(table);
	const char *const failure = row->cell->failure;
	const char *const status = failure != NULL ? "failed" :
	    row->sample_count == 0                 ? "missing" :
						     "ok";

	fill_cell(values, row->lock, slice->scenario, slice->group->threads);
	values[REGIME].text = regime_name(slice->regime_ns);
	values[SOURCE].text = SOURCE_NAMES[summary->run->source];
	values[STATUS].text = status;
	values[OVERSUBSCRIBED].number = slice->group->oversubscribed;
	values[FAILURE].text = failure;
	values[LABEL].text = summary->run->label;
	if (row->sample_count == 0)
		values[RATE].text = status;
	fill_figures(values, row);
	values[DRAWBACK].text =
	    row->starves_threads ? "starves threads" : drawback_label(row->drawback);
	if (values[DRAWBACK].text == NULL && row_collapsed_from(summary, slice, row) != NULL)
		values[DRAWBACK].text = "collapses";
	values[DRAWBACK_SHOWN].text = values[DRAWBACK].text;
	if (row->is_open_loop)
		fill_tail(values, row);
	fill_stats(values, row);
	if (scenario_has_readers(slice->scenario)) {
		values[READS_SHOWN].number = values[READS].number;
		values[WRITES_SHOWN].number = values[WRITES].number;
	}
}

static bool
shares_heading(const struct slice *a, const struct slice *b)
{
	return a->scenario == b->scenario && isnan(a->regime_ns) && isnan(b->regime_ns) &&
	    a->group->oversubscribed == b->group->oversubscribed;
}

/* Whether a scenario has so many rows that a gap should separate its thread counts. */
static bool
needs_groups(const struct summary *summary, const struct slice *slice)
{
	enum { MOST_UNGROUPED_ROWS = 12 };

	const size_t scenarios = summary->run->condition_count > 0 ?
	    summary->run->scenario_count :
	    summary->results->scenario_count;

	return slice->row_count > 1 &&
	    slice->row_count * summary->slice_count > MOST_UNGROUPED_ROWS * scenarios;
}

/* People get a role's rate only if one heading, such as "visitor/s", suits the whole table. */
static const char *
role_heading(const struct summary *summary, enum thread_role role)
{
	const char *name = NULL;

	each_slice (slice, summary) {
		if (!scenario_names_roles(slice->scenario))
			continue;
		if (name != NULL && !string_equal(name, slice->scenario->roles[role]))
			return NULL;
		name = slice->scenario->roles[role];
	}
	return name != NULL ? string_kept("%s/s", name) : NULL;
}

struct table
throughput_table(const struct summary *summary, bool with_stats)
{
	struct table table = table_of_cells(COLUMNS, COLUMN_COUNT, 0, true);

	table.newest_count = COLUMN_COUNT - LOST_SHARE;
	for (size_t i = ROUNDS_SHOWN; !with_stats && i <= SYSTEM; i++)
		table.columns[i] = (struct column){0};
	for (size_t i = KEEPS_UP; !summary_is_open_loop(summary) && i <= P999; i++)
		table.columns[i] = (struct column){0};
	/* In an open loop, the schedules set these two. */
	if (summary_is_open_loop(summary)) {
		table.columns[FAIRNESS].heading = NULL;
		table.columns[OWNER_CHANGES].heading = NULL;
	}
	for (enum thread_role role = FIRST_ROLE; role < ROLE_COUNT; role++)
		table.columns[FIRST_ROLE_RATE + role].heading = role_heading(summary, role);
	if (has_bands(summary->run))
		table.columns[INTERVAL].heading = "band";
	add_preamble(&table.before, summary);
	each_slice (slice, summary) {
		if (slice == summary->slices || !shares_heading(slice - 1, slice))
			table_add_heading(&table, slice_heading(summary, slice, NULL));
		each_row (row, slice)
			add_row(&table, summary, slice, row);
		if (needs_groups(summary, slice))
			table.lines[table.line_count - slice->row_count].starts_group = true;
		table_add_remark(&table, slice_remark(slice));
	}
	if (table_shows_column(&table, DISTURBANCE_SHOWN))
		table_add_remark(&table, DISTURBANCE_LEGEND);
	if (summary_is_open_loop(summary))
		strings_add(&table.after, "%s", TAIL_LEGEND);
	add_failures(&table.after, summary->results);
	add_winners(&table.after, summary);
	add_model_limits(&table.after, summary);
	return table;
}

/* The sentences under the table. */

enum { MOST_RATIOS = 8, MOST_DRAWBACKS = 2 };

const char *
drawback_label(struct drawback drawback)
{
	if (drawback.starved_role != NULL)
		return string_kept("starves %ss", drawback.starved_role);
	if (drawback.faster_in_role != NULL)
		return string_kept("slows %ss",
		    scenario_role_name(drawback.faster_in_role->scenario, drawback.slowed_role));
	/* Shortened, to keep the table narrow. */
	if (drawback.fairer != NULL && drawback.shorter_wait != NULL && drawback.less_cpu != NULL)
		return "unfair, waits, CPU";
	struct text label = {0};

	if (drawback.fairer != NULL)
		text_add(&label, "unfair");
	if (drawback.shorter_wait != NULL)
		text_add_item(&label, ", ", "long waits");
	if (drawback.less_cpu != NULL)
		text_add_item(&label, ", ", "more CPU");
	return keep(label.chars);
}

const char *
drawback_in_words(const struct row *winner, struct drawback drawback, const char *rival)
{
	struct text words = {0};

	if (row_starved_role(winner) != ROLE_COUNT)
		text_add(&words, "%s", starvation_in_words(winner));
	else if (drawback.faster_in_role != NULL)
		text_add(&words, "a %s gets %s operations a second, against %s for %s",
		    scenario_role_name(winner->scenario, drawback.slowed_role),
		    format_si(winner->thread_rates[drawback.slowed_role]).chars,
		    format_si(drawback.faster_in_role->thread_rates[drawback.slowed_role]).chars,
		    string_or(rival, drawback.faster_in_role->lock));
	if (drawback.fairer != NULL)
		text_add_item(&words, ", and ", "its fairness is %.2f, against %.2f for %s",
		    moments_mean(&winner->fairness), moments_mean(&drawback.fairer->fairness),
		    string_or(rival, drawback.fairer->lock));
	if (drawback.shorter_wait != NULL)
		text_add_item(&words, ", and ",
		    "its longest wait in a sample is typically %s, against %s for %s",
		    format_duration(winner->longest_wait_ns).chars,
		    format_duration(drawback.shorter_wait->longest_wait_ns).chars,
		    string_or(rival, drawback.shorter_wait->lock));
	if (drawback.less_cpu != NULL)
		text_add_item(&words, ", and ",
		    "it uses %s of CPU time for each operation, against %s for %s",
		    format_duration(winner->cpu_ns_per_op).chars,
		    format_duration(drawback.less_cpu->cpu_ns_per_op).chars,
		    string_or(rival, drawback.less_cpu->lock));
	return text_keep(&words);
}

/* Says that a lock is ahead only if no other lock's band overlaps its band. */
static void
add_simulated_outcome(struct text *sentence, const struct slice *slice)
{
	const struct row *const leader = rows_leader(slice->rows, slice->row_count);
	struct strings overlapping = {0};

	each_row (row, slice)
		if (row_competes(row) && (row == leader || !row_band_is_above(leader, row)))
			strings_add(&overlapping, "%s", row->lock);
	if (overlapping.count > 1)
		text_add(
		    sentence, ". The model can't tell %s apart", variants_in_brief(&overlapping));
	else if (rows_competing_count(slice->rows, slice->row_count) > 1)
		text_add(sentence, ". The model puts %s ahead%s", leader->lock,
		    leader->starves_threads ? ", but that lock starves threads" : "");
	strings_free(&overlapping);
}

/* How many rows are faster than this one. The first row is the baseline, and doesn't count. */
static size_t
faster_row_count(const struct slice *slice, const struct row *row)
{
	size_t count = 0;

	each_row (other, slice)
		count += other != slice->rows &&
		    (other->rate > row->rate || (other->rate == row->rate && other < row));
	return count;
}

static const char *
starvation_mark(const struct row *row)
{
	return row->starves_threads ? " (which starves threads)" : "";
}

/* The model's error is too large for more than 2 digits. */
static const char *
ratio_in_brief(double ratio)
{
	if (ratio >= 9.95)
		return string_kept("%.0f", ratio);
	return string_kept(ratio >= 1 ? "%.1f" : "%.2g", ratio);
}

/* "at 64 threads, mcs is about 3.1 times as fast as ticket". Of many locks, only the fastest. */
static void
add_ratios(struct text *sentence, const struct run_record *run, const struct slice *slice)
{
	const struct row *const first = slice->rows;
	size_t left_out = 0;

	each_row (row, slice) {
		if (row == first || !(row->rate > 0 && first->rate > 0))
			continue;
		if (faster_row_count(slice, row) >= MOST_RATIOS) {
			left_out++;
			continue;
		}
		const char *const ratio = ratio_in_brief(row->rate / first->rate);

		if (sentence->length == 0)
			text_add(sentence, "at %s, %s%s is about %s times as fast as %s%s",
			    format_threads(slice->group->threads).chars, row->lock,
			    starvation_mark(row), ratio, first->lock, starvation_mark(first));
		else
			text_add(
			    sentence, ", %s%s %s times", row->lock, starvation_mark(row), ratio);
	}
	if (sentence->length > 0)
		text_add(sentence, " (simulated)");
	if (left_out > 0)
		text_add(sentence, ". The table has %zu slower lock%s", left_out, plural(left_out));
	if (sentence->length > 0 && has_bands(run))
		add_simulated_outcome(sentence, slice);
}

/* Whether the only locks that are fairer, or wait less, are variants of this same lock. */
static bool
is_among_variants(const struct row *row, const char *const *bases)
{
	const struct row *const rivals[] = {row->drawback.fairer, row->drawback.shorter_wait};
	const char *const base = bases[row->cell->lock];

	for (size_t i = 0; base != NULL && i < COUNT_OF(rivals); i++)
		if (rivals[i] != NULL &&
		    !string_equal(base, string_or(bases[rivals[i]->cell->lock], "")))
			return false;
	return base != NULL && row->drawback.less_cpu == NULL &&
	    row->drawback.faster_in_role == NULL;
}

/*
 * Describes the winners' drawbacks at the most threads at which there are any, since drawbacks grow
 * with threads. add_tuning() describes those among one lock's variants.
 */
static void
add_drawbacks(struct text *sentence, const char *const *bases, const struct slice *first,
    const struct slice *end)
{
	for (const struct slice *slice = end; slice-- > first;) {
		struct strings others = {0};
		size_t count = 0;

		each_row (row, slice) {
			if (slice->stalls_hide_winner || !drawback_exists(row->drawback) ||
			    row_starved_role(row) != ROLE_COUNT || is_among_variants(row, bases))
				continue;
			if (++count > MOST_DRAWBACKS)
				strings_add(&others, "%s", row->lock);
			else
				text_add(sentence, " At %s%s, %s is fast, but %s.",
				    format_threads(slice->group->threads).chars, regime_mark(slice),
				    row->lock, drawback_in_words(row, row->drawback, NULL));
		}
		if (others.count > 0)
			text_add(sentence, " The table shows a drawback for %s too.",
			    variants_in_brief(&others));
		strings_free(&others);
		if (count > 0)
			return;
	}
}

static void
add_scenario(struct strings *sentences, const struct summary *summary, const char *const *bases,
    const struct slice *first, const struct slice *end)
{
	struct text clauses = {0};

	if (summary->run->source == SIMULATED)
		add_ratios(&clauses, summary->run, end - 1);
	else
		text_add(&clauses, "%s", outcomes_in_words(first, end));
	add_locks_behind(&clauses, first, end);
	if (clauses.length == 0) {
		free(clauses.chars);
		return;
	}
	text_add(&clauses, ".");
	add_drawbacks(&clauses, bases, first, end);
	strings_add(sentences, "On %s: %s", scenario_title(first->scenario), text_keep(&clauses));
}

/* A winner is a lock that led or tied anywhere. */
static void
add_untried_winners(struct strings *sentences, const struct summary *summary)
{
	struct strings winners = {0};

	each_slice (slice, summary) {
		const struct row *const leader = rows_leader(slice->rows, slice->row_count);

		if (rows_competing_count(slice->rows, slice->row_count) < 2)
			continue;
		each_row (row, slice)
			if ((row == leader || row->standing == TIED) && !row->cell->may_sleep)
				strings_add_once(&winners, row->lock);
	}
	add_preemption_caveat(sentences, summary, &winners);
	strings_free(&winners);
}

void
add_winners(struct strings *sentences, const struct summary *summary)
{
	const char *const *const bases = tuned_bases(summary->results);
	bool has[UNCLEAR + 1] = {false}, has_rivals = false;

	/* If all the locks are variants of one, add_tuning() says all that is needed. */
	for (size_t i = 0; i < summary->results->locks.count; i++)
		has_rivals = has_rivals || bases[i] == NULL || !string_equal(bases[i], bases[0]);
	each_slice (slice, summary)
		each_row (row, slice)
			has[row->standing] |=
			    !slice->stalls_hide_winner && (has_rivals || row->standing == TIED);
	for (const struct slice *first = summary->slices, *end;
	     first != summary->slices + summary->slice_count; first = end) {
		end = scenario_end(summary, first);
		if (has_rivals)
			add_scenario(sentences, summary, bases, first, end);
		has[TIED] |= add_tuning(sentences, summary, bases, first, end);
		add_starved_roles(sentences, first, end);
	}
	add_collapses(sentences, summary);
	/* Crossovers and the best bet are about speed, which an open loop doesn't measure. */
	if (!summary_is_open_loop(summary))
		add_crossovers(sentences, summary);
	if (has[TIED] || has[UNCLEAR])
		strings_add(sentences, "A tie means within %.0f%% of the %s%s.",
		    100 * (1 - TIED_RATIO),
		    summary_is_open_loop(summary) ? "shortest p99" : "fastest lock",
		    has[UNCLEAR] ? ". To decide the unclear rows, use more --rounds" : "");
	if (!summary_is_open_loop(summary))
		add_all_rounder(sentences, summary);
	add_untried_winners(sentences, summary);
}
