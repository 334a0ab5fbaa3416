/* What --profile and --latency found, in words. */
#ifndef WORDS_EXPLANATIONS_H
#define WORDS_EXPLANATIONS_H

#include "analysis/explanation.h"

extern const char PROFILE_KEY[], NO_COUNTERS_NOTE[], LATENCY_KEY[];

/* The bottleneck, and what could be gained there. */
const char *profile_in_words(const struct row *, const struct profile *);
/* For each scenario, of the first lock at the most threads. */
void add_bottlenecks(struct strings *, const struct summary *);
const char *clock_note(double cost_ns, double step_ns);

#endif
