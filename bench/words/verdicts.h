/* What a table of verdicts is of, and what it comes to. */
#ifndef WORDS_VERDICTS_H
#define WORDS_VERDICTS_H

#include "analysis/comparison.h"

void add_comparison_preamble(struct strings *, const struct comparison *);
/* Failures, the verdicts' sum, and what would settle the rest. */
void add_conclusions(struct strings *, const struct comparison *);
/* What the figures leave out, which programs must be told too. */
void add_caveats(struct strings *, const struct comparison *);

#endif
