/* The keys of the messages between the driver and a worker. */
#include "measure/protocol.h"

#include <jansson.h>

#define RECORD struct greeting
const struct record_type GREETING_RECORD = {
    FIELDS({FIELD(protocol)}, {FIELD(threads)}, {FIELD(cpus)}, {FIELD(modules), .sparse = true})};

#undef RECORD
#define RECORD struct window_times
static const struct record_type TIMES_RECORD = {
    FIELDS({FIELD(warm_up_ns)}, {FIELD(least_ns)}, {FIELD(most_ns)})};

#undef RECORD
#define RECORD struct request
const struct record_type REQUEST_RECORD = {
    FIELDS({FIELD(lock), .required = true}, {PART(scenario, SCENARIO_RECORD)}, {FIELD(threads)},
	{FIELD(cpu_count)}, {PART(times, TIMES_RECORD)}, {FIELD(code_offset)}, {FIELD(seed)},
	{CHOICE(instrument, INSTRUMENT_NAMES), .sparse = true}, {FIELD(kind), .sparse = true},
	{FIELD(set_up_ns), .sparse = true}, {FIELD(takes_no_lock), .sparse = true})};

#undef RECORD
#define RECORD struct set_up_cost
static const struct record_type SET_UP_RECORD = {
    FIELDS({FIELD(shared_ns), .sparse = true}, {FIELD(own_ns), .sparse = true},
	{FIELD(own_undo_ns), .sparse = true}, {FIELD(shared_bytes), .sparse = true},
	{FIELD(own_bytes), .sparse = true}, {FIELD(makes_no_lock), .sparse = true})};

#undef RECORD
#define RECORD struct answer
const struct record_type ANSWER_RECORD = {FIELDS({FIELD(progress), .sparse = true},
    {FIELD(share), .sparse = true}, {FIELD(last), .sparse = true}, {FIELD(error)},
    {FIELD(input), .sparse = true}, {FIELD(failure)}, {FIELD(finding)}, {FIELD(gap)},
    {FIELD(protocol), .sparse = true}, {FIELD(pinned), .sparse = true}, {PART(self, SIDE_RECORD)},
    {PART(measured, MEASUREMENT_RECORD)}, {FIELD(acquisitions), .sparse = true},
    {FIELD(threads), .sparse = true}, {FIELD(setting_up), .sparse = true},
    {FIELD(reports_set_up), .sparse = true}, {PART(set_up, SET_UP_RECORD)},
    {FIELD(warm_up_ns), .sparse = true})};

struct answer
answer_new(void)
{
	struct answer answer;

	record_clear(&ANSWER_RECORD, &answer);
	return answer;
}

bool
message_read(const struct record_type *type, void *message, const char *line, struct arena *arena,
    struct error *error)
{
	json_t *const object = json_loads(line, 0, NULL);
	const bool ok = json_is_object(object) ?
	    record_read(type, message, object, arena, error) :
	    fail_environment(error, "a message is no JSON object");

	json_decref(object);
	return ok;
}
