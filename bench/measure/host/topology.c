/* Loads a topology with hwloc, and turns it into a flat list of CPUs. */
#include "measure/host/topology.h"

#include <hwloc.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/files.h"
#include "measure/host/system.h"

/* hwloc separates cores whose top frequencies differ slightly. We merge them within this ratio. */
static const double SAME_SPEED_RATIO = 0.9;

/* hwloc's own parser takes no byte order mark or CR, and so gets the file line by line. */
static bool
read_xml(struct text *xml, const char *path, struct error *error)
{
	FILE *const file = open_input(path, error);

	if (file == NULL)
		return false;
	struct lines lines = lines_begin(file, path);
	enum line_outcome outcome = lines_next(&lines, error);

	for (; outcome == LINE_READ && xml->length < INT_MAX / 2;
	     outcome = lines_next(&lines, error))
		text_add(xml, "%s\n", lines.text);
	lines_close(&lines);
	return outcome != LINE_ERROR;
}

/* hwloc doesn't say why it refused a file, so look for the usual reasons. */
static bool
fail_for_xml(const char *xml, const char *path, struct error *error)
{
	static const char versioned[] = "<topology version=\"";
	const char *const tag = strstr(xml, versioned);
	const long version = tag != NULL ? strtol(tag + strlen(versioned), NULL, 10) : 0;

	if (strstr(xml, "<topology") == NULL)
		return fail_input(error, "%s is not an hwloc XML file; make one with lstopo", path);
	if (strstr(xml, "</topology>") == NULL)
		return fail_input(
		    error, "%s is cut short: it has no </topology>; copy it again", path);
	if (version > HWLOC_API_VERSION >> 16)
		return fail_input(error,
		    "%s is in version %ld of hwloc's XML, which hwloc %s can't load; save it as "
		    "version 2, with 'lstopo --export-xml-flags v2 FILE.xml'",
		    path, version, HWLOC_VERSION);
	return fail_input(error,
	    "hwloc cannot load the topology %s; HWLOC_XML_VERBOSE=1 has it say why, and lstopo "
	    "makes a new one",
	    path);
}

static bool
load_xml(hwloc_topology_t hwloc, const char *path, struct error *error)
{
	struct text text = {0};
	const bool was_read = read_xml(&text, path, error);
	char *const xml = text_take(&text);
	const bool ok = was_read &&
	    ((strstr(xml, "</topology>") != NULL &&
		 hwloc_topology_set_xmlbuffer(hwloc, xml, (int)strlen(xml) + 1) == 0 &&
		 hwloc_topology_load(hwloc) == 0) ||
		fail_for_xml(xml, path, error));

	free(xml);
	return ok;
}

static bool
load_source(hwloc_topology_t hwloc, const char *source, struct error *error)
{
	if (source == NULL)
		return hwloc_topology_load(hwloc) == 0 ||
		    fail_environment(error, "hwloc cannot read this machine's topology");
	if (access(source, F_OK) == 0)
		return load_xml(hwloc, source, error);
	return (hwloc_topology_set_synthetic(hwloc, source) == 0 &&
		   hwloc_topology_load(hwloc) == 0) ||
	    fail_input(error,
		"'%s' is neither a file nor a synthetic topology, such as 'pack:2 core:8 pu:2'",
		source);
}

