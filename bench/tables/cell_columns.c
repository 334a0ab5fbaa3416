#include "tables/cell_columns.h"

#include <math.h>

#include "base/alloc.h"

struct value *
table_add_cell(
    struct table *table, const char *lock, const struct scenario *scenario, uint32_t threads)
{
	struct value *const values = table_add_row(table);

	values[CELL_LOCK].text = lock != NULL ? string_copy(lock) : NULL;
	values[CELL_WORKLOAD].text = string_copy(scenario->workload);
	values[CELL_THREADS].number = threads;
	values[CELL_HOLD].number = (double)scenario->hold_ns;
	values[CELL_THINK].number = (double)scenario->think_ns;
	values[CELL_LINES].number = scenario->lines != NO_LINES ? (double)scenario->lines : NAN;
	return values;
}

void
table_begin_slice(struct table *table, const struct summary *summary, const struct slice *slice)
{
	if (slice != summary->slices && slice->scenario == slice[-1].scenario &&
	    isnan(slice->regime_ns) && isnan(slice[-1].regime_ns) &&
	    slice->group->oversubscribed == slice[-1].group->oversubscribed)
		return;
	char *const title = scenario_title(slice->scenario);
	struct text heading = {0};

	text_add(&heading, "%s", title);
	if (slice->group->oversubscribed)
		text_add(&heading, ", oversubscribed");
	if (!isnan(slice->regime_ns))
		text_add(&heading, " - %s regime, %.0f%% of blocks",
		    regime_name(slice->regime_ns).chars, fmax(100 * slice->block_share, 1));
	if (!string_equal(summary->results->source, "measured"))
		text_add(&heading, " (%s)", summary->results->source);
	table_add_heading(table, heading.chars);
	free(title);
}

void
table_end_slice(struct table *table, const struct slice *slice)
{
	if (slice->unshown != NULL)
		table_add_remark(table, string_format("Regimes not shown: %s.", slice->unshown));
}

static void
name_failures(struct table *table, const struct results *results)
{
	bool *const named = new_array(bool, results->locks.count);

	for (size_t i = 0; i < results->cell_count; i++) {
		const struct cell *const cell = &results->cells[i];

		if (cell->failure == NULL || named[cell->lock])
			continue;
		named[cell->lock] = true;
		strings_add(&table->after, "FAILED: %s %s.", results->locks.items[cell->lock],
		    cell->failure);
	}
	free(named);
}

void
table_describe_run(struct table *table, const struct summary *summary)
{
	const struct results *const results = summary->results;
	char *const machine = results_machine_line(results);

	if (results->label[0] != '\0')
		strings_add(&table->before, "%s", results->label);
	strings_add(&table->before, "%s", machine);
	strings_add(&table->before, "%s%zu round%s, %zu block%s, %zu set aside as disturbed",
	    results->complete ? "" : "Partial run: ", summary->round_count,
	    plural(summary->round_count), summary->block_count, plural(summary->block_count),
	    summary->blocks_set_aside);
	name_failures(table, results);
	free(machine);
}
