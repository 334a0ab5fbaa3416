/*
 * The output of `time`:
 *	ksh	0m48.01s real  10m53.56s user  4m03.85s system	(cold)
 *	BSD	48.01 real  653.56 user  243.85 sys
 *	GNU	653.56user 243.85system 0:48.01elapsed 1869%CPU ...
 *	zsh	make  653.56s user 243.85s system 1869% cpu 48.010 total
 *	bash	real 0m48.010s, and so on, a line each; -p gives plain seconds
 */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "samples/import/importers.h"

enum label { REAL, USER, SYSTEM, FIELD_COUNT, NO_FIELD = FIELD_COUNT };

static const char *const FIELD_NAMES[] = {"real", "user", "system"};
static const char DIGITS[] = "0123456789";

struct time {
	double seconds, resolution;
	char decimal_mark; /* or 0 */
	bool ambiguous;    /* as "1,234" is */
};

/* A run may span lines, as in bash or a wrapped mail. */
struct reader {
	struct dataset *dataset;
	struct lines *lines;
	struct error *error;
	struct time times[FIELD_COUNT];
	unsigned fields_seen, fields_expected;
	bool cold, next_is_cold;
	char decimal_mark;
	char *carried; /* a time whose label was wrapped onto the next line */
	size_t quote_depth, last_heading_line;
	bool warned_of_groups;
	size_t first_line, last_line, warm_runs;
};

static enum label
field_named(const char *word)
{
	static const struct {
		const char *word;
		enum label field;
	} words[] = {{"real", REAL}, {"elapsed", REAL}, {"total", REAL}, {"user", USER},
	    {"system", SYSTEM}, {"sys", SYSTEM}};

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strcasecmp(word, words[i].word) == 0)
			return words[i].field;
	return NO_FIELD;
}

/* Reads "48.01", "0m48,010s", "1h2m3s" or "1:02:03.5", and returns what follows; or NULL. */
static const char *
scan_time(const char *text, struct time *time)
{
	*time = (struct time){.resolution = 1};
	for (int part = 0; part < 3; part++) {
		const size_t digits = strspn(text, DIGITS);
		double value = 0;

		if (digits == 0 || digits > 12)
			return NULL;
		for (; isdigit((unsigned char)*text); text++)
			value = 10 * value + (*text - '0');
		const bool more = isdigit((unsigned char)text[text[0] != '\0']);

		if (more &&
		    (*text == ':' || *text == 'm' || (*text == 'h' && strchr(text, 'm') != NULL))) {
			time->seconds = 60 * (time->seconds + value);
			text++;
			continue;
		}
		if (more && (*text == '.' || *text == ',')) {
			time->decimal_mark = *text;
			time->ambiguous =
			    *text == ',' && part == 0 && value > 0 && strspn(text + 1, DIGITS) == 3;
			for (text++; isdigit((unsigned char)*text); text++)
				value += (*text - '0') * (time->resolution /= 10);
		}
		time->seconds += value;
		return text + (text[0] == 's' && text[1] == '\0');
	}
	return NULL;
}

static bool
is_time(const char *word, struct time *time)
{
	const char *const rest = scan_time(word, time);

	return rest != NULL && *rest == '\0';
}

static bool
end_run(struct reader *reader)
{
	if (reader->fields_seen == 0)
		return true;
	if (reader->fields_expected != 0 && reader->fields_seen != reader->fields_expected)
		return fail_input(reader->error,
		    "%s:%zu: this run and the ones before it don't have the same of real, user and "
		    "system",
		    reader->lines->path, reader->first_line);
	for (enum label field = REAL; field < FIELD_COUNT; field++) {
		if (!(reader->fields_seen & 1U << field))
			continue;
		struct measure *const measure =
		    dataset_measure(reader->dataset, FIELD_NAMES[field], "s");

		measure->resolution = fmax(measure->resolution, reader->times[field].resolution);
		if (reader->cold)
			moments_add(&measure->cold, reader->times[field].seconds);
		else
			*append(measure->values, measure->count) = reader->times[field].seconds;
	}
	reader->warm_runs += !reader->cold;
	reader->fields_expected = reader->fields_seen;
	reader->fields_seen = 0;
	return true;
}

