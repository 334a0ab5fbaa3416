#include "driver/sweep.h"

#include <stdlib.h>

#include "driver/run_record.h"
#include "machine/facts.h"
#include "units/params.h"
#include "worker/instrument_kind.h"

uint32_t
sweep_most_threads(const struct sweep *sweep)
{
	return sweep->threads[sweep->thread_count - 1];
}

json_t *
sweep_cpus(const struct sweep *sweep, uint32_t threads)
{
	json_t *const cpus = json_array();

	for (uint32_t i = 0; sweep->wants_pinning && i < threads; i++)
		json_array_append_new(
		    cpus, json_integer(sweep->placement.cpus[i % sweep->placement.count].number));
	return cpus;
}

static bool
order_units(
    struct sweep *sweep, const char *lock, const struct scenario *scenario, struct error *error)
{
	const unsigned by_pointer = sweep->instruments & ~(1U << INSTRUMENT_COUNTERS);
	const enum unit_kind alone = sweep->model != NULL ? UNIT_MODEL_LOCK : UNIT_LOCK;
	struct workshop *const workshop = &sweep->workshop;

	/* The model refuses these by name. */
	if (sweep->model != NULL && catalogue_is_adapter(lock))
		return true;
	if ((scenario == NULL || by_pointer != 0 || sweep->model != NULL) &&
	    !workshop_order(workshop, (struct unit_key){alone, lock, NULL}, error))
		return false;
	if (scenario == NULL || sweep->model != NULL)
		return true;
	const struct unit_key timed = {
	    scenario->linkage == LINKAGE_CALL ? UNIT_CALL : UNIT_INLINE, lock, scenario->workload};
	char *const page_lock = params_find(scenario->params, PAGE_LOCK_PARAM);
	const bool ok = workshop_order(workshop, timed, error) &&
	    (page_lock == NULL ||
		workshop_order(workshop, (struct unit_key){alone, page_lock, NULL}, error));

	free(page_lock);
	return ok;
}

bool
sweep_build_units(struct sweep *sweep, struct error *error)
{
	bool ok = true;

	for (size_t i = 0; ok && i < sweep->entrant_count; i++) {
		const struct entrant *const entrant = &sweep->entrants[i];

		if (entrant->program != NULL)
			continue;
		ok = sweep->scenario_count > 0 || order_units(sweep, entrant->lock, NULL, error);
		for (size_t j = 0; ok && j < sweep->scenario_count; j++)
			ok = order_units(sweep, entrant->lock, &sweep->scenarios[j], error);
	}
	return ok && workshop_build(&sweep->workshop, error);
}

static json_t *
edges_record(const struct sweep *sweep)
{
	struct edge edges[MAX_EDGES];
	const size_t count = sweep->wants_pinning ? placement_edges(&sweep->placement, edges) : 0;
	json_t *const record = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(record,
		    json_pack("{siss}", "threads", (int)edges[i].threads, "name", edges[i].name));
	json_array_append_new(record,
	    json_pack("{siss}", "threads", (int)sweep->cpu_count, "name", "oversubscribed"));
	return record;
}

json_t *
sweep_run_record(const struct sweep *sweep, const char *label, char *const *argv)
{
	json_t *const record = run_record_new(
	    sweep->model != NULL, label, argv, sweep->seed, sweep->rounds, &sweep->locks);
	json_t *const scenarios = json_array();

	for (size_t i = 0; i < sweep->scenario_count; i++) {
		json_array_append_new(scenarios, json_object());
		scenario_encode(&sweep->scenarios[i], json_array_get(scenarios, i));
	}
	json_put_count(record, "duration_ns", sweep->duration_ns);
	json_put_text(record, "placement", sweep->placement_name);
	json_object_set_new(record, "edges", edges_record(sweep));
	json_object_set_new(record, "scenarios", scenarios);
	json_object_set_new(record, "machine",
	    sweep->model != NULL ? model_facts(sweep->model) : machine_facts(&sweep->topology));
	if (sweep->model != NULL)
		json_object_set_new(record, "model", costs_record(&sweep->model->costs));
	if (sweep->instruments & 1U << INSTRUMENT_WITNESS)
		json_object_set_new(record, "witness", json_true());
	run_record_put_sources(record, &sweep->workshop.sources);
	if (sweep->ab != NULL)
		json_object_set(record, "ab", sweep->ab);
	return record;
}

void
sweep_free(struct sweep *sweep)
{
	topology_free(&sweep->topology);
	free(sweep->placement.cpus);
	strings_free(&sweep->locks);
	workshop_free(&sweep->workshop);
	free(sweep->entrants);
	json_decref(sweep->ab);
	strings_free(&sweep->params);
	free(sweep->scenarios);
	free(sweep->threads);
}
