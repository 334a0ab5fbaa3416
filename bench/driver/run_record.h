#ifndef DRIVER_RUN_RECORD_H
#define DRIVER_RUN_RECORD_H

#include "base/json.h"
#include "units/sources.h"

/* The keys that every results file starts with. `label` may be NULL. */
json_t *run_record_new(bool simulated, const char *label, char *const *argv, uint64_t seed,
    uint32_t rounds, const struct strings *locks);
/* Adds the user's own files, if there are any. */
void run_record_put_sources(json_t *record, const struct sources *);

#endif
