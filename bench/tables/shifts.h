#ifndef TABLES_SHIFTS_H
#define TABLES_SHIFTS_H

#include "analysis/summary.h"
#include "tables/table.h"

/* For people: each of a real program's profiles beside the first, site by site. */
struct table shift_table(const struct summary *);

#endif
