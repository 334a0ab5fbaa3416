/* Warns when a failure or a slowdown may come from the hooks, and not the program or one lock. */
#include <signal.h>

#include "base/interrupt.h"
#include "exec/findings.h"
#include "exec/preload/report.h"

static bool
was_denied_system_call(const struct program_run *run)
{
	return run->exit_status == SIGNAL_STATUS_BASE + SIGSYS;
}

bool
were_hooks_hindered(const struct program_run *run)
{
	return run->interposed != NULL &&
	    (was_denied_system_call(run) ||
		(run->failure != NULL && run->interposed->memory_limit) ||
		run->interposed->no_room_for_profile);
}

static const char *
hindrance_in_words(const struct program_run *run)
{
	const size_t profile_mib = sizeof(struct profile_report) >> 20;

	if (run->interposed->no_room_for_profile)
		return string_kept("a limit, such as that of ulimit -v, left no room for the %zu "
				   "MiB of address space that the profile's hooks map, so some or "
				   "all of the program ran without a profile; raise the limit",
		    profile_mib);
	if (was_denied_system_call(run))
		return "the program was killed by SIGSYS, as when its seccomp filter forbids a "
		       "system call. If it runs without lockbench, the hooks made that call; turn "
		       "the filter off while you measure";
	return string_kept("the program failed under a memory limit, from ulimit or setrlimit. The "
			   "hooks' memory counts against it, and a profile maps %zu MiB of address "
			   "space; if the program runs without lockbench, raise the limit",
	    profile_mib);
}

/* NULL unless the program itself failed under every lock that replaced its mutexes. */
static const char *
replacing_in_words(const struct results *results)
{
	static const char READS_FIELDS[] = "a program that reads glibc's own fields in a mutex, "
					   "such as __owner, can't run with its mutexes replaced";
	const bool has_system = strings_contain(&results->locks, SYSTEM_LOCK);
	struct strings failed = {0};
	bool aborted = false;

	each_program_run (run, results) {
		if (run->exit_status == 0 || run->failure == NULL ||
		    run->instrument == PROFILED_RUN || were_hooks_hindered(run) ||
		    run->interposed == NULL || !run->interposed->mutexes)
			continue;
		strings_add_once(&failed, run->lock);
		aborted |= run->exit_status == SIGNAL_STATUS_BASE + SIGABRT;
	}
	const bool all_failed = failed.count > 0 &&
	    failed.count == results->locks.count - has_system &&
	    !results_lock_failed(results, SYSTEM_LOCK);
	const bool clears_locks = failed.count > 1 || strings_contain(&failed, "pthread-mutex");

	strings_free(&failed);
	if (!all_failed || (!has_system && !aborted))
		return NULL;
	if (!has_system)
		return string_kept(
		    "if the program aborts only under lockbench, note that %s", READS_FIELDS);
	if (clears_locks)
		return string_kept("only system passed, so the likely cause is the hooks, and not "
				   "any one lock: %s. It can still be profiled under system",
		    READS_FIELDS);
	return string_kept("only system passed, so the cause may be the hooks, and not the lock: "
			   "%s. If --locks system,pthread-mutex passes, suspect the lock",
	    READS_FIELDS);
}

bool
add_hook_warnings(struct strings *warnings, const struct results *results)
{
	const char *const replacing = replacing_in_words(results);
	struct strings with_small_locks = {0};
	bool was_hindered = false;

	each_program_run (run, results) {
		was_hindered |= were_hooks_hindered(run);
		if (run->failure != NULL && were_hooks_hindered(run))
			strings_add_once(warnings, hindrance_in_words(run));
		if (run->interposed != NULL && run->interposed->small_locks)
			strings_add_once(&with_small_locks, run->lock);
	}
	if (replacing != NULL)
		strings_add(warnings, "%s", replacing);
	if (with_small_locks.count > 0)
		strings_add(warnings,
		    "%s reached the limit of %d MiB for locks with a slot for every thread. "
		    "Further mutexes got a slower form of the lock, which starts with fewer slots "
		    "and grows with contention. A lower --max-threads makes room for more",
		    strings_in_prose(&with_small_locks), FULL_LOCKS_MIB);
	strings_free(&with_small_locks);
	return was_hindered;
}
