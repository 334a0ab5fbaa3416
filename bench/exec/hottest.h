#ifndef EXEC_HOTTEST_H
#define EXEC_HOTTEST_H

#include "preload/report.h"
#include "samples/program_run.h"

/* A profile's totals, and its hottest mutexes with their call sites. It lasts until exit. */
struct mutexes_record *hottest_mutexes(
    const struct profile_report *, double ns_a_tick, uint64_t end_ticks);

#endif
