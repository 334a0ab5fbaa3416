/* Sentences on measured runs: which lock won at which thread counts, and which suits them all. */
#include <math.h>
#include <sys/param.h>

#include "analysis/winners.h"
#include "report/report.h"

/* A detailed sentence with too many clauses or characters is replaced by a brief one. */
enum { MOST_CLAUSES = 5, MOST_CHARACTERS = 250, MOST_WINNERS_NAMED = 3 };

/* Outcomes that name no lock. They are recognised by their address. */
static const char UNDECIDED[] = "the machine was too busy to show a winner";
static const char NO_SINGLE_WINNER[] = "no single lock won";
static const char DEPENDS_ON_REGIME[] = "the winner depends on the regime";
static const char OTHER_WINNERS[] = "other locks won";
static const char ALL[] = "all";

/* One outcome, such as "mcs won", and the thread counts and regimes that had it. */
struct clause {
	const char *words;
	struct thread_set threads;
	struct interval regimes_ns; /* NAN if none of its thread counts has several */
};

/* Gathers the slices with the same outcome as the one at `first`. Each slice has one, or NULL. */
static struct clause
gather_clause(const char **outcomes, const struct curve *curve, size_t first)
{
	struct clause clause = {.words = outcomes[first], .regimes_ns = {NAN, NAN}};

	for (size_t i = first; i < curve->slice_count; i++) {
		if (outcomes[i] == NULL || !string_equal(outcomes[i], clause.words))
			continue;
		thread_set_add(&clause.threads, &curve->slices[i]);
		clause.regimes_ns.low = fmin(clause.regimes_ns.low, curve->slices[i].regime_ns);
		clause.regimes_ns.high = fmax(clause.regimes_ns.high, curve->slices[i].regime_ns);
		outcomes[i] = NULL; /* so that it starts no other clause */
	}
	return clause;
}

/* Their names, or NULL if there are none. */
static const char *
locks_with_standing(const struct slice *slice, enum standing standing)
{
	struct strings locks = {0};

	each_row (row, slice)
		if (row->standing == standing)
			strings_add(&locks, "%s", row->lock);
	const char *const names = locks_in_brief(locks);

	if (locks.count > 2 && locks.count == slice->row_count)
		return ALL;
	return locks.count > 0 ? names : NULL;
}

static bool
is_ranked(const struct slice *slice)
{
	return slice->leader != NULL && slice->leader->standing != UNRANKED;
}

static bool
has_single_winner(const struct slice *slice)
{
	return slice->leader != NULL && slice->leader->standing == BEST;
}

/* "mcs won", "ticket and spin tied" or "no clear winner"; NULL if none is ranked. */
static const char *
slice_outcome(const struct slice *slice)
{
	const char *const tied = locks_with_standing(slice, TIED);
	const char *const unclear = locks_with_standing(slice, UNCLEAR);

	if (slice->stalls_hide_winner)
		return UNDECIDED;
	if (has_single_winner(slice))
		return string_kept("%s won", slice->leader->lock);
	if (tied != NULL)
		return string_kept("%s tied%s", tied,
		    unclear != NULL ? string_kept(" (%s unclear)", unclear) : "");
	if (unclear == NULL)
		return NULL;
	return unclear == ALL ? "no clear winner" :
				string_kept("no clear winner among %s", unclear);
}

/* `lock` is a row of any slice, or NULL. */
static bool
may_be_fastest(const struct slice *slice, const struct row *lock)
{
	each_row (row, slice)
		if (lock != NULL && row->cell->lock == lock->cell->lock)
			return row->standing != UNRANKED;
	return false;
}

/* Whether what is said of the commonest regime would mislead about the other. */
static bool
regime_differs(const struct slice *commonest, const struct slice *other)
{
	return other->stalls_hide_winner || !may_be_fastest(other, commonest->leader) ||
	    (has_single_winner(commonest) && !has_single_winner(other));
}

/* One outcome for all the regimes at the thread count of `commonest`; NULL if none is ranked. */
static const char *
brief_outcome(const struct slice *commonest)
{
	const struct slice *const end = commonest->curve->slices + commonest->curve->slice_count;
	bool has_winner = has_single_winner(commonest), is_beaten = false;

	if (!is_ranked(commonest))
		return NULL;
	for (const struct slice *slice = commonest; slice < end && slice->group == commonest->group;
	     slice++) {
		if (slice->stalls_hide_winner)
			return UNDECIDED;
		if (is_ranked(slice)) {
			has_winner &= !regime_differs(commonest, slice);
			is_beaten |= !may_be_fastest(slice, commonest->leader);
		}
	}
	if (has_single_winner(commonest) && is_beaten)
		return DEPENDS_ON_REGIME;
	return has_winner ? slice_outcome(commonest) : NO_SINGLE_WINNER;
}

