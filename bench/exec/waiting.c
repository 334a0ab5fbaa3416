/*
 * Says in words how much a profiled program waited, what caused that, and what the profile could
 * not see. Each profile's findings come first. The caveats follow them, and each is said once.
 */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "base/files.h"
#include "exec/findings.h"
#include "exec/profile.h"

/* Sleep that isn't for a lock is ignored below this share of the run's time. */
static const double NEGLIGIBLE_SLEEP_SHARE = 0.1;
/* A call site or a group of threads is named only if it has this share of a total. */
static const double NOTABLE_SHARE = 0.05;

struct profile_notes {
	const struct program_run *run;
	struct strings *findings;
	struct strings caveats;
	bool needs_thread_names; /* no earlier profile of the same command has given them */
};

static const char *
time_and_share(double ns, const struct program_run *run)
{
	return string_kept(
	    "%s (%s of the run)", format_duration(ns).chars, format_share(ns / run->real_ns).chars);
}

static const char *
total_in_words(const struct program_run *run)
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
	if (mutexes->count > 1)
		text_add(&words, " They took %" PRIu64 " locks, %s times in all.", mutexes->count,
		    format_large_count(mutexes->figures.acquisitions).chars);
	return text_keep(&words);
}

/* Says which call site caused the most waiting, and how much of the waiting was hand-over time. */
static void
add_main_cause(struct strings *findings, const struct mutexes_record *mutexes, bool spins)
{
	static const double NOTABLE_HANDOVER_SHARE = 0.1;
	const struct waiting *const all = &mutexes->figures;
	const struct site_record *top = mutexes->sites;

	if (mutexes->listed_sites == 0 || !(all->caused_wait_ns > 0))
		return;
	/* The first site is often a victim, since the order counts a site's own waiting too. */
	each_item (const struct site_record, site, mutexes->sites, mutexes->listed_sites)
		if (site->figures.caused_wait_ns > top->figures.caused_wait_ns)
			top = site;
	const double share = top->figures.caused_wait_ns / all->wait_ns;
	/* The cause of a wait that has no row is unknown. */
	const double unknown_ns =
	    fmax(mutexes->unlisted_wait_ns, 0) + fmax(mutexes->unblamed_wait_ns, 0);
	const double handover_share = 1 - (all->caused_wait_ns + unknown_ns) / all->wait_ns;

	if (share >= NOTABLE_SHARE)
		strings_add(findings,
		    "Holds at %s caused %s of the waiting, the most of any call site.",
		    site_in_brief(top), format_share(share).chars);
	else
		strings_add(findings, "No call site caused as much as %.0f%% of the waiting.",
		    100 * NOTABLE_SHARE);
	if (handover_share > NOTABLE_HANDOVER_SHARE)
		strings_add(findings,
		    "%s of the waiting was hand-over time, when nobody held the lock.",
		    format_share(handover_share).chars);
	/* Waiters that spin can lengthen a hold, by keeping the holder from a CPU. */
	else if (all->caused_wait_ns >= (1 - NOTABLE_HANDOVER_SHARE) * all->wait_ns && !spins &&
	    top->access == NULL)
		strings_add(findings,
		    "Nearly all of the waiting was during holds, so another mutex won't help much. "
		    "Shorten the holds.");
	if (top->function != NULL && top->file == NULL && top->module != NULL)
		strings_add_once(findings,
		    string_kept("To see source lines and inlined functions, build %s with -g.",
			path_last_part(top->module)));
}

