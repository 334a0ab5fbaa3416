/* Who takes part in a sweep. Among names, "all" stands for this build's locks. */
#ifndef DRIVER_ENTRANTS_H
#define DRIVER_ENTRANTS_H

#include "driver/sweep.h"

/* All of them, in each block. */
bool enter_locks(struct sweep *, const struct strings *names, struct pairs defines, struct error *);
/* Whether a side of `ab` is another lockbench program, and no lock. */
bool is_program(const char *side);
/* The two sides of `ab`, in pairs. Two programs meet on each of `names`. */
bool enter_sides(struct sweep *, char *const sides[2], const struct strings *names, struct error *);
/* Whether the other programs have the sweep's workloads. */
bool check_side_workloads(const struct sweep *, struct error *);

#endif
