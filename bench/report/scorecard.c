/* The scorecard's table, and the sentences that say which lock to use. */
#include <math.h>
#include <string.h>

#include "analysis/scorecard.h"
#include "measure/sweep.h"
#include "report/report.h"

enum { MOST_LOCKS_IN_AN_ANSWER = 6 };
/* Latencies within this ratio of each other are named as one. */
static const double LIKE_LATENCY_RATIO = 1.1;

const char SCORE_MARKS_LEGEND[] =
    "C: collapses. S: starves a thread. H: heavy CPU use. !: disturbed.";

const char CONDITIONS_LEGEND[] =
    "Contended: a thread on each CPU wants the lock. Oversubscribed: threads outnumber CPUs. "
    "Stalled: the holder sometimes sleeps. Hog: how long others wait while one thread keeps "
    "retaking the lock. Wakeups: a queue with condition variables. Tail: the p99 wait at half "
    "load.";

static const char *const QUESTIONS[] = {[WITH_OWN_CPUS] = "If every thread has a CPU of its own",
    [IN_ORDINARY_PROCESS] = "In an ordinary process, where threads get preempted"};

static const char *
value_in_brief(double value)
{
	return value < 0.01 ? "<.01" : string_kept("%.2f", value);
}

const char *
score_in_brief(const struct scored_lock *lock, enum condition condition)
{
	const struct score *const score = &lock->scores[condition];
	const char *const marks =
	    string_kept("%s%s%s%s", score->collapses ? "C" : "", score->starves ? "S" : "",
		score->uses_much_cpu ? "H" : "", score->is_disturbed ? "!" : "");

	if (lock->failed)
		return "failed";
	return string_kept("%s%s%s", score->row != NULL ? value_in_brief(score->value) : "-",
	    marks[0] != '\0' ? " " : "", marks);
}

/* The answers. */

/* Locks with like mean scores can differ greatly in one condition, so each one's worst is given. */
static void
add_lowest_scores(struct text *words, const struct answer *answer)
{
	const size_t named = answer->lock_count <= MOST_LOCKS_IN_AN_ANSWER ?
	    answer->lock_count :
	    MOST_LOCKS_IN_AN_ANSWER - 1;
	struct strings scores = {0};

	for (size_t i = 0; i < named; i++) {
		const struct score *const lowest = answer->locks[i]->lowest;

		strings_add(&scores, "%s%s (%s)", value_in_brief(lowest->value),
		    named > 1 ? string_kept(" for %s", answer->locks[i]->lock->name) : "",
		    CONDITION_NAMES[lowest->condition]);
	}
	if (named > 1)
		text_add(words, " Their worst scores are %s.", list_in_full(scores));
	else
		text_add(words, " The worst score of %s is %s.", answer->locks[0]->lock->name,
		    list_in_full(scores));
}

/* The first lock's CPU use, and its fairness in the condition that matters most. */
static void
add_cost(struct text *words, const struct answer *answer, enum condition needed)
{
	const struct scored_lock *const lock = answer->locks[0]->lock;
	const struct row *const row = lock->scores[needed].row;
	struct strings heavy = {0}, costs = {0};

	for (size_t i = 0; i < answer->condition_count; i++)
		if (lock->scores[answer->conditions[i]].uses_much_cpu)
			strings_add(&heavy, "%s", CONDITION_NAMES[answer->conditions[i]]);
	if (!isnan(row->cpus_used))
		strings_add(&costs, "uses %.1f CPUs", row->cpus_used);
	if (row->fairness.count > 0)
		strings_add(&costs, "has fairness %.2f", moments_mean(&row->fairness));
	if (costs.count > 0)
		text_add(words, " When %s, %s %s.", CONDITION_NAMES[needed], lock->name,
		    list_in_full(costs));
	if (heavy.count > 0)
		text_add(
		    words, " Its CPU use is heavy in these conditions: %s.", list_in_full(heavy));
}