/* Names only a few winners, preferring those at the most threads. */
static void
find_brief_outcomes(const char **outcomes, const struct curve *curve)
{
	struct strings winners = {0};

	for (size_t i = curve->slice_count; i-- > 0;) {
		if (i > 0 && curve->slices[i].group == curve->slices[i - 1].group)
			continue;
		const char *const words = brief_outcome(&curve->slices[i]);

		outcomes[i] = words;
		if (words == NULL || words == UNDECIDED || words == DEPENDS_ON_REGIME ||
		    words == NO_SINGLE_WINNER)
			continue;
		if (winners.count < MOST_WINNERS_NAMED)
			strings_add_once(&winners, words);
		else if (!strings_contain(&winners, words))
			outcomes[i] = OTHER_WINNERS;
	}
	strings_free(&winners);
}

/*
 * Of the thread counts that have no single winner, returns those above the last one at which this
 * lock was surely beaten.
 */
static struct thread_set
unbeaten_at(const struct row *lock)
{
	struct thread_set threads = {0};
	const struct group *group = NULL;
	bool counts = false, is_unbeaten = true;

	each_slice (slice, lock->slice->curve) {
		if (slice->group != group) {
			group = slice->group;
			counts = brief_outcome(slice) == NO_SINGLE_WINNER;
			is_unbeaten = true;
		}
		is_unbeaten &= may_be_fastest(slice, lock);
		if (counts && is_unbeaten)
			thread_set_add(&threads, slice);
		else if (counts)
			threads = (struct thread_set){0};
	}
	return threads;
}

/* A brief sentence lists no ties. It names the locks that are unbeaten over the longest range. */
static void
add_unbeaten(struct text *sentence, const struct thread_set *without_winner)
{
	struct thread_set longest = {0};
	struct strings locks = {0};

	each_row (row, without_winner->newest) {
		const struct thread_set threads = unbeaten_at(row);

		if (threads.count > longest.count) {
			longest = threads;
			strings_free(&locks);
		}
		if (threads.count > 0 && threads.count == longest.count)
			strings_add(&locks, "%s", row->lock);
	}
	if (locks.count > 0)
		text_add(sentence, ", but %s %s never clearly beaten %s", locks_in_brief(locks),
		    locks.count == 1 ? "was" : "were",
		    longest.count == without_winner->count ?
			"there" :
			string_kept("at %s", thread_set_in_words(&longest)));
}

/* Adds a clause for each different outcome, and clears the outcomes. Returns their number. */
static size_t
add_clauses(struct text *sentence, const char **outcomes, const struct curve *curve)
{
	size_t count = 0;

	for (size_t i = 0; i < curve->slice_count; i++) {
		if (outcomes[i] == NULL)
			continue;
		const struct clause clause = gather_clause(outcomes, curve, i);
		const struct interval regimes = clause.regimes_ns;
		const bool names_regimes = !isnan(regimes.low) && clause.words != DEPENDS_ON_REGIME;

		text_add_item(
		    sentence, "; ", "%s at %s", clause.words, thread_set_in_words(&clause.threads));
		if (names_regimes && round(regimes.low) == round(regimes.high))
			text_add(sentence, " (%s regime)", regime_name(regimes.low));
		else if (names_regimes)
			text_add(sentence, " (%s to %s regimes)", regime_name(regimes.low),
			    regime_name(regimes.high));
		if (clause.words == NO_SINGLE_WINNER && clause.threads.newest != NULL)
			add_unbeaten(sentence, &clause.threads);
		count++;
	}
	return count;
}

