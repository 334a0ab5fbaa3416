#include "analysis/winners.h"
#include "report/report.h"
#include "tests/support/fake_run.h"
#include "tests/support/unit.h"

static struct summary
summarise(struct results *results, struct regime_choice choice)
{
	struct summary summary;
	struct error error;

	results->complete = true;
	assert_true(summary_make(&summary, results, choice, &error));
	return summary;
}

static void
discard(struct summary *summary, struct results *results)
{
	summary_free(summary);
	results_free(results);
}

/* In each round: 6 blocks near, where a wins; 3 far, where b wins; 1 in between. */
static struct results
three_regimes(void)
{
	struct results results = fake_run();

	for (uint32_t round = 0; round < 10; round++) {
		for (uint32_t block = 0; block < 10; block++) {
			const double probe_ns = block < 6 ? 45 : block < 9 ? 235 : 100;

			fake_add(&results,
			    (struct fake_sample){
				round, block, "a", block < 6 ? 27e6 : 4e6, probe_ns, probe_ns, 0});
			fake_add(&results,
			    (struct fake_sample){
				round, block, "b", block < 6 ? 20e6 : 8e6, probe_ns, probe_ns, 0});
		}
	}
	return results;
}

TEST(regimes_are_never_averaged)
{
	struct results results = three_regimes();
	struct summary summary = summarise(&results, (struct regime_choice){0});
	struct strings conclusions = {0};

	add_winners(&conclusions, &summary);
	assert_int_equal(summary.slice_count, 2);
	assert_near(summary.slices[0].rows[0].rate, 27e6, 1);
	assert_near(summary.slices[1].rows[0].rate, 4e6, 1);
	assert_near(summary.slices[1].rows[0].ratio_to_best, 0.5, 1e-9);
	assert_string_equal(slice_remark(&summary.slices[1]), "Regimes not shown: 100ns (10%).");
	assert_string_equal(conclusions.items[0],
	    "On counter: a won at 2 threads (45ns regime); b won at 2 threads (235ns regime).");
	strings_free(&conclusions);
	discard(&summary, &results);
}

TEST(the_best_bet_is_the_lock_whose_worst_is_best)
{
	struct results results = three_regimes();
	struct summary summary = summarise(&results, (struct regime_choice){0});
	struct all_rounders found = all_rounders_find(&summary);

	/* a wins most blocks, but falls to half of b's speed; b only to 20/27 of a's. */
	assert_string_equal(found.safest.slowest->lock, "b");
	assert_near(found.safest.ratio.low, 20.0 / 27, 1e-6);
	assert_int_equal(found.as_safe.count, 0);
	discard(&summary, &results);
}

TEST(a_regime_can_be_picked)
{
	struct results results = three_regimes();
	struct summary summary = summarise(&results, (struct regime_choice){.latency_ns = 105});
	struct error error;

	assert_int_equal(summary.slice_count, 1);
	assert_near(summary.slices[0].regime_ns, 100, 0.1);
	summary_free(&summary);
	assert_false(
	    summary_make(&summary, &results, (struct regime_choice){.latency_ns = 900}, &error));
	summary = summarise(&results, (struct regime_choice){.all = true});
	assert_int_equal(summary.slice_count, 3);
	discard(&summary, &results);
}

TEST(a_pair_is_set_aside_together)
{
	struct results results = three_regimes();

	/* In each block only a's sample is at fault, and b's wild figure must go too. */
	fake_add(&results, (struct fake_sample){0, 10, "a", 1e6, 45, 45, 0.2});
	fake_add(&results, (struct fake_sample){0, 10, "b", 99e6, 45, 45, 0});
	fake_add(&results, (struct fake_sample){0, 11, "a", 1e6, 45, 235, 0});
	fake_add(&results, (struct fake_sample){0, 11, "b", 99e6, 45, 45, 0});
	struct summary summary = summarise(&results, (struct regime_choice){0});

	assert_int_equal(summary.disturbed_samples, 4);
	assert_near(summary.slices[0].rows[1].rate, 20e6, 1);
	assert_int_equal(summary.anomalies.groups_using_disturbed, 0);
	discard(&summary, &results);
}

