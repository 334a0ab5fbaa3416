/* Wraps a thread's calls to its locks, for --profile, --latency, --witness, --rate and --stall. */
#include "measure/instrument.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "measure/instrument_state.h"
#include "workloads/support/cond.h"

enum { VIRTUAL_TICKS_PER_NS = 16 };

static uint64_t
virtual_ticks(const struct instrument *instrument)
{
	return (uint64_t)(instrument->virtual_clock->now_ns() * VIRTUAL_TICKS_PER_NS);
}

static uint64_t
now(const struct instrument *instrument)
{
	if (is_open_loop(instrument))
		return clock_ns();
	return instrument->virtual_clock != NULL ? virtual_ticks(instrument) : ticks();
}

static uint64_t
now_after_loads(const struct instrument *instrument)
{
	if (is_open_loop(instrument))
		return clock_ns();
	return instrument->virtual_clock != NULL ? virtual_ticks(instrument) : ticks_after_loads();
}

static uint64_t
now_ns(const struct instrument *instrument)
{
	return instrument->virtual_clock != NULL ? (uint64_t)instrument->virtual_clock->now_ns() :
						   clock_ns();
}

static void
acquire(const struct instrument *instrument, struct work_lock lock)
{
	lock.type->acquire(lock.lock, lock.ctx);
	if (instrument->virtual_clock != NULL)
		instrument->virtual_clock->count_acquisition();
}

/* As in Linux's lockstat, a thread had to wait if a try fails. A simulation knows it directly. */
static bool
acquired_at_once(struct instrument *instrument, struct work_lock lock)
{
	if (instrument->virtual_clock != NULL) {
		const uint64_t pauses = instrument->virtual_clock->pauses();

		acquire(instrument, lock);
		return instrument->virtual_clock->pauses() == pauses;
	}
	instrument->tried &= lock.type->try_acquire != NULL;
	if (lock.type->try_acquire != NULL && lock.type->try_acquire(lock.lock, lock.ctx))
		return true;
	acquire(instrument, lock);
	return false;
}

static void
begin_profiled_hold(
    struct instrument *instrument, struct work_lock lock, uint64_t asked, bool at_once)
{
	struct kind_tally *const tally = &instrument->live.kinds[WRITING][lock.kind];
	const uint64_t got = now_after_loads(instrument);

	if (instrument->depth++ == 0)
		instrument->entered = asked;
	tally->acquisitions++;
	tally->waited += !at_once;
	tally->wait += got - asked;
	/* The release adds the time at which it happens, which leaves the hold time. */
	tally->hold -= got;
}

static void
open_wait(struct instrument *instrument, enum thread_role access)
{
	instrument->access = access;
	instrument->asked = now(instrument);
}

static void
close_wait(struct instrument *instrument, uint64_t got)
{
	const uint64_t asked = instrument->asked;

	instrument->asked = 0;
	if (is_open_loop(instrument))
		instrument->arrivals.waited_ns += got - asked;
	else if (instrument->phase != BEFORE_WINDOW)
		histogram_add(&instrument->live.waits[instrument->access], got - asked, 1);
	else if (got - asked >= instrument->early.to - instrument->early.from)
		instrument->early = (struct waiting_span){asked, got, instrument->access};
}

/* With condition variables, all waits between an acquire and its release count as one. */
static void
end_wait(struct instrument *instrument, uint64_t got)
{
	if (!instrument->uses_conds) {
		close_wait(instrument, got);
		return;
	}
	instrument->summed_wait += got - instrument->asked;
	instrument->last_got = got;
	instrument->asked = 0;
}

static void
close_summed_wait(struct instrument *instrument)
{
	instrument->asked = instrument->last_got - instrument->summed_wait;
	close_wait(instrument, instrument->last_got);
	instrument->summed_wait = 0;
	instrument->last_got = 0;
}

void
instrument_acquire(struct instrument *instrument, struct work_lock lock, struct place place)
{
	if (instrument->kind == INSTRUMENT_PROFILE) {
		const uint64_t asked = now(instrument);

		begin_profiled_hold(instrument, lock, asked, acquired_at_once(instrument, lock));
	} else if (instrument->kind == INSTRUMENT_LATENCY && lock.kind == 0) {
		open_wait(instrument, WRITING);
		acquire(instrument, lock);
		end_wait(instrument, now_after_loads(instrument));
	} else {
		if (instrument->kind == INSTRUMENT_WITNESS)
			witness_acquire(instrument->witness, &instrument->held, lock, place);
		acquire(instrument, lock);
	}
}