const char *
outcomes_in_words(const struct curve *curve)
{
	const char **const outcomes =
	    (const char **)keep(new_array(const char *, curve->slice_count));
	const struct slice *commonest = curve->slices;
	struct text detailed = {0}, brief = {0};

	each_slice (slice, curve) {
		commonest = slice->group == commonest->group ? commonest : slice;
		if (slice == commonest || regime_differs(commonest, slice))
			outcomes[slice - curve->slices] = slice_outcome(slice);
	}
	const size_t count = add_clauses(&detailed, outcomes, curve);

	if (count <= 1 || (count <= MOST_CLAUSES && detailed.length <= MOST_CHARACTERS))
		return text_keep(&detailed);
	free(detailed.chars);
	find_brief_outcomes(outcomes, curve);
	add_clauses(&brief, outcomes, curve);
	return text_keep(&brief);
}

/* The lock that suits all of a run's scenarios. */

static void
add_worst_speed(struct text *words, const struct worst_case *lock)
{
	if (lock->slowest->ratio_to_best > 0.995) {
		text_add(words, " It was never more than 1%% behind the fastest lock.");
		return;
	}
	text_add(words, " At worst it was %.0f%% behind the fastest lock",
	    100 * (1 - lock->slowest->ratio_to_best));
	if (isfinite(lock->ratio.high))
		text_add(words, " (95%% interval: %.0f-%.0f%%)",
		    100 * fmax(1 - lock->ratio.high, 0), 100 * fmax(1 - lock->ratio.low, 0));
	text_add(words, ", on %s.", slice_place(lock->slowest->slice));
}

static void
add_costs(struct text *words, const struct all_rounders *found)
{
	const struct worst_case *const safest = &found->safest;
	const struct row *const least_fair = safest->least_fair;

	if (least_fair != NULL && safest->is_unfair)
		text_add(words, " But its fairness fell to %.2f on %s.",
		    moments_mean(&least_fair->fairness), slice_place(least_fair->slice));
	else if (least_fair != NULL)
		text_add(words, " Its fairness was always at least %.2f.",
		    moments_mean(&least_fair->fairness));
	if (least_fair != NULL && safest->is_unfair && found->fair.slowest != NULL) {
		text_add(
		    words, " The best lock that stayed fair is %s.", found->fair.slowest->lock);
		add_worst_speed(words, &found->fair);
	}
	if (safest->costly != NULL)
		text_add(words, " %s used much more CPU time than another lock on %s.",
		    safest->costly->lock, slice_place(safest->costly->slice));
	if (safest->is_risky)
		text_add(words, " But every lock collapsed or starved a thread somewhere.");
	else if (found->fastest.is_risky)
		text_add(words, " %s was faster, but it collapsed or starved a thread.",
		    found->fastest.slowest->lock);
}

static void
add_best_choice(struct strings *sentences, const struct summary *summary, bool has_undecided)
{
	const struct all_rounders found = all_rounders_find(summary);
	struct text words = {0};
	uint32_t most_threads = 0;

	if (found.safest.slowest == NULL)
		return;
	if (summary->anomalies.groups_using_disturbed > 0)
		text_add(&words, "The machine was busy, so this advice may be wrong. ");
	text_add(&words, "%s, %s is the best choice.",
	    has_undecided ? "Except where the machine was too busy" : "Overall",
	    found.safest.slowest->lock);
	add_worst_speed(&words, &found.safest);
	add_costs(&words, &found);
	if (found.as_safe.count > 0)
		text_add(&words, " %s may be just as fast.", locks_in_brief(found.as_safe));
	strings_take(sentences, words.chars);
	each_slice (slice, summary)
		most_threads = MAX(most_threads, slice->group->threads);
	strings_add(sentences, "This advice covers only this run, which went up to %s.",
	    format_threads(most_threads).chars);
}

void
add_all_rounder(struct strings *sentences, const struct summary *summary)
{
	bool has_readers = false, has_undecided = false, top_is_undecided = false;

	each_slice (slice, summary) {
		has_undecided |= slice->stalls_hide_winner;
		top_is_undecided |=
		    slice->stalls_hide_winner && slice_has_most_threads(summary, slice);
		each_row (row, slice)
			has_readers |= row_reads(row) > 0;
	}
	/* A scorecard gives better answers. */
	if (summary->run->condition_count > 0)
		return;
	if (summary->run->source != MEASURED || summary->results->scenario_count < 2 ||
	    summary->results->locks.count < 2 || summary->round_count < 2 || has_readers)
		return;
	/* Locks collapse at the most threads, so a choice made without those could be the worst. */
	if (top_is_undecided)
		strings_add(
		    sentences, "The machine was too busy to show which lock is best overall.");
	else
		add_best_choice(sentences, summary, has_undecided);
}