/* Why a lock was no candidate. The reasons are in the order of their weight. */
static const char *
exclusion_in_words(const struct assessment *other, const struct assessment *best)
{
	if (other->lacks_a_score)
		return other->lock->failed ? "failed" : "lacks a score";
	if (best->collapses || best->starves)
		return "has more flaws";
	if (other->collapses)
		return "collapses";
	return other->starves ? "starves a thread" : "only spins";
}

static const char *
sureness_in_words(const struct scorecard *card, enum question question)
{
	const struct answer *const answer = &card->answers[question];
	struct strings reasons = {0};

	if (answer->has_few_rounds)
		return "Too few rounds ran to be sure; raise --rounds.";
	if (answer->lock_count > 1)
		return "This run can't tell them apart.";
	if (answer->runner_up != NULL)
		return string_kept("It is clearly ahead of %s, whose mean score is %.0f%% lower.",
		    answer->runner_up->name, 100 * (1 - answer->runner_up_ratio));
	if (card->lock_count == 1)
		return "No other lock ran, so there is nothing to compare it with.";
	each_scored_lock (lock, card)
		if (!lock->assessments[question].is_answer)
			strings_add_once(&reasons,
			    exclusion_in_words(&lock->assessments[question], answer->locks[0]));
	return string_kept("Every other lock is ruled out, because it %s.",
	    list_in_brief(reasons, SIZE_MAX, " or "));
}

static const char *
answer_in_words(const struct scorecard *card, enum question question)
{
	const struct answer *const answer = &card->answers[question];
	struct strings names = {0}, collapsing = {0};
	struct text words = {0};

	if (answer->condition_count == 0)
		return question == WITH_OWN_CPUS ?
		    "no answer, since this run has no contention between CPUs." :
		    "no answer, since this run has no oversubscribed samples.";
	if (answer->lock_count == 0)
		return "no answer, since no lock has a score in every condition.";
	for (size_t i = 0; i < answer->lock_count; i++) {
		const struct scored_lock *const lock = answer->locks[i]->lock;

		strings_add(&names, "%s", lock->name);
		if (question == WITH_OWN_CPUS && lock->scores[CONDITION_OVERSUBSCRIBED].collapses)
			strings_add(&collapsing, "%s", lock->name);
	}
	const char *const choices = list_in_brief(names, MOST_LOCKS_IN_AN_ANSWER, " or ");
	const struct assessment *const best = answer->locks[0];
	const bool spins = question == IN_ORDINARY_PROCESS && !best->lock->may_sleep;

	if (answer->is_disturbed)
		text_add(&words,
		    "no sure answer, since the machine was busy. Run again when it is idle. So far "
		    "the best is %s%s.",
		    choices, spins ? ", which only spins" : "");
	else if (best->collapses || best->starves)
		text_add(&words, "no lock here is safe, since each %s. The least bad is %s.",
		    best->collapses ? "collapses" : "starves a thread or collapses", choices);
	else if (spins)
		text_add(&words, "no lock here is safe. The least bad is %s, which only spins.",
		    choices);
	else
		text_add(&words, "use %s.", choices);
	if (!answer->is_disturbed)
		text_add(&words, " %s", sureness_in_words(card, question));
	add_lowest_scores(&words, answer);
	add_cost(&words, answer, NEEDED_CONDITIONS[question]);
	if (collapsing.count > 0)
		text_add(&words, " If threads ever share a CPU, %s will collapse.",
		    locks_in_brief(collapsing));
	if (spins)
		text_add(&words, " Try more locks that sleep, such as futex.");
	return text_keep(&words);
}

enum flaw { COLLAPSES, STARVES };

