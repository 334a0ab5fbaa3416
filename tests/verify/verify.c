/*
 * One shipped lock under the order checker of `lockbench check`, on more schedules. Prints TAP. The
 * unit is this program's path with ".so".
 *
 * With MUTANTS in the environment, weakens each of the header's orders in turn and expects a
 * failure. One that survives must have "Must stay" and the reason in the comment above it.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"
#include "check/checker.h"
#include "compile/unit.h"

enum { SCHEDULES = 10000, FIRST_SCHEDULES = 500, MUTANT_SCHEDULES = 200000 };

static const uint64_t MOST_STEPS = 3000000000;

struct source_line {
	const char *file;
	unsigned long line;
};

static const struct lock_type *lock;

void
unit_enter(const struct unit_copy *copy)
{
	lock = copy->lock;
}

static bool
is_sound(const char *check, struct test_outcome outcome)
{
	const char *const flaw = string_or(outcome.failure, outcome.gap);

	printf("%s - %s: %s%s%s\n", flaw == NULL ? "ok" : "not ok", lock->name, check,
	    flaw == NULL ? "" : ": ", string_or(flaw, ""));
	return flaw == NULL;
}

static bool
fails(uint32_t schedules)
{
	const struct test_plan plan = {lock, ORDER_CHECKS[0], schedules, .most_steps = UINT64_MAX};
	const enum fault fault = run_test_cases(&plan).result.fault;

	return fault != FAULT_NONE && fault != FAULT_UNMODELLED;
}

/* Whether the comment that ends just above the statement says "Must stay". */
static bool
is_excused(struct source_line position)
{
	FILE *const file = allocated(fopen(position.file, "r"));
	char line[256];
	bool excused = false;

	for (unsigned long number = 1; number < position.line && fgets(line, sizeof(line), file);
	     number++)
		excused = !string_ends_with(line, ";\n") && !string_ends_with(line, "{\n") &&
		    (excused || strstr(line, "Must stay") != NULL);
	fclose(file);
	return excused;
}

static bool
judge_mutant(
    struct access_site *site, struct source_line position, enum ordering dropped, const char *what)
{
	const bool excused = is_excused(position);

	site->order = site->written & ~dropped;
	const bool caught = fails(FIRST_SCHEDULES) || fails(excused ? SCHEDULES : MUTANT_SCHEDULES);

	site->order = site->written;
	printf("%s - %s:%lu without %s %s\n", caught || excused ? "ok" : "not ok",
	    path_last_part(position.file), position.line, what,
	    caught      ? "is caught" :
		excused ? "survives, and the source says why it stays" :
			  "survives");
	return caught || excused;
}

static bool
judge_mutants(const char *header)
{
	size_t count;
	struct access_site *const sites = sites_all(&count);
	bool ok = true;

	for (struct access_site *site = sites; site < sites + count; site++) {
		if (site->written == ORDER_RELAXED)
			continue;
		const char *const line = position_line(site->at.code),
				  *const colon = strrchr(line, ':');

		if (colon == NULL) {
			puts("not ok - addr2line names no line");
			return false;
		}
		const struct source_line position = {
		    string_kept("%.*s", (int)(colon - line), line), strtoul(colon + 1, NULL, 10)};

		/* A header that it includes has its own turn. */
		if (!string_equal(path_last_part(position.file), header))
			continue;
		if (site->written == ORDER_SEQ_CST) {
			ok &= judge_mutant(site, position, ORDER_SEQ_CST, "any order");
			continue;
		}
		if (site->written & ORDER_ACQUIRE)
			ok &= judge_mutant(site, position, ORDER_ACQUIRE, "acquire");
		if (site->written & ORDER_RELEASE)
			ok &= judge_mutant(site, position, ORDER_RELEASE, "release");
	}
	return ok;
}

int
main(int argc, char **argv)
{
	bool ok = true;

	if (argc != 1 || dlopen(string_kept("%s.so", argv[0]), RTLD_NOW) == NULL) {
		printf("not ok - no unit: %s\n", string_or(dlerror(), ""));
		return 1;
	}
	for (size_t i = 0; i < SLOW_PATHS; i++)
		if ((lock->traits & ORDER_CHECKS[i].trait) == ORDER_CHECKS[i].trait)
			ok &= is_sound(ORDER_CHECKS[i].name,
			    order_check_run(lock, &ORDER_CHECKS[i], SCHEDULES, MOST_STEPS));
	/* A mutant's failure means nothing unless the lock itself passes. */
	if (ok && getenv("MUTANTS") != NULL)
		ok = judge_mutants(string_kept("%s.h", path_last_part(argv[0])));
	else if (ok)
		ok = is_sound("slow paths",
		    order_check_run(lock, &ORDER_CHECKS[SLOW_PATHS], SCHEDULES, MOST_STEPS));
	return ok ? 0 : 1;
}
