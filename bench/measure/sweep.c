/* A sweep's CPUs, the units that it needs, and its description in a results file. */
#include "measure/sweep.h"

#include <sys/param.h>

#include "measure/worker_process.h"

uint32_t
sweep_most_threads(const struct sweep *sweep)
{
	return sweep->threads[sweep->thread_count - 1];
}

struct numbers
sweep_cpus(const struct sweep *sweep, uint32_t threads)
{
	return (struct numbers){sweep->cpu_numbers, sweep->wants_pinning ? threads : 0};
}

/* A missing symbol shows only on loading. Find that out before a results file is begun. */
static bool
try_loading(const struct sweep *sweep, struct error *error)
{
	struct worker_process worker = {.sweep = sweep};
	const bool ok = !sweep->compiler.sources.compile_inputs.has_own_header ||
	    worker_start(&worker, 1, (struct numbers){0}, error);

	worker_free(&worker);
	return ok;
}

bool
sweep_build_units(struct sweep *sweep, struct error *error)
{
	bool ok = true;

	each_item (const struct candidate, candidate, sweep->candidates, sweep->candidate_count) {
		if (!ok || candidate->program != NULL)
			continue;
		/* Without scenarios, as for `check`, the lock alone is needed. */
		if (sweep->scenario_count == 0)
			ok = compiler_queue(&sweep->compiler,
			    (struct unit_key){sweep->backend->lock_unit, candidate->lock, NULL},
			    error);
		for (size_t j = 0; ok && j < sweep->scenario_count; j++)
			ok = sweep->backend->order_units(
			    sweep, candidate->lock, &sweep->scenarios[j], error);
	}
	return ok && compiler_build(&sweep->compiler, error) && try_loading(sweep, error);
}

struct run_record
sweep_run_record(const struct sweep *sweep, const char *label, char *const *argv)
{
	struct run_record run = run_record_new(label, argv);
	struct edge *const edges = keep(new_array(struct edge, MAX_EDGES + 1));

	run.from = sweep->from;
	run.seed = sweep->seed;
	run.rounds = sweep->rounds;
	run.locks = sweep->locks;
	run.duration_ns = sweep->duration_ns;
	run.window_ns = sweep->window_was_chosen ? sweep->window_ns : 0;
	run.placement = sweep->placement_name;
	run.edges = edges;
	run.edge_count = sweep->wants_pinning ? placement_edges(&sweep->placement, edges) : 0;
	edges[run.edge_count++] = (struct edge){sweep->cpu_count, "oversubscribed"};
	run.scenarios = sweep->scenarios;
	run.scenario_count = sweep->scenario_count;
	each_item (const struct scenario, scenario, sweep->scenarios, sweep->scenario_count) {
		if (scenario_has_readers(scenario))
			run.version = MAX(run.version, SECOND_VERSION);
		if (scenario_has_rate(scenario) || scenario_has_stalls(scenario) ||
		    scenario_names_roles(scenario))
			run.version = THIRD_VERSION;
	}
	if (sweep->scorecard != NULL) {
		run.version = THIRD_VERSION;
		run.scorecard = sweep->conditions;
		run.condition_count = sweep->condition_count;
	}
	run.witness = sweep->instruments & 1U << INSTRUMENT_WITNESS;
	compile_inputs_describe(&sweep->compiler.sources.compile_inputs, &run);
	run.ab = sweep->kind == RUN_PAIRS ? &sweep->ab : NULL;
	sweep->backend->describe(sweep, &run);
	return run;
}

void
sweep_free(struct sweep *sweep)
{
	topology_free(&sweep->topology);
	strings_free(&sweep->locks);
	compiler_free(&sweep->compiler);
	free(sweep->candidates);
	free(sweep->threads);
}
