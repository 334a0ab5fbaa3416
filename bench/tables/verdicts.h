#ifndef TABLES_VERDICTS_H
#define TABLES_VERDICTS_H

#include "analysis/comparison.h"
#include "tables/table.h"

/* The table of `ab` and `compare`. As text it fits 72 columns. */
struct table verdict_table(const struct comparison *, enum format);

#endif
