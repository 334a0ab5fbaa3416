/* The table of settings, and the titles of scenarios. */
#include "samples/scenario.h"

#include <inttypes.h>
#include <string.h>

/* A window has at least 100 operations a thread, so longer delays would make it take minutes. */
#define LONGEST_DELAY_NS (100 * NS_PER_MS)

static const char *const LINKAGE_NAMES[] = {"inline", "call"};

#define RECORD struct scenario
const struct setting SETTINGS[SETTING_COUNT] = {
    [HOLD_SETTING] = {{FIELD(hold_ns)}, "--hold", "time inside the lock: 0,200ns,1us", UNIT_NS,
	.most = LONGEST_DELAY_NS},
    [THINK_SETTING] = {{FIELD(think_ns)}, "--think", "mean time outside the lock, between holds",
	UNIT_NS, .most = LONGEST_DELAY_NS},
    [LINES_SETTING] = {{FIELD(lines), .sparse = true, .absent = NOT_SET}, "--lines",
	"shared cache lines that counter writes", UNIT_COUNT, .usual = 1, .most = 4096,
	.meant_for = "counter"},
    [LINKAGE_SETTING] = {{CHOICE(linkage, LINKAGE_NAMES), .sparse = true}, "--linkage",
	"how lock code is reached: inline or call", UNIT_NAME, .usual = LINKAGE_INLINE,
	.meant_for = "workloads that are compiled for each lock, such as counter"},
    [READS_SETTING] = {{FIELD(read_pct), .sparse = true, .absent = NOT_SET}, "--reads",
	"percentage of operations that only read", UNIT_PERCENT, .most = 100,
	.meant_for = "counter and table"},
    [WRITERS_SETTING] = {{FIELD(writers), .sparse = true, .absent = NOT_SET}, "--writers",
	"or: how many threads write, while the rest only read", UNIT_COUNT, .usual = NOT_SET,
	.most = MAX_THREADS, .meant_for = "counter and table"},
    [RATE_SETTING] = {{FIELD(rate), .sparse = true, .absent = NOT_SET}, "--rate",
	"open loop: total arrivals per second: 50k,1M", UNIT_RATE, .usual = NOT_SET,
	.most = 1000000000},
    [STALL_SETTING] = {{FIELD(stall_ns), .sparse = true, .absent = NOT_SET}, "--stall",
	"make a holder sometimes sleep this long: 100us,1ms", UNIT_NS, .usual = NOT_SET,
	.most = LONGEST_DELAY_NS},
    [STALL_EVERY_SETTING] = {{FIELD(stall_every), .sparse = true, .absent = NOT_SET},
	"--stall-every", "stall 1 in this many holds, at random [1000]", UNIT_ONE_IN,
	.usual = NOT_SET, .most = 1000000},
};

static const struct record_type SETTINGS_RECORD = {.fields = &SETTINGS[0].field,
    .field_count = SETTING_COUNT,
    .field_stride = sizeof(struct setting)};

const struct record_type SCENARIO_RECORD = {
    FIELDS({FIELD(workload), .required = true}, {.kind = FIELD_PART, .type = &SETTINGS_RECORD},
	{FIELD(params)}, {FIELD_CALLED("first_role", roles[FIRST_ROLE]), .sparse = true},
	{FIELD_CALLED("second_role", roles[SECOND_ROLE]), .sparse = true})};

const char *
setting_name(const struct setting *setting)
{
	return setting->option + strlen("--");
}

struct phrase
setting_as_typed(const struct setting *setting, uint64_t value)
{
	if (setting->unit == UNIT_NAME)
		return format_phrase("%s", setting->field.names[value]);
	if (setting->unit == UNIT_RATE)
		return format_exact_si(value);
	if (setting->unit != UNIT_NS || value == 0)
		return format_phrase("%" PRIu64, value);
	const struct phrase time = format_time(value);
	const size_t number = strcspn(time.chars, " ");

	return format_phrase(
	    "%.*s%s", (int)number, time.chars, time.chars + number + (time.chars[number] == ' '));
}

