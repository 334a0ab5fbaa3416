/* Turns the user's list of locks, or the two sides of `ab`, into a sweep's candidates. */
#include <unistd.h>

#include "base/choice.h"
#include "base/files.h"
#include "measure/worker_process.h"

static bool
add_all_locks(struct sweep *sweep, struct error *error)
{
	struct strings all = catalogue_names(ROLE_LOCK);
	bool ok = compiler_build_all_locks(&sweep->compiler, error);

	for (size_t i = 0; ok && i < all.count; i++) {
		const struct lock_type *const lock =
		    compiler_lock(&sweep->compiler, all.items[i], error);

		ok = lock != NULL;
		if (ok && !(lock->traits & LB_NO_EXCLUSION) &&
		    (!sweep->backend->is_simulated || !catalogue_model_lacks(lock->name)))
			strings_add_once(&sweep->locks, all.items[i]);
	}
	strings_free(&all);
	return ok;
}

static bool
add_locks(struct sweep *sweep, const struct strings *names, struct error *error)
{
	for (size_t i = 0; i < names->count; i++) {
		if (!string_equal(names->items[i], "all"))
			strings_add_once(&sweep->locks, names->items[i]);
		else if (!add_all_locks(sweep, error))
			return false;
	}
	return true;
}

static const struct side_record *
side_of(const struct sweep *sweep, enum side side)
{
	return side == BEFORE ? &sweep->ab.before : &sweep->ab.after;
}

static bool
program_has(const char *program, struct strings names, const char *noun, const char *name,
    struct error *error)
{
	return choose(noun, name, (const char *const *)names.items, names.count, NULL, error) ||
	    fail_within(error, "%s", program);
}

static bool
add_candidate(struct sweep *sweep, struct candidate candidate, struct error *error)
{
	*append(sweep->candidates, sweep->candidate_count) = candidate;
	if (candidate.program == NULL)
		return is_path(candidate.lock) ||
		    catalogue_header(ROLE_LOCK, variant_of(candidate.lock).base, error) != NULL;
	return program_has(candidate.program, side_of(sweep, candidate.side)->locks, "lock",
	    candidate.lock, error);
}

bool
enter_locks(
    struct sweep *sweep, const struct strings *names, struct pairs defines, struct error *error)
{
	bool ok = add_locks(sweep, names, error) &&
	    tune_locks(&sweep->compiler, &sweep->locks, defines, error);

	for (size_t i = 0; ok && i < sweep->locks.count; i++)
		ok = add_candidate(
		    sweep, (struct candidate){sweep->locks.items[i], NO_SIDE, NULL}, error);
	sweep->block_size = sweep->candidate_count;
	return ok;
}

bool
is_program(const char *side)
{
	return is_path(side) && !is_header(side);
}

/* Starts another lockbench only to learn its build, locks and workloads. */
static bool
describe_program(
    const struct sweep *sweep, struct side_record *record, const char *program, struct error *error)
{
	struct worker_process worker = {.sweep = sweep, .other_program = program, .muted = true};

	if (is_directory(program) || access(program, X_OK) != 0)
		return fail_input(error, "%s is not a program that can be run%s", program,
		    access(program, F_OK) == 0 ? "; for saved data, use 'lockbench compare'" :
						 ": there is no such file");
	const bool has_started = worker_start(&worker, 1, (struct numbers){0}, error);

	*record = worker.answer.self;
	arena_take_all(&until_exit, &worker.arena);
	worker_free(&worker);
	if (!has_started)
		return fail_input(
		    error, "%s is not a lockbench program that runs on this machine", program);
	/* Release 0.1.0 would ignore settings that it lacks, and so measure another scenario. */
	return (record->build != NULL && !string_equal(record->build->version, "0.1.0")) ||
	    fail_input(error,
		"%s is too old a lockbench to be a side of ab; use 0.2.0 or later, or save a run "
		"of each program and use 'lockbench compare'",
		program);
}

static bool
describe_side(
    struct sweep *sweep, struct side_record *record, const char *side, struct error *error)
{
	if (!is_program(side))
		strings_add_once(&sweep->locks, side);
	else if (!describe_program(sweep, record, side, error))
		return false;
	record->name = side;
	return true;
}

bool
enter_sides(
    struct sweep *sweep, char *const sides[2], const struct strings *names, struct error *error)
{
	const bool of_builds = is_program(sides[BEFORE]) || is_program(sides[AFTER]);
	bool ok = describe_side(sweep, &sweep->ab.before, sides[BEFORE], error) &&
	    describe_side(sweep, &sweep->ab.after, sides[AFTER], error) &&
	    (sweep->locks.count > 0 || add_locks(sweep, names, error)) &&
	    tune_locks(&sweep->compiler, &sweep->locks, (struct pairs){0}, error);

	sweep->kind = RUN_PAIRS;
	sweep->ab.of_builds = of_builds;
	sweep->block_size = 2;
	/* If one side is a lock and the other a program, both sides run that lock. */
	for (size_t i = 0; i < (of_builds ? sweep->locks.count : 1); i++)
		for (enum side side = BEFORE; ok && side <= AFTER; side++)
			ok = add_candidate(sweep,
			    (struct candidate){of_builds ? sweep->locks.items[i] : sides[side],
				side, is_program(sides[side]) ? sides[side] : NULL},
			    error);
	return ok;
}

bool
check_side_workloads(const struct sweep *sweep, struct error *error)
{
	for (enum side side = BEFORE; side <= AFTER; side++) {
		const char *const program = sweep->candidates[side].program;
		const struct side_record *const record = side_of(sweep, side);

		for (size_t i = 0; program != NULL && i < sweep->scenario_count; i++) {
			const struct scenario *const scenario = &sweep->scenarios[i];

			/* It would ignore them, and so measure another scenario. */
			if ((scenario_has_rate(scenario) || scenario_has_stalls(scenario)) &&
			    record->results_version < THIRD_VERSION)
				return fail_input(error,
				    "%s is too old a lockbench for --rate or --stall", program);
			if (!program_has(
				program, record->workloads, "workload", scenario->workload, error))
				return false;
		}
	}
	return true;
}
