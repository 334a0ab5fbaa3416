/* Finds a machine's cores, clusters and packages from its latencies alone. */
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "analysis/statistics.h"
#include "base/alloc.h"
#include "model/model.h"

/* SMT siblings are each other's nearest by a margin, and nearer than any two cores. */
static const float SIBLING_MARGIN = 0.9F, FARTHEST_SIBLING_NS = 35;
/* In a noisy matrix, it is enough to be this much nearer than neighbouring cores usually are. */
static const double NOISY_SIBLING_MARGIN = 0.75;
/* Among fewer, noise alone pairs a good share of the CPUs, so siblings need both margins. */
enum { FEW_CPUS = 8 };
/* A new level begins where the links of the spanning tree get this much longer. */
static const float LEVEL_STEP = 1.5F;
/* Published matrices have 99 ns or more between sockets. */
static const double NEAREST_PACKAGE_NS = 60;
/* Where a package has several clusters, those of another are farther by this much on average. */
static const double PACKAGE_STEP = 1.15;
/* Over 2 groups are tiles of one chip if they are smaller than this, or more numerous. */
enum { FEWEST_PACKAGE_CORES = 4, MOST_PACKAGES = 8 };

struct nearest_cpus {
	uint32_t first, second; /* the second is the CPU itself if there is only one other */
	uint32_t sibling;       /* the CPU itself if it has none */
};

static float
distance_ns(const struct matrix *matrix, uint32_t from, uint32_t to)
{
	return from != to ? *matrix_at(matrix, from, to) : INFINITY;
}

static struct nearest_cpus *
find_neighbours(const struct matrix *matrix)
{
	struct nearest_cpus *const all = keep(new_array(struct nearest_cpus, matrix->size));

	for (uint32_t cpu = 0; cpu < matrix->size; cpu++) {
		struct nearest_cpus near = {cpu, cpu, cpu};

		for (uint32_t other = 0; other < matrix->size; other++) {
			const float ns = distance_ns(matrix, cpu, other);

			if (ns < distance_ns(matrix, cpu, near.first))
				near = (struct nearest_cpus){other, near.first, cpu};
			else if (ns < distance_ns(matrix, cpu, near.second))
				near.second = other;
		}
		all[cpu] = near;
	}
	return all;
}

/* Returns the CPU itself if it seems to have no SMT sibling. */
static uint32_t
likely_sibling(const struct matrix *matrix, const struct nearest_cpus *near, uint32_t cpu)
{
	const float bound_ns = matrix->size > 2 ?
	    fminf(
		SIBLING_MARGIN * distance_ns(matrix, cpu, near[cpu].second), FARTHEST_SIBLING_NS) :
	    NEAREST_CORE_NS;

	return distance_ns(matrix, cpu, near[cpu].first) < bound_ns ? near[cpu].first : cpu;
}

/* Noise can hide a pair, so the two ways in which systems number siblings are tried too. */
enum smt_pairing { BY_NEARNESS, ADJACENT, HALF_APART, PAIRING_COUNT };

static uint32_t
sibling_by(enum smt_pairing pairing, const struct matrix *matrix, const struct nearest_cpus *near,
    double bound_ns, uint32_t cpu)
{
	if (pairing == BY_NEARNESS) {
		const uint32_t other = likely_sibling(matrix, near, cpu);

		if (matrix->size < FEW_CPUS && distance_ns(matrix, cpu, other) >= bound_ns)
			return cpu;
		return likely_sibling(matrix, near, other) == cpu ? other : cpu;
	}
	if (matrix->size % 2 != 0 || matrix->size == 2)
		return cpu;
	const uint32_t other =
	    pairing == ADJACENT ? cpu ^ 1 : (cpu + matrix->size / 2) % matrix->size;

	return distance_ns(matrix, cpu, other) < bound_ns ? other : cpu;
}

/* Where SMT is on, many CPUs have a sibling. A few close pairs are only neighbours. */
static void
find_siblings(const struct matrix *matrix, struct nearest_cpus *near)
{
	double *const to_next_core_ns = keep(new_array(double, matrix->size));
	uint32_t most_paired = 0;
	enum smt_pairing best = BY_NEARNESS;

	for (uint32_t cpu = 0; cpu < matrix->size; cpu++)
		to_next_core_ns[cpu] = distance_ns(matrix, cpu, near[cpu].second);
	sort_values(to_next_core_ns, matrix->size);
	const double bound_ns =
	    fmin(NOISY_SIBLING_MARGIN * to_next_core_ns[matrix->size / 2], FARTHEST_SIBLING_NS);

	for (enum smt_pairing pairing = BY_NEARNESS; pairing < PAIRING_COUNT; pairing++) {
		uint32_t paired = 0;

		for (uint32_t cpu = 0; cpu < matrix->size; cpu++)
			paired += sibling_by(pairing, matrix, near, bound_ns, cpu) != cpu;
		best = paired > most_paired ? pairing : best;
		most_paired = MAX(most_paired, paired);
	}
	for (uint32_t cpu = 0; 4 * most_paired > matrix->size && cpu < matrix->size; cpu++)
		near[cpu].sibling = sibling_by(best, matrix, near, bound_ns, cpu);
}

