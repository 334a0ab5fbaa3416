/*
 *	ksh	0m48.01s real  10m53.56s user  4m03.85s system
 *	BSD	48.01 real  653.56 user  243.85 sys
 *	GNU	653.56user 243.85system 0:48.01elapsed 1869%CPU ...
 *	GNU -v	User time (seconds): 653.56, and so on, a line each
 *	zsh	make  653.56s user 243.85s system 1869% cpu 48.010 total
 *	csh	653.560u 243.850s 0:48.01 1869.2% ...
 *	bash	real 0m48.010s, and so on, a line each; -p gives plain seconds
 *	fish	Executed in 48.01 secs  fish  external, then usr time and sys time
 *	perf	48.010 seconds time elapsed, and so on, a line each
 */
#include "samples/import/time_line.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"

static const char *const LABEL_WORDS[LABEL_COUNT][5] = {
    {"real", "elapsed", "wall", "total"}, {"user", "usr"}, {"system", "sys"}};
static const char *const SUMMARY_WORDS[] = {"mean", "avg", "average", "median", "min", "max",
    "stddev", "stdev", "sum", "total", "geomean", "best", "diff", "delta", NULL};

enum word_kind { OTHER_WORD, TIME_WORD, LABEL_WORD };
enum direction { TIME_FIRST = -1, LABEL_FIRST = 1 };

struct word {
	enum word_kind kind;
	char text[48];
	enum label label;
	struct time time;
	bool is_joined; /* a label written onto its time, which is the word before */
};

struct words {
	struct word *items;
	size_t count;
	bool says_time; /* "Elapsed time" */
};

/* The labels that have a time on one side of them. */
struct pairs {
	size_t count, first, last; /* the last two are places of words */
	enum time_shape least_shape;
};

static enum label
label_named(const char *text)
{
	enum label label = REAL;

	while (label < LABEL_COUNT && !is_one_of(text, LABEL_WORDS[label]))
		label++;
	return label;
}

static struct word *
add_word(struct words *words, const char *text, size_t length)
{
	struct word *const word = append(words->items, words->count);

	snprintf(word->text, sizeof(word->text), "%.*s", (int)length, text);
	const char *const digits = word->text + strspn(word->text, "-+~.<");

	if ((word->label = label_named(word->text)) != LABEL_COUNT) {
		word->kind = LABEL_WORD;
	} else if (time_parse(word->text, &word->time)) {
		word->kind = TIME_WORD;
	} else if (isdigit((unsigned char)*digits) && !is_stamp(digits) &&
	    strchr(digits, '%') == NULL && !string_ends_with(digits, ".")) {
		word->kind = TIME_WORD;
		word->time.shape = DAMAGED_SHAPE;
	}
	return word;
}

static void
add_joined_label(struct words *words, const char *label)
{
	add_word(words, label, strlen(label))->is_joined = true;
}

/* "2.70user", and "done.2.70user" from a program that didn't end its last line. */
static bool
add_joined(struct words *words, const char *text)
{
	size_t end = strlen(text), start;

	while (end > 0 && isalpha((unsigned char)text[end - 1]))
		end--;
	for (start = end; start > 0 && strchr("0123456789.,:", text[start - 1]) != NULL;)
		start--;
	start += strspn(text + start, ".,:");
	if (start >= end || strcspn(text + start, ".,:") >= end - start)
		return false;
	const bool is_csh = strcasecmp(text + end, "u") == 0;

	if (!is_csh && label_named(text + end) == LABEL_COUNT)
		return false;
	if (start == 1 && text[0] == '-')
		start = 0;
	add_word(words, text + start, end - start);
	add_joined_label(words, is_csh ? "usr" : text + end);
	return true;
}

/* The word that is `back` from the end, or a blank one. */
static const struct word *
from_end(const struct words *words, size_t back)
{
	static const struct word none;

	return back <= words->count ? &words->items[words->count - back] : &none;
}