TEST(a_lock_whose_own_blocks_are_all_disturbed_still_gets_figures)
{
	struct results results = fake_run();

	for (uint32_t round = 0; round < 4; round++) {
		fake_add(&results, (struct fake_sample){round, 0, "a", 1e6, 0, 0, 0.5});
		fake_add(&results, (struct fake_sample){round, 1, "b", 2e6, 0, 0, 0});
	}
	struct summary summary = summarise(&results, (struct regime_choice){0});

	assert_near(summary.slices[0].rows[0].rate, 1e6, 1);
	assert_int_equal(summary.anomalies.groups_using_disturbed, 1);
	discard(&summary, &results);
}

TEST(with_too_few_left_all_blocks_count_under_a_warning)
{
	struct results results = fake_run();

	for (uint32_t round = 0; round < 10; round++)
		fake_add(
		    &results, (struct fake_sample){round, 0, "a", 1e6, 0, 0, round > 0 ? 0.5 : 0});
	struct summary summary = summarise(&results, (struct regime_choice){0});
	struct strings warnings = {0};

	add_run_warnings(&warnings, &summary);
	assert_int_equal(summary.slices[0].rows[0].round_count, 10);
	assert_true(summary.slices[0].rows[0].is_disturbed);
	assert_near(summary.slices[0].rows[0].lost_share, 0.45, 1e-6);
	assert_contains(warnings.items[0], "disturbed");
	strings_free(&warnings);
	discard(&summary, &results);
}

/* Without stalls, the FIFO lock leads by 16%. It loses all the time that any of its threads does.
 */
static struct results
stalled_queue(double lost_share, double rival_rate)
{
	struct results results = fake_run();

	for (uint32_t round = 0; round < 10; round++) {
		const struct fake_sample samples[] = {
		    {.lock = "fifo", .rate = 1.16e8 * (1 - fmin(lost_share, 0.99))},
		    {.lock = "rival", .rate = rival_rate}, {.lock = "slow", .rate = 1e6}};

		each_item (const struct fake_sample, sample, samples, COUNT_OF(samples))
			fake_add(&results,
			    (struct fake_sample){.round = round,
				.lock = sample->lock,
				.rate = sample->rate,
				.lost_share = lost_share,
				.threads = 192});
	}
	return results;
}

TEST(a_lead_that_stalls_could_explain_names_no_winner)
{
	static const struct {
		double lost_share, rival_rate;
		enum standing fifo, rival, slow;
		bool stalls_hide_winner;
	} cases[] = {
	    {0, 1e8, BEST, UNRANKED, UNRANKED, false},
	    /* Each thread loses a thousandth of its time, and the FIFO lock falls behind. */
	    {0.2, 1e8, UNCLEAR, UNCLEAR, UNRANKED, true},
	    {0.2, 3e8, UNRANKED, BEST, UNRANKED, false},
	    {1.5, 3e8, UNCLEAR, UNCLEAR, UNCLEAR, true},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct results results = stalled_queue(cases[i].lost_share, cases[i].rival_rate);
		struct summary summary = summarise(&results, (struct regime_choice){0});
		const struct row *const rows = summary.slices[0].rows;

		assert_near(rows[0].lost_share, cases[i].lost_share, 1e-6);
		assert_int_equal(rows[0].is_disturbed, cases[i].lost_share > 0);
		assert_int_equal(rows[0].standing, cases[i].fifo);
		assert_int_equal(rows[1].standing, cases[i].rival);
		assert_int_equal(rows[2].standing, cases[i].slow);
		assert_int_equal(summary.slices[0].stalls_hide_winner, cases[i].stalls_hide_winner);
		discard(&summary, &results);
	}
}

