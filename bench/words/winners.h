/* Who won, and what that costs. */
#ifndef WORDS_WINNERS_H
#define WORDS_WINNERS_H

#include "analysis/summary.h"

/* NULL for a row with none. */
extern const char *const STANDING_NAMES[];

/* "unfair", "long waits", both, or NULL. */
const char *cost_label(struct cost);
/* "its fairness is 0.52, against 1.00 for ticket". `rival` takes the place of the lock's name,
 * unless NULL. */
const char *cost_in_words(const struct row *winner, struct cost, const char *rival);
/* For each scenario, what won where. */
void add_winners(struct strings *, const struct summary *);

#endif
