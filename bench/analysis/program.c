#include "analysis/program.h"

#include <math.h>
#include <sys/param.h>

static const double NEGLIGIBLE_SHARE = 0.01;

bool
is_timed_run(const struct results *results, const struct program_run *run)
{
	return run->instrument == TIMED_RUN && !results_lock_failed(results, run->lock);
}

struct program_facts
program_facts(const struct results *results)
{
	struct program_facts facts = {0};
	double first_ns = NAN;

	for (size_t i = 0; i < results->program_run_count; i++) {
		const struct program_run *const run = &results->program_runs[i];

		if (isnan(first_ns) && run->instrument == TIMED_RUN)
			first_ns = run->real_ns;
		facts.most_threads = MAX(facts.most_threads, run->program_threads);
		facts.left_processes |= run->left_processes;
		if (run->interposed == NULL)
			continue;
		facts.was_offered_library = true;
		facts.most_processes = MAX(facts.most_processes, run->interposed->processes);
		facts.had_mutex |= run->interposed->mutexes;
		facts.had_libc_only_mutex |= run->interposed->libc_only_mutexes;
		facts.had_rwlock |= run->interposed->rwlocks;
	}
	facts.is_crowded = results->run.exec != NULL && results->run.exec->spinning.count > 0 &&
	    facts.most_threads > results->run.exec->cpus;
	facts.loading_matters = results->locks.count > 1 &&
	    strings_contain(&results->locks, SYSTEM_LOCK) &&
	    facts.most_processes * LOADING_NS > NEGLIGIBLE_SHARE * first_ns;
	return facts;
}
