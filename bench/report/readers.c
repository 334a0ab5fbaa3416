/* Sentences on roles: which locks starve one, and when sharing reads beats a mutex. */
#include <inttypes.h>
#include <math.h>

#include "analysis/axis.h"
#include "analysis/winners.h"
#include "report/report.h"

enum { MOST_LOCKS_DESCRIBED = 3, MOST_CHALLENGERS = 8 };

const char *
starvation_in_words(const struct row *row)
{
	const enum thread_role starved = row_starved_role(row);
	const enum thread_role other = starved == FIRST_ROLE ? SECOND_ROLE : FIRST_ROLE;
	const char *const name = scenario_role_name(row->scenario, starved);

	return string_kept(
	    "it starves %ss, with %s operations a second for a %s against %s for a %s", name,
	    format_si(row->thread_rates[starved]).chars, name,
	    format_si(row->thread_rates[other]).chars, scenario_role_name(row->scenario, other));
}

void
add_starved_roles(struct strings *sentences, const struct curve *curve)
{
	struct strings named = {0}, others = {0};

	/* Name each lock once, at the most threads at which it starves a role. */
	for (size_t i = curve->slice_count; i > 0; i--) {
		each_row (row, &curve->slices[i - 1]) {
			if (row_starved_role(row) == ROLE_COUNT ||
			    strings_contain(&named, row->lock))
				continue;
			strings_add(&named, "%s", row->lock);
			if (named.count > MOST_LOCKS_DESCRIBED)
				strings_add(&others, "%s", row->lock);
			else
				strings_add(sentences, "Beware of %s on %s: %s.", row->lock,
				    slice_place(row->slice), starvation_in_words(row));
		}
	}
	if (others.count > 0)
		strings_add(sentences, "%s also starve there under %s.",
		    scenario_names_roles(curve->slices->scenario) ? "Threads" :
								    "Readers or writers",
		    locks_in_brief(others));
	strings_free(&named);
}

const char *
starvation_note(const struct summary *summary, enum thread_role role)
{
	struct strings locks = {0}, roles = {0};

	each_slice (slice, summary) {
		each_row (row, slice) {
			if (row_starved_role(row) != role)
				continue;
			strings_add_once(&locks, row->lock);
			strings_add_once(
			    &roles, string_kept("%ss", scenario_role_name(row->scenario, role)));
		}
	}
	if (locks.count == 0)
		return NULL;
	return string_kept(
	    "Beware: %s can starve under %s.", list_in_full(roles), list_in_full(locks));
}

/* The slices at the most threads that differ only in their share of reads. */
struct read_sweep {
	const char *title;
	const struct slice **slices;
	size_t count;
	/* Where a lock starts to win depends on every share of reads, so all must be decided. */
	bool stalls_hide_winner;
	struct text unsure; /* the locks that are neither surely faster nor surely slower */
};

/* "90% reads (1.52x mcs, 1.40-1.65)" */
static const char *
ratio_in_words(struct mutex_ratio versus)
{
	struct text words = {0};

	text_add(&words, "%" PRIu64 "%% reads (%.2fx %s", versus.mutex->scenario->read_pct,
	    versus.ratio, versus.mutex->lock);
	if (!versus.mutex->is_simulated && isfinite(versus.interval.high))
		text_add(&words, ", %.2f-%.2f", versus.interval.low, versus.interval.high);
	return string_kept("%s)", text_keep(&words));
}

/*
 * "rw-futex is clearly faster from 90% reads (...)". NULL if it never ran beside a mutex, or if it
 * was added to the sweep's unsure locks instead.
 */
