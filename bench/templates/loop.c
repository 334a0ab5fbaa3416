/*
 * The timed loop. Compiled once for each lock and workload (WORKLOAD_HEADER, WORKLOAD_NAME), so
 * that both are inlined.
 */
#include "catalogue/catalogue.h"
#include "templates/bound_lock.h"
#include "worker/window.h"
#include "workloads/support/guard.h"
#include "workloads/support/pace.h"
#include "workloads/support/setup.h"

/* Defaults, which the workload's macros of the same names hide. */
enum { WORKLOAD_TAKES_LINES, WORKLOAD_HAS_GUARD = 0 };

#include WORKLOAD_HEADER

#ifndef WORKLOAD_IS_PLAIN
#define WORKLOAD_IS_PLAIN(thread) true
#endif

static ALWAYS_INLINE void
take_turns(struct seat *seat, struct workload_thread thread, struct pace pace)
{
	uint64_t ops = 0, owner_changes = 0;

	do {
		do {
			owner_changes += workload_step(&thread, &pace);
			work_think(&pace);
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
run(struct seat *seat)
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
		take_turns(seat, thread, (struct pace){0});
	else
		take_turns(seat, thread, seat->pace);
}

#if defined(__x86_64__) || defined(__i386__)
#define NOP_BYTES 1
#else
#define NOP_BYTES 4
#endif

#define DEFINE_RUN(index, alignment) \
	static void __attribute__((aligned(alignment), noinline, flatten)) \
	run_##index(struct seat *seat) \
	{ \
		__asm__ __volatile__(".rept %c0\n\tnop\n\t.endr" \
				     : \
				     : "i"((index)*CODE_OFFSET_STEP / NOP_BYTES) \
				     : "memory"); \
		run(seat); \
	}

/* Starting on a page puts the loops at the same place in it, whatever else is linked in. */
DEFINE_RUN(0, 4096)
DEFINE_RUN(1, 64)
DEFINE_RUN(2, 64)
DEFINE_RUN(3, 64)
DEFINE_RUN(4, 64)
DEFINE_RUN(5, 64)
DEFINE_RUN(6, 64)
DEFINE_RUN(7, 64)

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
	    .run = {run_0, run_1, run_2, run_3, run_4, run_5, run_6, run_7},
	};

	catalogue_add_loop(&type);
}
