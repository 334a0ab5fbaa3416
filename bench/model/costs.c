/* The values of the model's free parameters for each family of CPUs, and how uncertain they are. */
#include <string.h>

#include "base/alloc.h"
#include "base/choice.h"
#include "model/fitted.h"
#include "model/model.h"

/* How far off a cost may be, as a factor. */
#define KNOWN 1.2
#define PUBLISHED 1.5
#define GUESSED 3.0
#define ANY_HINT 8.0
/* A family that borrows its costs from other CPUs has more doubt about a transfer. */
#define OWN 1.35
#define BORROWED 1.5
static const double KEEP_DOUBT = 1.5;
/* Prefetchers add to the misses in flight, and a busy interconnect takes from them. */
static const double OVERLAP_DOUBT = 1.5;
/* Measured by `machine --measure-matrix` in a Linux guest on Zen 3. Bare metal wakes sooner. */
static const double SYSCALL_NS = 480, WAKE_NS = 2300, RESUME_NS = 17000;

/*
 * Intel's optimization manual gives `pause` about 10 cycles on Broadwell and up to 140 on Skylake,
 * where .NET's runtime measured 37 ns. Sapphire Rapids borrows that. atomic_ns is read from figures
 * for one thread. misses_in_flight is the maker's count of a core's fill buffers on Broadwell,
 * Skylake, Sapphire Rapids and Zen 3, and a guess elsewhere.
 */
static const struct cpu_family {
	const char *name;
	double atomic_ns, directory_ns, hint_ns, hint_doubt, misses_in_flight, transfer_doubt;
	enum { PLAIN, ZEN, NEOVERSE } design;
} FAMILIES[] = {
    {GENERAL_COSTS, 6, FITTED_DIRECTORY_NS, 10, ANY_HINT, 16, BORROWED, PLAIN},
    {"broadwell", 7, FITTED_BROADWELL_DIRECTORY_NS, 4, PUBLISHED, 10, OWN, PLAIN},
    {"skylake", 6, FITTED_SKYLAKE_DIRECTORY_NS, 40, KNOWN, 10, OWN, PLAIN},
    {"sapphire-rapids", 6, FITTED_SKYLAKE_DIRECTORY_NS, 40, GUESSED, 16, BORROWED, PLAIN},
    {"zen", 5, FITTED_DIRECTORY_NS, 1.2, GUESSED, 16, OWN, ZEN},
    {"zen3", 2.6, FITTED_DIRECTORY_NS, 25, PUBLISHED, 24, OWN, ZEN},
    {"neoverse-n1", 10, FITTED_NEOVERSE_DIRECTORY_NS, 0.4, PUBLISHED, 16, OWN, NEOVERSE},
    {"neoverse-v1", 10, FITTED_NEOVERSE_DIRECTORY_NS, 0.4, PUBLISHED, 16, BORROWED, NEOVERSE},
};

struct strings
costs_families(void)
{
	struct strings names = {0};

	for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
		strings_add(&names, "%s", FAMILIES[i].name);
	return names;
}

const char *
costs_family_like(const char *cpu)
{
	static const char *const makers[][2] = {
	    {"AMD", "zen3"}, {"Intel", "skylake"}, {"Neoverse", "neoverse-n1"}};

	for (size_t i = 0; i < COUNT_OF(makers); i++)
		if (strstr(cpu, makers[i][0]) != NULL)
			return makers[i][1];
	return GENERAL_COSTS;
}

