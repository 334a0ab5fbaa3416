/* Collects a text file's runs and lines, and tells possible headings from a program's output. */
#include "samples/import/text_log.h"

#include <string.h>

#include "samples/import/importers.h"

#define RUN_WORD "(run|trial|try|attempt|round|iteration|iter|pass|rep|sample)"
#define MONTH "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
#define DATE \
	"( (Mon|Tue|Wed|Thu|Fri|Sat|Sun),?)?( " MONTH " [0-9]+| [0-9]+ " MONTH " [0-9]+| " \
	"[[(]?[0-9]+[-/.][0-9]+[-/.][0-9]+)"

static const char RULE_MARKS[] = "=-*~_#";

/* What differs between runs of one thing, and decoration, is no part of a name. */
static const struct rewrite NAME_RULES[] = {
    {"\"", " "},
    {"(" DATE "[ T]| [[(]?)[0-9]{1,2}:[0-9]{2}:[0-9]{2}[^ ]*( [AP]M)? ", " "},
    {"^ 1[4-9][0-9]{8}[.0-9]* ", " "}, /* seconds since 1970 */
    {" (in|took) [0-9][0-9.,hm]* ?[un]?s:? ", " "},
    {"[ (]" RUN_WORD ":?[ =#]+[0-9]+( ?(/|of) ?[0-9]+)?[.,:)]* ", " "},
    {" ((first|second|third|fourth|fifth|[0-9]+(st|nd|rd|th)) " RUN_WORD "|again)[,:]? ", " "},
    {"^ [=*~_#]{2,}|[=*~_#]{2,}:? $|( ([=*~_#>|$]+|-{3,}))+ ", " "},
    {"[:,]? +$|:? +", " "},
};

/* Lines that differ only in numbers and hexadecimal ids have one shape. */
static const struct rewrite SHAPE_RULE = {"[0-9a-f]{7,}|[0-9]+([.,][0-9]+)*", "#"};

static bool
has_option(const char *text)
{
	return matches(text, " -+[[:alpha:]]");
}

static void
set_style(struct logged_text *logged, enum text_style style, const char *marker, size_t length)
{
	logged->style = style;
	snprintf(logged->marker, sizeof(logged->marker), "%.*s", (int)length, marker);
}

static void
find_style(struct logged_text *logged, const char *text)
{
	/* It has 7 words or more. */
	const bool is_sentence = matches(logged->name, "^(.* [[:alnum:]]){6}");
	const size_t hashes = strspn(text, "#"), key = strcspn(text, " =");

	if (matches(text, "^\\$ |Command being timed: |counter stats for "))
		set_style(logged, COMMAND_TEXT, text[0] == '$' ? "$" : "time", 4);
	else if (strspn(text, RULE_MARKS) >= 2)
		set_style(logged, RULED_TEXT, text, hashes > 0 ? hashes : 1);
	/* A compiler's "a.c: In function f:" is no heading. */
	else if (string_ends_with(text, ":") && strstr(text, ": ") == NULL)
		set_style(logged, COLON_TEXT, ":", 1);
	else
		set_style(logged, is_sentence ? SENTENCE_TEXT : PLAIN_TEXT, text,
		    text[key] == '=' ? key + 1 : hashes);
}

struct logged_text *
log_add_text(struct text_log *log, const char *text, size_t line)
{
	struct logged_text *const logged = append(log->texts, log->text_count);
	const bool is_rule = text[strspn(text, RULE_MARKS)] == '\0';
	char *const name =
	    rewritten(past_match(text, "Command being timed: "), NAME_RULES, COUNT_OF(NAME_RULES));

	logged->name = string_printable(is_rule ? "" : name);
	logged->next_run = log->run_count;
	logged->line = line;
	logged->role = logged->name[0] != '\0' ? ONE_SIDED_TEXT : IGNORED_TEXT;
	find_style(logged, text);
	free(name);
	if (is_rule && text[0] != '\0' && log->text_count > 1) {
		struct logged_text *const above = logged - 1;

		if (above->line + 1 == line && above->style >= PLAIN_TEXT)
			set_style(above, RULED_TEXT, (const char[]){'_', text[0]}, 2);
	}
	return logged;
}

