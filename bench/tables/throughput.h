#ifndef TABLES_THROUGHPUT_H
#define TABLES_THROUGHPUT_H

#include "analysis/summary.h"
#include "tables/table.h"

/* The table of `run` and `show`. */
void print_throughput(const struct summary *, enum format, bool with_stats, FILE *);

#endif
