/* The values of the model's free parameters. */
#ifndef MODEL_COSTS_H
#define MODEL_COSTS_H

#include "samples/run.h"

/* "name=value ...": other values, for the fit. */
#define COSTS_VARIABLE "LOCKBENCH_MODEL_COSTS"

/* The fitted values, or those of COSTS_VARIABLE. */
bool costs_load(struct costs *, struct error *);

#endif
