/* hyperfine's --export-json, pytest-benchmark's --benchmark-json, and Google Benchmark's. */
#include <jansson.h>
#include <string.h>

#include "samples/import/importers.h"

static const char *
text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static bool
add_time(struct dataset *dataset, const char *name, const json_t *time, double unit_s,
    struct error *error)
{
	if (name == NULL || name[0] == '\0')
		return fail_input(error, "a benchmark has no name");
	const double seconds = json_number_value(time) * unit_s;

	if (!json_is_number(time) || unit_s == 0 || seconds < 0 || seconds > 1e12)
		return fail_input(
		    error, "'%.200s' has a time that is missing, or is no number of seconds", name);
	struct measure *const measure = dataset_measure(dataset, name, NULL, "s");

	*append(measure->runs, measure->count) =
	    (struct run_value){.value = seconds, .file = dataset->file_count};
	return true;
}

/* Each of hyperfine's times is a process of its own, and so a run. */
static bool
add_command(struct dataset *dataset, const char *name, const json_t *result, struct error *error)
{
	const json_t *const times = json_object_get(result, "times");
	const json_t *item;
	size_t i;

	json_array_foreach (json_object_get(result, "exit_codes"), i, item)
		if (!json_is_number(item) || json_number_value(item) != 0)
			return fail_input(error,
			    "run %zu of '%.200s' failed, and a failure is no time", i + 1, name);
	if (json_array_size(times) == 0)
		return add_time(dataset, name, json_object_get(result, "mean"), 1, error);
	json_array_foreach (times, i, item)
		if (!add_time(dataset, name, item, 1, error))
			return false;
	return true;
}

/* "cc=gcc j=2", or NULL. */
static const char *
parameters_of(const json_t *result, const char *command, bool *all_in_command)
{
	json_t *const parameters = json_object_get(result, "parameters"), *value;
	struct strings settings = {0};
	const char *key;

	json_object_foreach (parameters, key, value) {
		const char *const text = string_or(
		    json_string_value(value), string_kept("%g", json_number_value(value)));

		strings_add(&settings, "%s=%s", key, text);
		*all_in_command &= strstr(command, text) != NULL;
	}
	strings_sort(&settings);
	strings_keep(settings);
	return settings.count > 0 ? strings_join(&settings, " ") : NULL;
}

static const char *
command_at(const json_t *results, size_t i)
{
	return string_or(text_at(json_array_get(results, i), "command"), "");
}

/* A result is named by its command, and by its parameters where the command doesn't show them. */
static bool
add_commands(struct dataset *dataset, const json_t *results, struct error *error)
{
	const size_t count = json_array_size(results);
	size_t *const uses = keep(new_array(size_t, count));
	struct numbering commands = {0}, names = {0};
	bool ok = true;

	for (size_t i = 0; i < count; i++)
		uses[numbering_add(&commands, "%s", command_at(results, i))]++;
	for (size_t i = 0; ok && i < count; i++) {
		const char *const command = command_at(results, i);
		bool is_clear = uses[numbering_add(&commands, "%s", command)] == 1;
		const char *const parameters =
		    parameters_of(json_array_get(results, i), command, &is_clear);
		const char *const name = is_clear || parameters == NULL ?
		    command :
		    string_kept("%s (%s)", command, parameters);

		if (numbering_add(&names, "%s", name) < i)
			ok = fail_input(error,
			    "two results are called '%.200s'; tell them apart with hyperfine's "
			    "--command-name",
			    name);
		else
			ok = add_command(dataset, name, json_array_get(results, i), error);
		dataset_measure(dataset, name, NULL, "s")->parameters = parameters;
	}
	numbering_free(&commands);
	numbering_free(&names);
	return ok;
}

/* pytest-benchmark's rounds share a process, so together they are one run. */
static bool
add_test(struct dataset *dataset, const json_t *test, struct error *error)
{
	return add_time(dataset, string_or(text_at(test, "fullname"), text_at(test, "name")),
	    json_object_get(json_object_get(test, "stats"), "median"), 1, error);
}

