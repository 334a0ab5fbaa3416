/* A workload's own settings. A scenario holds those that were set, as "name=value name=value". */
#ifndef UNITS_PARAMS_H
#define UNITS_PARAMS_H

#include "base/error.h"
#include "units/loop_type.h"

#define PAGE_LOCK_PARAM "page-lock"
enum { MAX_PARAMS = 32 };

/* The value set for the name, to be freed; or NULL. */
char *params_find(const char *params, const char *name);
/* Gives each of the workload's settings its value, set or default. */
bool params_resolve(
    const struct workload_type *, const char *params, double values[MAX_PARAMS], struct error *);

#endif
