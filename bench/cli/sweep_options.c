#include "cli/sweep_options.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/choice.h"
#include "catalogue/catalogue.h"
#include "cli/lists.h"
#include "machine/clock.h"

/* A window holds 100 turns a thread, so longer delays would make it take minutes. */
static const uint64_t LONGEST_DELAY_NS = 100 * NS_PER_MS;
static const uint64_t SHORTEST_DURATION_NS = 100 * NS_PER_US, LONGEST_DURATION_NS = 3600 * NS_PER_S;
/* Short, so that a block seldom spans a change in the machine; long against a sample's set-up. */
static const uint64_t WINDOW_NS = 5 * NS_PER_MS;
/* JSON readers keep whole numbers exact up to here. */
static const uint64_t HIGHEST_SEED = (UINT64_C(1) << 53) - 1;
enum { MOST_LINES = 4096 };

/* Full contention; a short section with work between; a system call. */
static const struct scenario DEFAULT_SCENARIOS[] = {
    {.workload = "counter"},
    {.workload = "counter", .hold_ns = 200, .think_ns = 2000},
    {.workload = "fstat"},
};

static bool
parse_cpus(struct sweep *sweep, const char *list, struct error *error)
{
	uint32_t *cpus = NULL;
	size_t count = 0;
	const bool ok = parse_cpu_list(list, &cpus, &count, error) &&
	    placement_by_numbers(&sweep->placement, &sweep->topology, cpus, count, error);

	free(cpus);
	sweep->placement_name = "listed";
	sweep->wants_pinning = true;
	return ok || fail_in_option(error, OPTION_CPUS);
}

static bool
parse_placement(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	size_t policy;

	if (option_given(arguments, OPTION_CPUS) && option_given(arguments, OPTION_PLACEMENT))
		return fail_input(error, "--cpus takes the place of --placement; give only one");
	if (option_given(arguments, OPTION_CPUS))
		return parse_cpus(sweep, option_value(arguments, OPTION_CPUS), error);
	if (!choose("placement", option_value(arguments, OPTION_PLACEMENT), PLACEMENT_NAMES,
		PLACEMENT_POLICY_COUNT, &policy, error))
		return false;
	sweep->placement = placement_by_policy(&sweep->topology, (enum placement_policy)policy);
	sweep->placement_name = PLACEMENT_NAMES[policy];
	sweep->wants_pinning = policy != PLACE_NONE;
	return true;
}

static bool
refuse_oversubscription(
    const struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	char *const allowed = option_given(arguments, OPTION_CPUS) ?
	    string_copy(option_value(arguments, OPTION_CPUS)) :
	    topology_cpu_list(&sweep->topology, ANY_KIND);

	error_set(error, ERROR_INPUT,
	    "%" PRIu32 " threads asked for, but only %" PRIu32
	    " CPU%s allowed (%s); add --oversubscribe to share them",
	    sweep_most_threads(sweep), sweep->cpu_count, sweep->cpu_count == 1 ? " is" : "s are",
	    sweep->cpu_count == sweep->placement.count ? allowed : "on the real machine");
	free(allowed);
	return false;
}

static bool
parse_threads(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	if (!parse_thread_list(option_value(arguments, OPTION_THREADS), &sweep->placement,
		sweep->cpu_count, &sweep->threads, &sweep->thread_count, error))
		return fail_in_option(error, OPTION_THREADS);
	return sweep_most_threads(sweep) <= sweep->cpu_count ||
	    option_given(arguments, OPTION_OVERSUBSCRIBE) ||
	    refuse_oversubscription(sweep, arguments, error);
}

/* The lists that multiply every scenario. */
struct variations {
	struct numbers lines, linkages;
};

static bool
parse_linkages(const char *list, struct numbers *linkages, struct error *error)
{
	struct strings names = {0};
	bool ok = parse_name_list(list, &names, error);
	size_t linkage;

	for (size_t i = 0; ok && i < names.count; i++)
		if ((ok = choose(
			 "linkage", names.items[i], LINKAGE_NAMES, LINKAGE_COUNT, &linkage, error)))
			*append(linkages->items, linkages->count) = linkage;
	strings_free(&names);
	return ok;
}
static bool
add_scenario(struct sweep *sweep, struct scenario scenario, const struct variations *variations,
    struct error *error)
{
	const struct workload_type *const workload = catalogue_workload(scenario.workload, error);

