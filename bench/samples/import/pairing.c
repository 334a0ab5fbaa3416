/* Decides which command, test or section is compared with which. */
#include <string.h>

#include "samples/import/importers.h"

/* The rest of a longer name counts as one word, since pairing tries every word with every other. */
enum { MOST_WORDS = 64 };

static const char WORD_BREAKS[] = " ,";

/* What the subjects of two sides are matched by, from the surest. */
enum match_key { WHOLE_NAME, PARAMETERS, SORTED_HEADINGS, OWN_WORDS, MATCH_KEY_COUNT };

/* A command, a benchmark or a section. */
struct subject {
	const struct measure *first;       /* of its measures */
	struct strings words;              /* of its name */
	const char *keys[MATCH_KEY_COUNT]; /* NULL where it has none */
	struct subject *partner;
	bool is_baseline, is_paired; /* for pair_by_word() */
};

struct subjects {
	struct subject *items;
	size_t count;
	struct subject **by_measure;
	struct strings common_words; /* that every name has */
};

static struct subjects
subjects_of(const struct dataset *set)
{
	struct subjects subjects = {.items = keep(new_array(struct subject, set->measure_count)),
	    .by_measure = keep(new_array(struct subject *, set->measure_count))};
	struct numbering names = {0};

	for (size_t i = 0; i < set->measure_count; i++) {
		subjects.by_measure[i] =
		    &subjects.items[numbering_add(&names, "%s", set->measures[i].subject)];
		if (names.count > subjects.count)
			subjects.items[subjects.count++].first = &set->measures[i];
	}
	numbering_free(&names);
	return subjects;
}

/* The measure of `set` that has the same label, in the partner of this measure's subject; or NULL.
 */
static const struct measure *
partner_in(const struct dataset *set, const struct subject *subject, const struct measure *measure)
{
	return subject->partner != NULL ?
	    dataset_find(set, subject->partner->first->subject, measure->label) :
	    NULL;
}

/* Splits every name into words. Leaves out those with no letter or digit, such as a dash. */
static void
split_names(struct subjects *subjects, const char *breaks)
{
	struct strings common = {0};

	each_item (struct subject, subject, subjects->items, subjects->count) {
		char *const copy = keep(string_copy(subject->first->subject)), *rest;
		struct strings words = {0};

		for (char *word = strtok_r(copy, breaks, &rest); word != NULL;
		     word = strtok_r(NULL, words.count < MOST_WORDS ? breaks : "", &rest))
			if (word[strspn(word, "-+/|:")] != '\0')
				strings_add(&words, "%s", word);
		subject->words = strings_keep(words);
	}
	for (size_t i = 0; i < subjects->items[0].words.count; i++) {
		const char *const word = subjects->items[0].words.items[i];
		size_t holders = 0;

		each_item (const struct subject, subject, subjects->items, subjects->count)
			holders += strings_contain(&subject->words, word);
		if (holders == subjects->count)
			strings_add(&common, "%s", word);
	}
	subjects->common_words = strings_keep(common);
}

/* Two sides. */

static void
set_keys(struct subjects *subjects, bool names_vary)
{
	split_names(subjects, WORD_BREAKS);
	each_item (struct subject, subject, subjects->items, subjects->count) {
		subject->keys[WHOLE_NAME] = subject->first->subject;
		subject->keys[PARAMETERS] = subject->first->parameters;
		if (!names_vary)
			continue;
		struct strings headings = strings_keep(strings_split(subject->first->subject, ','));
		struct text own = {0};

		strings_sort(&headings);
		if (subject->first->label != NULL)
			subject->keys[SORTED_HEADINGS] = strings_join(&headings, " ");
		/* Beside "old - large", the own word of "old - small" is "small". */
		for (size_t i = 0; i < subject->words.count; i++)
			if (!strings_contain(&subjects->common_words, subject->words.items[i]))
				text_add(&own, "%s ", subject->words.items[i]);
		subject->keys[OWN_WORDS] = keep(own.chars);
	}
}

static void
join(struct subject *before, struct subject *after)
{
	before->partner = after;
	after->partner = before;
}

