#ifndef WORKER_SAMPLER_H
#define WORKER_SAMPLER_H

#include "worker/protocol.h"
#include "worker/team.h"

/* Has samples marked that Ctrl-Z cut into. To the scheduler that looks like sleeping in a lock. */
void watch_for_suspension(void);
/* Takes one sample, and returns the answer for the driver; NULL on an error. */
json_t *take_sample(struct team *, const struct request *, struct error *);

#endif