/* Every lock is named, however many there are. */
static void
add_flaws(struct strings *sentences, const struct scorecard *card, enum flaw flaw)
{
	struct text words = {0};

	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++) {
		struct strings names = {0};
		bool are_all_disturbed = true;

		each_scored_lock (lock, card) {
			const struct score *const score = &lock->scores[condition];

			if (flaw == COLLAPSES ? score->collapses : score->starves) {
				strings_add(&names, "%s", lock->name);
				are_all_disturbed &= score->is_disturbed;
			}
		}
		if (names.count > 0)
			text_add_item(&words, "; ", "%s (%s%s)", locks_in_full(names),
			    CONDITION_NAMES[condition],
			    are_all_disturbed ? ", on a busy machine" : "");
	}
	if (words.length > 0)
		strings_add(sentences, "%s: %s.",
		    flaw == COLLAPSES ? "Collapsed" : "Starved a thread", text_keep(&words));
}

/* Names the conditions that have no scores, and the locks that a condition had to leave out. */
static void
add_omissions(
    struct strings *sentences, const struct scorecard *card, const struct results *results)
{
	struct strings absent = {0};

	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++) {
		if (card->groups[condition] == NULL)
			strings_add(&absent, "%s", CONDITION_NAMES[condition]);
		if (card->was_too_busy[condition])
			strings_add(sentences,
			    "The machine was too busy to score %s: no lock kept up with the "
			    "requests.",
			    CONDITION_NAMES[condition]);
	}
	if (absent.count > 0)
		strings_add(sentences, "Not run%s: %s.",
		    results->complete && results->findings.count == 0 ?
			" with this number of CPUs or these locks" :
			"",
		    list_in_full(absent));
	each_item (const struct condition_record, record, results->run.scorecard,
	    results->run.condition_count)
		if (record->left_out.count > 0 && record->condition < CONDITION_COUNT)
			strings_add(sentences, "Left out of %s, as %s are too many: %s.",
			    CONDITION_NAMES[record->condition],
			    format_threads(record->threads).chars,
			    strings_in_prose(&record->left_out));
}

/* Scores can differ much between regimes, so each column's is named if it ran in several. */
static void
add_regimes(struct strings *sentences, const struct scorecard *card)
{
	double regimes_ns[CONDITION_COUNT];
	struct text words = {0};

	memcpy(regimes_ns, card->regimes_ns, sizeof(regimes_ns));
	for (enum condition first = 0; first < CONDITION_COUNT; first++) {
		const double ns = regimes_ns[first];
		struct strings names = {0};

		for (enum condition condition = first; ns > 0 && condition < CONDITION_COUNT;
		     condition++)
			if (regimes_ns[condition] > ns / LIKE_LATENCY_RATIO &&
			    regimes_ns[condition] < ns * LIKE_LATENCY_RATIO) {
				strings_add(&names, "%s", CONDITION_NAMES[condition]);
				regimes_ns[condition] = NAN; /* so that it is named only once */
			}
		if (names.count > 0)
			text_add_item(
			    &words, "; ", "about %s for %s", regime_name(ns), list_in_full(names));
	}
	if (words.length > 0)
		strings_add(sentences,
		    "The latency between CPUs changed during the run, and scores depend on it. The "
		    "scores use only the samples taken at %s. To see another latency, use "
		    "--regime.",
		    text_keep(&words));
}

static bool
has_own_scenario(const struct run_record *run)
{
	each_item (const struct scenario, scenario, run->scenarios, run->scenario_count)
		if (!scenario_is_default(scenario))
			return true;
	return false;
}

/* The tables. People get a column for each condition, and programs a row for each score. */

static struct table
table_for_people(const struct scorecard *card, const struct summary *summary)
{
	struct table table = {0};

	strings_add(&table.before,
	    "Scorecard%s%s: in each column, the best lock scores 1. Lower is worse.",
	    source_mark(summary->run->source), summary->results->complete ? "" : " (partial run)");
	strings_add(&table.before, "%s", CONDITIONS_LEGEND);
	strings_add(&table.before, "%s", SCORE_MARKS_LEGEND);
	add_regimes(&table.before, card);
	each_scored_lock (lock, card) {
		table_begin_row(&table);
		put_text(&table, NULL, "lock", lock->name);
		for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
			if (card->groups[condition] != NULL)
				put_text(&table, NULL, CONDITION_NAMES[condition],
				    score_in_brief(lock, condition));
	}
	return table;
}

