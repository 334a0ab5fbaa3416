/* Turns the options of run, simulate, ab and check into a sweep. */
#include "cli/sweep.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/choice.h"
#include "measure/host/system.h"

static const uint64_t SHORTEST_DURATION_NS = 100 * NS_PER_US, LONGEST_DURATION_NS = 3600 * NS_PER_S;

/* Linux keeps a program off isolated CPUs, unless it is started on them. */
static bool
check_isolation(const struct topology *topology, const char *list, const uint32_t *cpus,
    size_t count, struct error *error)
{
	struct text forbidden = {0};

	for (size_t i = 0; topology->is_this_machine && i < count; i++)
		if (topology_find(topology, cpus[i]) == NULL)
			text_add_item(&forbidden, ",", "%" PRIu32, cpus[i]);
	if (forbidden.length == 0)
		return true;
	const char *const isolated = kernel_isolated_among(text_keep(&forbidden));

	return isolated == NULL ||
	    fail_input(error,
		"isolcpus keeps programs off CPU%s %s unless they are started there; "
		"put 'taskset -c %s' before this command",
		strpbrk(isolated, ",-") != NULL ? "s" : "", isolated, list);
}

static bool
parse_cpus(struct sweep *sweep, const char *list, struct error *error)
{
	uint32_t *cpus = NULL;
	size_t count = 0;
	const bool ok = parse_cpu_list(list, &cpus, &count, error) &&
	    check_isolation(&sweep->topology, list, cpus, count, error) &&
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
parse_threads(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	if (!parse_thread_list(option_value(arguments, OPTION_THREADS), &sweep->placement,
		sweep->cpu_count, &sweep->threads, &sweep->thread_count, error))
		return fail_in_option(error, OPTION_THREADS);
	const uint32_t most = sweep_most_threads(sweep), cpus = sweep->cpu_count;
	const char *const allowed = string_or(
	    option_value(arguments, OPTION_CPUS), topology_cpu_list(&sweep->topology, ANY_KIND));

	if (most > cpus && sweep->backend->is_simulated)
		return fail_input(error,
		    "the model can't run oversubscription: %" PRIu32
		    " threads asked for, on %" PRIu32 " CPUs",
		    most, cpus);
	return most <= cpus || option_given(arguments, OPTION_OVERSUBSCRIBE) ||
	    fail_input(error,
		"%" PRIu32 " threads asked for, but only %" PRIu32
		" CPU%s allowed (%s); add --oversubscribe to share them",
		most, cpus, cpus == 1 ? " is" : "s are",
		cpus == sweep->placement.count ? allowed : "on the real machine");
}

/* Parses --duration or --window. */
static bool
parse_span(const struct sweep *sweep, const struct arguments *arguments, enum option option,
    uint64_t *ns, struct error *error)
{
	if (!parse_time(option_value(arguments, option), LONGEST_DURATION_NS, ns, error))
		return fail_in_option(error, option);
	*ns = MAX(*ns, 1);
	return sweep->backend->is_simulated || *ns >= SHORTEST_DURATION_NS ||
	    fail_input(error, "%s must be at least %s", option_name(option),
		format_time(SHORTEST_DURATION_NS).chars);
}

static bool
parse_window(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	if (!parse_span(sweep, arguments, OPTION_WINDOW, &sweep->window_ns, error))
		return false;
	sweep->window_was_chosen = option_given(arguments, OPTION_WINDOW);
	if (!sweep->window_was_chosen)
		return true;
	if (sweep->backend->is_simulated)
		return fail_input(error,
		    "the model takes one window a round, so use --duration instead of --window");
	if (!option_given(arguments, OPTION_DURATION))
		sweep->duration_ns =
		    MAX(sweep->duration_ns / sweep->window_ns, 1) * sweep->window_ns;
	return sweep->window_ns <= sweep->duration_ns ||
	    fail_input(error,
		"--window is longer than --duration, so no window fits; shorten --window or raise "
		"--duration");
}

bool
sweep_parse_machine(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	const bool is_real = !sweep->backend->is_simulated;
	const struct placement *const placement = &sweep->placement;

	if (!parse_span(sweep, arguments, OPTION_DURATION, &sweep->duration_ns, error) ||
	    !parse_rounds_and_seed(arguments, &sweep->rounds, &sweep->seed, error) ||
	    (is_real &&
		!topology_load(
		    &sweep->topology, option_value(arguments, OPTION_TOPOLOGY), error)) ||
	    !parse_placement(sweep, arguments, error))
		return false;
	/* `check` starts two threads for each CPU. */
	const size_t most_threads = MAX(MAX_THREADS, 2 * (size_t)placement->count);

	sweep->cpu_numbers = keep(new_array(uint64_t, most_threads));
	for (size_t i = 0; i < most_threads; i++)
		sweep->cpu_numbers[i] = placement->cpus[i % placement->count].number;
	sweep->cpu_count = placement->count;
	/* Under another machine's topology, threads still have only this machine's CPUs. */
	if (is_real && !sweep->topology.is_this_machine && !option_given(arguments, OPTION_DRY_RUN))
		sweep->cpu_count = MIN(sweep->cpu_count, system_allowed_cpu_count());
	sweep->own_program = system_own_path(arguments->argv[0]);
	return true;
}

/* The names are kept until exit. */
static bool
parse_names(const struct arguments *arguments, enum option option, struct strings *names,
    struct error *error)
{
	const bool ok = parse_name_list(option_value(arguments, option), names, error);

	strings_keep(*names);
	return ok || fail_in_option(error, option);
}

static bool
parse_scenarios(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	struct scenario_lists lists = {0};
	bool ok = (!option_given(arguments, OPTION_WORKLOADS) ||
		      parse_names(arguments, OPTION_WORKLOADS, &lists.workloads, error)) &&
	    (!option_given(arguments, OPTION_PAGE_LOCK) ||
		parse_names(arguments, OPTION_PAGE_LOCK, &lists.page_locks, error)) &&
	    (!option_given(arguments, OPTION_PARAM) ||
		parse_param_list(option_value(arguments, OPTION_PARAM), &lists.params, error) ||
		fail_in_option(error, OPTION_PARAM));

	for (unsigned i = 0; ok && i < SETTING_COUNT; i++)
		ok = !option_given(arguments, OPTION_SETTINGS + i) ||
		    parse_setting_list(&SETTINGS[i], option_value(arguments, OPTION_SETTINGS + i),
			&lists.settings[i], error) ||
		    fail_in_option(error, OPTION_SETTINGS + i);
	ok = ok && make_scenarios(sweep, &lists, &sweep->scenarios, &sweep->scenario_count, error);
	for (size_t i = 0; i < SETTING_COUNT; i++)
		free(lists.settings[i].items);
	free(lists.params.items);
	return ok;
}

bool
sweep_parse_locks(
    struct sweep *sweep, const struct arguments *arguments, char *const *sides, struct error *error)
{
	struct strings names = {0};
	struct pairs defines;
	const bool ok = parse_name_list(option_value(arguments, OPTION_LOCKS), &names, error);

	/* Without a lock, an open loop's tail is that of the host alone. */
	if (sides == NULL && !sweep->backend->is_simulated &&
	    option_given(arguments, OPTION_SETTINGS + RATE_SETTING))
		strings_add_once(&names, "none");
	strings_keep(names);
	if (!ok)
		return fail_in_option(error, OPTION_LOCKS);
	if (!compile_options_parse(&sweep->compiler, arguments, &defines, error))
		return false;
	if (sides == NULL)
		return enter_locks(sweep, &names, defines, error);
	if (defines.count > 0)
		return fail_input(error,
		    "ab has two sides, so set a macro in each: ab ./my.h:CAP=4 ./my.h:CAP=16; to "
		    "try more values, use 'lockbench run'");
	if (option_given(arguments, OPTION_LOCKS) &&
	    !(is_program(sides[BEFORE]) && is_program(sides[AFTER])))
		return fail_input(
		    error, "--locks is for comparing two programs; here a side names the lock");
	return enter_sides(sweep, sides, &names, error);
}

bool
sweep_compile(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	return sweep_build_units(sweep, error) &&
	    compile_options_finish(&sweep->compiler, arguments, error);
}

bool
sweep_parse(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	const bool has_rate = option_given(arguments, OPTION_SETTINGS + RATE_SETTING);

	if (option_given(arguments, OPTION_PROFILE))
		sweep->instruments |= 1U << INSTRUMENT_PROFILE;
	if (option_given(arguments, OPTION_PROFILE) && !sweep->backend->is_simulated)
		sweep->instruments |= 1U << INSTRUMENT_COUNTERS;
	if (has_rate && option_given(arguments, OPTION_PROFILE))
		return fail_input(error,
		    "--profile would count the time between arrivals as work; leave out --rate");
	/* An open loop's timed samples record their waits, so it needs no others. */
	if (option_given(arguments, OPTION_LATENCY) && !has_rate)
		sweep->instruments |= 1U << INSTRUMENT_LATENCY;
	if (option_given(arguments, OPTION_WITNESS))
		sweep->instruments |= 1U << INSTRUMENT_WITNESS;
	return sweep_parse_machine(sweep, arguments, error) &&
	    parse_window(sweep, arguments, error) && parse_threads(sweep, arguments, error) &&
	    parse_scenarios(sweep, arguments, error);
}
