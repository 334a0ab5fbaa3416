/*
 * Puts a lock through its checks. They run in a worker process, since the lock may hang or crash.
 * The first part of this file runs in the worker, and the second asks it.
 */
#include "check/check.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "check/checker.h"
#include "check/stress.h"
#include "measure/plan.h"
#include "measure/worker_process.h"

static const uint64_t REPORT_EVERY_NS = 50 * NS_PER_MS;
static const uint64_t LEAST_ACQUISITIONS = 100; /* of a stress test */
/* --duration sets a number of schedules, and not a time, so that the answer is repeatable. */
static const uint64_t SCHEDULES_PER_MS = 100, FEWEST_SCHEDULES = 500;
/* An order check's limit in steps is the greater of these two. */
static const uint64_t LEAST_STEP_LIMIT = 60000000, STEPS_PER_SCHEDULE = 6000;

struct check_request {
	const char *lock;
	const char *unit; /* the path of the lock as built for the order checker, or NULL */
	uint32_t test;    /* with that, an index into ORDER_CHECKS; otherwise a stress_test */
	uint32_t threads;
	uint64_t duration_ns;
};

#define RECORD struct check_request
static const struct record_type CHECK_RECORD = {FIELDS({FIELD(test), .required = true},
    {FIELD(lock), .required = true}, {FIELD(unit)}, {FIELD(threads)}, {FIELD(duration_ns)})};

/* Tells the driver that the checker is alive. It runs amid the lock's code, so errno must stay. */
static void
report_steps(void)
{
	static uint64_t next_ns;
	const int lock_errno = errno;

	if (clock_ns() >= next_ns) {
		report_progress();
		next_ns = clock_ns() + REPORT_EVERY_NS;
	}
	errno = lock_errno;
}

static void
serve_order_check(
    const struct lock_type *type, const struct check_request *request, struct answer *answer)
{
	const uint32_t schedules = (uint32_t)MIN(
	    INT32_MAX, MAX(FEWEST_SCHEDULES, request->duration_ns * SCHEDULES_PER_MS / NS_PER_MS));
	const uint64_t most_steps = MAX(LEAST_STEP_LIMIT, schedules * STEPS_PER_SCHEDULE);

	on_steps = report_steps;
	/* The first check has by far the most to do. */
	const struct test_outcome outcome = order_check_run(type, &ORDER_CHECKS[request->test],
	    schedules, request->test == 0 ? most_steps : most_steps / 2);

	answer->failure = outcome.failure;
	answer->gap = outcome.gap;
	answer->acquisitions = outcome.acquisitions;
	answer->threads = outcome.threads;
}

static bool
serve_check(struct worker *worker, const void *message, struct answer *answer, struct error *error)
{
	const struct check_request *const request = message;
	const struct unit_key key = {
	    request->unit != NULL ? UNIT_CHECKED : UNIT_LOCK, request->lock, NULL};

	if (request->unit != NULL && !catalogue_load(request->unit, error))
		return false;
	const struct unit_copy *const unit = catalogue_find(key, 0, error);

	if (unit == NULL)
		return false;
	if (request->unit != NULL) {
		serve_order_check(unit->lock, request, answer);
		return true;
	}
	const struct stress_result result = stress_lock(&worker->thread_pool,
	    &(struct stress){unit->lock, (enum stress_test)request->test, request->threads,
		request->duration_ns, report_progress, LEAST_ACQUISITIONS});

	answer->failure = result.failure;
	answer->acquisitions = result.acquisitions;
	return true;
}

const struct request_handler CHECK_HANDLERS[] = {{&CHECK_RECORD, serve_check}, {NULL, NULL}};

/* Thread counts that depend on the machine. */
enum { EVERY_CPU = -1, MORE_THAN_CPUS = -2 };

static const struct stress_check {
	const char *name;
	enum stress_test test;
	int threads;
} STRESS_CHECKS[] = {
    {"exclusion", STRESS_EXCLUSION, EVERY_CPU},
    {"visibility", STRESS_VISIBILITY, EVERY_CPU},
    {"progress", STRESS_PROGRESS, EVERY_CPU},
    {"try_acquire", STRESS_TRY, EVERY_CPU},
    {"nesting", STRESS_NESTING, EVERY_CPU},
    {"odd count", STRESS_EXCLUSION, 1},
    {"odd count", STRESS_EXCLUSION, 3},
    {"odd count", STRESS_EXCLUSION, 5},
    {"odd count", STRESS_EXCLUSION, 7},
    {"oversubscription", STRESS_PROGRESS, MORE_THAN_CPUS},
    {"long hold", STRESS_LONG_HOLD, EVERY_CPU},
    {"signals", STRESS_SIGNALS, EVERY_CPU},
    {"readers overlap", STRESS_SHARING, EVERY_CPU},
    {"readers and writers", STRESS_READING, EVERY_CPU},
    {"both sides progress", STRESS_BOTH_PROGRESS, MORE_THAN_CPUS},
};