static bool
add_field(struct reader *reader, enum label field, struct time time)
{
	if ((time.ambiguous && reader->decimal_mark != ',') ||
	    (time.decimal_mark != 0 && reader->decimal_mark != 0 &&
		time.decimal_mark != reader->decimal_mark))
		return fail_input(reader->error,
		    "%s:%zu: a comma here is ambiguous: it could mark thousands or decimals; use "
		    "points throughout",
		    reader->lines->path, reader->lines->number);
	if (time.decimal_mark != 0)
		reader->decimal_mark = time.decimal_mark;
	if ((reader->fields_seen & 1U << field) && !end_run(reader))
		return false;
	if (reader->fields_seen == 0) {
		reader->first_line = reader->lines->number;
		reader->cold = reader->next_is_cold;
		reader->next_is_cold = false;
	}
	reader->fields_seen |= 1U << field;
	reader->times[field] = time;
	reader->last_line = reader->lines->number;
	return true;
}

static bool
refuse_time(struct reader *reader, const char *word)
{
	error_set(reader->error, ERROR_INPUT, "'%.80s' is not a time", word);
	return fail_at_line(reader->error, reader->lines);
}

/* "1.5 real" or "1.5user". One such pair inside other words is prose: "with 8 user threads". */
static bool
read_pairs(struct reader *reader, const struct strings *words)
{
	struct time times[FIELD_COUNT], time;
	const char *unreadable = NULL;
	unsigned found = 0;
	size_t count = 0, used = 0;

	for (size_t i = 0; i < words->count; i++) {
		const char *const word = words->items[i], *const rest = scan_time(word, &time);
		const bool joined = rest != NULL && field_named(rest) != NO_FIELD;
		const enum label field = joined ? field_named(rest) :
		    i + 1 < words->count        ? field_named(words->items[i + 1]) :
						  NO_FIELD;

		if (field == NO_FIELD || strpbrk(word, DIGITS) == NULL)
			continue;
		if (!joined && (rest == NULL || *rest != '\0'))
			unreadable = word;
		else if (found & 1U << field)
			return fail_input(reader->error,
			    "%s:%zu: the line has two %s times; give each run its own line",
			    reader->lines->path, reader->lines->number, FIELD_NAMES[field]);
		times[field] = time;
		found |= 1U << field;
		count++;
		used += joined ? 1 : 2;
	}
	const char *const last = words->items[words->count - 1];
	const bool wrapped = count > 0 && is_time(last, &time);

	if (count < 2 && used + wrapped < words->count)
		return true;
	if (wrapped)
		reader->carried = string_copy(last);
	if (unreadable != NULL)
		return refuse_time(reader, unreadable);
	for (enum label field = REAL; field < FIELD_COUNT; field++)
		if ((found & 1U << field) && !add_field(reader, field, times[field]))
			return false;
	return true;
}

/* "real 1.5", perhaps with more of the same. */
static bool
read_labelled(struct reader *reader, const struct strings *words)
{
	struct time time;

	for (size_t i = 0; i + 1 < words->count && field_named(words->items[i]) != NO_FIELD;
	     i += 2) {
		if (!is_time(words->items[i + 1], &time))
			return refuse_time(reader, words->items[i + 1]);
		if (!add_field(reader, field_named(words->items[i]), time))
			return false;
	}
	return true;
}

static bool
is_whole_minutes(const char *word)
{
	const size_t length = strlen(word);

	return isdigit((unsigned char)word[0]) && word[strspn(word, "0123456789hm")] == '\0' &&
	    !isdigit((unsigned char)word[length - 1]);
}

/* Leaves out notes, punctuation and the mark of a cold run, and joins "1m 10s". */
static struct strings
split_words(struct reader *reader, bool *marked_cold)
{
	char *const line = reader->lines->text, *const note = strstr(line, " <-"), *rest;
	struct strings words = {0};

	if (reader->carried != NULL)
		*append(words.items, words.count) = reader->carried;
	reader->carried = NULL;
	/* Mail programs turn runs of spaces into no-break spaces. */
	for (char *at = line; (at = strstr(at, "\xc2\xa0")) != NULL;)
		memset(at, ' ', 2);
	for (char *at = line; (at = strchr(at, '(')) != NULL; at++) {
		if (strncasecmp(at, "(cold", strlen("(cold")) == 0) {
			*marked_cold = true;
			memset(at, ' ', strcspn(at, ")") + (strchr(at, ')') != NULL));
		}
	}
	if (note != NULL)
		*note = '\0';
	for (char *word = strtok_r(unquoted(line), " \t", &rest); word != NULL && word[0] != '#';
	     word = strtok_r(NULL, " \t", &rest)) {
		char **const last = words.count > 0 ? &words.items[words.count - 1] : NULL;

		if (strchr(",;:", word[strlen(word) - 1]) != NULL)
			word[strlen(word) - 1] = '\0';
		if (last != NULL && isdigit((unsigned char)word[0]) && strlen(*last) < 16 &&
		    is_whole_minutes(*last)) {
			char *const joined = string_format("%s%s", *last, word);

			free(*last);
			*last = joined;
		} else {
			strings_add(&words, "%s", word);
		}
	}
	return words;
}

