/* Scores each lock in each condition, marks its flaws, and chooses the locks to recommend. */
#include "analysis/scorecard.h"

#include <math.h>

#include "analysis/explanation.h"
#include "base/alloc.h"

/* Shorter waits differ mostly by the clock's cost and by cache misses, so they count as this. */
static const double SHORTEST_WAIT_NS = 1000;
/* A visitor is starved if its mean wait is this many of the hog's holds. A FIFO lock takes 1. */
static const double STARVED_VISITOR_HOLDS = 50;
/* Equal threads are starved if one sits out this share of the windows, or below this fairness. */
static const double STARVED_WINDOW_SHARE = 0.25, STARVED_FAIRNESS = 0.55;
/* CPU use is heavy at this many times that of a lock with at least this share of its score. */
static const double HEAVY_CPU_RATIO = 1.5, SIMILAR_SCORE_RATIO = 0.8;
/* Runs differ by up to a tenth, so a lock is behind only if it is surely below this ratio. */
static const double BEHIND_RATIO = 0.9;
/* With fewer, one odd round can decide the answer. */
enum { FEWEST_ROUNDS = 3 };

const enum condition NEEDED_CONDITIONS[] = {
    [WITH_OWN_CPUS] = CONDITION_CONTENDED, [IN_ORDINARY_PROCESS] = CONDITION_OVERSUBSCRIBED};

/* Figures: ops/s or a wait, for each round. */

static bool
is_scored_by_wait(enum condition condition)
{
	return CONDITION_SCORED_BY[condition] != BY_OPS_PER_SEC;
}

/*
 * The mean, since a starved visitor has a few long waits, which a percentile could miss. If no
 * visit was recorded, the whole window counts as the wait.
 */
static double
visitor_wait_ns(const struct detail *detail)
{
	const struct latency_record *const visits = detail->measured.read_latency;
	double total_ns = 0, count = 0;

	for (size_t i = 0; visits != NULL && i < visits->bin_count; i++) {
		total_ns += visits->waits[i].ns * visits->waits[i].count;
		count += visits->waits[i].count;
	}
	/* A visitor that is kept out for the whole window has only an early wait. */
	for (size_t i = 0; visits != NULL && i < visits->early_ns.count; i++)
		total_ns += (double)visits->early_ns.items[i];
	return count > 0 ? total_ns / count : detail->sample.wall_ns;
}

static void
add_waits(struct score *score)
{
	const struct row *const row = score->row;
	const double floor_ns = fmax(SHORTEST_WAIT_NS, row_all_waits(row).clock_step_ns);

	if (CONDITION_SCORED_BY[score->condition] == BY_VISITOR_WAIT) {
		/* A round has one latency sample. */
		for (size_t i = 0; i < row->detail_count; i++) {
			const struct detail *const detail = row->details[i];

			if (detail->instrument != INSTRUMENT_LATENCY)
				continue;
			observations_add(&score->figures, detail->sample.round,
			    fmax(visitor_wait_ns(detail), floor_ns));
			score->is_disturbed |= detail->sample.lost_share > MOST_LOST_SHARE;
		}
		observations_sort(&score->figures);
	} else if (row->tail.falls_behind) {
		/* It has no p99, so all its time in a round counts as the wait. */
		each_item (const struct round_total, round, row->rounds, row->round_count)
			observations_add(
			    &score->figures, round->round, fmax(round->wall_ns, floor_ns));
		score->collapses = true;
	} else {
		each_item (
		    const struct observation, p99, row->tail.p99s.items, row->tail.p99s.count)
			observations_add(&score->figures, p99->batch, fmax(p99->value, floor_ns));
	}
}

static struct score
score_of_row(const struct row *row, enum condition condition)
{
	struct score score = {.condition = condition,
	    .row = row,
	    .figures.stall_bias = row->rates.stall_bias,
	    .is_disturbed = row->is_disturbed};

	if (is_scored_by_wait(condition))
		add_waits(&score);
	else
		/* A round without one operation counts as having one, to keep its logarithm. */
		each_item (const struct round_total, round, row->rounds, row->round_count)
			observations_add(&score.figures, round->round,
			    fmax(round->ops, 1) / round->wall_ns * NS_PER_S);
	keep(score.figures.items);
	score.figure = observations_mean(&score.figures, GEOMETRIC_MEAN);
	return score;
}

static struct score
no_score(enum condition condition)
{
	return (struct score){
	    .condition = condition, .figure = NAN, .value = NAN, .interval = {NAN, NAN}};
}

/* Takes the lock's figures from the commonest regime that has any. */
static struct score
find_score(const struct summary *summary, const struct group *group, const struct scored_lock *lock,
    enum condition condition)
{
	each_item (const struct slice, slice, summary->slices, summary->all_slice_count) {
		each_row (row, slice) {
			if (slice->group != group || lock->failed ||
			    !string_equal(row->lock, lock->name))
				continue;
			const struct score score = score_of_row(row, condition);

			if (score.figures.count > 0)
				return score;
		}
	}
	return no_score(condition);
}

/* Scores and marks. */

