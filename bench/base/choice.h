/* Matching a name that the user typed against the names that exist. */
#ifndef BASE_CHOICE_H
#define BASE_CHOICE_H

#include <stddef.h>

#include "base/error.h"

/*
 * Finds `typed` among `names`; `index` may be NULL. The error calls it an unknown `noun`, and
 * suggests the nearest name or else lists them all.
 */
bool choose(const char *noun, const char *typed, const char *const *names, size_t count,
    size_t *index, struct error *);

#endif
