/*
 * Finds what a program's runs show about the program as a whole, and writes the warnings and
 * caveats that follow from it.
 */
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "analysis/statistics.h"
#include "exec/findings.h"

/* What loading the library costs a process. `make bench-exec` checks it. */
static const double LOADING_NS = 2e5, NEGLIGIBLE_LOADING_SHARE = 0.01;
/*
 * How closely a program that runs for a fixed time keeps to it. Spinning threads take much longer
 * to stop when they outnumber the CPUs.
 */
static const double TIMER_SHARE = 0.01, TIMER_SLACK_NS = 2e6, OVERRUN_SHARE = 0.05,
		    CROWDED_OVERRUN_SHARE = 0.5;
static const double SHORTEST_FIXED_TIME_NS = 5e7;

/*
 * Detects a program that runs for a fixed time: 2 in 3 of the first lock's runs are close to their
 * median, and so are 3 in 4 of the other locks' runs. Returns that time, or 0.
 */
static double
fixed_time_ns(const struct results *results, double overrun_share)
{
	double *times = NULL;
	size_t count = 0, on_time = 0, others = 0, others_near = 0;

	each_program_run (run, results)
		if (run->failure == NULL && string_equal(run->lock, results->locks.items[0]))
			*append(times, count) = run->real_ns;
	const double median_ns = count > 1 ? describe(times, count).median : 0;

	for (size_t i = 0; i < count; i++)
		on_time +=
		    fabs(times[i] - median_ns) < fmax(TIMER_SHARE * median_ns, TIMER_SLACK_NS);
	free(times);
	each_program_run (run, results) {
		if (!is_timed_run(results, run) || string_equal(run->lock, results->locks.items[0]))
			continue;
		others++;
		others_near += run->real_ns > (1 - 2 * TIMER_SHARE) * median_ns - TIMER_SLACK_NS &&
		    run->real_ns < (1 + overrun_share) * median_ns;
	}
	return median_ns >= SHORTEST_FIXED_TIME_NS && others > 0 && 3 * on_time >= 2 * count &&
		4 * others_near >= 3 * others ?
	    median_ns :
	    0;
}

struct program_facts
program_facts(const struct results *results)
{
	struct program_facts facts = {0};

	each_program_run (run, results) {
		facts.most_threads = MAX(facts.most_threads, run->program_threads);
		facts.left_processes |= run->left_processes;
		if (run->watched != NULL && facts.without_library.count == 0)
			facts.without_library = run->watched->without_library;
		if (run->interposed == NULL)
			continue;
		facts.was_offered_library = true;
		facts.most_processes = MAX(facts.most_processes, run->interposed->processes);
		facts.had_mutex |= run->interposed->mutexes;
		facts.had_other_locks |= run->interposed->rwlocks ||
		    (run->mutexes != NULL && run->mutexes->listed > 0) ||
		    (run->conditions != NULL && run->conditions->listed_sites > 0);
		facts.had_libc_only_mutex |= run->interposed->libc_only_mutexes;
		facts.had_rwlock |=
		    run->interposed->rwlocks && !string_equal(run->lock, SYSTEM_LOCK);
	}
	return facts;
}

const struct program_run *
first_profile(const struct results *results)
{
	each_program_run (run, results)
		if (run->mutexes != NULL)
			return run;
	return NULL;
}

double
unexplained_ns(const struct results *results, const struct program_run *run)
{
	const bool spins = strings_contain(&results->run.exec->spinning, run->lock);
	const double explained_ns =
	    spins ? run->mutexes->rwlock_wait_ns : run->mutexes->figures.wait_ns;

	if (run->watched == NULL)
		return NAN;
	/* Release 0.2.0 saved only the time asleep. */
	return isnan(run->watched->unexplained_ns) ?
	    MAX(run->watched->asleep_ns - explained_ns, 0) :
	    run->watched->unexplained_ns;
}

double
profile_slowdown(const struct results *results, const struct program_run *profiled)
{
	struct moments times = {0};

	each_program_run (run, results)
		if (run->instrument != PROFILED_RUN && run->failure == NULL &&
		    string_equal(run->lock, profiled->lock))
			moments_add(&times, run->real_ns);
	return profiled->real_ns / moments_mean(&times);
}

const char *
crowding_in_words(uint32_t threads, uint32_t cpus, const struct strings *spinning)
{
	return string_kept(
	    "the program has at least %" PRIu32 " threads on %" PRIu32
	    " CPU%s, and %s only spin%s, which can be very slow with more threads than CPUs",
	    threads, cpus, plural(cpus), strings_in_prose(spinning),
	    spinning->count == 1 ? "s" : "");
}

const char *
exec_left_to_libc(const struct results *results)
{
	const struct program_facts program = program_facts(results);

	if (!program.had_libc_only_mutex)
		return program.had_rwlock ? "rwlocks were left to libc" : NULL;
	return program.had_rwlock ?
	    "rwlocks, and process-shared, robust or priority mutexes, were left to libc" :
	    "process-shared, robust or priority mutexes were left to libc";
}