/* Joins two free subjects if they are the only ones on their sides that have that key. */
static void
match_by(const struct subjects sides[2], enum match_key key)
{
	struct holders {
		struct subject *last[2];
		size_t counts[2];
	} *const holders = new_array(struct holders, sides[BEFORE].count + sides[AFTER].count);
	struct numbering keys = {0};

	for (int side = BEFORE; side <= AFTER; side++) {
		each_item (struct subject, subject, sides[side].items, sides[side].count) {
			if (subject->partner != NULL || subject->keys[key] == NULL)
				continue;
			const size_t id = numbering_add(&keys, "%s", subject->keys[key]);

			holders[id].last[side] = subject;
			holders[id].counts[side]++;
		}
	}
	for (size_t i = 0; i < keys.count; i++)
		if (holders[i].counts[BEFORE] == 1 && holders[i].counts[AFTER] == 1)
			join(holders[i].last[BEFORE], holders[i].last[AFTER]);
	numbering_free(&keys);
	free(holders);
}

/* Only if the pairs so far keep the order. Returns whether it joined any. */
static bool
match_by_order(const struct subjects sides[2])
{
	bool joined = false;

	if (sides[BEFORE].count != sides[AFTER].count)
		return false;
	for (size_t i = 0; i < sides[BEFORE].count; i++)
		if (sides[BEFORE].items[i].partner != NULL &&
		    sides[BEFORE].items[i].partner != &sides[AFTER].items[i])
			return false;
	for (size_t i = 0; i < sides[BEFORE].count; i++) {
		joined |= sides[BEFORE].items[i].partner == NULL;
		join(&sides[BEFORE].items[i], &sides[AFTER].items[i]);
	}
	return joined;
}

static void
pair_two_sides(struct dataset sets[2])
{
	struct subjects sides[2] = {subjects_of(&sets[BEFORE]), subjects_of(&sets[AFTER])};
	const bool names_vary = sets[BEFORE].names_vary;

	set_keys(&sides[BEFORE], names_vary);
	set_keys(&sides[AFTER], names_vary);
	for (enum match_key key = 0; key < MATCH_KEY_COUNT; key++)
		match_by(sides, key);
	/* Sections may pair in order; commands only if each side has one. */
	if (names_vary && (sides[BEFORE].count == 1 || sets[BEFORE].measures[0].label != NULL))
		sets[BEFORE].paired_by_order = match_by_order(sides) && sides[BEFORE].count > 1;
	for (int side = BEFORE; side <= AFTER; side++)
		for (size_t i = 0; i < sets[side].measure_count; i++)
			sets[side].measures[i].partner = partner_in(
			    &sets[!side], sides[side].by_measure[i], &sets[side].measures[i]);
}

/* One side alone. A subject's partner is then its baseline, and a baseline has none. */

/* As when two commands were run over one list of values. Returns whether they were. */
static bool
pair_by_parameters(struct subjects *subjects)
{
	struct subject **const waiting = new_array(struct subject *, subjects->count);
	struct numbering seen = {0};
	size_t pairs = 0;

	each_item (struct subject, subject, subjects->items, subjects->count) {
		if (subject->first->parameters == NULL)
			continue;
		const size_t id = numbering_add(&seen, "%s", subject->first->parameters);

		subject->partner = waiting[id];
		waiting[id] = subject->partner == NULL ? subject : NULL;
		pairs += subject->partner != NULL;
	}
	const bool all_paired = pairs == seen.count && 2 * pairs == subjects->count;

	numbering_free(&seen);
	free(waiting);
	return all_paired;
}

struct word_pairing {
	size_t baselines, pairs, pairs_with_first;
	const struct subject *left_over; /* the first that is in no pair, or NULL */
};

/* Numbers the subject's name without the word at `left_out`, which may be past the end. */
static size_t
number_without(
    struct numbering *names, const struct subject *subject, size_t left_out, bool may_add)
{
	struct text name = {0};

	text_add(&name, " ");
	for (size_t i = 0; i < subject->words.count; i++)
		if (i != left_out)
			text_add(&name, "%s ", subject->words.items[i]);
	const size_t number =
	    may_add ? numbering_add(names, "%s", name.chars) : numbering_find(names, name.chars);

	free(name.chars);
	return number;
}