static bool
is_summary(const char *word)
{
	static const char *const summaries[] = {
	    "mean", "avg", "average", "median", "min", "max", "stddev", "sum"};

	for (size_t i = 0; i < COUNT_OF(summaries); i++)
		if (strcasecmp(word, summaries[i]) == 0)
			return true;
	return false;
}

static bool
read_words(struct reader *reader, const struct strings *words)
{
	if (words->count == 0 || is_summary(words->items[0]))
		return true;
	const bool labelled = words->count >= 2 && field_named(words->items[0]) != NO_FIELD &&
	    strcasecmp(words->items[0], "total") != 0 && strpbrk(words->items[1], DIGITS) != NULL;
	struct time time;

	if (labelled &&
	    (words->count == 2 ||
		(words->count % 2 == 0 && field_named(words->items[2]) != NO_FIELD)))
		return read_labelled(reader, words);
	if (labelled && is_time(words->items[1], &time) && time.decimal_mark != 0)
		return fail_input(reader->error,
		    "%s:%zu: '%.40s' after the time can't be read; start a note with #",
		    reader->lines->path, reader->lines->number, words->items[2]);
	return read_pairs(reader, words);
}

/* The mark ends its run's line, or stands in a heading, or was wrapped onto a line of its own. */
static bool
mark_cold(struct reader *reader, bool is_alone)
{
	const size_t line = reader->lines->number;
	const bool follows_run = is_alone && reader->last_line > 0 && reader->last_line + 1 == line;

	if (follows_run && reader->warm_runs > 0)
		return fail_input(reader->error,
		    "%s:%zu: (cold) could mean the run above or the one below; put it on its run's "
		    "line",
		    reader->lines->path, line);
	if (follows_run || reader->last_line == line)
		reader->cold = true;
	else
		reader->next_is_cold = true;
	return true;
}

/* "before:" and "after:" in one file, or a quoted run and a reply's, are probably not one side. */
static void
notice_groups(struct reader *reader, size_t previous_time_line, size_t quote_depth)
{
	const bool split =
	    reader->last_heading_line > previous_time_line || quote_depth != reader->quote_depth;

	if (split && previous_time_line > 0 && !reader->warned_of_groups) {
		reader->warned_of_groups = true;
		strings_add(&reader->dataset->warnings,
		    "%s:%zu: a new group of runs seems to start here, but all in the file count as "
		    "one side",
		    reader->lines->path, reader->lines->number);
	}
	reader->quote_depth = quote_depth;
}

static bool
read_line(struct reader *reader)
{
	struct lines *const lines = reader->lines;
	const size_t previous_time_line = reader->last_line;
	size_t quote_depth = 0;
	bool marked_cold = false;

	if (lines->has_nul)
		return fail_input(
		    reader->error, "%s:%zu: this is not a text file", lines->path, lines->number);
	if (strstr(lines->text, "Command exited with non-zero") != NULL ||
	    strstr(lines->text, "Command terminated by signal") != NULL)
		return fail_input(reader->error,
		    "%s:%zu: this run failed, and a failure is no time", lines->path,
		    lines->number);
	for (const char *at = lines->text, *end = unquoted(lines->text); at < end; at++)
		quote_depth += *at == '>';
	if (string_ends_with(lines->text, ":"))
		reader->last_heading_line = lines->number;

	struct strings words = split_words(reader, &marked_cold);
	const bool ok =
	    read_words(reader, &words) && (!marked_cold || mark_cold(reader, words.count == 0));

	if (reader->last_line == lines->number)
		notice_groups(reader, previous_time_line, quote_depth);
	strings_free(&words);
	return ok;
}

bool
import_times(struct dataset *dataset, struct lines *lines, bool *recognised, struct error *error)
{
	struct reader reader = {.dataset = dataset, .lines = lines, .error = error};
	enum line_outcome outcome;

	do
		outcome = lines_next(lines, error);
	while (outcome == LINE_READ && read_line(&reader));
	free(reader.carried);
	*recognised = reader.last_line > 0;
	if (outcome != LINE_END || !end_run(&reader))
		return false;
	if (*recognised && reader.warm_runs == 0)
		strings_add(&dataset->warnings, "%s has only cold runs", lines->path);
	return !*recognised || dataset_claim(dataset, "the output of time", error) ||
	    fail_within(error, "%s", lines->path);
}
