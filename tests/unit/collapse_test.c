/* When a scorecard stops sampling a lock. */
#include "measure/plan.h"
#include "tests/support/unit.h"

enum { BEST, OTHER, LOCK_COUNT };

static const struct sample FAST = {.ops = 1e5, .wall_ns = 1e7}, SLOW = {.ops = 1e3, .wall_ns = 1e7};

/* Gives the other lock these samples, one a round. Returns how many rounds it ran. */
static size_t
rounds_run(const struct sample *samples, size_t count)
{
	struct collapse_watch watches[LOCK_COUNT] = {0};
	bool retired[LOCK_COUNT] = {0};
	size_t round = 0;

	for (; round < count && !retired[OTHER]; round++) {
		collapse_watch_add(&watches[BEST], &FAST);
		collapse_watch_add(&watches[OTHER], &samples[round]);
		collapse_watch_end_round(watches, LOCK_COUNT, retired);
	}
	assert_false(retired[BEST]);
	return round;
}

TEST(three_rounds_in_a_row_far_behind_stop_a_lock)
{
	const struct sample always[] = {SLOW, SLOW, SLOW, SLOW, SLOW};
	const struct sample at_times[] = {SLOW, SLOW, FAST, SLOW, SLOW, FAST, SLOW};

	assert_int_equal(rounds_run(always, COUNT_OF(always)), 3);
	assert_int_equal(rounds_run(at_times, COUNT_OF(at_times)), COUNT_OF(at_times));
}

TEST(a_lock_near_the_line_of_collapse_runs_on)
{
	const struct sample near = {.ops = FAST.ops / (1.5 * COLLAPSE_FACTOR), .wall_ns = 1e7};
	const struct sample samples[] = {near, near, near, near, near};

	assert_int_equal(rounds_run(samples, COUNT_OF(samples)), COUNT_OF(samples));
}

TEST(stalls_of_the_host_stop_no_lock)
{
	const struct sample stalled = {.ops = 1, .wall_ns = 1e7, .lost_share = 0.5F};
	const struct sample suspended = {.ops = 1, .wall_ns = 1e7, .suspended = true};
	const struct sample samples[] = {SLOW, SLOW, stalled, SLOW, SLOW, suspended, SLOW};

	assert_int_equal(rounds_run(samples, COUNT_OF(samples)), COUNT_OF(samples));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(three_rounds_in_a_row_far_behind_stop_a_lock),
	    cmocka_unit_test(a_lock_near_the_line_of_collapse_runs_on),
	    cmocka_unit_test(stalls_of_the_host_stop_no_lock)};

	return RUN_TESTS(tests);
}
