/* The sentences under the table of `run` and `simulate`: which lock won, and what that costs. */
#include "report/report.h"

enum { MOST_RATIOS = 8, MOST_DRAWBACKS = 2 };

/* The leader and the locks whose bands overlap its band. None if the run has no bands. */
static struct strings
locks_within_error(const struct run_record *run, const struct slice *slice)
{
	struct strings overlapping = {0};

	each_row (row, slice)
		if (has_bands(run) && slice->leader != NULL && row_competes(row) &&
		    !row_is_surely_faster(slice->leader, row, ALPHA_95))
			strings_add(&overlapping, "%s", row->lock);
	return overlapping;
}

static int
compare_rates(const void *left, const void *right)
{
	const struct row *const a = *(const struct row *const *)left;
	const struct row *const b = *(const struct row *const *)right;

	return a->rate != b->rate ? ORDER(b->rate, a->rate) : ORDER(a, b);
}

/* The model's error is too large for more than 2 digits. */
static const char *
ratio_in_brief(double ratio)
{
	if (ratio >= 9.95)
		return string_kept("%.0f", ratio);
	return string_kept(ratio >= 1 ? "%.1f" : "%.2g", ratio);
}

/* "mcs 3.1, clh 2.9", fastest first. Of many locks, only the fastest. */
static void
add_ratio_list(struct text *sentence, const struct row **rows, size_t count, double base_rate)
{
	sort_array(rows, count, compare_rates);
	for (size_t i = 0; i < count && i < MOST_RATIOS; i++)
		text_add(sentence, "%s %s %s", i > 0 ? "," : "", rows[i]->lock,
		    ratio_in_brief(rows[i]->rate / base_rate));
	if (count > MOST_RATIOS)
		text_add(sentence, ". The table has %zu slower lock%s", count - MOST_RATIOS,
		    plural(count - MOST_RATIOS));
}

/* Compares the simulated locks with the first, and says whether one wins, and which starve. */
static void
add_ratios(struct text *sentence, const struct run_record *run, const struct slice *slice)
{
	const struct row *const first = slice->rows;
	const struct row **const others = keep(new_array(const struct row *, slice->row_count));
	const struct strings leaders = locks_within_error(run, slice);
	const char *const names = locks_in_brief(leaders);
	const struct phrase threads = format_threads(slice->group->threads);
	struct strings starving = {0};
	size_t count = 0;

	each_row (row, slice)
		if (row != first && row->rate > 0 && first->rate > 0)
			others[count++] = row;
	if (count == 0)
		return;
	if (leaders.count > 1)
		text_add(sentence,
		    "at %s, there is no clear winner: %s differ by less than the model's error. %s",
		    threads.chars, names, count > 1 ? "Speed" : "In the model");
	else
		text_add(sentence, "%sat %s", count > 1 ? "speed " : "", threads.chars);
	if (count > 1) {
		text_add(sentence, " (simulated), where %s is 1:", first->lock);
		add_ratio_list(sentence, others, count, first->rate);
	} else {
		text_add(sentence, ", %s is about %s times as fast as %s (simulated)",
		    others[0]->lock, ratio_in_brief(others[0]->rate / first->rate), first->lock);
	}
	if (leaders.count == 1 && slice->competing_count > 1)
		text_add(sentence, ". The model puts %s ahead", names);
	each_row (row, slice)
		if (row->starves_threads)
			strings_add(&starving, "%s", row->lock);
	if (starving.count > 0)
		text_add(sentence, ". Beware: threads starve under %s", locks_in_brief(starving));
}

/* Adds "; spin can't keep up at 8-32 threads". Locks that do so at like counts share a clause. */
static void
add_locks_behind(struct text *sentence, const struct curve *curve)
{
	struct strings places = {0};
	struct strings *const locks = keep(new_array(struct strings, curve->slices->row_count));
	const char *without_lock = NULL;

	each_row (lock, curve->slices) {
		struct thread_set behind = {0};

		each_slice (slice, curve)
			each_row (row, slice)
				if (row->cell->lock == lock->cell->lock && row->tail.falls_behind)
					thread_set_add(&behind, slice);
		const char *const place = thread_set_in_words(&behind);

		if (string_equal(lock->lock, "none")) {
			without_lock = place;
		} else if (place != NULL) {
			strings_add_once(&places, place);
			strings_add(&locks[strings_find(&places, place)], "%s", lock->lock);
		}
	}
	for (size_t i = 0; i < places.count; i++)
		text_add_item(sentence, "; ", "%s " CANT_KEEP_UP " at %s", locks_in_brief(locks[i]),
		    places.items[i]);
	if (without_lock != NULL)
		text_add_item(
		    sentence, "; ", "at %s the rate is too high even without a lock", without_lock);
	strings_free(&places);
}

