/* Each lock waits for a holder that never leaves, on a backend that only counts hints. */
#include <string.h>

#include "base/alloc.h"
#include "tests/support/unit.h"

#define LB_SUPPORT_BACKEND "tests/support/counting_backend.h"
#include "futex.h"
#include "mcs_park.h"
#include "qspin.h"
#include "ticket_backoff.h"

static void
wait_for_futex(void)
{
	struct lb_futex lock = {LB_FUTEX_HELD};

	lb_futex_acquire(&lock, NULL);
}

static void
wait_for_futex_once_woken(void)
{
	struct lb_futex lock = {LB_FUTEX_HELD};

	assert_false(lb_futex_poll(&lock, LB_FUTEX_SLEEPERS));
}

static void
wait_for_mcs_park(void)
{
	struct lb_mcs_park lock;
	struct lb_mcs_park_ctx holder, waiter;

	lb_mcs_park_init(&lock, 2);
	lb_mcs_park_acquire(&lock, &holder);
	lb_mcs_park_acquire(&lock, &waiter);
}

static void
wait_for_qspins_pending_thread(void)
{
	struct lb_qspin lock = {LB_QSPIN_PENDING};

	/* An earlier waiter jumped out with its node. */
	memset(lb_qspin_nodes, 0, sizeof(lb_qspin_nodes));
	lb_qspin_acquire(&lock, &(struct lb_qspin_ctx){0});
}

static void
wait_behind_ten_tickets(void)
{
	struct lb_ticket_backoff lock = {{.next = 11}};

	lb_ticket_backoff_acquire(&lock, &(struct lb_ticket_backoff_ctx){0});
}

static void
assert_spins_for(void (*waiter)(void), double ns)
{
	static const uint32_t hints_a_ms[] = {2500000, 250000, 40000, 18000};

	for (size_t i = 0; i < COUNT_OF(hints_a_ms); i++) {
		counting.hints_a_ms = hints_a_ms[i];
		counting.hints = 0;
		if (setjmp(counting.at_first_wait) == 0)
			waiter();
		assert_near(1e6 * (double)counting.hints / counting.hints_a_ms, ns, 0.01 * ns + 30);
	}
}

TEST(each_lock_spins_as_long_with_any_hint)
{
	assert_spins_for(wait_for_futex, 51100);
	assert_spins_for(wait_for_futex_once_woken, 12700);
	assert_spins_for(wait_for_mcs_park, 50000);
	assert_spins_for(wait_for_qspins_pending_thread, 1600);
	assert_spins_for(wait_behind_ten_tickets, 1000);
}

#define take_while_free(name) \
	do { \
		struct lb_##name lock; \
		struct lb_##name##_ctx ctx = {0}; \
\
		lb_##name##_init(&lock, 1); \
		lb_##name##_acquire(&lock, &ctx); \
		lb_##name##_release(&lock, &ctx); \
	} while (0)

TEST(a_free_lock_never_asks_the_rate)
{
	counting.askings = 0;
	take_while_free(futex);
	take_while_free(mcs_park);
	take_while_free(qspin);
	take_while_free(ticket_backoff);
	assert_int_equal(counting.askings, 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(each_lock_spins_as_long_with_any_hint),
	    cmocka_unit_test(a_free_lock_never_asks_the_rate),
	};

	return RUN_TESTS(tests);
}