/* csh marks system time with "s", and the elapsed time that follows only with its colon. */
static bool
add_after_csh_user(struct words *words, const char *text)
{
	const bool is_system = from_end(words, 1)->is_joined &&
	    string_equal(from_end(words, 1)->text, "usr") &&
	    tolower((unsigned char)text[strlen(text) - 1]) == 's';
	const bool is_real = from_end(words, 3)->is_joined &&
	    string_equal(from_end(words, 3)->text, "usr") && strchr(text, ':') != NULL;

	if (is_system || is_real) {
		add_word(words, text, strlen(text));
		add_joined_label(words, is_system ? "sys" : "real");
	}
	return is_system || is_real;
}

/* "1m 10s", "1 min 10 s" and "150 ms". */
static bool
add_to_last_time(struct words *words, const char *text)
{
	const struct word *const last = from_end(words, 1);
	char whole[2 * sizeof(last->text)];
	struct time time;

	if (last->kind != TIME_WORD)
		return false;
	const size_t digits = strspn(last->text, "0123456789");
	const size_t length =
	    time_unit(last->text + digits) == 60 ? digits + 1 : strlen(last->text);
	const char ending = last->text[length - 1];

	if (isdigit((unsigned char)ending) ?
		time_unit(text) == 0 || is_stamp(last->text) :
		(ending != 'm' && ending != 'h') || !isdigit((unsigned char)text[0]))
		return false;
	snprintf(whole, sizeof(whole), "%.*s%.40s", (int)length, last->text, text);
	/* Hours stay with what follows, which would else pass for the whole time. */
	if (!time_parse(whole, &time) && !string_ends_with(whole, "m") &&
	    !string_equal(last->text + digits, "h"))
		return false;
	words->count--;
	add_word(words, whole, strlen(whole));
	return true;
}

static void
add_text(struct words *words, const char *text)
{
	size_t length = strlen(text);

	if (text[length - 1] == ':') {
		/* "run 2:" counts runs. */
		add_word(words, text, length - 1)->kind = OTHER_WORD;
	} else if (strcasecmp(text, "time") == 0 && from_end(words, 1)->kind != OTHER_WORD) {
		words->says_time |= from_end(words, 1)->kind == LABEL_WORD;
	} else if (length > 4 && string_ends_with(text, "real") &&
	    !isalnum((unsigned char)text[length - 5])) {
		add_word(words, "real", 4);
	} else if (!add_after_csh_user(words, text) && !add_joined(words, text) &&
	    !add_to_last_time(words, text)) {
		if (length > 1 && text[length - 1] == '.' && strchr(text, '.') < text + length - 1)
			length--;
		add_word(words, text, length);
	}
}

static void
overwrite(char *text, const char *phrase, const char *with)
{
	char *const at = strstr(text, phrase);

	for (size_t i = 0; at != NULL && phrase[i] != '\0'; i++)
		at[i] = (char)(i < strlen(with) ? with[i] : ' ');
}

/* fish follows each time with its own share and the command's. */
static void
cut_fish_shares(char *text)
{
	static const char *const starts[] = {"Executed in ", "usr time ", "sys time "};
	static const char *const units[] = {"micros", "millis", "secs", "mins", NULL};
	char unit[8];
	int length;

	for (size_t i = !string_ends_with(text, " fish external"); i < COUNT_OF(starts); i++) {
		char *const at = strstr(text, starts[i]);

		if (at != NULL && sscanf(at, "%*s %*s %*s %7s%n", unit, &length) == 1 &&
		    is_one_of(unit, units) && strstr(at + length, "time") == NULL) {
			at[length] = '\0';
			overwrite(at, starts[0], "real");
		}
	}
}

static struct words
split_words(const char *line)
{
	char *const text = string_copy(line), *rest;
	struct words words = {0};

	cut_fish_shares(text);
	overwrite(text, "Elapsed (wall clock) time (h:mm:ss or m:ss):", " real");
	overwrite(text, "time (seconds):", "");
	for (char *at = text; *at != '\0'; at++) {
		const bool follows_digit = at > text && isdigit((unsigned char)at[-1]);

		if ((*at == ':' && !follows_digit) ||
		    (*at == ',' && !(follows_digit && isdigit((unsigned char)at[1]))))
			*at = ' ';
	}
	for (char *word = strtok_r(text, " =;|\"()[]*`", &rest); word != NULL;
	     word = strtok_r(NULL, " =;|\"()[]*`", &rest))
		add_text(&words, word);
	free(text);
	return words;
}

