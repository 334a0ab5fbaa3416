/* Compiles the units that a command needs and this program lacks, with the recipe that make uses.
 */
#ifndef UNITS_WORKSHOP_H
#define UNITS_WORKSHOP_H

#include "units/sources.h"

/* Zeroed, it is ready. */
struct workshop {
	struct folder folder;
	struct sources sources;
	struct strings modules; /* the shared objects made here, for workers to load */
	struct order *orders;
	size_t order_count, built_count;
};

/* Notes that the unit is needed. Fails if a name is unknown, or a header can't be read. */
bool workshop_order(struct workshop *, struct unit_key, struct error *);
/* Compiles all that has been ordered, on every CPU. */
bool workshop_build(struct workshop *, struct error *);
/* Builds the UNIT_LOCK of each shipped lock at once, for a caller that will look at them all. */
bool workshop_build_all_locks(struct workshop *, struct error *);

/* These build a unit if need be, and load it into this process. NULL on an error. */
const struct lock_type *workshop_lock(struct workshop *, const char *name, struct error *);
/* Refuses the locks that the model can't run. */
const struct lock_type *workshop_modelled_lock(struct workshop *, const char *name, struct error *);
const struct workload_type *workshop_workload(
    struct workshop *, const char *name, bool modelled, struct error *);
/* The path of a library to preload for the lock, to be freed; or NULL. After workshop_lock(). */
char *workshop_library(struct workshop *, const char *lock, struct error *);
/*
 * Builds a lock for the order checker, and sets the unit's `path`. Or sets `obstacle` to why that
 * can't be, which is no error. Both last.
 */
bool workshop_checked_lock(
    struct workshop *, const char *name, const char **path, const char **obstacle, struct error *);
void workshop_free(struct workshop *);

#endif
