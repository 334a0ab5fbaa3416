#ifndef TABLES_MUTEXES_H
#define TABLES_MUTEXES_H

#include "analysis/summary.h"
#include "tables/table.h"

/* The profiles of `exec`. Programs get a row for each mutex, and people its call sites too. */
struct table mutex_table(const struct summary *, enum format);

#endif
