/* hyperfine's --export-json, and pytest-benchmark's --benchmark-json. */
#include <jansson.h>

#include "base/alloc.h"
#include "samples/import/importers.h"

static const char *
text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static bool
add_time(struct dataset *dataset, const char *name, const json_t *seconds, struct error *error)
{
	if (name == NULL)
		return fail_input(error, "a benchmark has no name");
	if (!json_is_number(seconds) || json_number_value(seconds) < 0 ||
	    json_number_value(seconds) > 1e12)
		return fail_input(
		    error, "'%.200s' has a time that is missing, or is no number of seconds", name);
	struct measure *const measure = dataset_measure(dataset, name, "s");

	*append(measure->values, measure->count) = json_number_value(seconds);
	return true;
}

/* Each of hyperfine's times is a process of its own, and so a run. */
static bool
add_command(struct dataset *dataset, const json_t *result, struct error *error)
{
	const char *const name = text_at(result, "command");
	const json_t *const times = json_object_get(result, "times");
	const json_t *item;
	size_t i;

	json_array_foreach (json_object_get(result, "exit_codes"), i, item)
		if (!json_is_number(item) || json_number_value(item) != 0)
			return fail_input(error,
			    "run %zu of '%.200s' failed, and a failure is no time", i + 1,
			    name != NULL ? name : "");
	if (json_array_size(times) == 0)
		return add_time(dataset, name, json_object_get(result, "mean"), error);
	json_array_foreach (times, i, item)
		if (!add_time(dataset, name, item, error))
			return false;
	return true;
}

static bool
commands_differ(const json_t *results, struct error *error)
{
	struct numbering seen = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < json_array_size(results); i++) {
		const char *const name =
		    string_or(text_at(json_array_get(results, i), "command"), "");

		ok = numbering_add(&seen, "%s", name) == i ||
		    fail_input(error,
			"two results are called '%.200s'; tell them apart with hyperfine's "
			"--command-name",
			name);
	}
	numbering_free(&seen);
	return ok;
}

/* pytest-benchmark's rounds share a process, so together they are one run. */
static bool
add_test(struct dataset *dataset, const json_t *test, struct error *error)
{
	return add_time(dataset, string_or(text_at(test, "fullname"), text_at(test, "name")),
	    json_object_get(json_object_get(test, "stats"), "median"), error);
}

bool
import_json(struct dataset *dataset, const json_t *document, struct error *error)
{
	const json_t *const commands = json_object_get(document, "results"),
			    *const tests = json_object_get(document, "benchmarks");
	const bool is_hyperfine = json_array_size(commands) > 0;
	const json_t *item;
	size_t i;

	if (!is_hyperfine && json_array_size(tests) == 0)
		return fail_input(error,
		    "this JSON holds no results of lockbench, hyperfine or pytest-benchmark");
	if (!dataset_claim(
		dataset, is_hyperfine ? "hyperfine JSON" : "pytest-benchmark JSON", error))
		return false;
	if (is_hyperfine && !commands_differ(commands, error))
		return false;
	dataset->names_vary = is_hyperfine;
	json_array_foreach (is_hyperfine ? commands : tests, i, item)
		if (!(is_hyperfine ? add_command : add_test)(dataset, item, error))
			return false;
	return true;
}