/* The latency to `to` from the neighbour of `from`; 0 unless that is a level above their own. */
static float
via_neighbour_ns(
    const struct matrix *matrix, const struct nearest_cpus *near, uint32_t from, uint32_t to)
{
	const uint32_t neighbour = near[from].first != to ? near[from].first : near[from].second;
	const float ns = distance_ns(matrix, neighbour, to);

	return ns > LEVEL_STEP * distance_ns(matrix, neighbour, from) ? ns : 0;
}

/* One reading that is too low would join two groups, so the neighbours of both can overrule it. */
static float
link_ns(const struct matrix *matrix, const struct nearest_cpus *near, uint32_t a, uint32_t b)
{
	const float own_ns = distance_ns(matrix, a, b);
	const float others_ns =
	    fminf(via_neighbour_ns(matrix, near, a, b), via_neighbour_ns(matrix, near, b, a));

	return others_ns > LEVEL_STEP * own_ns ? others_ns : own_ns;
}

/* A step of Prim's algorithm: a CPU, and its shortest link to those before it. */
struct tree_link {
	uint32_t cpu;
	float ns;
};

/* Orders the CPUs so that, for any bound, those connected by shorter links are adjacent. */
static struct tree_link *
spanning_order(const struct matrix *matrix, const struct nearest_cpus *near)
{
	struct tree_link *const order = keep(new_array(struct tree_link, matrix->size));

	for (uint32_t i = 0; i < matrix->size; i++)
		order[i] = (struct tree_link){i, INFINITY};
	for (uint32_t done = 1; done < matrix->size; done++) {
		const uint32_t last = order[done - 1].cpu;
		uint32_t best = done;

		for (uint32_t i = done; i < matrix->size; i++) {
			const uint32_t cpu = order[i].cpu;
			const float ns =
			    near[last].sibling == cpu ? 0 : link_ns(matrix, near, last, cpu);

			order[i].ns = fminf(order[i].ns, ns);
			best = order[i].ns < order[best].ns ? i : best;
		}
		const struct tree_link chosen = order[best];

		order[best] = order[done];
		order[done] = chosen;
	}
	return order;
}

/* Finds the shortest link that joins two clusters, and the shortest that joins two packages. */
static void
find_bounds(const struct tree_link *order, uint32_t count, double *bounds_ns)
{
	double *const lengths = keep(new_array(double, count));

	for (uint32_t i = 1; i < count; i++)
		lengths[i] = order[i].ns;
	sort_values(lengths, count);
	for (uint32_t i = 1; i < count; i++) {
		if (lengths[i - 1] > 0 && lengths[i] > LEVEL_STEP * lengths[i - 1]) {
			bounds_ns[SAME_CLUSTER] = fmin(bounds_ns[SAME_CLUSTER], lengths[i]);
			bounds_ns[SAME_PACKAGE] =
			    lengths[i] >= NEAREST_PACKAGE_NS ? lengths[i] : INFINITY;
		}
	}
}

struct cpu_groups {
	uint32_t ids[SAME_MACHINE]; /* the lowest CPU in its group at each level */
	uint32_t cpu;
};

static int
compare_groups(const void *left, const void *right)
{
	const struct cpu_groups *const a = left, *const b = right;

	for (size_t level = SAME_MACHINE; level-- > 0;)
		if (a->ids[level] != b->ids[level])
			return ORDER(a->ids[level], b->ids[level]);
	return ORDER(a->cpu, b->cpu);
}