static const char *
challenger_in_words(struct read_sweep *sweep, const struct row *lock, double alpha)
{
	const char *const ahead = lock->is_simulated ? "ahead" : "clearly faster";
	const char *const behind = lock->is_simulated ? "is behind" : "is clearly slower";
	struct mutex_ratio last = {0}, from = {0}; /* `from` starts the wins that last to the end */
	struct strings wins = {0};
	const char *earlier = "";

	for (size_t i = 0; i < sweep->count; i++) {
		each_row (row, sweep->slices[i]) {
			if (row->cell->lock != lock->cell->lock || !row_competes(row))
				continue;
			/* It must not be surer than the table. */
			const struct mutex_ratio versus = ratio_to_mutex(
			    row, fmin(alpha, ranking_alpha(row->slice->competing_count)));

			if (versus.mutex == NULL)
				continue;
			sweep->stalls_hide_winner |= row->slice->stalls_hide_winner;
			if (versus.wins)
				strings_add(&wins, "%" PRIu64 "%%", row->scenario->read_pct);
			else
				earlier = strings_join(&wins, ", ");
			from = last.wins ? from : versus;
			last = versus;
		}
	}
	strings_free(&wins);
	if (last.mutex == NULL)
		return NULL;
	if (last.wins)
		return string_kept("%s is %s %s %s%s%s", lock->lock, ahead,
		    from.mutex == last.mutex ? "at" : "from", ratio_in_words(from),
		    earlier[0] != '\0' ? " and at " : "", earlier);
	const uint64_t read_pct = last.mutex->scenario->read_pct;
	const bool is_at_last_share = last.mutex->slice == lock->slice;
	const char *const but =
	    earlier[0] != '\0' ? string_kept(", but is %s at %s", ahead, earlier) : "";

	if (last.loses)
		return string_kept("%s %s at %s%s", lock->lock, behind, ratio_in_words(last), but);
	if (is_at_last_share && row_has_collapsed(lock, last.mutex))
		return string_kept(
		    "%s collapsed at %" PRIu64 "%% reads%s", lock->lock, read_pct, but);
	if (!is_at_last_share || earlier[0] != '\0')
		return string_kept(
		    "%s has no certain result at %s%s", lock->lock, ratio_in_words(last), but);
	if (sweep->unsure.length == 0)
		text_add(&sweep->unsure,
		    "at %" PRIu64 "%% reads, %s may be %.2f times as fast as %s", read_pct,
		    lock->lock, last.ratio, last.mutex->lock);
	else
		text_add(&sweep->unsure, ", %s %.2f times", lock->lock, last.ratio);
	return NULL;
}

static int
compare_shares(const void *left, const void *right)
{
	const struct slice *const a = *(const struct slice *const *)left;
	const struct slice *const b = *(const struct slice *const *)right;

	return ORDER(a->scenario->read_pct, b->scenario->read_pct);
}

static void
add_crossover(struct strings *sentences, struct read_sweep *sweep, enum source source)
{
	struct text clauses = {0};
	size_t tests = 0, count = 0;

	sort_array(sweep->slices, sweep->count, compare_shares);
	const struct slice *const last = sweep->slices[sweep->count - 1];

	/* The intervals of all the locks and shares hold together. */
	each_row (row, last)
		tests += row->cell->shares_reads ? sweep->count : 0;
	each_row (row, last) {
		if (!row->cell->shares_reads || last->scenario->read_pct == 0)
			continue;
		const char *const words = challenger_in_words(sweep, row, ALPHA_95 / (double)tests);

		if (words != NULL && ++count <= MOST_CHALLENGERS)
			text_add_item(&clauses, "; ", "%s", words);
	}
	if (count > MOST_CHALLENGERS)
		text_add(&clauses, "; the table has %zu more", count - MOST_CHALLENGERS);
	if (sweep->unsure.length > 0)
		text_add_item(
		    &clauses, "; ", "%s, but that is not certain", text_keep(&sweep->unsure));
	if (clauses.length > 0)
		strings_add(sentences, "Compared with the fastest mutex on %s%s: %s.", sweep->title,
		    source_mark(source),
		    sweep->stalls_hide_winner ? "the machine was too busy to show a winner" :
						clauses.chars);
	free(clauses.chars);
}

static void
suggest_reader_writer_locks(struct strings *sentences, const struct summary *summary)
{
	bool has_readers = false, shares_reads = false;

	each_slice (slice, summary) {
		has_readers |= scenario_has_readers(slice->scenario);
		each_row (row, slice)
			shares_reads |= row->cell->shares_reads;
	}
	/* A lock that failed may have been one. */
	if (has_readers && !shares_reads && summary->results->failure_count == 0)
		strings_add(sentences,
		    "No reader-writer lock ran. Try --locks futex,rw-futex,rw-phase-fair.");
}

void
add_crossovers(struct strings *sentences, const struct summary *summary)
{
	const struct axis reads = {.kind = AXIS_SETTING, .setting = &SETTINGS[READS_SETTING]};
	struct read_sweep *const sweeps = keep(new_array(struct read_sweep, summary->curve_count));
	struct numbering titles = {0};

	each_slice (slice, summary) {
		if (slice->scenario->read_pct == NOT_SET || slice->group->threads == 1 ||
		    !slice_is_commonest(summary, slice) || !slice_has_most_threads(summary, slice))
			continue;
		const char *const title = keep(axis_remainder(&reads, slice));
		struct read_sweep *const sweep = &sweeps[numbering_add(&titles, "%s", title)];

		sweep->title = title;
		*append(sweep->slices, sweep->count) = slice;
	}
	each_item (struct read_sweep, sweep, sweeps, titles.count) {
		add_crossover(sentences, sweep, summary->run->source);
		free((void *)sweep->slices);
	}
	numbering_free(&titles);
	suggest_reader_writer_locks(sentences, summary);
}