/* hwloc honours cgroups by itself, but not taskset. */
static void
restrict_to_binding(hwloc_topology_t hwloc)
{
	hwloc_bitmap_t bound = allocated(hwloc_bitmap_alloc());

	if (hwloc_get_cpubind(hwloc, bound, HWLOC_CPUBIND_PROCESS) == 0)
		(void)hwloc_topology_restrict(hwloc, bound, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
	hwloc_bitmap_free(bound);
}

static const char *
kind_fact(hwloc_topology_t hwloc, unsigned kind, const char *name)
{
	struct hwloc_info_s *facts = NULL;
	unsigned count = 0;

#if HWLOC_API_VERSION >= 0x30000
	struct hwloc_infos_s *infos = NULL;

	if (hwloc_cpukinds_get_info(hwloc, kind, NULL, NULL, &infos, 0) == 0) {
		facts = infos->array;
		count = infos->count;
	}
#else
	hwloc_cpukinds_get_info(hwloc, kind, NULL, NULL, &count, &facts, 0);
#endif
	for (unsigned i = 0; i < count; i++)
		if (string_equal(facts[i].name, name))
			return facts[i].value;
	return "";
}

/*
 * Whether two of hwloc's kinds of core should count as one. Every measure of speed must be close,
 * since Linux can give Zen 5 and Zen 5c the same capacity. If all are equal, hwloc must have
 * separated the kinds for another reason, so they stay apart.
 */
static bool
kinds_are_alike(hwloc_topology_t hwloc, unsigned slower, unsigned faster)
{
	static const char *const speeds[] = {
	    "LinuxCapacity", "FrequencyMaxMHz", "FrequencyBaseMHz"};
	bool differ_slightly = false;

	if (!string_equal(
		kind_fact(hwloc, slower, "CoreType"), kind_fact(hwloc, faster, "CoreType")))
		return false;
	for (size_t i = 0; i < COUNT_OF(speeds); i++) {
		const double one = strtod(kind_fact(hwloc, slower, speeds[i]), NULL);
		const double other = strtod(kind_fact(hwloc, faster, speeds[i]), NULL);

		if (MIN(one, other) < SAME_SPEED_RATIO * MAX(one, other))
			return false;
		differ_slightly |= one != other;
	}
	return differ_slightly;
}

static void
assign_kinds(struct topology *topology)
{
	hwloc_topology_t hwloc = topology->hwloc;
	const unsigned count = (unsigned)MAX(hwloc_cpukinds_get_nr(hwloc, 0), 0);
	uint32_t *const merged = new_array(uint32_t, count);

	/* hwloc lists the slowest kind first. */
	for (unsigned kind = count; kind > 1; kind--)
		merged[kind - 2] = merged[kind - 1] + !kinds_are_alike(hwloc, kind - 2, kind - 1);
	topology->kind_count = merged[0] + 1;
	for (uint32_t i = 0; i < topology->cpu_count; i++) {
		const int kind = hwloc_cpukinds_get_by_cpuset(
		    hwloc, hwloc_get_obj_by_type(hwloc, HWLOC_OBJ_PU, i)->cpuset, 0);

		topology->cpus[i].kind = kind >= 0 ? merged[kind] : 0;
	}
	free(merged);
}

/* The nearest ancestor that has memory of its own stands for the CPU's NUMA node. */
static hwloc_obj_t
memory_owner(hwloc_obj_t object)
{
	while (object->parent != NULL && object->memory_arity == 0)
		object = object->parent;
	return object;
}

struct topology
topology_of_cpus(struct cpu *cpus, uint32_t count)
{
	const struct cpu *const last = &cpus[count - 1];
	struct topology topology = {.cpus = cpus,
	    .cpu_count = count,
	    .package_count = last->package + 1,
	    .node_count = last->node + 1,
	    .core_count = last->core + 1,
	    .kind_count = 1};

	for (uint32_t i = 0; i < count; i++)
		topology.number_limit = MAX(topology.number_limit, cpus[i].number + 1);
	topology.places = new_array(uint32_t, topology.number_limit);
	for (uint32_t i = 0; i < count; i++)
		topology.places[cpus[i].number] = i + 1;
	return topology;
}

static struct topology
list_cpus(hwloc_topology_t hwloc)
{
	const uint32_t count = (uint32_t)hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_PU);
	struct cpu *const cpus = new_array(struct cpu, count);
	hwloc_obj_t last_package = NULL, last_node = NULL, last_l3 = NULL, last_core = NULL;
	struct cpu cpu = {0};

	for (uint32_t i = 0; i < count; i++) {
		hwloc_obj_t pu = hwloc_get_obj_by_type(hwloc, HWLOC_OBJ_PU, i);
		hwloc_obj_t package = hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_PACKAGE, pu);
		hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_CORE, pu);
		hwloc_obj_t l3 = hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_L3CACHE, pu);
		hwloc_obj_t node = memory_owner(pu);
		const bool same_core = core != NULL && core == last_core;

		cpu.number = pu->os_index;
		cpu.package += i > 0 && package != last_package;
		cpu.node += i > 0 && node != last_node;
		cpu.l3 += i > 0 && l3 != last_l3;
		cpu.core += i > 0 && !same_core;
		cpu.sibling = same_core ? cpu.sibling + 1 : 0;
		cpus[i] = cpu;
		last_package = package;
		last_node = node;
		last_l3 = l3;
		last_core = core;
	}
	return topology_of_cpus(cpus, count);
}