/* The baseline whose name this one has but for one word. NULL unless there is just one. */
static struct subject *
only_baseline(
    const struct subject *subject, struct numbering *names, struct subject *const *baselines)
{
	struct subject *found = NULL;

	for (size_t place = 0; place <= subject->words.count; place++) {
		const size_t number = number_without(names, subject, place, false);

		if (number == SIZE_MAX)
			continue;
		if (found != NULL && found != baselines[number])
			return NULL;
		found = baselines[number];
	}
	return found;
}

/*
 * Takes the sections with this word as baselines, and gives each other section the baseline whose
 * name differs only in that word. If the word is empty, the others have one word more.
 */
static struct word_pairing
pair_by_word(struct subjects *subjects, const char *word)
{
	struct subject **const baselines = new_array(struct subject *, subjects->count);
	struct word_pairing pairing = {0};
	struct numbering names = {0};

	each_item (struct subject, subject, subjects->items, subjects->count) {
		const size_t place = strings_find(&subject->words, word);

		subject->is_paired = false;
		subject->is_baseline = word[0] != '\0' ?
		    place < subject->words.count :
		    subject->words.count == subjects->items[0].words.count;
		pairing.baselines += subject->is_baseline;
		if (subject->is_baseline)
			baselines[number_without(&names, subject, place, true)] = subject;
	}
	each_item (struct subject, subject, subjects->items, subjects->count) {
		subject->partner =
		    subject->is_baseline ? NULL : only_baseline(subject, &names, baselines);
		if (subject->partner != NULL) {
			subject->is_paired = true;
			subject->partner->is_paired = true;
			pairing.pairs++;
			pairing.pairs_with_first += subject->partner == subjects->items;
		}
	}
	each_item (const struct subject, subject, subjects->items, subjects->count)
		if (!subject->is_paired && pairing.left_over == NULL)
			pairing.left_over = subject;
	numbering_free(&names);
	free(baselines);
	return pairing;
}

static void
pair_with_first(struct subjects *subjects)
{
	for (size_t i = 0; i < subjects->count; i++)
		subjects->items[i].partner = i > 0 ? &subjects->items[0] : NULL;
}

static bool
refuse_left_over(const struct subject *subject, const char *word, struct error *error)
{
	return fail_input(error,
	    "%s: '%.200s' has no partner, though sections seem to pair by %s; put before and after "
	    "in two files",
	    subject->first->place, subject->first->subject,
	    word[0] != '\0' ? string_kept("the word '%.80s'", word) : "an added word");
}

/* A word of the first section that says it is the side before, or NULL. */
static const char *
baseline_word(const struct subjects *subjects)
{
	const struct strings words = subjects->items[0].words;

	for (size_t i = 0; i < words.count; i++)
		if (is_listed(words.items[i],
			"before old stock base baseline vanilla unpatched original without") &&
		    !strings_contain(&subjects->common_words, words.items[i]))
			return words.items[i];
	return NULL;
}

/* Tries each word of the first section, and then none. Just one may put every section in a pair. */
static bool
pair_by_any_word(struct subjects *subjects, struct error *error)
{
	const struct strings words = subjects->items[0].words;
	const char *chosen = NULL, *partial_word = NULL;
	const struct subject *first_partner = NULL, *left_over = NULL;
	size_t pairs_with_first = 0;

	for (size_t i = 0; i <= words.count; i++) {
		const char *const word = i < words.count ? words.items[i] : "";
		const struct word_pairing pairing = pair_by_word(subjects, word);
		const struct subject *partner = subjects->items;

		pairs_with_first += pairing.pairs_with_first;
		if (pairing.baselines < 2 || pairing.pairs == 0)
			continue;
		if (pairing.left_over != NULL) {
			left_over = pairing.left_over;
			partial_word = word;
			continue;
		}
		while (partner->partner != subjects->items)
			partner++;
		if (chosen != NULL && partner != first_partner)
			return fail_input(error,
			    "%s: '%.200s' could pair with '%.200s' (%s) or with '%.200s' (%s); put "
			    "before and after in two files",
			    subjects->items->first->place, subjects->items->first->subject,
			    first_partner->first->subject, first_partner->first->place,
			    partner->first->subject, partner->first->place);
		chosen = word;
		first_partner = partner;
	}
	if (chosen != NULL)
		pair_by_word(subjects, chosen);
	else if (left_over != NULL && pairs_with_first + 1 < subjects->count)
		return refuse_left_over(left_over, partial_word, error);
	else
		pair_with_first(subjects);
	return true;
}

