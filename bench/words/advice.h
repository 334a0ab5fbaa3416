#ifndef WORDS_ADVICE_H
#define WORDS_ADVICE_H

#include "machine/facts.h"

/* Sources of noise that the facts reveal, and what to do about each. */
void add_advice(struct strings *, const struct machine_facts *);

#endif
