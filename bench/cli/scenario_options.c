#include "cli/scenario_options.h"

#include <string.h>

#include "base/alloc.h"
#include "base/choice.h"
#include "base/units.h"
#include "cli/lists.h"
#include "units/catalogue.h"
#include "units/params.h"

/* A window holds 100 turns a thread, so longer delays would make it take minutes. */
static const uint64_t LONGEST_DELAY_NS = 100 * NS_PER_MS;
enum { MOST_LINES = 4096 };

/* Full contention; a short section with work between; a system call. */
static const struct scenario DEFAULT_SCENARIOS[] = {
    {.workload = "counter"},
    {.workload = "counter", .hold_ns = 200, .think_ns = 2000},
    {.workload = "fstat"},
};

/* The lists that multiply every scenario, and what the workloads have made use of. */
struct variations {
	struct numbers lines, linkages;
	struct strings page_locks, settings;
	bool lines_used, page_lock_used;
	struct strings known_params;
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
check_page_lock(struct sweep *sweep, const char *name, struct error *error)
{
	if (strchr(name, ' ') != NULL)
		return fail_input(error, "a path here can't have a space in it");
	if (is_path(name))
		return workshop_order(&sweep->workshop,
		    (struct unit_key){
			sweep->model != NULL ? UNIT_MODEL_LOCK : UNIT_LOCK, name, NULL},
		    error);
	const struct lock_type *const lock = workshop_lock(&sweep->workshop, name, error);

	return lock != NULL &&
	    (!(lock->traits & LB_NO_EXCLUSION) ||
		fail_input(error, "%s can't guard a shared list", name));
}

/* "faults=1,4,cache=8" is short for faults=1, faults=4 and cache=8. */
static bool
parse_settings(const char *list, struct strings *settings, struct error *error)
{
	struct strings items = strings_split(list, ',');
	const char *named = NULL;
	bool ok = true;

	for (size_t i = 0; ok && i < items.count; i++) {
		const char *const item = items.items[i];

		named = strchr(item, '=') != NULL ? item : named;
		if (named == NULL || strchr(item, ' ') != NULL) {
			ok = fail_input(
			    error, "--param: '%.80s' is not of the form name=value", item);
			continue;
		}
		char *const setting = string_format(
		    "%.*s%s", named == item ? 0 : (int)strcspn(named, "=") + 1, named, item);

		if (!strings_contain(settings, setting))
			strings_add(settings, "%s", setting);
		free(setting);
	}
	strings_free(&items);
	return ok;
}

static bool
parse_variations(struct variations *variations, struct sweep *sweep,
    const struct arguments *arguments, struct error *error)
{
	if (!parse_count_list(
		option_value(arguments, OPTION_LINES), MOST_LINES, &variations->lines, error))
		return fail_in_option(error, OPTION_LINES);
	if (!parse_name_list(
		option_value(arguments, OPTION_PAGE_LOCK), &variations->page_locks, error))
		return fail_in_option(error, OPTION_PAGE_LOCK);
	for (size_t i = 0;
	     option_given(arguments, OPTION_PAGE_LOCK) && i < variations->page_locks.count; i++)
		if (!check_page_lock(sweep, variations->page_locks.items[i], error))
			return fail_in_option(error, OPTION_PAGE_LOCK);
	return parse_linkages(
		   option_value(arguments, OPTION_LINKAGE), &variations->linkages, error) &&
	    (!option_given(arguments, OPTION_PARAM) ||
		parse_settings(
		    option_value(arguments, OPTION_PARAM), &variations->settings, error));
}

/* Each of `choices` after each of `combinations`. It stops growing once it is too large anyway. */
static void
multiply(struct strings *combinations, const struct strings *choices, const char *name,
    const char *label)
{
	struct strings product = {0};

	for (size_t i = 0; i < combinations->count; i++)
		for (size_t j = 0; j < choices->count && product.count <= MAX_CELLS; j++)
			if (name == NULL ||
			    (string_starts_with(choices->items[j], name) &&
				choices->items[j][strlen(name)] == '='))
				strings_add(&product, "%s%s%s%s", combinations->items[i],
				    combinations->items[i][0] != '\0' ? " " : "", label,
				    choices->items[j]);
	if (product.count > 0) {
		strings_free(combinations);
		*combinations = product;
	}
}

static struct strings
combinations_for(const struct workload_type *workload, struct variations *variations)
{
	struct strings combinations = strings_split("", ' ');

	variations->lines_used |= workload->takes_lines;
	variations->page_lock_used |= workload->has_page_lock;
	if (workload->has_page_lock)
		multiply(&combinations, &variations->page_locks, NULL, PAGE_LOCK_PARAM "=");
	for (const struct work_param *param = workload->params; param->name != NULL; param++) {
		if (!strings_contain(&variations->known_params, param->name))
			strings_add(&variations->known_params, "%s", param->name);
		multiply(&combinations, &variations->settings, param->name, "");
	}
	return combinations;
}

static bool
add_scenario(struct sweep *sweep, struct scenario scenario, struct variations *variations,
    struct error *error)
{
	const struct workload_type *const workload =
	    workshop_workload(&sweep->workshop, scenario.workload, sweep->model != NULL, error);
	double values[MAX_PARAMS];

