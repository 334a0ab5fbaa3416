/* Every lock in the catalogue goes through the stress tests of `lockbench check`. The leaky one
 * must fail. */
#include <poll.h>
#include <sched.h>
#include <signal.h>

#include "anderson.h"
#include "base/clock.h"
#include "check/stress.h"
#include "compile/catalogue.h"
#include "parking.h"
#include "qspin.h"
#include "tests/support/elsewhere.h"
#include "tests/support/unit.h"
#include "ticket_backoff.h"
#include "workloads/support/setup.h"
#include "wrappers/big_lock.h"

enum { MOST_THREADS = 7, WAITERS = 4 };
/* On a busy machine, each turn of a fair spinlock can take a time slice. */
enum { LEAST_ACQUISITIONS = 16 };
static const uint32_t NEAR_THE_WRAP = UINT32_MAX - 10;

static struct topology topology;
static struct thread_pool thread_pool;

static const struct lock_type *
lock_named(const char *name)
{
	struct error error;

	return catalogue_find((struct unit_key){UNIT_LOCK, name, NULL}, 0, &error)->lock;
}

static struct stress_result
stressed(const struct lock_type *type, enum stress_test test, uint32_t threads)
{
	return stress_lock(&thread_pool,
	    &(struct stress){type, test, threads, 4 * NS_PER_MS, NULL, LEAST_ACQUISITIONS});
}

static uint64_t
assert_passes(const struct lock_type *type, enum stress_test test, uint32_t threads)
{
	const struct stress_result result = stressed(type, test, threads);

	if (result.failure != NULL)
		fail_msg(
		    "%s %s in test %d with %u threads", type->name, result.failure, test, threads);
	return result.acquisitions;
}

static void
for_each_sound_lock(void (*test)(const struct lock_type *))
{
	struct strings names = catalogue_names(ROLE_LOCK);

	assert_true(names.count >= 16);
	for (size_t i = 0; i < names.count; i++)
		if (!string_equal(names.items[i], "none"))
			test(lock_named(names.items[i]));
	strings_free(&names);
}

static void
check_stress_tests(const struct lock_type *type)
{
	enum stress_test end = STRESS_COUNT;

#ifdef __SANITIZE_THREAD__
	/* Such readers race by design, and the sanitizer knows nothing of fences. */
	if (type->reading == READS_OPTIMISTICALLY)
		end = STRESS_READING;
#endif
	for (enum stress_test test = 0; test < end; test++)
		assert_passes(type, test, 2);
	assert_passes(type, STRESS_TRY, 3);
	for (uint32_t threads = 1; threads <= MOST_THREADS; threads += 2)
		assert_true(assert_passes(type, STRESS_EXCLUSION, threads) >= threads);
}

TEST(every_lock_passes_every_stress_test)
{
	for_each_sound_lock(check_stress_tests);
}

TEST(a_leaky_lock_fails)
{
#ifdef __SANITIZE_THREAD__
	skip();
#endif
	static const enum stress_test tests[] = {
	    STRESS_EXCLUSION, STRESS_VISIBILITY, STRESS_PROGRESS, STRESS_NESTING};

	for (size_t i = 0; i < COUNT_OF(tests); i++) {
		const struct stress stress = {
		    lock_named("leaky"), tests[i], 3, 20 * NS_PER_S, NULL};

		assert_non_null(stress_lock(&thread_pool, &stress).failure);
	}
}

static struct sleeper {
	pthread_t thread;
	_Atomic uint64_t is_known, woke_ns;
	bool has_joined[2];
} sleeper;

static void
oversleep(int signal_number)
{
	(void)signal_number;
	poll(NULL, 0, 100);
	sleeper.woke_ns = clock_ns();
}

static int
join_late(struct lock *lock, struct lock_ctx *ctx, unsigned thread, unsigned node)
{
	(void)lock, (void)ctx, (void)node;
	if (!sleeper.has_joined[thread] && thread == 0) {
		sleeper.thread = pthread_self();
		sleeper.is_known = 1;
	} else if (!sleeper.has_joined[thread]) {
		await_at_least(&sleeper.is_known, 1);
		usleep(20000);
		pthread_kill(sleeper.thread, SIGUSR1);
		usleep(5000);
	}
	sleeper.has_joined[thread] = true;
	return 0;
}

