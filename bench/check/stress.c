/* The stress tests: real threads contend for a lock, and watch for what it must never allow. */
#include "check/stress.h"

#include <sched.h>
#include <signal.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "check/tries.h"
#include "workloads/support/padding.h"
#include "workloads/support/setup.h"

enum {
	LOCKS = 3,
	GUARDED_LINES = 4,
	/* A holder yields now and then, which shows a broken lock even on one CPU. */
	TURNS_PER_YIELD = 1024,
	/* A try may fail spuriously, but not for ever. */
	TRIES_ON_A_FREE_LOCK = 1000,
	TRY_WAIT_US = 100,
	UNCONTENDED_ROUNDS = 3,
	TURNS_PER_BARRIER = 2,
	DURATIONS_PER_LONG_HOLD = 8,
	/* Each waiter gets this many signals, 1 ms apart. This one is harmless if it comes late. */
	SIGNALS_PER_WAITER = 30,
	WAITER_SIGNAL = SIGURG,
	/* How long the first reader waits for a second one, in sleeps of 1 ms. */
	SECOND_READER_WAIT_MS = 1500,
};
static const uint64_t TICK_NS = 10 * NS_PER_MS, LONG_HOLD_NS = 500 * NS_PER_US,
		      LONGEST_HOLD_NS = NS_PER_S;

struct guarded_data {
	alignas(ISOLATION_BYTES) _Atomic uint32_t inside, readers;
	struct lock *lock;
	struct work_line lines[GUARDED_LINES];
};

struct stress_thread {
	alignas(ISOLATION_BYTES) _Atomic uint64_t turns;
	uint64_t reads, barriers;
	pthread_t id;
	struct work_setup setup;
	struct lock_ctx *contexts[LOCKS];
};

/* A process runs one test at a time. */
static struct stress_run {
	struct guarded_data guarded[LOCKS];
	struct stress stress;
	struct thread_pool *thread_pool;
	struct stress_thread *threads;
	_Atomic(const char *) failure;
	_Atomic uint64_t begun, finished; /* counts of threads */
	_Atomic uint64_t step;            /* of a scripted part of a test */
	_Atomic uint64_t sleeps;          /* of a holder; the watchdog counts them as progress */
	_Atomic uint64_t at_barrier, barriers_passed;
	_Atomic uint64_t all_begun_ns; /* 0 until they have */
	atomic_bool stop;
} run;

static void
fail(const char *what)
{
	const char *none = NULL;

	atomic_compare_exchange_strong(&run.failure, &none, what);
	atomic_store(&run.stop, true);
}

/* Plain accesses only, so that nothing but the lock orders them. */
static void
update_lines(struct guarded_data *guarded, bool yields)
{
	const uint64_t version = work_read(&guarded->lines[0].word);

	for (int i = 0; i < GUARDED_LINES; i++) {
		if (work_read(&guarded->lines[i].word) != version)
			fail("let a holder see half-written data");
		work_write(&guarded->lines[i].word, version + 1);
		if (yields && i == 0)
			sched_yield();
	}
}

static bool
enter(struct guarded_data *guarded)
{
	const bool alone =
	    atomic_fetch_add_explicit(&guarded->inside, 1, memory_order_relaxed) == 0;

	if (!alone)
		fail("broke mutual exclusion");
	if (atomic_load_explicit(&guarded->readers, memory_order_relaxed) != 0)
		fail("let a writer in beside a reader");
	return alone;
}

static void
critical_section(struct guarded_data *guarded, uint64_t turn)
{
	if (enter(guarded) && !atomic_load_explicit(&run.failure, memory_order_relaxed))
		update_lines(guarded, turn % TURNS_PER_YIELD == 0);
	atomic_fetch_sub_explicit(&guarded->inside, 1, memory_order_relaxed);
}

static void
nest(struct stress_thread *self, uint64_t turn)
{
	const struct lock_type *const type = run.stress.lock;
	uint32_t order[LOCKS];

	for (uint32_t i = 0; i < LOCKS; i++) {
		type->acquire(run.guarded[i].lock, self->contexts[i]);
		order[i] = i;
	}
	random_shuffle(&self->setup.pool.random, order, LOCKS);
	for (uint32_t i = 0; i < LOCKS; i++) {
		critical_section(&run.guarded[order[i]], turn + i);
		type->release(run.guarded[order[i]].lock, self->contexts[order[i]]);
	}
}

