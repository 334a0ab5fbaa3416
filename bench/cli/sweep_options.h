#ifndef CLI_SWEEP_OPTIONS_H
#define CLI_SWEEP_OPTIONS_H

#include "cli/options.h"
#include "driver/sweep.h"

/* Enters those of --locks; or, unless they are NULL, the two sides of `ab`. */
bool sweep_parse_locks(
    struct sweep *, const struct arguments *, char *const *sides, struct error *);
/* Fills in all but the entrants, which must be there. Free the sweep even if it fails. */
bool sweep_parse(struct sweep *, const struct arguments *, struct error *);

/* Only the CPUs, and how long to run. */
bool sweep_parse_machine(struct sweep *, const struct arguments *, struct error *);
/* Builds its units, and says what there is to say of the user's headers. */
bool sweep_compile(struct sweep *, const struct arguments *, struct error *);

#endif
