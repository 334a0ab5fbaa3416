/*
 * The order checker's scheduler. Threads are coroutines, and any access to shared memory is a step
 * at which it may switch between them at random. It also finds hangs and crashes.
 */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/fiber.h"
#include "base/peek.h"
#include "base/quantity.h"
#include "check/checker.h"

enum {
	/* So many steps without progress are a hang. A working lock needs far fewer. */
	HANG_STEPS = 300000,
	/* Allow more while it makes plain stores: a backoff loop may count in memory. */
	BUSY_HANG_STEPS = 20 * HANG_STEPS,
	/* So are backoffs that add up to so many steps, if each counts only up to a limit. */
	BACKOFF_HANG_STEPS = 10 * HANG_STEPS,
	MOST_COUNTED_BACKOFF = 4096,
	MOST_PENDING = 32,
	LONGEST_STALL = 64,
	/* A steady schedule is random for so many steps after a new access. */
	UNSTEADY_STEPS = 300,
	/* And after so many without progress, which strict turns could otherwise prevent. */
	MOST_STEADY_STEPS = 3000,
	/* So many basic blocks without a step take about as long as one. */
	BLOCKS_PER_STEP = 16,
	/* A thread that backs off for as long as so many steps lets the others go first. */
	LONG_BACKOFF_STEPS = 4,
	BACKOFF_STEPS_PER_SWITCH = 256,
	FEWEST_STALL_STEPS = 8,
	MOST_IDLE_STEPS = 10000000,
	STALL_ODDS = 48, /* odds of N are a chance of 1 in N */
	SPURIOUS_ODDS = 16,
	/* A loop that reads only its own stack may be waiting too, so it takes steps. */
	PRIVATE_READS_PER_STEP = 64,
	/* Each reading of the clock advances it, so that timed spins end soon. */
	CLOCK_STEP_NS = 20000,
	MOST_EXTRA_STEPS = 16, /* of a time slice */
	PAGE_BYTES = 4096,
	STEPS_PER_REPORT = 256,
};
/* A thread may abort after waiting this long for the lock, and that is no fault. */
static const uint64_t LOCK_TIMEOUT_NS = 5 * NS_PER_S;
static const int CRASH_SIGNALS[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};

static struct checked_thread {
	struct fiber fiber;
	bool is_running, is_suspended, in_long_stall;
	uintptr_t asleep_on; /* a futex word, or 0 */
	struct call *call;   /* that it is in */
	struct code_position last_access;
	enum ordering fence_due; /* what a fix adds after the last access */
	uint32_t wake_bits, private_reads;
	uint32_t backoff_steps; /* spent in loops that touch no memory, since its last access */
	uint64_t stalled_until, quiet_steps;
	uint64_t progress_ns;       /* when it last acquired */
} threads[MANY_THREADS + 1], *self; /* NULL outside a run */

static struct schedule {
	struct fiber caller;
	void (*body)(uint32_t);
	struct random random;
	bool is_random; /* threads are switched at random, and the memory model is on */
	bool was_cut_short;
	unsigned withheld_events;
	uint32_t thread_count; /* the entries of `threads` that are in use */
	uint32_t switch_odds, stale_odds, yields_since_step;
	uint64_t blocks, idle_steps; /* since the last step or yield; and what all such add up to */
	uint64_t steady_step;        /* from which it is steady; 0 if it never is */
	uint64_t steps, clock_ns;
	uint64_t wasted_steps; /* of the backoffs since the last progress */
	uint64_t progress_step, write_step, plain_store_step; /* the latest of each kind */
	/* The plain access that the lock is making, split by location. */
	struct pending_access {
		struct checked_access access;
		uint64_t displaced; /* what the memory held before it */
	} pending[MOST_PENDING];
	uint32_t pending_count;
	struct schedule_result result;
	/* The rest is for a fixed schedule. */
	struct checked_thread *controller;
	int64_t slice_steps, extra_steps; /* that are left */
	bool has_raised;                  /* the last change in this slice made a word greater */
	struct checked_access last_write; /* `expected` is what the word held before */
} run;

uint64_t steps_taken;
void (*on_steps)(void);
struct fixed_trace fixed_trace;

static void
count_effort(void)
{
	run.blocks = 0;
	if (++steps_taken % STEPS_PER_REPORT == 0 && on_steps != NULL)
		on_steps();
}

uint32_t
checked_thread(void)
{
	return self != NULL ? (uint32_t)(self - threads) : 0;
}