/* Whether the program has more threads than CPUs, while some locks only spin. */
static bool
is_crowded(const struct program_record *exec, const struct program_facts *program)
{
	return exec->spinning.count > 0 && program->most_threads > exec->cpus;
}

static void
add_program_caveats(
    struct strings *caveats, const struct summary *summary, const struct program_facts *program)
{
	const struct program_record *const exec = summary->run->exec;
	const struct program_run *const first = summary->results->program_runs;
	const struct strings *const locks = &summary->results->locks;
	const char *const left_to_libc = exec_left_to_libc(summary->results);
	double timed_ns = NAN;

	if (exec->load != NULL)
		strings_add(caveats,
		    "Real time is how long --load took. User and system time are the CPU time that "
		    "the server used meanwhile.");
	if (run_compares_commands(summary->run)) {
		strings_add(caveats,
		    "Each side's first run only warms the caches, and is left out. Times include "
		    "starting a shell.");
		return;
	}
	if (summary->results->program_run_count > 0 && first->instrument == COLD_RUN)
		strings_add(caveats,
		    "The first run, under %s, took %s. It only warms the caches, and is left out.",
		    first->lock, format_duration(first->real_ns).chars);
	if (is_crowded(exec, program))
		strings_add(caveats, "Note that %s.",
		    crowding_in_words(program->most_threads, exec->cpus, &exec->spinning));
	if (left_to_libc != NULL)
		strings_add(caveats, "The program's %s.", left_to_libc);
	each_program_run (run, summary->results)
		if (isnan(timed_ns) && run->instrument == TIMED_RUN)
			timed_ns = run->real_ns;
	if (locks->count > 1 && strings_contain(locks, SYSTEM_LOCK) &&
	    program->most_processes * LOADING_NS > NEGLIGIBLE_LOADING_SHARE * timed_ns)
		strings_add(caveats,
		    "Loading the library costs each process about %s, which system doesn't pay. "
		    "That matters here, with %" PRIu32
		    " process%s in a run. For a fair baseline, put pthread-mutex first in --locks.",
		    format_duration(LOADING_NS).chars, program->most_processes,
		    program->most_processes > 1 ? "es" : "");
}

static void
add_program_warnings(
    struct strings *warnings, const struct summary *summary, const struct program_facts *program)
{
	const bool has_sides = run_compares_commands(summary->run);
	const double fixed_ns = fixed_time_ns(summary->results,
	    is_crowded(summary->run->exec, program) ? CROWDED_OVERRUN_SHARE : OVERRUN_SHARE);
	const bool was_hindered = add_hook_warnings(warnings, summary->results);

	if (program->was_offered_library && program->most_processes == 0)
		strings_add(warnings,
		    "nothing was interposed: the program is static or setuid, or refused the "
		    "library");
	else if (program->without_library.count > 0)
		strings_add(warnings,
		    "%s ran without the library, as a static or setuid program does, or one with a "
		    "cleared environment or another user; locks there were neither %s",
		    strings_in_prose(&program->without_library),
		    has_sides ? "seen nor counted" : "replaced nor seen");
	const bool lacked_mutex =
	    program->most_processes > 0 && !program->had_mutex && !has_sides && !was_hindered;
	const struct strings *const locks = &summary->results->locks;

	if (lacked_mutex && program->had_other_locks &&
	    locks->count > (strings_contain(locks, SYSTEM_LOCK) ? 1U : 0U))
		strings_add(warnings,
		    "no mutex was replaced, so the choice of --locks can't have mattered; the "
		    "program uses only kinds of lock that are left to libc");
	if (lacked_mutex && !program->had_other_locks)
		strings_add(warnings, "no mutex was interposed, so no lock can have mattered%s",
		    program->without_library.count > 0 ?
			"" :
			"; the program has none, or the command starts one that is static or "
			"setuid, or clears LD_PRELOAD");
	if (program->left_processes)
		strings_add(warnings,
		    "the command left processes running, which were ended and are in no figure; "
		    "have it wait for them, or time a server with --load");
	if (fixed_ns > 0 && summary->run->exec->metric == NULL)
		strings_add(warnings,
		    "every run took about %s, whatever the %s; if the program runs for a fixed "
		    "time, comparing times says nothing, so use --metric to compare a figure that "
		    "it prints",
		    format_duration(fixed_ns).chars, has_sides ? "side" : "lock");
	if (isolation_in_words(&summary->run->machine) != NULL)
		strings_add(warnings, "%s", isolation_in_words(&summary->run->machine));
	if (summary->anomalies.throttled)
		strings_add(warnings,
		    "a cgroup quota of %.3g CPUs throttles a program that would use more, which "
		    "lengthens holds and waits; lift the quota, or allow fewer CPUs with taskset",
		    summary->run->machine.cpu_quota);
}

void
exec_annotate_summary(struct summary *summary)
{
	if (summary->run->kind != RUN_PROGRAM)
		return;
	const struct program_facts program = program_facts(summary->results);

	add_program_caveats(&summary->tool_caveats, summary, &program);
	add_program_warnings(&summary->tool_warnings, summary, &program);
}
