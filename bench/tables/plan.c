#include "tables/plan.h"

#include <inttypes.h>

#include "tables/cell_columns.h"

const char *
plan_length(const struct plan *plan)
{
	const size_t cells = plan->series_count * plan->sweep->block_size;

	return string_kept("%zu cell%s, %" PRIu32 " round%s, about %s", cells, plural(cells),
	    plan->sweep->rounds, plural(plan->sweep->rounds),
	    format_wait(plan_seconds(plan)).chars);
}

/* For people, a run of consecutive CPUs is a range. */
static const char *
cpu_list(const struct sweep *sweep, uint32_t threads, bool for_people)
{
	const struct placement *const placement = &sweep->placement;
	struct text list = {0};

	for (uint32_t i = 0; sweep->wants_pinning && i < threads; i++) {
		const uint32_t first = placement->cpus[i % placement->count].number;
		uint32_t last = first;

		while (for_people && i + 1 < threads &&
		    placement->cpus[(i + 1) % placement->count].number == last + 1)
			i++, last++;
		text_add_item(&list, " ", "%" PRIu32, first);
		if (last != first)
			text_add(&list, "-%" PRIu32, last);
	}
	return keep(list.chars);
}

struct table
plan_table(const struct plan *plan, enum format format)
{
	enum { SIDE = CELL_COLUMN_COUNT, CPUS, SECONDS, COLUMN_COUNT };
	static const struct column columns[] = {
	    [SIDE] = {"side", "side", NULL},
	    [CPUS] = {"cpus", "CPUs", NULL},
	    [SECONDS] = {"seconds", NULL, show_two_decimals},
	};
	const struct sweep *const sweep = plan->sweep;
	struct table table = table_of_cells(columns, COLUMN_COUNT, 0, true);

	each_item (const struct series, series, plan->series, plan->series_count) {
		if (series == plan->series || series->scenario != series[-1].scenario)
			table_add_heading(&table, scenario_title(series->scenario));
		for (size_t i = 0; i < sweep->block_size; i++) {
			const struct entrant *const entrant =
			    &sweep->entrants[series->first_entrant + i];
			struct value *const values = table_add_row(&table);

			fill_cell(values, entrant->lock, series->scenario, series->threads);
			values[SIDE].text = SIDE_NAMES[entrant->side];
			values[CPUS].text =
			    cpu_list(sweep, series->threads, format_is_for_people(format));
			values[SECONDS].number = plan_sample_ns(plan, series, i) * series->blocks *
			    sweep->rounds / NS_PER_S;
		}
	}
	strings_add(&table.after, "%s.", plan_length(plan));
	return table;
}