/* The locks are equally fast, but for the stalls. */
TEST(stalls_that_fall_on_some_rounds_name_no_winner)
{
	struct results results = fake_run();

	for (uint32_t round = 0; round < 100; round++) {
		const double lost_share = round % 2 == 0 ? 0.98 : 0.06;

		fake_add(&results,
		    (struct fake_sample){.round = round,
			.lock = "fifo",
			.rate = 1e8 * (1 - lost_share),
			.lost_share = lost_share});
		fake_add(
		    &results, (struct fake_sample){.round = round, .lock = "rival", .rate = 1e8});
	}
	struct summary summary = summarise(&results, (struct regime_choice){0});

	assert_true(summary.slices[0].stalls_hide_winner);
	assert_int_equal(summary.slices[0].rows[1].standing, UNCLEAR);
	discard(&summary, &results);
}

TEST(a_stall_in_a_block_of_many_locks_costs_one_sample)
{
	enum { LOCKS = 34, ROUNDS = 10, BLOCKS = 4 };
	struct results results = fake_run();

	for (uint32_t block = 0; block < ROUNDS * BLOCKS; block++) {
		for (uint32_t lock = 0; lock < LOCKS; lock++) {
			const bool stalled = lock == block % LOCKS;

			fake_add(&results,
			    (struct fake_sample){.round = block / BLOCKS,
				.block = block % BLOCKS,
				.lock = string_kept("lock%u", (unsigned)lock),
				.rate = (lock == 0 ? 2e8 : 1e8) * (stalled ? 0.4 : 1),
				.lost_share = stalled ? 0.6 : 0,
				.threads = 8});
		}
	}
	struct summary summary = summarise(&results, (struct regime_choice){0});

	assert_int_equal(summary.disturbed_samples, ROUNDS * BLOCKS);
	assert_int_equal(summary.disturbed_samples_used, 0);
	assert_near(summary.slices[0].rows[0].rate, 2e8, 1);
	assert_near(summary.slices[0].rows[1].ratio_to_best, 0.5, 1e-9);
	assert_int_equal(summary.slices[0].rows[0].standing, BEST);
	discard(&summary, &results);
}

/* Each of 4 pairs of CPUs is near or 3 times as far, so their mean has 5 levels. */
TEST(close_levels_of_a_mean_over_pairs_are_kept_apart)
{
	struct results results = fake_run();
	struct random random = {3};

	for (uint32_t block = 0; block < 500; block++) {
		const double level_ns = 100 + 50 * (block % 5);

		fake_add(&results,
		    (struct fake_sample){.round = block / 50,
			.block = block,
			.lock = "a",
			.rate = 1e10 / level_ns,
			.probe_before_ns = level_ns * (1 + 0.03 * random_normal(&random)),
			.probe_after_ns = level_ns * (1 + 0.03 * random_normal(&random)),
			.threads = 64});
	}
	struct summary summary = summarise(&results, (struct regime_choice){.all = true});

	assert_int_equal(summary.slice_count, 5);
	each_slice (slice, &summary)
		assert_near(slice->rows[0].rate * slice->regime_ns, 1e10, 2e8);
	discard(&summary, &results);
}

/* Samples agree closely within a round, and rounds differ by 15%: only rounds may count. */
TEST(intervals_cover_the_truth_and_equal_locks_never_lose)
{
	enum { TRIALS = 400 };
	static const char *const locks[] = {"a", "b", "c"};
	struct random random = {7};
	int covered = 0, none_lost = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct results results = fake_run();

		for (uint32_t round = 0; round < 6; round++) {
			for (size_t lock = 0; lock < COUNT_OF(locks); lock++) {
				const double rate = 1e8 * exp(0.15 * random_normal(&random));

				for (uint32_t block = 0; block < 3; block++)
					fake_add(&results,
					    (struct fake_sample){.round = round,
						.block = block,
						.lock = locks[lock],
						.rate = rate});
			}
		}
		struct summary summary = summarise(&results, (struct regime_choice){0});
		const struct row *const rows = summary.slices[0].rows;

		covered += rows[0].interval.low < 1e8 && rows[0].interval.high > 1e8;
		none_lost += rows[0].standing != UNRANKED && rows[1].standing != UNRANKED &&
		    rows[2].standing != UNRANKED;
		discard(&summary, &results);
	}
	assert_in_range(covered, TRIALS * 92 / 100, TRIALS * 98 / 100);
	assert_in_range(none_lost, TRIALS * 93 / 100, TRIALS - 1);
}

