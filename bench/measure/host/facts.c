/* Collects the facts about this machine and this build that a results file records. */
#include "measure/host/facts.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/files.h"
#include "build_info.h"
#include "measure/host/system.h"
#include "support/cache_line.h"
#include "support/hint_rate.h"
#include "support/sleeping.h"
#include "support/waiting.h"

#ifdef __clang__
#define COMPILER "clang " __clang_version__
#else
#define COMPILER "gcc " __VERSION__
#endif

#define CPU_FOLDER "/sys/devices/system/cpu"

#define RECORD struct machine_facts
const struct record_type MACHINE_RECORD = {
    FIELDS({FIELD(host)}, {FIELD(arch)}, {FIELD(cpu)}, {FIELD(packages)}, {FIELD(numa_nodes)},
	{FIELD(cores)}, {FIELD(cpus)}, {FIELD(allowed_cpus)}, {FIELD(core_kinds)},
	{FIELD(topology)}, {FIELD(can_pin)}, {FIELD(missing)}, {FIELD(page_size)}, {FIELD(os)},
	{FIELD(governor)}, {FIELD(boost)}, {FIELD(virtualisation)}, {FIELD(emulated)},
	{FIELD(cpu_quota)}, {FIELD(load_average)}, {FIELD(clock_source)}, {FIELD(isolated_cpus)},
	{FIELD(hint_ns), .sparse = true}, {FIELD(latency_source), .sparse = true},
	{FIELD(caveat), .sparse = true}, {FIELD(fstat_ns), .sparse = true}),
    .writes_null = true};

#undef RECORD
#define RECORD struct build_facts
const struct record_type BUILD_RECORD = {
    FIELDS({FIELD(version)}, {FIELD(commit)}, {FIELD(compiler)}, {FIELD(flags)}, {FIELD(lto)},
	{FIELD(atomics)}, {FIELD(spin_hint)}, {FIELD(cache_line)}, {FIELD(target)},
	{FIELD_CALLED("static", is_static)}),
    .writes_null = true};

/* Linux on arm64 gives part numbers, and no name. */
static const char *
cpu_model(const struct topology *topology)
{
	static const struct {
		const char *part, *name;
	} arm_parts[] = {
	    {"0xd03", "Cortex-A53"},
	    {"0xd08", "Cortex-A72"},
	    {"0xd0b", "Cortex-A76"},
	    {"0xd0c", "Neoverse N1"},
	    {"0xd40", "Neoverse V1"},
	    {"0xd49", "Neoverse N2"},
	    {"0xd4f", "Neoverse V2"},
	};
	const char *const model = topology_fact(topology, "CPUModel");
	const char *const maker = topology_fact(topology, "CPUImplementer");
	const char *const part = topology_fact(topology, "CPUPart");

	if (model != NULL)
		return string_trim(keep(string_copy(model)));
	if (maker == NULL || part == NULL)
		return NULL;
	for (size_t i = 0; string_equal(maker, "0x41") && i < COUNT_OF(arm_parts); i++)
		if (string_equal(part, arm_parts[i].part))
			return string_kept("Arm %s", arm_parts[i].name);
	return string_kept("implementer %s, part %s", maker, part);
}

static const char *
core_kinds(const struct topology *topology)
{
	struct text kinds = {0};

	for (uint32_t kind = 0; kind < topology->kind_count; kind++)
		text_add_item(&kinds, " > ", "%s", topology_cpu_list(topology, (int)kind));
	return text_keep(&kinds);
}

static const char *
governors(const struct topology *topology)
{
	struct strings seen = {0};

	for (uint32_t i = 0; i < topology->cpu_count; i++) {
		char *const governor =
		    read_small_file(CPU_FOLDER "/cpu%" PRIu32 "/cpufreq/scaling_governor",
			topology->cpus[i].number);

		if (governor != NULL)
			strings_add_once(&seen, governor);
		free(governor);
	}
	strings_keep(seen);
	return seen.count > 0 ? strings_in_prose(&seen) : NULL;
}

