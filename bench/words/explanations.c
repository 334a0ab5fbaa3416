#include "words/explanations.h"

#include <math.h>

#include "words/run.h"

const char PROFILE_KEY[] = "Profile. \"waited\" is a share of acquisitions; \"wait\" and \"work\" "
			   "(under the lock, or outside all) are shares of the threads' time.";
const char NO_COUNTERS_NOTE[] =
    "Cycles, instructions and cache misses are not available, where they aren't given.";
const char LATENCY_KEY[] =
    "Time to acquire the workload's first lock, if it was taken, and the most "
    "acquisitions in a row by one thread. A + marks a wait that its window may have cut short.";

const char *
profile_in_words(const struct row *row, const struct profile *profile)
{
	static const char *const names[] = {"cycles", "instructions", "cache misses"};
	const struct lock_profile *const worst = &profile->locks[profile->bottleneck];
	const char *const label = row_label(row);
	struct text words = {0};

	if (profile->oversubscribed)
		text_add(&words, "%s: waits and work include time spent without a CPU.", label);
	else if (isnan(worst->most_gain))
		text_add(&words,
		    "%s: the operations are too short to profile well; add --hold or --think.",
		    label);
	else if (worst->whole_wait_share < 0.01)
		text_add(&words,
		    "%s: no lock is a bottleneck; never waiting for the %s could gain at most %s.",
		    label, worst->whole_name, show_share(worst->most_gain).chars);
	else if (worst->most_gain >= 9)
		text_add(&words,
		    "%s: the bottleneck is the %s; never waiting for it could be at most %.0f "
		    "times as fast.",
		    label, worst->whole_name, 1 + worst->most_gain);
	else
		text_add(&words,
		    "%s: the bottleneck is the %s; never waiting for it could gain at most %s.",
		    label, worst->whole_name, show_share(worst->most_gain).chars);
	if (!isfinite(profile->switches))
		return text_keep(&words);
	text_add(&words, " An operation: %s context switches", format_si(profile->switches).chars);
	for (int i = 0; i < COUNTER_COUNT; i++)
		if (isfinite(profile->counters[i]))
			text_add(
			    &words, ", %s %s", format_si(profile->counters[i]).chars, names[i]);
	text_add(&words, ".");
	return text_keep(&words);
}

void
add_bottlenecks(struct strings *sentences, const struct summary *summary)
{
	each_slice (slice, summary) {
		if (!slice_is_commonest(summary, slice) ||
		    !slice_has_most_threads(summary, slice) || slice->row_count == 0)
			continue;
		const struct profile profile = row_profile(slice->rows, slice->group);

		if (profile.lock_count > 0)
			strings_add(sentences, "Profile of %s, %s, %s",
			    scenario_title(slice->scenario),
			    format_threads(slice->group->threads).chars,
			    profile_in_words(slice->rows, &profile));
	}
}

const char *
clock_note(double cost_ns, double step_ns)
{
	return string_kept("Each time includes about %.0f ns for the clock, whose step is %s.",
	    cost_ns, isfinite(step_ns) ? format_duration(step_ns).chars : "unknown");
}
