/*
 * Finds which figure goes with which label, in one line of the output of `time`.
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
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "samples/import/importers.h"

#define MINUTES "(m|min|mins|minutes)"

static const char *const LABEL_WORDS[LABEL_COUNT] = {
    "real elapsed wall total", "user usr", "system sys"};
static const char SUMMARY_WORDS[] =
    "mean avg average median min max stddev stdev sum total geomean best diff delta";
static const char WORD_BREAKS[] = " \t=;|\"()[]*`";
/* A larger figure is a count of seconds since 1970. */
static const double LONGEST_RUN_S = 1e9;

/* Turns the styles with wording of their own into plain labels and times. */
static const struct rewrite STYLE_RULES[] = {
    {"Executed in ([^ ]+ [a-z]+) fish external $", "real \\1"},
    /* fish follows each time with its own share and the command's. */
    {"(usr|sys) time ([^ ]+ (micros|millis|secs|mins))( [0-9.,]+ [a-z]+){2} $", "\\1 \\2"},
    {"Elapsed \\(wall clock\\) time \\(h:mm:ss or m:ss\\):", " real"},
    {"time \\(seconds\\):", ""},
    {"([0-9][.,][0-9]+)u ([0-9.,]+)s ([0-9]+:[0-9:.,]+)", "\\1user \\2sys \\3real"},
};

enum word_kind { OTHER_WORD, TIME_WORD, LABEL_WORD };
enum direction { TIME_FIRST = -1, LABEL_FIRST = 1 };

struct line_word {
	enum word_kind kind;
	char text[48];
	size_t offset; /* in the line */
	enum time_label label;
	struct parsed_time time;
	bool is_joined; /* a label written onto its time, which is the word before */
};

struct line_words {
	struct line_word *items;
	size_t count;
	char *line;     /* after STYLE_RULES */
	bool says_time; /* "Elapsed time" */
};

/* The labels that have a time on one side of them. */
struct labelled_times {
	enum direction direction;
	size_t count, first, last; /* the last two are places of words */
};

double
time_unit(const char *word)
{
	static const struct {
		const char *names;
		double seconds;
	} units[] = {{"s sec secs second seconds", 1}, {"ms msec millis milliseconds", 1e-3},
	    {"us \xc2\xb5s \xce\xbcs usec micros", 1e-6}, {"ns nsec", 1e-9},
	    {"min mins minutes", 60}, {"hours", 3600}};

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (is_listed(word, units[i].names))
			return units[i].seconds;
	return 0;
}

/* Whether the word is a date or a time of day. */
static bool
is_timestamp(const char *word)
{
	return matches(word,
	    "^([0-9]{1,2}:[0-9]{2}:[0-9]{2}|[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|"
	    "[0-9]{2}/[0-9]{2}/[0-9]{2}|[0-9]{2}\\.[0-9]{2}\\.[0-9]{4}|[0-9]{10})");
}

/* Reads all of "48.01", "0m48,010s", "1h2m3s", "1:02:03.5" or "150ms". */
static bool
parse_duration(const char *word, struct parsed_time *time)
{
	const char *const past_minutes =
	    past_match(word, "^(([0-9]+h)?[0-9]+" MINUTES "|([0-9]+:){1,2})");
	/* The last number in the word. */
	const char *const last = isdigit((unsigned char)*past_minutes) ? past_minutes : word;
	const char *const mark = last + strspn(last, DIGITS);
	const char *const unit = past_match(last, "^[0-9]{1,13}([.,][0-9]+)?");
	const double unit_s = *unit == '\0' ? 1 : time_unit(unit);

	/* In "1h30m5ms" the last part isn't seconds. */
	if (unit == last || unit_s == 0 || (last > word && unit_s != 1))
		return false;
	*time = (struct parsed_time){.resolution = unit_s};
	for (const char *at = word; at < last; at = strpbrk(at + strspn(at, DIGITS), DIGITS))
		time->seconds = 60 * (time->seconds + (double)strtoull(at, NULL, 10));
	time->seconds += unit_s *
	    number_value(
		format_phrase("%.*s", (int)(unit - last), last).chars, *mark == ',' ? ',' : '.');
	if (mark < unit) {
		time->decimal_mark = *mark;
		time->resolution *= pow(10, (double)(mark + 1 - unit));
		time->is_ambiguous = matches(word, "^0*[1-9][0-9]*,[0-9]{3}([^0-9]|$)");
	}
	if (*unit != '\0')
		time->notation =
		    matches(word, "^[0-9h]+m") && *unit == 's' ? SHELL_TIME : WITH_UNIT;
	else if (is_timestamp(word))
		time->notation = TIMESTAMP;
	else
		time->notation = mark < unit ? DECIMAL_NUMBER : WHOLE_NUMBER;
	return *unit == '\0' || time->seconds < LONGEST_RUN_S;
}

