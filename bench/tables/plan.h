#ifndef TABLES_PLAN_H
#define TABLES_PLAN_H

#include "driver/plan.h"
#include "tables/table.h"

/* "30 cells, 30 rounds, about 42 s". */
const char *plan_length(const struct plan *);
/* The table of --dry-run. */
struct table plan_table(const struct plan *, enum format);

#endif
