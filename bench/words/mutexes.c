#include "words/mutexes.h"

#include <inttypes.h>
#include <math.h>

#include "base/files.h"

static const double NEGLIGIBLE_WAIT_SHARE = 0.02;

const char HOLD_NOTE[] =
    "* Hold times are sampled. They may miss rare long holds, or count one many "
    "times over, which a ? marks. Counts and waits are exact. 100% of the run is "
    "one thread waiting throughout.";

const char *
site_in_words(const struct site_record *site)
{
	const char *const place = site->file != NULL ?
	    string_kept("%s:%.0f", path_last_part(site->file), fmax(site->line, 0)) :
	    string_kept("%s%s0x%" PRIx64, site->module != NULL ? path_last_part(site->module) : "",
		site->module != NULL ? "+" : "", site->offset);

	return site->function != NULL ? string_kept("%s (%s)", site->function, place) : place;
}

/* Adds the waiting that no figure has. False if there was none to speak of. */
static bool
add_unmeasured(struct text *words, const struct mutexes_record *mutexes)
{
	const struct site_record *const first = mutexes->longest_open_wait;
	const bool polls =
	    (double)mutexes->failed_tries > NEGLIGIBLE_WAIT_SHARE * mutexes->figures.acquisitions;

	if (first != NULL)
		text_add(words,
		    " %" PRIu64 " more wait%s never ended; the first, for %s at %s, began %s "
		    "before the command's end.",
		    mutexes->open_waits, plural(mutexes->open_waits), string_or(first->name, "?"),
		    site_in_words(first), format_duration(first->figures.wait_ns).chars);
	if (polls)
		text_add(words,
		    " A trylock failed %s time%s, and any polling for those isn't timed.",
		    show_many((double)mutexes->failed_tries).chars, plural(mutexes->failed_tries));
	return mutexes->open_waits > 0 || polls;
}

static char *
conclusion(const struct program_run *run, const struct program_facts *program)
{
	const struct mutexes_record *const mutexes = run->mutexes;
	const double wait_ns = mutexes->figures.wait_ns,
		     acquisitions = mutexes->figures.acquisitions;
	struct text words = {0};

	if (isnan(wait_ns + acquisitions) || (acquisitions == 0 && mutexes->open_waits == 0))
		return string_format(
		    "Under %s, no mutex was seen, so nothing is known of the program's waits.",
		    run->lock);
	text_add(&words,
	    "Under %s, threads waited for mutexes %s in all, which is %s of the run's %s%s. They "
	    "made %s acquisition%s, at %" PRIu64 " address%s.",
	    run->lock, format_duration(wait_ns).chars, show_share(wait_ns / run->real_ns).chars,
	    format_duration(run->real_ns).chars, mutexes->complete ? "" : " until it was ended",
	    show_many(acquisitions).chars, acquisitions == 1 ? "" : "s", mutexes->count,
	    mutexes->count == 1 ? "" : "es");
	if (mutexes->unlisted_acquisitions > 0)
		text_add(&words, " There were too many mutexes to list them all.");
	if (mutexes->unlisted_wait_ns > 0)
		text_add(&words, " No row has %s of that wait, such as timed waits that gave up.",
		    format_duration(mutexes->unlisted_wait_ns).chars);
	if (!add_unmeasured(&words, mutexes) && wait_ns < NEGLIGIBLE_WAIT_SHARE * run->real_ns)
		text_add(&words, " Another lock has little waiting to save%s.",
		    program->had_libc_only_mutex || program->had_rwlock ?
			", but waits for the locks left to libc are unknown" :
			"");
	return words.chars;
}

void
add_waiting(struct strings *sentences, const struct summary *summary)
{
	for (size_t i = 0; i < summary->results->program_run_count; i++)
		if (summary->results->program_runs[i].mutexes != NULL)
			strings_take(sentences,
			    conclusion(&summary->results->program_runs[i], &summary->program));
}