static uint32_t
thread_count(int threads, uint32_t cpu_count)
{
	if (threads == EVERY_CPU)
		return MAX(cpu_count, 2);
	return threads == MORE_THAN_CPUS ? MAX(2 * cpu_count, 8) : (uint32_t)threads;
}

/* Adds a row for a check that hasn't run, or not yet. `why_not` is NULL if it is to run. */
static struct check_result *
add_row(struct checked_lock *lock, const char *name, enum gap gap, const char *why_not)
{
	struct check_result *const result = append(lock->results, lock->count);

	*result = (struct check_result){
	    .name = name, .status = CHECK_SKIPPED, .detail = why_not, .gap = gap};
	return result;
}

/* Runs one check in the worker, and fills in its row. */
static bool
ask(struct worker_process *worker, const struct check_request *request, uint64_t timeout_ns,
    struct check_result *result, struct error *error)
{
	const struct answer *const answer = &worker->answer;

	if (!worker_ask(worker, &CHECK_RECORD, request, 0, timeout_ns, error))
		return false;
	const char *const detail = string_or(answer->failure, answer->gap);

	result->acquisitions = answer->acquisitions;
	if (answer->failure != NULL)
		result->status = CHECK_FAILED;
	else if (result->acquisitions > 0)
		result->status = CHECK_PASSED;
	if (detail != NULL || result->status == CHECK_SKIPPED)
		result->detail = string_kept("%s", string_or(detail, "the lock has none"));
	else if (answer->threads != 0 && answer->threads < result->threads)
		result->detail = string_kept("checked with up to %s, the most that it accepts",
		    format_threads(answer->threads).chars);
	if (answer->threads != 0)
		result->threads = answer->threads;
	return true;
}

static bool
run_stress_tests(const struct sweep *sweep, struct worker_process *worker,
    const struct lock_type *type, struct checked_lock *lock, struct error *error)
{
	const uint32_t pool_size = thread_count(MORE_THAN_CPUS, sweep->cpu_count);
	const char *why_not = NULL;

	if (!worker_start(worker, pool_size, sweep_cpus(sweep, pool_size), error))
		return false;
	for (size_t i = 0; i < COUNT_OF(STRESS_CHECKS); i++) {
		const struct stress_check *const check = &STRESS_CHECKS[i];
		const struct check_request request = {type->name, NULL, check->test,
		    thread_count(check->threads, sweep->cpu_count), sweep->duration_ns};

		if (check->test >= STRESS_READING && type->reading == READS_EXCLUSIVELY)
			continue;
		struct check_result *const result = add_row(lock, check->name, GAP_NONE, why_not);

		result->threads = request.threads;
		if (why_not != NULL)
			continue;
		if (!ask(worker, &request, patience_ns(request.threads, sweep->cpu_count), result,
			error))
			return false;
		if (result->status == CHECK_FAILED)
			why_not = EARLIER_CHECK_FAILED;
		/* The lock has passed the same test without signals. */
		if (result->status == CHECK_FAILED && check->test == STRESS_SIGNALS)
			result->detail =
			    string_kept("%s when a signal interrupted its wait", result->detail);
		if (result->status == CHECK_PASSED && sweep->cpu_count == 1 &&
		    result->threads > 1) {
			result->detail = "nothing ran in parallel on one CPU; allow two or more";
			result->gap = GAP_ONE_CPU;
		}
	}
	return true;
}

/* Why this build of lockbench can't run the order checker, or NULL if it can. */
#if !defined(__linux__) || !defined(__LP64__) || !(defined(__x86_64__) || defined(__aarch64__))
static const char *const NO_CHECKER = "the checker needs Linux on amd64 or arm64";
#elif defined(STATIC_PROGRAM) || defined(SANITIZED_PROGRAM)
static const char *const NO_CHECKER =
    "the checker needs a lockbench built without STATIC or SANITIZE";
#else
static const char *const NO_CHECKER = NULL;
#endif

/* Sets the request's `unit`. Returns why that can't be built, or NULL. */
static const char *
build_for_checker(struct compiler *compiler, struct check_request *request, struct strings flags)
{
	const struct unit_key key = {UNIT_CHECKED, request->lock, NULL};
	struct command_result result;
	struct error error;

	if (NO_CHECKER != NULL)
		return NO_CHECKER;
	if (!recipe_prepare(&compiler->folder, &error))
		return string_kept("%s", error.message);
	request->unit = compiler_make_file(compiler, key, &flags, &result, &error);
	if (request->unit == NULL)
		return string_kept("%s", error.message);
	const char *const line = string_or(strstr(result.messages, "error"), result.messages);

	if (result.succeeded)
		return NULL;
	return string_or(recipe_refusal(&result),
	    string_kept(
		"it doesn't build for the checker, which needs gcc or clang, and binutils (%.*s)",
		(int)strcspn(line, "\n"), line));
}

