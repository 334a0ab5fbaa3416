#include "samples/import/sections.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/numbering.h"
#include "samples/import/pasted.h"

enum { LONGEST_NAME = 200 };

static const char RULE_MARKS[] = "=-*~_#";
static const char GNU_COMMAND[] = "Command being timed: ";
static const char *const COUNTED_WORDS[] = {
    "run", "trial", "try", "attempt", "round", "iteration", "iter", "pass", "rep", "sample", NULL};
static const char *const ORDINALS[] = {
    "first", "second", "third", "fourth", "fifth", "again", "1st", "2nd", "3rd", NULL};

/* How the runs that count fall under the headings of one style. */
struct split {
	size_t runs, names, shapes, lone_names, second_line;
	bool starts_unnamed, counts_up;
};

static bool
is_count(const char *word)
{
	return word[strspn(word, "#0123456789/.,:)")] == '\0';
}

/* Without rules, stamps, times and "run 3", which differ between runs of one thing. */
static char *
name_in(const char *text)
{
	char *const copy = string_format("%.*s", LONGEST_NAME, text), *rest;
	struct text name = {0};
	bool is_counting = false;
	struct time time;

	for (char *word = strtok_r(copy, " \"", &rest); word != NULL;
	     word = strtok_r(NULL, " \"", &rest)) {
		if (is_stamp(word) ||
		    (time_parse(word, &time) && time.shape >= UNIT_SHAPE &&
			time.decimal_mark != 0) ||
		    word[strspn(word, "=*~_#>|$")] == '\0' || string_starts_with(word, "---"))
			continue;
		if (string_ends_with(word, ":"))
			word[strlen(word) - 1] = '\0';
		is_counting = is_one_of(word, COUNTED_WORDS) || is_one_of(word, ORDINALS) ||
		    (is_counting && (is_count(word) || string_equal(word, "of")));
		if (!is_counting && word[0] != '\0')
			text_add_item(&name, " ", "%s", word);
	}
	char *const printable = string_printable(string_or(name.chars, ""));

	free(name.chars);
	free(copy);
	return printable;
}

static void
add(struct headings *headings, char *name, enum heading_style style, size_t line, size_t next_run)
{
	struct heading *const heading = append(headings->items, headings->count);

	*heading = (struct heading){.style = style, .line = line, .next_run = next_run};
	heading->name = name;
}

static enum heading_style
style_of(const char *text)
{
	if (string_starts_with(text, "$ ") || strstr(text, GNU_COMMAND) != NULL)
		return COMMAND;
	if (strspn(text, RULE_MARKS) >= 2)
		return RULED;
	/* A compiler's "a.c: In function f:" is no heading. */
	return string_ends_with(text, ":") && strstr(text, ": ") == NULL ? ENDS_IN_COLON : PLAIN;
}

void
headings_add_text(struct headings *headings, const char *text, size_t line, size_t next_run)
{
	const char *const command = strstr(text, GNU_COMMAND);
	char *const name = name_in(command != NULL ? command + strlen(GNU_COMMAND) : text);
	struct heading *const last =
	    headings->count > 0 ? &headings->items[headings->count - 1] : NULL;

	if (name[0] != '\0') {
		add(headings, name, style_of(text), line, next_run);
		return;
	}
	if (last != NULL && last->line + 1 == line && last->style == PLAIN &&
	    last->next_run == next_run && text[0] != '\0' && text[strspn(text, RULE_MARKS)] == '\0')
		last->style = RULED;
	free(name);
}

void
headings_add_prefix(struct headings *headings, const char *text, size_t line, size_t run)
{
	add(headings, name_in(is_count(text) ? "" : text), ON_RUNS_LINE, line, run);
}

/* Names that differ only in their digits have one shape, unless those are an option's: -j4. */
static size_t
shape_number(struct numbering *shapes, const char *name)
{
	struct text shape = {0};
	bool in_option = false;

	for (const char *at = name; *at != '\0'; at++) {
		if (at[0] == ' ' && !isdigit((unsigned char)at[1]))
			in_option = at[1] == '-' && (at[2] == '-' || isalpha((unsigned char)at[2]));
		if (in_option || !isdigit((unsigned char)*at))
			text_add(&shape, "%c", *at);
	}
	const size_t number = numbering_add(shapes, "%s", string_or(shape.chars, ""));

	free(shape.chars);
	return number;
}

