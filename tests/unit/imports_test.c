/* Seeded files of other tools, with known ratios, through the same steps as `compare`. */
#include <stdio.h>

#include "analysis/comparison.h"
#include "samples/import/dataset.h"
#include "tests/support/unit.h"

enum { RUNS = 5, TRIALS = 1000, MOST_FALSE_ALARMS = 70 };

/* A file is its head, its runs with separators between, and its tail. */
static const struct style {
	const char *name, *head, *before_time, *after_time, *separator, *tail;
} STYLES[] = {
    {"time", "", "real ", "", "\n", "\n"},
    {"numbers", "", "", "", "\n", "\n"},
    {"hyperfine", "{\"results\": [{\"command\": \"x\", \"times\": [", "", "", ",", "]}]}"},
    {"Google Benchmark", "{\"benchmarks\": [", "{\"name\": \"x\", \"real_time\": ", "}", ",", "]}"},
    {"pytest JSON", "{\"benchmarks\": [", "{\"name\": \"x\", \"stats\": {\"median\": ", "}}", ",",
	"]}"},
    {"pytest table", "", "Name (time in s) Median Rounds\nx ", " 5", "\n", "\n"},
};

struct exec_plan {
	size_t files[2];
	double drift, ratio;
	int trials;
};

static void
read_day(struct dataset *set, const struct style *style, double level, struct random *random)
{
	struct text file = {0};
	struct error error;

	text_add(&file, "%s", style->head);
	for (int run = 0; run < RUNS; run++)
		text_add(&file, "%s%.5f%s%s", style->before_time,
		    level * exp(0.005 * random_normal(random)), style->after_time,
		    run + 1 < RUNS ? style->separator : style->tail);
	if (!dataset_read(set, (struct file_bytes){"day", file.chars, file.length}, &error))
		fail_msg("%s", error.message);
	free(file.chars);
}

/* How many tables said faster or slower. */
static int
count_verdicts(const struct style *style, struct exec_plan exec_plan)
{
	struct random random = {31};
	int decided = 0;

	for (int trial = 0; trial < exec_plan.trials; trial++) {
		struct dataset sets[2] = {{0}, {0}};

		for (int side = BEFORE; side <= AFTER; side++)
			for (size_t i = 0; i < exec_plan.files[side]; i++)
				read_day(&sets[side], style,
				    (side == AFTER ? exec_plan.ratio : 1) *
					exp(exec_plan.drift * random_normal(&random)),
				    &random);
		assert_true(datasets_pair(sets, &(struct error){0}));
		struct comparison comparison = comparison_of_measures(sets);

		comparison_judge(&comparison, 0);
		assert_int_equal(comparison.tested, 1);
		decided += comparison.changes->verdict <= SLOWER;
		comparison_free(&comparison);
		dataset_free(&sets[BEFORE]);
		dataset_free(&sets[AFTER]);
		arena_free(&until_exit);
	}
	print_message("# %s, %zu and %zu files, drift %g, ratio %g: %d of %d decided\n",
	    style->name, exec_plan.files[BEFORE], exec_plan.files[AFTER], exec_plan.drift,
	    exec_plan.ratio, decided, exec_plan.trials);
	return decided;
}

TEST(days_that_differ_raise_few_false_alarms)
{
	static const size_t files[][2] = {{1, 2}, {1, 4}, {2, 2}, {3, 3}, {3, 8}, {5, 5}};

	for (size_t i = 0; i < COUNT_OF(STYLES); i++)
		for (size_t j = 0; j < COUNT_OF(files); j++)
			assert_in_range(
			    count_verdicts(&STYLES[i],
				(struct exec_plan){{files[j][0], files[j][1]}, 0.15, 1, TRIALS}),
			    1, MOST_FALSE_ALARMS);
}

TEST(a_change_is_found_when_days_agree)
{
	for (size_t i = 0; i < COUNT_OF(STYLES); i++)
		assert_in_range(
		    count_verdicts(&STYLES[i], (struct exec_plan){{3, 3}, 0.02, 1.2, 100}), 95,
		    100);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(days_that_differ_raise_few_false_alarms),
	    cmocka_unit_test(a_change_is_found_when_days_agree),
	};

	return RUN_TESTS(tests);
}
