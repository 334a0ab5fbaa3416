/* The main table of `run` and `simulate`. */
#include <math.h>

#include "analysis/explanation.h"
#include "report/report.h"

static const char TAIL_LEGEND[] =
    "With --rate, locks are ranked by their p99 wait in a typical round. A wait counts from when "
    "the operation was due. The lock \"none\" shows the wait that remains without any lock.";

const struct row BLANK_ROW = {.cell = &(const struct cell){.side = NO_SIDE},
    .slice = &(const struct slice){.regime_ns = NAN},
    .scenario = &(const struct scenario){.workload = ""},
    .lock = ""};

/* What decides the columns, and is the same for all rows. */
struct columns {
	const struct run_record *run;
	bool with_stats, with_tail;
	const char *role_headings[ROLE_COUNT];
};

const char *
disturbance_mark(const struct row *row)
{
	if (!row->is_disturbed)
		return NULL;
	return isnan(row->lost_share) ? "!" :
					string_kept("! %s", format_share(row->lost_share).chars);
}

void
explain_disturbance_marks(struct table *table)
{
	for (size_t i = 0; i < table->column_count; i++)
		if (table_shows_column(table, i) && string_equal(table->columns[i].heading, "lost"))
			table_add_remark(table,
			    "! marks a disturbed row. The time lost is added over all its "
			    "threads.");
}

static const char *
status_of(const struct row *row)
{
	if (row->cell->failure != NULL)
		return "failed";
	return row->sample_count > 0 ? "ok" : "missing";
}

static const char *
drawback_of(const struct row *row)
{
	if (row->starves_threads)
		return "starves threads";
	if (drawback_exists(row->drawback))
		return drawback_label(row->drawback);
	return row_competes(row) && row_collapsed_from(row) != NULL ? "collapses" : NULL;
}

/* In an open loop, the interval of the p99 replaces that of ops/s. */
static const char *
interval_in_words(const struct row *row)
{
	const struct interval interval =
	    row->is_open_loop ? row->tail.interval : row->shown_interval;
	struct phrase (*const show)(double) = row->is_open_loop ? format_duration : format_si;

	if (!isfinite(interval.high))
		return NULL;
	return string_kept("%s-%s", show(interval.low).chars, show(interval.high).chars);
}

static double
handoff_share(const struct row *row)
{
	const double writes = row->ops - row_reads(row), handoffs = row->sums[SUM_OWNER_CHANGES];

	if (writes == 0)
		return NAN;
	/* The two counts are read an instant apart, so their ratio can slightly exceed 1. */
	return handoffs > writes ? 1 : handoffs / writes;
}

static void
put_ranking(struct table *table, const struct row *row, const struct columns *columns)
{
	static const char *const standings[] = {
	    [BEST] = "best", [TIED] = "tie", [UNCLEAR] = "unclear"};

	put_number(table, "ops_per_sec", "ops/s", format_si, row->rate)->text =
	    row->sample_count == 0 ? status_of(row) : NULL;
	put_data(table, "ci_low", row->interval.low);
	put_data(table, "ci_high", row->interval.high);
	put_number(table, NULL, "typical p99", format_duration, row->tail.p99_ns)->text =
	    row->tail.falls_behind ? CANT_KEEP_UP : NULL;
	put_number(table, NULL, has_bands(columns->run) ? "band" : "95% interval", format_si, NAN)
	    ->text = interval_in_words(row);
	put_number(table, "ratio_to_best", "ratio", format_two_decimals, row->ratio_to_best);
	put_text(table, "standing", "", standings[row->standing]);
	put_text(table, NULL, "lost", disturbance_mark(row));
}

static void
put_stats(struct table *table, const struct row *row)
{
	const struct description *const rates = &row->description;

	put_number(table, NULL, "rounds", format_count, (double)row->round_count);
	put_number(table, "samples", "samples", format_count, (double)row->sample_count);
	put_number(table, "min", "min", format_si, rates->min);
	put_number(table, "max", "max", format_si, rates->max);
	put_number(table, "mean", "mean", format_si, rates->mean);
	put_number(table, "median", "median", format_si, rates->median);
	put_number(table, "stddev", "stddev", format_si, rates->stddev);
	put_number(table, "iqr", "IQR", format_si, rates->iqr);
	put_number(table, "outliers", "outliers", format_count,
	    row->sample_count > 0 ? (double)rates->outliers : NAN);
	put_number(
	    table, "real_s", "real s", format_two_decimals, row->sums[SUM_REAL_NS] / NS_PER_S);
	put_number(
	    table, "user_s", "user s", format_two_decimals, row->sums[SUM_USER_NS] / NS_PER_S);
	put_number(table, "system_s", "system s", format_two_decimals,
	    row->sums[SUM_SYSTEM_NS] / NS_PER_S);
}

