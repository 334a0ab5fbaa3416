/* What a results file records of the machine and the build. Any fact may be unknown. */
#ifndef MEASURE_HOST_FACTS_H
#define MEASURE_HOST_FACTS_H

#include "base/record.h"
#include "measure/host/topology.h"

#define LOCKBENCH_VERSION "0.3.0"

struct machine_facts {
	const char *host, *arch, *cpu, *allowed_cpus, *core_kinds, *topology, *missing, *os;
	const char *governor, *boost, *virtualisation, *clock_source;
	const char *isolated_cpus; /* the allowed CPUs that are isolated */
	double packages, numa_nodes, cores, cpus, page_size, cpu_quota, load_average, hint_ns;
	struct optional_bool can_pin, emulated;
	/* Only a simulated machine has these. */
	const char *latency_source, *caveat;
	double fstat_ns;
};

struct build_facts {
	const char *version, *commit, *compiler, *flags, *lto, *atomics, *spin_hint, *target;
	double cache_line;
	struct optional_bool is_static;
};

extern const struct record_type MACHINE_RECORD, BUILD_RECORD;

/* Sets only the numbers of packages, NUMA nodes, cores and CPUs. */
struct machine_facts machine_shape(const struct topology *);
struct machine_facts machine_facts(const struct topology *);
struct build_facts build_facts(void);
/* Whether the facts name it as missing: "pinning", "schedstat" or "futex". */
bool machine_lacks(const struct machine_facts *, const char *service);

#endif
