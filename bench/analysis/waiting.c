#include "analysis/waiting.h"

static const double NEGLIGIBLE_WAIT_SHARE = 0.02, NEGLIGIBLE_SLEEP_SHARE = 0.1,
		    NOTABLE_QUEUE_SHARE = 0.25, NOTABLE_SLOWDOWN = 1.25;

static enum blind_spot
blind_spot(const struct summary *summary, const struct program_run *run)
{
	if (unexplained_ns(summary->results, run) >= NEGLIGIBLE_SLEEP_SHARE * run->real_ns)
		return UNEXPLAINED_SLEEP;
	if (run->watched == NULL)
		return NOT_WATCHED;
	if (run->watched->without_library.count > 0)
		return PROCESSES_WITHOUT_LIBRARY;
	if (was_partly_watched(run))
		return TOO_BRIEF_TO_WATCH;
	return summary->program.had_libc_only_mutex ? MUTEXES_LEFT_TO_LIBC : NO_BLIND_SPOT;
}

struct waiting_findings
waiting_findings(const struct summary *summary, const struct program_run *run)
{
	const struct mutexes_record *const mutexes = run->mutexes;
	struct waiting_findings found = {.blind_spot = blind_spot(summary, run),
	    .unexplained_ns = unexplained_ns(summary->results, run),
	    .slowdown = profile_slowdown(summary->results, run),
	    .is_slight = mutexes->figures.wait_ns < NEGLIGIBLE_WAIT_SHARE * run->real_ns,
	    .polls = NEGLIGIBLE_WAIT_SHARE * mutexes->figures.acquisitions <
		(double)mutexes->failed_tries,
	    .was_crowded = run->watched != NULL && run->program_threads >= 2 &&
		mutexes->listed > 0 &&
		run->watched->queued_ns > NOTABLE_QUEUE_SHARE * run->real_ns};

	found.may_be_overstated =
	    !found.is_slight && mutexes->complete && found.slowdown > NOTABLE_SLOWDOWN;
	found.is_all_clear = found.is_slight && found.blind_spot == NO_BLIND_SPOT &&
	    mutexes->open_waits == 0 && !found.polls && !found.was_crowded;
	return found;
}
