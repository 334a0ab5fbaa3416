/*
 * Drives a lock down the paths that it takes only after a long spin, or after many hand-overs in a
 * row. The stages grow longer while an access has yet to run, and those that never do are named.
 */
#include "base/alloc.h"
#include "check/checker.h"

enum {
	/* A waiter needs this many steps to join a queue, and this many to give up a short spin. */
	TO_QUEUE = 16,
	TO_SLEEP = 300,
	/* A stage that reaches new code is repeated on more schedules, for up to so many steps. */
	REPEAT_SCHEDULES = 200,
	REPEAT_STEPS = 6000000,
	/* By the schedule's seed, either all threads write, or thread 0 alone reads, or writes. */
	ROLE_MIXES = 3,
	/* A search for a fix asks for hundreds of schedules, which these are too long for. */
	DIVISOR = 100,
};

struct stage {
	uint32_t hand_overs; /* 0 for one long hold */
	uint32_t hold_steps; /* a holder stays until no waiter has written for so many steps */
	bool is_always_run;  /* since a path may differ only in a value, or in a plain access */
};

static const struct stage STAGES[] = {{80, TO_QUEUE, true}, {1100, TO_QUEUE, true},
    {80, TO_SLEEP, true}, {0, 150000, false}, {1100, TO_SLEEP, false}, {10500, TO_QUEUE, false},
    {0, 2200000, false}};
static const struct stage *stage;

static void
acquire(uint32_t thread)
{
	test_acquire(thread, 0, this_schedule.seed % ROLE_MIXES == (thread == 0 ? 1 : 2));
}

/* Each holder leaves only when the others are waiting. It may then race back in ahead of them. */
static void
take_turns(uint32_t thread, uint32_t head_start)
{
	while (this_schedule.acquisitions < stage->hand_overs) {
		acquire(thread);
		schedule_stall_others(0);
		if (schedule_is_steady()) {
			schedule_long_stall(stage->hold_steps, stage->hold_steps + 4 * TO_QUEUE);
			schedule_stall_others(head_start);
		}
		test_release(thread, 0);
	}
}

static void
hand_over(uint32_t thread)
{
	take_turns(thread, 0);
}

static void
overtake(uint32_t thread)
{
	take_turns(thread, 4 * TO_QUEUE);
}

static void
outlast_spinning(uint32_t thread)
{
	if (thread == 0)
		schedule_stall_others(TO_SLEEP);
	for (int round = 0; round < 2; round++) {
		acquire(thread);
		if (this_schedule.acquisitions == 1)
			schedule_long_stall(stage->hold_steps, stage->hold_steps);
		test_release(thread, 0);
	}
}

static const struct test_case CASES[] = {{hand_over, 2, .locks = 1, .divisor = DIVISOR},
    {hand_over, 4, .locks = 1, .divisor = DIVISOR}, {overtake, 2, .locks = 1, .divisor = DIVISOR},
    {outlast_spinning, 2, .locks = 1, .divisor = DIVISOR},
    {outlast_spinning, 3, .locks = 1, .divisor = DIVISOR}};

/* Runs one case by itself, so that a search for a fix repeats only the one that failed. */
static struct test_outcome
run_case(struct test_plan *plan, const struct test_case *test_case)
{
	const size_t left = coverage_left();

	plan->check.cases = test_case;
	plan->check.case_count = 1;
	plan->check.circumstance =
	    stage->hand_overs == 0 ? " after a long spin" : " after many hand-overs in a row";
	plan->schedules = (plan->type->reading == READS_EXCLUSIVELY ? 1 : ROLE_MIXES) * DIVISOR;
	plan->options.is_steady = true;
	coverage_next_stage();
	struct test_outcome outcome = run_test_cases(plan);

	if (outcome.result.fault == FAULT_NONE && coverage_left() < left) {
		struct test_plan repeat = *plan;

		repeat.schedules = REPEAT_SCHEDULES * DIVISOR;
		repeat.most_steps = REPEAT_STEPS;
		outcome = run_test_cases(&repeat);
	}
	plan->schedules = (outcome.seed + 1) * DIVISOR;
	return outcome;
}

struct test_outcome
check_slow_paths(struct test_plan *plan)
{
	const bool is_listed = coverage_load(plan->type);
	struct test_outcome total = {0};

	for (stage = STAGES; stage < STAGES + COUNT_OF(STAGES); stage++) {
		if (!stage->is_always_run && is_listed && coverage_never_ran() == NULL)
			break;
		for (size_t i = 0; i < COUNT_OF(CASES); i++) {
			if ((CASES[i].body == outlast_spinning) != (stage->hand_overs == 0))
				continue;
			const struct test_outcome outcome = run_case(plan, &CASES[i]);

			if (outcome.result.fault != FAULT_NONE)
				return outcome;
			total.acquisitions += outcome.acquisitions;
		}
	}
	const char *const lines = coverage_never_ran();

	if (!is_listed)
		total.gap = "objdump could not list its accesses, so some may never have run";
	else if (lines != NULL)
		total.gap = string_kept("no schedule reached some atomic accesses (%s)", lines);
	return total;
}