/* Names a C++ lock's optional members that we can call, or those that we can't. NULL for none. */
static const char *
members_of(const struct lock_type *type, bool can_be_called)
{
	struct strings names = {0};

	each_item (
	    const struct optional_member, member, type->optional_members, OPTIONAL_MEMBER_COUNT)
		if (member->name != NULL && (member->attempt != NULL) == can_be_called)
			strings_add(&names, "%s", member->name);
	names = strings_keep(names);
	return names.count > 0 ? strings_in_prose(&names) : NULL;
}

/* A timed try may call what the checker can't see into. It then checks the rest of the lock. */
static const char *
build_what_can_be_checked(struct compiler *compiler, const struct lock_type *type,
    struct check_request *request, struct checked_lock *lock)
{
	const char *const members = members_of(type, true);
	const char *const cause = build_for_checker(compiler, request, (struct strings){0});
	char *flag = (char[]){"-DWITHOUT_OPTIONAL_MEMBERS"};

	if (cause == NULL || members == NULL || interrupt_signal() != 0)
		return cause;
	const char *const why_not =
	    build_for_checker(compiler, request, (struct strings){&flag, 1});

	if (why_not == NULL)
		add_row(lock, string_kept("the memory order of %s", members), GAP_NOT_CALLED,
		    string_kept("the checker had to leave those members out (%s)", cause));
	return why_not;
}

static bool
run_order_checks(struct sweep *sweep, struct worker_process *worker, const struct lock_type *type,
    struct checked_lock *lock, struct error *error)
{
	struct check_request request = {type->name, .duration_ns = sweep->duration_ns};
	const char *why_not = build_what_can_be_checked(&sweep->compiler, type, &request, lock);
	enum gap gap = GAP_NO_ORDER_CHECK; /* of a check that doesn't run */

	/* The checker repeats a failure many times, and the lock may print a message each time. */
	worker->muted = true;
	if (!uninterrupted(error) ||
	    (why_not == NULL && !worker_start(worker, 1, (struct numbers){0}, error)))
		return false;
	for (request.test = 0; request.test < ORDER_CHECK_COUNT; request.test++) {
		const struct order_check *const check = &ORDER_CHECKS[request.test];

		if ((type->traits & check->trait) != check->trait)
			continue;
		struct check_result *const result = add_row(lock, check->name, gap, why_not);

		result->threads = check->threads;
		result->method = check->is_fixed ? IN_FIXED_SCHEDULES : ON_THE_MODEL;
		if (why_not != NULL)
			continue;
		if (!ask(worker, &request, patience_ns(1, 1), result, error))
			return false;
		/* The checker catches crashes and hangs, so a dead worker is no finding. */
		if (worker->pid == 0) {
			result->status = CHECK_SKIPPED;
			result->detail = string_kept("the checker itself %s", result->detail);
			result->acquisitions = 0;
		}
		if (result->status == CHECK_SKIPPED) {
			why_not = result->detail;
			continue;
		}
		why_not = result->status == CHECK_FAILED ? EARLIER_CHECK_FAILED : NULL;
		gap = result->status == CHECK_FAILED ? GAP_NONE : GAP_UNFINISHED;
		result->gap = GAP_NONE;
		if (worker->answer.gap != NULL)
			result->gap = request.test == SLOW_PATHS ? GAP_NEVER_RAN : GAP_UNFINISHED;
	}
	return true;
}

static const char *
describe_branches(const struct strings *lines)
{
	enum { MOST_NAMED = 6 };
	const struct strings named = {lines->items, MIN(lines->count, MOST_NAMED)};
	const size_t left = lines->count - named.count;

	return string_kept("only this machine's branch of each #if was compiled (%s%s). A branch "
			   "that has only a spin hint, such as pause or yield, is harmless",
	    strings_join(&named, ", "), left > 0 ? string_kept(" and %zu more", left) : "");
}

bool
check_lock(struct sweep *sweep, struct checked_lock *lock, struct error *error)
{
	const struct sources *const sources = &sweep->compiler.sources;
	struct worker_process worker = {.sweep = sweep};
	const struct lock_type *const type = compiler_lock(&sweep->compiler, lock->name, error);
	bool ok = type != NULL && run_stress_tests(sweep, &worker, type, lock, error);

	worker_free(&worker);
	ok = ok && run_order_checks(sweep, &worker, type, lock, error);
	worker_free(&worker);
	if (ok && members_of(type, false) != NULL)
		add_row(lock, "other member functions", GAP_NOT_CALLED,
		    string_kept(
			"it has members that no check can call (%s)", members_of(type, false)));
	each_item (const struct header, header, sources->headers, sources->header_count)
		if (header->architecture_tests.count > 0 && string_equal(header->name, lock->name))
			add_row(lock, "its code for another CPU architecture",
			    GAP_OTHER_ARCHITECTURE, describe_branches(&header->architecture_tests));
	each_item (const struct check_result, result, lock->results, lock->count)
		lock->has_failed |= result->status == CHECK_FAILED;
	keep(lock->results);
	return ok;
}
