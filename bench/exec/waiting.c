/*
 * Says in words how much a profiled program waited, what caused that, and what the profile could
 * not see.
 */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "exec/findings.h"
#include "exec/run.h"

static const double LEAST_WATCHED_SHARE = 0.75, TOO_BRIEF_NS = 1e7;
/* Above these, CPU queueing and the profile's cost each get a sentence. */
static const double NOTABLE_QUEUE_SHARE = 0.25, NOTABLE_SLOWDOWN = 1.25;

/* Mentions the waiting that is in no figure: waits that never ended, and polling. */
static void
add_unmeasured(struct strings *findings, const struct mutexes_record *mutexes, bool polls)
{
	const struct site_record *const first = mutexes->longest_open_wait;

	if (first != NULL)
		strings_add(findings,
		    "%" PRIu64 " more wait%s never ended; the first, for %s at %s, began %s "
		    "before the command's end.",
		    mutexes->open_waits, plural(mutexes->open_waits), string_or(first->name, "?"),
		    site_in_brief(first), format_duration(first->figures.wait_ns).chars);
	if (polls)
		strings_add(findings,
		    "A trylock failed %s time%s, and time spent retrying isn't counted as waiting.",
		    format_large_count((double)mutexes->failed_tries).chars,
		    plural(mutexes->failed_tries));
}

/* Follows the site that passed on the most blame to the site that got it. */
static void
add_chain(struct strings *findings, const struct mutexes_record *mutexes)
{
	static const double NOTABLE_CHAIN_SHARE = 0.05;
	const struct site_record *top = NULL;
	struct text words = {0};
	double most_ns = NOTABLE_CHAIN_SHARE * mutexes->figures.wait_ns;

	each_item (const struct site_record, site, mutexes->sites, mutexes->listed_sites) {
		if (site->chain_length > 0 && site->figures.passed_wait_ns > most_ns) {
			top = site;
			most_ns = site->figures.passed_wait_ns;
		}
	}
	if (top == NULL)
		return;
	text_add(&words,
	    "%s of the waiting was in a chain of locks, and is charged to the last holder: %s held "
	    "%s",
	    format_share(most_ns / mutexes->figures.wait_ns).chars, site_in_brief(top),
	    string_or(top->name, "?"));
	each_item (const struct site_record, link, top->chain, top->chain_length)
		text_add(&words, " while it waited for %s, which %s held",
		    string_or(link->name, "?"), site_in_brief(link));
	strings_add(findings, "%s.", text_keep(&words));
}

/* Says which run each figure is from, or what it may have cost to take them all from one. */
static void
add_profile_cost(struct strings *findings, const struct program_run *run, double slowdown)
{
	const struct mutexes_record *const mutexes = run->mutexes;
	static const double NOTABLE_UNBLAMED_SHARE = 0.1;

	if (mutexes->full_run_ns > 0)
		strings_add(findings,
		    "The waits and the time are from a run that recorded only waits. The "
		    "counts, holds and shares of blame are from another, which took %s.",
		    format_duration(mutexes->full_run_ns).chars);
	else if (isnan(slowdown) && mutexes->figures.waited > 0 &&
	    full_profile_is_costly(mutexes->figures.acquisitions, run->real_ns))
		strings_add(findings,
		    "One run gave all of these figures. That slows a program which locks "
		    "this often, and can make its waits several times too long. Without "
		    "--once, the waits get a run of their own.");
	if (mutexes->unblamed_wait_ns > NOTABLE_UNBLAMED_SHARE * mutexes->figures.wait_ns)
		strings_add(findings,
		    "The two runs waited very differently, so the cause of %s of the "
		    "waiting is unknown.",
		    format_share(mutexes->unblamed_wait_ns / mutexes->figures.wait_ns).chars);
}

/* Whether polling /proc missed much of the run, as it does when threads are short-lived. */
static bool
was_partly_watched(const struct program_run *run)
{
	const double cpu_ns = run->user_ns + run->system_ns;

	return run->watched == NULL || run->real_ns < TOO_BRIEF_NS ||
	    (cpu_ns > TOO_BRIEF_NS && run->watched->cpu_ns < LEAST_WATCHED_SHARE * cpu_ns);
}

/* The first reason why the profile may have missed some waiting, or NULL. */
static const char *
blind_spot_in_words(const struct results *results, const struct program_run *run)
{
	const double asleep_ns = unexplained_ns(results, run);

	if (asleep_ns >= NEGLIGIBLE_SLEEP_SHARE * run->real_ns)
		return string_kept("Threads were off CPU for %s (%s of the run) that is "
				   "unexplained: they waited or idled where lockbench can't see, "
				   "on futexes, semaphores, I/O or timers.%s",
		    format_duration(asleep_ns).chars, format_share(asleep_ns / run->real_ns).chars,
		    unexplained_threads_in_words(run->watched));
	if (run->watched == NULL)
		return "Other kinds of waiting were not looked for.";
	if (run->watched->without_library.count > 0)
		return string_kept("The locks of %s were not seen.",
		    strings_in_prose(&run->watched->without_library));
	if (was_partly_watched(run))
		return "Much of the work was too brief to watch, so other waiting is unknown.";
	if (program_facts(results).had_libc_only_mutex)
		return "Waits for the mutexes left to libc were not timed.";
	return NULL;
}