static const char *
boost_state(void)
{
	const char *const boost = keep(read_small_file(CPU_FOLDER "/cpufreq/boost"));
	const char *const no_turbo = keep(read_small_file(CPU_FOLDER "/intel_pstate/no_turbo"));

	if (boost != NULL)
		return string_equal(boost, "1") ? "on" : "off";
	if (no_turbo != NULL)
		return string_equal(no_turbo, "0") ? "on" : "off";
	return NULL;
}

static char *
missing_services(const struct topology *topology)
{
	struct text missing = {0};

	if (!topology->can_pin)
		text_add_item(&missing, ", ", "pinning");
	if (!system_thread_usage().knows_queue)
		text_add_item(&missing, ", ", "schedstat");
	if (!LB_HAS_FUTEX)
		text_add_item(&missing, ", ", "futex");
	return missing.chars;
}

/* The time that one spin hint takes, measured in the same way as the locks do. */
static double
hint_ns(void)
{
	const uint32_t hints_a_ms = lb_measure_hints_a_ms(lb_time_hints_ns);

	return hints_a_ms > 0 ? round(100.0 * NS_PER_MS / hints_a_ms) / 100 : NAN;
}

bool
machine_lacks(const struct machine_facts *facts, const char *service)
{
	return strstr(string_or(facts->missing, ""), service) != NULL;
}

struct machine_facts
machine_shape(const struct topology *topology)
{
	struct machine_facts facts;

	record_clear(&MACHINE_RECORD, &facts);
	facts.packages = topology->package_count;
	facts.numa_nodes = topology->node_count;
	facts.cores = topology->core_count;
	facts.cpus = topology->cpu_count;
	return facts;
}

struct machine_facts
machine_facts(const struct topology *topology)
{
	struct machine_facts facts = machine_shape(topology);
	struct utsname system = {0};

	uname(&system);
	getloadavg(&facts.load_average, 1);
	facts.load_average = round(facts.load_average * 100) / 100;
	facts.host = string_kept("%s", system.nodename);
	facts.arch = string_kept("%s", system.machine);
	facts.cpu = cpu_model(topology);
	facts.allowed_cpus = topology_cpu_list(topology, ANY_KIND);
	facts.core_kinds = core_kinds(topology);
	facts.topology = topology->is_this_machine ? "detected" : "supplied";
	facts.can_pin = known_bool(topology->can_pin);
	facts.missing = keep(missing_services(topology));
	facts.page_size = (double)system_page_bytes();
	facts.os = string_kept("%s %s", system.sysname, system.release);
	facts.governor = governors(topology);
	facts.boost = boost_state();
	facts.virtualisation = system_virtualisation();
	facts.emulated = known_bool(system_is_emulated());
	facts.cpu_quota = cgroup_cpu_quota("");
	facts.clock_source = keep(
	    read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource"));
	if (topology->is_this_machine)
		facts.isolated_cpus = kernel_isolated_among(facts.allowed_cpus);
	facts.hint_ns = hint_ns();
	return facts;
}

struct build_facts
build_facts(void)
{
	return (struct build_facts){
	    .version = LOCKBENCH_VERSION,
	    .commit = BUILD_COMMIT[0] != '\0' ? BUILD_COMMIT : NULL,
	    .compiler = string_trim(keep(string_copy(COMPILER))),
	    .flags = BUILD_FLAGS,
	    .lto = BUILD_LTO,
	    .atomics = BUILD_ATOMICS[0] != '\0' ? BUILD_ATOMICS : NULL,
	    .spin_hint = sizeof(LB_WAIT_INSTRUCTION) > 1 ? LB_WAIT_INSTRUCTION : "none",
	    .cache_line = LB_CACHE_LINE,
	    .target = BUILD_TARGET,
	    .is_static = known_bool(IS_STATIC),
	};
}
