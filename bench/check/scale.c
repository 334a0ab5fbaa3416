/*
 * The checks for fields that are too narrow: one with many threads, and one in which a counter
 * wraps around while a thread is paused. Random schedules would never get there, so a controller
 * chooses which thread runs, and for how many steps. These faults need no weak memory.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "check/checker.h"

enum {
	/* Enough for a waiter to look at the lock again. */
	SHORT_SLICE = 16,
	/* Enough for a waiter to give up spinning, and reach its slowest path. */
	LONG_SLICE = 30000,
	/* All waiters make one access each in this many rounds, after the first release. */
	LOCKSTEP_ROUNDS = 24,
	/* So many steps in which no thread gets in or out are a hang. */
	HANG_STEPS = 6000000,
	/* Or this many times the longest wait so far, since some locks take cubic time. */
	HANG_FACTOR = 32,
	/* Each of the two checks stops after this many steps. */
	MOST_STEPS = 80000000,
	/* The first waiters show how many steps the later ones need. */
	MEASURED_ARRIVALS = 3,
	MOST_POINTS = 64,
	/* A counter of up to 8 or 16 bits repeats after so many operations, whatever its step. */
	SHORT_PERIOD = 1 << 8,
	LONG_PERIOD = 1 << 16,
};

/* A TRY_WRITER calls try_acquire, and becomes a WRITER if that fails. */
enum role { WRITER, TRY_WRITER, READER };

/* The steps of a thread's operation at which it had reached new code. */
struct pause_points {
	uint32_t steps[MOST_POINTS], count;
	uint64_t touched[MOST_POINTS]; /* the words that it accessed since the point before */
};

/* One run. A thread advances when it is set up, gets in, gets out, or ends. */
static struct fixed_run {
	void (*control)(void);
	uint32_t count, readers_inside;
	uint64_t advances;
	uint64_t version; /* odd while a writer is inside */
	struct lock *lock;
	struct fixed_thread {
		struct lock_ctx *ctx;
		enum role role;
		uint32_t rounds;        /* that it has yet to begin */
		uint32_t free_advances; /* it pauses at each advance after these */
		uint64_t version;       /* when it got in */
		bool is_inside, is_done;
	} threads[MANY_THREADS];
} run;

/* What lasts for a whole check. */
static struct scale_check {
	const struct lock_type *type;
	uint64_t last_step, longest_wait, acquisitions;
} check;

static void
enter(struct fixed_thread *self)
{
	const struct lock_type *const type = check.type;

	if (self->role == READER)
		type->read_begin(run.lock, self->ctx);
	if (self->role == TRY_WRITER &&
	    (type->try_acquire == NULL || !type->try_acquire(run.lock, self->ctx)))
		self->role = WRITER;
	if (self->role == WRITER)
		type->acquire(run.lock, self->ctx);
	if (self->role != READER && run.version++ % 2 != 0)
		schedule_fail(FAULT_TWO_HOLDERS);
	run.readers_inside += self->role == READER && type->reading == READS_SHARED;
	if (run.readers_inside > 0 && run.version % 2 != 0)
		schedule_fail(FAULT_READER_AND_WRITER);
	self->version = run.version;
	self->is_inside = true;
	check.acquisitions++;
}

static void
leave(struct fixed_thread *self)
{
	const bool is_torn = self->version != run.version || run.version % 2 != 0;

	self->is_inside = false;
	if (self->role != READER) {
		run.version++;
		check.type->release(run.lock, self->ctx);
		return;
	}
	run.readers_inside -= check.type->reading == READS_SHARED;
	if (!check.type->read_retry(run.lock, self->ctx) && is_torn)
		schedule_fail(FAULT_TORN_READ);
}

static void
count_advance(struct fixed_thread *self)
{
	run.advances++;
	if (self->free_advances > 0)
		self->free_advances--;
	else if (self->is_inside || self->rounds > 0)
		schedule_switch();
}

static void
use_lock(uint32_t thread)
{
	struct fixed_thread *const self = &run.threads[thread];

	if (thread == 0)
		run.lock = heap_new_lock(check.type, run.count);
	self->ctx = heap_new_context(check.type, run.lock, thread);
	count_advance(self);
	while (self->rounds > 0) {
		self->rounds--;
		enter(self);
		count_advance(self);
		leave(self);
		count_advance(self);
	}
	self->is_done = true;
	run.advances++;
}

/* Gives the thread a time slice, and returns whether it advanced. */
static bool
advances_within(uint32_t thread, uint32_t steps)
{
	const uint64_t advances = run.advances;

	if (steps_taken > check.last_step)
		checked_give_up("it takes too many steps");
	schedule_give_slice(thread, steps);
	return run.advances != advances;
}

