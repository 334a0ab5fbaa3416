/* A machine to simulate, and the reader of machine files such as those in machines/. */
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/choice.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/quantity.h"
#include "model/model.h"
#include "samples/scenario.h"

static const char SHIPPED_FOLDER[] = "bench/model/machines/";

enum machine_key {
	NAME,
	SOURCE,
	CAVEAT,
	MATRIX,
	FAMILY,
	PACKAGES,
	CORES,
	CLUSTER_CORES,
	SMT_CORES,
	FIRST_LATENCY,
	FSTAT = FIRST_LATENCY + LEVEL_COUNT,
	FIRST_COST,
	KEY_COUNT = FIRST_COST + COST_COUNT
};
static const char *const KEYS[KEY_COUNT] = {"name", "source", "caveat", "matrix", "costs",
    "packages", "cores", "cores-a-cluster", "smt-cores", "within-core", "within-cluster",
    "within-package", "between-packages", "fstat", COST_NAMES};

struct machine_file {
	char *texts[KEY_COUNT]; /* NULL if not given */
	uint64_t numbers[FIRST_COST];
	double costs_ns[COST_COUNT];
	struct costs family;
};

double
model_latency_ns(const struct model_machine *machine, uint32_t from, uint32_t to)
{
	const struct cpu *const a = &machine->cpus[from], *const b = &machine->cpus[to];

	if (from == to)
		return 0;
	if (machine->matrix.size > 0)
		return *matrix_at(&machine->matrix, from, to);
	if (a->cluster == b->cluster)
		return machine->level_ns[a->core == b->core ? SAME_CORE : SAME_CLUSTER];
	return machine->level_ns[a->package == b->package ? SAME_PACKAGE : SAME_MACHINE];
}

bool
model_machine_load_matrix(struct model_machine *machine, const char *path, struct error *error)
{
	FILE *const file = open_input(path, error);
	struct matrix matrix;

	if (file == NULL || !matrix_read(&matrix, file, path, error))
		return false;
	model_machine_of_matrix(machine, matrix, path);
	return costs_of_family(&machine->costs, GENERAL_COSTS, error);
}

static int
compare_neighbours(const void *left, const void *right)
{
	const struct cpu *const a = left, *const b = right;

	if (a->core != b->core)
		return ORDER(a->core, b->core);
	return ORDER(a->sibling, b->sibling);
}

struct topology
model_topology(const struct model_machine *machine)
{
	struct cpu *const cpus = new_array(struct cpu, machine->cpu_count);

	memcpy(cpus, machine->cpus, machine->cpu_count * sizeof(*cpus));
	sort_array(cpus, machine->cpu_count, compare_neighbours);
	return topology_of_cpus(cpus, machine->cpu_count);
}

struct machine_facts
model_facts(const struct model_machine *machine)
{
	struct topology topology = model_topology(machine);
	struct machine_facts facts = machine_shape(&topology);

	facts.cpu = machine->name;
	facts.latency_source = machine->source;
	facts.caveat = machine->caveat;
	facts.fstat_ns = (double)machine->fstat_ns;
	topology_free(&topology);
	return facts;
}

static void
add_caveat(struct model_machine *machine, const char *caveat)
{
	machine->caveat =
	    machine->caveat != NULL ? string_kept("%s; %s", machine->caveat, caveat) : caveat;
}

static bool
parse_value(struct machine_file *description, size_t key, char *text, struct error *error)
{
	if (key < FAMILY)
		return true;
	text[strcspn(text, "#")] = '\0';
	string_trim(text);
	if (key == FAMILY)
		return costs_of_family(&description->family, text, error);
	if (key >= FIRST_COST)
		return cost_parse(text, &description->costs_ns[key - FIRST_COST], error);
	uint64_t *const number = &description->numbers[key];

	if (key < FIRST_LATENCY)
		return parse_count(text, key != SMT_CORES, MAX_THREADS, number, error);
	return parse_time(text, MOST_LATENCY_NS, number, error) &&
	    (*number > 0 || fail_input(error, "it must be more than 0"));
}

