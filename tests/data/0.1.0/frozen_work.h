/*
 * A workload with every optional part, which uses all that a workload may ask for. Its check passes
 * only with --lines 3 --param words=5,share=0.5 and the default pause.
 */
#include "wrappers/big_lock.h"

#define WORKLOAD_DESCRIPTION "written for 0.1.0"
#define WORKLOAD_HAS_CHECK 1
#define WORKLOAD_HAS_GUARD 1
#define WORKLOAD_HAS_PAGE_LOCK 1
#define WORKLOAD_TAKES_LINES 1
#define WORKLOAD_IS_PLAIN(thread) ((thread)->pause_spins == 0)
#ifdef FROZEN_LONG_AND_REAL
#define WORKLOAD_IS_LONG 1
#define WORKLOAD_NOT_SIMULATED "it is frozen"
#endif

enum { WORDS, SHARE, PAUSE };

#define WORKLOAD_PARAMS \
	{"words", "8", PARAM_COUNT, 1, 64, "words to zero"}, \
	    {"share", "0", PARAM_NUMBER, 0, 1, "share of steps that sleep"}, \
	    {"pause", "0.1us", PARAM_TIME, 0, 1e6, "how long they sleep"},

struct workload {
	struct work_lock outer, placed, pages;
	struct guard *guard;
	struct work_line *steps, *faults;
	bool as_told;
};

struct workload_thread {
	struct workload shared;
	struct lb_big big;
	uint64_t *words;
	uint32_t index, word_count, pause_spins, sleeping_pct;
	int file;
};

static void
workload_init(struct workload *workload, struct work_setup *setup)
{
	const size_t alignment = setup->lock_type->alignment;
	char *const room = work_new(char, setup->lock_type->size + alignment);

	workload->outer = work_new_lock(setup, "outer");
	workload->placed =
	    work_place_lock(setup, "placed", (struct lock *)(room + -(uintptr_t)room % alignment));
	workload->pages = work_new_page_lock(setup, "pages");
	workload->guard = work_new_guard(setup);
	workload->steps = work_new(struct work_line, setup->lines);
	workload->faults = work_new(struct work_line, 1);
	workload->as_told = setup->lines == 3 && setup->threads > 0 && setup->params[WORDS] == 5 &&
	    setup->params[SHARE] == 0.5 && setup->params[PAUSE] == 100 &&
	    setup->page_lock_type->size > 0;
}

static void
workload_thread_init(
    struct workload_thread *thread, const struct workload *workload, struct work_setup *setup)
{
	thread->shared = *workload;
	thread->shared.outer = work_join(setup, workload->outer);
	thread->shared.placed = work_join(setup, workload->placed);
	thread->shared.pages = work_join(setup, workload->pages);
	thread->index = setup->thread;
	thread->word_count = (uint32_t)setup->params[WORDS];
	thread->words = work_new(uint64_t, thread->word_count);
	thread->sleeping_pct = (uint32_t)(100 * setup->params[SHARE]);
	thread->pause_spins = pace_calibrate((uint64_t)setup->params[PAUSE]);
	thread->file = work_own_file(setup);
	(void)setup->node;
}

static ALWAYS_INLINE bool
workload_step(struct workload_thread *thread, struct turn *turn)
{
	const struct workload *const shared = &thread->shared;

	lb_big_acquire(&thread->big, lock_acquire(turn, shared->outer));
	const struct guard_visit visit = guard_enter(shared->guard, thread->index);
	lock_acquire(turn, shared->placed);
	work_write(&shared->steps[2].word, work_read(&shared->steps[2].word) + 1);
	lock_release(turn, shared->placed);
	work_fstat(thread->file);
	work_hold(&turn->pace, visit.mark);
	if (turn->pace.hold_spins > 0)
		guard_leave(shared->guard, visit);
	if (lb_big_held(&thread->big) &&
	    random_below(&turn->pace.random, 100) < thread->sleeping_pct) {
		const unsigned levels =
		    lb_big_release_all(&thread->big, lock_release(turn, shared->outer));

		work_delay(&turn->pace, thread->pause_spins, 0);
		lb_big_reacquire(&thread->big, levels, lock_acquire(turn, shared->outer));
	}
	lb_big_release(&thread->big, lock_release(turn, shared->outer));

	page_lock_acquire(turn, shared->pages);
	work_write(&shared->faults->word, work_read(&shared->faults->word) + 1);
	page_lock_release(turn, shared->pages);
	work_zero(thread->words, thread->word_count);
	work_vary(&turn->pace, thread->pause_spins);
	work_think(&turn->pace);
	return guard_owner_changed(visit, thread->index);
}

static bool
workload_check(const struct workload *workload, uint64_t ops)
{
	return workload->as_told && workload->steps[2].word == ops && workload->faults->word == ops;
}