static void
end_hold(struct instrument *instrument, struct work_lock lock, struct place place)
{
	if (instrument->kind == INSTRUMENT_WITNESS)
		witness_release(instrument->witness, &instrument->held, lock, place);
	if (lock.kind == 0)
		stalls_note_hold(&instrument->stalls);
	/* Read the clock first, since a release that wakes a thread may overlap the next hold. */
	if (instrument->kind == INSTRUMENT_PROFILE) {
		const uint64_t released = now(instrument);

		instrument->live.kinds[WRITING][lock.kind].hold += released;
		if (--instrument->depth == 0)
			instrument->live.in_locks += released - instrument->entered;
	}
}

void
instrument_release(struct instrument *instrument, struct work_lock lock, struct place place)
{
	end_hold(instrument, lock, place);
	lock.type->release(lock.lock, lock.ctx);
	if (instrument->last_got != 0 && lock.kind == 0)
		close_summed_wait(instrument);
}

static bool
is_timed(const struct instrument *instrument, struct work_lock lock)
{
	return instrument->kind == INSTRUMENT_PROFILE ||
	    (instrument->kind == INSTRUMENT_LATENCY && lock.kind == 0);
}

/* A sleep is neither a hold nor a wait. The wait is from the signal to holding the lock again. */
void
instrument_cond_wait(struct instrument *instrument, struct work_cond *cond, struct work_lock lock,
    struct place place)
{
	end_hold(instrument, lock, place);
	const uint64_t slept = now(instrument);

	instrument->uses_conds = true;
	work_cond_note_wait(cond);
	work_cond_wait(cond, lock);
	const uint64_t signalled = work_cond_take_wake_time(cond);
	const uint64_t got = now_after_loads(instrument);
	const uint64_t asked = signalled != 0 ? MIN(MAX(signalled, slept), got) : got;

	if (instrument->kind == INSTRUMENT_WITNESS) {
		witness_acquire(instrument->witness, &instrument->held, lock, place);
	} else if (instrument->kind == INSTRUMENT_PROFILE) {
		begin_profiled_hold(instrument, lock, asked, false);
	} else if (is_timed(instrument, lock)) {
		instrument->asked = asked;
		end_wait(instrument, got);
	}
}

void
instrument_cond_wake(struct instrument *instrument, struct work_cond *cond, bool all)
{
	instrument->uses_conds = true;
	work_cond_note_wake(cond, all, now(instrument));
	work_cond_wake(cond, all);
}

void
instrument_read_begin(struct instrument *instrument, struct work_lock lock, struct place place)
{
	struct open_read *const read = &instrument->reads[lock.kind];

	if (instrument->kind == INSTRUMENT_WITNESS)
		witness_acquire(instrument->witness, &instrument->held, lock, place);
	if (is_timed(instrument, lock) && !read->is_retry) {
		open_wait(instrument, READING);
		read->asked = instrument->asked;
		if (instrument->kind == INSTRUMENT_PROFILE && instrument->depth++ == 0)
			instrument->entered = read->asked;
	}
	lock.type->read_begin(lock.lock, lock.ctx);
	if (is_timed(instrument, lock))
		read->got = now_after_loads(instrument);
	if (instrument->virtual_clock != NULL && !read->is_retry)
		instrument->virtual_clock->count_acquisition();
}

/* A reader's wait lasts until the start of the attempt that succeeds. */
bool
instrument_read_retry(struct instrument *instrument, struct work_lock lock, struct place place)
{
	struct open_read *const read = &instrument->reads[lock.kind];
	struct kind_tally *const tally = &instrument->live.kinds[READING][lock.kind];

	/* A read is one hold, however often it is retried. */
	if (lock.kind == 0 && !read->is_retry)
		stalls_note_hold(&instrument->stalls);
	const uint64_t ended = instrument->kind == INSTRUMENT_PROFILE ? now(instrument) : 0;

	if (instrument->kind == INSTRUMENT_WITNESS)
		witness_release(instrument->witness, &instrument->held, lock, place);
	read->is_retry = lock.type->read_retry(lock.lock, lock.ctx);
	if (read->is_retry)
		return true;
	if (instrument->kind == INSTRUMENT_PROFILE) {
		tally->acquisitions++;
		tally->wait += read->got - read->asked;
		tally->hold += ended - read->got;
		if (--instrument->depth == 0)
			instrument->live.in_locks += ended - instrument->entered;
	} else if (is_timed(instrument, lock)) {
		instrument->asked = read->asked;
		instrument->access = READING;
		close_wait(instrument, read->got);
	}
	return false;
}