static void
put_reads(struct table *table, const struct row *row)
{
	const bool names_roles = scenario_names_roles(row->scenario);
	const bool has_readers = scenario_has_readers(row->scenario);
	const double reads = names_roles ? NAN : row->role_rates[READING];
	const double writes = names_roles ? NAN : row->role_rates[WRITING];
	const double retries = row->sums[SUM_RETRIES];

	put_data(table, "reads_per_sec", reads);
	put_data(table, "writes_per_sec", writes);
	put_number(table, NULL, "reads/s", format_si, has_readers ? reads : NAN);
	put_number(table, NULL, "writes/s", format_si, has_readers ? writes : NAN);
	put_number(table, "retries_per_read", "retries", format_si,
	    row_reads(row) + retries > 0 ? retries / fmax(row_reads(row), 1) : NAN);
}

static void
put_tail(struct table *table, const struct row *row)
{
	const struct latency waits = row_all_waits(row);

	put_data(table, "keeps_up", row->detail_count > 0 ? (double)!row->tail.falls_behind : NAN);
	put_data(table, "typical_p99_ns", row->tail.p99_ns);
	put_data(table, "typical_p99_low_ns", row->tail.interval.low);
	put_data(table, "typical_p99_high_ns", row->tail.interval.high);
	put_data(table, "p50_ns", latency_percentile_ns(&waits, 0.5));
	put_data(table, "p99_ns", latency_percentile_ns(&waits, 0.99));
	put_data(table, "p999_ns", latency_percentile_ns(&waits, 0.999));
}

/* A figure is put twice where people see it in another place than programs do. */
static void
add_row(struct table *table, const struct row *row, const struct columns *columns)
{
	static const char *const role_keys[] = {"first_role_per_sec", "second_role_per_sec"};
	const char *const drawback = drawback_of(row);

	table_begin_row(table);
	put_cell(table, row->lock, row->scenario, row->threads, true);
	put_text(table, "regime", NULL, regime_name(row->slice->regime_ns));
	put_text(table, "source", NULL, SOURCE_NAMES[columns->run->source]);
	put_text(table, "status", NULL, status_of(row));
	put_data(table, "rounds", (double)row->round_count);
	put_ranking(table, row, columns);
	put_text(table, NULL, "drawback", drawback);
	/* In an open loop the schedules set these two, so people don't see them. */
	put_number(table, "fairness", columns->with_tail ? NULL : "fairness", format_two_decimals,
	    moments_mean(&row->fairness));
	put_number(table, "handoffs", columns->with_tail ? NULL : "handoffs", format_share,
	    handoff_share(row));
	put_number(table, NULL, "CPUs", format_one_decimal, row->cpus_used);
	put_number(table, "lock_transfers", "lock*", format_one_decimal,
	    moments_mean(&row->lock_transfers));
	put_number(table, "data_transfers", "data*", format_one_decimal,
	    moments_mean(&row->data_transfers));
	put_data(table, "probe_ns", round(moments_mean(&row->probe_ns)));
	put_data(table, "oversubscribed", row->is_oversubscribed);
	put_text(table, "failure", NULL, row->cell->failure);
	put_text(table, "label", NULL, columns->run->label);
	if (columns->with_stats)
		put_stats(table, row);
	put_text(table, "drawback", NULL, drawback);
	put_reads(table, row);
	put_data(table, "band_low", row->band.low);
	put_data(table, "band_high", row->band.high);
	put_later_settings(table, row->scenario);
	put_data(table, "lost_share", row->lost_share);
	put_data(table, "disturbed", row->is_disturbed);
	put_data(table, "cpus_used", row->cpus_used);
	put_number(table, "stall_achieved_ns", "stall", format_duration,
	    round(row->sums[SUM_STALLED_NS] / row->sums[SUM_STALLS]));
	for (enum thread_role role = FIRST_ROLE; role < ROLE_COUNT; role++)
		put_number(table, role_keys[role], columns->role_headings[role], format_si,
		    scenario_names_roles(row->scenario) ? row->role_rates[role] : NAN);
	if (columns->with_tail)
		put_tail(table, row);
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

	return slice->row_count > 1 &&
	    slice->row_count * summary->slice_count > MOST_UNGROUPED_ROWS * summary->curve_count;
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
	const struct columns columns = {summary->run, with_stats, summary_is_open_loop(summary),
	    {role_heading(summary, FIRST_ROLE), role_heading(summary, SECOND_ROLE)}};
	struct table table = {0};

	add_row(&table, &BLANK_ROW, &columns);
	table_keep_only_columns(&table);
	add_preamble(&table, summary);
	each_slice (slice, summary) {
		if (slice == summary->slices || !shares_heading(slice - 1, slice))
			table_add_heading(&table, slice_heading(summary, slice, NULL));
		each_row (row, slice)
			add_row(&table, row, &columns);
		if (needs_groups(summary, slice))
			table.lines[table.line_count - slice->row_count].starts_group = true;
		table_add_remark(&table, slice_remark(slice));
	}
	explain_disturbance_marks(&table);
	if (columns.with_tail)
		strings_add(&table.after, "%s", TAIL_LEGEND);
	add_failures(&table.after, summary->results);
	add_winners(&table.after, summary);
	add_model_limits(&table.after, summary);
	return table;
}