uint32_t
schedule_random(uint32_t bound)
{
	return random_below(&run.random, bound);
}

static _Noreturn void
end_run(enum fault fault, struct code_position at)
{
	run.result.fault = fault;
	run.result.at = at;
	run.was_cut_short = true;
	if (self != NULL)
		fiber_switch(&self->fiber, &run.caller);
	abort();
}

_Noreturn void
schedule_fail(enum fault fault)
{
	end_run(fault, self->last_access);
}

static _Noreturn void
end_by_lock(enum fault fault, uintptr_t code)
{
	if (self == NULL)
		abort();
	if (run.clock_ns - self->progress_ns >= LOCK_TIMEOUT_NS)
		fault = FAULT_NONE;
	if (code == self->last_access.code)
		schedule_fail(fault);
	end_run(fault, (struct code_position){code, self->call});
}

_Noreturn void
checked_abort(uintptr_t code)
{
	end_by_lock(FAULT_CRASH, code);
}

_Noreturn void
checked_exit(uintptr_t code)
{
	end_by_lock(FAULT_EXIT, code);
}

_Noreturn void
checked_give_up(const char *cause)
{
	run.result.cause = cause;
	end_run(FAULT_UNMODELLED, (struct code_position){0});
}

static bool
can_run(const struct checked_thread *thread)
{
	return thread->is_running && !thread->is_suspended && thread->asleep_on == 0;
}

static bool
is_stalled(const struct checked_thread *thread)
{
	return run.steps < thread->stalled_until &&
	    (!thread->in_long_stall || run.steps - run.write_step < thread->quiet_steps);
}

/* Prefers another thread to the caller, and picks a stalled one only if all are stalled. */
static struct checked_thread *
choose_thread(void)
{
	struct checked_thread *ready[MOST_THREADS], *stalled = NULL;
	uint32_t count = 0;

	for (struct checked_thread *thread = threads; thread < threads + MOST_THREADS; thread++) {
		if (can_run(thread) && is_stalled(thread))
			stalled = stalled == NULL || stalled->in_long_stall ? thread : stalled;
		else if (can_run(thread) && thread != self)
			ready[count++] = thread;
	}
	if (count > 0)
		return ready[schedule_random(count)];
	return self != NULL && can_run(self) && !is_stalled(self) ? self : stalled;
}

static void
switch_to(struct checked_thread *to)
{
	struct checked_thread *const from = self;
	const int own_errno = errno; /* the coroutines share one errno */

	self = to;
	fiber_switch(&from->fiber, &to->fiber);
	errno = own_errno;
}

void
schedule_switch(void)
{
	struct checked_thread *const to =
	    run.controller != NULL && run.controller->is_running ? run.controller : choose_thread();

	if (to == NULL) {
		for (uint32_t i = 0; i < MOST_THREADS; i++)
			if (threads[i].is_running && threads[i].asleep_on != 0)
				end_run(FAULT_ASLEEP, threads[i].last_access);
		fiber_switch(&self->fiber, &run.caller);
	} else if (to != self) {
		switch_to(to);
	}
}

/* The lock makes a plain write itself, so what a write did is known only later. */
static void
finish_traced_write(void)
{
	const struct checked_access *const write = &run.last_write;
	const uint64_t value =
	    write->size == 0 ? write->expected : peek(write->address, write->size);

	if (value != write->expected) {
		run.has_raised = value > write->expected;
		fixed_trace.changes++;
		fixed_trace.checksum +=
		    (value - write->expected) * (write->address | 1) * write->address;
	}
	run.last_write.size = 0;
}

/*
 * A waiter may take an inner lock, or count itself in, each time that it looks. It would hold up
 * all others if its slice ended there. So let it go on until it lowers a word again, or yields.
 */
static void
take_fixed_step(void)
{
	finish_traced_write();
	count_effort();
	if (run.slice_steps <= (run.has_raised ? -run.extra_steps : 0))
		schedule_switch();
	run.slice_steps--;
}

void
schedule_give_slice(uint32_t thread, uint32_t steps)
{
	if (!can_run(&threads[thread]))
		return;
	run.slice_steps = steps;
	run.extra_steps = MIN(steps - 1, MOST_EXTRA_STEPS);
	run.has_raised = false;
	fixed_trace.touched = 0;
	switch_to(&threads[thread]);
	finish_traced_write();
	self->last_access = threads[thread].last_access;
	fixed_trace.at = self->last_access;
}