	if (workload == NULL)
		return false;
	const size_t first = sweep->params.count,
		     line_counts = workload->takes_lines ? variations->lines.count : 1;

	scenario.workload = workload->name;
	strings_take_all(&sweep->params, combinations_for(workload, variations));
	for (size_t i = first; i < sweep->params.count; i++) {
		scenario.params = sweep->params.items[i];
		if (!params_resolve(workload, scenario.params, values, error))
			return false;
		for (size_t j = 0; j < line_counts * variations->linkages.count; j++) {
			scenario.lines = workload->takes_lines ?
			    (int32_t)variations->lines.items[j / variations->linkages.count] :
			    NO_LINES;
			scenario.linkage =
			    (enum linkage)
				variations->linkages.items[j % variations->linkages.count];
			*append(sweep->scenarios, sweep->scenario_count) = scenario;
		}
		if (sweep->scenario_count * sweep->entrant_count * sweep->thread_count > MAX_CELLS)
			return fail_input(error,
			    "the sweep has more than %d cells, which is the limit; shorten its "
			    "lists",
			    MAX_CELLS);
	}
	return true;
}

static bool
add_product(struct sweep *sweep, const struct arguments *arguments, struct variations *variations,
    struct error *error)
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

	for (size_t i = 0; ok && i < workloads.count; i++) {
		for (size_t j = 0; ok && j < holds.count; j++)
			for (size_t k = 0; ok && k < thinks.count; k++)
				ok = add_scenario(sweep,
				    (struct scenario){.workload = workloads.items[i],
					.hold_ns = holds.items[j],
					.think_ns = thinks.items[k]},
				    variations, error);
	}
	strings_free(&workloads);
	free(holds.items);
	free(thinks.items);
	return ok;
}

/* An option that changes nothing would leave its user with a wrong idea of what was measured. */
static bool
check_all_used(
    const struct variations *variations, const struct arguments *arguments, struct error *error)
{
	bool ok = true;

	if (option_given(arguments, OPTION_LINES) && !variations->lines_used)
		return fail_input(
		    error, "--lines has no effect on these workloads; it is for counter");
	if (option_given(arguments, OPTION_PAGE_LOCK) && !variations->page_lock_used)
		return fail_input(
		    error, "--page-lock has no effect on these workloads; it is for build");
	if (variations->settings.count > 0 && variations->known_params.count == 0)
		return fail_input(error,
		    "--param has no effect on these workloads; see 'lockbench list workloads'");
	for (size_t i = 0; ok && i < variations->settings.count; i++) {
		char *const name = allocated(strndup(
		    variations->settings.items[i], strcspn(variations->settings.items[i], "=")));

		ok = choose("setting", name, (const char *const *)variations->known_params.items,
		    variations->known_params.count, NULL, error);
		free(name);
	}
	return ok;
}

bool
parse_scenarios(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	struct variations variations = {0};
	bool ok = parse_variations(&variations, sweep, arguments, error);

	if (option_given(arguments, OPTION_WORKLOADS) || option_given(arguments, OPTION_HOLD) ||
	    option_given(arguments, OPTION_THINK))
		ok = ok && add_product(sweep, arguments, &variations, error);
	else
		for (size_t i = 0; ok && i < COUNT_OF(DEFAULT_SCENARIOS); i++)
			ok = add_scenario(sweep, DEFAULT_SCENARIOS[i], &variations, error);
	ok = ok && check_all_used(&variations, arguments, error);
	free(variations.lines.items);
	free(variations.linkages.items);
	strings_free(&variations.page_locks);
	strings_free(&variations.settings);
	strings_free(&variations.known_params);
	return ok;
}
