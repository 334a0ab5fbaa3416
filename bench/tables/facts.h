#ifndef TABLES_FACTS_H
#define TABLES_FACTS_H

#include "machine/topology.h"
#include "tables/table.h"

/* The table of `machine`. */
struct table facts_table(const struct topology *, enum format);

#endif
