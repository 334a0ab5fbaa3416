/* Which locks and slices a plot draws. A pick has the name of its option, or of a --param. */
#include "plot/builder.h"
#include "samples/variant.h"

/* NULL if the slice has no such setting or parameter. */
static const char *
value_of(const struct slice *slice, const char *name, struct phrase *buffer)
{
	const char *value = scenario_param(slice->scenario, name);

	if (string_equal(name, "workloads"))
		return slice->scenario->workload;
	if (string_equal(name, "threads")) {
		*buffer = format_count(slice->group->threads);
		value = buffer->chars;
	}
	for (size_t i = 0; i < SETTING_COUNT; i++) {
		const uint64_t number = field_integer(&SETTINGS[i].field, slice->scenario);

		if (string_equal(name, setting_name(&SETTINGS[i])) && number != NOT_SET) {
			*buffer = setting_as_typed(&SETTINGS[i], number);
			value = buffer->chars;
		}
	}
	return value;
}

struct strings
pick_choices(const char *name, const struct summary *runs, size_t run_count)
{
	struct strings choices = {0};
	struct phrase buffer;

	each_item (const struct summary, run, runs, run_count) {
		const struct strings *const locks = &run->results->locks;

		for (size_t i = 0; string_equal(name, "locks") && i < locks->count; i++) {
			strings_add_once(&choices, variant_of(locks->items[i]).base);
			strings_add_once(&choices, locks->items[i]);
		}
		each_slice (slice, run) {
			const char *const value = value_of(slice, name, &buffer);

			if (value != NULL)
				strings_add_once(&choices, value);
		}
	}
	return choices;
}

/* True for every value if nothing of that name was picked, and otherwise never for NULL. */
static bool
is_picked(const struct plot *plot, const char *name, const char *value)
{
	bool has_name = false;

	each_item (
	    const struct pair, pick, plot->request->picks.items, plot->request->picks.count) {
		if (!string_equal(pick->name, name))
			continue;
		if (value != NULL && string_equal(pick->value, value))
			return true;
		has_name = true;
	}
	return !has_name;
}

/* A lock's name picks all its variants. */
bool
is_lock_picked(const struct plot *plot, const char *lock)
{
	return is_picked(plot, "locks", lock) || is_picked(plot, "locks", variant_of(lock).base);
}

bool
is_slice_picked(const struct plot *plot, const struct summary *run, const struct slice *slice,
    enum thread_choice threads)
{
	struct phrase buffer;

	each_item (
	    const struct pair, pick, plot->request->picks.items, plot->request->picks.count) {
		if (string_equal(pick->name, "threads")) {
			threads = ALL_THREADS;
			/* Each run has its own highest count. */
			if (is_picked(plot, "threads", "max") && slice_has_most_threads(run, slice))
				continue;
		}
		if (!string_equal(pick->name, "locks") &&
		    !is_picked(plot, pick->name, value_of(slice, pick->name, &buffer)))
			return false;
	}
	return threads == ALL_THREADS || slice_has_most_threads(run, slice) ||
	    (threads == SEVERAL_THREADS && slice->group->threads > 1);
}