/* Whether the only locks that are fairer, or wait less, are variants of this same lock. */
static bool
is_among_variants(const struct row *row)
{
	const struct row *const rivals[] = {row->drawback.fairer, row->drawback.shorter_wait};

	if (row->tuned_base == NULL)
		return false;
	for (size_t i = 0; i < COUNT_OF(rivals); i++)
		if (rivals[i] != NULL &&
		    !string_equal(row->tuned_base, string_or(rivals[i]->tuned_base, "")))
			return false;
	return row->drawback.less_cpu == NULL && row->drawback.faster_in_role == NULL;
}

/*
 * Describes the winners' drawbacks at the most threads at which there are any, since drawbacks grow
 * with threads. add_tuning() describes those among one lock's variants.
 */
static void
add_drawbacks(struct text *sentence, const struct curve *curve)
{
	struct strings others = {0};
	size_t count = 0;

	for (size_t i = curve->slice_count; i > 0 && count == 0; i--) {
		const struct slice *const slice = &curve->slices[i - 1];

		each_row (row, slice) {
			if (slice->stalls_hide_winner || !drawback_exists(row->drawback) ||
			    row->drawback.starved_role != NULL || is_among_variants(row))
				continue;
			if (++count > MOST_DRAWBACKS)
				strings_add(&others, "%s", row->lock);
			else
				text_add(sentence, " At %s%s, %s is fast, but %s.",
				    format_threads(row->threads).chars, regime_mark(slice),
				    row->lock, drawback_in_words(row, row->drawback, NULL));
		}
	}
	if (others.count > 0)
		text_add(
		    sentence, " The table shows a drawback for %s too.", locks_in_brief(others));
}

static void
add_scenario(struct strings *sentences, const struct run_record *run, const struct curve *curve)
{
	struct text clauses = {0};

	if (run->source == SIMULATED)
		add_ratios(&clauses, run, &curve->slices[curve->slice_count - 1]);
	else
		text_add(&clauses, "%s", outcomes_in_words(curve));
	add_locks_behind(&clauses, curve);
	if (clauses.length > 0) {
		text_add(&clauses, ".");
		add_drawbacks(&clauses, curve);
		strings_add(
		    sentences, "On %s: %s", scenario_title(curve->slices->scenario), clauses.chars);
	}
	free(clauses.chars);
}

void
add_winners(struct strings *sentences, const struct summary *summary)
{
	const char *const *const bases = summary->tuned_bases;
	const bool is_open_loop = summary_is_open_loop(summary);
	bool has[UNCLEAR + 1] = {false}, has_rivals = false, spinner_won = false;

	/* If all the locks are variants of one, add_tuning() says all that is needed. */
	for (size_t i = 0; i < summary->results->locks.count; i++)
		has_rivals = has_rivals || bases[i] == NULL || !string_equal(bases[i], bases[0]);
	each_slice (slice, summary) {
		each_row (row, slice) {
			const bool won = row == slice->leader || row->standing == TIED;

			spinner_won |= won && slice->competing_count > 1 && !row->cell->may_sleep;
			if (!slice->stalls_hide_winner && (has_rivals || row->standing == TIED))
				has[row->standing] = true;
		}
	}
	each_item (const struct curve, curve, summary->curves, summary->curve_count) {
		if (has_rivals)
			add_scenario(sentences, summary->run, curve);
		has[TIED] |= add_tuning(sentences, summary, curve);
		add_starved_roles(sentences, curve);
	}
	add_collapses(sentences, summary);
	/* Crossovers and the best choice are about speed, which an open loop doesn't measure. */
	if (!is_open_loop)
		add_crossovers(sentences, summary);
	if (has[TIED] || has[UNCLEAR])
		strings_add(sentences, "A tie means within %.0f%% of the %s%s.",
		    100 * (1 - TIED_RATIO), is_open_loop ? "shortest p99" : "fastest lock",
		    has[UNCLEAR] ? ". To decide the unclear rows, use more --rounds" : "");
	if (!is_open_loop)
		add_all_rounder(sentences, summary);
	if (spinner_won)
		add_preemption_caveat(sentences, summary);
}