static void
expect_advance(uint32_t thread)
{
	if (!advances_within(thread, 10 * HANG_STEPS))
		schedule_fail(schedule_can_run(thread) ? FAULT_SPINNING : FAULT_ASLEEP);
}

/*
 * Gives slices to `width` of the threads that are awake, until one advances. Most locks serve the
 * first or the last to come, so start from both ends, and favour the first. A hand-over then costs
 * a few slices, however many wait.
 */
static bool
one_advances(const uint32_t *queue, uint32_t count, uint32_t width)
{
	uint32_t asked = 0;

	for (uint32_t i = 0; i < count && asked < width; i++) {
		const uint32_t thread = queue[i % 2 == 0 ? i / 2 : count - 1 - i / 2];

		if (!schedule_can_run(thread))
			continue;
		if (advances_within(
			thread, SHORT_SLICE * (asked++ == 0 ? width : 1 + width / count)))
			return true;
	}
	if (asked == 0)
		schedule_fail(FAULT_ASLEEP);
	return false;
}

static void
await_advance(const uint32_t *queue, uint32_t count)
{
	const uint64_t start = steps_taken;

	for (uint32_t width = 1;; width *= 2) {
		const uint64_t changes = fixed_trace.changes;

		if (one_advances(queue, count, width))
			break;
		if (steps_taken - start < MAX(HANG_STEPS, HANG_FACTOR * check.longest_wait))
			continue;
		/* Threads that still write may only be in each other's way under this schedule. */
		if (fixed_trace.changes != changes)
			checked_give_up("its waiters kept changing it, but none of them got in");
		schedule_fail(FAULT_SPINNING);
	}
	check.longest_wait = MAX(check.longest_wait, steps_taken - start);
}

/* Runs all threads to their ends. While one is inside, the next two try to get in too. */
static void
finish(void)
{
	uint32_t queue[MANY_THREADS], count = run.count;

	for (uint32_t i = 0; i < count; i++)
		queue[i] = count - 1 - i;
	for (;;) {
		uint32_t kept = 0, holder = run.count;

		for (uint32_t i = 0; i < count; i++) {
			if (holder == run.count && run.threads[queue[i]].is_inside)
				holder = queue[i];
			if (!run.threads[queue[i]].is_done)
				queue[kept++] = queue[i];
		}
		count = kept;
		if (count == 0)
			return;
		if (holder == run.count) {
			await_advance(queue, count);
			continue;
		}
		/* The last waiter gets the time to look at a word of every thread's. */
		const uint32_t steps = SHORT_SLICE * (count == 2 ? run.count : 1);

		for (uint32_t i = 0, asked = 0; i < count && asked < 2; i++) {
			if (!run.threads[queue[i]].is_inside && schedule_can_run(queue[i])) {
				advances_within(queue[i], steps);
				asked++;
			}
		}
		advances_within(holder, LONG_SLICE);
	}
}

static void
thread_main(uint32_t thread)
{
	if (thread < run.count) {
		use_lock(thread);
		return;
	}
	for (uint32_t i = 0; i < run.count; i++)
		expect_advance(i);
	run.control();
	finish();
}

/* Each thread acquires a new lock once, unless `control` says otherwise. */
static struct schedule_result
run_fixed(uint32_t count, void (*control)(void))
{
	run = (struct fixed_run){.control = control, .count = count};
	for (uint32_t i = 0; i < count; i++)
		run.threads[i].rounds = 1;
	return schedule_run_fixed(count, thread_main);
}

/* Runs the thread step by step, until it sleeps, advances that often, or changes its role. */
static struct pause_points
find_new_code(uint32_t thread, uint32_t most_advances)
{
	const uint64_t last_advance = run.advances + most_advances;
	const enum role role = run.threads[thread].role;
	struct pause_points points = {0};
	struct code_position seen[MOST_POINTS];
	const uint64_t last_step = steps_taken + LONG_SLICE;

	for (uint32_t step = 1; steps_taken < last_step && points.count < MOST_POINTS; step++) {
		const bool has_advanced = advances_within(thread, 1);
		bool is_new = true;

		if (!schedule_can_run(thread) || run.advances >= last_advance ||
		    run.threads[thread].role != role)
			break;
		points.touched[points.count] |= has_advanced ? UINT64_MAX : fixed_trace.touched;
		seen[points.count] = has_advanced ? (struct code_position){0} : fixed_trace.at;
		for (uint32_t i = 0; i < points.count; i++)
			is_new &= memcmp(&seen[i], &seen[points.count], sizeof(*seen)) != 0;
		if (is_new)
			points.steps[points.count++] = step;
	}
	return points;
}

/* Many threads. */

/* One thread takes the lock, and then the others come, one by one. */
struct arrival_pattern {
	enum role first, others, last;
	bool is_preempted; /* each stops after its first write, which it might soon take back */
	const char *before, *after; /* these go around the number of threads less 1 */
};