/* One of two threads oversleeps while it waits at the start, as it may on a busy machine. */
static struct stress_result
stressed_with_a_late_thread(const char *name, enum stress_test test, uint64_t duration_ns)
{
	struct lock_type type = *lock_named(name);

#ifdef __SANITIZE_THREAD__
	skip();
#endif
	type.ctx_init = join_late;
	sleeper = (struct sleeper){0};
	signal(SIGUSR1, oversleep);
	return stress_lock(&thread_pool, &(struct stress){&type, test, 2, duration_ns, NULL});
}

TEST(a_stress_test_waits_for_a_thread_that_starts_late)
{
	const uint64_t duration_ns = 50 * NS_PER_MS;

	assert_non_null(
	    stressed_with_a_late_thread("leaky", STRESS_EXCLUSION, duration_ns).failure);
	assert_null(stressed_with_a_late_thread("ticket", STRESS_VISIBILITY, duration_ns).failure);
	assert_true(clock_ns() - sleeper.woke_ns >= duration_ns);
}

/* Both ticket locks start with a struct lb_ticket. */
static int
init_old_ticket(struct lock *opaque, unsigned max_threads)
{
	struct lb_ticket *const lock = (struct lb_ticket *)opaque;

	(void)max_threads;
	lock->next = lock->serving = NEAR_THE_WRAP;
	return 0;
}

static int
init_old_anderson(struct lock *opaque, unsigned max_threads)
{
	struct lb_anderson *const lock = (struct lb_anderson *)opaque;
	const int outcome = lock_named("anderson")->init(opaque, max_threads);

	lock->slots[0].granted = 0;
	lock->next = NEAR_THE_WRAP;
	lock->slots[NEAR_THE_WRAP & lock->mask].granted = 1;
	return outcome;
}

TEST(counters_wrap_safely)
{
	static const char *const names[] = {"ticket", "ticket-backoff", "anderson"};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		struct lock_type aged = *lock_named(names[i]);

		aged.init =
		    string_equal(names[i], "anderson") ? init_old_anderson : init_old_ticket;
		for (uint32_t threads = 3; threads <= MOST_THREADS; threads += 2)
			for (struct stress stress = {&aged, STRESS_TRY, threads, 10 * NS_PER_MS,
				 NULL};
			     ; stress.duration_ns *= 2) {
				const struct stress_result result =
				    stress_lock(&thread_pool, &stress);

				assert_null(result.failure);
				if (result.acquisitions > 12)
					break;
			}
	}
	assert_int_equal(
	    lb_ticket_backoff_hints(1, UINT32_MAX - 1), lb_ticket_backoff_hints(13, 10));
}

TEST(anderson_has_a_line_a_slot_and_a_power_of_two_of_them)
{
	struct lb_anderson lock = {0};

	assert_int_equal(lb_anderson_init(&lock, 0), EINVAL);
	assert_int_equal(lb_anderson_init(&lock, 5), 0);
	assert_int_equal(lock.mask, 7);
	assert_int_equal((uintptr_t)lock.slots % LB_CACHE_LINE, 0);
	assert_int_equal(sizeof(lock.slots[0]), LB_CACHE_LINE);
	lb_anderson_destroy(&lock);
}

static void
acquire_parking_here(struct lock *lock, struct lock_ctx *ctx)
{
	lb_parking_acquire((struct lb_parking *)lock, (struct lb_parking_ctx *)ctx);
}

static void
acquire_qspin_here_or_there(struct lock *lock, struct lock_ctx *ctx)
{
	static _Thread_local unsigned calls;

	if (calls++ % 2 == 0)
		lb_qspin_acquire((struct lb_qspin *)lock, (struct lb_qspin_ctx *)ctx);
	else
		acquire_qspin_elsewhere(lock, ctx);
}

TEST(two_translation_units_share_process_wide_state)
{
	struct lock_type parking = *lock_named("parking"), qspin = *lock_named("qspin");

	parking.acquire = acquire_parking_here;
	parking.release = release_parking_elsewhere;
	qspin.acquire = acquire_qspin_here_or_there;
	assert_passes(&parking, STRESS_EXCLUSION, 5);
	assert_passes(&qspin, STRESS_EXCLUSION, 5);
}

TEST(a_big_lock_takes_its_lock_only_at_the_outermost_level)
{
	struct lb_big big = {0};
	int taken = 0;

	assert_int_equal(lb_big_release_all(&big, (void)taken--), 0);
	lb_big_reacquire(&big, 0, (void)taken++);
	assert_false(lb_big_held(&big));
	for (int i = 0; i < 3; i++)
		lb_big_acquire(&big, (void)taken++);
	assert_int_equal(taken, 1);
	assert_int_equal(lb_big_release_all(&big, (void)taken--), 3);
	assert_true(taken == 0 && !lb_big_held(&big));
	lb_big_reacquire(&big, 3, (void)taken++);
	for (int i = 0; i < 3; i++) {
		assert_true(taken == 1 && lb_big_held(&big));
		lb_big_release(&big, (void)taken--);
	}
	assert_int_equal(taken, 0);
}