/* The time on that side of a label, or NULL. */
static const struct word *
time_beside(const struct words *words, size_t at, enum direction direction)
{
	const struct word *const label = &words->items[at];

	if (label->kind != LABEL_WORD ||
	    (direction == TIME_FIRST ? at == 0 : at + 1 == words->count))
		return NULL;
	/* Only zsh's "total" is a real time. */
	if (direction == LABEL_FIRST && (label->is_joined || strcasecmp(label->text, "total") == 0))
		return NULL;
	return label[direction].kind == TIME_WORD ? &label[direction] : NULL;
}

static struct pairs
find_pairs(const struct words *words, enum direction direction)
{
	struct pairs pairs = {.least_shape = SHELL_SHAPE};

	for (size_t i = 0; i < words->count; i++) {
		const struct word *const time = time_beside(words, i, direction);

		if (time == NULL)
			continue;
		if (pairs.count++ == 0)
			pairs.first = direction == TIME_FIRST ? i - 1 : i;
		pairs.last = direction == TIME_FIRST ? i : i + 1;
		if (time->time.shape < pairs.least_shape)
			pairs.least_shape = time->time.shape;
	}
	return pairs;
}

/* Positive if labels come first, negative if times do, and 0 if the line doesn't show it. */
static int
lean(const struct words *words, struct pairs time_first, struct pairs label_first)
{
	if (time_first.count != label_first.count)
		return label_first.count > time_first.count ? 1 : -1;
	/* In "14:05:10 real 0m1.5s", one end is a stamp or a count. */
	return (int)words->items[label_first.last].time.shape -
	    (int)words->items[time_first.first].time.shape;
}

static bool
looks_like_timing(const struct words *words)
{
	bool has_label = false, has_time = false, all_are_times = true;

	for (size_t i = 0; i < words->count; i++) {
		const struct word *const word = &words->items[i];

		if (word->kind == TIME_WORD &&
		    (word->time.shape == SHELL_SHAPE ||
			(word->time.shape == DECIMAL_SHAPE && strchr(word->text, ':') != NULL)))
			return true;
		all_are_times &= word->kind == TIME_WORD || is_stamp(word->text);
		has_label |= word->kind == LABEL_WORD;
		has_time |= word->kind == TIME_WORD && word->time.shape >= DECIMAL_SHAPE;
	}
	return (has_time && (has_label || all_are_times)) ||
	    (words->count == 2 && words->items[0].kind == LABEL_WORD &&
		string_equal(words->items[0].text, "real"));
}

/* One pair among other words may be prose: "with 8 user threads". */
static enum line_kind
kind_of_lone_pair(const struct words *words, struct pairs pair, bool has_prefix)
{
	const struct word *const first = &words->items[pair.first],
				 *const label = first->kind == LABEL_WORD ? first : first + 1;

	if (label->is_joined)
		return TIMING_LINE;
	if (pair.last + 1 < words->count && !is_stamp(words->items[pair.last + 1].text))
		return looks_like_timing(words) ? DOUBTFUL_LINE : TEXT_LINE;
	if (strcasecmp(label->text, "total") == 0)
		return pair.least_shape < DECIMAL_SHAPE && !is_stamp(first->text) ? TEXT_LINE :
		    !has_prefix || strcasecmp(first[-1].text, "cpu") == 0         ? TIMING_LINE :
										    DOUBTFUL_LINE;
	if (has_prefix && pair.least_shape < DECIMAL_SHAPE)
		return DOUBTFUL_LINE;
	if (label == first && label->label == REAL && strcasecmp(label->text, "real") != 0 &&
	    (has_prefix || words->says_time))
		return ASIDE_LINE;
	return TIMING_LINE;
}

/* As in "real 4.0 -> 8.0 user 1.0 -> 2.0". */
static bool
has_unlabelled_time(const struct words *words, struct pairs pairs, enum direction direction)
{
	for (size_t i = pairs.first + 1; i < pairs.last; i++) {
		const struct word *const word = &words->items[i];

		if (word->kind == TIME_WORD && word->time.shape >= DECIMAL_SHAPE &&
		    word[-direction].kind != LABEL_WORD)
			return true;
	}
	return false;
}