static void
sleep_1_ms(void)
{
	nanosleep(&(struct timespec){.tv_nsec = (long)NS_PER_MS}, NULL);
}

static void
on_waiter_signal(int number)
{
	(void)number;
}

/* A handler without SA_RESTART, as many programs have, makes a system call fail with EINTR. */
static void
interrupt_waiters(void)
{
	struct sigaction old_action;

	sigaction(WAITER_SIGNAL, &(struct sigaction){.sa_handler = on_waiter_signal}, &old_action);
	for (int i = 0; i < SIGNALS_PER_WAITER; i++) {
		each_item (const struct stress_thread, thread, run.threads, run.stress.threads)
			if (!pthread_equal(thread->id, pthread_self()))
				pthread_kill(thread->id, WAITER_SIGNAL);
		sleep_1_ms();
		atomic_fetch_add(&run.sleeps, 1);
	}
	sigaction(WAITER_SIGNAL, &old_action, NULL);
}

/*
 * The first holder sleeps, so that waiters back off, count their tries or time out. It first waits
 * for all threads to begin, since a busy machine may run them one after another.
 */
static void
hold_first(struct guarded_data *guarded, uint64_t hold_ns)
{
	if (enter(guarded) && atomic_exchange(&run.step, 1) == 0) {
		await_at_least(&run.all_begun_ns, 1);
		const uint64_t end_ns = clock_ns() + MIN(hold_ns, LONGEST_HOLD_NS);

		if (run.stress.test == STRESS_SIGNALS)
			interrupt_waiters();
		do
			sleep_1_ms();
		while (clock_ns() < end_ns && atomic_load(&run.failure) == NULL);
	}
	atomic_fetch_sub_explicit(&guarded->inside, 1, memory_order_relaxed);
}

static bool
tests_progress(void)
{
	return run.stress.test == STRESS_PROGRESS || run.stress.test == STRESS_BOTH_PROGRESS;
}

/* Long holds send waiters down their slowest paths, where wake-ups get lost. */
static void
maybe_hold_long(uint32_t draw)
{
	if (tests_progress() && draw < 8)
		for (const uint64_t end_ns = clock_ns() + (LONG_HOLD_NS >> draw);
		     clock_ns() < end_ns;)
			continue;
}

/* In the tests that have tries, half of the turns begin with one. True if it got the lock. */
static bool
try_first(struct stress_thread *self, bool is_shared)
{
	struct random *const random = &self->setup.pool.random;

	return (run.stress.test == STRESS_TRY || run.stress.test == STRESS_READING) &&
	    random_below(random, 2) == 0 &&
	    try_any(run.stress.lock, is_shared, run.guarded[0].lock, self->contexts[0],
		random_below(random, UINT32_MAX));
}

static void
read_lines(struct stress_thread *self, uint32_t draw)
{
	const struct lock_type *const type = run.stress.lock;
	struct guarded_data *const guarded = &run.guarded[0];
	const uint32_t is_holder = type->reading == READS_SHARED;
	bool is_torn, yields = self->reads++ % TURNS_PER_YIELD == 0;

	do {
		if (!try_first(self, true))
			type->read_begin(guarded->lock, self->contexts[0]);
		atomic_fetch_add_explicit(&guarded->readers, is_holder, memory_order_relaxed);
		const uint64_t version = work_read(&guarded->lines[GUARDED_LINES - 1].word);

		if (yields)
			sched_yield();
		maybe_hold_long(draw);
		is_torn = work_read(&guarded->lines[0].word) != version;
		if (is_holder && atomic_load_explicit(&guarded->inside, memory_order_relaxed) != 0)
			fail("let a reader in beside a writer");
		atomic_fetch_sub_explicit(&guarded->readers, is_holder, memory_order_relaxed);
		/* Retry without delays, or writers would make it retry for ever. */
		yields = false;
		draw = UINT32_MAX;
	} while (type->read_retry(guarded->lock, self->contexts[0]));
	if (is_torn)
		fail(is_holder ? "let a reader in beside a writer" : "accepted a torn read");
}