bool
costs_of_family(struct costs *costs, const char *name, struct error *error)
{
	const char *names[COUNT_OF(FAMILIES)];
	size_t index;

	for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
		names[i] = FAMILIES[i].name;
	if (!choose("CPU family", name, names, COUNT_OF(names), &index, error))
		return false;
	const struct cpu_family *const family = &FAMILIES[index];

	*costs = (struct costs){
	    .family = family->name,
	    .atomic_ns = family->atomic_ns,
	    .hint_ns = family->hint_ns,
	    .directory_ns = family->directory_ns,
	    .keep_ns = family->design == NEOVERSE ? FITTED_NEOVERSE_KEEP_NS : FITTED_KEEP_NS,
	    .syscall_ns = SYSCALL_NS,
	    .wake_ns = WAKE_NS,
	    .resume_ns = RESUME_NS,
	    .far_atomics = family->design == NEOVERSE,
	    .owns_early = family->design == ZEN,
	    .misses_in_flight = family->misses_in_flight,
	    .transfer_doubt = family->transfer_doubt,
	    .hint_doubt = family->hint_doubt,
	    .kernel_doubt = GUESSED,
	    .least_error_pct = FITTED_LEAST_ERROR_PCT,
	    .most_error_pct = FITTED_MOST_ERROR_PCT,
	    .band_scale = FITTED_BAND_SCALE,
	    .fitted = known_bool(true),
	};
	return true;
}

bool
cost_parse(const char *text, double *ns, struct error *error)
{
	char *end;

	*ns = strtod(text, &end);
	end += strspn(end, " ");
	return ((*end == '\0' || string_equal(end, "ns")) && *ns >= 0.01 && *ns <= MOST_COST_NS) ||
	    fail_input(error, "it needs a number of ns from 0.01 to %d", MOST_COST_NS);
}

void
costs_set(struct costs *costs, size_t cost, double ns, bool is_what_if)
{
	double *const places[COST_COUNT] = {&costs->atomic_ns, &costs->hint_ns,
	    &costs->directory_ns, &costs->keep_ns, &costs->syscall_ns, &costs->wake_ns,
	    &costs->resume_ns};
	double *const place = places[cost];

	if (place == &costs->directory_ns || place == &costs->keep_ns || is_what_if)
		costs->fitted.value &= *place == ns;
	if (place == &costs->hint_ns)
		costs->hint_doubt = KNOWN;
	if (place == &costs->resume_ns)
		costs->kernel_doubt = PUBLISHED;
	*place = ns;
}

bool
costs_apply_variable(struct costs *costs, struct error *error)
{
	static const char *const names[COST_COUNT] = {COST_NAMES};
	char *const settings = keep(string_copy(string_or(getenv(COSTS_VARIABLE), "")));
	char *rest;

	for (char *name = strtok_r(settings, " \t\n", &rest); name != NULL;
	     name = strtok_r(NULL, " \t\n", &rest)) {
		char *value = name + strcspn(name, "=");
		size_t cost;
		double ns;

		if (*value != '\0')
			*value++ = '\0';
		if (!choose("cost", name, names, COST_COUNT, &cost, error))
			return fail_within(error, COSTS_VARIABLE);
		if (!cost_parse(value, &ns, error))
			return fail_within(error, COSTS_VARIABLE ": %s", name);
		costs_set(costs, cost, ns, true);
	}
	return true;
}

static double
up_or_down(double doubt, bool up)
{
	return up ? doubt : 1 / doubt;
}

struct costs
costs_what_if(const struct costs *usual, size_t what_if, double *latency_scale)
{
	const bool first = what_if & 1, second = what_if & 2;
	const double kernel = up_or_down(usual->kernel_doubt, first != second);
	struct costs costs = *usual;

	*latency_scale = up_or_down(usual->transfer_doubt, first);
	costs.atomic_ns *= *latency_scale;
	costs.directory_ns *= *latency_scale;
	costs.hint_ns *= up_or_down(usual->hint_doubt, second);
	/*
	 * 4 sets can vary only 3 factors independently. This fourth one can't cancel another, since
	 * a higher value of either slows a lock.
	 */
	costs.keep_ns *= *latency_scale * up_or_down(KEEP_DOUBT, first == second);
	/* Firmware can turn far atomics off, and no published curve shows what they do. */
	costs.far_atomics &= second;
	/* Fewer misses overlap where the kernel is slow, so that these don't cancel either. */
	costs.misses_in_flight /= up_or_down(OVERLAP_DOUBT, first != second);
	costs.syscall_ns *= kernel;
	costs.wake_ns *= kernel;
	costs.resume_ns *= kernel;
	return costs;
}