void
log_add_prefix(struct text_log *log, const char *text, size_t line)
{
	if (text[strspn(text, " -+.>=*~_#")] != '\0')
		set_style(log_add_text(log, text, line), PREFIX_TEXT, "prefix", 6);
}

struct logged_run *
log_add_run(struct text_log *log, size_t line)
{
	struct logged_run *const run = append(log->runs, log->run_count);

	run->line = line;
	return run;
}

void
log_add_value(struct text_log *log, const char *label, double value)
{
	*append(log->values, log->value_count) =
	    (struct logged_value){log->run_count - 1, label, value, 0};
}

bool
run_is_warm(const struct logged_run *run)
{
	return !run->is_cold && run->failure_line == 0;
}

void
log_clear(struct text_log *log)
{
	each_item (struct logged_text, text, log->texts, log->text_count)
		free(text->name);
	free(log->texts);
	free(log->runs);
	free(log->values);
	strings_free(&log->warnings);
	*log = (struct text_log){.path = log->path, .unit = log->unit, .file = log->file};
}

/* A line of text, and where it stands among the runs of all files. */
struct occurrence {
	struct logged_text *text;
	const struct text_log *log;
	size_t position;    /* one more for each run above it; 0 is before any */
	size_t lines_above; /* since the last run */
};

/* How one name, or one shape, occurs. Several lines above one run count as one. */
struct usage {
	const struct occurrence *last;
	size_t on_side[2], in_file;

	/* Only for a shape. */
	size_t consecutive; /* occurrences that come one run after the last */
	size_t lines, unshared_lines;
	bool has_single_name[2], has_repeated_name[2]; /* by side */
	bool breaks_count;
};

/* Returns false if it stands above the same run as the last one, and so doesn't count. */
static bool
count_use(struct usage *usage, const struct occurrence *occurrence)
{
	const struct occurrence *const last = usage->last;
	const bool is_same_file = last != NULL && last->log == occurrence->log;

	if (is_same_file && last->position == occurrence->position)
		return false;
	usage->consecutive += last != NULL && last->position + 1 == occurrence->position;
	usage->in_file = is_same_file ? usage->in_file + 1 : 1;
	usage->on_side[occurrence->log->side]++;
	usage->last = occurrence;
	return true;
}

/* The number that ends "build 3" or "#3", or NULL. That of "threads 3" or "./a 3" is a setting. */
static char *
final_count(const struct logged_text *text)
{
	char *const space = strrchr(text->name, ' ');
	char *const word = space != NULL ? space + 1 : text->name;
	const bool is_setting = text->style == COMMAND_TEXT || has_option(text->name) ||
	    strchr(text->name, '/') != NULL;

	return !is_setting && matches(text->name, "(^|[^s] )#?[0-9][0-9.)]*$") ?
	    word + (word[0] == '#') :
	    NULL;
}

/* A count goes up by one with each run. It starts again only in a new file, or under a new line. */
static bool
continues_count(const struct occurrence *last, const struct occurrence *next)
{
	if (final_count(next->text) == NULL || (last != NULL && final_count(last->text) == NULL))
		return false;
	if (last == NULL || last->log->side != next->log->side)
		return true;
	const unsigned long number = strtoul(final_count(next->text), NULL, 10);

	return last->position + 1 == next->position &&
	    (number == strtoul(final_count(last->text), NULL, 10) + 1 ||
		(number <= 1 && (next->lines_above > last->lines_above || last->log != next->log)));
}

/* Takes the numbers off "build 1", "build 2" and so on. */
static void
remove_counts(const struct occurrence *all, size_t count, struct usage *usages)
{
	each_item (const struct occurrence, occurrence, all, count) {
		struct usage *const shape = &usages[occurrence->text->shape_id];

		shape->breaks_count |= !continues_count(shape->last, occurrence);
		count_use(shape, occurrence);
	}
	each_item (const struct occurrence, occurrence, all, count) {
		const struct usage *const shape = &usages[occurrence->text->shape_id];

		if (shape->consecutive > 0 && !shape->breaks_count) {
			*final_count(occurrence->text) = '\0';
			string_trim(occurrence->text->name);
		}
	}
}

