/*
 * The order checker's test cases: what the threads do with a lock, and what must then hold. To add
 * a check, add a row to ORDER_CHECKS.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "check/checker.h"
#include "check/tries.h"

enum {
	MOST_LOCKS = 2,
	/* Enough for a waiter to give up spinning, and reach its slowest path. */
	SPIN_LIMIT_STEPS = 30000,
	/* Enough for a waiter that writes once in 100 steps to wrap 16 bits. */
	LONG_HOLD_STEPS = 8000000,
	/* After so many acquisitions, 16-bit counters and rings of 3 slots repeat themselves. */
	PERIOD = 3 << 16,
	/* A divisor that leaves one schedule. */
	ONCE = 1 << 30,
};

static struct fixture {
	const struct lock_type *type;
	const struct test_case *test_case;
	struct lock *locks[MOST_LOCKS];
	struct lock_ctx *contexts[MOST_THREADS][MOST_LOCKS];
	uint64_t age, wanted_age;
} fixture;

/* What has happened in this schedule. It is outside the memory model, so it orders nothing. */
static struct lock_history {
	bool is_held;
	uint32_t writer, left_at; /* the last writer, and when it left */
	struct reader_history {
		bool is_inside;
		uint32_t left_at; /* when it last left */
		uint64_t value_read;
	} readers[MOST_THREADS];
	uint64_t version, data[2]; /* for optimistic readers */
} histories[MOST_LOCKS];

struct running_schedule this_schedule;

/* A relaxed access to the guarded data. It has no site, so fix.c can't strengthen it. */
static uint64_t
access_data(uint32_t thread, enum access_kind kind, uint64_t *word, uint64_t value)
{
	if (!this_schedule.has_readers || fixture.type->reading != READS_OPTIMISTICALLY)
		return 0;
	schedule_step();
	return memory_access(thread,
	    &(struct checked_access){
		.kind = kind, .address = (uintptr_t)word, .size = sizeof(*word), .operand = value});
}

/* A thread of the try_mask begins most acquisitions with a try. True if that got the lock. */
static bool
try_first(uint32_t thread, uint32_t lock, bool is_shared)
{
	return (fixture.test_case->try_mask >> thread & 1) && schedule_random(4) != 0 &&
	    try_any(fixture.type, is_shared, fixture.locks[lock], fixture.contexts[thread][lock],
		schedule_random(UINT32_MAX));
}

static void
acquire_to_write(uint32_t thread, uint32_t lock)
{
	const struct lock_type *const type = fixture.type;
	struct lock_history *const history = &histories[lock];

	if (!try_first(thread, lock, false))
		type->acquire(fixture.locks[lock], fixture.contexts[thread][lock]);
	checked_finish_plain();
	if (history->is_held)
		schedule_fail(FAULT_TWO_HOLDERS);
	if (!memory_happens_before(history->writer, history->left_at, thread))
		schedule_fail(FAULT_RACE);
	for (uint32_t i = 0; type->reading == READS_SHARED && i < MOST_THREADS; i++) {
		if (history->readers[i].is_inside)
			schedule_fail(FAULT_READER_AND_WRITER);
		if (!memory_happens_before(i, history->readers[i].left_at, thread))
			schedule_fail(FAULT_LATE_READ);
	}
	history->is_held = true;
	history->version++;
	access_data(thread, ACCESS_STORE, &history->data[0], history->version);
}

static void
acquire_to_read(uint32_t thread, uint32_t lock)
{
	struct lock_history *const history = &histories[lock];
	const bool is_holder = fixture.type->reading == READS_SHARED;

	if (!try_first(thread, lock, true))
		fixture.type->read_begin(fixture.locks[lock], fixture.contexts[thread][lock]);
	checked_finish_plain();
	if (is_holder && history->is_held)
		schedule_fail(FAULT_READER_AND_WRITER);
	if (is_holder && !memory_happens_before(history->writer, history->left_at, thread))
		schedule_fail(FAULT_RACE);
	history->readers[thread].is_inside = true;
	history->readers[thread].value_read =
	    access_data(thread, ACCESS_LOAD, &history->data[0], 0);
}

