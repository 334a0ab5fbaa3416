/* The columns that say which cell a row is about. */
#ifndef TABLES_CELL_COLUMNS_H
#define TABLES_CELL_COLUMNS_H

#include "samples/scenario.h"
#include "tables/table.h"

enum {
	CELL_LOCK,
	CELL_WORKLOAD,
	CELL_THREADS,
	CELL_SETTINGS,
	CELL_PARAMS = CELL_SETTINGS + SETTING_COUNT,
	CELL_COLUMN_COUNT
};

/* Puts them in the gap that `columns` has at `first`. People get the scenario as a heading instead.
 */
struct table table_of_cells(
    const struct column *, size_t count, size_t first, bool shows_lock_and_threads);
/* `values` points at the first of those columns. */
void fill_cell(struct value *values, const char *lock, const struct scenario *, uint32_t threads);

#endif