static void
count_names(const struct occurrence *all, size_t count, struct usage *usages)
{
	for (size_t first = 0, end = 0; first < count; first = end) {
		const struct text_log *const log = all[first].log;

		for (; end < count && all[end].log == log; end++) {
			struct logged_text *const text = all[end].text;

			if (text->name[0] == '\0' || !count_use(&usages[text->name_id], &all[end]))
				text->role = IGNORED_TEXT;
			text->is_first_in_file = usages[text->name_id].in_file == 1;
		}
		for (size_t i = first; i < end; i++)
			all[i].text->is_with_every_run =
			    usages[all[i].text->name_id].in_file >= log->run_count;
	}
}

/*
 * Unmarked lines of one shape that come run after run are either settings that a loop printed, or
 * output, such as a job's URL. Settings are on both sides, and have several runs each or one each.
 */
static void
set_roles(const struct occurrence *all, size_t count, struct usage *usages, bool has_two_sides)
{
	each_item (const struct occurrence, occurrence, all, count) {
		struct logged_text *const text = occurrence->text;
		const size_t *const uses = usages[text->name_id].on_side;
		const size_t side = occurrence->log->side;
		struct usage *const shape = &usages[text->shape_id];

		if (text->role == IGNORED_TEXT)
			continue;
		if (has_two_sides ? uses[!side] > 0 : uses[side] > 1)
			text->role = SHARED_TEXT;
		shape->lines++;
		shape->unshared_lines += text->role != SHARED_TEXT;
		shape->has_single_name[side] |= uses[side] == 1;
		shape->has_repeated_name[side] |= uses[side] > 1;
	}
	each_item (const struct occurrence, occurrence, all, count) {
		struct logged_text *const text = occurrence->text;
		const struct usage *const shape = &usages[text->shape_id];
		const bool *const single = shape->has_single_name;
		const bool *const repeated = shape->has_repeated_name;

		if (text->role == IGNORED_TEXT || text->style < PREFIX_TEXT ||
		    2 * shape->consecutive < shape->on_side[BEFORE] + shape->on_side[AFTER])
			continue;
		if ((single[BEFORE] || single[AFTER]) && 2 * shape->unshared_lines > shape->lines)
			text->role = IGNORED_TEXT;
		else if ((single[BEFORE] && repeated[BEFORE]) || (single[AFTER] && repeated[AFTER]))
			text->role = STRAY_TEXT;
	}
}

/* The numbers in a command with options are settings, so they belong to its shape. */
static size_t
shape_id_of(const char *name, struct numbering *ids)
{
	char *const shape = rewritten(name, &SHAPE_RULE, has_option(name) ? 0 : 1);
	const size_t id = numbering_add(ids, "shape %s", shape);

	free(shape);
	return id;
}

size_t
classify_texts(struct text_log *const *logs, size_t log_count)
{
	struct occurrence *all = NULL;
	struct numbering ids = {0};
	size_t count = 0, runs_above = 0;

	for (size_t i = 0; i < log_count; i++) {
		const struct text_log *const log = logs[i];

		each_item (struct logged_text, text, log->texts, log->text_count) {
			if (text->name[0] == '\0')
				continue;
			/* The offset keeps one side's last run apart from the other's first. */
			const size_t position = runs_above + text->next_run + 2 * log->side;
			const size_t lines_above =
			    count > 0 && all[count - 1].position == position ?
			    all[count - 1].lines_above + 1 :
			    0;

			*append(all, count) = (struct occurrence){text, log, position, lines_above};
			text->shape_id = shape_id_of(text->name, &ids);
			text->marker_id = numbering_add(&ids, "marker %s", text->marker);
		}
		runs_above += log->run_count;
	}
	/* Each line may yet get an id for its name. */
	struct usage *const usages = new_array(struct usage, ids.count + count);

	remove_counts(all, count, usages);
	each_item (const struct occurrence, occurrence, all, count)
		occurrence->text->name_id = numbering_add(&ids, "name %s", occurrence->text->name);
	count_names(all, count, usages);
	set_roles(all, count, usages, logs[log_count - 1]->side == AFTER);
	const size_t id_count = ids.count;

	numbering_free(&ids);
	free(usages);
	free(all);
	return id_count;
}
