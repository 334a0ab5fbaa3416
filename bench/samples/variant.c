/* Splits and builds the names of locks with macros set. */
#include "samples/variant.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

const char IDENTIFIER_CHARS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

bool
is_identifier(const char *text)
{
	return text[0] != '\0' && !isdigit((unsigned char)text[0]) &&
	    text[strspn(text, IDENTIFIER_CHARS)] == '\0';
}

/* The last ":NAME=" in it, or NULL. */
static char *
last_define(char *word)
{
	for (size_t i = strlen(word); i > 1; i--) {
		const size_t length = word[i - 1] == ':' ? strspn(word + i, IDENTIFIER_CHARS) : 0;

		if (length > 0 && !isdigit((unsigned char)word[i]) && word[i + length] == '=')
			return word + i - 1;
	}
	return NULL;
}

struct variant
variant_of(const char *word)
{
	if (strchr(word, ':') == NULL)
		return (struct variant){.base = word};
	const size_t most = strlen(word) / strlen(":N=");
	struct pair *const end = (struct pair *)keep(new_array(struct pair, most + 1)) + most;
	struct pair *first = end;
	char *const base = keep(string_copy(word));

	/* The macros are cut off from the end, so the array is filled backwards. */
	for (char *colon = last_define(base); colon != NULL && access(base, F_OK) != 0;
	     colon = last_define(base)) {
		char *const equals = strchr(colon, '=');

		*colon = '\0';
		*equals = '\0';
		first--;
		*first = (struct pair){colon + 1, equals + 1};
	}
	return (struct variant){base, {first, (size_t)(end - first)}};
}

const char *
variant_value(struct variant variant, const char *macro)
{
	for (size_t i = 0; i < variant.defines.count; i++)
		if (string_equal(variant.defines.items[i].name, macro))
			return variant.defines.items[i].value;
	return NULL;
}

const char *
variant_with(struct variant variant, const char *macro, const char *value)
{
	struct text word = {0};

	text_add(&word, "%s", variant.base);
	for (size_t i = 0; i < variant.defines.count; i++)
		if (!string_equal(variant.defines.items[i].name, macro))
			text_add(&word, ":%s=%s", variant.defines.items[i].name,
			    variant.defines.items[i].value);
	if (value != NULL)
		text_add(&word, ":%s=%s", macro, value);
	return text_keep(&word);
}
