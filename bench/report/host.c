/* The table of `machine`, with advice on whatever makes this host noisy. */
#include "report/report.h"

#include "base/privacy.h"

/* A load of half a CPU is enough to disturb most of the samples that it overlaps. */
static const double BUSY_LOAD = 0.5;

const char *
slow_clock_in_words(const struct machine_facts *facts)
{
	static const char slow[] = "is slow to read, which lengthens waits and adds to short times";
	static const char coarse[] = "moves in steps of 1 ms or more, so short times are wrong";
	static const struct {
		const char *name, *fault;
	} sources[] = {{"hpet", slow}, {"acpi_pm", slow}, {"pit", slow}, {"jiffies", coarse},
	    {"refined-jiffies", coarse}};

	/* Linux may have found a faster clock faulty, so we don't advise forcing one. */
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (string_equal(string_or(facts->clock_source, ""), sources[i].name))
			return string_kept(
			    "the clock source, %s, %s; the kernel's log says why it was chosen",
			    sources[i].name, sources[i].fault);
	return NULL;
}

const char *
isolation_in_words(const struct machine_facts *facts)
{
	if (facts->isolated_cpus == NULL || !(facts->cpus > 1))
		return NULL;
	return string_kept(
	    "Linux doesn't balance threads among isolated CPUs (%s), so threads that aren't pinned "
	    "may all share one CPU; pin them, or choose other CPUs with taskset",
	    facts->isolated_cpus);
}

/* Sources of noise that the facts reveal, and what to do about each. */
static void
add_advice(struct strings *advice, const struct machine_facts *facts)
{
	const char *const governor = string_or(facts->governor, "performance");
	const char *const virtualisation = string_or(facts->virtualisation, "none");

	if (facts->emulated.value)
		strings_add(
		    advice, "This program is emulated. Its figures say nothing of real hardware.");
	if (facts->load_average > BUSY_LOAD)
		strings_add(advice,
		    "The load average is %.1f. Stop other programs, or avoid their CPUs with "
		    "--cpus.",
		    facts->load_average);
	if (facts->cpu_quota < facts->cpus)
		strings_add(advice,
		    "A cgroup quota allows %.3g CPUs. More threads than that will be throttled.",
		    facts->cpu_quota);
	if (!string_equal(governor, "performance"))
		strings_add(advice,
		    "The governor is %s, so clock speed follows load. For steadier figures: "
		    "cpupower frequency-set -g performance",
		    governor);
	if (string_equal(string_or(facts->boost, "off"), "on"))
		strings_add(advice,
		    "Boost is on, so a few threads run faster than many, whatever the lock. Turn "
		    "it off to see scaling alone.");
	if (!string_equal(virtualisation, "none") && !string_equal(virtualisation, "container"))
		strings_add(advice,
		    "This is a virtual machine. The host can move or pause its CPUs, which changes "
		    "the latency between them and disturbs samples. Trust ratios over absolute "
		    "figures.");
	if (facts->cpus > facts->cores)
		strings_add(advice,
		    "SMT is on. Other work on the same core slows a benchmark thread, and "
		    "lockbench can't detect that, so keep the whole machine quiet.");
	if (slow_clock_in_words(facts) != NULL)
		strings_add(advice, "Warning: %s.", slow_clock_in_words(facts));
	if (is_known_false(facts->can_pin))
		strings_add(advice,
		    "Threads can't be pinned here, so the scheduler decides placement. Use more "
		    "--rounds.");
	if (machine_lacks(facts, "schedstat"))
		strings_add(
		    advice, "Without schedstat, a disturbance goes unnoticed while a lock sleeps.");
	if (machine_lacks(facts, "futex"))
		strings_add(
		    advice, "Without a futex, futex and mcs-park yield where they would sleep.");
}

static void
add_facts(struct table *table, struct pairs facts, enum format format)
{
	const char *const unknown = format_is_for_people(format) ? "-" : NULL;

	each_item (const struct pair, fact, facts.items, facts.count) {
		table_begin_row(table);
		put_text(table, "name", "fact", fact->name);
		put_text(table, "value", "value",
		    fact->value != NULL ? keep(masked_text(fact->value)) : unknown);
	}
}

struct table
facts_table(const struct topology *topology, enum format format)
{
	const struct machine_facts machine = machine_facts(topology);
	const struct build_facts build = build_facts();
	struct table table = {0};

	add_facts(&table, record_as_pairs(&MACHINE_RECORD, &machine), format);
	add_facts(&table, record_as_pairs(&BUILD_RECORD, &build), format);
	add_advice(&table.after, &machine);
	return table;
}
