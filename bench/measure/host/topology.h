/* The CPUs that this process may use, and how they are related, from hwloc. */
#ifndef MEASURE_HOST_TOPOLOGY_H
#define MEASURE_HOST_TOPOLOGY_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Apart from `number`, each field counts from 0 among the allowed CPUs. */
struct cpu {
	uint32_t number; /* the OS's */
	uint32_t package, node, core;
	uint32_t l3;      /* which L3 cache it uses */
	uint32_t cluster; /* a group of nearby cores; only on a simulated machine */
	uint32_t sibling; /* 0 for a core's first hardware thread */
	uint32_t kind;    /* 0 for the fastest cores */
};

struct topology {
	struct hwloc_topology *hwloc;
	struct cpu *cpus; /* neighbours are adjacent */
	uint32_t cpu_count, package_count, node_count, core_count, kind_count;
	uint32_t *places, number_limit; /* by OS number: the index in `cpus` plus 1, or 0 */
	bool is_this_machine;
	bool can_pin;
};

/* `source` is an hwloc XML file, a synthetic description, or NULL for this machine. */
bool topology_load(struct topology *, const char *source, struct error *);
/* For a simulated machine. The topology owns the array, in which neighbours must be adjacent. */
struct topology topology_of_cpus(struct cpu *, uint32_t count);
void topology_free(struct topology *);
/* The CPU with this OS number, or NULL. */
const struct cpu *topology_find(const struct topology *, uint32_t number);
/* Pins the calling thread, and reads the binding back to be sure. */
bool topology_pin(const struct topology *, uint32_t number);

enum { ANY_KIND = -1 };
/* OS numbers as a list, such as "0-3,8". It is kept until exit. */
const char *topology_cpu_list(const struct topology *, int kind);
/* One of hwloc's facts about the first package or the machine, or NULL. */
const char *topology_fact(const struct topology *, const char *name);

/* The order in which threads fill CPUs. n threads take the first n. It is kept until exit. */

enum placement_policy {
	PLACE_CORES,
	PLACE_COMPACT,
	PLACE_SPREAD,
	PLACE_NONE,
	PLACEMENT_POLICY_COUNT
};

extern const char *const PLACEMENT_NAMES[PLACEMENT_POLICY_COUNT];

struct placement {
	struct cpu *cpus;
	uint32_t count;
};

/* A boundary in a placement, such as the last thread count that fits one package. */
struct edge {
	uint32_t threads;
	const char *name;
};

enum { MAX_EDGES = 6, MAX_AUTO_COUNTS = 16 };

struct placement placement_by_policy(const struct topology *, enum placement_policy);
bool placement_by_numbers(struct placement *, const struct topology *, const uint32_t *numbers,
    size_t count, struct error *);
/* In rising order. Of a package, a NUMA node and a cache that end together, lists the largest. */
size_t placement_edges(const struct placement *, struct edge[MAX_EDGES]);
/* Thread counts from 1 to `most` that show the shape of the curve. */
size_t placement_auto_counts(const struct placement *, uint32_t most, uint32_t[MAX_AUTO_COUNTS]);

#endif