static bool
read_setting(struct machine_file *description, char *line, struct error *error)
{
	char *const value = line + strcspn(line, ":=");
	size_t key;

	if (*value == '\0')
		return fail_input(error, "expected 'key: value'; for a matrix, use --matrix");
	*value = '\0';
	for (char *at = line; *at != '\0'; at++)
		*at = (char)tolower((unsigned char)*at);
	if (!choose("key", string_trim(line), KEYS, KEY_COUNT, &key, error))
		return false;
	if (description->texts[key] != NULL)
		return fail_input(error, "%s is given twice", KEYS[key]);
	description->texts[key] = string_trim(keep(string_as_utf8(value + 1)));
	return parse_value(description, key, description->texts[key], error) ||
	    fail_within(error, "%s", KEYS[key]);
}

/* Numbered as Linux mostly does: every core's first thread, and then the second ones. */
static void
lay_out_cpus(struct model_machine *machine, const uint64_t *numbers)
{
	const uint32_t cores = (uint32_t)numbers[CORES];

	for (uint32_t sibling = 0; sibling < 2; sibling++) {
		for (uint32_t core = 0; core < numbers[PACKAGES] * cores; core++) {
			const struct cpu cpu = {.number = machine->cpu_count,
			    .package = core / cores,
			    .node = core / cores,
			    .cluster = core / (uint32_t)numbers[CLUSTER_CORES],
			    .core = core,
			    .sibling = sibling};

			if (sibling == 0 || core % cores < numbers[SMT_CORES])
				*append(machine->cpus, machine->cpu_count) = cpu;
		}
	}
	keep(machine->cpus);
}

/* A far level that is quicker than a near one can be simulated, but is probably a mistake. */
static void
warn_of_inversions(struct model_machine *machine, const uint64_t *latencies)
{
	size_t inner = LEVEL_COUNT;

	for (size_t level = 0; level < LEVEL_COUNT; level++) {
		if (latencies[level] == 0)
			continue;
		if (inner < level && latencies[level] < latencies[inner])
			add_caveat(machine,
			    string_kept("%s (%s) is nearer than %s (%s), so check that they aren't "
					"swapped",
				KEYS[FIRST_LATENCY + level], format_time(latencies[level]).chars,
				KEYS[FIRST_LATENCY + inner], format_time(latencies[inner]).chars));
		inner = level;
	}
}

/* Builds the machine from its shape and its latencies by level, after filling in the defaults. */
static bool
apply_levels(struct model_machine *machine, struct machine_file *description, struct error *error)
{
	uint64_t *const numbers = description->numbers;

	if (numbers[CORES] == 0)
		return fail_input(error, "it needs 'cores', the number in each package");
	if (numbers[PACKAGES] == 0)
		numbers[PACKAGES] = 1;
	if (numbers[CLUSTER_CORES] == 0)
		numbers[CLUSTER_CORES] = numbers[CORES];
	if (numbers[CORES] % numbers[CLUSTER_CORES] != 0 || numbers[SMT_CORES] > numbers[CORES])
		return fail_input(
		    error, "cores-a-cluster must divide cores, and smt-cores can't exceed it");
	if (numbers[PACKAGES] * (numbers[CORES] + numbers[SMT_CORES]) > MAX_THREADS)
		return fail_input(error, "it has over %d CPUs, which is the limit", MAX_THREADS);

	const bool one_cluster = numbers[CLUSTER_CORES] == numbers[CORES];
	const bool has_level[LEVEL_COUNT] = {numbers[SMT_CORES] > 0,
	    !one_cluster && numbers[CLUSTER_CORES] > 1, numbers[CORES] > 1, numbers[PACKAGES] > 1};
	uint64_t *const latencies = numbers + FIRST_LATENCY;

	for (size_t level = 0; level < LEVEL_COUNT; level++)
		if (has_level[level] != (latencies[level] > 0))
			return fail_input(error,
			    has_level[level] ? "a machine of this shape needs '%s', a latency" :
					       "'%s' has no effect on a machine of this shape",
			    KEYS[FIRST_LATENCY + level]);
	*machine = (struct model_machine){0};
	warn_of_inversions(machine, latencies);
	if (one_cluster)
		latencies[SAME_CLUSTER] = latencies[SAME_PACKAGE];
	for (size_t level = 0; level < LEVEL_COUNT; level++)
		machine->level_ns[level] = (double)latencies[level];
	lay_out_cpus(machine, numbers);
	return true;
}

