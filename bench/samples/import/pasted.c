#include "samples/import/pasted.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"

static const char DIGITS[] = "0123456789";
/* Any more is a count of seconds since 1970. */
static const double LONGEST_RUN_S = 1e9;

/* In `pattern`, 9 stands for any digit. */
static bool
starts_like(const char *text, const char *pattern)
{
	for (; *pattern != '\0'; text++, pattern++)
		if (*pattern == '9' ? !isdigit((unsigned char)*text) : *text != *pattern)
			return false;
	return true;
}

bool
is_stamp(const char *word)
{
	word += word[0] == '[' || word[0] == '(';
	return starts_like(word, "99:99:99") || starts_like(word, "9:99:99") ||
	    starts_like(word, "9999-99-99") || starts_like(word, "9999/99/99") ||
	    starts_like(word, "99/99/99") || starts_like(word, "99.99.9999") ||
	    starts_like(word, "9999999999");
}

/* A bare time of day stays, since "1:02:03 real" is a timing. */
static size_t
stamp_length(const char *text)
{
	if (text[0] == '[' && strspn(text + 1, " +") < strspn(text + 1, " +0123456789")) {
		const size_t length = 1 + strspn(text + 1, " +-/:.,TZs0123456789");

		return text[length] == ']' ? length + 1 : 0;
	}
	/* BuildKit's step and clock: "#12 3.456 ". */
	if (starts_like(text, "#9")) {
		const size_t step = 1 + strspn(text + 1, DIGITS),
			     clock = text[step] == ' ' ? strspn(text + step + 1, ".0123456789") : 0;
		const char *const after = text + step + 1 + clock;

		return clock >= 5 && (*after == ' ' || *after == '\0') ? step + 1 + clock : step;
	}
	return starts_like(text, "9999-99-99") ? strspn(text, "-:.+TZ0123456789") : 0;
}

char *
past_margin(char *line)
{
	for (size_t length = 0;; line += length) {
		line += strspn(line, ">| \t");
		if ((length = stamp_length(line)) == 0)
			return line;
	}
}

static size_t
gap_length(const char *text)
{
	/* A tab in a mail's raw text, whose digits would join the figure's. */
	if (string_starts_with(text, "=09") && (isdigit((unsigned char)text[3]) || text[3] == '='))
		return 3;
	if (!string_starts_with(text, "\033["))
		return string_starts_with(text, "\xc2\xa0") ? 2 : strspn(text, " \t");
	const size_t length = 2 + strspn(text + 2, "0123456789;");

	return length + (text[length] != '\0');
}

char *
pasted_content(char *line)
{
	char *to = line;

	for (const char *from = line; *from != '\0';) {
		const size_t gap = gap_length(from);

		if (gap == 0)
			*to++ = *from++;
		else if (to > line && to[-1] != ' ')
			*to++ = ' ';
		from += gap;
	}
	*to = '\0';
	return string_trim(past_margin(line));
}

bool
is_one_of(const char *word, const char *const *list)
{
	for (; *list != NULL; list++)
		if (strcasecmp(word, *list) == 0)
			return true;
	return false;
}

double
time_unit(const char *word)
{
	static const struct {
		const char *names[6];
		double seconds;
	} units[] = {
	    {{"s", "sec", "secs", "second", "seconds"}, 1},
	    {{"ms", "msec", "millis", "milliseconds"}, 1e-3},
	    {{"us", "\xc2\xb5s", "\xce\xbcs", "usec", "micros"}, 1e-6},
	    {{"ns", "nsec"}, 1e-9},
	    {{"min", "mins", "minutes"}, 60},
	    {{"hours"}, 3600},
	};

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (is_one_of(word, units[i].names))
			return units[i].seconds;
	return 0;
}

static bool
finish_time(const char *word, const char *unit, struct time *time)
{
	if (*unit == '\0') {
		time->shape = is_stamp(word) ? STAMP_SHAPE :
		    time->decimal_mark != 0  ? DECIMAL_SHAPE :
					       WHOLE_SHAPE;
		return true;
	}
	time->shape =
	    word[strspn(word, "0123456789h")] == 'm' && *unit == 's' ? SHELL_SHAPE : UNIT_SHAPE;
	time->seconds *= time_unit(unit);
	time->resolution *= time_unit(unit);
	return time_unit(unit) > 0 && time->seconds < LONGEST_RUN_S;
}

bool
time_parse(const char *word, struct time *time)
{
	const char *text = word;

	*time = (struct time){.resolution = 1};
	for (int part = 0; part < 3; part++) {
		const size_t digits = strspn(text, DIGITS);
		double value = 0;

		if (digits == 0 || digits > 13)
			return false;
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
		/* In "1h30min" the last part isn't seconds. */
		return (part == 0 || time_unit(text) == 1 || *text == '\0') &&
		    finish_time(word, text, time);
	}
	return false;
}