static const struct arrival_pattern PATTERNS[] = {
    {WRITER, TRY_WRITER, TRY_WRITER, false, "1 holder and ", " waiters"},
    {READER, READER, TRY_WRITER, false, "", " readers and 1 writer"},
    {WRITER, READER, READER, false, "1 writer and ", " waiting readers"},
    {WRITER, READER, READER, true, "1 writer and ", " readers that had just come"},
    {READER, TRY_WRITER, TRY_WRITER, false, "1 reader and ", " waiting writers"},
};
static const struct arrival_pattern *pattern;

/* A yield is a step too, and would put two waiters out of step. */
static void
make_one_access(uint32_t thread)
{
	for (uint32_t step = 0; step < SHORT_SLICE && !run.threads[thread].is_inside; step++)
		if (!schedule_can_run(thread) || advances_within(thread, 1) ||
		    fixed_trace.touched != 0)
			return;
}

/* Returns the steps in which the thread reached its slowest path, or `least` if that is more. */
static uint32_t
measure_arrival(uint32_t thread, uint32_t least)
{
	if (run.threads[thread].role == TRY_WRITER)
		run.threads[thread].role = WRITER;
	const struct pause_points points = find_new_code(thread, 1);

	return points.count > 0 ? MAX(least, points.steps[points.count - 1]) : least;
}

static void
run_to_first_change(uint32_t thread)
{
	const uint64_t changes = fixed_trace.changes;

	for (uint32_t step = 0; step < SHORT_SLICE && fixed_trace.changes == changes; step++)
		if (advances_within(thread, 1))
			return;
}

/* The highest number comes first, so that it holds the lock while all the others look. */
static void
control_arrivals(void)
{
	const uint32_t first = run.count - 1;
	uint32_t steps = 0;

	run.threads[first].role = pattern->first;
	expect_advance(first);
	for (uint32_t thread = first; thread-- > 0;) {
		run.threads[thread].role = thread == 0 ? pattern->last : pattern->others;
		if (thread == 0)
			advances_within(thread, LONG_SLICE);
		else if (pattern->is_preempted)
			run_to_first_change(thread);
		else if (first - thread > MEASURED_ARRIVALS)
			advances_within(thread, steps + 2 * SHORT_SLICE);
		else
			steps = measure_arrival(thread, steps);
	}
	/* If two waiters share a slot, both must see the release before either acts on it. */
	advances_within(first, LONG_SLICE);
	for (uint32_t round = 0; round < LOCKSTEP_ROUNDS; round++)
		for (uint32_t thread = first; thread-- > 0;)
			make_one_access(thread);
}

/* The result's `cause` ends with the last pattern that ran, in words, whatever its fault. */
static struct schedule_result
run_patterns(uint32_t count)
{
	const size_t pattern_count = check.type->reading == READS_SHARED ? COUNT_OF(PATTERNS) : 1;
	struct schedule_result result = {0};

	for (size_t i = 0; i < pattern_count && result.fault == FAULT_NONE; i++) {
		pattern = &PATTERNS[i];
		result = run_fixed(count, control_arrivals);
	}
	result.cause = string_kept("%s at %s%" PRIu32 "%s (%" PRIu32 " threads)",
	    string_or(result.cause, ""), pattern->before, count - 1, pattern->after, count);
	return result;
}

/* A field may be wrong only while it is exactly full, so try 8, 16, 32... 1,024 waiters. */
struct test_outcome
check_many_threads(struct test_plan *plan)
{
	struct schedule_result result;
	uint32_t passed = MOST_THREADS, count = 2 * MOST_THREADS + 1;

	check = (struct scale_check){plan->type, .last_step = steps_taken + MOST_STEPS};
	while ((result = run_patterns(count)).fault == FAULT_NONE && count < MANY_THREADS) {
		passed = count;
		count = 2 * count - 1;
	}
	/* Find by bisection where the fault, or init's refusal, begins. */
	while (
	    result.fault != FAULT_NONE && result.fault != FAULT_UNMODELLED && count - passed > 1) {
		const uint32_t middle = (passed + count) / 2;
		const struct schedule_result fewer = run_patterns(middle);

		if (fewer.fault == FAULT_UNMODELLED && result.fault != FAULT_NO_INIT)
			break;
		if (fewer.fault == FAULT_NONE) {
			passed = middle;
		} else {
			count = middle;
			result = fewer;
		}
	}
	if (result.fault == FAULT_NO_INIT)
		return (struct test_outcome){.threads = passed, .acquisitions = check.acquisitions};
	plan->check.circumstance = result.cause;
	return (struct test_outcome){result, .threads = count, .acquisitions = check.acquisitions};
}

/* A paused thread. */

enum { PAUSED, RUNNER };