struct scenario
scenario_of(const char *workload)
{
	struct scenario scenario = {.workload = workload};

	for (size_t i = 0; i < SETTING_COUNT; i++)
		field_set_integer(&SETTINGS[i].field, &scenario, SETTINGS[i].usual);
	return scenario;
}

bool
scenario_has_readers(const struct scenario *scenario)
{
	return scenario->writers != NOT_SET ||
	    (scenario->read_pct != NOT_SET && scenario->read_pct > 0);
}

bool
scenario_names_roles(const struct scenario *scenario)
{
	return scenario->roles[FIRST_ROLE] != NULL && scenario->roles[SECOND_ROLE] != NULL;
}

const char *
scenario_role_name(const struct scenario *scenario, enum thread_role role)
{
	if (scenario_names_roles(scenario))
		return scenario->roles[role];
	if (scenario_has_readers(scenario))
		return role == READING ? "reader" : "writer";
	return NULL;
}

bool
scenario_has_rate(const struct scenario *scenario)
{
	return scenario->rate != NOT_SET && scenario->rate > 0;
}

bool
scenario_has_stalls(const struct scenario *scenario)
{
	return scenario->stall_ns != NOT_SET && scenario->stall_every != NOT_SET &&
	    scenario->stall_every > 0;
}

const char *
scenario_param(const struct scenario *scenario, const char *name)
{
	for (size_t i = 0; i < scenario->params.count; i++)
		if (string_equal(scenario->params.items[i].name, name))
			return scenario->params.items[i].value;
	return NULL;
}

static char *
params_text(const struct scenario *scenario)
{
	struct text text = {0};

	pairs_add_text(&text, scenario->params);
	each_item (const struct setting, setting, SETTINGS, SETTING_COUNT) {
		const uint64_t value = field_integer(&setting->field, scenario);

		if (setting->unit == UNIT_NAME && value != setting->usual)
			text_add_item(&text, " ", "%s=%s", setting_name(setting),
			    setting->field.names[value]);
	}
	return text.chars;
}

const char *
scenario_params(const struct scenario *scenario)
{
	return keep(params_text(scenario));
}

static void
add_to_title(struct text *title, const struct setting *setting, const struct scenario *scenario)
{
	const uint64_t value = field_integer(&setting->field, scenario);

	if (value == setting->usual || value == NOT_SET)
		return;
	if (setting->unit == UNIT_NS)
		text_add(title, ", %s %s", setting_name(setting), format_time(value).chars);
	else if (setting->unit == UNIT_PERCENT)
		text_add(title, ", %" PRIu64 "%% %s", value, setting_name(setting));
	else if (setting->unit == UNIT_RATE)
		text_add(title, ", rate %s/s", format_exact_si(value).chars);
	else if (setting->unit == UNIT_ONE_IN)
		text_add(title, ", 1 hold in %" PRIu64 " stalls", value);
	else if (setting->unit == UNIT_COUNT) /* their names are plurals */
		text_add(title, ", %" PRIu64 " %.*s", value,
		    (int)strlen(setting_name(setting)) - (value == 1), setting_name(setting));
}

void
scenario_add_title(struct text *title, const struct scenario *scenario)
{
	char *const params = params_text(scenario);

	text_add(title, "%s", scenario->workload);
	/* Titles are in ab's column "name", so their order is fixed. */
	add_to_title(title, &SETTINGS[LINES_SETTING], scenario);
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (i != LINES_SETTING)
			add_to_title(title, &SETTINGS[i], scenario);
	if (params != NULL)
		text_add(title, ", %s", params);
	free(params);
}

const char *
scenario_title(const struct scenario *scenario)
{
	struct text title = {0};

	scenario_add_title(&title, scenario);
	return text_keep(&title);
}