void
test_acquire(uint32_t thread, uint32_t lock, bool to_read)
{
	if (this_schedule.has_readers && to_read)
		acquire_to_read(thread, lock);
	else
		acquire_to_write(thread, lock);
	this_schedule.acquisitions++;
	schedule_note_progress();
}

static void
acquire(uint32_t thread, uint32_t lock)
{
	test_acquire(thread, lock, this_schedule.has_readers && schedule_random(2) == 0);
}

void
test_release(uint32_t thread, uint32_t lock)
{
	struct lock_history *const history = &histories[lock];
	struct reader_history *const reader = &history->readers[thread];

	schedule_step();
	if (reader->is_inside) {
		const bool is_torn =
		    access_data(thread, ACCESS_LOAD, &history->data[1], 0) != reader->value_read;

		*reader = (struct reader_history){.left_at = memory_timestamp(thread)};
		if (!fixture.type->read_retry(
			fixture.locks[lock], fixture.contexts[thread][lock]) &&
		    is_torn)
			schedule_fail(FAULT_TORN_READ);
	} else {
		access_data(thread, ACCESS_STORE, &history->data[1], history->version);
		history->is_held = false;
		history->writer = thread;
		history->left_at = memory_timestamp(thread);
		fixture.type->release(fixture.locks[lock], fixture.contexts[thread][lock]);
	}
	checked_finish_plain();
}

/* If there are several locks, they are nested, and released in the order of acquisition. */
static void
contend(uint32_t thread)
{
	for (uint32_t round = 0; round < fixture.test_case->rounds; round++) {
		const uint32_t first = schedule_random(fixture.test_case->locks);

		for (uint32_t i = first; i < fixture.test_case->locks; i++)
			acquire(thread, i);
		for (uint32_t i = first; i < fixture.test_case->locks; i++)
			test_release(thread, i);
	}
}

/* The first holder releases at about the time when the waiters give up spinning. */
static void
hold_past_spinning(uint32_t thread)
{
	for (uint32_t round = 0; round < fixture.test_case->rounds; round++) {
		acquire(thread, 0);
		if (this_schedule.acquisitions == 1)
			schedule_long_stall(
			    SPIN_LIMIT_STEPS, SPIN_LIMIT_STEPS >> schedule_random(10));
		test_release(thread, 0);
	}
}

static void
hold_long(uint32_t thread)
{
	acquire(thread, 0);
	if (this_schedule.acquisitions == 1)
		schedule_long_stall(SPIN_LIMIT_STEPS, LONG_HOLD_STEPS);
	test_release(thread, 0);
}

/* The last holder frees the lock, as with a lock inside a reference-counted object. */
static void
free_after_use(uint32_t thread)
{
	/* An optimistic reader holds nothing, so no writer could know that it has gone. */
	this_schedule.has_readers &= fixture.type->reading == READS_SHARED;
	acquire(thread, 0);
	const bool is_last =
	    this_schedule.acquisitions == fixture.test_case->threads && histories[0].is_held;

	test_release(thread, 0);
	if (is_last)
		checked_free(fixture.locks[0]);
}

/* Thread 0 holds the lock while the others arrive, each long after the one before. */
static void
queue_up(uint32_t thread)
{
	this_schedule.has_readers = false;
	for (uint32_t i = 1; thread == 0 && i < fixture.test_case->threads; i++)
		schedule_set_suspended(i, true);
	acquire(thread, 0);
	if (this_schedule.acquisitions != thread + 1)
		schedule_fail(FAULT_OVERTAKEN);
	for (uint32_t i = 1; thread == 0 && i < fixture.test_case->threads; i++) {
		schedule_set_suspended(i, false);
		schedule_long_stall(SPIN_LIMIT_STEPS, SPIN_LIMIT_STEPS);
	}
	test_release(thread, 0);
}