bool
schedule_can_run(uint32_t thread)
{
	return can_run(&threads[thread]);
}

void
schedule_note_progress(void)
{
	run.progress_step = run.steps;
	run.wasted_steps = 0;
	self->progress_ns = run.clock_ns;
}

bool
schedule_is_steady(void)
{
	return run.steady_step != 0 && run.steps >= run.steady_step &&
	    run.steps < run.progress_step + MOST_STEADY_STEPS;
}

void
schedule_stall_others(uint32_t steps)
{
	for (struct checked_thread *thread = threads; thread < threads + MOST_THREADS; thread++)
		if (thread != self && !thread->in_long_stall)
			thread->stalled_until = run.steps + steps;
}

/* A slow path has begun. Often let the holder leave just then, to race with it. */
static void
interrupt_steady_run(void)
{
	run.steady_step = run.steps + UNSTEADY_STEPS;
	for (struct checked_thread *thread = threads; thread < threads + MOST_THREADS; thread++)
		if (thread->in_long_stall && schedule_random(2) == 0)
			thread->stalled_until = run.steps;
}

static void
take_step(void)
{
	if (run.controller != NULL) {
		take_fixed_step();
		return;
	}
	const bool is_busy = run.plain_store_step > run.progress_step + HANG_STEPS / 2;

	count_effort();
	run.yields_since_step = 0;
	if (++run.steps > run.progress_step + (is_busy ? BUSY_HANG_STEPS : HANG_STEPS))
		schedule_fail(FAULT_SPINNING);
	if (!run.is_random)
		return;
	if (run.steady_step != 0)
		memory_set_stale_odds(schedule_is_steady() ? 0 : run.stale_odds);
	/* Stall as if preempted. Many faults need one thread to miss another's whole hold. */
	if (!schedule_is_steady() && schedule_random(STALL_ODDS) == 0)
		self->stalled_until = run.steps + schedule_random(LONGEST_STALL);
	if (is_stalled(self) || schedule_random(run.switch_odds) == 0)
		schedule_switch();
}

void
schedule_step(void)
{
	checked_finish_plain();
	take_step();
}

void
schedule_long_stall(uint64_t quiet_steps, uint64_t most_steps)
{
	checked_finish_plain();
	self->in_long_stall = true;
	self->quiet_steps = quiet_steps;
	run.write_step = run.steps;
	self->stalled_until = run.steps + most_steps;
	run.progress_step = self->stalled_until;
	schedule_switch();
	self->in_long_stall = false;
	self->stalled_until = run.steps;
	run.progress_step = run.steps;
}

void
schedule_set_suspended(uint32_t thread, bool is_suspended)
{
	threads[thread].is_suspended = is_suspended;
	memory_let_time_pass();
}

void
checked_yield(void)
{
	if (self == NULL)
		return;
	checked_finish_plain();
	if (run.controller != NULL) {
		finish_traced_write();
		run.has_raised = false;
		take_fixed_step();
		return;
	}
	count_effort();
	/* A loop that touches no memory takes no steps, so count its yields. */
	if (++run.yields_since_step > BUSY_HANG_STEPS)
		schedule_fail(FAULT_SPINNING);
	if (run.is_random)
		schedule_switch();
}

static bool
is_withheld(enum wait_event event)
{
	return run.withheld_events >> event & 1;
}

/* Returns the wait's result, as a negated errno. If the event is withheld, that is 0. */
static long
end_wait(enum wait_event event, uintptr_t code)
{
	static const int errors[EVENT_COUNT] = {[EVENT_INTERRUPTED] = EINTR,
	    [EVENT_SLEEP_CUT_SHORT] = EINTR,
	    [EVENT_TIMED_OUT] = ETIMEDOUT,
	    [EVENT_WORD_CHANGED] = EAGAIN};

	if (is_withheld(event))
		return 0;
	run.result.events[event] = (struct code_position){code, self->call};
	return -errors[event];
}

/* The clock moves on in full, even if the sleep is cut short, since a lock may count its sleeps. */
long
checked_timed_yield(uintptr_t code, uint64_t ns)
{
	run.clock_ns += ns;
	checked_yield();
	return checked_fails_spuriously() ? end_wait(EVENT_SLEEP_CUT_SHORT, code) : 0;
}

