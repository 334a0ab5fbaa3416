#include "samples/import/dataset.h"

#include <string.h>

#include "base/alloc.h"

bool
dataset_claim(struct dataset *dataset, const char *format, struct error *error)
{
	if (dataset->format != NULL && !string_equal(dataset->format, format))
		return fail_input(
		    error, "this is %s, but the files before it were %s", format, dataset->format);
	dataset->format = format;
	return true;
}

struct measure *
dataset_measure(struct dataset *dataset, const char *name, const char *unit)
{
	const size_t number = numbering_add(&dataset->measure_numbers, "%s", name);

	if (number == dataset->measure_count)
		*append(dataset->measures, dataset->measure_count) =
		    (struct measure){.name = string_copy(name),
			.unit = unit,
			.lower_is_better = string_equal(unit, "s")};
	return &dataset->measures[number];
}

const struct measure *
dataset_find(const struct dataset *dataset, const char *name)
{
	const size_t number = numbering_find(&dataset->measure_numbers, name);

	return number != SIZE_MAX ? &dataset->measures[number] : NULL;
}

char *
unquoted(char *line)
{
	return line + strspn(line, "> \t");
}

void
dataset_free(struct dataset *dataset)
{
	for (size_t i = 0; i < dataset->run_count; i++)
		results_free(&dataset->runs[i]);
	for (size_t i = 0; i < dataset->measure_count; i++) {
		free(dataset->measures[i].name);
		free(dataset->measures[i].values);
	}
	free(dataset->runs);
	free(dataset->measures);
	numbering_free(&dataset->measure_numbers);
	strings_free(&dataset->warnings);
}
