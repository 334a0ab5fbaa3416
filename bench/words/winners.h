#ifndef WORDS_WINNERS_H
#define WORDS_WINNERS_H

#include "analysis/summary.h"

/* A sentence for each scenario, on what won where. */
void add_winners(struct strings *, const struct summary *);

#endif
