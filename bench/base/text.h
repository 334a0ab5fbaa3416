/* Strings on the heap. The caller frees each `char *` that these return. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stddef.h>

#include "base/error.h"

/* A growing string. A zeroed one is empty, and its `chars` is NULL. */
struct text {
	char *chars;
	size_t length, capacity;
};

struct strings {
	char **items;
	size_t count;
};

void text_add(struct text *, const char *format, ...) PRINTF_LIKE(2);
/* Adds `separator` first, unless the text is empty. */
void text_add_item(struct text *, const char *separator, const char *format, ...) PRINTF_LIKE(3);
/* Returns the string, which is never NULL, and leaves the text empty. */
char *text_take(struct text *);

char *string_copy(const char *);
char *string_format(const char *format, ...) PRINTF_LIKE(1);
/* The results of these two are kept until exit, and must not be freed. */
const char *string_kept(const char *format, ...) PRINTF_LIKE(1);
const char *text_keep(struct text *);
const char *string_or(const char *, const char *if_null);
/* A copy in valid UTF-8: each stray byte becomes '?'. */
char *string_as_utf8(const char *);
/* The same, with a space for each control character, so that it stays on one line. */
char *string_printable(const char *);
/* The number of code points. */
size_t string_width(const char *);
bool string_equal(const char *, const char *);
bool string_starts_with(const char *, const char *prefix);
bool string_ends_with(const char *, const char *suffix);
/* Cuts white space off both ends, in place. */
char *string_trim(char *);
const char *plural(size_t count);

void strings_add(struct strings *, const char *format, ...) PRINTF_LIKE(2);
/* Appends the string itself, which the list then owns. Returns the string. */
const char *strings_take(struct strings *, char *);
/* Adds a copy, unless it is there already. */
void strings_add_once(struct strings *, const char *);
void strings_add_all(struct strings *, const struct strings *more);
void strings_sort(struct strings *);
/* The index of the first that equals it, or the count if none does. */
size_t strings_find(const struct strings *, const char *);
bool strings_contain(const struct strings *, const char *);
/* Splits at each separator, and trims the parts. */
struct strings strings_split(const char *, char separator);
/* The results of these two are kept until exit. Prose is "a", "a and b" or "a, b and c". */
const char *strings_join(const struct strings *, const char *separator);
const char *strings_in_prose(const struct strings *);
/* Keeps a finished list until exit, and returns it. Don't add to it or free it afterwards. */
struct strings strings_keep(struct strings);
void strings_free(struct strings *);

/* Whether a shell takes this byte as a backslash escape. `quote` is the open quote, or NUL. */
bool is_shell_escape(const char *at, char quote);
/* Splits the text into words, following a shell's quoting. Nothing is expanded or run. */
bool shell_words(const char *text, struct strings *words, struct error *);

#endif
