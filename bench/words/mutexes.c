#include "words/mutexes.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/waiting.h"
#include "base/files.h"

static const double NOTABLE_SHIFT_SHARE = 0.05, NOTABLE_HANDOVER_SHARE = 0.1;

const char PROFILE_NOTE[] =
    "Caused is others' waiting during a row's holds. 100% of the run is one thread waiting "
    "throughout. * Holds are sampled: a ? marks a doubtful sum, and < one too short to time.";

const char *
site_in_words(const struct site_record *site)
{
	const char *const place = site->file != NULL ?
	    string_kept("%s:%.0f", path_last_part(site->file), fmax(site->line, 0)) :
	    string_kept("%s%s0x%" PRIx64, site->module != NULL ? path_last_part(site->module) : "",
		site->module != NULL ? "+" : "", site->offset);

	return site->function != NULL ? string_kept("%s (%s)", site->function, place) : place;
}

static const char *
without_parameters(const char *function)
{
	const char *at = strrchr(function, ')');

	for (int depth = 0; at != NULL && at > function; at--)
		if ((depth += (*at == ')') - (*at == '(')) == 0)
			return string_kept("%.*s", (int)(at - function), function);
	return function;
}

/* C++ parameters can run to lines. */
const char *
site_in_brief(const struct site_record *site)
{
	enum { LONGEST_FUNCTION = 40 };
	struct site_record brief = *site;

	if (site->function != NULL && strlen(site->function) > LONGEST_FUNCTION)
		brief.function = without_parameters(site->function);
	return site_in_words(&brief);
}

const char *
lock_in_words(const char *name, const char *access)
{
	return access != NULL ? string_kept("%s (%s)", string_or(name, "?"), access) :
				string_or(name, "?");
}

const char *
site_and_lock_in_words(const struct site_record *site)
{
	const char *const name = site->mutex_count > 1 ?
	    string_kept(
		"%" PRIu64 " %s", site->mutex_count, site->access != NULL ? "rwlocks" : "mutexes") :
	    site->name;

	return string_kept("%s: %s%s%s", site_in_brief(site), lock_in_words(name, site->access),
	    site->wrapper != NULL ? ", via " : "",
	    without_parameters(string_or(site->wrapper, "")));
}

const char *
under_what(const struct run_record *run, const struct program_run *profiled)
{
	return run_compares_commands(run) ? profiled->lock :
					    string_kept("under %s", profiled->lock);
}

/* The waiting that no figure has. */
static void
add_unmeasured(struct text *words, const struct mutexes_record *mutexes, bool polls)
{
	const struct site_record *const first = mutexes->longest_open_wait;

	if (first != NULL)
		text_add(words,
		    " %" PRIu64 " more wait%s never ended; the first, for %s at %s, began %s "
		    "before the command's end.",
		    mutexes->open_waits, plural(mutexes->open_waits), string_or(first->name, "?"),
		    site_in_brief(first), format_duration(first->figures.wait_ns).chars);
	if (polls)
		text_add(words,
		    " A trylock failed %s time%s, and any polling for those isn't timed.",
		    show_many((double)mutexes->failed_tries).chars, plural(mutexes->failed_tries));
}

static void
add_culprit(struct text *words, const struct mutexes_record *mutexes)
{
	const struct waiting *const all = &mutexes->figures;

	if (mutexes->listed_sites == 0 || !(all->caused_wait_ns > 0))
		return;
	text_add(words, " Holds at %s caused %s of the waiting", site_in_brief(mutexes->sites),
	    show_share(mutexes->sites->figures.caused_wait_ns / all->wait_ns).chars);
	if (all->caused_wait_ns < (1 - NOTABLE_HANDOVER_SHARE) * all->wait_ns)
		text_add(words, "; %s passed between holders, as in waking the next",
		    show_share(1 - all->caused_wait_ns / all->wait_ns).chars);
	text_add(words, ".");
}

static const char *
blind_spot_in_words(const struct waiting_findings *found, const struct program_run *run)
{
	switch (found->blind_spot) {
	case UNEXPLAINED_SLEEP:
		return string_kept("Threads were off CPU for %s (%s of the run) that is "
				   "unexplained: they waited or idled where lockbench can't see, "
				   "on condition variables, futexes, I/O or timers.",
		    format_duration(found->unexplained_ns).chars,
		    show_share(found->unexplained_ns / run->real_ns).chars);
	case NOT_WATCHED:
		return "Other kinds of waiting were not looked for.";
	case PROCESSES_WITHOUT_LIBRARY:
		return string_kept("The locks of %s were not seen.",
		    strings_in_prose(&run->watched->without_library));
	case TOO_BRIEF_TO_WATCH:
		return "Much of the work was too brief to watch, so other waiting is unknown.";
	case MUTEXES_LEFT_TO_LIBC:
		return "Waits for the mutexes left to libc were not timed.";
	case NO_BLIND_SPOT:
		break;
	}
	return NULL;
}

