/* From times to hints. No hint is timed here: the clocks are imitations. */
#include "base/alloc.h"
#include "support/patience.h"
#include "tests/support/unit.h"

/* From a free hint on a fast core, through arm64's yield and x86's pause, to an emulator's. */
static const double HINTS_NS[] = {0.17, 0.4, 4, 11, 25, 55, 900};

static struct imitation {
	double hint_ns, now_ns;
	uint64_t step_ns;
	unsigned trials, spoilt_trial;
	uint64_t spoilt_by_ns;
} clock_like;

static uint64_t
imitated_time_ns(uint32_t count)
{
	const double reading_ns = 30;
	const uint64_t step = clock_like.step_ns, start = (uint64_t)clock_like.now_ns / step;

	clock_like.now_ns += reading_ns + count * clock_like.hint_ns;
	return ((uint64_t)clock_like.now_ns / step - start) * step +
	    (++clock_like.trials == clock_like.spoilt_trial ? clock_like.spoilt_by_ns : 0);
}

static uint32_t
rate_by(struct imitation imitation)
{
	clock_like = imitation;
	return lb_measure_hints_a_ms(imitated_time_ns);
}

TEST(a_time_is_the_nearest_count_of_hints)
{
	assert_int_equal(lb_hints_at_rate(100, LB_USUAL_HINTS_A_MS), 4);
	assert_int_equal(lb_hints_at_rate(25600, LB_USUAL_HINTS_A_MS), 1024);
	assert_int_equal(lb_hints_at_rate(100, 1000000 / 55), 2);
	assert_int_equal(lb_hints_at_rate(120, 1000000 / 55), 2);
	assert_int_equal(lb_hints_at_rate(50000, 2500000), 125000);
}

TEST(only_no_time_is_no_hints_and_no_count_wraps)
{
	assert_int_equal(lb_hints_at_rate(0, 2500000), 0);
	assert_int_equal(lb_hints_at_rate(1, 1000), 1);
	assert_int_equal(lb_hints_at_rate(UINT32_MAX, 1000000), UINT32_MAX);
	assert_int_equal(lb_hints_at_rate(UINT32_MAX, UINT32_MAX), UINT32_MAX);
}

TEST(patience_lasts_as_long_with_any_hint_and_is_quick_to_learn)
{
	for (size_t i = 0; i < COUNT_OF(HINTS_NS); i++) {
		const double ns = HINTS_NS[i];

		assert_near(
		    ns * lb_hints_at_rate(50000, rate_by((struct imitation){ns, .step_ns = 1})),
		    50000, 500);
		assert_true(clock_like.now_ns < 45000);
		assert_near(
		    ns * lb_hints_at_rate(50000, rate_by((struct imitation){ns, .step_ns = 1000})),
		    50000, 10000);
	}
}

TEST(a_preemption_or_a_clock_set_back_changes_no_rate)
{
	const uint64_t errors_ns[] = {4000000, -UINT64_C(1000000000)};
	const uint32_t undisturbed = rate_by((struct imitation){25, .step_ns = 1});
	const unsigned trials = clock_like.trials;

	for (size_t i = 0; i < COUNT_OF(errors_ns); i++)
		for (unsigned trial = 1; trial <= trials; trial++)
			assert_int_equal(rate_by((struct imitation){25, .step_ns = 1,
					     .spoilt_trial = trial, .spoilt_by_ns = errors_ns[i]}),
			    undisturbed);
}

TEST(a_coarse_clock_gives_no_rate)
{
	assert_int_equal(rate_by((struct imitation){0.4, .step_ns = 4000000}), 0);
	assert_int_equal(rate_by((struct imitation){25, .step_ns = 10000000}), 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(a_time_is_the_nearest_count_of_hints),
	    cmocka_unit_test(only_no_time_is_no_hints_and_no_count_wraps),
	    cmocka_unit_test(patience_lasts_as_long_with_any_hint_and_is_quick_to_learn),
	    cmocka_unit_test(a_preemption_or_a_clock_set_back_changes_no_rate),
	    cmocka_unit_test(a_coarse_clock_gives_no_rate),
	};

	return RUN_TESTS(tests);
}
