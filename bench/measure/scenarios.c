/* Makes a scenario for each combination of the workloads, settings and parameters given. */
#include "measure/sweep.h"

#include <string.h>

#include "base/choice.h"

/* The default scenarios: full contention, a short hold with work between, and a system call. */
static const struct {
	const char *workload;
	uint64_t hold_ns, think_ns;
} DEFAULTS[] = {{"counter", 0, 0}, {"counter", 200, 2000}, {"fstat", 0, 0}};

static const uint64_t LONGEST_OPERATION_NS = NS_PER_S;
/* A thread with longer gaps between its arrivals would look hung. */
enum { LEAST_THREAD_RATE = 10 };

/* The state of make_scenarios(). */
struct scenario_product {
	struct sweep *sweep;
	const struct scenario_lists *lists;
	struct error *error;
	const struct workload_type *workload;
	struct scenario *scenarios;
	size_t count;
	/* What the workloads so far have made use of. */
	bool settings_used[SETTING_COUNT], page_lock_used;
	struct strings known_params;
};

bool
scenario_is_default(const struct scenario *scenario)
{
	struct scenario plain = {.lines = NOT_SET,
	    .read_pct = NOT_SET,
	    .writers = NOT_SET,
	    .rate = NOT_SET,
	    .stall_ns = NOT_SET,
	    .stall_every = NOT_SET};

	for (size_t i = 0; i < COUNT_OF(DEFAULTS); i++) {
		plain.workload = DEFAULTS[i].workload;
		plain.hold_ns = DEFAULTS[i].hold_ns;
		plain.think_ns = DEFAULTS[i].think_ns;
		if (string_equal(scenario_title(scenario), scenario_title(&plain)))
			return true;
	}
	return false;
}

static struct scenario
with_param(struct scenario scenario, const char *name, const char *value)
{
	struct pair *const items = keep(new_array(struct pair, scenario.params.count + 1));

	for (size_t i = 0; i < scenario.params.count; i++)
		items[i] = scenario.params.items[i];
	items[scenario.params.count] = (struct pair){name, value};
	scenario.params = (struct pairs){items, scenario.params.count + 1};
	return scenario;
}

static bool
has_list(const struct scenario_lists *lists, size_t setting)
{
	return lists->settings[setting].count > 0;
}

static bool
takes_setting(const struct workload_type *workload, size_t index)
{
	if (index == READS_SETTING || index == WRITERS_SETTING)
		return workload->has_read;
	if (index == LINKAGE_SETTING)
		return !workload->by_pointer;
	return index != LINES_SETTING || workload->takes_lines;
}

static bool
add_scenario(struct scenario_product *product, struct scenario scenario)
{
	struct sweep *const sweep = product->sweep;
	double values[MAX_PARAMS];

	if (!params_resolve(product->workload, &scenario, values, product->error))
		return false;
	/* A thread that sleeps until another arrives would be counted as late. */
	if (scenario_has_rate(&scenario) && product->workload->has_stop)
		return fail_input(product->error,
		    "--rate doesn't go with %s, whose threads are paced by each other",
		    scenario.workload);
	if (scenario_has_rate(&scenario) &&
	    scenario.rate < (uint64_t)LEAST_THREAD_RATE * sweep_most_threads(sweep))
		return fail_input(product->error,
		    "--rate %s is too low for %s; each needs %d arrivals a second",
		    format_exact_si(scenario.rate).chars,
		    format_threads(sweep_most_threads(sweep)).chars, LEAST_THREAD_RATE);
	const struct work_delays delays =
	    product->workload->delays(values, (double)scenario.hold_ns);

	scenario.op_held_ns = (uint64_t)delays.held_ns;
	scenario.op_ns = (uint64_t)(delays.held_ns + delays.unheld_ns) + scenario.think_ns;
	if (scenario.op_ns > LONGEST_OPERATION_NS)
		return fail_input(product->error,
		    "one operation of '%s' would take %s, and the limit is %s, since a sample "
		    "needs 100 a thread; shorten --hold or --param",
		    scenario_title(&scenario), format_time(scenario.op_ns).chars,
		    format_time(LONGEST_OPERATION_NS).chars);
	*append(product->scenarios, product->count) = scenario;
	return product->count * sweep->candidate_count * sweep->thread_count <= MAX_CELLS ||
	    fail_input(product->error,
		"the run has more than %d cases, which is the limit; ask for fewer locks, settings "
		"or thread counts",
		MAX_CELLS);
}

