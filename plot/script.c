/* Writes gnuplot variables and arrays, which go before the .gp files that use them. */
#include "plot/builder.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/embedded.h"

struct script_array {
	const char *name;
	size_t length;
};

static struct script_array *
array_named(struct script *script, const char *name)
{
	for (size_t i = 0; i < script->array_count; i++)
		if (string_equal(script->arrays[i].name, name))
			return &script->arrays[i];
	append(script->arrays, script->array_count)->name = name;
	return &script->arrays[script->array_count - 1];
}

size_t
script_length(struct script *script, const char *array)
{
	return array_named(script, array)->length;
}

/* `value` must already be in gnuplot's syntax. */
static void
script_set(struct script *script, const char *name, const char *value)
{
	if (script != NULL && string_ends_with(name, "[]"))
		text_add(&script->variables, "%.*s%zu] = %s\n", (int)strlen(name) - 1, name,
		    ++array_named(script, name)->length, value);
	else if (script != NULL)
		text_add(&script->variables, "%s = %s\n", name, value);
}

const char *
text_within_limit(const char *text)
{
	enum { EACH_END = 120 };
	const size_t length = strlen(text);

	if (length <= EACH_END + strlen("...") + EACH_END)
		return text;
	return string_kept("%.*s...%s", EACH_END, text, text + length - EACH_END);
}

/*
 * In octal, these characters can't end the string, run a command or expand a macro. A new literal
 * follows, since gnuplot would take a fourth digit.
 */
static void
add_quoted(struct text *quoted, const char *text)
{
	char *const printable = string_printable(text_within_limit(text));

	text_add_item(quoted, ".\"\\n\".", "\"");
	for (const char *at = printable; *at != '\0'; at++)
		text_add(quoted, strchr("\"'\\`@$;{}", *at) != NULL ? "\\%03o\".\"" : "%c", *at);
	text_add(quoted, "\"");
	free(printable);
}

void
script_text(struct script *script, const char *name, const char *value)
{
	struct text quoted = {0};

	add_quoted(&quoted, value);
	script_set(script, name, quoted.chars);
	free(quoted.chars);
}

void
script_lines(struct script *script, const char *name, const struct strings *lines)
{
	struct text quoted = {0};

	for (size_t i = 0; script != NULL && i < lines->count; i++)
		add_quoted(&quoted, lines->items[i]);
	script_set(script, name, string_or(quoted.chars, "\"\""));
	free(quoted.chars);
}

void
script_number(struct script *script, const char *name, double value)
{
	script_set(script, name, isfinite(value) ? format_phrase("%.9g", value).chars : "NaN");
}

const char *
script_finish(struct script *script, const char *path)
{
	struct text whole = {0};

	/* gnuplot has no empty arrays. */
	for (size_t i = 0; i < script->array_count; i++)
		if (script->arrays[i].length > 0)
			text_add(&whole, "array %.*s%zu]\n",
			    (int)strlen(script->arrays[i].name) - 1, script->arrays[i].name,
			    script->arrays[i].length);
	text_add(&whole, "%s", text_keep(&script->variables));
	if (script->points.length > 0)
		text_add(&whole, "$points << END\n%sEND\n", text_keep(&script->points));
	text_add(&whole, "\n%s\n%s", embedded_text("plot/page.gp"), embedded_text(path));
	free(script->arrays);
	return text_keep(&whole);
}
