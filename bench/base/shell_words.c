/* wordexp() would expand variables and patterns, and in some libcs it runs a shell. */
#include "base/shell_words.h"

#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\r\n";

static bool
escapes(const char *at, char quote)
{
	return at[0] == '\\' && at[1] != '\0' &&
	    (quote == '\0' || (quote == '"' && strchr("\"\\$`\n", at[1]) != NULL));
}

bool
shell_words(const char *text, struct strings *words, struct error *error)
{
	struct text word = {0};
	char quote = '\0';
	bool in_word = false;

	for (const char *at = text; *at != '\0'; at++) {
		if (escapes(at, quote)) {
			if (*++at == '\n')
				continue;
			text_add(&word, "%c", *at);
		} else if (quote == '\0' && strchr(BLANKS, *at) != NULL) {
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