/* A group at some level is a run of CPUs in the order whose links are under that level's bound. */
static void
number_cpus(struct model_machine *machine, const struct tree_link *order)
{
	const uint32_t count = machine->cpu_count;
	struct cpu_groups *const groups = keep(new_array(struct cpu_groups, count));
	double bounds_ns[SAME_MACHINE] = {1e-3, INFINITY, INFINITY};
	struct cpu next = {0};

	find_bounds(order, count, bounds_ns);
	for (size_t level = 0; level < SAME_MACHINE; level++) {
		for (uint32_t first = 0, end; first < count; first = end) {
			uint32_t lowest = order[first].cpu;

			for (end = first + 1; end < count && order[end].ns < bounds_ns[level];
			     end++)
				lowest = MIN(lowest, order[end].cpu);
			for (uint32_t i = first; i < end; i++) {
				groups[i].ids[level] = lowest;
				groups[i].cpu = order[i].cpu;
			}
		}
	}
	sort_array(groups, count, compare_groups);
	for (const struct cpu_groups *at = groups; at < groups + count; at++) {
		if (at > groups) {
			next.sibling = at->ids[SAME_CORE] == at[-1].ids[SAME_CORE];
			next.core += !next.sibling;
			next.cluster += at->ids[SAME_CLUSTER] != at[-1].ids[SAME_CLUSTER];
			next.package += at->ids[SAME_PACKAGE] != at[-1].ids[SAME_PACKAGE];
		}
		next.node = next.package;
		next.number = at->cpu;
		machine->cpus[at->cpu] = next;
	}
}

static uint32_t
count_groups(const struct model_machine *machine, bool of_packages)
{
	uint32_t last = 0;

	for (const struct cpu *at = machine->cpus; at < machine->cpus + machine->cpu_count; at++)
		last = MAX(last, of_packages ? at->package : at->cluster);
	return last + 1;
}

static bool
packages_are_plausible(const struct model_machine *machine)
{
	const uint32_t count = count_groups(machine, true);
	uint32_t cores[MOST_PACKAGES] = {0}, fewest = UINT32_MAX, most = 0;

	if (count > MOST_PACKAGES)
		return false;
	for (uint32_t i = 0; i < machine->cpu_count; i++)
		cores[machine->cpus[i].package] += machine->cpus[i].sibling == 0;
	for (uint32_t i = 0; i < count; i++) {
		fewest = MIN(fewest, cores[i]);
		most = MAX(most, cores[i]);
	}
	return most <= 2 * fewest && (count <= 2 || fewest >= FEWEST_PACKAGE_CORES);
}

/* Divides the clusters evenly among the packages, in order. */
static void
cut_into_packages(struct model_machine *machine, uint32_t packages)
{
	const uint32_t clusters = count_groups(machine, false);

	for (struct cpu *at = machine->cpus; at < machine->cpus + machine->cpu_count; at++) {
		at->package = at->cluster * packages / MAX(clusters, 1);
		at->node = at->package;
	}
}

static bool
packages_stand_apart(const struct model_machine *machine)
{
	double sums_ns[2] = {0}, counts[2] = {0};

	for (uint32_t a = 0; a < machine->cpu_count; a++) {
		for (uint32_t b = 0; b < a; b++) {
			const bool across = machine->cpus[a].package != machine->cpus[b].package;

			if (machine->cpus[a].cluster == machine->cpus[b].cluster)
				continue;
			sums_ns[across] += *matrix_at(&machine->matrix, a, b);
			counts[across]++;
		}
	}
	return sums_ns[true] * counts[false] > PACKAGE_STEP * sums_ns[false] * counts[true];
}

bool
model_machine_set_packages(struct model_machine *machine, uint32_t packages, struct error *error)
{
	const uint32_t clusters = count_groups(machine, false);

	if (packages == count_groups(machine, true))
		return true;
	if (clusters % packages != 0)
		return fail_input(error,
		    "the latencies show %" PRIu32 " group%s of cores, which %" PRIu32
		    " packages can't share evenly; describe the machine in a file, and give that "
		    "to --machine",
		    clusters, plural(clusters), packages);
	cut_into_packages(machine, packages);
	return true;
}

void
model_machine_of_matrix(struct model_machine *machine, struct matrix matrix, const char *name)
{
	struct nearest_cpus *const near = find_neighbours(&matrix);

	*machine = (struct model_machine){.name = keep(string_as_utf8(name)),
	    .caveat = matrix.note,
	    .cpus = keep(new_array(struct cpu, matrix.size)),
	    .cpu_count = matrix.size,
	    .matrix = matrix,
	    .fstat_ns = USUAL_FSTAT_NS};
	find_siblings(&matrix, near);
	number_cpus(machine, spanning_order(&matrix, near));
	if (packages_are_plausible(machine))
		return;
	/* Groups that can't be packages are tiles, of one package or two. */
	cut_into_packages(machine, count_groups(machine, false) % 2 == 0 ? 2 : 1);
	if (!packages_stand_apart(machine))
		cut_into_packages(machine, 1);
}
