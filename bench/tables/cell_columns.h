/* The columns that say which cell a row is about. Every table of cells starts with them. */
#ifndef TABLES_CELL_COLUMNS_H
#define TABLES_CELL_COLUMNS_H

#include "analysis/summary.h"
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
#define CELL_COLUMNS \
	[CELL_LOCK] = {"lock", "lock", NULL}, [CELL_WORKLOAD] = {"workload", NULL, NULL}, \
	[CELL_THREADS] = {"threads", "threads", show_count}, \
	[CELL_HOLD] = {"hold_ns", NULL, show_count}, \
	[CELL_THINK] = {"think_ns", NULL, show_count}, [CELL_LINES] = {"lines", NULL, show_count}, \
	[CELL_PARAMS] = {"params", NULL, NULL}

/* `lock` may be NULL. */
struct value *table_add_cell(
    struct table *, const char *lock, const struct scenario *, uint32_t threads);
/* Starts a section if the slice's scenario, regime or oversubscription differs from the last's. */
void table_begin_slice(struct table *, const struct summary *, const struct slice *);
void table_end_slice(struct table *, const struct slice *);
/* Says what ran where above the table, and which locks failed below it. */
void table_describe_run(struct table *, const struct summary *);

#endif
