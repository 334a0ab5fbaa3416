#include "driver/run_record.h"

#include <time.h>

#include "base/command.h"
#include "machine/facts.h"
#include "machine/system.h"
#include "samples/results.h"

json_t *
run_record_new(bool simulated, const char *label, char *const *argv, uint64_t seed, uint32_t rounds,
    const struct strings *locks)
{
	json_t *const record = json_pack(
	    "{sssssi}", "type", "run", "format", RESULTS_FORMAT, "version", RESULTS_VERSION);
	const time_t now = time(NULL);
	struct tm utc;
	char started[32];

	strftime(started, sizeof(started), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	json_put_text(record, "source",
	    simulated                ? "simulated" :
		system_is_emulated() ? "emulated" :
				       "measured");
	json_put_text(record, "label", label);
	json_put_text(record, "started", started);
	json_put_owned_text(record, "command", command_as_typed(argv));
	json_put_count(record, "seed", seed);
	json_put_count(record, "rounds", rounds);
	json_object_set_new(record, "locks", json_texts(locks));
	json_object_set_new(record, "build", build_facts());
	return record;
}

void
run_record_put_sources(json_t *record, const struct sources *sources)
{
	if (sources->count == 0)
		return;
	json_t *const list = json_array();

	for (size_t i = 0; i < sources->count; i++)
		json_array_append_new(list,
		    json_pack("{soss}", "path", json_text(sources->items[i].path), "sha256",
			sources->items[i].sha256));
	json_object_set_new(record, "sources", list);
}