/* Time passes in a backoff loop too. It shortens stalls and slices, and lets others run. */
void
checked_block(void)
{
	if (self == NULL || ++run.blocks < BLOCKS_PER_STEP)
		return;
	const bool is_long = ++self->backoff_steps >= LONG_BACKOFF_STEPS;

	if (is_long && run.controller != NULL) {
		checked_yield();
		return;
	}
	count_effort();
	if (++run.idle_steps > MOST_IDLE_STEPS)
		checked_give_up("it spends too long in loops that touch no memory");
	if (run.slice_steps > FEWEST_STALL_STEPS)
		run.slice_steps--;
	for (struct checked_thread *thread = threads; thread < threads + MOST_THREADS; thread++) {
		if (thread->stalled_until >
		    run.steps + (thread->in_long_stall ? FEWEST_STALL_STEPS : 0))
			thread->stalled_until--;
		if (thread->in_long_stall && thread->quiet_steps > FEWEST_STALL_STEPS)
			thread->quiet_steps--;
	}
	if (is_long)
		self->stalled_until = run.steps + LONGEST_STALL;
	if (self->backoff_steps % BACKOFF_STEPS_PER_SWITCH == 0)
		schedule_step();
}

static bool
is_on_a_stack(uintptr_t address)
{
	/* Pages that hold no stack. They spare each write a search of a thousand stacks. */
	static uintptr_t other_pages[256];
	const uintptr_t page = address / PAGE_BYTES;

	if (other_pages[page % COUNT_OF(other_pages)] == page)
		return false;
	for (const struct checked_thread *thread = threads; thread < threads + run.thread_count;
	     thread++)
		if (fiber_stack_holds(
			&thread->fiber, (void *)address)) /* NOLINT(performance-no-int-to-ptr) */
			return true;
	other_pages[page % COUNT_OF(other_pages)] = page;
	return false;
}

static bool
is_a_word(uintptr_t address, size_t size)
{
	return size != 0 && size <= sizeof(uint64_t) && (size & (size - 1)) == 0 &&
	    address % size == 0;
}

static void
begin_access(const struct checked_access *access, bool may_write)
{
	self->last_access = (struct code_position){access->code, self->call};
	if (run.steps > run.progress_step)
		run.wasted_steps += MIN(self->backoff_steps, MOST_COUNTED_BACKOFF);
	if (run.wasted_steps > BACKOFF_HANG_STEPS)
		schedule_fail(FAULT_SPINNING);
	self->backoff_steps = 0;
	schedule_step();
	heap_check_access(
	    access->address, access->size, may_write && !is_on_a_stack(access->address));
	if (may_write)
		run.write_step = run.steps;
	if (run.controller != NULL)
		fixed_trace.touched |= UINT64_C(1) << (access->address / sizeof(uint64_t) % 61);
	if (may_write && run.controller != NULL && is_a_word(access->address, access->size)) {
		run.last_write = *access;
		run.last_write.expected = peek(access->address, access->size);
	}
}

void
checked_enter(uintptr_t code)
{
	checked_finish_plain();
	if (self != NULL)
		self->call = call_enter(self->call, code);
}

void
checked_leave(void)
{
	checked_finish_plain();
	if (self != NULL && self->call != NULL)
		self->call = self->call->outer;
}

/* Others may run between a fix's fence and its access, as they could if it were in the source. */
static void
apply_site(struct checked_access *access)
{
	const struct access_site *const site = sites_apply(access, self->call);

	if (site->added[ADD_FENCE_BEFORE] != ORDER_RELAXED && run.pending_count == 0) {
		schedule_step();
		memory_fence(checked_thread(), site->added[ADD_FENCE_BEFORE]);
		schedule_step();
	}
	self->fence_due = site->added[ADD_FENCE_AFTER];
}

uint64_t
checked_atomic(struct checked_access *access)
{
	const bool is_fence = access->kind == ACCESS_FENCE;

	if (self != NULL) {
		if ((run.is_random || run.controller != NULL) &&
		    coverage_note((struct code_position){access->code, self->call}) &&
		    run.steady_step != 0)
			interrupt_steady_run();
		begin_access(access, !is_fence && access->kind != ACCESS_LOAD);
	}
	if (self != NULL && run.is_random) {
		apply_site(access);
		if (is_fence)
			memory_fence(checked_thread(), access->order);
		else if (access->address % access->size != 0)
			checked_give_up("it has an atomic that isn't aligned");
	}
	return is_fence ? 0 : memory_access(checked_thread(), access);
}