static const char *
marks_for_programs(const struct scored_lock *lock, const struct score *score)
{
	struct text marks = {0};

	if (score->row == NULL)
		return lock->failed ? "failed" : "unmeasured";
	if (score->collapses)
		text_add_item(&marks, " ", "collapses");
	if (score->starves)
		text_add_item(&marks, " ", "starves");
	if (score->uses_much_cpu)
		text_add_item(&marks, " ", "heavy_cpu");
	return text_keep(&marks);
}

static void
add_score(struct table *table, const struct scored_lock *lock, const struct score *score,
    uint32_t threads, enum source source)
{
	static const char *const units[] = {[BY_OPS_PER_SEC] = "ops_per_sec",
	    [BY_VISITOR_WAIT] = "visitor_wait_ns",
	    [BY_P99_WAIT] = "p99_ns"};
	const struct row *const row = score->row;
	struct text questions = {0};

	if (lock->assessments[WITH_OWN_CPUS].is_answer)
		text_add_item(&questions, " ", "own_cpus");
	if (lock->assessments[IN_ORDINARY_PROCESS].is_answer)
		text_add_item(&questions, " ", "ordinary");
	table_begin_row(table);
	put_text(table, "lock", NULL, lock->name);
	put_text(table, "condition", NULL, CONDITION_NAMES[score->condition]);
	put_data(table, "score", score->value);
	put_data(table, "ci_low", score->interval.low);
	put_data(table, "ci_high", score->interval.high);
	put_data(table, "cpus_used", row != NULL ? row->cpus_used : NAN);
	put_data(table, "fairness", row != NULL ? moments_mean(&row->fairness) : NAN);
	put_data(table, "figure", score->figure);
	put_text(table, "unit", NULL, units[CONDITION_SCORED_BY[score->condition]]);
	put_text(table, "mark", NULL, marks_for_programs(lock, score));
	put_data(table, "threads", threads);
	put_data(table, "rounds", row != NULL ? (double)score->figures.count : NAN);
	put_text(table, "regime", NULL, row != NULL ? regime_name(row->slice->regime_ns) : NULL);
	put_data(table, "disturbed",
	    row != NULL || score->is_disturbed ? (double)score->is_disturbed : NAN);
	put_text(table, "answer", NULL, text_keep(&questions));
	put_text(table, "source", NULL, SOURCE_NAMES[source]);
}

static struct table
table_for_programs(const struct scorecard *card, enum source source)
{
	struct table table = {0};

	add_score(&table, &(struct scored_lock){0}, &(struct score){0}, 0, source);
	table_keep_only_columns(&table);
	each_scored_lock (lock, card)
		for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
			if (card->groups[condition] != NULL)
				add_score(&table, lock, &lock->scores[condition],
				    card->groups[condition]->threads, source);
	return table;
}

struct report_part
scorecard_part(const struct summary *summary, enum format format)
{
	struct report_part part = {.title = "Scorecard"};

	if (summary->run->condition_count == 0)
		return part;
	const struct scorecard card = scorecard_make(summary);

	part.table = format_is_for_people(format) ? table_for_people(&card, summary) :
						    table_for_programs(&card, summary->run->source);
	add_omissions(&part.notes, &card, summary->results);
	add_flaws(&part.notes, &card, COLLAPSES);
	add_flaws(&part.notes, &card, STARVES);
	if (has_own_scenario(summary->run))
		strings_add(&part.notes,
		    "The scorecard uses fixed conditions with no readers, not your workload.");
	for (enum question question = 0; question < QUESTION_COUNT; question++)
		strings_add(
		    &part.notes, "%s: %s", QUESTIONS[question], answer_in_words(&card, question));
	strings_add_all(&part.table.after, &part.notes);
	return part;
}
