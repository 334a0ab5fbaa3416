/* The table of --dry-run: what a run would measure, and how long that would take. */
#include <inttypes.h>
#include <sys/param.h>

#include "measure/plan.h"
#include "report/report.h"

/* With these limits, a plan for people fits a screen of 24 lines. */
enum { MOST_LOCKS = 8, MOST_RANGES = 16, MOST_SCENARIOS = 8 };

static const char *
cells_and_rounds(const struct plan *plan)
{
	size_t cells = 0;

	each_item (const struct series, series, plan->series, plan->series_count)
		cells += series->cell_count;
	return string_kept("%zu case%s, %" PRIu32 " round%s", cells, plural(cells), plan->rounds,
	    plural(plan->rounds));
}

const char *
plan_length(const struct plan *plan)
{
	if (plan->sweep->scorecard == NULL)
		return string_kept(
		    "%s, about %s", cells_and_rounds(plan), format_wait(plan_seconds(plan)).chars);
	return string_kept("%s, then a scorecard of %s; in all about %s", cells_and_rounds(plan),
	    cells_and_rounds(plan->sweep->scorecard),
	    format_wait(plan_seconds(plan) + plan_seconds(plan->sweep->scorecard)).chars);
}

/* "0-3 8 10", with a range for consecutive numbers, and cut short if it is long. */
static const char *
numbers_in_brief(const uint32_t *numbers, size_t count)
{
	struct text list = {0};
	size_t next = 0;

	for (size_t ranges = 0; next < count && ranges < MOST_RANGES; ranges++) {
		const size_t first = next++;

		while (next < count && numbers[next] == numbers[next - 1] + 1)
			next++;
		text_add_item(&list, " ", "%" PRIu32, numbers[first]);
		if (next - first > 1)
			text_add(&list, "-%" PRIu32, numbers[next - 1]);
	}
	if (next < count)
		text_add(&list, " and %zu more", count - next);
	return text_keep(&list);
}

static void
describe_locks(struct strings *lines, const struct sweep *sweep)
{
	struct strings locks = {0};

	each_item (const struct candidate, candidate, sweep->candidates, sweep->candidate_count)
		if (candidate->side == NO_SIDE)
			strings_add(&locks, "%s", candidate->lock);
		else
			strings_add(
			    &locks, "%s (%s)", candidate->lock, SIDE_NAMES[candidate->side]);
	strings_add(lines, "Locks: %s", list_in_brief(locks, MOST_LOCKS, " and "));
}

static void
describe_placement(struct strings *lines, const struct sweep *sweep)
{
	const uint32_t threads = sweep_most_threads(sweep),
		       used = MIN(threads, sweep->placement.count);
	uint32_t *const cpus = new_array(uint32_t, used);
	struct edge edges[MAX_EDGES];
	const size_t edge_count = placement_edges(&sweep->placement, edges);
	struct text crossed = {0};

	for (uint32_t i = 0; i < used; i++)
		cpus[i] = sweep->placement.cpus[i].number;
	strings_add(lines, "CPUs, in the order that threads take them: %s",
	    sweep->wants_pinning ? numbers_in_brief(cpus, used) : "not pinned");
	each_item (const struct edge, edge, edges, edge_count)
		if (sweep->wants_pinning && edge->threads < threads)
			text_add_item(
			    &crossed, ", ", "%s above %" PRIu32, edge->name, edge->threads);
	if (threads > sweep->cpu_count)
		text_add_item(&crossed, ", ", "oversubscribed above %" PRIu32, sweep->cpu_count);
	if (crossed.length > 0)
		strings_add(lines, "Topology boundaries, by thread count: %s", text_keep(&crossed));
	free(cpus);
}

static void
add_time(struct table *table, const char *scenario, double seconds)
{
	table_begin_row(table);
	put_text(table, NULL, "scenario", scenario);
	put_number(table, NULL, "sampling time", format_wait, seconds);
}