/* NOLINTBEGIN(misc-no-recursion): each level takes one more setting. */
static bool
vary_params(
    struct scenario_product *product, struct scenario scenario, const struct work_param *param)
{
	const struct pairs given = product->lists->params;
	bool is_given = false;

	if (param->name == NULL)
		return add_scenario(product, scenario);
	strings_add_once(&product->known_params, param->name);
	for (size_t i = 0; i < given.count; i++) {
		if (!string_equal(given.items[i].name, param->name))
			continue;
		is_given = true;
		if (!vary_params(product, with_param(scenario, param->name, given.items[i].value),
			param + 1))
			return false;
	}
	return is_given || vary_params(product, scenario, param + 1);
}

static bool
vary_page_lock(struct scenario_product *product, struct scenario scenario)
{
	const struct strings given = product->lists->page_locks;
	const struct work_param *const params = product->workload->params;
	bool ok = true;

	if (!product->workload->has_page_lock)
		return vary_params(product, scenario, params);
	product->page_lock_used = true;
	if (given.count == 0)
		return vary_params(
		    product, with_param(scenario, PAGE_LOCK_PARAM, USUAL_PAGE_LOCK), params);
	for (size_t i = 0; ok && i < given.count; i++)
		ok = vary_params(
		    product, with_param(scenario, PAGE_LOCK_PARAM, given.items[i]), params);
	return ok;
}

static bool
vary_settings(struct scenario_product *product, struct scenario scenario, size_t index)
{
	if (index == SETTING_COUNT)
		return vary_page_lock(product, scenario);
	const struct numbers given = product->lists->settings[index];
	bool ok = true;

	if (given.count == 0 || !takes_setting(product->workload, index))
		return vary_settings(product, scenario, index + 1);
	product->settings_used[index] = true;
	for (size_t i = 0; ok && i < given.count; i++) {
		field_set_integer(&SETTINGS[index].field, &scenario, given.items[i]);
		ok = vary_settings(product, scenario, index + 1);
	}
	return ok;
}
/* NOLINTEND(misc-no-recursion) */

static bool
add_workload(
    struct scenario_product *product, const char *name, uint64_t hold_ns, uint64_t think_ns)
{
	struct sweep *const sweep = product->sweep;
	const struct unit_copy *const unit = compiler_load(&sweep->compiler,
	    (struct unit_key){sweep->backend->workload_unit, NULL, name}, product->error);

	if (unit == NULL)
		return false;
	product->workload = &unit->loop->workload;
	struct scenario scenario = scenario_of(product->workload->name);

	scenario.hold_ns = hold_ns > 0 ? hold_ns : product->workload->usual_hold_ns;
	if (!has_list(product->lists, RATE_SETTING))
		scenario.think_ns = think_ns > 0 ? think_ns : product->workload->usual_think_ns;
	memcpy(scenario.roles, product->workload->roles, sizeof(scenario.roles));
	if (product->workload->by_pointer && sweep->backend->virtual_clock == NULL)
		scenario.linkage = LINKAGE_CALL;
	if (!product->workload->takes_lines)
		scenario.lines = NOT_SET;
	if (!product->workload->has_read || has_list(product->lists, WRITERS_SETTING))
		scenario.read_pct = NOT_SET;
	if (has_list(product->lists, STALL_SETTING))
		scenario.stall_every = USUAL_STALL_EVERY;
	return vary_settings(product, scenario, 0);
}

