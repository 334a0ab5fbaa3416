#ifndef WORKER_SAMPLER_H
#define WORKER_SAMPLER_H

#include "worker/protocol.h"
#include "worker/team.h"

/* Takes one sample, and returns the answer for the driver; NULL on an error. */
json_t *take_sample(struct team *, const struct request *, struct error *);

#endif
