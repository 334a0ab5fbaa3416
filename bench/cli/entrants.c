#include "cli/entrants.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/choice.h"
#include "base/files.h"
#include "cli/lists.h"
#include "cli/say.h"
#include "driver/link.h"
#include "units/catalogue.h"

static void
add_lock(struct sweep *sweep, const char *name)
{
	if (!strings_contain(&sweep->locks, name))
		strings_add(&sweep->locks, "%s", name);
}

static bool
add_if_fit(struct sweep *sweep, const char *name, struct error *error)
{
	const struct lock_type *const lock = workshop_lock(&sweep->workshop, name, error);

	if (lock == NULL)
		return false;
	if (!(lock->traits & LB_NO_EXCLUSION) &&
	    (sweep->model == NULL || (!(lock->traits & LB_SLEEPS) && !catalogue_is_adapter(name))))
		add_lock(sweep, name);
	return true;
}

/* "all" stands for this build's locks. */
static bool
list_locks(struct sweep *sweep, const char *list, struct error *error)
{
	struct strings names = {0}, all = catalogue_names(ROLE_LOCK);
	bool ok = parse_name_list(list, &names, error) || fail_in_option(error, OPTION_LOCKS);

	for (size_t i = 0; ok && i < names.count; i++) {
		const bool wants_all = string_equal(names.items[i], "all");

		if (!wants_all)
			add_lock(sweep, names.items[i]);
		else
			ok = workshop_build_all_locks(&sweep->workshop, error);
		for (size_t j = 0; ok && wants_all && j < all.count; j++)
			ok = add_if_fit(sweep, all.items[j], error);
	}
	strings_free(&names);
	strings_free(&all);
	return ok;
}

/* `side` is what a program said of itself. */
static bool
program_has(
    const json_t *side, const char *key, const char *noun, const char *name, struct error *error)
{
	const json_t *const list = json_object_get(side, key);
	const char **const names = new_array(const char *, json_array_size(list));
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(list); i++)
		if ((names[count] = json_string_value(json_array_get(list, i))) != NULL)
			count++;
	const bool has = choose(noun, name, names, count, NULL, error);

	free(names);
	return has || fail_within(error, "%s", json_text_or(side, "name", ""));
}

static bool
enter(struct sweep *sweep, struct entrant entrant, struct error *error)
{
	*append(sweep->entrants, sweep->entrant_count) = entrant;
	if (entrant.program == NULL)
		return is_path(entrant.lock) ||
		    catalogue_header(ROLE_LOCK, entrant.lock, error) != NULL;
	return program_has(json_object_get(sweep->ab, SIDE_NAMES[entrant.side]), "locks", "lock",
	    entrant.lock, error);
}

bool
enter_locks(struct sweep *sweep, const char *list, struct error *error)
{
	bool ok = list_locks(sweep, list, error);

	for (size_t i = 0; ok && i < sweep->locks.count; i++)
		ok = enter(sweep, (struct entrant){sweep->locks.items[i], NO_SIDE, NULL}, error);
	sweep->block_size = sweep->entrant_count;
	return ok;
}

static json_t *
interview(const char *program, struct error *error)
{
	if (is_directory(program) || access(program, X_OK) != 0) {
		error_set(error, ERROR_INPUT, "%s is not a program that can be run%s", program,
		    access(program, F_OK) == 0 ? "; for saved data, use 'lockbench compare'" :
						 ": there is no such file");
		return NULL;
	}
	json_t *const greeting = link_interview(program, error);
	if (greeting == NULL)
		error_set(error, ERROR_INPUT,
		    "%s is not a lockbench program that runs on this machine", program);
	json_object_del(greeting, "protocol");
	json_object_del(greeting, "pinned");
	return greeting;
}

bool
enter_sides(struct sweep *sweep, const struct arguments *arguments, struct error *error)
{
	char *const *const words = arguments->operands.items;
	const char *programs[2];
	bool ok = true;

	sweep->ab = json_object();
	sweep->block_size = 2;
	for (enum side side = BEFORE; side <= AFTER; side++) {
		programs[side] = is_path(words[side]) && !string_ends_with(words[side], ".h") ?
		    words[side] :
		    NULL;
		json_t *const record =
		    programs[side] != NULL ? interview(words[side], error) : json_object();

		if (record == NULL)
			return false;
		json_put_text(record, "name", words[side]);
		json_object_set_new(sweep->ab, SIDE_NAMES[side], record);
		if (programs[side] == NULL)
			add_lock(sweep, words[side]);
	}
	const bool of_builds = sweep->of_builds =
	    programs[BEFORE] != NULL || programs[AFTER] != NULL;

	json_object_set_new(sweep->ab, "of_builds", json_boolean(of_builds));
	if (sweep->locks.count == 0)
		ok = list_locks(sweep, option_value(arguments, OPTION_LOCKS), error);
	else if (option_given(arguments, OPTION_LOCKS))
		return fail_input(
		    error, "--locks is for comparing two programs; here a side names the lock");
	/* A lock against a program is that lock in both. */
	for (size_t i = 0; i < (of_builds ? sweep->locks.count : 1); i++)
		for (enum side side = BEFORE; ok && side <= AFTER; side++)
			ok = enter(sweep,
			    (struct entrant){of_builds ? sweep->locks.items[i] : words[side], side,
				programs[side]},
			    error);
	return ok;
}

bool
check_side_workloads(const struct sweep *sweep, struct error *error)
{
	for (enum side side = BEFORE; side <= AFTER; side++)
		for (size_t i = 0;
		     sweep->entrants[side].program != NULL && i < sweep->scenario_count; i++)
			if (!program_has(json_object_get(sweep->ab, SIDE_NAMES[side]), "workloads",
				"workload", sweep->scenarios[i].workload, error))
				return false;
	return true;
}

bool
compile_own_locks(struct sweep *sweep, struct error *error)
{
	if (!sweep_build_units(sweep, error))
		return false;
	for (size_t i = 0; i < sweep->workshop.sources.notes.count; i++)
		say("%s", sweep->workshop.sources.notes.items[i]);
	return true;
}