/* The logarithm of how much better a is than b, paired by round. */
static struct estimate
log_advantage(const struct score *a, const struct score *b)
{
	const struct score *const over = is_scored_by_wait(a->condition) ? b : a;
	const struct score *const under = is_scored_by_wait(a->condition) ? a : b;
	struct estimate estimate =
	    paired_log_ratio(&under->figures, &over->figures, GEOMETRIC_MEAN);

	/* They have no round in common, so the ratio has no interval. */
	if (isnan(estimate.value))
		estimate.value = log(over->figure / under->figure);
	return estimate;
}

static bool
starves_a_thread(const struct score *score)
{
	const struct row *const row = score->row;

	/* Threads that share a CPU sit out under any lock, and so do those that were stalled. */
	if (row->is_oversubscribed)
		return false;
	if (CONDITION_SCORED_BY[score->condition] == BY_VISITOR_WAIT)
		return score->figure >= STARVED_VISITOR_HOLDS * (double)row->scenario->hold_ns;
	if (score->condition != CONDITION_CONTENDED || row->is_disturbed)
		return false;
	return (double)row->starved_samples >= STARVED_WINDOW_SHARE * (double)row->sample_count ||
	    moments_mean(&row->fairness) < STARVED_FAIRNESS;
}

/* Marks a collapse, or else heavy CPU use. `contended` is the same lock's score there. */
static void
mark_score(struct score *score, const struct score *contended, const struct scorecard *card)
{
	/* This finds a collapse even if every lock in the run has it. */
	if (score->condition == CONDITION_OVERSUBSCRIBED && contended->row != NULL &&
	    contended->row->scenario == score->row->scenario)
		score->collapses |= contended->figure >= COLLAPSE_FACTOR * score->figure;
	each_scored_lock (lock, card) {
		const struct score *const rival = &lock->scores[score->condition];

		if (rival->row == NULL)
			continue;
		/* A rival that is fast only because it starves threads shows no collapse. */
		if (!is_scored_by_wait(score->condition) && !rival->starves)
			score->collapses |= row_has_collapsed(score->row, rival->row);
		if (rival->value >= SIMILAR_SCORE_RATIO * score->value)
			score->uses_much_cpu |= score->row->cpus_used >
			    HEAVY_CPU_RATIO * fmax(rival->row->cpus_used, 1);
	}
	score->uses_much_cpu &= !score->collapses;
}

static bool
no_lock_kept_up_on_busy_machine(const struct slice *slice)
{
	each_row (row, slice)
		if (row_competes(row) && !(row->tail.falls_behind && row->is_disturbed))
			return false;
	return true;
}

static void
score_condition(struct scorecard *card, const struct summary *summary, enum condition condition)
{
	const struct score *best = NULL;

	each_item (struct scored_lock, lock, card->locks, card->lock_count) {
		struct score *const score = &lock->scores[condition];

		*score = find_score(summary, card->groups[condition], lock, condition);
		lock->may_sleep |= score->row != NULL && score->row->cell->may_sleep;
		if (score->row != NULL && (best == NULL || log_advantage(score, best).value > 0))
			best = score;
	}
	if (best == NULL)
		return;
	card->was_too_busy[condition] = no_lock_kept_up_on_busy_machine(best->row->slice);
	card->regimes_ns[condition] =
	    card->was_too_busy[condition] ? NAN : best->row->slice->regime_ns;
	each_item (struct scored_lock, lock, card->locks, card->lock_count) {
		struct score *const score = &lock->scores[condition];

		if (score->row == NULL)
			continue;
		if (card->was_too_busy[condition]) {
			*score = no_score(condition);
			score->is_disturbed = true;
			continue;
		}
		const struct estimate ratio = log_advantage(score, best);

		score->value = fmin(exp(ratio.value), 1);
		score->interval = score == best ? (struct interval){1, 1} :
						  estimate_exp_interval(ratio, ALPHA_95);
		score->starves = starves_a_thread(score);
	}
	each_item (struct scored_lock, lock, card->locks, card->lock_count)
		if (lock->scores[condition].row != NULL)
			mark_score(
			    &lock->scores[condition], &lock->scores[CONDITION_CONTENDED], card);
}

/* The answers. */

/* What counts against a lock. One of each outweighs any number of those above it. */
enum {
	PENALTY_FOR_SPINNING = 1,
	PENALTY_FOR_STARVING = 2,
	PENALTY_FOR_DISTURBED_COLLAPSE = PENALTY_FOR_STARVING * (CONDITION_COUNT + 1),
	PENALTY_FOR_COLLAPSE = PENALTY_FOR_DISTURBED_COLLAPSE * (CONDITION_COUNT + 1),
};

