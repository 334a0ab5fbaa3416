#include "model/costs.h"

#include <string.h>

#include "base/alloc.h"
#include "base/choice.h"

/* From `make fit-model`; docs/model.md has the errors. */
static const struct costs FITTED = {
    .atomic_ns = 6, .hint_ns = 54.8, .directory_ns = 17.4, .keep_ns = 5.6, .fitted = {true, true}};

static bool
set_cost(struct costs *costs, char *setting, struct error *error)
{
	char *const value = setting + strcspn(setting, "="), *end = value;
	const double number = *value != '\0' ? strtod(value + 1, &end) : 0;
	const char **const names = keep(new_array(const char *, COSTS_RECORD.field_count));
	size_t count = 0, index;

	*value = '\0';
	for (; COSTS_RECORD.fields[count].kind == FIELD_NUMBER; count++)
		names[count] = COSTS_RECORD.fields[count].key;
	if (!choose("cost", setting, names, count, &index, error))
		return false;
	double *const cost = (double *)((char *)costs + COSTS_RECORD.fields[index].offset);

	costs->fitted.holds &= *cost == number;
	*cost = number;
	return (*end == '\0' && number >= 0.01 && number <= 1000) ||
	    fail_input(error, "%s needs a number from 0.01 to 1000", setting);
}

bool
costs_load(struct costs *costs, struct error *error)
{
	const char *const chosen = getenv(COSTS_VARIABLE);
	struct strings settings = strings_split(chosen != NULL ? chosen : "", ' ');
	bool ok = true;

	*costs = FITTED;
	for (size_t i = 0; ok && i < settings.count; i++)
		ok = settings.items[i][0] == '\0' || set_cost(costs, settings.items[i], error);
	strings_free(&settings);
	return ok || fail_within(error, COSTS_VARIABLE);
}