static enum time_label
label_named(const char *text)
{
	enum time_label label = REAL;

	while (label < LABEL_COUNT && !is_listed(text, LABEL_WORDS[label]))
		label++;
	return label;
}

static struct line_word *
add_word(struct line_words *words, const char *text, size_t length, size_t offset)
{
	struct line_word *const word = append(words->items, words->count);

	snprintf(word->text, sizeof(word->text), "%.*s", (int)length, text);
	const char *const digits = word->text + strspn(word->text, "-+~.<");

	word->offset = offset;
	word->label = label_named(word->text);
	if (word->label != LABEL_COUNT) {
		word->kind = LABEL_WORD;
	} else if (isdigit((unsigned char)*digits) && parse_duration(word->text, &word->time)) {
		word->kind = TIME_WORD;
	} else if (isdigit((unsigned char)*digits) && !is_timestamp(digits) &&
	    !matches(digits, "%|\\.$")) {
		word->kind = TIME_WORD;
		word->time.notation = DAMAGED_NUMBER;
	}
	return word;
}

/* "2.70user", and "done.2.70user" from a program that didn't end its last line. */
static bool
add_joined(struct line_words *words, const char *text, size_t offset)
{
	size_t end = strlen(text), start;

	while (end > 0 && isalpha((unsigned char)text[end - 1]))
		end--;
	for (start = end; start > 0 && strchr(DIGITS ".,:", text[start - 1]) != NULL;)
		start--;
	start += strspn(text + start, ".,:");
	if (start + strspn(text + start, DIGITS) >= end || label_named(text + end) == LABEL_COUNT)
		return false;
	if (start == 1 && text[0] == '-')
		start = 0;
	add_word(words, text + start, end - start, offset);
	add_word(words, text + end, strlen(text + end), offset)->is_joined = true;
	return true;
}

/* "150 ms", "1m 10s" and "1 min 10 s" are each one time. */
static bool
continues_time(const struct line_word *last, const char *text)
{
	if (last->kind != TIME_WORD)
		return false;
	if (matches(text, "^[0-9][0-9.,m]*[a-z]*$"))
		return matches(last->text, "^([0-9]+h)?([0-9]+" MINUTES ")?$");
	return time_unit(text) > 0 && matches(last->text, "^[0-9].*[0-9]$|^[0-9]$") &&
	    !is_timestamp(last->text);
}

static void
add_text(struct line_words *words, const char *text, size_t offset)
{
	const struct line_word last =
	    words->count > 0 ? words->items[words->count - 1] : (struct line_word){0};
	const size_t length = strlen(text);

	if (text[length - 1] == ':') {
		/* "run 2:" counts runs. */
		add_word(words, text, length - 1, offset)->kind = OTHER_WORD;
	} else if (is_listed(text, "time") && last.kind != OTHER_WORD) {
		words->says_time |= last.kind == LABEL_WORD;
	} else if (length > 4 && string_ends_with(text, "real") &&
	    !isalnum((unsigned char)text[length - 5])) {
		add_word(words, "real", strlen("real"), offset);
	} else if (add_joined(words, text, offset)) {
		return;
	} else if (continues_time(&last, text)) {
		const struct phrase whole = format_phrase("%s%s", last.text, text);

		words->count--;
		add_word(words, whole.chars, strlen(whole.chars), last.offset);
	} else {
		/* A sentence may end in "1.5s.". */
		add_word(words, text,
		    length - (text[length - 1] == '.' && strchr(text, '.') < text + length - 1),
		    offset);
	}
}

