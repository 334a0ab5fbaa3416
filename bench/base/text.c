/* Growing strings, lists of strings, UTF-8, and splitting text into shell words. */
#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

static void __attribute__((format(printf, 2, 0)))
add_formatted(struct text *text, const char *format, va_list arguments)
{
	va_list again;

	va_copy(again, arguments);
	const int needed = vsnprintf(NULL, 0, format, again);
	va_end(again);
	const size_t length = text->length + (needed > 0 ? (size_t)needed : 0);

	if (length >= text->capacity) {
		text->capacity = length + text->length + 1;
		text->chars = allocated(realloc(text->chars, text->capacity));
	}
	vsnprintf(text->chars + text->length, text->capacity - text->length, format, arguments);
	text->length = length;
}

#define ADD_ARGUMENTS(text, format) \
	do { \
		va_list arguments; \
		va_start(arguments, format); \
		add_formatted(text, format, arguments); \
		va_end(arguments); \
	} while (0)

void
text_add(struct text *text, const char *format, ...)
{
	ADD_ARGUMENTS(text, format);
}

void
text_add_item(struct text *text, const char *separator, const char *format, ...)
{
	if (text->length > 0)
		text_add(text, "%s", separator);
	ADD_ARGUMENTS(text, format);
}

char *
text_take(struct text *text)
{
	char *const chars = text->chars != NULL ? text->chars : string_copy("");

	*text = (struct text){0};
	return chars;
}

char *
string_copy(const char *string)
{
	return allocated(strdup(string));
}

char *
string_format(const char *format, ...)
{
	struct text text = {0};

	ADD_ARGUMENTS(&text, format);
	return text.chars;
}

const char *
string_kept(const char *format, ...)
{
	struct text text = {0};

	ADD_ARGUMENTS(&text, format);
	return text_keep(&text);
}

const char *
text_keep(struct text *text)
{
	return keep(text_take(text));
}

const char *
string_or(const char *string, const char *if_null)
{
	return string != NULL ? string : if_null;
}

/* The length of the well-formed UTF-8 sequence at `bytes`, or 0. */
static size_t
utf8_sequence_length(const unsigned char *bytes)
{
	static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};

	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	const size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	unsigned point = bytes[0] & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (bytes[i] & 0x3fU);
	}
	const bool surrogate = point >= 0xd800 && point <= 0xdfff;
	return point < least[length] || point > 0x10ffff || surrogate ? 0 : length;
}

char *
string_as_utf8(const char *string)
{
	char *const copy = string_copy(string);

	for (char *at = copy; *at != '\0';) {
		const size_t length = utf8_sequence_length((const unsigned char *)at);

		if (length == 0)
			*at = '?';
		at += length;
	}
	return copy;
}

char *
string_printable(const char *string)
{
	char *const copy = string_as_utf8(string);

	for (char *at = copy; *at != '\0'; at++)
		if ((unsigned char)*at < ' ' || *at == 0x7f)
			*at = ' ';
	return copy;
}

size_t
string_width(const char *string)
{
	size_t width = 0;

	for (; *string != '\0'; string++)
		width += ((unsigned char)*string & 0xc0) != 0x80;
	return width;
}

bool
string_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

bool
string_starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool
string_ends_with(const char *string, const char *suffix)
{
	const size_t length = strlen(string), suffix_length = strlen(suffix);

	return length >= suffix_length && string_equal(string + length - suffix_length, suffix);
}

char *
string_trim(char *string)
{
	size_t start = 0, end = strlen(string);

	while (end > 0 && isspace((unsigned char)string[end - 1]))
		end--;
	while (start < end && isspace((unsigned char)string[start]))
		start++;
	string[end] = '\0';
	return memmove(string, string + start, end - start + 1);
}

const char *
plural(size_t count)
{
	return count == 1 ? "" : "s";
}

void
strings_add(struct strings *strings, const char *format, ...)
{
	struct text text = {0};

	ADD_ARGUMENTS(&text, format);
	*append(strings->items, strings->count) = text.chars;
}

void
strings_add_all(struct strings *strings, const struct strings *more)
{
	for (size_t i = 0; i < more->count; i++)
		strings_add(strings, "%s", more->items[i]);
}

const char *
strings_take(struct strings *strings, char *string)
{
	*append(strings->items, strings->count) = string;
	return string;
}

void
strings_add_once(struct strings *strings, const char *string)
{
	if (!strings_contain(strings, string))
		strings_add(strings, "%s", string);
}

static int
compare_strings(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

void
strings_sort(struct strings *strings)
{
	sort_array(strings->items, strings->count, compare_strings);
}

size_t
strings_find(const struct strings *strings, const char *string)
{
	size_t index = 0;

	while (index < strings->count && !string_equal(strings->items[index], string))
		index++;
	return index;
}

bool
strings_contain(const struct strings *strings, const char *string)
{
	return strings_find(strings, string) < strings->count;
}

struct strings
strings_split(const char *string, char separator)
{
	const char separators[] = {separator, '\0'};
	struct strings parts = {0};

	do {
		const size_t length = strcspn(string, separators);

		*append(parts.items, parts.count) = string_trim(allocated(strndup(string, length)));
		string += length;
	} while (*string++ != '\0');
	return parts;
}

const char *
strings_join(const struct strings *strings, const char *separator)
{
	struct text joined = {0};

	for (size_t i = 0; i < strings->count; i++)
		text_add(&joined, "%s%s", i > 0 ? separator : "", strings->items[i]);
	return text_keep(&joined);
}

const char *
strings_in_prose(const struct strings *strings)
{
	struct text prose = {0};

	for (size_t i = 0; i < strings->count; i++)
		text_add_item(
		    &prose, i + 1 == strings->count ? " and " : ", ", "%s", strings->items[i]);
	return text_keep(&prose);
}

struct strings
strings_keep(struct strings strings)
{
	for (size_t i = 0; i < strings.count; i++)
		keep(strings.items[i]);
	keep((void *)strings.items);
	return strings;
}

void
strings_free(struct strings *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		free(strings->items[i]);
	free(strings->items);
	*strings = (struct strings){0};
}

bool
is_shell_escape(const char *at, char quote)
{
	return at[0] == '\\' && at[1] != '\0' &&
	    (quote == '\0' || (quote == '"' && strchr("\"\\$`\n", at[1]) != NULL));
}

/* wordexp() won't do: it expands variables and patterns, and in some C libraries runs a shell. */
bool
shell_words(const char *text, struct strings *words, struct error *error)
{
	struct text word = {0};
	char quote = '\0';
	bool in_word = false;

	for (const char *at = text; *at != '\0'; at++) {
		if (is_shell_escape(at, quote)) {
			at++;
			if (*at == '\n')
				continue;
			text_add(&word, "%c", *at);
		} else if (quote == '\0' && strchr(" \t\r\n", *at) != NULL) {
			if (in_word)
				strings_take(words, text_take(&word));
			in_word = false;
			continue;
		} else if (quote == '\0' && (*at == '"' || *at == '\'')) {
			quote = *at;
		} else if (*at == quote) {
			quote = '\0';
		} else {
			text_add(&word, "%c", *at);
		}
		in_word = true;
	}
	if (in_word)
		strings_take(words, text_take(&word));
	return quote == '\0' || fail_input(error, "a %c is never closed", quote);
}