/* Files the wait of the first operation that saw the window open, by when that wait began. */
static void
count_early_wait(struct instrument *instrument, const struct window *window)
{
	const uint64_t step_ns = now_ns(instrument) - instrument->start_ns;
	const double ticks_per_ns =
	    (double)(now(instrument) - instrument->start) / (double)MAX(step_ns, 1);
	const uint64_t warm_up_ns =
	    window->start.time_ns - MIN(window->start.time_ns, instrument->start_ns);
	const uint64_t opened = instrument->start + (uint64_t)((double)warm_up_ns * ticks_per_ns);
	const struct waiting_span wait = instrument->early;

	if (wait.from >= opened && wait.to > wait.from)
		histogram_add(&instrument->live.waits[wait.access], wait.to - wait.from, 1);
	else if (wait.from < opened && wait.to > opened)
		instrument->live.early_wait[wait.access] = wait.to - opened;
}

/* Discards an operation of the warm-up. */
static void
forget_step(struct instrument *instrument)
{
	struct tallies *const live = &instrument->live;

	memset(live->kinds, 0, sizeof(live->kinds));
	instrument->early = (struct waiting_span){0};
	live->in_locks = 0;
	live->run = 0;
	live->longest_run = 0;
	instrument_begin(instrument);
}

void
instrument_step(struct instrument *instrument, const struct window *window, bool owner_changed)
{
	struct tallies *const live = &instrument->live;

	if (instrument->held.count > 0)
		witness_report_leak(instrument->witness, &instrument->held);
	live->run = owner_changed ? 1 : live->run + 1;
	live->longest_run = MAX(live->longest_run, live->run);
	if (is_open_loop(instrument)) {
		if (instrument->arrivals.stage == WARMING_UP)
			live->longest_run = 0;
		arrivals_step(&instrument->arrivals, &live->waits[instrument->access]);
		return;
	}
	if (instrument->phase == AFTER_WINDOW)
		return;
	const bool closed = atomic_load_explicit(&window->closed, memory_order_relaxed);
	const bool is_first = instrument->phase == BEFORE_WINDOW && atomic_load(&window->opened);

	if (is_first)
		count_early_wait(instrument, window);
	/* A thread that was starved for the whole window keeps that one operation. */
	if (closed)
		instrument_end(instrument);
	else if (instrument->phase == BEFORE_WINDOW)
		forget_step(instrument);
	if (is_first && !closed)
		instrument->phase = IN_WINDOW;
}

void
instrument_begin(struct instrument *instrument)
{
	instrument->start_ns = now_ns(instrument);
	instrument->start = now(instrument);
	if (is_open_loop(instrument))
		arrivals_begin(&instrument->arrivals);
}

void
instrument_end(struct instrument *instrument)
{
	if (instrument->phase == AFTER_WINDOW)
		return;
	instrument->phase = AFTER_WINDOW;
	instrument->end = now(instrument);
	instrument->end_ns = now_ns(instrument);
	if (is_open_loop(instrument))
		arrivals_add_unserved(
		    &instrument->arrivals, &instrument->live.waits[instrument->access]);
	instrument->kept = instrument->live;
}

/* Its thread may get the lock as we copy, which can lose or repeat that one wait. */
struct instrument *
instrument_cut_short(
    const struct instrument *running, const struct window *window, struct arena *arena)
{
	struct instrument *const copy = arena_keep(arena, new_array(struct instrument, 1));

	*copy = *running;
	if (is_open_loop(copy)) {
		instrument_end(copy);
		return copy;
	}
	const struct waiting_span open = {copy->asked, MAX(now(copy), copy->asked), copy->access};

	if (copy->phase == BEFORE_WINDOW) {
		copy->early = open.from != 0 ? open : copy->early;
		count_early_wait(copy, window);
	} else if (open.from != 0) {
		histogram_add(&copy->live.waits[open.access], open.to - open.from, 1);
	}
	instrument_end(copy);
	return copy;
}
