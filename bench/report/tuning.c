/* Sentences on a run with --define: which value of a lock's macro is fastest, and its drawbacks. */
#include <math.h>
#include <string.h>

#include "analysis/row.h"
#include "analysis/winners.h"
#include "report/report.h"

/* "CAP=4" */
static const char *
values_of(const struct row *row, const char *base)
{
	return row->lock + strlen(base) + strlen(":");
}

/* The values, other than the leader's, that have this standing; NULL if there are none. */
static const char *
rivals_with_standing(
    const struct variant_ranking *ranking, const char *base, enum standing standing)
{
	struct strings values = {0};

	each_item (const struct row, row, ranking->rows, ranking->count)
		if (row != ranking->leader && row->standing == standing)
			strings_add(&values, "%s", values_of(row, base));
	const char *const prose = values.count == 0                ? NULL :
	    values.count > 1 && values.count + 1 == ranking->count ? "the other values" :
								     variants_in_brief(&values);

	strings_free(&values);
	return prose;
}

static double
fairness_of(const struct row *row)
{
	return moments_mean(&row->fairness);
}

static double
wait_of(const struct row *row)
{
	return row->longest_wait_ns;
}

/* "With CAP=16,64 fairness is 0.71 and 0.52, against 1.00 with CAP=1." False if none is worse. */
static bool
add_drawback(
    struct text *sentence, const struct variant_ranking *ranking, const char *base, bool in_waits)
{
	double (*const figure_of)(const struct row *) = in_waits ? wait_of : fairness_of;
	struct phrase (*const show)(double) = in_waits ? format_duration : format_two_decimals;
	struct strings values = {0}, figures = {0};
	const struct row *better = NULL;

	each_item (const struct row, row, ranking->rows, ranking->count) {
		const struct row *const rival =
		    in_waits ? row->drawback.shorter_wait : row->drawback.fairer;

		if (rival == NULL)
			continue;
		better = rival;
		strings_add(&values, "%s", values_of(row, base));
		strings_add(&figures, "%s", show(figure_of(row)).chars);
	}
	if (better != NULL)
		text_add(sentence, " With %s %s %s, against %s with %s.",
		    variants_in_prose(&values),
		    in_waits ? "the longest wait in a sample is typically" : "fairness is",
		    strings_in_prose(&figures), show(figure_of(better)).chars,
		    values_of(better, base));
	strings_free(&values);
	strings_free(&figures);
	return better != NULL;
}

static void
add_drawbacks(struct text *sentence, const struct variant_ranking *ranking, const char *base)
{
	const bool unfair = add_drawback(sentence, ranking, base, false),
		   slow = add_drawback(sentence, ranking, base, true),
		   has_waits = !isnan(ranking->leader->longest_wait_ns);

	if (!unfair && !slow)
		text_add(sentence, " No other value is much fairer%s.",
		    has_waits ? ", or has a much shorter longest wait" : "");
	if (!has_waits)
		text_add(sentence, " To compare waits too, add --latency.");
}

/* The thread counts before `end` at which the leader is surely not the best value. */
static void
add_exceptions(struct text *sentence, const char *const *bases, const struct row *leader,
    const struct slice *first, const struct slice *end)
{
	struct thread_set threads = {0};

	for (const struct slice *slice = first; slice < end; slice++) {
		const struct variant_ranking ranking =
		    rank_variants(slice, bases, bases[leader->cell->lock]);

		each_item (const struct row, row, ranking.rows, ranking.count)
			if (ranking.leader != NULL && row->cell->lock == leader->cell->lock &&
			    row->standing == UNRANKED && !slice->stalls_hide_winner)
				thread_set_add(&threads, slice, first);
		free(ranking.rows);
	}
	if (threads.count > 0)
		text_add(
		    sentence, " At %s another value is faster.", thread_set_in_words(&threads));
}

/* "On counter at 8 threads (50ns regime)" */
static const char *
place_in_words(const struct summary *summary, const struct slice *slice)
{
	return string_kept("On %s at %s%s%s", scenario_title(slice->scenario),
	    format_threads(slice->group->threads).chars, regime_mark(slice),
	    source_mark(summary->run->source));
}

/* Stalls may leave the values undecided even where another lock surely beats them all. */
static bool
stalls_hide_winner(const struct slice *slice, const struct variant_ranking *ranking)
{
	each_item (const struct row, row, ranking->rows, ranking->count)
		if (row->standing == UNCLEAR && row_was_stalled(row))
			return true;
	return slice->stalls_hide_winner;
}

/* Names the fastest value, and those that are close to it. Returns whether any of them tied. */
static bool
add_standings(struct text *sentence, const struct summary *summary, const struct slice *slice,
    const struct variant_ranking *ranking, const char *base)
{
	const bool simulated = ranking->leader->is_simulated;
	const char *const tied = rivals_with_standing(ranking, base, TIED),
			  *const unclear = rivals_with_standing(ranking, base, UNCLEAR);
	const bool is_sure = !simulated && tied == NULL && unclear == NULL;
	const char *const by_speed = is_sure ? "is clearly fastest" : "ran fastest";
	const char *const by_tail =
	    is_sure ? "clearly has its shortest p99" : "had its shortest p99";

	text_add(sentence, "%s, %s %s with %s", place_in_words(summary, slice), base,
	    ranking->leader->is_open_loop ? by_tail : by_speed, values_of(ranking->leader, base));
	if (tied != NULL)
		text_add(sentence, "; %s tied with that", tied);
	if (unclear != NULL)
		text_add(sentence, "; %s may be as good (%s)", unclear,
		    simulated ? "the gap is within the model's error" :
				"use more --rounds to decide");
	text_add(sentence, ".");
	return tied != NULL;
}

bool
add_tuning(struct strings *sentences, const struct summary *summary, const char *const *bases,
    const struct slice *first, const struct slice *end)
{
	const struct slice *top = end - 1;
	struct strings tuned = {0};
	bool has_tie = false;

	/* Find the first slice at the most threads. */
	while (top > first && top[-1].group == top->group)
		top--;
	for (size_t i = 0; i < summary->results->locks.count; i++)
		if (bases[i] != NULL)
			strings_add_once(&tuned, bases[i]);
	for (size_t i = 0; i < tuned.count; i++) {
		for (const struct slice *slice = top; slice < end; slice++) {
			const char *const base = tuned.items[i];
			const struct variant_ranking ranking = rank_variants(slice, bases, base);
			struct text sentence = {0};

			if (ranking.leader != NULL && stalls_hide_winner(slice, &ranking)) {
				strings_add(sentences,
				    "%s, stalled threads hid which value is best for %s.",
				    place_in_words(summary, slice), base);
			} else if (ranking.leader != NULL) {
				has_tie |= add_standings(&sentence, summary, slice, &ranking, base);
				if (ranking.leader->is_contended)
					add_drawbacks(&sentence, &ranking, base);
				add_exceptions(&sentence, bases, ranking.leader, first, top);
				strings_take(sentences, text_take(&sentence));
			}
			free(ranking.rows);
		}
	}
	strings_free(&tuned);
	return has_tie;
}