/*
 * Thread 0 stays inside its read until thread 1 is inside too. The steps are: 0 is inside, 1 has
 * come, 1 is inside, and each has left. A busy machine may delay step 2, so the wait counts from
 * it.
 */
static void
read_together(uint32_t thread)
{
	const struct lock_type *const type = run.stress.lock;
	struct lock *const lock = run.guarded[0].lock;
	struct lock_ctx *const ctx = run.threads[thread].contexts[0];

	if (thread < 2) {
		await_at_least(&run.step, thread);
		atomic_fetch_add(&run.step, thread);
		type->read_begin(lock, ctx);
		atomic_fetch_add(&run.step, 1);
		await_at_least(&run.step, 2);
		for (int ms = 0; atomic_load(&run.step) < 3 && ms < SECOND_READER_WAIT_MS; ms++) {
			sleep_1_ms();
			atomic_fetch_add(&run.sleeps, 1);
		}
		if (atomic_load(&run.step) < 3)
			fail("kept a second reader out");
		if (type->read_retry(lock, ctx))
			fail("made a reader try again, though none wrote");
		atomic_fetch_add(&run.step, 1);
	}
	await_at_least(&run.step, 5);
}

/*
 * Thread 0 holds the lock for writing while thread 1 asks to read. Random turns seldom test this on
 * one CPU: when a writer yields, the other threads are usually waiting to write, so none can read.
 * run.step is 1 once the writer is inside, 2 once the reader asks, and 3 once the reader has left.
 */
static void
read_during_write(uint32_t thread)
{
	const struct lock_type *const type = run.stress.lock;
	struct guarded_data *const guarded = &run.guarded[0];
	struct lock_ctx *const ctx = run.threads[thread].contexts[0];

	if (thread == 0) {
		type->acquire(guarded->lock, ctx);
		(void)enter(guarded);
		atomic_store(&run.step, 1);
		await_at_least(&run.step, 2);
		sleep_1_ms();
		atomic_fetch_sub_explicit(&guarded->inside, 1, memory_order_relaxed);
		type->release(guarded->lock, ctx);
	} else if (thread == 1) {
		await_at_least(&run.step, 1);
		atomic_store(&run.step, 2);
		type->read_begin(guarded->lock, ctx);
		if (atomic_load_explicit(&guarded->inside, memory_order_relaxed) != 0)
			fail("let a reader in beside a writer");
		(void)type->read_retry(guarded->lock, ctx);
		atomic_store(&run.step, 3);
	}
	await_at_least(&run.step, 3);
}

/* A turn is one acquisition, or in the test of nesting one of each lock. */
static void
take_turn(struct stress_thread *self, uint64_t turn)
{
	const struct lock_type *const type = run.stress.lock;
	const enum stress_test test = run.stress.test;
	struct guarded_data *const guarded = &run.guarded[0];
	const uint32_t draw = random_below(&self->setup.pool.random, 256);

	if (test == STRESS_NESTING) {
		nest(self, turn);
		return;
	}
	if (test >= STRESS_READING && random_below(&self->setup.pool.random, 3) != 0) {
		read_lines(self, draw);
		return;
	}
	if (!try_first(self, false))
		type->acquire(guarded->lock, self->contexts[0]);
	if ((test == STRESS_EXCLUSION || test == STRESS_SIGNALS) && turn == 0)
		hold_first(guarded, 0);
	if (test == STRESS_LONG_HOLD && turn == 0)
		hold_first(guarded, DURATIONS_PER_LONG_HOLD * run.stress.duration_ns);
	if (test == STRESS_VISIBILITY)
		update_lines(guarded, turn % TURNS_PER_YIELD == 0);
	else
		critical_section(guarded, turn);
	maybe_hold_long(draw);
	type->release(guarded->lock, self->contexts[0]);
	/* Uneven gaps let the queue run empty, so that arrivals race with releases. */
	if (draw % 4 == 0)
		pace_spin(&(struct pace){0}, draw + 1);
}

