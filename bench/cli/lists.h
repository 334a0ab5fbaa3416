/* Comma-separated option values. */
#ifndef CLI_LISTS_H
#define CLI_LISTS_H

#include "cli/options.h"
#include "machine/placement.h"

struct numbers {
	uint64_t *items;
	size_t count;
};

/* These keep the order typed, and drop repeats. */
bool parse_name_list(const char *, struct strings *, struct error *);
bool parse_time_list(const char *, uint64_t most_ns, struct numbers *, struct error *);
/* Takes ranges too: "0,4-8". */
bool parse_count_list(const char *, uint64_t most, struct numbers *, struct error *);

/* Keeps repeats, for the placement to refuse. */
bool parse_cpu_list(const char *, uint32_t **cpus, size_t *count, struct error *);
/* Takes "max" and "auto" too, and sorts. */
bool parse_thread_list(const char *, const struct placement *, uint32_t cpu_count,
    uint32_t **threads, size_t *count, struct error *);

#endif
