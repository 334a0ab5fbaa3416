/* A workload's own settings. */
#ifndef UNITS_PARAMS_H
#define UNITS_PARAMS_H

#include "samples/scenario.h"
#include "units/loop_type.h"

enum { MAX_PARAMS = 32 };

/* Gives each its value: the scenario's, or else its default. */
bool params_resolve(const struct workload_type *, const struct scenario *,
    double values[MAX_PARAMS], struct error *);

#endif