/* Waits for all threads, and returns whether the test goes on. The last to arrive decides that. */
static bool
wait_at_barrier(struct stress_thread *self)
{
	const uint64_t barrier = ++self->barriers;

	if (atomic_fetch_add(&run.at_barrier, 1) + 1 == barrier * run.stress.threads)
		atomic_store(&run.barriers_passed, atomic_load(&run.stop) ? UINT64_MAX : barrier);
	return await_at_least(&run.barriers_passed, barrier) != UINT64_MAX;
}

/* Calls each of a writer's or a reader's tries. If they all pass, the lock is unchanged. */
static void
check_tries(struct lock_ctx *ctx, bool is_shared, bool is_held)
{
	const struct lock_type *const type = run.stress.lock;
	struct lock *const lock = run.guarded[0].lock;
	const struct tries tries = tries_of(type, is_shared);

	for (uint32_t i = 0; i < tries.count && atomic_load(&run.failure) == NULL; i++) {
		bool has_lock = false;

		for (int j = 0; !has_lock && j < (is_held ? 1 : TRIES_ON_A_FREE_LOCK); j++)
			has_lock = try_call(type, &tries.items[i], lock, ctx, TRY_WAIT_US);
		if (has_lock && is_held)
			fail(string_kept("let %s take a held lock", tries.items[i].name));
		else if (!has_lock && !is_held)
			fail(string_kept("refused %s a free lock", tries.items[i].name));
		else if (has_lock && is_shared)
			(void)type->read_retry(lock, ctx);
		else if (has_lock)
			type->release(lock, ctx);
	}
}

/* Thread 0 acquires or releases, and then thread 1 tries. Returns whether the test goes on. */
static bool
try_uncontended(struct stress_thread *self)
{
	for (int step = 0; step < 2 * UNCONTENDED_ROUNDS; step++) {
		const bool is_held = step % 2 == 0;

		if (self->setup.thread == 0 && is_held)
			run.stress.lock->acquire(run.guarded[0].lock, self->contexts[0]);
		else if (self->setup.thread == 0)
			run.stress.lock->release(run.guarded[0].lock, self->contexts[0]);
		if (!wait_at_barrier(self))
			return false;
		if (self->setup.thread == 1) {
			check_tries(self->contexts[0], false, is_held);
			check_tries(self->contexts[0], true, is_held);
		}
		if (!wait_at_barrier(self))
			return false;
	}
	return true;
}

/*
 * A later release would rescue a waiter whose wake-up was lost, and hide the fault. So in the tests
 * of progress, the threads meet at a barrier every few turns.
 */
static bool
should_continue(struct stress_thread *self, uint64_t turns)
{
	if (tests_progress())
		return turns % TURNS_PER_BARRIER != 0 || wait_at_barrier(self);
	return !atomic_load_explicit(&run.stop, memory_order_relaxed);
}

static void
make_contexts(struct stress_thread *self, uint32_t thread)
{
	const struct thread_pool *const pool = run.thread_pool;
	const struct lock_type *const type = run.stress.lock;
	/* With one NUMA node, pretend to have two, so that all of a lock's paths run. */
	const uint32_t node =
	    pool->topology->node_count > 1 ? pool->members[thread].node : thread % 2;

	self->setup = (struct work_setup){.thread = thread, .pool.random = {thread}};
	pool_select(&self->setup.pool);
	for (size_t i = 0; i < LOCKS; i++) {
		struct lock *const lock = run.guarded[i].lock;

		self->contexts[i] = guard_pages_slot(LOCKS + (size_t)thread * LOCKS + i);
		if (type->ctx_init(lock, self->contexts[i], thread, node) == 0)
			*append(self->setup.made, self->setup.made_count) =
			    (struct work_lock){lock, self->contexts[i], .type = type};
		else
			fail("could not be initialised");
	}
	pool_select(NULL);
}