struct queue {
	const struct lock_type *type;
	struct lock *lock;
	uint32_t served;
};

struct waiter {
	struct queue *queue;
	struct lock_ctx *ctx;
	atomic_bool calling;
	uint32_t place;
};

static void *
wait_in_line(void *argument)
{
	struct waiter *const self = argument;

	self->calling = true;
	self->queue->type->acquire(self->queue->lock, self->ctx);
	self->place = self->queue->served++;
	self->queue->type->release(self->queue->lock, self->ctx);
	return NULL;
}

static uintptr_t __attribute__((no_sanitize("thread"))) first_word(const struct lock *lock)
{
	return *(const volatile uintptr_t *)lock;
}

/* A spinner is in line once it has burnt some CPU time; a sleeper, once it has moved the tail. */
static void
start_waiter(struct waiter *waiter, pthread_t *thread)
{
	const struct queue *const queue = waiter->queue;
	const uintptr_t tail = first_word(queue->lock);
	clockid_t cpu_clock = 0;

	assert_int_equal(pthread_create(thread, NULL, wait_in_line, waiter), 0);
#ifdef __APPLE__
	skip();
#else
	pthread_getcpuclockid(*thread, &cpu_clock);
#endif
	while (!waiter->calling)
		usleep(100);
	const uint64_t enough_ns = clock_read_ns(cpu_clock) + 10 * NS_PER_MS;
	while (queue->type->traits & LB_SLEEPS ? first_word(queue->lock) == tail :
						 clock_read_ns(cpu_clock) < enough_ns)
		usleep(1000);
}

/* The order in which waiters 0 to 3 get the lock, as digits. We and the odd ones are on node 1. */
static uint32_t
order_served(const struct lock_type *type)
{
	struct work_setup setup = {
	    .threads = WAITERS + 1, .lock_type = type, .thread = WAITERS, .node = 1};
	struct waiter waiters[WAITERS];
	pthread_t threads[WAITERS];
	uint32_t order = 0;

	pool_select(&setup.pool);
	const struct work_lock lock = work_new_lock(&setup, "lock");
	struct queue queue = {type, lock.lock, 0};
	struct lock_ctx *const ctx = work_join(&setup, lock).ctx;

	type->acquire(queue.lock, ctx);
	for (uint32_t i = 0; i < WAITERS; i++) {
		setup.thread = i;
		setup.node = i % 2;
		waiters[i] = (struct waiter){.queue = &queue, .ctx = work_join(&setup, lock).ctx};
		start_waiter(&waiters[i], &threads[i]);
	}
	type->release(queue.lock, ctx);
	for (uint32_t i = 0; i < WAITERS; i++) {
		pthread_join(threads[i], NULL);
		order |= i << 4 * (WAITERS - 1 - waiters[i].place);
	}
	work_undo(&setup);
	pool_select(NULL);
	return order;
}

static void
check_order(const struct lock_type *type)
{
	if ((type->traits & LB_FIFO) && order_served(type) != 0x0123)
		fail_msg("%s claims to be FIFO", type->name);
}

TEST(fifo_locks_serve_in_order)
{
	for_each_sound_lock(check_order);
}

/* This shows too that the test of order can fail. */
TEST(hmcs_serves_its_own_node_first)
{
	assert_int_equal(order_served(lock_named("hmcs")), 0x1302);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(every_lock_passes_every_stress_test),
	    cmocka_unit_test(a_leaky_lock_fails),
	    cmocka_unit_test(a_stress_test_waits_for_a_thread_that_starts_late),
	    cmocka_unit_test(counters_wrap_safely),
	    cmocka_unit_test(anderson_has_a_line_a_slot_and_a_power_of_two_of_them),
	    cmocka_unit_test(two_translation_units_share_process_wide_state),
	    cmocka_unit_test(a_big_lock_takes_its_lock_only_at_the_outermost_level),
	    cmocka_unit_test(fifo_locks_serve_in_order),
	    cmocka_unit_test(hmcs_serves_its_own_node_first),
	};
	struct error error;

	if (!topology_load(&topology, NULL, &error) ||
	    !thread_pool_start(&thread_pool, &topology, MOST_THREADS, NULL, 0, &error))
		return 1;
	return RUN_TESTS(tests);
}
