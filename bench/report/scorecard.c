/* The scorecard's table, and the sentences that say which lock to use. */
#include <math.h>

#include "analysis/scorecard.h"
#include "report/report.h"

enum { MOST_LOCKS_IN_AN_ANSWER = 6 };

const char SCORE_MARKS_LEGEND[] =
    "C: collapses. S: starves a thread. H: heavy CPU use. !: disturbed.";

static const char CONDITIONS_LEGEND[] =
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

	if (score->row == NULL)
		return lock->failed ? "failed" : "-";
	return string_kept(
	    "%s%s%s", value_in_brief(score->value), marks[0] != '\0' ? " " : "", marks);
}

/* The answers. */

static bool
has_flaw(const struct score *score, enum flaw flaw)
{
	return flaw == COLLAPSES ? score->collapses : score->starves;
}

static enum condition
worst_condition(const struct scored_lock *lock, const struct answer *answer, enum question question)
{
	enum condition worst = NEEDED_CONDITIONS[question];

	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
		if (answer->counts[condition] &&
		    lock->scores[condition].value < lock->scores[worst].value)
			worst = condition;
	return worst;
}

/* Locks with like mean scores can differ greatly in one condition, so each one's worst is given. */
static void
add_lowest_scores(struct text *words, const struct answer *answer, enum question question)
{
	const size_t named = answer->lock_count <= MOST_LOCKS_IN_AN_ANSWER ?
	    answer->lock_count :
	    MOST_LOCKS_IN_AN_ANSWER - 1;
	struct strings scores = {0};

	for (size_t i = 0; i < named; i++) {
		const struct scored_lock *const lock = answer->locks[i];
		const enum condition worst = worst_condition(lock, answer, question);

		strings_add(&scores, "%s%s (%s)", value_in_brief(lock->scores[worst].value),
		    named > 1 ? string_kept(" for %s", lock->name) : "", CONDITION_NAMES[worst]);
	}
	if (named > 1)
		text_add(words, " Their worst scores are %s.", strings_in_prose(&scores));
	else
		text_add(words, " The worst score of %s is %s.", answer->locks[0]->name,
		    scores.items[0]);
	strings_free(&scores);
}

/* The first lock's CPU use and fairness under contention. */
static void
add_cost(struct text *words, const struct answer *answer, enum question question)
{
	const struct scored_lock *const lock = answer->locks[0];
	const enum condition needed = NEEDED_CONDITIONS[question];
	const struct row *const row = lock->scores[needed].row;
	struct strings heavy = {0}, costs = {0};

	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
		if (answer->counts[condition] && lock->scores[condition].uses_much_cpu)
			strings_add(&heavy, "%s", CONDITION_NAMES[condition]);
	if (!isnan(row->cpus_used))
		strings_add(&costs, "uses %.1f CPUs", row->cpus_used);
	if (row->fairness.count > 0)
		strings_add(&costs, "has fairness %.2f", moments_mean(&row->fairness));
	if (costs.count > 0)
		text_add(words, " When %s, %s %s.", CONDITION_NAMES[needed], lock->name,
		    strings_in_prose(&costs));
	if (heavy.count > 0)
		text_add(words, " Its CPU use is heavy in these conditions: %s.",
		    strings_in_prose(&heavy));
	strings_free(&heavy);
	strings_free(&costs);
}

/* Why a lock was no candidate. The reasons are in the order of their weight. */
static const char *
exclusion_in_words(const struct scored_lock *lock, const struct answer *answer)
{
	bool collapses = false, starves = false;

	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++) {
		if (!answer->counts[condition])
			continue;
		if (lock->scores[condition].row == NULL)
			return lock->failed ? "failed" : "lacks a score";
		collapses |= lock->scores[condition].collapses;
		starves |= lock->scores[condition].starves;
	}
	if (answer->flaw != NO_FLAW)
		return "has more flaws";
	if (collapses)
		return "collapses";
	return starves ? "starves a thread" : "only spins";
}