static char *
conclusion(const struct summary *summary, const struct program_run *run)
{
	const struct mutexes_record *const mutexes = run->mutexes;
	const double wait_ns = mutexes->figures.wait_ns,
		     acquisitions = mutexes->figures.acquisitions;
	const struct waiting_findings found = waiting_findings(summary, run);
	const char *const doubt = blind_spot_in_words(&found, run);
	struct text words = {0};

	text_add(&words, "%s, ", under_what(summary->run, run));
	words.chars[0] = (char)toupper((unsigned char)words.chars[0]);
	if (isnan(wait_ns + acquisitions) || (acquisitions == 0 && mutexes->open_waits == 0)) {
		text_add(&words, "no mutex was seen. %s",
		    string_or(doubt,
			"Threads hardly slept, but they may have spun on locks of their own."));
		return words.chars;
	}
	text_add(&words,
	    "threads waited for %s %s in all, which is %s of the run's %s%s. They "
	    "made %s acquisition%s, at %" PRIu64 " address%s.",
	    mutexes->rwlock_wait_ns > 0 ? "locks" : "mutexes", format_duration(wait_ns).chars,
	    show_share(wait_ns / run->real_ns).chars, format_duration(run->real_ns).chars,
	    mutexes->complete ? "" : " until it was ended", show_many(acquisitions).chars,
	    acquisitions == 1 ? "" : "s", mutexes->count, mutexes->count == 1 ? "" : "es");
	if (!found.is_slight)
		add_culprit(&words, mutexes);
	if (found.may_be_overstated)
		text_add(&words,
		    " This run took %.1f times as long as those without a profile, so its waits "
		    "may be overstated.",
		    found.slowdown);
	if (mutexes->unlisted_acquisitions > 0)
		text_add(&words, " There were too many mutexes to list them all.");
	if (mutexes->unlisted_wait_ns > 0)
		text_add(&words, " No row has %s of that wait, such as timed waits that gave up.",
		    format_duration(mutexes->unlisted_wait_ns).chars);
	if (found.was_crowded)
		text_add(&words,
		    " Threads queued for a CPU for %s of the run, as the machine was busy or too "
		    "small; with a CPU each, they may wait quite differently.",
		    show_share(run->watched->queued_ns / run->real_ns).chars);
	add_unmeasured(&words, mutexes, found.polls);
	if (found.is_all_clear)
		text_add(&words,
		    " Another lock has little waiting to save, unless the program spins on its "
		    "own.");
	text_add(&words, " %s",
	    doubt != NULL ? doubt :
			    string_kept("Of their time off CPU, %s is unexplained.",
				format_duration(found.unexplained_ns).chars));
	return words.chars;
}

void
add_waiting(struct strings *sentences, const struct summary *summary)
{
	each_program_run (run, summary->results)
		if (run->mutexes != NULL)
			strings_take(sentences, conclusion(summary, run));
}

char *
shifts_in_words(const struct program_run *before, const struct program_run *after,
    const struct shift *shifts, size_t count)
{
	const double before_ns = before->mutexes->figures.wait_ns,
		     after_ns = after->mutexes->figures.wait_ns;
	struct text words = {0};

	text_add(&words, "From %s to %s, waiting went from %s to %s.", before->lock, after->lock,
	    format_duration(before_ns).chars, format_duration(after_ns).chars);
	for (int sign = -1; sign <= 1; sign += 2) {
		double most_ns = NOTABLE_SHIFT_SHARE * fmax(before_ns, after_ns);
		const struct site_record *site = NULL;

		each_item (const struct shift, shift, shifts, count) {
			if (sign * shift_ns(shift) > most_ns) {
				most_ns = sign * shift_ns(shift);
				site = shift->site;
			}
		}
		if (site != NULL)
			text_add(&words, " %s caused %s %s.", site_in_brief(site),
			    format_duration(most_ns).chars, sign < 0 ? "less" : "more");
	}
	return words.chars;
}
