/* Sentences on a run with --define: which value of a lock's macro is fastest, and its drawbacks. */
#include <math.h>
#include <string.h>

#include "analysis/winners.h"
#include "report/report.h"

/* "CAP=4" */
static const char *
values_of(const struct row *row)
{
	return row->lock + strlen(row->tuned_base) + strlen(":");
}

/* The values, other than the leader's, that have this standing; NULL if there are none. */
static const char *
rivals_with_standing(const struct slice *variants, enum standing standing)
{
	struct strings values = {0};

	each_row (row, variants)
		if (row != variants->leader && row->standing == standing)
			strings_add(&values, "%s", values_of(row));
	const char *const names = locks_in_brief(values);

	if (values.count > 1 && values.count + 1 == variants->row_count)
		return "the other values";
	return values.count > 0 ? names : NULL;
}

static struct phrase
wait_or_fairness(const struct row *row, bool in_waits)
{
	return in_waits ? format_duration(row->longest_wait_ns) :
			  format_two_decimals(moments_mean(&row->fairness));
}

/* "With CAP=16,64 fairness is 0.71 and 0.52, against 1.00 with CAP=1." False if none is worse. */
static bool
add_drawback(struct text *sentence, const struct slice *variants, bool in_waits)
{
	struct strings values = {0}, figures = {0};
	const struct row *better = NULL;

	each_row (row, variants) {
		const struct row *const rival =
		    in_waits ? row->drawback.shorter_wait : row->drawback.fairer;

		if (rival == NULL)
			continue;
		better = rival;
		strings_add(&values, "%s", values_of(row));
		strings_add(&figures, "%s", wait_or_fairness(row, in_waits).chars);
	}
	if (better != NULL)
		text_add(sentence, " With %s %s %s, against %s with %s.", locks_in_full(values),
		    in_waits ? "the longest wait in a sample is typically" : "fairness is",
		    list_in_full(figures), wait_or_fairness(better, in_waits).chars,
		    values_of(better));
	return better != NULL;
}

static void
add_drawbacks(struct text *sentence, const struct slice *variants)
{
	const bool unfair = add_drawback(sentence, variants, false);
	const bool slow = add_drawback(sentence, variants, true);
	const bool has_waits = !isnan(variants->leader->longest_wait_ns);

	if (!unfair && !slow)
		text_add(sentence, " No other value is much fairer%s.",
		    has_waits ? ", or has a much shorter longest wait" : "");
	if (!has_waits)
		text_add(sentence, " To compare waits too, add --latency.");
}

/* The lower thread counts at which the leader is surely not the best value. */
static void
add_exceptions(struct text *sentence, const struct row *leader)
{
	struct thread_set threads = {0};

	each_slice (slice, leader->slice->curve) {
		if (slice->group == leader->slice->group || slice->stalls_hide_winner)
			continue;
		const struct slice variants = rank_variants(slice, leader->tuned_base);

		each_row (row, &variants)
			if (variants.leader != NULL && row->cell->lock == leader->cell->lock &&
			    row->standing == UNRANKED)
				thread_set_add(&threads, slice);
	}
	if (threads.count > 0)
		text_add(
		    sentence, " At %s another value is faster.", thread_set_in_words(&threads));
}

/* Names the fastest value, and those that are close to it. Returns whether any of them tied. */
static bool
add_standings(struct text *sentence, const struct slice *variants)
{
	const struct row *const leader = variants->leader;
	const char *const tied = rivals_with_standing(variants, TIED);
	const char *const unclear = rivals_with_standing(variants, UNCLEAR);
	const bool is_sure = !leader->is_simulated && tied == NULL && unclear == NULL;
	const char *const by_speed = is_sure ? "is clearly fastest" : "ran fastest";
	const char *const by_tail =
	    is_sure ? "clearly has its shortest p99" : "had its shortest p99";

	text_add(sentence, "%s %s with %s", leader->tuned_base,
	    leader->is_open_loop ? by_tail : by_speed, values_of(leader));
	if (tied != NULL)
		text_add(sentence, "; %s tied with that", tied);
	if (unclear != NULL)
		text_add(sentence, "; %s may be as good (%s)", unclear,
		    leader->is_simulated ? "the gap is within the model's error" :
					   "use more --rounds to decide");
	text_add(sentence, ".");
	if (leader->is_contended)
		add_drawbacks(sentence, variants);
	add_exceptions(sentence, leader);
	return tied != NULL;
}

bool
add_tuning(struct strings *sentences, const struct summary *summary, const struct curve *curve)
{
	struct strings tuned = {0};
	bool has_tie = false;

	for (size_t i = 0; i < summary->results->locks.count; i++)
		if (summary->tuned_bases[i] != NULL)
			strings_add_once(&tuned, summary->tuned_bases[i]);
	for (size_t i = 0; i < tuned.count; i++) {
		each_slice (slice, curve) {
			if (!slice_has_most_threads(summary, slice))
				continue;
			const struct slice variants = rank_variants(slice, tuned.items[i]);
			struct text sentence = {0};

			if (variants.leader == NULL)
				continue;
			text_add(&sentence, "On %s%s%s, ", slice_place(slice), regime_mark(slice),
			    source_mark(summary->run->source));
			/* Stalls may hide the best value even if another lock surely won. */
			if (slice->stalls_hide_winner || variants.stalls_hide_winner)
				text_add(&sentence,
				    "the machine was too busy to show which value is best for %s.",
				    tuned.items[i]);
			else
				has_tie |= add_standings(&sentence, &variants);
			strings_take(sentences, text_take(&sentence));
		}
	}
	strings_free(&tuned);
	return has_tie;
}
