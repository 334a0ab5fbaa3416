/* What a simulation costs hangs on the lock, from linear in threads to quadratic. So try it. */
#ifndef DRIVER_PILOT_H
#define DRIVER_PILOT_H

#include "driver/plan.h"

/* Starts each lock's largest sample of each scenario, and revises the plan by its pace. */
bool pilot_plan(struct plan *, struct error *);

#endif
