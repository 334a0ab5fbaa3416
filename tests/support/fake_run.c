#include "tests/support/fake_run.h"

#include "tests/support/unit.h"

static const json_int_t WALL_NS = 10000000;

static void
add_record(struct results *results, json_t *record)
{
	struct error error;

	if (!results_add(results, record, &error))
		fail_msg("%s", error.message);
	json_decref(record);
}

static struct results
begin(json_t *ab)
{
	struct results results = {0};

	add_record(&results,
	    json_pack("{sssssissso*}", "type", "run", "format", "lockbench", "version", 1, "source",
		"measured", "ab", ab));
	return results;
}

struct results
fake_run(void)
{
	return begin(NULL);
}

struct results
fake_ab(void)
{
	return begin(json_object());
}

void
fake_add(struct results *results, struct fake_sample sample)
{
	const json_int_t ops = llround(sample.rate * (double)WALL_NS / 1e9);

	add_record(results,
	    json_pack("{ss sisi ssss si sIsIs[II] sfsf sIsf ss*si}", "type", "sample", "round",
		sample.round, "block", sample.block, "lock", sample.lock, "workload", "counter",
		"threads", 2, "ops", ops, "wall_ns", WALL_NS, "thread_ops", ops / 2, ops - ops / 2,
		"probe_before_ns", sample.probe_before_ns, "probe_after_ns", sample.probe_after_ns,
		"thread_ns", WALL_NS, "lost_ns", sample.lost_share * (double)WALL_NS, "side",
		sample.side, "hold_ns", sample.hold_ns));
}