/* Returns whether it calls the line a summary. */
static bool
take_prefix(struct time_line *line, const struct words *words, size_t count)
{
	bool is_summary = false;

	for (size_t i = 0, length = 0; i < count && length < sizeof(line->prefix); i++) {
		const char *const text = words->items[i].text;

		if (is_stamp(text) || text[strspn(text, "-+.>")] == '\0')
			continue;
		is_summary |= (length == 0 || i + 1 == count) && is_one_of(text, SUMMARY_WORDS);
		length += (size_t)snprintf(line->prefix + length, sizeof(line->prefix) - length,
		    "%s%s", length > 0 ? " " : "", text);
	}
	return is_summary;
}

static bool
take_times(struct time_line *line, const struct words *words, enum direction direction,
    struct error *error)
{
	for (size_t i = 0; i < words->count; i++) {
		const struct word *const time = time_beside(words, i, direction);
		const enum label label = words->items[i].label;

		if (time == NULL)
			continue;
		if (time->time.shape == DAMAGED_SHAPE)
			return fail_input(error, "'%s' is not a time", time->text);
		if (line->labels & 1U << label)
			return fail_input(error,
			    "the line has two %s times; give each run its own line",
			    LABEL_WORDS[label][0]);
		line->labels |= 1U << label;
		line->times[label] = time->time;
	}
	return true;
}

static bool
read_words(struct time_line *line, const struct words *words, struct error *error)
{
	const struct pairs time_first = find_pairs(words, TIME_FIRST),
			   label_first = find_pairs(words, LABEL_FIRST);

	if (time_first.count + label_first.count == 0) {
		line->kind = looks_like_timing(words) ? DOUBTFUL_LINE : TEXT_LINE;
		return true;
	}
	const int leaning = lean(words, time_first, label_first);
	const enum direction direction = leaning < 0 ? TIME_FIRST : LABEL_FIRST;
	const struct pairs pairs = leaning < 0 ? time_first : label_first;
	const bool is_summary = take_prefix(line, words, pairs.first);

	line->kind = pairs.count > 1 ? TIMING_LINE :
				       kind_of_lone_pair(words, pairs, line->prefix[0] != '\0');
	if (has_unlabelled_time(words, pairs, direction))
		line->kind = DOUBTFUL_LINE;
	if (is_summary && line->kind != TEXT_LINE)
		line->kind = SUMMARY_LINE;
	if (line->kind != TIMING_LINE && line->kind != ASIDE_LINE)
		return true;
	if (leaning == 0)
		return fail_input(error,
		    "the labels could go with the figures before them or after them; take out "
		    "the figure that is no time");
	return take_times(line, words, direction, error);
}

bool
time_line_read(struct time_line *line, const char *text, struct error *error)
{
	const struct words words = split_words(text);

	*line = (struct time_line){0};
	const bool ok = words.count == 0 || read_words(line, &words, error);

	free(words.items);
	return ok;
}

bool
time_line_is_wrapped(const char *text, const char *next)
{
	const struct words above = split_words(text), below = split_words(next);
	const enum word_kind ending = from_end(&above, 1)->kind;
	const size_t time_first = find_pairs(&above, TIME_FIRST).count,
		     label_first = find_pairs(&above, LABEL_FIRST).count;
	bool is_wrapped = below.count > 0 && time_first > 0 && label_first > 0 &&
	    time_first < LABEL_COUNT &&
	    (ending == TIME_WORD ? below.items[0].kind == LABEL_WORD :
				   ending == LABEL_WORD && label_first >= time_first &&
			below.items[0].kind == TIME_WORD);

	/* zsh's last time follows no label. */
	is_wrapped |= below.count > 0 && time_first > 0 && ending == TIME_WORD &&
	    string_equal(below.items[0].text, "total");
	for (size_t i = 0; is_wrapped && i < above.count; i++)
		is_wrapped = above.items[i].kind != LABEL_WORD ||
		    above.items[i].label != below.items[0].label;
	free(above.items);
	free(below.items);
	return is_wrapped;
}