/* One thread stops in the middle of its operation, while the other keeps using the lock. */
static struct pause_test {
	enum role paused, runner;
	bool starts_held; /* by the runner */
	struct pause_points points;
	uint32_t step;     /* the paused thread stops after so many; 0 to find the points */
	uint32_t advances; /* that the runner then makes */
	uint64_t touched;  /* by the runner */
	bool was_blocked;
	bool has_counter; /* the runner's last 128 operations left the memory changed */
} pause_test;

static bool
runner_advances(uint32_t advances)
{
	const uint64_t goal = run.advances + advances;

	run.threads[RUNNER].free_advances = advances - 1;
	while (run.advances < goal && advances_within(RUNNER, LONG_SLICE / 10))
		pause_test.touched |= fixed_trace.touched;
	run.threads[RUNNER].free_advances = 0;
	return run.advances == goal;
}

static void
control_pause(void)
{
	run.threads[PAUSED].role = pause_test.paused;
	run.threads[RUNNER].role = pause_test.runner;
	run.threads[RUNNER].rounds = UINT32_MAX;
	if (pause_test.starts_held)
		expect_advance(RUNNER);
	if (pause_test.step == 0) {
		pause_test.points = find_new_code(PAUSED, 2);
	} else {
		const uint32_t last_advances = MIN(pause_test.advances, SHORT_PERIOD);

		for (uint32_t step = 0; step < pause_test.step; step++)
			advances_within(PAUSED, 1);
		pause_test.was_blocked = pause_test.advances > last_advances &&
		    !runner_advances(pause_test.advances - last_advances);
		const uint64_t checksum = fixed_trace.checksum;

		pause_test.was_blocked = pause_test.was_blocked || !runner_advances(last_advances);
		pause_test.has_counter = fixed_trace.checksum != checksum;
		advances_within(PAUSED, LONG_SLICE / 10);
	}
	/* One more release could hide a lost wake-up. */
	run.threads[RUNNER].rounds = 0;
}

/* Either acquiring or releasing may add to a counter, so also stop just before and after. */
static struct schedule_result
pause_for(uint32_t period)
{
	struct schedule_result result = {0};

	pause_test.was_blocked = false;
	for (pause_test.advances = 2 * period - 1; pause_test.advances <= 2 * period + 1 &&
	     result.fault == FAULT_NONE && !pause_test.was_blocked;
	     pause_test.advances++)
		result = run_fixed(2, control_pause);
	return result;
}

static struct schedule_result
pause_at_each_point(struct test_plan *plan)
{
	struct schedule_result result = run_fixed(2, control_pause);
	uint32_t period = 0;

	for (uint32_t i = 0; i < pause_test.points.count && result.fault == FAULT_NONE; i++) {
		pause_test.step = pause_test.points.steps[i];
		period = SHORT_PERIOD;
		result = pause_for(period);
		/*
		 * A long period shows nothing new if the memory already repeats itself, or if the
		 * two threads have shared no word since the point before.
		 */
		if (result.fault == FAULT_NONE && !pause_test.was_blocked &&
		    pause_test.has_counter &&
		    (pause_test.touched & pause_test.points.touched[i]) != 0) {
			period = LONG_PERIOD;
			result = pause_for(period);
		}
	}
	if (result.fault == FAULT_NONE || result.fault == FAULT_UNMODELLED || period == 0)
		return result;
	for (uint32_t shorter = 1; shorter < period; shorter *= 2) {
		const struct schedule_result sooner = pause_for(shorter);

		if (sooner.fault != FAULT_NONE && sooner.fault != FAULT_UNMODELLED) {
			result = sooner;
			period = shorter;
		}
	}
	plan->check.circumstance =
	    string_kept(" when a %s was paused for %" PRIu32
			" acquisition%s by another thread, during which a counter may wrap around",
		pause_test.paused == READER ? "reader" : "thread", period, plural(period));
	return result;
}

struct test_outcome
check_paused_thread(struct test_plan *plan)
{
	const struct lock_type *const type = plan->type;
	const bool has_role[] = {[WRITER] = true,
	    [TRY_WRITER] = type->try_acquire != NULL,
	    [READER] = type->reading != READS_EXCLUSIVELY};
	const uint32_t case_count = type->reading == READS_SHARED ? 4 : 2;
	struct schedule_result result = {0};

	check = (struct scale_check){type, .last_step = steps_taken + MOST_STEPS};
	for (enum role paused = WRITER; paused <= READER; paused++) {
		for (uint32_t i = 0;
		     has_role[paused] && i < case_count && result.fault == FAULT_NONE; i++) {
			pause_test = (struct pause_test){.paused = paused,
			    .runner = i < 2 ? WRITER : READER,
			    .starts_held = i % 2 != 0};
			result = pause_at_each_point(plan);
		}
	}
	return (struct test_outcome){result, .acquisitions = check.acquisitions};
}