static const char *
exclusions_in_words(const struct scorecard *card, const struct answer *answer)
{
	struct strings reasons = {0};
	struct text words = {0};

	each_scored_lock (lock, card)
		if (lock != answer->locks[0])
			strings_add_once(&reasons, exclusion_in_words(lock, answer));
	for (size_t i = 0; i < reasons.count; i++)
		text_add_item(
		    &words, i + 1 < reasons.count ? ", " : " or ", "%s", reasons.items[i]);
	strings_free(&reasons);
	return string_kept("Every other lock is ruled out, because it %s.", text_keep(&words));
}

static const char *
sureness_in_words(const struct scorecard *card, const struct answer *answer)
{
	if (answer->has_few_rounds)
		return "Too few rounds ran to be sure; raise --rounds.";
	if (answer->lock_count > 1)
		return "This run can't tell them apart.";
	if (answer->runner_up != NULL)
		return string_kept("It is clearly ahead of %s, whose mean score is %.0f%% lower.",
		    answer->runner_up->name, 100 * (1 - answer->runner_up_ratio));
	return card->lock_count > 1 ? exclusions_in_words(card, answer) :
				      "No other lock ran, so there is nothing to compare it with.";
}

/* "a", "a or b", or "a, b or 12 more". */
static const char *
choices_in_words(const struct answer *answer)
{
	struct text words = {0};

	for (size_t i = 0; i < answer->lock_count; i++) {
		if (i + 1 == answer->lock_count) {
			text_add_item(&words, " or ", "%s", answer->locks[i]->name);
		} else if (i + 1 < MOST_LOCKS_IN_AN_ANSWER) {
			text_add_item(&words, ", ", "%s", answer->locks[i]->name);
		} else {
			text_add(&words, " or %zu more", answer->lock_count - i);
			break;
		}
	}
	return text_keep(&words);
}

static void
add_collapses_if_preempted(struct text *words, const struct answer *answer)
{
	struct strings names = {0};

	for (size_t i = 0; i < answer->lock_count; i++)
		if (answer->locks[i]->scores[CONDITION_OVERSUBSCRIBED].collapses)
			strings_add(&names, "%s", answer->locks[i]->name);
	if (names.count > 0)
		text_add(words, " If threads ever share a CPU, %s will collapse.",
		    variants_in_brief(&names));
	strings_free(&names);
}

static const char *
answer_in_words(const struct scorecard *card, enum question question)
{
	const struct answer *const answer = &card->answers[question];
	struct text words = {0};

	if (!answer->counts[NEEDED_CONDITIONS[question]])
		return question == WITH_OWN_CPUS ?
		    "no answer, since this run has no contention between CPUs." :
		    "no answer, since this run has no oversubscribed samples.";
	if (answer->lock_count == 0)
		return "no answer, since no lock has a score in every condition.";
	const bool spins = question == IN_ORDINARY_PROCESS && !answer->locks[0]->may_sleep;

	if (answer->is_disturbed)
		text_add(&words,
		    "no sure answer, since the machine was busy. Run again when it is idle. So far "
		    "the best is %s%s.",
		    choices_in_words(answer), spins ? ", which only spins" : "");
	else if (answer->flaw != NO_FLAW)
		text_add(&words, "no lock here is safe, since each %s. The least bad is %s.",
		    answer->flaw == COLLAPSES ? "collapses" : "starves a thread or collapses",
		    choices_in_words(answer));
	else if (spins)
		text_add(&words, "no lock here is safe. The least bad is %s, which only spins.",
		    choices_in_words(answer));
	else
		text_add(&words, "use %s.", choices_in_words(answer));
	if (!answer->is_disturbed)
		text_add(&words, " %s", sureness_in_words(card, answer));
	add_lowest_scores(&words, answer, question);
	add_cost(&words, answer, question);
	if (question == WITH_OWN_CPUS)
		add_collapses_if_preempted(&words, answer);
	if (spins)
		text_add(&words, " Try more locks that sleep, such as futex.");
	return text_keep(&words);
}

