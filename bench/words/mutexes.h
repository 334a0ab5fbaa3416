/* A real program's profile, in words. */
#ifndef WORDS_MUTEXES_H
#define WORDS_MUTEXES_H

#include "analysis/summary.h"

extern const char HOLD_NOTE[];

/* "push (queue.c:42)", "push (server+0x1234)" or "server+0x1234". */
const char *site_in_words(const struct site_record *);
/* A sentence for each profile, on how much waiting there was. */
void add_waiting(struct strings *, const struct summary *);

#endif
