/* Delays are measured against a clock of our own, which shows preemptions. */
#include <time.h>

#include "tests/support/unit.h"
#include "workloads/support/pace.h"

enum { SPINS = 4096, READS_A_TRY = 3 };

static uint64_t reads, now_ns, preempted_tries;

int
clock_gettime(clockid_t clock, struct timespec *time)
{
	const uint64_t try = reads / READS_A_TRY;

	(void)clock;
	if (++reads % READS_A_TRY == 0)
		now_ns += SPINS + (try < preempted_tries ? 50000 + 7000 * (try * 5 % 23) : 0);
	*time = (struct timespec){0, (long)now_ns};
	return 0;
}

TEST(preempted_tries_do_not_shorten_a_delay)
{
	for (preempted_tries = 0; preempted_tries <= 20; preempted_tries++) {
		reads = now_ns = 0;
		assert_true(pace_measure_ns(SPINS) == SPINS);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(preempted_tries_do_not_shorten_a_delay)};

	return RUN_TESTS(tests);
}