static void
expect_store(struct checked_access access)
{
	apply_site(&access);
	run.pending[run.pending_count++] =
	    (struct pending_access){access, peek(access.address, access.size)};
	run.plain_store_step = run.steps;
}

/*
 * We can't tell where the fields of a wide store are, nor whether a store to the stack is shared.
 * So model only the parts of it that fall on locations which this run has already used.
 */
static void
expect_stores_to_tracked(struct checked_access piece)
{
	const uintptr_t end = piece.address + piece.size;

	for (; piece.address < end && run.pending_count < MOST_PENDING;
	     piece.address += MAX(piece.size, 1)) {
		const size_t tracked = memory_tracked_bytes(piece.address);

		piece.size = MIN(tracked, end - piece.address);
		if (is_a_word(piece.address, piece.size))
			expect_store(piece);
	}
}

static void
expect_load(struct checked_access access)
{
	apply_site(&access);
	const uint64_t latest = peek(access.address, access.size);

	access.operand = memory_access(checked_thread(), &access);
	if (access.operand != latest) {
		poke(access.address, access.size, access.operand);
		run.pending[run.pending_count++] = (struct pending_access){access, latest};
	}
}

/*
 * A plain access counts as relaxed, as it does on a CPU. The lock makes the access itself after we
 * return. So for a load we put the chosen value in memory, and we learn a store's value in
 * checked_finish_plain(), which also undoes both.
 */
void
checked_plain(enum access_kind kind, uintptr_t code, uintptr_t address, size_t size)
{
	struct checked_access access = {
	    .kind = kind, .code = code, .address = address, .size = size};
	const bool is_store = kind == ACCESS_PLAIN_STORE;

	if (self == NULL || size == 0)
		return;
	checked_finish_plain();
	if (fiber_stack_holds(
		&self->fiber, (void *)address)) { /* NOLINT(performance-no-int-to-ptr) */
		if (is_store && run.is_random)
			expect_stores_to_tracked(access);
		if (!is_store && ++self->private_reads % PRIVATE_READS_PER_STEP == 0)
			schedule_step();
		if (is_store || !run.is_random || memory_tracked_bytes(address) == 0)
			return;
	}
	if (address == (uintptr_t)&errno)
		return;
	begin_access(&access, is_store);
	if (!run.is_random)
		return;
	if (is_store && !is_a_word(address, size))
		expect_stores_to_tracked(access);
	else if (is_store)
		expect_store(access);
	else if (is_a_word(address, size))
		expect_load(access);
}

void
checked_finish_plain(void)
{
	for (uint32_t i = 0; i < run.pending_count; i++) {
		struct checked_access access = run.pending[i].access;
		const uint64_t value = peek(access.address, access.size);

		if (access.kind == ACCESS_PLAIN_STORE || value == access.operand)
			poke(access.address, access.size, run.pending[i].displaced);
		access.operand = value;
		if (access.kind == ACCESS_PLAIN_STORE)
			(void)memory_access(checked_thread(), &access);
	}
	run.pending_count = 0;
	if (self != NULL && self->fence_due != ORDER_RELAXED) {
		const enum ordering order = self->fence_due;

		self->fence_due = ORDER_RELAXED;
		take_step();
		memory_fence(checked_thread(), order);
	}
}

bool
checked_fails_spuriously(void)
{
	return run.is_random && schedule_random(SPURIOUS_ODDS) == 0;
}

/* Now and then a wait ends at once. A short timeout always expires, and a long one seldom does. */
static bool
ends_unwoken(uint64_t timeout_ns, enum wait_event *event)
{
	static const enum wait_event events[] = {
	    EVENT_SPURIOUS, EVENT_INTERRUPTED, EVENT_TIMED_OUT};

	if (checked_fails_spuriously()) {
		*event = events[schedule_random(timeout_ns == NO_TIMEOUT ? 2 : 3)];
		if (!is_withheld(*event))
			return true;
	}
	*event = EVENT_TIMED_OUT;
	return timeout_ns < LOCK_TIMEOUT_NS;
}