TEST(pairing_sees_through_drift_and_none_never_wins)
{
	struct results results = fake_run();

	for (uint32_t round = 0; round < 5; round++) {
		const double drift = 1e8 * (1 + 0.2 * round);

		fake_add(
		    &results, (struct fake_sample){.round = round, .lock = "a", .rate = drift});
		fake_add(&results,
		    (struct fake_sample){.round = round, .lock = "b", .rate = drift * 1.06});
		fake_add(&results,
		    (struct fake_sample){.round = round, .lock = "none", .rate = drift * 9});
	}
	struct summary summary = summarise(&results, (struct regime_choice){0});
	const struct row *const rows = summary.slices[0].rows;

	assert_int_equal(rows[0].standing, UNRANKED);
	assert_int_equal(rows[1].standing, BEST);
	assert_int_equal(rows[2].standing, UNRANKED);
	discard(&summary, &results);
}

TEST(as_fast_and_cannot_tell_are_different_standings)
{
	static const double ratios[][4] = {{1, 1, 1, 1}, {0.97, 0.971, 0.969, 0.97},
	    {0.9, 0.3, 0.95, 0.44}, {0.9, 0.901, 0.899, 0.9}};
	static const char *const locks[] = {"leader", "close", "noisy", "behind"};
	static const enum standing standings[] = {TIED, TIED, UNCLEAR, UNRANKED};
	struct results results = fake_run();
	struct strings sentences = {0};

	for (uint32_t round = 0; round < COUNT_OF(ratios[0]); round++)
		for (size_t i = 0; i < COUNT_OF(locks); i++)
			fake_add(&results,
			    (struct fake_sample){
				.round = round, .lock = locks[i], .rate = 1e8 * ratios[i][round]});
	struct summary summary = summarise(&results, (struct regime_choice){0});

	for (size_t i = 0; i < COUNT_OF(locks); i++)
		assert_int_equal(summary.slices[0].rows[i].standing, standings[i]);
	add_winners(&sentences, &summary);
	assert_string_equal(
	    sentences.items[0], "On counter: leader and close tied (noisy unclear) at 2 threads.");
	strings_free(&sentences);
	discard(&summary, &results);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(regimes_are_never_averaged),
	    cmocka_unit_test(the_best_bet_is_the_lock_whose_worst_is_best),
	    cmocka_unit_test(a_regime_can_be_picked),
	    cmocka_unit_test(a_pair_is_set_aside_together),
	    cmocka_unit_test(a_lock_whose_own_blocks_are_all_disturbed_still_gets_figures),
	    cmocka_unit_test(with_too_few_left_all_blocks_count_under_a_warning),
	    cmocka_unit_test(a_lead_that_stalls_could_explain_names_no_winner),
	    cmocka_unit_test(stalls_that_fall_on_some_rounds_name_no_winner),
	    cmocka_unit_test(a_stall_in_a_block_of_many_locks_costs_one_sample),
	    cmocka_unit_test(close_levels_of_a_mean_over_pairs_are_kept_apart),
	    cmocka_unit_test(intervals_cover_the_truth_and_equal_locks_never_lose),
	    cmocka_unit_test(pairing_sees_through_drift_and_none_never_wins),
	    cmocka_unit_test(as_fast_and_cannot_tell_are_different_standings),
	};

	return RUN_TESTS(tests);
}
