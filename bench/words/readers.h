/* What a run with readers found. */
#ifndef WORDS_READERS_H
#define WORDS_READERS_H

#include "analysis/summary.h"

/* "its writers starve, with 310 operations a second each against 12M for a reader" */
const char *starvation_in_words(const struct row *);
/* Names every lock that starves a side in these slices of one scenario, winner or not. */
void add_starved_sides(
    struct strings *sentences, const struct slice *first, const struct slice *end);
void add_crossovers(struct strings *sentences, const struct summary *);
/* For a figure: the locks that starve that side anywhere in the run, or NULL. */
const char *starvation_note(const struct summary *, enum use);

#endif
