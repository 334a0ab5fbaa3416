/* The model as a back end of measure/: what it can run, and what a results file says of it. */
#include "model/backend.h"

#include "model/simulator.h"

/* Rough costs in real time, used only until estimate_simulation_time() has better ones. */
static const double COST_PER_THREAD_NS = 300e3, COST_PER_SIMULATED_NS = 10;

/* Builds the lock for the model, which fails if the model can't see all that it does. */
static bool
check_lock(struct compiler *compiler, const char *name, struct error *error)
{
	if (catalogue_model_lacks(name))
		return fail_input(error,
		    "the model can't run %s: it is an adapter, whose memory accesses the model "
		    "can't see",
		    name);
	return compiler_load(compiler, (struct unit_key){UNIT_MODEL_LOCK, name, NULL}, error) !=
	    NULL;
}

static bool
check_scenario(struct compiler *compiler, const struct scenario *scenario, struct error *error)
{
	const struct unit_key key = {UNIT_MODEL_WORKLOAD, NULL, scenario->workload};
	const char *const obstacle =
	    compiler_load(compiler, key, error)->loop->workload.not_simulated;
	const char *const page_lock = scenario_param(scenario, PAGE_LOCK_PARAM);

	if (obstacle != NULL)
		return fail_input(
		    error, "the model can't run %s: %s", scenario->workload, obstacle);
	if (scenario_has_rate(scenario))
		return fail_input(error,
		    "the model can't run --rate: tail latency depends on the operating system's "
		    "delays, which it doesn't simulate");
	if (scenario_has_stalls(scenario))
		return fail_input(error,
		    "the model can't run --stall: it has no scheduler to put a holder to sleep");
	if (page_lock != NULL && !check_lock(compiler, page_lock, error))
		return false;
	return scenario->linkage == LINKAGE_INLINE ||
	    fail_input(error, "the model can't run --linkage call: it doesn't time instructions");
}

bool
model_check_sweep(struct sweep *sweep, struct error *error)
{
	if (!sweep->wants_pinning)
		return fail_input(
		    error, "the model can't run --placement none: it has no scheduler");
	for (size_t i = 0; i < sweep->locks.count; i++)
		if (!check_lock(&sweep->compiler, sweep->locks.items[i], error))
			return false;
	for (size_t i = 0; i < sweep->scenario_count; i++)
		if (!check_scenario(&sweep->compiler, &sweep->scenarios[i], error))
			return false;
	return true;
}

static bool
order_units(
    struct sweep *sweep, const char *lock, const struct scenario *scenario, struct error *error)
{
	(void)scenario;
	/* model_check_sweep() refuses an adapter, with a clearer message than the compiler's. */
	return catalogue_model_lacks(lock) ||
	    compiler_queue(&sweep->compiler, (struct unit_key){UNIT_MODEL_LOCK, lock, NULL}, error);
}

/* The model extends its window as far as it needs, so one block in a round is enough. */
static void
plan_series(const struct sweep *sweep, struct series *series)
{
	const double sample_ns = COST_PER_THREAD_NS * series->threads +
	    COST_PER_SIMULATED_NS * (double)sweep->duration_ns;

	series->blocks = 1;
	series->times = (struct window_times){0, sweep->duration_ns, sweep->duration_ns};
	series->block_ns = sample_ns * (double)sweep->block_size;
}

/* The family of costs tells the simulated architecture, unless it is the general one. */
static bool
is_other_architecture(const struct costs *costs, const char *target)
{
	if (string_starts_with(costs->family, "neoverse"))
		return !string_starts_with(target, "aarch64") &&
		    !string_starts_with(target, "arm64");
	return !string_equal(costs->family, GENERAL_COSTS) &&
	    !string_starts_with(target, "x86_64") && !string_starts_with(target, "amd64");
}

static void
describe(const struct sweep *sweep, struct run_record *run)
{
	const struct model_machine *const machine = sweep->backend->machine;

	run->machine = model_facts(machine);
	run->source = SIMULATED;
	run->model = &machine->costs;
	if (!is_other_architecture(&machine->costs, run->build.target))
		return;
	each_item (const struct header, header, sweep->compiler.sources.headers,
	    sweep->compiler.sources.header_count)
		if (header->varies_by_cpu)
			strings_add_once(&run->other_branches, header->variant.base);
	strings_keep(run->other_branches);
}

struct backend
model_backend(const struct model_machine *machine)
{
	static const struct virtual_clock clock = {
	    simulator_now_ns, simulator_pauses, model_count_acquisition};

	return (struct backend){
	    .machine = machine,
	    .is_simulated = true,
	    .lock_unit = UNIT_MODEL_LOCK,
	    .workload_unit = UNIT_MODEL_WORKLOAD,
	    .order_units = order_units,
	    .plan_series = plan_series,
	    .refine_plan = estimate_simulation_time,
	    .describe = describe,
	    .take_sample = start_simulation,
	    .finish_samples = finish_simulations,
	    .serve = simulate_sample,
	    .virtual_clock = &clock,
	};
}