long
checked_sleep(uintptr_t code, uintptr_t word, uint32_t value, uint32_t bits, uint64_t timeout_ns)
{
	const struct checked_access load = {
	    .kind = ACCESS_LOAD, .code = code, .address = word, .size = sizeof(value)};
	enum wait_event event;

	begin_access(&load, false);
	memory_system_call(checked_thread());
	if (memory_access(checked_thread(), &load) != value)
		return end_wait(EVENT_WORD_CHANGED, code);
	if (ends_unwoken(timeout_ns, &event)) {
		if (event == EVENT_TIMED_OUT)
			run.clock_ns += timeout_ns;
		checked_yield();
		return end_wait(event, code);
	}
	self->asleep_on = word;
	self->wake_bits = bits;
	schedule_switch();
	return 0;
}

long
checked_wake(uintptr_t word, uint32_t count, uint32_t bits)
{
	uint32_t woken = 0;

	if (self == NULL)
		return 0;
	schedule_step();
	memory_system_call(checked_thread());
	for (uint32_t i = 0, first = schedule_random(run.thread_count);
	     i < run.thread_count && woken < count; i++) {
		const uint32_t other = (first + i) % run.thread_count;

		if (threads[other].asleep_on == word && (threads[other].wake_bits & bits) != 0) {
			threads[other].asleep_on = 0;
			memory_system_call(other);
			woken++;
		}
	}
	return woken;
}

uint64_t
checked_clock_ns(void)
{
	checked_yield();
	run.clock_ns += CLOCK_STEP_NS;
	return run.clock_ns;
}

static void
thread_main(void)
{
	for (;;) {
		run.body(checked_thread());
		checked_finish_plain();
		self->is_running = false;
		schedule_switch();
	}
}

static void
on_crash(int number)
{
	if (self != NULL && (number == SIGSEGV || number == SIGBUS))
		schedule_fail(FAULT_CRASH);
	/* A trap, or an abort inside a library, as for an exception that nothing catches. */
	if (self != NULL)
		checked_abort(code_on_stack(self->last_access.code, number != SIGABRT));
	signal(number, SIG_DFL);
}

static struct schedule_result
run_threads(uint32_t first, uint32_t count)
{
	static bool has_handlers;

	for (size_t i = 0; !has_handlers && i < COUNT_OF(CRASH_SIGNALS); i++)
		sigaction(CRASH_SIGNALS[i],
		    &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_NODEFER}, NULL);
	has_handlers = true;
	memory_reset(run.is_random ? &run.random : NULL, run.stale_odds);
	run.thread_count = MAX(count, MOST_THREADS);
	for (uint32_t i = 0; i < run.thread_count; i++) {
		threads[i] = (struct checked_thread){
		    .fiber = threads[i].fiber, .is_running = i - first < count};
		if (threads[i].fiber.stack == NULL && !fiber_init(&threads[i].fiber, thread_main))
			return (struct schedule_result){
			    FAULT_UNMODELLED, .cause = "the checker can't make its stacks here"};
	}
	self = run.controller != NULL ? run.controller : &threads[first];
	fiber_switch(&run.caller, &self->fiber);
	/* A destructor of the unit's may still run, outside any schedule. */
	self = NULL;
	run.is_random = false;
	run.pending_count = 0;
	memory_reset(NULL, 0);
	/* The coroutines stopped in the middle of the lock's code, and can't be used again. */
	for (uint32_t i = 0; run.was_cut_short && i < run.thread_count; i++) {
		fiber_free(&threads[i].fiber);
		threads[i].fiber = (struct fiber){0};
	}
	return run.result;
}

struct schedule_result
schedule_run(uint32_t count, void (*body)(uint32_t), struct schedule_options options)
{
	static const uint32_t switch_odds[] = {1, 2, 4, 12}, stale_odds[] = {2, 2, 3, 8};

	run = (struct schedule){.body = body,
	    .random = random_stream(options.seed, options.series),
	    .is_random = true,
	    .withheld_events = options.withheld_events,
	    .steady_step = options.is_steady};
	run.switch_odds = switch_odds[schedule_random(COUNT_OF(switch_odds))];
	run.stale_odds = stale_odds[schedule_random(COUNT_OF(stale_odds))];
	return run_threads(0, count);
}

struct schedule_result
schedule_run_alone(uint32_t thread, void (*body)(uint32_t))
{
	run = (struct schedule){.body = body};
	return run_threads(thread, 1);
}

struct schedule_result
schedule_run_fixed(uint32_t count, void (*body)(uint32_t))
{
	heap_clear(count);
	fixed_trace = (struct fixed_trace){0};
	run = (struct schedule){
	    .body = body, .random = random_stream(0, 0), .controller = &threads[count]};
	return run_threads(0, count + 1);
}
