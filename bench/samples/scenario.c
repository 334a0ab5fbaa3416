#include "samples/scenario.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "samples/fields.h"

const char *const LINKAGE_NAMES[] = {"inline", "call"};

void
scenario_encode(const struct scenario *scenario, json_t *record)
{
	json_put_text(record, "workload", scenario->workload);
	json_put_count(record, "hold_ns", scenario->hold_ns);
	json_put_count(record, "think_ns", scenario->think_ns);
	if (scenario->lines != NO_LINES)
		json_put_count(record, "lines", (uint64_t)scenario->lines);
	if (scenario->params != NULL && scenario->params[0] != '\0')
		json_put_text(record, "params", scenario->params);
	if (scenario->linkage != LINKAGE_INLINE)
		json_put_text(record, "linkage", LINKAGE_NAMES[scenario->linkage]);
}

bool
scenario_decode(struct scenario *scenario, const json_t *record, struct error *error)
{
	struct fields fields = {record, error, true};

	*scenario = (struct scenario){
	    .workload = field_text(&fields, "workload"),
	    .params = field_text_or(&fields, "params", ""),
	    .hold_ns = (uint64_t)field_count_or(&fields, "hold_ns", INT64_MAX, 0),
	    .think_ns = (uint64_t)field_count_or(&fields, "think_ns", INT64_MAX, 0),
	    .lines = (int32_t)field_count_or(&fields, "lines", INT32_MAX, NO_LINES),
	};
	const char *const linkage =
	    field_text_or(&fields, "linkage", LINKAGE_NAMES[LINKAGE_INLINE]);

	scenario->linkage =
	    string_equal(linkage, LINKAGE_NAMES[LINKAGE_CALL]) ? LINKAGE_CALL : LINKAGE_INLINE;
	field_expect(&fields, string_equal(linkage, LINKAGE_NAMES[scenario->linkage]), "linkage",
	    "inline or call");
	return fields.ok;
}

char *
scenario_params(const struct scenario *scenario)
{
	struct text params = {0};

	text_add(&params, "%s", scenario->params != NULL ? scenario->params : "");
	if (scenario->linkage == LINKAGE_CALL)
		text_add_item(&params, " ", "linkage=call");
	return params.chars;
}

char *
scenario_title(const struct scenario *scenario)
{
	struct text title = {0};

	text_add(&title, "%s", scenario->workload);
	if (scenario->lines != NO_LINES && scenario->lines != 1)
		text_add(&title, ", %" PRId32 " lines", scenario->lines);
	if (scenario->hold_ns > 0)
		text_add(&title, ", hold %s", format_time(scenario->hold_ns).chars);
	if (scenario->think_ns > 0)
		text_add(&title, ", think %s", format_time(scenario->think_ns).chars);
	char *const params = scenario_params(scenario);
	if (params[0] != '\0')
		text_add(&title, ", %s", params);
	free(params);
	return text_take(&title);
}
