#include "words/winners.h"

#include <inttypes.h>
#include <math.h>

#include "words/run.h"

/* "mcs won", "ticket and spin tied", "all tied", or "" if there was no contest. */
static const char *
outcome(const struct slice *slice)
{
	struct strings leaders = {0};

	each_row (row, slice)
		if (row->standing != UNRANKED)
			strings_add(&leaders, "%s", row->lock);
	const char *const words = leaders.count == 0 ?
	    "" :
	    string_kept("%s %s",
		leaders.count > 2 && leaders.count == slice->row_count ? "all" :
									 strings_in_prose(&leaders),
		leaders.count == 1 ? "won" : "tied");

	strings_free(&leaders);
	return words;
}

static void
add_clauses(struct text *sentence, const struct slice *slice, const struct slice *end)
{
	for (; slice < end; slice++) {
		const char *const words = outcome(slice);
		const uint32_t from = slice->group->threads;

		if (words[0] == '\0')
			continue;
		while (slice + 1 < end && isnan(slice->regime_ns) && isnan(slice[1].regime_ns) &&
		    string_equal(outcome(slice + 1), words))
			slice++;
		text_add_item(sentence, "; ", "%s at %" PRIu32, words, from);
		if (slice->group->threads != from)
			text_add(sentence, "-%" PRIu32, slice->group->threads);
		text_add(sentence, " thread%s", plural(slice->group->threads));
		if (!isnan(slice->regime_ns))
			text_add(sentence, " (%s regime)", regime_name(slice->regime_ns));
	}
}

/* "at 64 threads, against ticket, mcs 3.10x, spin 0.52x" */
static void
add_ratios(struct text *sentence, const struct slice *slice)
{
	const struct row *const first = slice->rows;

	each_row (row, slice) {
		if (row == first || !(row->rate > 0 && first->rate > 0))
			continue;
		if (sentence->length == 0)
			text_add(sentence, "simulated at %s, against %s",
			    format_threads(slice->group->threads).chars, first->lock);
		text_add(sentence, ", %s %.2fx", row->lock, row->rate / first->rate);
	}
}

void
add_winners(struct strings *sentences, const struct summary *summary)
{
	for (size_t first = 0, end = 0; first < summary->slice_count; first = end) {
		const struct scenario *const scenario = summary->slices[first].scenario;
		struct text clauses = {0};

		while (end < summary->slice_count && summary->slices[end].scenario == scenario)
			end++;
		if (summary->run->source == SIMULATED)
			add_ratios(&clauses, &summary->slices[end - 1]);
		else
			add_clauses(&clauses, &summary->slices[first], &summary->slices[end]);
		if (clauses.length > 0)
			strings_add(
			    sentences, "On %s: %s.", scenario_title(scenario), text_keep(&clauses));
	}
}
