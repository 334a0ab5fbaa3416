/* The names of a comparison's rows. */
#ifndef WORDS_CHANGES_H
#define WORDS_CHANGES_H

#include "analysis/comparison.h"

extern const char *const VERDICT_NAMES[VERDICT_COUNT], *const CLOCK_NAMES[CLOCK_COUNT];

/* "mcs", or "ticket vs mcs". */
const char *change_subject(const struct change *);
/* Says it all, for programs. */
const char *change_name(const struct change *);
/* For people: the heading over it, which may be NULL, and its name under that. */
const char *change_section(const struct comparison *, const struct change *);
const char *change_label(const struct comparison *, const struct change *);
/* Why it can have no verdict; or NULL. */
const char *change_reason(const struct comparison *, const struct change *);
/* "after is faster, but its fairness is ..."; or NULL. */
const char *change_cost(const struct change *);
/* A value with its unit; or NULL, to leave it to its column. */
const char *change_value(const struct change *, double);

#endif
