#include "tables/cell_columns.h"

#include <math.h>
#include <stdlib.h>

void
fill_cell(struct value *values, const char *lock, const struct scenario *scenario, uint32_t threads)
{
	char *const params = scenario_params(scenario);

	values[CELL_LOCK].text = string_copy(lock);
	values[CELL_WORKLOAD].text = string_copy(scenario->workload);
	values[CELL_THREADS].number = threads;
	values[CELL_HOLD].number = (double)scenario->hold_ns;
	values[CELL_THINK].number = (double)scenario->think_ns;
	values[CELL_LINES].number = scenario->lines != NO_LINES ? (double)scenario->lines : NAN;
	values[CELL_PARAMS].text = text_or_null(params);
	free(params);
}