/* The matrix's path is relative to the machine file's folder. */
static bool
apply_matrix(struct model_machine *machine, const struct machine_file *description,
    const char *path, struct error *error)
{
	const char *const name = description->texts[MATRIX];
	const int folder_length = name[0] == '/' ? 0 : (int)(path_last_part(path) - path);
	const uint32_t packages = (uint32_t)description->numbers[PACKAGES];

	for (size_t key = CORES; key < FSTAT; key++)
		if (description->texts[key] != NULL)
			return fail_input(
			    error, "'%s' has no effect when 'matrix' is given", KEYS[key]);
	return model_machine_load_matrix(
		   machine, string_kept("%.*s%s", folder_length, path, name), error) &&
	    (packages == 0 || model_machine_set_packages(machine, packages, error));
}

bool
model_machine_read(struct model_machine *machine, FILE *file, const char *path, struct error *error)
{
	struct machine_file description = {.numbers[FSTAT] = USUAL_FSTAT_NS};
	char *const *const texts = description.texts;
	struct lines lines = lines_begin(file, path);
	enum line_outcome outcome;

	(void)costs_of_family(&description.family, GENERAL_COSTS, error);
	do
		outcome = lines_next(&lines, error);
	while (outcome == LINE_READ &&
	    (lines.text[0] == '#' || read_setting(&description, lines.text, error) ||
		fail_at_line(error, &lines)));
	lines_close(&lines);
	if (outcome != LINE_END)
		return false;
	if (texts[MATRIX] != NULL ? !apply_matrix(machine, &description, path, error) :
				    !apply_levels(machine, &description, error))
		return fail_within(error, "%s", path);

	machine->name = keep(string_as_utf8(string_or(texts[NAME], path)));
	machine->source = texts[SOURCE];
	if (texts[CAVEAT] != NULL)
		add_caveat(machine, texts[CAVEAT]);
	machine->fstat_ns = description.numbers[FSTAT];
	machine->costs = description.family;
	for (size_t cost = 0; cost < COST_COUNT; cost++)
		if (texts[FIRST_COST + cost] != NULL)
			costs_set(&machine->costs, cost, description.costs_ns[cost], false);
	return true;
}

struct strings
model_machine_names(void)
{
	struct strings names = {0};

	for (const struct embedded_file *file = EMBEDDED_FILES; file->path != NULL; file++)
		if (string_starts_with(file->path, SHIPPED_FOLDER))
			strings_take(&names, path_stem(file->path + strlen(SHIPPED_FOLDER)));
	strings_sort(&names);
	return names;
}

bool
model_machine_load(struct model_machine *machine, const char *name, struct error *error)
{
	const char *const text = embedded_text(string_kept("%s%s.txt", SHIPPED_FOLDER, name));

	if (text == NULL && strpbrk(name, "/.") == NULL && access(name, F_OK) != 0) {
		const struct strings names = strings_keep(model_machine_names());

		(void)choose(
		    "machine", name, (const char *const *)names.items, names.count, NULL, error);
		return false;
	}
	FILE *const file = text != NULL ? allocated(fmemopen((char *)text, strlen(text), "r")) :
					  open_input(name, error);

	return file != NULL && model_machine_read(machine, file, name, error);
}
