/* Which values of a lock's macros to take, and what they cost. */
#ifndef WORDS_TUNING_H
#define WORDS_TUNING_H

#include "analysis/summary.h"

/* As strings_in_prose(), but "my.h:CAP=1" and "my.h:CAP=4" become "my.h:CAP=1,4". */
const char *variants_in_prose(const struct strings *locks);
/*
 * For each tuned lock, a sentence on one scenario's slices, at their most threads. `bases` are from
 * tuned_bases(). Returns whether any told of a tie.
 */
bool add_tuning(struct strings *, const struct summary *, const char *const *bases,
    const struct slice *first, const struct slice *end);

#endif