/* Sections pair by the one word in which they differ, or else each with the first. */
static bool
pair_sections(struct subjects *subjects, struct error *error)
{
	/* A word such as "stock" is found in "stock-amd64" and "kernel=stock" too. */
	static const char *const breaks[] = {WORD_BREAKS, " ,/=:", " ,/=:-_.()[]"};

	for (size_t i = 0; i < COUNT_OF(breaks); i++) {
		split_names(subjects, breaks[i]);
		const char *const word = baseline_word(subjects);

		if (word == NULL)
			continue;
		const struct word_pairing pairing = pair_by_word(subjects, word);

		if (pairing.baselines == 1)
			pair_with_first(subjects);
		else if (pairing.left_over != NULL)
			return refuse_left_over(pairing.left_over, word, error);
		return true;
	}
	split_names(subjects, WORD_BREAKS);
	return pair_by_any_word(subjects, error);
}

static void
add_copy(struct dataset *side, const struct measure *measure)
{
	struct measure *const copy = append(side->measures, side->measure_count);

	*copy = *measure;
	copy->runs = new_array(struct run_value, measure->count);
	for (size_t i = 0; i < measure->count; i++)
		copy->runs[i] = (struct run_value){
		    .value = measure->runs[i].value, .file = measure->runs[i].file};
}

/* A baseline is copied for each measure that is compared with it. Those in no pair come last. */
static void
make_two_sides(struct dataset sets[2], const struct subjects *subjects)
{
	struct dataset whole = sets[BEFORE];
	bool *const is_paired = new_array(bool, whole.measure_count);

	sets[AFTER] = (struct dataset){
	    .name = whole.name, .format = whole.format, .file_count = whole.file_count};
	sets[BEFORE] = sets[AFTER];
	strings_add_all(&sets[BEFORE].warnings, &whole.warnings);
	for (size_t i = 0; i < whole.measure_count; i++) {
		const struct measure *const before =
		    partner_in(&whole, subjects->by_measure[i], &whole.measures[i]);

		if (before != NULL) {
			add_copy(&sets[BEFORE], before);
			add_copy(&sets[AFTER], &whole.measures[i]);
			is_paired[before - whole.measures] = true;
			is_paired[i] = true;
		}
	}
	const size_t pair_count = sets[BEFORE].measure_count;

	for (size_t i = 0; i < whole.measure_count; i++)
		if (!is_paired[i])
			add_copy(&sets[subjects->by_measure[i]->partner != NULL ? AFTER : BEFORE],
			    &whole.measures[i]);
	for (size_t i = 0; i < pair_count; i++) {
		sets[BEFORE].measures[i].partner = &sets[AFTER].measures[i];
		sets[AFTER].measures[i].partner = &sets[BEFORE].measures[i];
	}
	dataset_free(&whole);
	free(is_paired);
}

static bool
pair_within_one_side(struct dataset sets[2], struct error *error)
{
	struct subjects subjects = subjects_of(&sets[BEFORE]);
	bool ok = true;

	if (!sets[BEFORE].names_vary || subjects.count < 2)
		ok = fail_input(error,
		    "%s is only one side; name the other too, or give one file with several "
		    "commands or sections",
		    sets[BEFORE].name);
	else if (sets[BEFORE].log_count > 0)
		ok = pair_sections(&subjects, error);
	else if (!pair_by_parameters(&subjects))
		pair_with_first(&subjects);
	if (ok)
		make_two_sides(sets, &subjects);
	return ok;
}

bool
datasets_pair(struct dataset sets[2], struct error *error)
{
	if (!measures_from_logs(sets, error))
		return false;
	if (sets[AFTER].file_count == 0)
		return pair_within_one_side(sets, error);
	if (sets[BEFORE].measure_count > 0 && sets[AFTER].measure_count > 0)
		pair_two_sides(sets);
	return true;
}