/* The heading over each run. A plain line that comes with every run that counts is output. */
static const struct heading **
headings_over(
    const struct headings *headings, enum heading_style style, size_t run_count, size_t counted)
{
	static const struct heading none = {.name = ""};
	const struct heading **const over = new_array(const struct heading *, run_count);
	const struct heading *current = &none;
	size_t *const repeats = new_array(size_t, headings->count);
	struct numbering shapes = {0};

	for (size_t i = 0; style == PLAIN && i < headings->count; i++)
		repeats[shape_number(&shapes, headings->items[i].name)] +=
		    headings->items[i].style == PLAIN;
	for (size_t run = 0, i = 0; run < run_count; over[run++] = current)
		for (; i < headings->count && headings->items[i].next_run <= run; i++)
			if (headings->items[i].style == style &&
			    (style != PLAIN ||
				repeats[shape_number(&shapes, headings->items[i].name)] < counted))
				current = &headings->items[i];
	numbering_free(&shapes);
	free(repeats);
	return over;
}

/* Whether the first number in which the names differ goes up by one. */
static bool
is_next(const char *last, const char *name)
{
	size_t start = 0;

	for (size_t i = 0; last[i] != '\0' && last[i] == name[i]; i++)
		start = isdigit((unsigned char)name[i]) ? start : i + 1;
	return strtoul(name + start, NULL, 10) == strtoul(last + start, NULL, 10) + 1;
}

static struct split
split_by(const struct heading *const *over, const bool *counts, size_t run_count)
{
	struct numbering names = {0}, shapes = {0};
	size_t *const sizes = new_array(size_t, run_count);
	struct split split = {.counts_up = true};
	const char *last = "";

	for (size_t run = 0; run < run_count; run++) {
		if (!counts[run])
			continue;
		if (split.runs++ == 0)
			split.starts_unnamed = over[run]->name[0] == '\0';
		if (sizes[numbering_add(&names, "%s", over[run]->name)]++ == 0 && last[0] != '\0')
			split.counts_up &= is_next(last, over[run]->name);
		last = over[run]->name;
		shape_number(&shapes, over[run]->name);
		if (names.count == 2 && split.second_line == 0)
			split.second_line = over[run]->line;
	}
	for (size_t i = 0; i < names.count; i++)
		split.lone_names += sizes[i] == 1;
	split.names = names.count;
	split.shapes = shapes.count;
	numbering_free(&names);
	numbering_free(&shapes);
	free(sizes);
	return split;
}

static bool
makes_sections(struct split split, enum heading_style style)
{
	if (style >= ON_RUNS_LINE)
		return split.lone_names == 0 && !split.starts_unnamed;
	/* "build 1:", "build 2:" and so on, with a run each, only count them. */
	return 2 * split.lone_names <= split.names || split.shapes > 1 || !split.counts_up;
}

/* Adds the headings to the names, if they tell more sections apart than the names did. */
static void
refine(struct strings *names, size_t *section_count, const struct heading *const *over,
    const bool *counts)
{
	struct strings finer = {0};
	struct numbering seen = {0};

	for (size_t run = 0; run < names->count; run++) {
		strings_add(&finer, "%s%s%s", names->items[run],
		    names->items[run][0] != '\0' && over[run]->name[0] != '\0' ? ", " : "",
		    over[run]->name);
		if (counts[run])
			numbering_add(&seen, "%s", finer.items[run]);
	}
	if (seen.count > *section_count) {
		*section_count = seen.count;
		strings_free(names);
		*names = finer;
	} else {
		strings_free(&finer);
	}
	numbering_free(&seen);
}

struct strings
sections_of_runs(
    const struct headings *headings, const bool *counts, size_t run_count, size_t *doubtful_line)
{
	struct strings names = {0};
	size_t section_count = 1, doubt = 0, counted = 0;

	for (size_t run = 0; run < run_count; run++) {
		strings_add(&names, "%s", "");
		counted += counts[run];
	}
	for (enum heading_style style = 0; style < STYLE_COUNT; style++) {
		const struct heading **const over =
		    headings_over(headings, style, run_count, counted);
		const struct split split = split_by(over, counts, run_count);

		if (makes_sections(split, style))
			refine(&names, &section_count, over, counts);
		else if (doubt == 0 && split.shapes > 1 &&
		    (split.names < split.runs || style == ON_RUNS_LINE))
			doubt = split.second_line;
		free(over);
	}
	if (section_count == 1 && doubt > 0)
		*doubtful_line = doubt;
	return names;
}

void
headings_free(struct headings *headings)
{
	for (size_t i = 0; i < headings->count; i++)
		free(headings->items[i].name);
	free(headings->items);
}
