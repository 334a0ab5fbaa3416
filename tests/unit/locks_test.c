/* One test for every lock in the catalogue. The leaky lock must fail it. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "anderson.h"
#include "catalogue/catalogue.h"
#include "tests/support/unit.h"
#include "ticket.h"
#include "workloads/support/setup.h"

enum { MOST_THREADS = 7, MOST_TURNS = 20000, RUN_US = 30000 };

struct trial {
	struct work_setup setup;
	struct lock *lock;
	atomic_bool stop;
	atomic_uint started, inside, overlaps;
	uint64_t guarded;
};

struct contender {
	struct trial *trial;
	struct lock_ctx *ctx;
	pthread_t thread;
	uint64_t turns;
};

static void
take_turn(struct contender *self)
{
	struct trial *const trial = self->trial;
	const struct lock_type *const type = trial->setup.lock_type;

	if (self->turns % 3 != 2 || type->try_acquire == NULL ||
	    !type->try_acquire(trial->lock, self->ctx))
		type->acquire(trial->lock, self->ctx);
	/* Relaxed, so that only the lock orders the accesses to `guarded`. */
	if (atomic_fetch_add_explicit(&trial->inside, 1, memory_order_relaxed) != 0)
		atomic_fetch_add(&trial->overlaps, 1);
	else if (atomic_load_explicit(&trial->overlaps, memory_order_relaxed) == 0)
		trial->guarded++;
	atomic_fetch_sub_explicit(&trial->inside, 1, memory_order_relaxed);
	type->release(trial->lock, self->ctx);
	self->turns++;
}

static void *
contend(void *argument)
{
	struct contender *const self = argument;

	atomic_fetch_add(&self->trial->started, 1);
	do
		take_turn(self);
	while (self->turns < MOST_TURNS &&
	    !atomic_load_explicit(&self->trial->stop, memory_order_relaxed));
	return NULL;
}

static struct lock_ctx *
new_ctx(struct trial *trial, uint32_t thread)
{
	trial->setup.thread = thread;
	return work_new_ctx(&trial->setup, trial->lock);
}

/* We hold the lock while the others start, so even on one CPU a leak shows. */
static bool
excludes(const struct lock_type *type, uint32_t threads, void (*prepare)(struct lock *))
{
	struct trial trial = {.setup = {.threads = threads, .lock_type = type}, .inside = 1};
	struct contender contenders[MOST_THREADS] = {0};
	uint64_t turns = 0;

	pool_select(&trial.setup.pool);
	trial.lock = work_new_lock(&trial.setup);
	if (prepare != NULL)
		prepare(trial.lock);
	for (uint32_t i = 0; i < threads; i++)
		contenders[i] = (struct contender){.trial = &trial, .ctx = new_ctx(&trial, i)};
	type->acquire(trial.lock, contenders[0].ctx);
	for (uint32_t i = 1; i < threads; i++)
		assert_int_equal(
		    pthread_create(&contenders[i].thread, NULL, contend, &contenders[i]), 0);
	while (atomic_load(&trial.started) + 1 < threads)
		sched_yield();
	usleep(RUN_US);
	atomic_fetch_sub(&trial.inside, 1);
	type->release(trial.lock, contenders[0].ctx);
	assert_int_equal(pthread_create(&contenders[0].thread, NULL, contend, &contenders[0]), 0);
	usleep(RUN_US);
	atomic_store(&trial.stop, true);
	for (uint32_t i = 0; i < threads; i++) {
		pthread_join(contenders[i].thread, NULL);
		turns += contenders[i].turns;
	}
	work_undo(&trial.setup);
	pool_select(NULL);
	return trial.overlaps == 0 && trial.guarded == turns;
}

static const struct lock_type *
lock_named(const char *name)
{
	struct error error;

	return catalogue_lock(name, &error);
}

static void
for_each_sound_lock(void (*test)(const struct lock_type *))
{
	struct strings names = catalogue_lock_names(),
		       unsound = strings_split("none,leaky,hanging,crashing", ',');

	assert_true(names.count >= unsound.count + 5);
	for (size_t i = 0; i < names.count; i++)
		if (!strings_contain(&unsound, names.items[i]))
			test(lock_named(names.items[i]));
	strings_free(&unsound);
	strings_free(&names);
}

static void
check_counts(const struct lock_type *type)
{
	static const uint32_t thread_counts[] = {1, 2, 3, 5, MOST_THREADS};

	for (size_t i = 0; i < COUNT_OF(thread_counts); i++)
		if (!excludes(type, thread_counts[i], NULL))
			fail_msg("%s failed with %u threads", type->name, thread_counts[i]);
}

TEST(every_lock_counts_exactly)
{
	for_each_sound_lock(check_counts);
}

TEST(a_leaky_lock_fails_the_same_test)
{
	assert_false(excludes(lock_named("leaky"), 3, NULL));
}

static void
check_try_acquire(const struct lock_type *type)
{
	struct trial trial = {.setup = {.threads = 2, .lock_type = type}};

	pool_select(&trial.setup.pool);
	trial.lock = work_new_lock(&trial.setup);
	struct lock_ctx *const first = new_ctx(&trial, 0), *const second = new_ctx(&trial, 1);

	for (int i = 0; type->try_acquire != NULL && i < 10; i++) {
		type->acquire(trial.lock, first);
		assert_false(type->try_acquire(trial.lock, second));
		assert_false(type->try_acquire(trial.lock, second));
		type->release(trial.lock, first);
		assert_true(type->try_acquire(trial.lock, second));
		assert_false(type->try_acquire(trial.lock, first));
		type->release(trial.lock, second);
	}
	work_undo(&trial.setup);
	pool_select(NULL);
}

TEST(a_failed_try_leaves_the_lock_as_it_was)
{
	for_each_sound_lock(check_try_acquire);
}

static const uint32_t NEAR_THE_WRAP = UINT32_MAX - 2;

static void
age_ticket(struct lock *opaque)
{
	struct lb_ticket *const lock = (struct lb_ticket *)opaque;

	lock->next = lock->serving = NEAR_THE_WRAP;
}

static void
age_anderson(struct lock *opaque)
{
	struct lb_anderson *const lock = (struct lb_anderson *)opaque;

	lock->slots[0].granted = 0;
	lock->next = NEAR_THE_WRAP;
	lock->slots[NEAR_THE_WRAP & lock->mask].granted = 1;
}

TEST(counters_wrap_safely)
{
	for (uint32_t threads = 3; threads <= MOST_THREADS; threads += 2) {
		assert_true(excludes(lock_named("ticket"), threads, age_ticket));
		assert_true(excludes(lock_named("anderson"), threads, age_anderson));
	}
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

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(every_lock_counts_exactly),
	    cmocka_unit_test(a_leaky_lock_fails_the_same_test),
	    cmocka_unit_test(a_failed_try_leaves_the_lock_as_it_was),
	    cmocka_unit_test(counters_wrap_safely),
	    cmocka_unit_test(anderson_has_a_line_a_slot_and_a_power_of_two_of_them),
	};

	return RUN_TESTS(tests);
}
