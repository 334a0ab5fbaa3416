/*
 * Simulations, one on each CPU at a time. Each has a new process, so that none can leave anything
 * to the next, and the figures don't depend on how many CPUs there are.
 */
#ifndef DRIVER_CREW_H
#define DRIVER_CREW_H

#include "driver/link.h"
#include "driver/sweep.h"

struct crew {
	const struct sweep *sweep;
	struct member *members; /* those at work */
	size_t count, size;
};

struct crew crew_new(const struct sweep *);
/*
 * Waits for a free CPU, and starts the sample there. The link needs only its callback set, which
 * hears a share of 1 at the end. It has the answer once it is no longer awaited.
 */
bool crew_ask(struct crew *, struct link *, const struct request *, struct error *);
/* Waits for all the answers. */
bool crew_finish(struct crew *, struct error *);
/* Waits for some news. */
bool crew_listen(struct crew *, struct error *);
/* The links are their owner's to stop. */
void crew_free(struct crew *);

#endif