/* Follows the site that passed on the most blame to the site that got it. */
static void
add_chain(struct strings *findings, const struct mutexes_record *mutexes)
{
	const struct site_record *top = NULL;
	struct text words = {0};
	double most_ns = NOTABLE_SHARE * mutexes->figures.wait_ns;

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

/* Such as "610ms (95% of the run) at enter (gate.c:9)". */
static const char *
condition_waits_in_words(const struct program_run *run, enum condition_use use, double wait_ns)
{
	const struct conditions_record *const all = run->conditions;

	each_item (const struct site_record, site, all->sites, all->listed_sites)
		if (site->use == use)
			return string_kept("%s%s at %s", time_and_share(wait_ns, run),
			    site->figures.wait_ns < wait_ns ? ", the largest part" : "",
			    site_in_brief(site));
	return time_and_share(wait_ns, run);
}

/* Returns whether waits on condition variables may have held the program up. */
static bool
add_condition_waits(struct profile_notes *notes)
{
	const struct program_run *const run = notes->run;
	const struct conditions_record *const all = run->conditions;

	if (all == NULL)
		return false;
	const bool has_gate = all->gate_wait_ns >= NEGLIGIBLE_WAIT_SHARE * run->real_ns;
	const bool has_unknown = all->unknown_wait_ns >= NEGLIGIBLE_SLEEP_SHARE * run->real_ns;

	if (has_gate) {
		strings_add(notes->findings, "Threads waited at a gate for %s.",
		    condition_waits_in_words(run, CONDITION_GATE, all->gate_wait_ns));
		strings_add(&notes->caveats,
		    "A gate is a condition variable at which threads take turns, as at a "
		    "semaphore. Another mutex would not end that waiting.");
	}
	if (has_unknown) {
		strings_add(notes->findings, "Threads waited on %scondition variables for %s.",
		    has_gate ? "other " : "",
		    condition_waits_in_words(run, CONDITION_UNKNOWN, all->unknown_wait_ns));
		strings_add(&notes->caveats,
		    "When threads wait on a condition variable, the profile can't tell whether "
		    "they had no work, or were held up by the thread that woke them.");
	}
	if (all->idle_wait_ns >= NEGLIGIBLE_SLEEP_SHARE * run->real_ns)
		strings_add(&notes->caveats,
		    "Threads marked \"idle\" were hardly ever woken. They had no work, unless the "
		    "program hung.");
	return has_gate || has_unknown || !run->mutexes->complete;
}

/* If threads share a lock at a high rate, this says so, and returns true. */
static bool
add_sharing(struct profile_notes *notes)
{
	/* About what it takes to move a cache line from one CPU to another, and later back. */
	static const double SHARING_COST_NS = 200;
	const struct program_run *const run = notes->run;
	const struct sharing_record *const lock = run->most_shared;

	if (lock == NULL ||
	    !(lock->by_other_threads * SHARING_COST_NS >= NEGLIGIBLE_WAIT_SHARE * run->real_ns) ||
	    !(lock->acquisitions >= lock->by_other_threads && lock->reads <= lock->acquisitions))
		return false;
	const char *const kind = string_or(lock->kind, "mutex");
	const bool is_rwlock = string_equal(kind, "rwlock");
	/* A few writes can undo the gain, so they are not rounded away until they are very rare. */
	const double reads_pct = floor(100 * lock->reads / lock->acquisitions + 0.1);

	strings_add(notes->findings,
	    "Threads share the %s %s at a high rate, %s acquisitions a second. To see what a lock "
	    "with a flag for each reader would gain%s, try 'lockbench run --locks "
	    "pthread-%s,rw-big-reader --reads %s --think %.0fns'.",
	    kind, string_or(lock->name, "?"),
	    format_si(lock->acquisitions / run->real_ns * NS_PER_S).chars,
	    is_rwlock ? "" : " if they only read", string_equal(kind, "spinlock") ? "spin" : kind,
	    is_rwlock ? string_kept("%.0f", reads_pct) : "0,100",
	    (run->user_ns + run->system_ns) / lock->acquisitions);
	strings_add(&notes->caveats,
	    "Moving a shared lock's cache line between CPUs costs time even when nobody waits.");
	return true;
}

/* Mentions waits that never ended, and polling with trylock. Returns whether there was either. */
static bool
add_untimed_waits(struct strings *findings, const struct mutexes_record *mutexes)
{
	const struct site_record *const first = mutexes->longest_open_wait;
	const bool polls =
	    (double)mutexes->failed_tries > NEGLIGIBLE_WAIT_SHARE * mutexes->figures.acquisitions;

	if (first != NULL)
		strings_add(findings,
		    "%" PRIu64 " more wait%s never ended; the first, for %s at %s, began %s before "
		    "the command's end.",
		    mutexes->open_waits, plural(mutexes->open_waits), string_or(first->name, "?"),
		    site_in_brief(first), format_duration(first->figures.wait_ns).chars);
	if (polls)
		strings_add(findings,
		    "A trylock failed %s time%s, and time spent retrying isn't counted as waiting.",
		    format_large_count((double)mutexes->failed_tries).chars,
		    plural(mutexes->failed_tries));
	return mutexes->open_waits > 0 || polls;
}

static void
add_unexplained(struct profile_notes *notes, double asleep_ns)
{
	enum { MOST_GROUPS = 3 };
	const struct monitor_record *const watched = notes->run->watched;
	const size_t count =
	    notes->needs_thread_names ? MIN(watched->listed_groups, MOST_GROUPS) : 0;
	const struct thread_group *const groups = watched->unexplained_threads;
	bool names_differ = count == 1;
	struct text list = {0};

	/* Threads that the program didn't name all have the program's name. */
	for (size_t i = 1; i < count; i++)
		names_differ |=
		    !string_equal(string_or(groups[i].name, ""), string_or(groups->name, ""));
	each_item (const struct thread_group, group, groups, count) {
		if (!(group->unexplained_ns >= NOTABLE_SHARE * watched->unexplained_ns))
			continue;
		const char *const name = string_kept("\"%s\"", string_or(group->name, "?"));

		text_add_item(&list, ", ", "%s", string_or(group->start_function, name));
		if (names_differ && group->start_function != NULL)
			text_add(&list, " %s", name);
		if (group->threads > 1)
			text_add(&list, " (%" PRIu64 " threads)", group->threads);
		text_add(&list, " %s", format_duration(group->unexplained_ns).chars);
	}
	strings_add(notes->findings,
	    "Threads also slept for %s, on I/O, timers or locks that lockbench can't see%s.",
	    format_duration(asleep_ns).chars,
	    list.chars != NULL ? string_kept(": %s", text_keep(&list)) : "");
	notes->needs_thread_names = false;
}

/* Gives the first reason why the profile may have missed some waiting. False if there is none. */
static bool
add_blind_spot(struct profile_notes *notes, const struct results *results)
{
	/* Polling /proc misses much of a run that is brief, or whose threads are short-lived. */
	static const double LEAST_WATCHED_SHARE = 0.75, TOO_BRIEF_NS = 1e7;
	const struct program_run *const run = notes->run;
	const double asleep_ns = unexplained_ns(results, run),
		     cpu_ns = run->user_ns + run->system_ns;
	struct strings *const caveats = &notes->caveats;

	if (run->watched == NULL) {
		strings_add(caveats, "Other kinds of waiting were not looked for.");
	} else if (asleep_ns >= NEGLIGIBLE_SLEEP_SHARE * run->real_ns) {
		add_unexplained(notes, asleep_ns);
	} else if (run->watched->without_library.count > 0) {
		strings_add(caveats, "The locks of %s were not seen.",
		    strings_in_prose(&run->watched->without_library));
	} else if (run->real_ns < TOO_BRIEF_NS ||
	    (cpu_ns > TOO_BRIEF_NS && run->watched->cpu_ns < LEAST_WATCHED_SHARE * cpu_ns)) {
		strings_add(caveats,
		    "Much of the work was too brief to watch, so other waiting is unknown.");
	} else if (program_facts(results).had_libc_only_mutex) {
		strings_add(caveats, "Waits for the mutexes left to libc were not timed.");
	} else {
		return false;
	}
	return true;
}

/* Threads that take turns on one CPU seldom meet at a lock. Returns whether these did so. */
static bool
add_cpu_shortage(struct strings *caveats, const struct program_run *run)
{
	static const double NOTABLE_QUEUE_SHARE = 0.25;
	const bool lacked_cpus = run->watched != NULL && run->program_threads >= 2 &&
	    run->mutexes->listed > 0 &&
	    run->watched->queued_ns > NOTABLE_QUEUE_SHARE * run->real_ns;

	if (lacked_cpus)
		strings_add(caveats,
		    "Threads often queued for a CPU, as the machine was busy or too small. With a "
		    "CPU each, they may wait quite differently.");
	return lacked_cpus;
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

/* Says how profiling itself may have changed the figures, and what is missing from the rows. */
static void
add_limits(struct profile_notes *notes, double slowdown, bool is_slight)
{
	static const double NOTABLE_SLOWDOWN = 1.25, NOTABLE_UNBLAMED_SHARE = 0.1;
	const struct mutexes_record *const mutexes = notes->run->mutexes;
	struct strings *const findings = notes->findings, *const caveats = &notes->caveats;

	if (!is_slight && has_mostly_short_waits(mutexes))
		strings_add(caveats,
		    "Most of the waiting was for locks whose mean wait is under 1us, and timing "
		    "such short waits changes them. The true total may be between half and twice "
		    "the one shown.");
	if (!is_slight && mutexes->complete && slowdown > NOTABLE_SLOWDOWN)
		strings_add(findings,
		    "The run that gave the waits took %.1f times as long as those without a "
		    "profile, so they may be overstated.",
		    slowdown);
	if (mutexes->full_run_ns > 0)
		strings_add(caveats,
		    "Full profiling slows this program, so the waits were timed in a second, "
		    "lighter run.");
	else if (isnan(slowdown) && mutexes->figures.waited > 0 &&
	    full_profile_is_costly(mutexes->figures.acquisitions, notes->run->real_ns))
		strings_add(caveats,
		    "One run gave all of these figures. That slows a program which locks this "
		    "often, and can make its waits several times too long. Without --once, the "
		    "waits get a run of their own.");
	if (mutexes->unblamed_wait_ns > NOTABLE_UNBLAMED_SHARE * mutexes->figures.wait_ns)
		strings_add(findings,
		    "The profile's two runs waited very differently, so the cause of %s of the "
		    "waiting is unknown.",
		    format_share(mutexes->unblamed_wait_ns / mutexes->figures.wait_ns).chars);
	if (mutexes->changed_files.count > 0)
		strings_add(caveats,
		    "Code in %s is shown by offset and not by name, because the file that ran was "
		    "replaced or deleted, or can't be read.",
		    strings_in_prose(&mutexes->changed_files));
	if (mutexes->unlisted_acquisitions > 0)
		strings_add(caveats, "There were too many mutexes to list them all.");
	if (mutexes->unlisted_wait_ns > 0)
		strings_add(findings,
		    "Another %s of waiting is in no row, such as timed waits that gave up.",
		    format_duration(mutexes->unlisted_wait_ns).chars);
}

static void
add_notes(struct profile_notes *notes, const struct summary *summary)
{
	const struct program_run *const run = notes->run;
	const struct mutexes_record *const mutexes = run->mutexes;
	const struct waiting *const all = &mutexes->figures;
	const bool is_slight = all->wait_ns < NEGLIGIBLE_WAIT_SHARE * run->real_ns;
	char *const label = keep(string_format("%s%s", profile_label(summary->run, run),
	    string_equal(run->lock, SYSTEM_LOCK) ? " (libc's mutex)" : ""));

	label[0] = (char)toupper((unsigned char)label[0]);
	if (isnan(all->wait_ns + all->acquisitions) ||
	    (all->acquisitions == 0 && mutexes->open_waits == 0)) {
		strings_add(notes->findings, "%s, no mutex was seen.", label);
		add_condition_waits(notes);
		if (!add_blind_spot(notes, summary->results))
			strings_add(
			    &notes->caveats, "Threads may have spun on locks of their own.");
		return;
	}
	strings_add(notes->findings, "%s, %s", label, total_in_words(run));
	if (!is_slight) {
		add_main_cause(notes->findings, mutexes,
		    strings_contain(&summary->run->exec->spinning, run->lock));
		add_chain(notes->findings, mutexes);
	}
	bool may_have_lost_time = add_condition_waits(notes);

	may_have_lost_time |= !is_slight || add_sharing(notes);
	may_have_lost_time |= add_untimed_waits(notes->findings, mutexes);
	may_have_lost_time |= add_blind_spot(notes, summary->results);
	may_have_lost_time |= add_cpu_shortage(&notes->caveats, run);
	if (!may_have_lost_time)
		strings_add(&notes->caveats,
		    "Another lock has little waiting to save, but it may be cheaper to take and "
		    "release. The profile doesn't time that, or a program's own spin loops.");
	add_limits(notes, profile_slowdown(summary->results, run), is_slight);
}

/* A caveat that applies to only some of the profiles names those. */
static void
add_caveat(
    struct strings *sentences, const char *caveat, const struct profile_notes *all, size_t count)
{
	struct strings locks = {0};

	each_item (const struct profile_notes, notes, all, count)
		if (strings_contain(&notes->caveats, caveat))
			strings_add(&locks, "%s", notes->run->lock);
	if (locks.count < count)
		caveat = string_kept("For %s: %s", strings_in_prose(&locks), caveat);
	strings_add_once(sentences, caveat);
	strings_free(&locks);
}

void
add_waiting_sentences(struct strings *sentences, const struct summary *summary)
{
	struct profile_notes *all = NULL;
	size_t count = 0;
	bool needs_thread_names = true, has_caveats = false;

	each_program_run (run, summary->results) {
		if (run->mutexes == NULL)
			continue;
		struct profile_notes *const notes = append(all, count);

		*notes = (struct profile_notes){run, sentences, {0}, needs_thread_names};
		add_notes(notes, summary);
		has_caveats |= strings_keep(notes->caveats).count > 0;
		needs_thread_names =
		    notes->needs_thread_names || run_compares_commands(summary->run);
	}
	if (count > 1 && has_caveats)
		strings_add(sentences, "Notes on these profiles:");
	each_item (const struct profile_notes, notes, all, count)
		for (size_t i = 0; i < notes->caveats.count; i++)
			add_caveat(sentences, notes->caveats.items[i], all, count);
	free(all);
}
