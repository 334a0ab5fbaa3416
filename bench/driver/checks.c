#include "driver/checks.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "driver/link.h"
#include "driver/plan.h"
#include "worker/stress.h"

/* Thread counts that depend on the machine. */
enum { EVERY_CPU = -1, MORE_THAN_CPUS = -2 };

static const struct check {
	const char *name;
	enum trial trial;
	int threads;
} CHECKS[] = {
    {"exclusion", TRIAL_EXCLUSION, EVERY_CPU},
    {"visibility", TRIAL_VISIBILITY, EVERY_CPU},
    {"progress", TRIAL_PROGRESS, EVERY_CPU},
    {"try_acquire", TRIAL_TRY, EVERY_CPU},
    {"nesting", TRIAL_NESTING, EVERY_CPU},
    {"odd count", TRIAL_EXCLUSION, 1},
    {"odd count", TRIAL_EXCLUSION, 3},
    {"odd count", TRIAL_EXCLUSION, 5},
    {"odd count", TRIAL_EXCLUSION, 7},
    {"oversubscription", TRIAL_PROGRESS, MORE_THAN_CPUS},
};

static uint32_t
thread_count(int threads, uint32_t cpu_count)
{
	if (threads == EVERY_CPU)
		return MAX(cpu_count, 2);
	return threads == MORE_THAN_CPUS ? MAX(2 * cpu_count, 8) : (uint32_t)threads;
}

static bool
run_check(const struct sweep *sweep, struct link *link, const char *lock, const struct check *check,
    struct check_result *result, struct error *error)
{
	const struct trial_request request = {
	    lock, check->trial, result->threads, sweep->duration_ns};

	if (!link_ask(link, &TRIAL_RECORD, &request, 0,
		patience_ns(result->threads, sweep->cpu_count), error))
		return false;
	result->turns = link->answer.turns;
	result->status = link->answer.failure != NULL ? CHECK_FAILED :
	    result->turns > 0                         ? CHECK_PASSED :
							CHECK_SKIPPED;
	if (result->status != CHECK_PASSED)
		result->detail =
		    string_kept("%s", string_or(link->answer.failure, "the lock has none"));
	return true;
}

bool
check_lock(const struct sweep *sweep, const char *program, const char *lock,
    struct check_results *results, struct error *error)
{
	const uint32_t team_size = thread_count(MORE_THAN_CPUS, sweep->cpu_count);
	struct link link = {
	    .program = program, .is_self = true, .modules = &sweep->workshop.modules};
	bool ok = link_start(&link, team_size, sweep_cpus(sweep, team_size), error), failed = false;

	*results = (struct check_results){0};
	for (size_t i = 0; ok && i < COUNT_OF(CHECKS); i++) {
		struct check_result *const result = append(results->items, results->count);

		*result = (struct check_result){.name = CHECKS[i].name,
		    .threads = thread_count(CHECKS[i].threads, sweep->cpu_count),
		    .status = CHECK_SKIPPED};
		if (failed)
			result->detail = "an earlier check failed";
		else
			ok = run_check(sweep, &link, lock, &CHECKS[i], result, error);
		failed |= result->status == CHECK_FAILED;
	}
	link_stop(&link);
	keep(results->items);
	return ok;
}