#define BEFORE_WRAP(bits) \
	{ \
		contend, 3, 3, 1, 4, 20, (UINT64_C(1) << (bits)) - 3 \
	}
#define CASES(...) \
	.cases = (const struct test_case[]){__VA_ARGS__}, \
	.case_count = COUNT_OF(((const struct test_case[]){__VA_ARGS__}))

/* A case is {body, threads, rounds, locks, try_mask, divisor, age}. */
const struct order_check ORDER_CHECKS[ORDER_CHECK_COUNT] = {
    {"memory order", 4,
	CASES({contend, 2, 1, 1, 0, 1, 0}, {contend, 2, 3, 1, 0, 1, 0}, {contend, 2, 4, 1, 3, 1, 0},
	    {contend, 3, 3, 1, 0, 1, 0}, {contend, 3, 3, 1, 5, 1, 0}, {contend, 4, 2, 1, 0, 1, 0},
	    {contend, 4, 2, 2, 1, 1, 0}, {hold_past_spinning, 3, 1, 1, 0, 20, 0}),
	.seeks_fix = true},
    {"free after release", 4,
	CASES({free_after_use, 2, 1, 1, 0, 2, 0}, {free_after_use, 3, 1, 1, 0, 2, 0},
	    {free_after_use, 4, 1, 1, 5, 2, 0})},
    {"long wait", 2, CASES({hold_long, 2, 1, 1, 0, ONCE, 0}),
	.circumstance = " during one long hold"},
    {"wrap-around", 3,
	CASES(BEFORE_WRAP(7), BEFORE_WRAP(8), BEFORE_WRAP(15), BEFORE_WRAP(16), BEFORE_WRAP(31),
	    BEFORE_WRAP(32))},
    {"fifo", 4, CASES({queue_up, 4, 1, 1, 0, 200, 0}), .trait = LB_FIFO},
    {"paused thread", 2, .run = check_paused_thread, .is_fixed = true},
    {"many threads", MANY_THREADS, .run = check_many_threads, .is_fixed = true},
    [SLOW_PATHS] = {"slow paths", 4, .run = check_slow_paths, .seeks_fix = true},
};

/* Thread 0 makes the locks, and each thread its contexts. */
static void
set_up(uint32_t thread)
{
	for (uint32_t i = 0; i < fixture.test_case->locks; i++) {
		if (thread == 0)
			fixture.locks[i] = heap_new_lock(fixture.type, fixture.test_case->threads);
		fixture.contexts[thread][i] =
		    heap_new_context(fixture.type, fixture.locks[i], thread);
	}
}

static void
use_alone(uint32_t thread)
{
	for (; fixture.age < fixture.wanted_age; fixture.age++) {
		fixture.type->acquire(fixture.locks[0], fixture.contexts[thread][0]);
		fixture.type->release(fixture.locks[0], fixture.contexts[thread][0]);
		if (fixture.type->reading != READS_EXCLUSIVELY) {
			fixture.type->read_begin(fixture.locks[0], fixture.contexts[thread][0]);
			(void)fixture.type->read_retry(
			    fixture.locks[0], fixture.contexts[thread][0]);
		}
		schedule_note_progress();
	}
}

static struct schedule_result
age_by(uint64_t acquisitions)
{
	fixture.wanted_age = fixture.age + acquisitions;
	return schedule_run_alone(0, use_alone);
}

/*
 * Ages the lock to just under `age`. Billions of real acquisitions would take too long, so see what
 * one PERIOD adds to each word of the lock, and add a multiple of that. The new state is trusted
 * only if the next period adds the same.
 */