bool
topology_load(struct topology *topology, const char *source, struct error *error)
{
	hwloc_topology_t hwloc;

	*topology = (struct topology){0};
	if (hwloc_topology_init(&hwloc) != 0)
		return fail_environment(error, "hwloc cannot start");
	if (!load_source(hwloc, source, error)) {
		hwloc_topology_destroy(hwloc);
		return false;
	}
	if (hwloc_topology_is_thissystem(hwloc))
		restrict_to_binding(hwloc);
	*topology = list_cpus(hwloc);
	topology->hwloc = hwloc;
	topology->is_this_machine = hwloc_topology_is_thissystem(hwloc);
	/* On another machine's topology hwloc claims to bind, and does nothing. */
	topology->can_pin = MAY_PIN && topology->is_this_machine &&
	    hwloc_topology_get_support(hwloc)->cpubind->set_thisthread_cpubind;
	assign_kinds(topology);
	return true;
}

void
topology_free(struct topology *topology)
{
	if (topology->hwloc != NULL)
		hwloc_topology_destroy(topology->hwloc);
	free(topology->cpus);
	free(topology->places);
}

const struct cpu *
topology_find(const struct topology *topology, uint32_t number)
{
	const uint32_t place = number < topology->number_limit ? topology->places[number] : 0;

	return place > 0 ? &topology->cpus[place - 1] : NULL;
}

bool
topology_pin(const struct topology *topology, uint32_t number)
{
	hwloc_bitmap_t set = allocated(hwloc_bitmap_alloc());
	const bool pinned = topology->can_pin && hwloc_bitmap_only(set, number) == 0 &&
	    hwloc_set_cpubind(topology->hwloc, set, HWLOC_CPUBIND_THREAD) == 0 &&
	    hwloc_get_cpubind(topology->hwloc, set, HWLOC_CPUBIND_THREAD) == 0 &&
	    hwloc_bitmap_weight(set) == 1 && hwloc_bitmap_isset(set, number);

	hwloc_bitmap_free(set);
	return pinned;
}

const char *
topology_cpu_list(const struct topology *topology, int kind)
{
	hwloc_bitmap_t set = allocated(hwloc_bitmap_alloc());
	char *list = NULL;

	for (uint32_t i = 0; i < topology->cpu_count; i++)
		if (kind == ANY_KIND || topology->cpus[i].kind == (uint32_t)kind)
			hwloc_bitmap_set(set, topology->cpus[i].number);
	hwloc_bitmap_list_asprintf(&list, set);
	hwloc_bitmap_free(set);
	return keep(allocated(list));
}

const char *
topology_fact(const struct topology *topology, const char *name)
{
	hwloc_obj_t package = hwloc_get_obj_by_type(topology->hwloc, HWLOC_OBJ_PACKAGE, 0);
	const char *const fact = package != NULL ? hwloc_obj_get_info_by_name(package, name) : NULL;

	return fact != NULL ? fact :
			      hwloc_obj_get_info_by_name(hwloc_get_root_obj(topology->hwloc), name);
}
