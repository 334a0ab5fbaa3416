/* Who takes part in a sweep. */
#ifndef CLI_ENTRANTS_H
#define CLI_ENTRANTS_H

#include "cli/options.h"
#include "driver/sweep.h"

/* All the locks of a list, in each block. */
bool enter_locks(struct sweep *, const char *list, struct error *);
/* The two operands of `ab`, each a lock or another lockbench program, in pairs. */
bool enter_sides(struct sweep *, const struct arguments *, struct error *);
/* Compiles the units that the sweep needs and this program lacks. */
bool compile_own_locks(struct sweep *, struct error *);
/* Whether the other programs have the sweep's workloads. */
bool check_side_workloads(const struct sweep *, struct error *);

#endif
