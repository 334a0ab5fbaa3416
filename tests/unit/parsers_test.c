#include <jansson.h>
#include <stdio.h>

#include "base/command.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/options.h"
#include "report/report.h"
#include "samples/file.h"
#include "samples/variant.h"
#include "tests/support/unit.h"

static const char SAMPLE_FILE[] = "tests/data/version-1.jsonl";

TEST(times_read_back_as_printed)
{
	struct random random = {1};
	struct error error;

	for (int i = 0; i < 5000; i++) {
		const uint64_t ns = random_next(&random) >> (24 + random_below(&random, 40));
		uint64_t parsed = 0;

		assert_true(parse_time(format_time(ns).chars, UINT64_MAX, &parsed, &error));
		assert_int_equal(parsed, ns);
	}
}

TEST(words_read_back_as_typed)
{
	static const char alphabet[] = "a -'\"\\$\n\t*";
	struct random random = {2};
	struct error error;

	for (int i = 0; i < 2000; i++) {
		char words[3][8] = {{0}}, *argv[] = {words[0], words[1], words[2], NULL};
		struct strings found = {0};

		for (int j = 0; j < 3; j++)
			for (uint32_t k = random_below(&random, 8); k-- > 0;)
				words[j][k] = alphabet[random_below(&random, sizeof(alphabet) - 1)];
		char *const typed = command_as_typed(argv);

		assert_true(shell_words(typed, &found, &error));
		assert_int_equal(found.count, 3);
		for (size_t j = 0; j < found.count; j++)
			assert_string_equal(found.items[j], words[j]);
		strings_free(&found);
		free(typed);
	}
}

TEST(a_variant_names_its_lock_and_macros)
{
	const struct variant variant = variant_of("./a:b/my.h:CAP=1?2:3:_N=x/y");

	assert_string_equal(variant.base, "./a:b/my.h");
	assert_string_equal(variant_value(variant, "CAP"), "1?2:3");
	assert_string_equal(variant_with(variant, "CAP", NULL), "./a:b/my.h:_N=x/y");
	assert_int_equal(variant_of("futex:4=1").defines.count, 0);
}

TEST(malformed_times_are_refused)
{
	static const char *const texts[] = {"", "200", "-1ns", "ns", "1e3ns", "0x10ns", "nan",
	    "infs", "1,5us", "0.1ns", "2s", "1..5us"};
	struct error error;
	uint64_t ns;

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		if (parse_time(texts[i], NS_PER_S, &ns, &error))
			fail_msg("took '%s'", texts[i]);
}

TEST(rates_keep_three_digits)
{
	assert_string_equal(format_si(27.14e6).chars, "27.1M");
	assert_string_equal(format_si(999.7e3).chars, "1.00M");
	assert_string_equal(format_si(99.96).chars, "100");
	assert_string_equal(format_si(0.0123).chars, "0.0123");
}

TEST(any_thread_list_is_refused_or_sorted_and_in_range)
{
	static const char alphabet[] = "0123456789,,--x ";
	const struct placement placement = {(struct cpu[1]){{0}}, 1};
	struct random random = {2};
	int accepted = 0;

	for (int i = 0; i < 5000; i++) {
		char text[8] = "";
		uint32_t *threads = NULL;
		size_t count = 0;
		struct error error;

		for (uint32_t left = random_below(&random, sizeof(text)); left > 0; left--)
			text[left - 1] = alphabet[random_below(&random, sizeof(alphabet) - 1)];
		if (parse_thread_list(text, &placement, 1, &threads, &count, &error)) {
			accepted++;
			assert_null(strchr(text, 'x'));
			assert_true(
			    count > 0 && threads[0] >= 1 && threads[count - 1] <= MAX_THREADS);
			for (size_t j = 1; j < count; j++)
				assert_true(threads[j - 1] < threads[j]);
		}
		free(threads);
	}
	assert_in_range(accepted, 500, 4500);
}

TEST(a_file_cut_anywhere_keeps_its_whole_lines)
{
	char *const whole = read_small_file("%s", SAMPLE_FILE);
	const size_t length = strlen(whole), header_length = strcspn(whole, "\n");
	size_t closed_lines = 0;

	for (size_t cut = 1; cut < length; cut++) {
		struct results results;
		struct error error;

		closed_lines += whole[cut] == '\n';
		if (cut % 5 != 0 && whole[cut] != '\n' && whole[cut - 1] != '\n')
			continue;
		assert_int_equal(
		    results_read(&results, scratch_file(whole, cut), &error), cut >= header_length);
		assert_false(results.complete);
		assert_int_equal(results.sample_count, closed_lines > 0 ? closed_lines - 1 : 0);
		results_free(&results);
	}
	free(whole);
}

static void
assert_prints_cleanly(const struct results *results)
{
	struct summary summary;
	struct error error;
	char *output;
	size_t length;
	FILE *const stream = open_memstream(&output, &length);

	assert_true(summary_make(&summary, results, (struct regime_choice){0}, &error));
	table_print_and_free(throughput_table(&summary, true), FORMAT_JSON, stream);
	fclose(stream);
	json_t *const rows = json_loads(output, 0, NULL);
	assert_true(json_is_array(rows));
	json_decref(rows);
	free(output);
	summary_free(&summary);
}

TEST(a_mangled_file_is_refused_by_line_or_prints_cleanly)
{
	static const char bytes[] = "0019-.e\",:{}[]n\n\0\xff";
	char *const text = read_small_file("%s", SAMPLE_FILE);
	const size_t length = strlen(text);
	struct random random = {3};
	int refused = 0;

	for (int i = 0; i < 1000; i++) {
		const size_t at = random_below(&random, (uint32_t)length);
		const char was = text[at];
		struct results results;
		struct error error;

		text[at] = bytes[random_below(&random, sizeof(bytes) - 1)];
		const char *const path = scratch_file(text, length);
		if (results_read(&results, path, &error)) {
			assert_prints_cleanly(&results);
		} else {
			refused++;
			assert_true(string_starts_with(error.message, path));
			assert_true(strtol(error.message + strlen(path) + 1, NULL, 10) > 0);
		}
		results_free(&results);
		text[at] = was;
	}
	assert_in_range(refused, 300, 950);
	free(text);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(times_read_back_as_printed),
	    cmocka_unit_test(words_read_back_as_typed),
	    cmocka_unit_test(a_variant_names_its_lock_and_macros),
	    cmocka_unit_test(malformed_times_are_refused),
	    cmocka_unit_test(rates_keep_three_digits),
	    cmocka_unit_test(any_thread_list_is_refused_or_sorted_and_in_range),
	    cmocka_unit_test(a_file_cut_anywhere_keeps_its_whole_lines),
	    cmocka_unit_test(a_mangled_file_is_refused_by_line_or_prints_cleanly),
	};

	return RUN_TESTS(tests);
}
