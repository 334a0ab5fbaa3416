/* Searching and rewriting lines with regular expressions. */
#include <regex.h>
#include <string.h>
#include <strings.h>

#include "samples/import/importers.h"

/* Rewriting can take time in the square of a line's length. */
enum { LONGEST_REWRITTEN = 2000 };

/* Each pattern is compiled on first use, and is then known by its address. */
static const regex_t *
compiled(const char *pattern, int flags)
{
	static struct known_pattern {
		const char *pattern;
		int flags;
		regex_t *regex;
	} * known;
	static size_t count;

	each_item (const struct known_pattern, entry, known, count)
		if (entry->pattern == pattern && entry->flags == flags)
			return entry->regex;
	regex_t *const regex = new_array(regex_t, 1);

	/* The patterns are our own, so this fails only for lack of memory. */
	allocated(regcomp(regex, pattern, REG_EXTENDED | flags) == 0 ? regex : NULL);
	*append(known, count) = (struct known_pattern){pattern, flags, regex};
	return regex;
}

bool
matches(const char *text, const char *pattern)
{
	return regexec(compiled(pattern, REG_NOSUB), text, 0, NULL, 0) == 0;
}

const char *
past_match(const char *text, const char *pattern)
{
	regmatch_t match;

	return regexec(compiled(pattern, 0), text, 1, &match, 0) == 0 ? text + match.rm_eo : text;
}

/* Frees the original, unless it returns that. */
static char *
apply_rule(struct rewrite rule, char *original)
{
	const char *text = original;
	const regex_t *const regex = compiled(rule.pattern, REG_ICASE);
	struct text result = {0};
	regmatch_t groups[4];
	/* Finding the groups is slow. */
	const size_t wanted = strchr(rule.replacement, '\\') != NULL ? COUNT_OF(groups) : 1;

	for (int flags = 0; regexec(regex, text, wanted, groups, flags) == 0; flags = REG_NOTBOL) {
		text_add(&result, "%.*s", (int)groups[0].rm_so, text);
		for (const char *at = rule.replacement; *at != '\0'; at++) {
			if (*at != '\\') {
				text_add(&result, "%c", *at);
				continue;
			}
			at++;
			const regmatch_t group = groups[*at - '0'];

			text_add(
			    &result, "%.*s", (int)(group.rm_eo - group.rm_so), text + group.rm_so);
		}
		text += groups[0].rm_eo;
	}
	if (text == original)
		return original;
	text_add(&result, "%s", text);
	free(original);
	return text_take(&result);
}

char *
rewritten(const char *original, const struct rewrite *rules, size_t count)
{
	char *text = string_format(" %s ", original);

	for (size_t i = 0; i < count && strlen(original) <= LONGEST_REWRITTEN; i++)
		text = apply_rule(rules[i], text);
	return string_trim(text);
}

bool
is_listed(const char *word, const char *list)
{
	for (size_t length; *list != '\0'; list += length + (list[length] == ' ')) {
		length = strcspn(list, " ");
		if (strncasecmp(word, list, length) == 0 && word[length] == '\0')
			return true;
	}
	return false;
}

/* A bare time of day stays, since "1:02:03 real" is a timing. */
const char *
past_margin(const char *line)
{
	return past_match(line,
	    "^([>| \t]"
	    "|\\[[ +]*[0-9][-+/:.,TZs0-9 ]*]"         /* [14:05], or [   12.345678] */
	    "|[0-9]{4}-[0-9]{2}-[0-9]{2}[-:.+TZ0-9]*" /* 2026-02-01T14:05:10Z */
	    "|#[0-9]+( [.0-9]{5,}( |$))?)+");         /* BuildKit's step and clock: #12 3.456 */
}
