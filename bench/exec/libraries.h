#ifndef EXEC_LIBRARIES_H
#define EXEC_LIBRARIES_H

#include "exec/study.h"

/* Adds the locks, and makes each one's library. "all" stands for those that can back a mutex. */
bool study_add_locks(
    struct study *, const struct strings *names, struct pairs defines, struct error *);

#endif