static bool
check_page_lock(struct sweep *sweep, const char *name, struct error *error)
{
	if (strchr(name, ' ') != NULL)
		return fail_input(error, "a path here can't have a space in it");
	if (is_path(name))
		return compiler_queue(&sweep->compiler,
		    (struct unit_key){sweep->backend->lock_unit, name, NULL}, error);
	const struct lock_type *const lock = compiler_lock(&sweep->compiler, name, error);

	return lock != NULL &&
	    (!(lock->traits & LB_NO_EXCLUSION) ||
		fail_input(error, "%s can't guard a shared list", name));
}

/* An option that changes nothing would leave its user with a wrong idea of what was measured. */
static bool
check_all_used(const struct scenario_product *product, struct error *error)
{
	const struct scenario_lists *const lists = product->lists;
	bool ok = true;

	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (has_list(lists, i) && !product->settings_used[i])
			return fail_input(error,
			    "%s has no effect on these workloads; it is for %s", SETTINGS[i].option,
			    SETTINGS[i].meant_for);
	if (lists->page_locks.count > 0 && !product->page_lock_used)
		return fail_input(
		    error, "--page-lock has no effect on these workloads; it is for build");
	if (lists->params.count > 0 && product->known_params.count == 0)
		return fail_input(error,
		    "--param has no effect on these workloads; see 'lockbench list workloads'");
	for (size_t i = 0; ok && i < lists->params.count; i++)
		ok = choose("setting", lists->params.items[i].name,
		    (const char *const *)product->known_params.items, product->known_params.count,
		    NULL, error);
	return ok;
}

static bool
check_combination(const struct scenario_lists *lists, struct error *error)
{
	if (has_list(lists, READS_SETTING) && has_list(lists, WRITERS_SETTING))
		return fail_input(error, "--writers takes the place of --reads; give only one");
	if (has_list(lists, RATE_SETTING) && has_list(lists, THINK_SETTING))
		return fail_input(error, "--rate takes the place of --think; give only one");
	if (has_list(lists, LINKAGE_SETTING) &&
	    (has_list(lists, RATE_SETTING) || has_list(lists, STALL_SETTING)))
		return fail_input(error,
		    "--linkage has no effect with --rate or --stall, which call the lock by "
		    "pointer");
	return has_list(lists, STALL_SETTING) || !has_list(lists, STALL_EVERY_SETTING) ||
	    fail_input(error, "--stall-every needs --stall, which says how long a stall lasts");
}

bool
make_scenarios(struct sweep *sweep, const struct scenario_lists *lists, struct scenario **scenarios,
    size_t *count, struct error *error)
{
	struct scenario_product product = {.sweep = sweep, .lists = lists, .error = error};
	bool ok = check_combination(lists, error), has_settings = false;

	for (size_t i = 0; i < SETTING_COUNT; i++)
		has_settings |= has_list(lists, i) && i != LINES_SETTING && i != LINKAGE_SETTING;
	for (size_t i = 0; ok && i < lists->page_locks.count; i++)
		ok = check_page_lock(sweep, lists->page_locks.items[i], error) ||
		    fail_within(error, "--page-lock");
	for (size_t i = 0; ok && i < lists->workloads.count; i++)
		ok = add_workload(&product, lists->workloads.items[i], 0, 0);
	for (size_t i = 0;
	     ok && lists->workloads.count == 0 && i < (has_settings ? 1 : COUNT_OF(DEFAULTS)); i++)
		ok = add_workload(
		    &product, DEFAULTS[i].workload, DEFAULTS[i].hold_ns, DEFAULTS[i].think_ns);
	ok = ok && check_all_used(&product, error);
	strings_free(&product.known_params);
	*scenarios = keep(product.scenarios);
	*count = product.count;
	return ok;
}