	if (workload == NULL)
		return false;
	scenario.workload = workload->name;
	for (size_t i = 0; i < (workload->takes_lines ? variations->lines.count : 1); i++) {
		scenario.lines =
		    workload->takes_lines ? (int32_t)variations->lines.items[i] : NO_LINES;
		for (size_t j = 0; j < variations->linkages.count; j++) {
			scenario.linkage = (enum linkage)variations->linkages.items[j];
			*append(sweep->scenarios, sweep->scenario_count) = scenario;
		}
	}
	return sweep->scenario_count * sweep->entrant_count * sweep->thread_count <= MAX_CELLS ||
	    fail_input(error,
		"the sweep has more than %d cells, which is the limit; shorten its lists",
		MAX_CELLS);
}

static bool
add_product(struct sweep *sweep, const struct arguments *arguments,
    const struct variations *variations, struct error *error)
{
	const char *const workload_list = option_value(arguments, OPTION_WORKLOADS);
	struct strings workloads = {0};
	struct numbers holds = {0}, thinks = {0};
	bool ok = (parse_name_list(
		       workload_list != NULL ? workload_list : "counter", &workloads, error) ||
		      fail_in_option(error, OPTION_WORKLOADS)) &&
	    (parse_time_list(
		 option_value(arguments, OPTION_HOLD), LONGEST_DELAY_NS, &holds, error) ||
		fail_in_option(error, OPTION_HOLD)) &&
	    (parse_time_list(
		 option_value(arguments, OPTION_THINK), LONGEST_DELAY_NS, &thinks, error) ||
		fail_in_option(error, OPTION_THINK));

	for (size_t i = 0; ok && i < workloads.count; i++)
		for (size_t j = 0; ok && j < holds.count; j++)
			for (size_t k = 0; ok && k < thinks.count; k++)
				ok = add_scenario(sweep,
				    (struct scenario){.workload = workloads.items[i],
					.hold_ns = holds.items[j],
					.think_ns = thinks.items[k]},
				    variations, error);
	strings_free(&workloads);
	free(holds.items);
	free(thinks.items);
	return ok;
}

static bool
lines_are_used(const struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->scenario_count; i++)
		if (sweep->scenarios[i].lines != NO_LINES)
			return true;
	return false;
}

static bool
parse_scenarios(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	struct variations variations = {0};
	bool ok = (parse_count_list(option_value(arguments, OPTION_LINES), MOST_LINES,
		       &variations.lines, error) ||
		      fail_in_option(error, OPTION_LINES)) &&
	    parse_linkages(option_value(arguments, OPTION_LINKAGE), &variations.linkages, error);

	if (option_given(arguments, OPTION_WORKLOADS) || option_given(arguments, OPTION_HOLD) ||
	    option_given(arguments, OPTION_THINK))
		ok = ok && add_product(sweep, arguments, &variations, error);
	else
		for (size_t i = 0; ok && i < COUNT_OF(DEFAULT_SCENARIOS); i++)
			ok = add_scenario(sweep, DEFAULT_SCENARIOS[i], &variations, error);
	free(variations.lines.items);
	free(variations.linkages.items);
	if (ok && option_given(arguments, OPTION_LINES) && !lines_are_used(sweep))
		return fail_input(
		    error, "--lines has no effect on these workloads; it is for counter");
	return ok;
}

static bool
parse_effort(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	uint64_t rounds;

	if (!parse_time(option_value(arguments, OPTION_DURATION), LONGEST_DURATION_NS,
		&sweep->duration_ns, error))
		return fail_in_option(error, OPTION_DURATION);
	if (sweep->duration_ns < SHORTEST_DURATION_NS)
		return fail_input(error, "--duration must be at least %s",
		    format_time(SHORTEST_DURATION_NS).chars);
	if (!parse_count(option_value(arguments, OPTION_ROUNDS), 1, MOST_ROUNDS, &rounds, error))
		return fail_in_option(error, OPTION_ROUNDS);
	sweep->rounds = (uint32_t)rounds;
	sweep->seed = (clock_read_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 16) & UINT32_MAX;
	return !option_given(arguments, OPTION_SEED) ||
	    parse_count(
		option_value(arguments, OPTION_SEED), 0, HIGHEST_SEED, &sweep->seed, error) ||
	    fail_in_option(error, OPTION_SEED);
}

bool
sweep_parse_machine(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	if (!parse_effort(sweep, arguments, error) ||
	    !topology_load(&sweep->topology, option_value(arguments, OPTION_TOPOLOGY), error) ||
	    !parse_placement(sweep, arguments, error))
		return false;
	sweep->cpu_count = sweep->placement.count;
	if (!option_given(arguments, OPTION_DRY_RUN))
		sweep->cpu_count = MIN(sweep->cpu_count, topology_real_cpu_count(&sweep->topology));
	return true;
}

bool
sweep_parse(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	sweep->window_ns = WINDOW_NS;
	return sweep_parse_machine(sweep, arguments, error) &&
	    parse_threads(sweep, arguments, error) && parse_scenarios(sweep, arguments, error);
}
