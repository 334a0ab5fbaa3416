/* Every file format, from its bytes to a printed table. */
#include <math.h>
#include <string.h>

#include "analysis/comparison.h"
#include "exec/findings.h"
#include "report/report.h"
#include "report/verdicts.h"
#include "samples/import/dataset.h"

static void
print_and_free(struct comparison *comparison, FILE *out)
{
	struct strings warnings = {0};

	comparison_judge(comparison, NAN);
	add_comparison_warnings(&warnings, comparison);
	strings_free(&warnings);
	for (enum format format = 0; format < FORMAT_COUNT; format++)
		table_print_and_free(verdict_table(comparison, format), format, out);
	comparison_free(comparison);
}

static void
show(const struct results *results, FILE *out)
{
	struct summary summary;
	struct error error;

	if (!summary_make(&summary, results, (struct regime_choice){0}, &error))
		return;
	exec_annotate_summary(&summary);
	if (results->run.kind != RUN_SWEEP) {
		struct comparison comparison = comparison_of_summary(&summary);

		print_and_free(&comparison, out);
	} else {
		table_print_and_free(throughput_table(&summary, true), FORMAT_TEXT, out);
	}
	table_print_and_free(profile_table(&summary), FORMAT_TEXT, out);
	table_print_and_free(latency_table(&summary), FORMAT_TEXT, out);
	table_print_and_free(profile_diff_table(&summary), FORMAT_TEXT, out);
	for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
		table_print_and_free(mutex_table(&summary, by, FORMAT_TEXT), FORMAT_TEXT, out);
		table_print_and_free(mutex_table(&summary, by, FORMAT_CSV), FORMAT_CSV, out);
	}
	mimic_from_results(&(struct mimic){0}, results, &error);
	summary_free(&summary);
}

/* Reads the start of the input once for each size, up to a 0. */
static bool
read_side(struct dataset *side, const uint8_t *bytes, const size_t *sizes)
{
	struct error error;

	for (; *sizes > 0; sizes++) {
		char *const copy = memcpy(keep(new_array(char, *sizes + 1)), bytes, *sizes);

		if (!dataset_read(side, (struct file_bytes){"input", copy, *sizes}, &error))
			return false;
	}
	return true;
}

static void
compare(const uint8_t *bytes, const size_t *before_sizes, const size_t *after_sizes, FILE *out)
{
	struct dataset sets[2] = {{0}, {0}};
	struct comparison comparison;
	struct error error;

	if (read_side(&sets[BEFORE], bytes, before_sizes) &&
	    read_side(&sets[AFTER], bytes, after_sizes) && datasets_pair(sets, &error)) {
		if (comparison_of_sets(&comparison, sets, (struct regime_choice){0}, &error))
			print_and_free(&comparison, out);
		else
			comparison_free(&comparison);
	}
	dataset_free(&sets[BEFORE]);
	dataset_free(&sets[AFTER]);
}

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static FILE *nowhere;
	const size_t none[] = {0}, whole[] = {size, 0}, two_files[] = {size / 2 + 1, size, 0};
	struct dataset once = {0};

	if (size == 0)
		return 0;
	nowhere = nowhere != NULL ? nowhere : fopen("/dev/null", "w");
	if (read_side(&once, bytes, whole))
		compare(bytes, whole, whole, nowhere);
	/* Its first half pairs with it only in part, and makes a side of two files. */
	if (once.format != NULL && once.run_count == 0) {
		compare(bytes, two_files, whole, nowhere);
		compare(bytes, whole, none, nowhere);
	}
	if (once.run_count > 0 && once.runs[0].run.version > 0)
		show(&once.runs[0], nowhere);
	dataset_free(&once);
	arena_free(&until_exit);
	return 0;
}
