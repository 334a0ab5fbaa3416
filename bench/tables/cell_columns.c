#include "tables/cell_columns.h"

#include <math.h>

struct table
table_of_cells(const struct column *all, size_t count, size_t first, bool shows_lock_and_threads)
{
	struct table table = table_new(all, count);
	struct column *const columns = table.columns + first;

	columns[CELL_LOCK] = (struct column){"lock", shows_lock_and_threads ? "lock" : NULL, NULL};
	columns[CELL_WORKLOAD].key = "workload";
	columns[CELL_THREADS] =
	    (struct column){"threads", shows_lock_and_threads ? "threads" : NULL, show_count};
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (SETTINGS[i].unit != UNIT_NAME)
			columns[CELL_SETTINGS + i] =
			    (struct column){SETTINGS[i].field.key, NULL, show_count};
	columns[CELL_PARAMS].key = "params";
	table.late_first = first + CELL_SETTINGS + READS_SETTING;
	table.late_count = SETTING_COUNT - READS_SETTING;
	return table;
}

void
fill_cell(struct value *values, const char *lock, const struct scenario *scenario, uint32_t threads)
{
	values[CELL_LOCK].text = lock;
	values[CELL_WORKLOAD].text = scenario->workload;
	values[CELL_THREADS].number = threads;
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		const uint64_t value = field_whole(&SETTINGS[i].field, scenario);

		values[CELL_SETTINGS + i].number = value != NOT_SET ? (double)value : NAN;
	}
	values[CELL_PARAMS].text = scenario_params(scenario);
}