/* Every lock is named, however many there are. */
static void
add_flaws(struct strings *sentences, const struct scorecard *card, enum flaw flaw)
{
	struct text words = {0};

	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++) {
		struct strings names = {0};
		bool are_all_disturbed = true;

		each_scored_lock (lock, card) {
			if (!has_flaw(&lock->scores[condition], flaw))
				continue;
			strings_add(&names, "%s", lock->name);
			are_all_disturbed &= lock->scores[condition].is_disturbed;
		}
		if (names.count > 0)
			text_add_item(&words, "; ", "%s (%s%s)", variants_in_prose(&names),
			    CONDITION_NAMES[condition],
			    are_all_disturbed ? ", on a busy machine" : "");
		strings_free(&names);
	}
	if (words.length > 0)
		strings_add(sentences, "%s: %s.",
		    flaw == COLLAPSES ? "Collapsed" : "Starved a thread", text_keep(&words));
}

/* Names the conditions that have no samples, and the locks that a condition had to leave out. */
static void
add_omissions(
    struct strings *sentences, const struct scorecard *card, const struct results *results)
{
	struct strings absent = {0};

	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
		if (card->groups[condition] == NULL)
			strings_add(&absent, "%s", CONDITION_NAMES[condition]);
	if (absent.count > 0)
		strings_add(sentences, "Not run%s: %s.",
		    results->complete && results->findings.count == 0 ?
			" with this number of CPUs or these locks" :
			"",
		    strings_in_prose(&absent));
	strings_free(&absent);
	each_item (const struct condition_record, record, results->run.scorecard,
	    results->run.condition_count)
		if (record->left_out.count > 0 && record->condition < CONDITION_COUNT)
			strings_add(sentences, "Left out of %s, as %s are too many: %s.",
			    CONDITION_NAMES[record->condition],
			    format_threads(record->threads).chars,
			    strings_in_prose(&record->left_out));
}

static void
add_answers(struct strings *sentences, const struct scorecard *card, const struct results *results)
{
	add_omissions(sentences, card, results);
	add_flaws(sentences, card, COLLAPSES);
	add_flaws(sentences, card, STARVES);
	for (enum question question = 0; question < QUESTION_COUNT; question++)
		strings_add(
		    sentences, "%s: %s", QUESTIONS[question], answer_in_words(card, question));
}

/* The tables. People get a column for each condition, and programs a row for each score. */

static struct table
table_for_people(const struct scorecard *card, const struct summary *summary)
{
	struct column columns[1 + CONDITION_COUNT] = {{NULL, "lock", NULL}};

	for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
		if (card->groups[condition] != NULL)
			columns[1 + condition].heading = CONDITION_NAMES[condition];
	struct table table = table_new(columns, COUNT_OF(columns));

	strings_add(&table.before,
	    "Scorecard%s%s: in each column, the best lock scores 1. Lower is worse.",
	    source_mark(summary->run->source), summary->results->complete ? "" : " (partial run)");
	strings_add(&table.before, "%s", CONDITIONS_LEGEND);
	strings_add(&table.before, "%s", SCORE_MARKS_LEGEND);
	each_scored_lock (lock, card) {
		struct value *const values = table_add_row(&table);

		values[0].text = lock->name;
		for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
			values[1 + condition].text = score_in_brief(lock, condition);
	}
	add_answers(&table.after, card, summary->results);
	return table;
}

enum {
	LOCK,
	CONDITION,
	SCORE,
	CI_LOW,
	CI_HIGH,
	CPUS_USED,
	FAIRNESS,
	FIGURE,
	UNIT,
	MARK,
	THREADS,
	ROUNDS,
	REGIME,
	DISTURBED,
	ANSWER,
	SOURCE,
	COLUMN_COUNT
};

