/* The tables of --profile and --latency. The caller frees them. */
#ifndef TABLES_EXPLANATIONS_H
#define TABLES_EXPLANATIONS_H

#include "analysis/explanation.h"
#include "tables/table.h"

struct table profile_table(const struct summary *);
struct table latency_table(const struct summary *);

#endif