static struct assessment
assess(const struct scored_lock *lock, const struct answer *answer, enum question question)
{
	struct assessment total = {
	    .lock = lock, .lowest = &lock->scores[NEEDED_CONDITIONS[question]]};

	if (question == IN_ORDINARY_PROCESS && !lock->may_sleep)
		total.penalty = PENALTY_FOR_SPINNING;
	for (size_t i = 0; i < answer->condition_count; i++) {
		const struct score *const score = &lock->scores[answer->conditions[i]];

		total.lacks_a_score |= score->row == NULL;
		total.collapses |= score->collapses;
		total.starves |= score->starves;
		total.log_scores += log(score->value);
		if (score->value < total.lowest->value)
			total.lowest = score;
		if (score->collapses)
			total.penalty += score->is_disturbed ? PENALTY_FOR_DISTURBED_COLLAPSE :
							       PENALTY_FOR_COLLAPSE;
		if (score->starves)
			total.penalty += PENALTY_FOR_STARVING;
	}
	return total;
}

/* The mean of log_advantage() over the conditions that count. Their samples are independent. */
static struct estimate
mean_log_advantage(
    const struct scored_lock *a, const struct scored_lock *b, const struct answer *answer)
{
	const double count = (double)answer->condition_count;
	struct estimate sum = {.degrees = 1};
	double bias = 0;

	each_item (const enum condition, condition, answer->conditions, answer->condition_count) {
		const struct estimate loss =
		    log_advantage(&b->scores[*condition], &a->scores[*condition]);

		sum = estimate_difference(sum, loss);
		bias += loss.most_bias;
	}
	return (struct estimate){.value = sum.value / count,
	    .standard_error = sum.standard_error / count,
	    .degrees = sum.degrees,
	    .most_bias = bias / count};
}

static int
compare_candidates(const void *left, const void *right)
{
	const struct assessment *const a = *(struct assessment *const *)left;
	const struct assessment *const b = *(struct assessment *const *)right;

	return a->log_scores != b->log_scores ? ORDER(b->log_scores, a->log_scores) : ORDER(a, b);
}

/* Lists the locks with every score and the lowest penalty, best first. Returns their number. */
static size_t
list_candidates(struct assessment **candidates, struct scorecard *card, enum question question)
{
	size_t count = 0;

	each_item (struct scored_lock, lock, card->locks, card->lock_count) {
		struct assessment *const total = &lock->assessments[question];

		*total = assess(lock, &card->answers[question], question);
		if (total->lacks_a_score)
			continue;
		if (count > 0 && total->penalty < candidates[0]->penalty)
			count = 0;
		if (count == 0 || total->penalty == candidates[0]->penalty)
			candidates[count++] = total;
	}
	sort_array(candidates, count, compare_candidates);
	return count;
}

static void
answer_question(struct scorecard *card, enum question question)
{
	struct answer *const answer = &card->answers[question];
	struct assessment **const candidates =
	    keep(new_array(struct assessment *, card->lock_count));
	bool has_needed = false;

	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++) {
		const struct group *const group = card->groups[condition];

		answer->is_disturbed |= card->was_too_busy[condition];
		if (group == NULL || card->was_too_busy[condition] ||
		    (question == WITH_OWN_CPUS && group->oversubscribed))
			continue;
		answer->conditions[answer->condition_count++] = condition;
		has_needed |= condition == NEEDED_CONDITIONS[question];
	}
	if (!has_needed) {
		answer->condition_count = 0;
		return;
	}
	const size_t count = list_candidates(candidates, card, question);

	answer->locks = keep(new_array(const struct assessment *, count));
	for (size_t i = 0; i < count; i++) {
		const struct estimate ratio =
		    mean_log_advantage(candidates[i]->lock, candidates[0]->lock, answer);

		if (!(estimate_interval(ratio, ranking_alpha(count)).high < log(BEHIND_RATIO))) {
			candidates[i]->is_answer = true;
			answer->locks[answer->lock_count++] = candidates[i];
		} else if (answer->runner_up == NULL) {
			answer->runner_up = candidates[i]->lock;
			answer->runner_up_ratio = exp(ratio.value);
		}
	}
	for (size_t i = 0; count > 0 && i < answer->condition_count; i++) {
		const enum condition condition = answer->conditions[i];

		answer->has_few_rounds |=
		    candidates[0]->lock->scores[condition].figures.count < FEWEST_ROUNDS;
		/* Stalls can also give a lock a flaw, so those of the locks that lost count too. */
		each_scored_lock (lock, card)
			answer->is_disturbed |= lock->scores[condition].is_disturbed;
	}
}

struct scorecard
scorecard_make(const struct summary *summary)
{
	const struct results *const results = summary->results;
	struct scorecard card = {
	    .locks = keep(new_array(struct scored_lock, results->locks.count))};

	each_item (const struct group, group, results->groups, results->group_count)
		if (group->condition != NULL && group->condition->condition < CONDITION_COUNT)
			card.groups[group->condition->condition] = group;
	for (size_t i = 0; i < results->locks.count; i++) {
		const char *const name = results->locks.items[i];

		if (!string_equal(name, "none"))
			card.locks[card.lock_count++] = (struct scored_lock){
			    .name = name, .failed = results_lock_failed(results, name)};
	}
	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
		score_condition(&card, summary, condition);
	for (enum question question = 0; question < QUESTION_COUNT; question++)
		answer_question(&card, question);
	return card;
}
