#include "worker/protocol.h"

#include "base/choice.h"

json_t *
request_encode(const struct request *request)
{
	json_t *const message = json_object();

	json_put_text(message, "lock", request->lock);
	scenario_encode(&request->scenario, message);
	json_put_count(message, "threads", request->threads);
	json_put_count(message, "cpu_count", request->cpu_count);
	json_put_count(message, "warm_up_ns", request->times.warm_up_ns);
	json_put_count(message, "least_ns", request->times.least_ns);
	json_put_count(message, "most_ns", request->times.most_ns);
	json_put_count(message, "code_offset", request->code_offset);
	json_put_count(message, "seed", request->seed);
	if (request->instrument != INSTRUMENT_NONE)
		json_put_text(message, "instrument", INSTRUMENT_NAMES[request->instrument]);
	return message;
}

bool
request_decode(struct request *request, const json_t *message, struct error *error)
{
	*request = (struct request){
	    .lock = json_text_or(message, "lock", ""),
	    .threads = (uint32_t)json_count(message, "threads"),
	    .cpu_count = (uint32_t)json_count(message, "cpu_count"),
	    .times = {json_count(message, "warm_up_ns"), json_count(message, "least_ns"),
		json_count(message, "most_ns")},
	    .code_offset = (uint32_t)json_count(message, "code_offset"),
	    .seed = (uint32_t)json_count(message, "seed"),
	};
	size_t instrument;
	if (!choose("instrument", json_text_or(message, "instrument", "none"), INSTRUMENT_NAMES,
		INSTRUMENT_KIND_COUNT, &instrument, error))
		return false;
	request->instrument = (enum instrument_kind)instrument;
	return scenario_decode(&request->scenario, message, error);
}

void
report_progress(void)
{
	json_t *const message = json_pack("{sb}", "progress", true);

	(void)json_write_line(CHANNEL_FD, message);
	json_decref(message);
}
