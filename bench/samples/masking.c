/* Walks a JSON record, and applies base/privacy.h to its texts. */
#include "samples/file.h"

#include <jansson.h>
#include <string.h>

#include "base/privacy.h"

/* The values of these keys are single arguments, so a blank in them does not end a secret. */
static const char *const WORD_KEYS[] = {"cflags", "libs", "lock", "locks", "spinning", NULL};
/* The host's name is hidden in the values of these keys. */
static const char *const HOST_KEYS[] = {
    "command", "commands", "failure", "load", "prepare", "prepares", "ready", NULL};

static bool
is_among(const char *key, const char *const *keys)
{
	while (*keys != NULL && !string_equal(key, *keys))
		keys++;
	return *keys != NULL;
}

/* Frees the text. */
static void
replace_text(json_t *string, char *text)
{
	json_string_set_nocheck(string, text);
	free(text);
}

/* The value is one argument, or an array of them. */
static void
mask_arguments(json_t *value)
{
	json_t *const array = json_is_array(value) ? json_incref(value) : json_pack("[O]", value);
	struct strings words = {0};

	for (size_t i = 0; i < json_array_size(array); i++)
		strings_add(
		    &words, "%s", string_or(json_string_value(json_array_get(array, i)), ""));
	mask_words(&words);
	for (size_t i = 0; i < words.count; i++)
		json_string_set_nocheck(json_array_get(array, i), words.items[i]);
	strings_free(&words);
	json_decref(array);
}

/* Most texts are one plain word, such as "ticket". A file may have millions, so we skip them. */
static bool
is_plain_word(const json_t *value)
{
	return json_is_string(value) && strpbrk(json_string_value(value), "=:/ \t\r\n") == NULL;
}

/* NOLINTBEGIN(misc-no-recursion): Jansson limits how deep a record nests. */
void
mask_record(json_t *record)
{
	const char *key;
	json_t *member;

	if (json_is_string(record) && !is_plain_word(record))
		replace_text(record, masked_text(json_string_value(record)));
	for (size_t i = 0; i < json_array_size(record); i++)
		mask_record(json_array_get(record, i));
	json_object_foreach (record, key, member) {
		if (json_is_number(member) || is_plain_word(member))
			continue;
		if (is_among(key, WORD_KEYS))
			mask_arguments(member);
		else
			mask_record(member);
	}
}

void
hide_host_in_record(json_t *record, const char *host)
{
	const char *key;
	json_t *member;

	if (json_is_string(record))
		replace_text(record, without_host(json_string_value(record), host));
	for (size_t i = 0; i < json_array_size(record); i++)
		hide_host_in_record(json_array_get(record, i), host);
	json_object_foreach (record, key, member)
		if (json_is_object(member) || (!json_is_number(member) && is_among(key, HOST_KEYS)))
			hide_host_in_record(member, host);
}
/* NOLINTEND(misc-no-recursion) */
