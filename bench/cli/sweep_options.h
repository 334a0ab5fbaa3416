#ifndef CLI_SWEEP_OPTIONS_H
#define CLI_SWEEP_OPTIONS_H

#include "cli/options.h"
#include "driver/sweep.h"

/* Checks everything that can be checked before a run. Free the sweep even if it fails. */
bool sweep_parse(struct sweep *, const struct arguments *, struct error *);

#endif