static void
thread_main(void *unused, uint32_t thread)
{
	struct stress_thread *const self = &run.threads[thread];
	/* Once this thread has finished, the next test may replace `run`. */
	const uint32_t threads = run.stress.threads;

	(void)unused;
	make_contexts(self, thread);
	self->id = pthread_self();
	/* No thread starts if the lock has failed already, since it may be unusable. */
	bool goes_on =
	    wait_at_barrier(self) && (run.stress.test != STRESS_TRY || try_uncontended(self));

	if (goes_on && run.stress.test == STRESS_SHARING)
		read_together(thread);
	if (goes_on && run.stress.test == STRESS_READING &&
	    run.stress.lock->reading == READS_SHARED)
		read_during_write(thread);
	if (atomic_fetch_add(&run.begun, 1) + 1 == threads)
		atomic_store(&run.all_begun_ns, clock_ns());
	for (uint64_t turn = 0; goes_on; goes_on = should_continue(self, turn)) {
		take_turn(self, turn);
		atomic_store_explicit(&self->turns, ++turn, memory_order_relaxed);
	}
	if (atomic_fetch_add(&run.finished, 1) + 1 == threads)
		event_post(&run.thread_pool->done);
}

static uint64_t
all_turns(void)
{
	uint64_t turns = 0;

	for (uint32_t i = 0; i < run.stress.threads; i++)
		turns += atomic_load_explicit(&run.threads[i].turns, memory_order_relaxed);
	return turns;
}

static void
run_threads(void)
{
	const struct stress *const stress = &run.stress;
	uint64_t last_progress = 0, start_ns = clock_ns();

	run.thread_pool->work = thread_main;
	for (uint32_t i = 0; i < stress->threads; i++)
		event_post(&run.thread_pool->members[i].wake);
	while (!event_wait_for(&run.thread_pool->done, TICK_NS)) {
		const uint64_t turns = all_turns();
		const uint64_t progress = turns + atomic_load(&run.at_barrier) +
		    atomic_load(&run.step) + atomic_load(&run.sleeps);
		const uint64_t all_begun_ns = atomic_load(&run.all_begun_ns);

		/* A thread alone shows nothing, so the time counts once all have begun. */
		if (turns == 0 || all_begun_ns == 0)
			start_ns = clock_ns();
		else if (turns >= stress->least_acquisitions &&
		    clock_ns() - MAX(start_ns, all_begun_ns) >= stress->duration_ns)
			atomic_store(&run.stop, true);
		if (guard_pages_failure != NULL)
			fail(guard_pages_failure);
		if (progress != last_progress && stress->on_progress != NULL)
			stress->on_progress();
		last_progress = progress;
	}
}

struct stress_result
stress_lock(struct thread_pool *thread_pool, const struct stress *stress)
{
	struct work_setup setup = {.threads = stress->threads, .lock_type = stress->lock};

	if ((stress->test == STRESS_TRY &&
		tries_of(stress->lock, false).count + tries_of(stress->lock, true).count == 0) ||
	    (stress->test >= STRESS_READING && stress->lock->reading == READS_EXCLUSIVELY))
		return (struct stress_result){NULL, 0};
	run = (struct stress_run){.stress = *stress, .thread_pool = thread_pool};
	run.threads =
	    alloc_aligned_zeroed(ISOLATION_BYTES, stress->threads * sizeof(struct stress_thread));
	/* Most stray stores come after the lock, so only two tests guard the other side so well. */
	guard_pages_begin(stress->lock, LOCKS, (size_t)stress->threads * LOCKS,
	    stress->test == STRESS_VISIBILITY || stress->test == STRESS_BOTH_PROGRESS ?
		GUARD_BEFORE :
		GUARD_AFTER);
	pool_select(&setup.pool);
	for (size_t i = 0; i < LOCKS; i++)
		run.guarded[i].lock = work_place_lock(&setup, "lock", guard_pages_slot(i)).lock;
	if (setup.outcome != SETUP_OK)
		fail("could not be initialised");
	else
		run_threads();
	const uint64_t turns = all_turns();
	uint64_t writes = turns;

	for (uint32_t i = 0; i < stress->threads; i++) {
		writes -= run.threads[i].reads;
		work_destroy_locks(&run.threads[i].setup);
	}
	if (run.guarded[0].lines[0].word != writes)
		fail("lost updates to the guarded data");
	work_destroy_locks(&setup);
	const char *const stray_write = string_or(guard_pages_failure, padding_check());

	work_undo(&setup);
	for (uint32_t i = 0; i < stress->threads; i++)
		work_undo(&run.threads[i].setup);
	free(run.threads);
	pool_select(NULL);
	guard_pages_end();
	return (struct stress_result){string_or(stray_write, run.failure), turns};
}
