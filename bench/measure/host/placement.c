/* Chooses the order in which threads fill CPUs, and the thread counts of --threads auto. */
#include "measure/host/topology.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

const char *const PLACEMENT_NAMES[] = {"cores", "compact", "spread", "none"};

enum { SORT_KEYS = 5 };

/* CPUs are sorted by these keys, of which the first is the most significant. */
struct ranked_cpu {
	uint32_t keys[SORT_KEYS];
	struct cpu cpu;
};

static int
compare_ranks(const void *left, const void *right)
{
	const struct ranked_cpu *const a = left, *const b = right;

	for (size_t i = 0; i < SORT_KEYS; i++)
		if (a->keys[i] != b->keys[i])
			return ORDER(a->keys[i], b->keys[i]);
	return 0;
}

struct placement
placement_by_policy(const struct topology *topology, enum placement_policy policy)
{
	const uint32_t count = topology->cpu_count;
	struct ranked_cpu *const ranked = new_array(struct ranked_cpu, count);
	struct cpu node_start = topology->cpus[0], package_start = topology->cpus[0];

	for (uint32_t i = 0; i < count; i++) {
		const struct cpu cpu = topology->cpus[i];

		node_start = cpu.node != node_start.node ? cpu : node_start;
		package_start = cpu.package != package_start.package ? cpu : package_start;
		if (policy == PLACE_COMPACT)
			ranked[i] = (struct ranked_cpu){{cpu.kind, cpu.core, cpu.sibling}, cpu};
		else if (policy == PLACE_SPREAD)
			ranked[i] =
			    (struct ranked_cpu){{cpu.sibling, cpu.kind, cpu.core - node_start.core,
						    cpu.node - package_start.node, cpu.core},
				cpu};
		else
			ranked[i] = (struct ranked_cpu){{cpu.sibling, cpu.kind, cpu.core}, cpu};
	}
	sort_array(ranked, count, compare_ranks);
	const struct placement placement = {keep(new_array(struct cpu, count)), count};

	for (uint32_t i = 0; i < count; i++)
		placement.cpus[i] = ranked[i].cpu;
	free(ranked);
	return placement;
}

bool
placement_by_numbers(struct placement *placement, const struct topology *topology,
    const uint32_t *numbers, size_t count, struct error *error)
{
	bool *const taken = keep(new_array(bool, topology->cpu_count));

	*placement = (struct placement){keep(new_array(struct cpu, count)), 0};
	for (size_t i = 0; i < count; i++) {
		const struct cpu *const cpu = topology_find(topology, numbers[i]);

		if (cpu == NULL)
			return fail_input(error,
			    "CPU %" PRIu32 " is offline, absent or not allowed; choose from %s",
			    numbers[i], topology_cpu_list(topology, ANY_KIND));
		if (taken[cpu - topology->cpus])
			return fail_input(error,
			    "CPU %" PRIu32 " is listed twice; to share CPUs, use --oversubscribe",
			    numbers[i]);
		taken[cpu - topology->cpus] = true;
		placement->cpus[placement->count++] = *cpu;
	}
	return true;
}

size_t
placement_edges(const struct placement *placement, struct edge edges[MAX_EDGES])
{
	const struct cpu *const first = placement->cpus;
	bool was_crossed[MAX_EDGES] = {false};
	size_t count = 0;

	for (uint32_t threads = 1; threads < placement->count; threads++) {
		const struct cpu *const cpu = &placement->cpus[threads];
		const struct {
			const char *name;
			bool is_crossed;
			bool is_implied; /* by an earlier boundary at the same thread count */
		} boundaries[MAX_EDGES] = {
		    {"2nd package", cpu->package != first->package, false},
		    {"2nd NUMA node", cpu->node != first->node, true},
		    {"2nd L3 cache", cpu->l3 != first->l3, true},
		    {"2nd cluster", cpu->cluster != first->cluster, true},
		    {"other cores", cpu->kind != first->kind, false},
		    {"SMT", cpu->sibling != first->sibling, false},
		};
		const size_t count_before = count;

		for (size_t i = 0; i < MAX_EDGES; i++) {
			if (was_crossed[i] || !boundaries[i].is_crossed)
				continue;
			was_crossed[i] = true;
			if (!boundaries[i].is_implied || count == count_before)
				edges[count++] = (struct edge){threads, boundaries[i].name};
		}
	}
	return count;
}

/* Inserts a count among those chosen so far, which are in rising order, if there is room. */
static void
add_count(uint32_t *counts, size_t *chosen, uint32_t threads)
{
	size_t at = 0;

	while (at < *chosen && counts[at] < threads)
		at++;
	if (*chosen == MAX_AUTO_COUNTS || (at < *chosen && counts[at] == threads))
		return;
	memmove(&counts[at + 1], &counts[at], (*chosen - at) * sizeof(*counts));
	counts[at] = threads;
	++*chosen;
}

/* Gaps are measured on a square-root scale, between the linear and the logarithmic one. */
static uint32_t
middle_of_widest_gap(const uint32_t *counts, size_t chosen)
{
	uint32_t middle = 0;
	double widest = 0;

	for (size_t i = 1; i < chosen; i++) {
		const uint32_t low = counts[i - 1], high = counts[i];

		if (high - low > 1 && sqrt(high) - sqrt(low) > widest) {
			widest = sqrt(high) - sqrt(low);
			middle = (low + high) / 2;
		}
	}
	return middle;
}

size_t
placement_auto_counts(
    const struct placement *placement, uint32_t most, uint32_t counts[MAX_AUTO_COUNTS])
{
	size_t chosen = 0;
	struct edge edges[MAX_EDGES];
	const size_t edge_count = placement_edges(placement, edges);

	add_count(counts, &chosen, 1);
	add_count(counts, &chosen, most);
	for (size_t i = 0; i < edge_count; i++)
		add_count(counts, &chosen, MIN(edges[i].threads, most));
	for (uint32_t power = 2; power < most; power *= 2)
		add_count(counts, &chosen, power);
	while (chosen < MIN(most, MAX_AUTO_COUNTS))
		add_count(counts, &chosen, middle_of_widest_gap(counts, chosen));
	return chosen;
}