/* Whether most of the waiting was for locks whose waits are so short that timing changes them. */
static bool
has_mostly_short_waits(const struct mutexes_record *mutexes)
{
	static const double SHORT_WAIT_NS = 1000;
	double short_ns = 0;

	each_item (const struct mutex_record, mutex, mutexes->hottest, mutexes->listed)
		if (mutex->figures.wait_ns < SHORT_WAIT_NS * mutex->figures.waited)
			short_ns += mutex->figures.wait_ns;
	/* The second test is for waiting that is spread over more locks than are listed. */
	return short_ns > mutexes->figures.wait_ns / 2 ||
	    mutexes->figures.wait_ns < SHORT_WAIT_NS * mutexes->figures.waited;
}

static const char *
total_in_words(const struct program_run *run, bool is_slight)
{
	const struct mutexes_record *const mutexes = run->mutexes;
	const double wait_ns = mutexes->figures.wait_ns;
	const bool has_other_locks = mutexes->rwlock_wait_ns > 0 ||
	    (mutexes->listed > 0 && mutexes->hottest[0].access != NULL);
	struct text words = {0};

	text_add(&words, "threads waited for %s %s in all, which is %s of the run's %s%s.",
	    has_other_locks ? "locks" : "mutexes", format_duration(wait_ns).chars,
	    format_share(wait_ns / run->real_ns).chars, format_duration(run->real_ns).chars,
	    mutexes->complete ? "" : " until it was ended");
	if (!is_slight && has_mostly_short_waits(mutexes))
		text_add(&words,
		    " Most of that was in waits of under 1us on average, and timing such short "
		    "waits changes them. The true total may be between half and twice this one.");
	if (mutexes->count > 1)
		text_add(&words, " They made %s acquisitions, at %" PRIu64 " addresses.",
		    format_large_count(mutexes->figures.acquisitions).chars, mutexes->count);
	return text_keep(&words);
}

/* Adds a paragraph for each finding: the answer, then other losses, then what limits the figures.
 */
static void
add_findings(struct strings *findings, const struct summary *summary, const struct program_run *run)
{
	const struct mutexes_record *const mutexes = run->mutexes;
	const double wait_ns = mutexes->figures.wait_ns,
		     acquisitions = mutexes->figures.acquisitions;
	const double slowdown = profile_slowdown(summary->results, run);
	const bool is_slight = wait_ns < NEGLIGIBLE_WAIT_SHARE * run->real_ns;
	/* Polling with trylock is waiting that isn't timed. */
	const bool polls = NEGLIGIBLE_WAIT_SHARE * acquisitions < (double)mutexes->failed_tries;
	/* Threads that take turns on one CPU seldom meet at a lock. */
	const bool lacked_cpus = run->watched != NULL && run->program_threads >= 2 &&
	    mutexes->listed > 0 && run->watched->queued_ns > NOTABLE_QUEUE_SHARE * run->real_ns;
	const char *const blind_spot = blind_spot_in_words(summary->results, run);
	char *const label = keep(string_copy(profile_label(summary->run, run)));

	label[0] = (char)toupper((unsigned char)label[0]);
	if (isnan(wait_ns + acquisitions) || (acquisitions == 0 && mutexes->open_waits == 0)) {
		strings_add(findings, "%s, no mutex was seen.", label);
		add_condition_waits(findings, run);
		strings_add(findings, "%s",
		    string_or(blind_spot, "Threads may have spun on locks of their own."));
		return;
	}
	strings_add(findings, "%s, %s", label, total_in_words(run, is_slight));
	if (!is_slight) {
		add_main_cause(findings, mutexes);
		add_chain(findings, mutexes);
	}
	const bool waited_elsewhere = add_condition_waits(findings, run);
	const bool shares_lock = is_slight && add_sharing(findings, run);

	if (is_slight && blind_spot == NULL && mutexes->open_waits == 0 && !polls && !lacked_cpus &&
	    !waited_elsewhere && !shares_lock)
		strings_add(findings,
		    "Another lock has little waiting to save, but it may be cheaper to take and "
		    "release. The profile doesn't time that, or a program's own spin loops.");
	add_unmeasured(findings, mutexes, polls);
	if (blind_spot != NULL)
		strings_add(findings, "%s", blind_spot);
	if (lacked_cpus)
		strings_add(findings,
		    "Threads queued for a CPU for %s of the run, as the machine was busy or too "
		    "small; with a CPU each, they may wait quite differently.",
		    format_share(run->watched->queued_ns / run->real_ns).chars);
	if (!is_slight && mutexes->complete && slowdown > NOTABLE_SLOWDOWN)
		strings_add(findings,
		    "The run that gave the waits took %.1f times as long as those without a "
		    "profile, so they may be overstated.",
		    slowdown);
	add_profile_cost(findings, run, slowdown);
	add_changed_files(findings, mutexes);
	if (mutexes->unlisted_acquisitions > 0)
		strings_add(findings, "There were too many mutexes to list them all.");
	if (mutexes->unlisted_wait_ns > 0)
		strings_add(findings,
		    "Another %s of waiting is in no row, such as timed waits that gave up.",
		    format_duration(mutexes->unlisted_wait_ns).chars);
}

void
add_waiting_sentences(struct strings *sentences, const struct summary *summary)
{
	each_program_run (run, summary->results)
		if (run->mutexes != NULL)
			add_findings(sentences, summary, run);
}
