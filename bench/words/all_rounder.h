#ifndef WORDS_ALL_ROUNDER_H
#define WORDS_ALL_ROUNDER_H

#include "analysis/summary.h"

/* For a run of several scenarios: which lock suits them all, at what cost, and how sure that is. */
void add_all_rounder(struct strings *, const struct summary *);

#endif
