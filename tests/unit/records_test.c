#include <jansson.h>

#include "measure/protocol.h"
#include "samples/file.h"
#include "tests/support/unit.h"

static struct arena arena;

static bool
read_line(const struct record_type *type, void *record, const char *line, struct error *error)
{
	return message_read(type, record, line, &arena, error);
}

static void
assert_written_again(const struct record_type *type, const char *line)
{
	void *const record = arena_keep(&arena, alloc_zeroed(1, type->size));
	struct error error;

	if (!read_line(type, record, line, &error))
		fail_msg("%s", error.message);
	json_t *const before = json_loads(line, JSON_DECODE_INT_AS_REAL, NULL),
		      *const after = json_loads(arena_keep(&arena, record_line(type, record)),
			  JSON_DECODE_INT_AS_REAL, NULL);

	if (!json_equal(before, after))
		fail_msg("%s came back as %s", line, record_line(type, record));
	json_decref(before);
	json_decref(after);
}

static void
assert_samples_written_again(const char *path, const struct record_type *type)
{
	FILE *const file = fopen(path, "r");
	size_t capacity = 0, count = 0;
	char *line = NULL;

	assert_non_null(file);
	while (getline(&line, &capacity, file) > 0) {
		if (strstr(line, "\"type\":\"sample\"") != NULL) {
			assert_written_again(type, line);
			count++;
		}
	}
	assert_true(count > 0);
	free(line);
	fclose(file);
}

TEST(a_released_sample_is_written_as_it_was_read)
{
	assert_samples_written_again("tests/data/version-1-ab.jsonl", &SAMPLE_RECORD);
	assert_samples_written_again("tests/data/version-1-explained.jsonl", &SAMPLE_RECORD);
	assert_samples_written_again("tests/data/0.1.0/exec.jsonl", &TIMED_RUN_RECORD);
}

TEST(every_setting_reaches_the_worker_and_the_title)
{
	const struct scenario usual = scenario_of("counter");

	for (size_t i = 0; i < SETTING_COUNT; i++) {
		struct request sent = {.lock = "mcs", .scenario = usual}, heard;
		struct error error;

		field_set_integer(&SETTINGS[i].field, &sent.scenario, SETTINGS[i].usual + 1);
		assert_true(read_line(
		    &REQUEST_RECORD, &heard, keep(record_line(&REQUEST_RECORD, &sent)), &error));
		assert_int_equal(
		    field_integer(&SETTINGS[i].field, &heard.scenario), SETTINGS[i].usual + 1);
		assert_string_not_equal(scenario_title(&heard.scenario), scenario_title(&usual));
	}
}

TEST(what_is_absent_is_unknown_and_never_zero)
{
	struct machine_facts machine;
	struct answer answer;
	struct error error;

	assert_true(read_line(&ANSWER_RECORD, &answer, "{\"opps\":5,\"lost_ns\":null}", &error));
	assert_true(isnan(answer.measured.ops) && isnan(answer.measured.lost_ns));
	assert_true(read_line(&MACHINE_RECORD, &machine, "{\"emulated\":false}", &error));
	assert_true(is_known_false(machine.emulated) && !is_known_false(machine.can_pin));
}

TEST(a_wrong_value_is_refused_by_its_key)
{
	static const char *const lines[][2] = {{"{\"ops\":\"5\"}", "\"ops\" must be a number"},
	    {"{\"acquisitions\":1.5}", "\"acquisitions\" must be a whole number"},
	    {"{\"protocol\":4294967296}", "\"protocol\" must be a whole number"},
	    {"{\"thread_ops\":[1,-1]}", "\"thread_ops\" must be a list of counts"},
	    {"{\"last\":1}", "\"last\" must be true or false"}};
	struct answer answer;
	struct error error;

	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		assert_false(read_line(&ANSWER_RECORD, &answer, lines[i][0], &error));
		assert_contains(error.message, lines[i][1]);
	}
}

TEST(an_instrument_of_a_later_release_gives_no_rate)
{
	struct results results = {0};
	struct error error;

	assert_true(results_add_line(&results,
	    "{\"type\":\"run\",\"format\":\"lockbench\",\"version\":1,\"source\":\"measured\"}",
	    &error));
	assert_true(results_add_line(&results,
	    "{\"type\":\"sample\",\"round\":0,\"block\":0,\"lock\":\"mcs\",\"workload\":"
	    "\"counter\","
	    "\"threads\":1,\"ops\":5,\"thread_ops\":[5],\"wall_ns\":9,\"instrument\":\"new\"}",
	    &error));
	assert_int_equal(results.sample_count, 0);
	assert_int_equal(results.detail_count, 1);
	results_free(&results);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(a_released_sample_is_written_as_it_was_read),
	    cmocka_unit_test(every_setting_reaches_the_worker_and_the_title),
	    cmocka_unit_test(what_is_absent_is_unknown_and_never_zero),
	    cmocka_unit_test(a_wrong_value_is_refused_by_its_key),
	    cmocka_unit_test(an_instrument_of_a_later_release_gives_no_rate),
	};

	return RUN_TESTS(tests);
}
