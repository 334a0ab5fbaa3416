#ifndef WORKER_SAMPLER_H
#define WORKER_SAMPLER_H

#include "worker/protocol.h"
#include "worker/team.h"

/* Has samples marked that Ctrl-Z cut into. To the scheduler that looks like sleeping in a lock. */
void watch_for_suspension(void);
/* What the answer points to goes in the arena. */
bool take_sample(
    struct team *, const struct request *, struct answer *, struct arena *, struct error *);

#endif