static struct line_words
split_words(const char *line)
{
	struct line_words words = {.line = rewritten(line, STYLE_RULES, COUNT_OF(STYLE_RULES))};
	char *const text = string_copy(words.line), *rest;

	for (char *at = text; *at != '\0'; at++) {
		const bool follows_digit = at > text && isdigit((unsigned char)at[-1]);

		if ((*at == ':' && !follows_digit) ||
		    (*at == ',' && !(follows_digit && isdigit((unsigned char)at[1]))))
			*at = ' ';
	}
	for (char *word = strtok_r(text, WORD_BREAKS, &rest); word != NULL;
	     word = strtok_r(NULL, WORD_BREAKS, &rest))
		add_text(&words, word, (size_t)(word - text));
	free(text);
	return words;
}

static void
words_free(const struct line_words *words)
{
	free(words->items);
	free(words->line);
}

/* The time on that side of a label, or NULL. */
static const struct line_word *
time_beside(const struct line_words *words, size_t at, enum direction direction)
{
	const struct line_word *const label = &words->items[at];

	if (label->kind != LABEL_WORD ||
	    (direction == TIME_FIRST ? at == 0 : at + 1 == words->count))
		return NULL;
	/* Only zsh's "total" is a real time. */
	if (direction == LABEL_FIRST && (label->is_joined || is_listed(label->text, "total")))
		return NULL;
	return label[direction].kind == TIME_WORD ? &label[direction] : NULL;
}

static struct labelled_times
find_pairs(const struct line_words *words, enum direction direction)
{
	struct labelled_times pairs = {.direction = direction};

	for (size_t i = 0; i < words->count; i++) {
		if (time_beside(words, i, direction) == NULL)
			continue;
		if (pairs.count++ == 0)
			pairs.first = direction == TIME_FIRST ? i - 1 : i;
		pairs.last = direction == TIME_FIRST ? i : i + 1;
	}
	return pairs;
}

static bool
looks_like_timing(const struct line_words *words)
{
	bool has_label = false, has_time = false, all_are_times = true;

	each_item (const struct line_word, word, words->items, words->count) {
		if (word->kind == TIME_WORD &&
		    (word->time.notation == SHELL_TIME ||
			(word->time.notation == DECIMAL_NUMBER && strchr(word->text, ':') != NULL)))
			return true;
		all_are_times &= word->kind == TIME_WORD || is_timestamp(word->text);
		has_label |= word->kind == LABEL_WORD;
		has_time |= word->kind == TIME_WORD && word->time.notation >= DECIMAL_NUMBER;
	}
	return (has_time && (has_label || all_are_times)) ||
	    (words->count == 2 && string_equal(words->items[0].text, "real"));
}

/* One pair among other words may be prose: "with 8 user threads". */
static enum line_kind
kind_of_lone_pair(const struct line_words *words, struct labelled_times pair, bool has_prefix)
{
	const struct line_word *const label =
	    &words->items[pair.direction == LABEL_FIRST ? pair.first : pair.last];
	const struct line_word *const time = &label[pair.direction];
	const bool is_whole = time->time.notation < DECIMAL_NUMBER;

	if (label->is_joined)
		return TIMING_LINE;
	if (pair.last + 1 < words->count && !is_timestamp(words->items[pair.last + 1].text))
		return looks_like_timing(words) ? DOUBTFUL_LINE : TEXT_LINE;
	if (is_listed(label->text, "total")) {
		if (is_whole && !is_timestamp(time->text))
			return TEXT_LINE;
		return !has_prefix || is_listed(time[-1].text, "cpu") ? TIMING_LINE : DOUBTFUL_LINE;
	}
	if (has_prefix && is_whole)
		return DOUBTFUL_LINE;
	if (pair.direction == LABEL_FIRST && is_listed(label->text, "elapsed wall") &&
	    (has_prefix || words->says_time))
		return ELAPSED_LINE;
	return TIMING_LINE;
}

/* As in "real 4.0 -> 8.0 user 1.0 -> 2.0". */
static bool
has_unlabelled_time(const struct line_words *words, struct labelled_times pairs)
{
	for (size_t i = pairs.first + 1; i < pairs.last; i++) {
		const struct line_word *const word = &words->items[i];

		if (word->kind == TIME_WORD && word->time.notation >= DECIMAL_NUMBER &&
		    word[-pairs.direction].kind != LABEL_WORD)
			return true;
	}
	return false;
}

