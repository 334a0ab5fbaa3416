#include "cli/exec_options.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/command.h"
#include "cli/lists.h"
#include "cli/repetition.h"
#include "cli/say.h"
#include "machine/system.h"

static const uint64_t LONGEST_TIMEOUT_NS = 30 * 86400 * NS_PER_S;
enum { LEAST_USUAL_MAX_THREADS = 32, HIGHEST_MAX_THREADS = 1 << 20 };

static bool
check_fit(const struct lock_type *type, struct error *error)
{
	if (type->traits & LB_NO_EXCLUSION)
		return fail_input(error, "%s can't back a mutex: it excludes nobody", type->name);
	return type->try_acquire != NULL ||
	    fail_input(error,
		"%s can't back a mutex: it has no try_acquire, which pthread_mutex_trylock needs",
		type->name);
}

static bool
add_lock(struct study *study, const char *name, struct error *error)
{
	const bool is_system = string_equal(name, SYSTEM_LOCK);
	const struct lock_type *type = NULL;

	if (strings_contain(&study->locks, name))
		return true;
	if (!is_system &&
	    ((type = workshop_lock(&study->workshop, name, error)) == NULL ||
		!check_fit(type, error)))
		return false;
	char *const library = workshop_library(&study->workshop, name, error);

	if (library == NULL)
		return false;
	strings_add(&study->locks, "%s", name);
	strings_take(&study->libraries, library);
	if (type != NULL && !(type->traits & LB_SLEEPS))
		strings_add(&study->spinning, "%s", name);
	return true;
}

static bool
add_all_that_fit(struct study *study, struct error *error)
{
	struct strings names = catalogue_names(ROLE_LOCK);
	bool ok = workshop_build_all_locks(&study->workshop, error) &&
	    add_lock(study, SYSTEM_LOCK, error);

	for (size_t i = 0; ok && i < names.count; i++) {
		const struct lock_type *const type =
		    workshop_lock(&study->workshop, names.items[i], error);

		ok =
		    type != NULL && (!check_fit(type, error) || add_lock(study, type->name, error));
	}
	strings_free(&names);
	return ok;
}

static bool
parse_locks(struct study *study, const struct arguments *arguments, struct error *error)
{
	const char *const list = study->profile && !option_given(arguments, OPTION_LOCKS) ?
	    SYSTEM_LOCK :
	    option_value(arguments, OPTION_LOCKS);
	struct strings names = {0};
	bool ok = parse_name_list(list, &names, error) || fail_in_option(error, OPTION_LOCKS);

	for (size_t i = 0; ok && i < names.count; i++)
		ok = string_equal(names.items[i], "all") ? add_all_that_fit(study, error) :
							   add_lock(study, names.items[i], error);
	for (size_t i = 0; ok && i < study->workshop.sources.notes.count; i++)
		say("%s", study->workshop.sources.notes.items[i]);
	strings_free(&names);
	return ok;
}

static bool
parse_limits(struct study *study, const struct arguments *arguments, struct error *error)
{
	uint64_t max_threads = MAX(2 * study->cpu_count, LEAST_USUAL_MAX_THREADS);

	if (option_given(arguments, OPTION_MAX_THREADS) &&
	    !parse_count(option_value(arguments, OPTION_MAX_THREADS), 1, HIGHEST_MAX_THREADS,
		&max_threads, error))
		return fail_in_option(error, OPTION_MAX_THREADS);
	study->max_threads = (uint32_t)max_threads;
	if (!option_given(arguments, OPTION_TIMEOUT))
		return true;
	if (!parse_time(option_value(arguments, OPTION_TIMEOUT), LONGEST_TIMEOUT_NS,
		&study->timeout_ns, error))
		return fail_in_option(error, OPTION_TIMEOUT);
	return study->timeout_ns > 0 || fail_input(error, "--timeout must be more than 0");
}

static bool
check_once(const struct study *study, const struct arguments *arguments, struct error *error)
{
	static const enum option needless[] = {
	    OPTION_ROUNDS, OPTION_PLOT, OPTION_THRESHOLD, OPTION_FAIL_IF_SLOWER};

	for (size_t i = 0; i < COUNT_OF(needless); i++)
		if (option_given(arguments, needless[i]))
			return fail_input(error, "--once compares nothing, so it takes no %s",
			    option_name(needless[i]));
	return study->locks.count == 1 ||
	    fail_input(error, "--once runs under one lock; name it with --locks");
}

bool
study_parse(
    struct study *study, const struct arguments *arguments, enum format format, struct error *error)
{
	const bool once = option_given(arguments, OPTION_ONCE);

	if (!CAN_PRELOAD)
		return fail_environment(error,
		    "exec isn't supported here: it needs Linux with glibc 2.34 or later, on amd64 "
		    "or arm64");
	strings_add_all(&study->command, &arguments->operands);
	strings_take(&study->command, NULL);
	study->prepare = option_value(arguments, OPTION_PREPARE);
	study->profile = option_given(arguments, OPTION_PROFILE);
	study->cpu_count = system_allowed_cpu_count();
	if (once)
		study->streams = STREAMS_PASSED;
	else if (option_given(arguments, OPTION_SHOW_OUTPUT))
		study->streams =
		    format_is_for_people(format) ? STREAMS_SHOWN : STREAMS_SHOWN_ON_STDERR;
	if (!parse_rounds_and_seed(arguments, &study->rounds, &study->seed, error) ||
	    !parse_limits(study, arguments, error) || !parse_locks(study, arguments, error))
		return false;
	if (study->locks.count == 1 && (once || study->profile) &&
	    !option_given(arguments, OPTION_ROUNDS))
		study->rounds = 1;
	/* The preparation may be what builds it. */
	return (!once || check_once(study, arguments, error)) &&
	    (study->prepare != NULL || command_exists(study->command.items[0], error));
}
