/* The table of `check`. Programs get a row a check, and people a row a lock. */
#ifndef TABLES_CHECKS_H
#define TABLES_CHECKS_H

#include "driver/checks.h"
#include "tables/table.h"

struct table check_table(void);
void check_table_add(struct table *, const char *lock, const struct check_results *, enum format);

#endif