static bool
fast_forward(uint64_t age)
{
	/* The last case stopped just short of a wrap. Pass it, or its carry would be counted. */
	if (age_by(PERIOD / 3).fault != FAULT_NONE)
		return false;
	const uint64_t periods = (age - fixture.age) / PERIOD - 2;
	const uint32_t *saved;
	size_t count;

	heap_save();
	bool ok = age_by(PERIOD).fault == FAULT_NONE;
	uint32_t *const words = heap_words(&count, &saved);
	uint32_t *const increments = new_array(uint32_t, count);

	for (size_t i = 0; ok && i < count; i++) {
		increments[i] = words[i] - saved[i];
		const int64_t extrapolated =
		    words[i] + (int64_t)(int32_t)increments[i] * (int64_t)periods;

		/* Don't skip over a wrap, since the lock may do anything there. */
		ok = increments[i] <= INT32_MAX ? extrapolated <= UINT32_MAX : extrapolated >= 0;
		words[i] = (uint32_t)extrapolated;
	}
	fixture.age += periods * PERIOD;
	heap_save();
	ok = ok && age_by(PERIOD).fault == FAULT_NONE;
	for (size_t i = 0; ok && i < count; i++)
		ok = words[i] - saved[i] == increments[i];
	free(increments);
	return ok;
}

/*
 * Sets up the lock for a case, or returns false. A case with an age goes on with the lock of the
 * case before it.
 */
static bool
prepare(
    const struct lock_type *type, const struct test_case *test_case, struct schedule_result *result)
{
	if (test_case->age == 0 || fixture.age == 0) {
		fixture = (struct fixture){.type = type, .test_case = test_case};
		heap_clear(MOST_THREADS);
		for (uint32_t i = 0; i < test_case->threads && result->fault == FAULT_NONE; i++)
			*result = schedule_run_alone(i, set_up);
	} else {
		fixture.test_case = test_case;
		heap_restore();
	}
	if (result->fault != FAULT_NONE ||
	    (test_case->age - fixture.age > 3 * (uint64_t)PERIOD && !fast_forward(test_case->age)))
		return false;
	*result = age_by(test_case->age - fixture.age);
	heap_save();
	return true;
}

static void
run_schedules(
    const struct test_plan *plan, size_t index, uint64_t most_steps, struct test_outcome *outcome)
{
	const struct test_case *const test_case = &plan->check.cases[index];
	const uint32_t count = MAX(plan->least_schedules != NULL ? plan->least_schedules[index] : 0,
	    (plan->schedules - 1) / test_case->divisor + 1);
	const uint64_t start = steps_taken;
	struct schedule_options options = plan->options;

	for (uint32_t seed = 0; seed < count && outcome->result.fault == FAULT_NONE; seed++) {
		if (steps_taken - start > most_steps) {
			outcome->out_of_steps = true;
			if (seed < count / 10)
				outcome->gap = "its schedules are so long that the checker ran "
					       "only a few of them";
			return;
		}
		heap_restore();
		memset(histories, 0, sizeof(histories));
		this_schedule = (struct running_schedule){.seed = seed,
		    .has_readers = plan->type->reading != READS_EXCLUSIVELY && seed % 3 != 0};
		options.seed = (uint64_t)index << 32 | seed;
		outcome->result = schedule_run(test_case->threads, test_case->body, options);
		outcome->seed = seed;
		outcome->acquisitions += this_schedule.acquisitions;
	}
}

struct test_outcome
run_test_cases(const struct test_plan *plan)
{
	const struct order_check *const check = &plan->check;
	struct test_outcome outcome = {0};
	uint64_t steps_left = plan->most_steps, age = 0;

	fixture.age = 0;
	for (size_t i = 0; i < check->case_count && outcome.result.fault == FAULT_NONE; i++) {
		outcome.test_case = &check->cases[i];
		if (!prepare(plan->type, outcome.test_case, &outcome.result)) {
			outcome.gap = string_kept("its counters could not be advanced past %" PRIu64
						  " acquisitions",
			    age);
			break;
		}
		const uint64_t start = steps_taken;

		run_schedules(plan, i, steps_left / (check->case_count - i), &outcome);
		steps_left -= MIN(steps_left, steps_taken - start);
		age = outcome.test_case->age;
	}
	return outcome;
}
