/* A sweep's scenarios: the product of the lists that the user gave. */
#ifndef DRIVER_SCENARIOS_H
#define DRIVER_SCENARIOS_H

#include "driver/sweep.h"

/* A list that wasn't given is empty. */
struct lists {
	struct strings workloads;
	struct numbers settings[SETTING_COUNT];
	struct strings page_locks;
	struct pairs params; /* a name may come several times */
};

#define USUAL_PAGE_LOCK "spin"

/* The entrants and threads must be there. */
bool sweep_multiply(struct sweep *, const struct lists *, struct error *);

#endif
