/* Comma-separated option values. */
#ifndef CLI_LISTS_H
#define CLI_LISTS_H

#include "machine/placement.h"
#include "samples/scenario.h"

/* These keep the order typed, and drop repeats. */
bool parse_name_list(const char *, struct strings *, struct error *);
/* A list of counts takes ranges too: "0,4-8". */
bool parse_setting_list(const struct setting *, const char *, struct numbers *, struct error *);
/* "faults=1,4,cache=8" is short for faults=1, faults=4 and cache=8. */
bool parse_param_list(const char *, struct pairs *, struct error *);

/* Keeps repeats, for the placement to refuse. */
bool parse_cpu_list(const char *, uint32_t **cpus, size_t *count, struct error *);
/* Takes "max" and "auto" too, and sorts. */
bool parse_thread_list(const char *, const struct placement *, uint32_t cpu_count,
    uint32_t **threads, size_t *count, struct error *);

#endif
