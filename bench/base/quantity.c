/* Parses and formats counts, times and percentages. */
#include "base/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static const char DIGITS[] = "0123456789";

static const struct {
	const char *name;
	uint64_t ns;
} TIME_UNITS[] = {
    {"s", NS_PER_S},
    {"ms", NS_PER_MS},
    {"us", NS_PER_US},
    {"ns", 1},
    {"\u00b5s", NS_PER_US}, /* the micro sign */
    {"\u03bcs", NS_PER_US}, /* Greek mu */
    {"min", 60 * NS_PER_S},
    {"m", 60 * NS_PER_S},
};

bool
parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count, struct error *error)
{
	const bool negative = text[0] == '-';
	const char *const digits = text + negative;

	if (digits[0] == '\0' || digits[strspn(digits, DIGITS)] != '\0')
		return fail_input(error, "'%.80s' is not a whole number", text);
	/* Overflow gives the largest value, which no caller allows. */
	const uint64_t value = strtoull(digits, NULL, 10);
	if (negative || value < least || value > most)
		return fail_input(
		    error, "%.80s is out of range; use %" PRIu64 " to %" PRIu64, text, least, most);
	*count = value;
	return true;
}

/*
 * Reads digits with an optional fraction, but no sign, exponent, "inf" or hexadecimal. Returns
 * what follows the number and any spaces, or NULL if there is no number.
 */
static const char *
scan_decimal(const char *text, double *value)
{
	const size_t whole = strspn(text, DIGITS);
	const size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
	const char *const end = text + whole + (text[whole] == '.') + fraction;
	char *parsed_to;

	*value = strtod(text, &parsed_to);
	return whole + fraction > 0 && parsed_to == end ? end + strspn(end, " ") : NULL;
}

bool
parse_time(const char *text, uint64_t most_ns, uint64_t *ns, struct error *error)
{
	double value;
	const char *const unit = scan_decimal(text + (text[0] == '-'), &value);

	if (unit == NULL)
		return fail_input(
		    error, "'%.80s' is not a time, such as 200ns, 1.5us or 10ms", text);
	if (text[0] == '-')
		return fail_input(error, "'%.80s' is negative; a time must be 0 or more", text);
	if (unit[0] == '\0' && value == 0) {
		*ns = 0;
		return true;
	}
	for (size_t i = 0; i < COUNT_OF(TIME_UNITS); i++) {
		if (!string_equal(unit, TIME_UNITS[i].name))
			continue;
		const double exact = value * (double)TIME_UNITS[i].ns;

		if (exact > (double)most_ns)
			return fail_input(error, "%.80s is over the limit of %s", text,
			    format_time(most_ns).chars);
		if (exact > 0 && exact < 0.999)
			return fail_input(error, "%.80s is less than a nanosecond", text);
		*ns = (uint64_t)llround(exact);
		return true;
	}
	return fail_input(error, "'%.80s' needs one of the units ns, us, ms, s or min", text);
}

bool
parse_si_count(const char *text, uint64_t most, uint64_t *count, struct error *error)
{
	double value;
	const char *const prefix = scan_decimal(text, &value);

	if (prefix != NULL && (string_equal(prefix, "k") || string_equal(prefix, "K")))
		value *= 1e3;
	else if (prefix != NULL && string_equal(prefix, "M"))
		value *= 1e6;
	else if (prefix == NULL || prefix[0] != '\0')
		return fail_input(error, "'%.80s' is not a number such as 800, 50k or 1.5M", text);
	if (value < 1 || value > (double)most)
		return fail_input(
		    error, "%.80s is out of range; use 1 to %s", text, format_exact_si(most).chars);
	*count = (uint64_t)llround(value);
	return fabs(value - (double)*count) < 1e-6 ||
	    fail_input(error, "'%.80s' is not a whole number", text);
}

bool
parse_percent(const char *text, double *percent, struct error *error)
{
	const char *const unit = scan_decimal(text, percent);

	return (unit != NULL && *percent <= 1e6 && (unit[0] == '\0' || string_equal(unit, "%"))) ||
	    fail_input(
		error, "'%.80s' is not a percentage of 0 or more, such as 5%% or 0.5%%", text);
}

struct phrase
format_phrase(const char *format, ...)
{
	struct phrase phrase;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase.chars, sizeof(phrase.chars), format, arguments);
	va_end(arguments);
	return phrase;
}

struct phrase
format_time(uint64_t ns)
{
	size_t unit = 0;

	while (TIME_UNITS[unit].ns > 1 && ns < TIME_UNITS[unit].ns)
		unit++;
	return format_phrase(
	    "%.13g %s", (double)ns / (double)TIME_UNITS[unit].ns, TIME_UNITS[unit].name);
}

struct phrase
format_exact_si(uint64_t count)
{
	if (count >= 1000000)
		return format_phrase("%.13gM", (double)count / 1e6);
	return count >= 1000 ? format_phrase("%.13gk", (double)count / 1e3) :
			       format_phrase("%" PRIu64, count);
}

struct phrase
format_threads(uint32_t count)
{
	return format_phrase("%" PRIu32 " thread%s", count, plural(count));
}

struct phrase
format_wait(double seconds)
{
	const double whole = round(seconds);

	if (seconds < 9.95)
		return format_phrase("%.1f s", seconds);
	if (whole < 120)
		return format_phrase("%.0f s", whole);
	if (whole < 7200)
		return format_phrase("%.0f min %.0f s", floor(whole / 60), fmod(whole, 60));
	return format_phrase("%.1f h", whole / 3600);
}

struct phrase
format_duration(double ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;

	for (; ns >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		ns /= 1000;
	return format_phrase(ns >= 999.5 && ns < 1e15 ? "%.0f%s" : "%.3g%s", ns, units[unit]);
}

struct phrase
format_si(double value)
{
	static const char *const prefixes[] = {"", "k", "M", "G", "T"};
	size_t prefix = 0;

	for (; fabs(value) >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
		value /= 1000;
	const int decimals = (fabs(value) < 99.95) + (fabs(value) < 9.995);
	if (fabs(value) < 1 && prefix == 0)
		return format_phrase("%.3g%s", value, prefixes[prefix]);
	return format_phrase("%.*f%s", decimals, value, prefixes[prefix]);
}

struct phrase
format_count(double number)
{
	return format_phrase("%.0f", number);
}

struct phrase
format_large_count(double number)
{
	return number < 1e7 ? format_count(number) : format_si(number);
}

struct phrase
format_one_decimal(double number)
{
	return format_phrase("%.1f", number);
}

struct phrase
format_two_decimals(double number)
{
	/* Small numbers get more decimals, so that 1,000 times slower doesn't show as 0.00. */
	const int more = number > 0 && number < 0.0095 ? (int)fmin(-log10(number), 9) : 0;

	return format_phrase("%.*f", 2 + more, number);
}

struct phrase
format_share(double share)
{
	if (share > 0 && share < 0.0005)
		return (struct phrase){"<0.1%"};
	return format_phrase(share > 0 && share < 0.0995 ? "%.1f%%" : "%.0f%%", 100 * share);
}
