/* Runs one of the order checker's checks, and puts any fault into words. */
#include <sys/param.h>

#include "check/checker.h"

/* Without an event, the lock must pass this many times the schedules that found the fault. */
enum { MARGIN = 10, FEWEST_SCHEDULES = 300 };

static const struct {
	const char *description;
	const char *preposition; /* goes before the position; NULL if a position would mislead */
} FAULTS[] = {
    [FAULT_TWO_HOLDERS] = {"broke mutual exclusion", NULL},
    [FAULT_RACE] = {"let a thread take the lock without seeing what the previous holder wrote",
	NULL},
    [FAULT_READER_AND_WRITER] = {"let a reader and a writer in together", NULL},
    [FAULT_LATE_READ] = {"let a reader see the next writer's writes", NULL},
    [FAULT_TORN_READ] = {"accepted a torn read", NULL},
    [FAULT_ASLEEP] = {"lost a wake-up, and left a thread asleep", NULL},
    [FAULT_SPINNING] = {"hung", "with a thread spinning at"},
    [FAULT_FREED] = {"touched memory that the next holder may have freed", "at"},
    [FAULT_OUTSIDE_LOCK] = {"wrote outside the lock", "at"},
    [FAULT_OUTSIDE_CONTEXT] = {"wrote outside the lock's per-thread context", "at"},
    [FAULT_CRASH] = {"crashed", "at"},
    [FAULT_EXIT] = {"made the process exit", "at"},
    [FAULT_OVERTAKEN] = {"claims LB_FIFO, but let a waiter overtake one that came long before",
	NULL},
    [FAULT_NO_INIT] = {"could not be initialised", NULL},
};

static const char *const EVENTS[] = {
    [EVENT_SPURIOUS] =
	"returned 0, though no thread had woken it. A futex wait may return 0 spuriously",
    [EVENT_INTERRUPTED] = "was interrupted (EINTR), which any signal handler may cause",
    [EVENT_SLEEP_CUT_SHORT] =
	"was interrupted (EINTR) and returned early, which any signal handler may cause",
    [EVENT_TIMED_OUT] = "timed out (ETIMEDOUT), which any slow holder may cause",
    [EVENT_WORD_CHANGED] = "failed with EAGAIN, as it does whenever the word has just changed",
};

/*
 * Names the event that the fault needs, or returns NULL if the lock fails without any. `failure`
 * becomes one that shows this.
 */
static const char *
blame_event(struct test_plan plan, struct test_outcome *failure)
{
	const uint64_t needed = (failure->seed + 1) * (uint64_t)failure->test_case->divisor;
	struct test_outcome outcome = *failure;

	plan.schedules =
	    (uint32_t)MIN(2 * (uint64_t)plan.schedules, MAX(FEWEST_SCHEDULES, MARGIN * needed));
	/* Withhold an event of each failing run, until the lock passes. */
	while (outcome.result.fault != FAULT_NONE) {
		unsigned event = 0;

		while (event < EVENT_COUNT && outcome.result.events[event].code == 0)
			event++;
		if (event == EVENT_COUNT && outcome.result.fault != FAULT_UNMODELLED)
			*failure = outcome;
		if (event == EVENT_COUNT)
			return NULL;
		plan.options.withheld_events |= 1U << event;
		outcome = run_test_cases(&plan);
	}
	/* Then allow each of them by itself. */
	for (unsigned event = 0, withheld = plan.options.withheld_events; event < EVENT_COUNT;
	     event++) {
		if ((withheld >> event & 1) == 0)
			continue;
		plan.options.withheld_events = withheld & ~(1U << event);
		outcome = run_test_cases(&plan);
		if (outcome.result.fault == FAULT_NONE || outcome.result.events[event].code == 0)
			continue;
		if (outcome.result.fault != FAULT_UNMODELLED)
			*failure = outcome;
		return string_kept(
		    "Before that, the %s at %s %s. Without such events, the fault was not seen",
		    event == EVENT_SLEEP_CUT_SHORT ? "sleep" : "futex wait",
		    position_name(outcome.result.events[event], ""), EVENTS[event]);
	}
	return NULL;
}

struct test_outcome
order_check_run(const struct lock_type *type, const struct order_check *check, uint32_t schedules,
    uint64_t most_steps)
{
	struct test_plan plan = {type, *check, schedules, .most_steps = most_steps};
	struct test_outcome outcome =
	    check->run != NULL ? check->run(&plan) : run_test_cases(&plan);
	struct text text = {0};

	if (outcome.result.fault == FAULT_NONE)
		return outcome;
	if (outcome.result.fault == FAULT_UNMODELLED)
		return (struct test_outcome){.gap = outcome.result.cause,
		    .acquisitions = check->is_fixed ? outcome.acquisitions : 0};
	const char *const blame = check->is_fixed ? NULL : blame_event(plan, &outcome);
	const enum fault fault = outcome.result.fault;

	text_add(&text, "%s%s", FAULTS[fault].description, string_or(plan.check.circumstance, ""));
	if (FAULTS[fault].preposition != NULL && outcome.result.at.code != 0)
		text_add(&text, ", %s %s", FAULTS[fault].preposition,
		    position_name(outcome.result.at, ""));
	if (!check->is_fixed && outcome.test_case->age != 0)
		text_add(&text, " after about 2^%d acquisitions, where a counter may wrap",
		    64 - __builtin_clzll(outcome.test_case->age));
	if (blame != NULL)
		text_add(&text, ". %s", blame);
	if (check->seeks_fix && fault != FAULT_NO_INIT && fault != FAULT_OUTSIDE_LOCK &&
	    fault != FAULT_OUTSIDE_CONTEXT)
		fix_describe(&text, &plan, &outcome, blame != NULL);
	outcome.failure = text_keep(&text);
	outcome.gap = NULL;
	return outcome;
}