static const char *
run_name_of(const json_t *entry)
{
	return string_or(text_at(entry, "run_name"), string_or(text_at(entry, "name"), "?"));
}

/* Tells apart the benchmarks that were registered under one name, and sorts them in their order. */
static struct phrase
registration_of(const json_t *entry)
{
	return format_phrase("%09.0f %09.0f",
	    json_number_value(json_object_get(entry, "family_index")),
	    json_number_value(json_object_get(entry, "per_family_instance_index")));
}

/* A name for each entry. Benchmarks that share a name get "#1", "#2" and so on. */
static struct strings
benchmark_names(const json_t *entries)
{
	/* By name: its registrations. */
	struct strings *const namesakes = keep(new_array(struct strings, json_array_size(entries)));
	struct numbering seen = {0};
	struct strings names = {0};
	const json_t *entry;
	size_t i;

	json_array_foreach (entries, i, entry)
		strings_add_once(&namesakes[numbering_add(&seen, "%s", run_name_of(entry))],
		    registration_of(entry).chars);
	for (i = 0; i < seen.count; i++) {
		strings_sort(&namesakes[i]);
		strings_keep(namesakes[i]);
	}
	json_array_foreach (entries, i, entry) {
		const struct strings *const all =
		    &namesakes[numbering_find(&seen, run_name_of(entry))];

		if (all->count == 1)
			strings_add(&names, "%s", run_name_of(entry));
		else
			strings_add(&names, "%s #%zu", run_name_of(entry),
			    1 + strings_find(all, registration_of(entry).chars));
	}
	numbering_free(&seen);
	return strings_keep(names);
}

/* Repetitions are runs. Their median stands in for them where only aggregates were saved. */
static bool
add_repetitions(
    struct dataset *dataset, const char *path, const json_t *entries, struct error *error)
{
	const struct strings names = benchmark_names(entries);
	struct numbering timed = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < names.count; i++) {
		const json_t *const entry = json_array_get(entries, i);
		const char *const name = names.items[i];
		const char *const aggregate = text_at(entry, "aggregate_name");
		const bool is_aggregate =
		    string_equal(string_or(text_at(entry, "run_type"), ""), "aggregate");
		const size_t known = timed.count;

		if (is_aggregate && !string_equal(string_or(aggregate, ""), "median"))
			continue;
		if (numbering_add(&timed, "%s", name) < known && is_aggregate)
			continue;
		if (json_is_true(json_object_get(entry, "error_occurred")))
			ok = fail_input(error, "'%.200s' failed, and a failure is no time", name);
		else if (json_is_true(json_object_get(entry, "skipped")))
			strings_add(&dataset->warnings, "%s: '%.200s' was skipped, and has no time",
			    path, name);
		else
			ok = add_time(dataset, name, json_object_get(entry, "real_time"),
			    time_unit(string_or(text_at(entry, "time_unit"), "ns")), error);
	}
	numbering_free(&timed);
	return ok && (dataset->measure_count > 0 || fail_input(error, "no benchmark has a time"));
}

bool
import_json(struct dataset *dataset, const char *path, const json_t *document, struct error *error)
{
	const json_t *const commands = json_object_get(document, "results"),
			    *const tests = json_object_get(document, "benchmarks");
	const json_t *test;
	size_t i;

	dataset->names_vary = json_array_size(commands) > 0;
	if (json_array_size(commands) > 0)
		return dataset_set_format(dataset, "hyperfine JSON", error) &&
		    add_commands(dataset, commands, error);
	if (json_array_size(tests) == 0)
		return fail_input(error,
		    "this JSON holds no results of lockbench, hyperfine, pytest-benchmark or "
		    "Google Benchmark");
	if (json_object_get(document, "context") != NULL ||
	    json_object_get(json_array_get(tests, 0), "real_time") != NULL)
		return dataset_set_format(dataset, "Google Benchmark JSON", error) &&
		    add_repetitions(dataset, path, tests, error);
	if (!dataset_set_format(dataset, "pytest-benchmark JSON", error))
		return false;
	json_array_foreach (tests, i, test)
		if (!add_test(dataset, test, error))
			return false;
	return true;
}
