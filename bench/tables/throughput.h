#ifndef TABLES_THROUGHPUT_H
#define TABLES_THROUGHPUT_H

#include "analysis/summary.h"
#include "tables/table.h"

/* The table of `run` and `show`. */
struct table throughput_table(const struct summary *, bool with_stats);

#endif
