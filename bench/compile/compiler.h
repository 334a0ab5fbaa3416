/* Compiles the units that a command needs and this program lacks, with make's own recipe. */
#ifndef COMPILE_COMPILER_H
#define COMPILE_COMPILER_H

#include "compile/sources.h"

/* Zero it to start. */
struct compiler {
	struct folder folder;
	struct sources sources;
	struct strings modules; /* the shared objects made here, for workers to load */
	struct compile_job *jobs;
	size_t job_count, finished_count;
};

/* Notes that the unit is needed. Fails if a name is unknown, or a header can't be read. */
bool compiler_queue(struct compiler *, struct unit_key, struct error *);
/* Compiles all that is queued, on every CPU. */
bool compiler_build(struct compiler *, struct error *);
/* Builds the UNIT_LOCK of each shipped lock at once, for a caller that will look at them all. */
bool compiler_build_all_locks(struct compiler *, struct error *);

/* These three build a unit if need be, and load it into this process. NULL on an error. */
const struct unit_copy *compiler_load(struct compiler *, struct unit_key, struct error *);
const struct lock_type *compiler_lock(struct compiler *, const char *name, struct error *);
const struct workload_type *compiler_workload(struct compiler *, const char *name, struct error *);

/*
 * Runs the recipe now, with more flags, for a unit that isn't to be among `modules`. Returns the
 * unit's path, which lasts, and `result` says whether it was made. NULL if the recipe can't be run.
 */
const char *compiler_make_file(struct compiler *, struct unit_key, const struct strings *flags,
    struct command_result *result, struct error *);
void compiler_free(struct compiler *);

/*
 * Replaces each lock by a variant for each value of the macros that it uses (tuning.c). A macro
 * that changes no lock's code is refused, whether it is in `defines` or after a lock's name.
 */
bool tune_locks(struct compiler *, struct strings *locks, struct pairs defines, struct error *);

#endif
