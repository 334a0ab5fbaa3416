#include "exec/wrappers.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

/* Each word has a space on both sides. */
static const char DEEDS[] =
    " lock unlock trylock timedlock rdlock wrlock tryrdlock trywrlock locker "
    "guard acquire wait timedwait ";
static const char THINGS[] =
    " mutex mtx lock rwlock guard locker cond condvar var variable pthread ";
static const char MANNERS[] = " enter leave exit shared slow internal impl func try timed ";

struct name {
	char last[24];
	bool names_thing, type_is_thing;
};

static bool
is_among(const char *words, const char *word)
{
	const size_t length = strlen(word);

	for (const char *at = words; length > 0 && (at = strstr(at + 1, word)) != NULL;)
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

/* One of "snake_case" or "CamelCase". Returns its end. */
static const char *
take_word(struct name *name, const char *at)
{
	size_t length = 0;

	name->names_thing |= is_among(THINGS, name->last);
	do {
		if (length + 1 < sizeof(name->last))
			name->last[length++] = (char)tolower((unsigned char)*at);
		at++;
	} while (islower((unsigned char)*at) ||
	    (isupper((unsigned char)*at) && isupper((unsigned char)at[-1]) &&
		!islower((unsigned char)at[1])));
	name->last[length] = '\0';
	return at;
}

bool
is_wrapper(const char *function)
{
	static const char unnamed[] = "(anonymous namespace)";
	struct name name = {0};
	int depth = 0;

	for (const char *at = string_or(function, ""); *at != '\0';) {
		if (string_starts_with(at, unnamed)) {
			at += strlen(unnamed);
		} else if (depth == 0 && strchr("(.[", *at) != NULL) {
			break;
		} else if (depth == 0 && string_starts_with(at, "::")) {
			name = (struct name){.type_is_thing = is_among(THINGS, name.last)};
			at += strlen("::");
		} else if (depth == 0 && isalpha((unsigned char)*at)) {
			at = take_word(&name, at);
		} else {
			depth += (*at == '<') - (*at == '>');
			at++;
		}
	}
	return name.type_is_thing || is_among(DEEDS, name.last) ||
	    (name.names_thing && is_among(MANNERS, name.last));
}
