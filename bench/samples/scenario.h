/* A workload with its parameters. With a lock and a thread count, it makes a cell. */
#ifndef SAMPLES_SCENARIO_H
#define SAMPLES_SCENARIO_H

#include "base/error.h"
#include "base/json.h"

enum { MAX_THREADS = 4096, MAX_CELLS = 100000, NO_LINES = -1 };

struct scenario {
	const char *workload;
	uint64_t hold_ns, think_ns;
	int32_t lines; /* NO_LINES if the workload has no such setting */
};

void scenario_encode(const struct scenario *, json_t *record);
/* The strings stay the record's. */
bool scenario_decode(struct scenario *, const json_t *record, struct error *);
/* "counter, hold 200 ns, think 2 us". Scenarios that differ have titles that differ. */
char *scenario_title(const struct scenario *);

#endif
