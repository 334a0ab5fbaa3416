/*
 * The timed loop. Compiled once for each lock and workload (WORKLOAD_HEADER, WORKLOAD_NAME), so
 * that both are inlined; and again with LOCK_BY_CALL, which leaves the lock to the linker.
 */
#include "catalogue/catalogue.h"
#include "templates/turn.h"
#include "worker/window.h"
#include "workloads/support/guard.h"

#include "workloads/support/setup.h"

/* Defaults, which the workload's macros of the same names hide. */
enum { WORKLOAD_TAKES_LINES, WORKLOAD_HAS_GUARD = 0 };

#include WORKLOAD_HEADER

#ifndef WORKLOAD_IS_PLAIN
#define WORKLOAD_IS_PLAIN(thread) true
#endif

static ALWAYS_INLINE void
take_turns(struct seat *seat, struct workload_thread thread, struct turn turn)
{
	uint64_t ops = 0, owner_changes = 0;

	do {
		do {
			owner_changes += workload_step(&thread, &turn);
			work_think(&turn.pace);
			atomic_store_explicit(&seat->ops, ++ops, memory_order_relaxed);
			if (WORKLOAD_HAS_GUARD)
				atomic_store_explicit(
				    &seat->owner_changes, owner_changes, memory_order_relaxed);
		} while (__builtin_expect_with_probability(
		    ops < atomic_load_explicit(&seat->poll_at, memory_order_relaxed), 1, 0.999));
	} while (window_poll(seat));
	*(struct workload_thread *)seat->own = thread;
}

static ALWAYS_INLINE void
run(struct seat *seat, unsigned copy)
{
	/* A local copy can live in registers across the lock's barriers. */
	const struct workload_thread thread = *(struct workload_thread *)seat->own;

	/*
	 * The plainest case gets a copy of the loop that tests for nothing else. Each instruction
	 * counts there, the more so when the core's other hardware thread is busy.
	 */
	if (__builtin_expect(seat->pace.hold_spins == 0 && seat->pace.think_spins == 0 &&
		    WORKLOAD_IS_PLAIN(&thread),
		1))
		take_turns(seat, thread, (struct turn){.copy = copy});
	else
		take_turns(seat, thread, (struct turn){.copy = copy, .pace = seat->pace});
}

#define DEFINE_RUN(copy) \
	static void LOOP_ATTRIBUTES(copy) run_##copy(struct seat *seat) \
	{ \
		SKIP_TO_OFFSET(copy); \
		run(seat, copy); \
	}
#define NAME_RUN(copy) run_##copy,

EACH_CODE_OFFSET(DEFINE_RUN)

static struct work_shared *
new_shared(struct work_setup *setup)
{
	struct workload *const workload = work_new(struct workload, 1);

	return workload_init(workload, setup) ? (struct work_shared *)workload : NULL;
}

static struct work_own *
new_own(struct work_shared *shared, struct work_setup *setup)
{
	struct workload_thread *const thread = work_new(struct workload_thread, 1);

	return workload_thread_init(thread, (struct workload *)shared, setup) ?
	    (struct work_own *)thread :
	    NULL;
}

static bool
check(const struct work_shared *shared, uint64_t ops)
{
#if WORKLOAD_HAS_CHECK
	return workload_check((const struct workload *)shared, ops);
#else
	(void)shared, (void)ops;
	return true;
#endif
}

static void __attribute__((constructor)) enter_loop(void)
{
	static const struct loop_type type = {
	    .lock = LOCK_NAME,
	    .workload = {WORKLOAD_NAME, WORKLOAD_DESCRIPTION, WORKLOAD_TAKES_LINES},
	    .new_shared = new_shared,
	    .new_own = new_own,
	    .check = check,
	    .by_call = LOCK_BY_CALL,
	    .run = {EACH_CODE_OFFSET(NAME_RUN)},
	};

	catalogue_add_loop(&type);
}
