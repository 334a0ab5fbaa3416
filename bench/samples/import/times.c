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
#include "base/lines.h"
#include "samples/import/dataset.h"

enum field { REAL, USER, SYSTEM, FIELD_COUNT, NO_FIELD = FIELD_COUNT };

static const char *const FIELD_NAMES[] = {"real", "user", "system"};
static const char DIGITS[] = "0123456789";

struct time {
	double seconds, resolution;
};

/* A run may span lines, as in bash or a wrapped mail. */
struct reader {
	struct dataset *dataset;
	struct lines *lines;
	struct error *error;
	struct time times[FIELD_COUNT];
	unsigned fields_seen, fields_expected;
	bool cold, next_is_cold;
	size_t first_line, last_line, warm_runs;
};

static enum field
field_named(const char *word)
{
	static const struct {
		const char *word;
		enum field field;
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
	*time = (struct time){0, 1};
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
		if (more && (*text == '.' || *text == ','))
			for (text++; isdigit((unsigned char)*text); text++)
				value += (*text - '0') * (time->resolution /= 10);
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
	for (enum field field = REAL; field < FIELD_COUNT; field++) {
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
add_field(struct reader *reader, enum field field, struct time time)
{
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
		const enum field field = joined ? field_named(rest) :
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
	if (count < 2 && used < words->count)
		return true;
	if (unreadable != NULL)
		return refuse_time(reader, unreadable);
	for (enum field field = REAL; field < FIELD_COUNT; field++)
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

/* Mail programs turn runs of spaces into no-break spaces. */
static struct strings
split_words(char *line, bool *marked_cold)
{
	struct strings words = {0};
	char *rest;

	for (char *at = line; (at = strstr(at, "\xc2\xa0")) != NULL;)
		memset(at, ' ', 2);
	for (const char *word = strtok_r(unquoted(line), " \t", &rest); word != NULL;
	     word = strtok_r(NULL, " \t", &rest)) {
		if (strncasecmp(word, "(cold)", strlen("(cold)")) == 0)
			*marked_cold = true;
		else
			strings_add(&words, "%s", word);
	}
	return words;
}

static bool
read_line(struct reader *reader)
{
	struct lines *const lines = reader->lines;
	bool marked_cold = false;

	if (lines->has_nul)
		return fail_input(
		    reader->error, "%s:%zu: this is not a text file", lines->path, lines->number);
	if (strstr(lines->text, "Command exited with non-zero") != NULL ||
	    strstr(lines->text, "Command terminated by signal") != NULL)
		return fail_input(reader->error,
		    "%s:%zu: this run failed, and a failure is no time", lines->path,
		    lines->number);

	struct strings words = split_words(lines->text, &marked_cold);
	const bool labelled = words.count >= 2 && field_named(words.items[0]) != NO_FIELD &&
	    strcasecmp(words.items[0], "total") != 0 && strpbrk(words.items[1], DIGITS) != NULL &&
	    (words.count == 2 || field_named(words.items[2]) != NO_FIELD);
	const bool ok = words.count == 0 || unquoted(lines->text)[0] == '#' ||
	    (labelled ? read_labelled(reader, &words) : read_pairs(reader, &words));

	/* The mark ends its run's line, or was wrapped onto the next; in a heading it comes first.
	 */
	if (marked_cold && reader->last_line > 0 &&
	    reader->last_line + (words.count == 0) == lines->number)
		reader->cold = true;
	else if (marked_cold)
		reader->next_is_cold = true;
	strings_free(&words);
	return ok;
}

bool
import_times(struct dataset *dataset, struct lines *lines, bool *recognised, struct error *error)
{
	struct reader reader = {.dataset = dataset, .lines = lines, .error = error};
	enum line_outcome outcome;

	while ((outcome = lines_next(lines, error)) == LINE_READ)
		if (!read_line(&reader))
			return false;
	*recognised = reader.last_line > 0;
	if (outcome == LINE_ERROR || !end_run(&reader))
		return false;
	if (*recognised && reader.warm_runs == 0)
		strings_add(&dataset->warnings, "%s has only cold runs", lines->path);
	return !*recognised || dataset_claim(dataset, "the output of time", error) ||
	    fail_within(error, "%s", lines->path);
}
