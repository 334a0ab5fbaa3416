#ifndef TABLES_MUTEXES_H
#define TABLES_MUTEXES_H

#include "analysis/summary.h"
#include "tables/table.h"

enum grouping { BY_MUTEX, BY_SITE, GROUPING_COUNT };

extern const char *const GROUPING_NAMES[GROUPING_COUNT];

/* A real program's profiles. Given GROUPING_COUNT, people get sites, and programs mutexes. */
struct table mutex_table(const struct summary *, enum grouping, enum format);

#endif