static const struct column COLUMNS[COLUMN_COUNT] = {
    [LOCK] = {"lock", NULL, NULL},
    [CONDITION] = {"condition", NULL, NULL},
    [SCORE] = {"score", NULL, format_two_decimals},
    [CI_LOW] = {"ci_low", NULL, format_two_decimals},
    [CI_HIGH] = {"ci_high", NULL, format_two_decimals},
    [CPUS_USED] = {"cpus_used", NULL, format_two_decimals},
    [FAIRNESS] = {"fairness", NULL, format_two_decimals},
    [FIGURE] = {"figure", NULL, format_si},
    [UNIT] = {"unit", NULL, NULL},
    [MARK] = {"mark", NULL, NULL},
    [THREADS] = {"threads", NULL, format_count},
    [ROUNDS] = {"rounds", NULL, format_count},
    [REGIME] = {"regime", NULL, NULL},
    [DISTURBED] = {"disturbed", NULL, format_count},
    [ANSWER] = {"answer", NULL, NULL},
    [SOURCE] = {"source", NULL, NULL},
};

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

/* The questions whose answers name this lock. */
static const char *
questions_for_programs(const struct scorecard *card, const struct scored_lock *lock)
{
	static const char *const names[] = {
	    [WITH_OWN_CPUS] = "own_cpus", [IN_ORDINARY_PROCESS] = "ordinary"};
	struct text questions = {0};

	for (enum question question = 0; question < QUESTION_COUNT; question++)
		for (size_t i = 0; i < card->answers[question].lock_count; i++)
			if (card->answers[question].locks[i] == lock)
				text_add_item(&questions, " ", "%s", names[question]);
	return text_keep(&questions);
}

static void
fill_score(struct value *values, const struct score *score)
{
	values[SCORE].number = score->value;
	values[CI_LOW].number = score->interval.low;
	values[CI_HIGH].number = score->interval.high;
	values[CPUS_USED].number = score->row->cpus_used;
	values[FAIRNESS].number = moments_mean(&score->row->fairness);
	values[FIGURE].number = score->figure;
	values[ROUNDS].number = (double)score->figures.count;
	values[REGIME].text = regime_name(score->slice->regime_ns);
	values[DISTURBED].number = score->is_disturbed;
}

static struct table
table_for_programs(const struct scorecard *card, const struct summary *summary)
{
	static const char *const units[] = {[BY_OPS_PER_SEC] = "ops_per_sec",
	    [BY_VISITOR_WAIT] = "visitor_wait_ns",
	    [BY_P99_WAIT] = "p99_ns"};
	struct table table = table_new(COLUMNS, COLUMN_COUNT);

	each_scored_lock (lock, card) {
		for (enum condition condition = 0; condition < CONDITION_COUNT; condition++) {
			if (card->groups[condition] == NULL)
				continue;
			const struct score *const score = &lock->scores[condition];
			struct value *const values = table_add_row(&table);

			values[LOCK].text = lock->name;
			values[CONDITION].text = CONDITION_NAMES[condition];
			values[UNIT].text = units[CONDITION_SCORED_BY[condition]];
			values[MARK].text = marks_for_programs(lock, score);
			values[THREADS].number = card->groups[condition]->threads;
			values[ANSWER].text = questions_for_programs(card, lock);
			values[SOURCE].text = SOURCE_NAMES[summary->run->source];
			if (score->row != NULL)
				fill_score(values, score);
		}
	}
	return table;
}

struct report_part
scorecard_part(const struct summary *summary, enum format format)
{
	struct report_part part = {.title = "Scorecard"};

	if (summary->run->condition_count == 0)
		return part;
	struct scorecard card = scorecard_make(summary);

	part.table = format_is_for_people(format) ? table_for_people(&card, summary) :
						    table_for_programs(&card, summary);
	add_answers(&part.notes, &card, summary->results);
	scorecard_free(&card);
	return part;
}