static bool
take_times(struct time_line *line, const struct line_words *words, enum direction direction,
    struct error *error)
{
	for (size_t i = 0; i < words->count; i++) {
		const struct line_word *const time = time_beside(words, i, direction);
		const enum time_label label = words->items[i].label;

		if (time == NULL)
			continue;
		if (time->time.notation == DAMAGED_NUMBER)
			return fail_input(error, "'%s' is not a time", time->text);
		if (line->labels & 1U << label)
			return fail_input(error,
			    "the line has two %s times; give each run its own line",
			    words->items[i].text);
		line->labels |= 1U << label;
		line->times[label] = time->time;
	}
	return true;
}

static bool
read_words(struct time_line *line, const struct line_words *words, struct error *error)
{
	const struct labelled_times time_first = find_pairs(words, TIME_FIRST);
	const struct labelled_times label_first = find_pairs(words, LABEL_FIRST);
	const struct line_word *const items = words->items;

	if (time_first.count + label_first.count == 0) {
		line->kind = looks_like_timing(words) ? DOUBTFUL_LINE : TEXT_LINE;
		return true;
	}
	/* The way that makes more pairs wins. In "14:05:10 real 0m1.5s", the better time does. */
	const int order = time_first.count != label_first.count ?
	    ORDER(label_first.count, time_first.count) :
	    ORDER(items[label_first.last].time.notation, items[time_first.first].time.notation);
	const struct labelled_times pairs = order < 0 ? time_first : label_first;
	size_t start = 0;

	/* Timestamps and bullets are no prefix. */
	while (start < pairs.first &&
	    (is_timestamp(items[start].text) || matches(items[start].text, "^[-+.>]*$")))
		start++;
	const bool has_prefix = start < pairs.first;

	line->kind = pairs.count > 1 ? TIMING_LINE : kind_of_lone_pair(words, pairs, has_prefix);
	if (has_unlabelled_time(words, pairs))
		line->kind = DOUBTFUL_LINE;
	if (has_prefix && line->kind != TEXT_LINE &&
	    (is_listed(items[start].text, SUMMARY_WORDS) ||
		is_listed(items[pairs.first - 1].text, SUMMARY_WORDS)))
		line->kind = SUMMARY_LINE;
	if (line->kind != TIMING_LINE && line->kind != ELAPSED_LINE)
		return true;
	if (order == 0)
		return fail_input(error,
		    "the labels could go with the figures before them or after them; take out "
		    "the figure that is no time");
	if (has_prefix)
		line->prefix = string_kept("%.*s", (int)items[pairs.first].offset, words->line);
	return take_times(line, words, pairs.direction, error);
}

bool
time_line_read(struct time_line *line, const char *text, struct error *error)
{
	const struct line_words words = split_words(text);

	*line = (struct time_line){0};
	const bool ok = read_words(line, &words, error);

	words_free(&words);
	return ok;
}

/* Whether the line's last time or label has no partner, and `next` could be that. */
static bool
is_completed_by(const struct line_words *words, const struct line_word *next)
{
	const size_t time_first = find_pairs(words, TIME_FIRST).count;
	const size_t label_first = find_pairs(words, LABEL_FIRST).count;

	each_item (const struct line_word, word, words->items, words->count)
		if (word->kind == LABEL_WORD && word->label == next->label)
			return false;
	if (time_first == 0)
		return false;
	const enum word_kind ending = words->items[words->count - 1].kind;

	/* zsh's last time follows no label. */
	if (ending == TIME_WORD && string_equal(next->text, "total"))
		return true;
	if (label_first == 0 || time_first >= LABEL_COUNT)
		return false;
	return (ending == TIME_WORD && next->kind == LABEL_WORD) ||
	    (ending == LABEL_WORD && next->kind == TIME_WORD && label_first >= time_first);
}

bool
time_line_is_wrapped(const char *text, const char *next)
{
	/* A wrapped line has a time and then a label in its first part. This test only saves time.
	 */
	if (!matches(text, "^[^0-9]*[0-9].*[[:alpha:]]"))
		return false;
	const struct line_words above = split_words(text), below = split_words(next);
	const bool is_wrapped = below.count > 0 && is_completed_by(&above, &below.items[0]);

	words_free(&above);
	words_free(&below);
	return is_wrapped;
}