/* A row for each condition, and a line on what is left out. */
static void
describe_scorecard(struct table *table, const struct plan *plan)
{
	const struct sweep *const sweep = plan->sweep;
	struct strings absent = {0};
	const struct condition_record *record = sweep->conditions;

	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++) {
		const char *const name = CONDITION_NAMES[condition];
		struct strings left_out = {0};
		double seconds = 0;

		if (record == sweep->conditions + sweep->condition_count ||
		    record->condition != condition) {
			strings_add(&absent, "%s", name);
			continue;
		}
		each_item (const struct series, series, plan->series, plan->series_count)
			if (series->condition == record)
				seconds = series_round_ns(series) * plan->rounds / NS_PER_S;
		add_time(table,
		    string_kept("scorecard: %s, %s%s", name, format_threads(record->threads).chars,
			record->is_in_sweep ? ", as in the sweep" : ""),
		    seconds);
		strings_add_all(&left_out, &record->left_out);
		if (left_out.count > 0)
			strings_add(&table->after,
			    "Left out of %s, which has too many threads for them: %s.", name,
			    locks_in_brief(left_out));
		record++;
	}
	if (absent.count > 0)
		strings_add(&table->after, "On %" PRIu32 " CPU%s, the scorecard leaves out %s.",
		    sweep->cpu_count, plural(sweep->cpu_count), list_in_full(absent));
}

/* What all scenarios share, and then a row for each. The last row sums up any that don't fit. */
static struct table
table_for_people(const struct plan *plan)
{
	const struct sweep *const sweep = plan->sweep;
	const char *titles[MOST_SCENARIOS] = {NULL};
	double seconds[MOST_SCENARIOS] = {0};
	struct table table = {0};
	size_t count = 0;

	describe_locks(&table.before, sweep);
	strings_add(
	    &table.before, "Threads: %s", numbers_in_brief(sweep->threads, sweep->thread_count));
	describe_placement(&table.before, sweep);
	each_item (const struct series, series, plan->series, plan->series_count) {
		count += count == 0 || series->scenario != series[-1].scenario;
		const size_t row = MIN(count, MOST_SCENARIOS) - 1;

		titles[row] = count <= MOST_SCENARIOS ?
		    scenario_title(series->scenario) :
		    string_kept("%zu more scenarios", count - row);
		seconds[row] += series_round_ns(series) * plan->rounds / NS_PER_S;
	}
	for (size_t row = 0; row < MIN(count, MOST_SCENARIOS); row++)
		add_time(&table, titles[row], seconds[row]);
	if (sweep->scorecard != NULL)
		describe_scorecard(&table, sweep->scorecard);
	strings_add(&table.after, "%s%s. --format csv lists each case.", plan_length(plan),
	    plan->parallel_samples > 1 ?
		string_kept(", with %" PRIu32 " samples running at once", plan->parallel_samples) :
		"");
	return table;
}

static const char *
cpu_list(const struct sweep *sweep, uint32_t threads)
{
	const struct placement *const placement = &sweep->placement;
	struct text list = {0};

	for (uint32_t i = 0; sweep->wants_pinning && i < threads; i++)
		text_add_item(&list, " ", "%" PRIu32, placement->cpus[i % placement->count].number);
	return keep(list.chars);
}

static void
add_cells(struct table *table, const struct plan *plan, bool with_conditions)
{
	each_item (const struct series, series, plan->series, plan->series_count) {
		const struct condition_record *const record = series->condition;
		const char *const cpus = cpu_list(plan->sweep, series->threads);

		each_item (const struct planned_cell, cell, series->cells, series->cell_count) {
			table_begin_row(table);
			put_cell(table, cell->name, series->scenario, series->threads, true);
			put_text(table, "side", NULL, SIDE_NAMES[cell->candidate->side]);
			put_text(table, "cpus", NULL, cpus);
			put_data(table, "seconds",
			    cell_round_ns(series, cell) * plan->rounds / NS_PER_S);
			if (with_conditions)
				put_text(table, "condition", NULL,
				    record != NULL ? CONDITION_NAMES[record->condition] : NULL);
			put_later_settings(table, series->scenario);
		}
	}
}

struct table
plan_table(const struct plan *plan, enum format format)
{
	struct table table = {0};

	if (format_is_for_people(format))
		return table_for_people(plan);
	add_cells(&table, plan, plan->sweep->scorecard != NULL);
	if (plan->sweep->scorecard != NULL)
		add_cells(&table, plan->sweep->scorecard, true);
	return table;
}
