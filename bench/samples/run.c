/* The tables of fields for the first record of a results file. */
#include "samples/run.h"

#include <time.h>

#include "base/command.h"
#include "measure/host/system.h"

const char *const SOURCE_NAMES[] = {"measured", "emulated", "simulated"};
const char *const SIDE_NAMES[] = {"before", "after", NULL};
const char *const CONDITION_NAMES[] = {
    "uncontended", "contended", "oversubscribed", "stalled", "hog", "wakeups", "tail"};

const enum scored_by CONDITION_SCORED_BY[] = {
    [CONDITION_UNCONTENDED] = BY_OPS_PER_SEC,
    [CONDITION_CONTENDED] = BY_OPS_PER_SEC,
    [CONDITION_OVERSUBSCRIBED] = BY_OPS_PER_SEC,
    [CONDITION_STALLED] = BY_OPS_PER_SEC,
    [CONDITION_HOG] = BY_VISITOR_WAIT,
    [CONDITION_WAKEUPS] = BY_OPS_PER_SEC,
    [CONDITION_TAIL] = BY_P99_WAIT,
};

#define RECORD struct condition_record
static const struct record_type CONDITION_RECORD = {
    FIELDS({CHOICE(condition, CONDITION_NAMES), .required = true, .lenient = true},
	{PART(scenario, SCENARIO_RECORD)}, {FIELD(threads), .required = true},
	{FIELD(is_in_sweep), .sparse = true}, {FIELD(left_out), .sparse = true})};

#undef RECORD
#define RECORD struct side_record
const struct record_type SIDE_RECORD = {FIELDS({POINTER(build, BUILD_RECORD), .lenient = true},
    {FIELD(locks), .sparse = true}, {FIELD(workloads), .sparse = true}, {FIELD(name)},
    {FIELD(results_version), .sparse = true})};

#undef RECORD
#define RECORD struct pairs_record
static const struct record_type PAIRS_RECORD = {FIELDS({OBJECT(before, SIDE_RECORD)},
    {OBJECT(after, SIDE_RECORD)}, {FIELD(of_builds)}, {FIELD(threshold_pct)}, {FIELD(planned_s)})};

#undef RECORD
#define RECORD struct program_record
static const struct record_type PROGRAM_RECORD = {
    FIELDS({FIELD(command)}, {FIELD(prepare)}, {FIELD(max_threads)}, {FIELD(cpus)},
	{FIELD(spinning)}, {FIELD(threshold_pct), .sparse = true}, {FIELD(load), .sparse = true},
	{FIELD(ready), .sparse = true}, {FIELD(metric), .sparse = true},
	{FIELD(lower_is_better), .sparse = true}, {FIELD(commands), .sparse = true},
	{FIELD(budget_s), .sparse = true}, {FIELD(prepares), .sparse = true}),
    .writes_null = true};

#undef RECORD
#define RECORD struct origin_record
static const struct record_type ORIGIN_RECORD = {
    FIELDS({FIELD(command), .required = true}, {FIELD(mutex), .required = true},
	{FIELD(lock), .required = true}, {FIELD(threads)}, {FIELD(ops_per_sec)},
	{FIELD(run_share), .required = true}, {FIELD(other_wait_share)}, {FIELD(wait_share)},
	{FIELD(wakeup_share)}, {FIELD(busy_cpus)}, {FIELD(long_hold_site), .sparse = true})};

#undef RECORD
#define RECORD struct costs
const struct record_type COSTS_RECORD = {FIELDS({FIELD(atomic_ns)}, {FIELD(hint_ns)},
    {FIELD(directory_ns)}, {FIELD(keep_ns)}, {FIELD(syscall_ns)}, {FIELD(wake_ns)},
    {FIELD(resume_ns)}, {FIELD(family)}, {FIELD(far_atomics)}, {FIELD(owns_early)},
    {FIELD(misses_in_flight)}, {FIELD(transfer_doubt)}, {FIELD(hint_doubt)}, {FIELD(kernel_doubt)},
    {FIELD(least_error_pct)}, {FIELD(most_error_pct)}, {FIELD(band_scale)}, {FIELD(fitted)})};

#undef RECORD
#define RECORD struct edge
static const struct record_type EDGE_RECORD = {FIELDS({FIELD(threads)}, {FIELD(name)})};

#undef RECORD
#define RECORD struct source_record
static const struct record_type SOURCE_RECORD = {FIELDS({FIELD(path)}, {FIELD(sha256)})};

#undef RECORD
#define RECORD struct run_record
const struct record_type RUN_RECORD = {
    FIELDS({FIELD(version), .required = true}, {CHOICE(source, SOURCE_NAMES), .required = true},
	{FIELD(label)}, {FIELD(started)}, {FIELD(command)}, {FIELD(seed)}, {FIELD(rounds)},
	{FIELD(locks)}, {OBJECT(build, BUILD_RECORD), .lenient = true},
	{FIELD(duration_ns), .sparse = true}, {FIELD(window_ns), .sparse = true},
	{FIELD(placement), .sparse = true}, {LIST(edges, edge_count, EDGE_RECORD), .sparse = true},
	{LIST(scenarios, scenario_count, SCENARIO_RECORD), .sparse = true},
	{OBJECT(machine, MACHINE_RECORD), .lenient = true}, {POINTER(model, COSTS_RECORD)},
	{FIELD(witness), .sparse = true},
	{LIST(scorecard, condition_count, CONDITION_RECORD), .sparse = true},
	{LIST(sources, source_count, SOURCE_RECORD), .sparse = true},
	{FIELD(cflags), .sparse = true}, {FIELD(libs), .sparse = true},
	{FIELD(other_branches), .sparse = true}, {POINTER(ab, PAIRS_RECORD)},
	{POINTER(exec, PROGRAM_RECORD)}, {POINTER(from, ORIGIN_RECORD), .sparse = true}),
    .constants = "{\"type\":\"run\",\"format\":\"lockbench\"}", .writes_null = true};

bool
run_compares_commands(const struct run_record *run)
{
	return run->exec != NULL && run->exec->commands.count == 2;
}

struct run_record
run_record_new(const char *label, char *const *argv)
{
	const time_t now = time(NULL);
	struct tm utc;
	char started[32];

	strftime(started, sizeof(started), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	return (struct run_record){
	    .version = FIRST_VERSION,
	    .source = system_is_emulated() ? EMULATED : MEASURED,
	    .label = label,
	    .started = string_kept("%s", started),
	    .command = keep(command_as_typed(argv)),
	    .build = build_facts(),
	};
}
