/* The columns that say which cell a row is about. */
#ifndef TABLES_CELL_COLUMNS_H
#define TABLES_CELL_COLUMNS_H

#include "samples/scenario.h"
#include "tables/table.h"

enum cell_column {
	CELL_LOCK,
	CELL_WORKLOAD,
	CELL_THREADS,
	CELL_HOLD,
	CELL_THINK,
	CELL_LINES,
	CELL_PARAMS,
	CELL_COLUMN_COUNT
};

/* People get the scenario as a heading instead. */
#define CELL_COLUMNS(first, lock_heading, threads_heading) \
	[(first) + CELL_LOCK] = {"lock", lock_heading, NULL}, {"workload", NULL, NULL}, \
		   {"threads", threads_heading, show_count}, {"hold_ns", NULL, show_count}, \
		   {"think_ns", NULL, show_count}, {"lines", NULL, show_count}, \
	{ \
		"params", NULL, NULL \
	}

/* `values` points at the first of those columns. */
void fill_cell(struct value *values, const char *lock, const struct scenario *, uint32_t threads);

#endif
