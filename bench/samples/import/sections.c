/*
 * Divides the runs of text files into sections, by one rule: a run belongs to the whole stack of
 * headings above it. A line that both sides have is a heading. Lines that only one side has are
 * headings only if they tell more runs apart. Where that leaves doubt, the file is refused.
 */
#include <string.h>

#include "base/alloc.h"
#include "base/random.h"
#include "samples/import/text_log.h"

/* An entry of the stack. A file's first is the root, which has no text. */
struct heading {
	struct logged_text *text;
	struct heading *parent;
	size_t first_warm,
	    end_warm;   /* the warm runs that it stands over, numbered through all files */
	size_t section; /* of those, unless a heading beneath it divides them; 0 has no name */
};

/* How the warm runs of a file fall into sections. */
struct division {
	size_t sections, single_runs;
	bool has_unnamed;
};

struct outline {
	struct text_log *log;
	unsigned styles;          /* a bit for each in which one-sided lines count as headings */
	unsigned doubtful_styles; /* in which they divide the runs, but don't look like headings */
	struct heading *headings;
	size_t heading_count;
	struct heading **innermost; /* by run */
	bool has_interrupt; /* an unmarked one-sided line follows runs, and replaces no heading */
	struct division division;
};

/* The warm runs, of all files, that stand under one name. */
struct coverage {
	size_t headings, runs;
	uint64_t hash; /* of the set of runs */
};

struct document {
	struct outline *outlines;
	size_t outline_count, id_count, warm_count, section_count;
	struct coverage *coverages; /* by id */
	size_t *tally;              /* by id; all zero between uses */
};

static bool
counts_as_heading(const struct outline *outline, const struct logged_text *text)
{
	return !text->is_with_every_run &&
	    (text->role == SHARED_TEXT ||
		(text->role == ONE_SIDED_TEXT && (outline->styles & 1U << text->style) != 0));
}

/* These two return the new top of the stack. */
static struct heading *
push(const struct document *document, struct outline *outline, struct heading *top,
    struct logged_text *text)
{
	outline->headings[outline->heading_count] =
	    (struct heading){.text = text, .parent = top, .first_warm = document->warm_count};
	return &outline->headings[outline->heading_count++];
}

static struct heading *
pop(const struct document *document, struct heading *top)
{
	struct coverage *const coverage = &document->coverages[top->text->name_id];
	const size_t first = top->first_warm, end = document->warm_count;

	top->end_warm = end;
	coverage->headings += top->text->is_with_every_run ? end - first : 1;
	coverage->runs += end - first;
	/* With differences, two ranges that meet hash as one. */
	coverage->hash += random_next(&(struct random){end}) - random_next(&(struct random){first});
	return top->parent;
}

/*
 * Each new heading replaces the innermost of its shape and the innermost with its marker, and all
 * beneath those. Returns the heading that then is on top.
 */
static const struct heading *
innermost_kept(const struct outline *outline, const struct heading *top,
    const struct logged_text *new_texts, size_t count, size_t *tally)
{
	const struct heading *kept = top;
	size_t unmatched = 0;

	each_item (const struct logged_text, text, new_texts, count) {
		if (counts_as_heading(outline, text)) {
			tally[text->shape_id]++;
			tally[text->marker_id]++;
			unmatched += 2;
		}
	}
	for (const struct heading *old = top;
	     unmatched > 0 && old->text != NULL && !old->text->is_with_every_run;
	     old = old->parent) {
		const size_t ids[] = {old->text->shape_id, old->text->marker_id};

		for (size_t i = 0; i < COUNT_OF(ids); i++) {
			if (tally[ids[i]] > 0) {
				tally[ids[i]]--;
				unmatched--;
				kept = old->parent;
			}
		}
	}
	each_item (const struct logged_text, text, new_texts, count) {
		tally[text->shape_id] = 0;
		tally[text->marker_id] = 0;
	}
	return kept;
}

static void
stack_headings(struct document *document, struct outline *outline)
{
	const struct text_log *const log = outline->log;

	outline->heading_count = 0;
	outline->has_interrupt = false;
	struct heading *top = push(document, outline, NULL, NULL);

	/* A line that comes with every run stands over the whole file, wherever it is printed. */
	each_item (struct logged_text, text, log->texts, log->text_count)
		if (text->role == SHARED_TEXT && text->is_with_every_run && text->is_first_in_file)
			top = push(document, outline, top, text);
	for (size_t run = 0, end = 0; run < log->run_count; run++) {
		const size_t first = end;

		while (end < log->text_count && log->texts[end].next_run == run)
			end++;
		struct logged_text *const texts = end > first ? &log->texts[first] : NULL;
		const struct heading *const kept =
		    innermost_kept(outline, top, texts, end - first, document->tally);
		const bool replaces_none = run > 0 && kept == top;

		while (top != kept)
			top = pop(document, top);
		each_item (struct logged_text, text, texts, end - first) {
			if (!counts_as_heading(outline, text))
				continue;
			top = push(document, outline, top, text);
			outline->has_interrupt |=
			    replaces_none && text->role != SHARED_TEXT && text->style >= PLAIN_TEXT;
		}
		outline->innermost[run] = top;
		document->warm_count += run_is_warm(&log->runs[run]);
		/* A prefix names only the run on its line. */
		if (top != kept && top->text->style == PREFIX_TEXT)
			top = pop(document, top);
	}
	while (top->text != NULL)
		top = pop(document, top);
	top->end_warm = document->warm_count;
}

static struct division
division_of(const struct outline *outline, size_t section_count)
{
	size_t *const sizes = new_array(size_t, section_count);
	struct division division = {0};

	for (size_t run = 0; run < outline->log->run_count; run++)
		sizes[outline->innermost[run]->section] += run_is_warm(&outline->log->runs[run]);
	for (size_t i = 0; i < section_count; i++) {
		division.sections += sizes[i] > 0;
		division.single_runs += sizes[i] == 1;
	}
	division.has_unnamed = sizes[0] > 0;
	free(sizes);
	return division;
}

/* A title stands over all the runs; or over a whole file, if only one side has it. */
static bool
is_title(const struct document *document, const struct heading *root, const struct heading *heading)
{
	const size_t runs = document->coverages[heading->text->name_id].runs;

	return runs == 0 || runs == document->warm_count ||
	    (heading->text->role != SHARED_TEXT && heading->first_warm == root->first_warm &&
		heading->end_warm == root->end_warm);
}

/* Stacks the headings of every file, and gives the same section to equal stacks. */
static void
find_sections(struct document *document)
{
	struct numbering section_ids = {0}, run_sets = {0};
	const struct logged_text **const first_over_set =
	    new_array(const struct logged_text *, document->id_count);

	document->warm_count = 0;
	memset(document->coverages, 0, document->id_count * sizeof(struct coverage));
	each_item (struct outline, outline, document->outlines, document->outline_count)
		stack_headings(document, outline);
	each_item (struct outline, outline, document->outlines, document->outline_count) {
		each_item (
		    struct heading, heading, outline->headings + 1, outline->heading_count - 1) {
			const struct logged_text *const text = heading->text;
			const struct coverage coverage = document->coverages[text->name_id];

			heading->section = heading->parent->section;
			if (is_title(document, outline->headings, heading))
				continue;
			const size_t set =
			    numbering_add(&run_sets, "%jx", (uintmax_t)coverage.hash);

			if (first_over_set[set] == NULL)
				first_over_set[set] = text;
			/* Output that comes with just the runs of another heading adds nothing. */
			if (first_over_set[set]->name_id != text->name_id &&
			    (coverage.headings >= coverage.runs ||
				(text->style >= PLAIN_TEXT &&
				    first_over_set[set]->style < PREFIX_TEXT)))
				continue;
			heading->section = 1 +
			    numbering_add(&section_ids, "%zu %zu", heading->section, text->name_id);
		}
		document->section_count = 1 + section_ids.count;
		outline->division = division_of(outline, document->section_count);
	}
	numbering_free(&section_ids);
	numbering_free(&run_sets);
	free(first_over_set);
}

/*
 * Takes a file's one-sided lines of this style as headings, if they divide or name more of its
 * runs. Unmarked lines must also give every run a heading, and every section 2 runs. Sentences
 * are headings only in a file that has no others.
 */
static void
try_style(struct document *document, enum text_style style)
{
	const unsigned bits = 1U << style | (style == SENTENCE_TEXT ? 1U << PLAIN_TEXT : 0);
	struct outline *const old = new_array(struct outline, document->outline_count);

	for (size_t i = 0; i < document->outline_count; i++) {
		old[i] = document->outlines[i];
		document->outlines[i].styles |= bits;
	}
	find_sections(document);
	for (size_t i = 0; i < document->outline_count; i++) {
		struct outline *const outline = &document->outlines[i];
		const struct division with = outline->division, without = old[i].division;
		const bool divides = with.sections > without.sections;
		const bool names =
		    with.sections == without.sections && without.has_unnamed && !with.has_unnamed;
		const bool is_doubtful = style >= PREFIX_TEXT &&
		    (with.has_unnamed || with.single_runs > 0 || outline->has_interrupt ||
			(style == SENTENCE_TEXT && without.sections > 1));

		if (divides && is_doubtful)
			outline->doubtful_styles |= bits;
		if (is_doubtful || !(divides || names))
			outline->styles = old[i].styles;
	}
	find_sections(document);
	free(old);
}

/* The heading that started this one's section; the root if that has no name. */
static const struct heading *
start_of_section(const struct heading *heading)
{
	while (heading->parent != NULL && heading->parent->section == heading->section)
		heading = heading->parent;
	return heading;
}

/* Its headings, from the outermost. */
static const char *
section_name(const struct heading *heading)
{
	struct strings outwards = {0};
	struct text name = {0};

	for (heading = start_of_section(heading); heading->text != NULL;
	     heading = start_of_section(heading->parent))
		strings_add(&outwards, "%s", heading->text->name);
	for (size_t i = outwards.count; i > 0; i--)
		text_add_item(&name, ", ", "%s", outwards.items[i - 1]);
	strings_free(&outwards);
	return text_keep(&name);
}

/* Notes in the log each run's section, and which lines are headings or stray. */
static void
record_sections(const struct outline *outline)
{
	struct text_log *const log = outline->log;
	const unsigned stray_styles = outline->doubtful_styles & ~outline->styles;

	each_item (const struct logged_text, text, log->texts, log->text_count) {
		const bool is_stray = text->role == STRAY_TEXT ||
		    (text->role == ONE_SIDED_TEXT && (stray_styles & 1U << text->style) != 0);

		if (is_stray && !text->is_with_every_run && text->next_run < log->run_count)
			log->runs[text->next_run].stray_line = text->line;
	}
	for (size_t i = 1; i < outline->heading_count; i++)
		outline->headings[i].text->is_heading = outline->headings[i].section != 0;
	for (size_t i = 0; i < log->run_count; i++) {
		struct logged_run *const run = &log->runs[i];
		const struct heading *const start = start_of_section(outline->innermost[i]);
		const bool continues =
		    i > 0 && outline->innermost[i - 1]->section == start->section;

		run->section = continues ? run[-1].section : section_name(start);
		run->heading_line = start->text != NULL ? start->text->line : run->line;
		if (i > 0 && run->stray_line == 0)
			run->stray_line = run[-1].stray_line;
	}
}

/*
 * Sections may take turns, as in a, b, a, b. But in x, a, y, a the headings x and y may be of a
 * higher level, and then the two stretches of a are of different things.
 */
static bool
check_repeats(const struct outline *outline, size_t section_count, struct error *error)
{
	struct history {
		size_t stretches;
		size_t line_after_lone; /* where it followed a section that comes only once */
	} *const histories = keep(new_array(struct history, section_count));
	struct heading *const *const innermost = outline->innermost;
	const struct text_log *const log = outline->log;

	for (size_t run = 0; run < log->run_count; run++)
		if (run == 0 || innermost[run]->section != innermost[run - 1]->section)
			histories[innermost[run]->section].stretches++;
	for (size_t run = 1; run < log->run_count; run++) {
		struct history *const history = &histories[innermost[run]->section];
		const struct history *const above = &histories[innermost[run - 1]->section];

		if (above == history || above->stretches > 1)
			continue;
		if (history->line_after_lone > 0)
			return fail_input(error,
			    "%s:%zu: this heading repeats that of line %zu, but may belong to the "
			    "heading of line %zu; give each section its full name",
			    log->path, log->runs[run].heading_line, history->line_after_lone,
			    log->runs[run - 1].heading_line);
		history->line_after_lone = log->runs[run].heading_line;
	}
	return true;
}

bool
divide_into_sections(struct text_log *const *logs, size_t log_count, struct error *error)
{
	const size_t id_count = classify_texts(logs, log_count);
	struct document document = {.outlines = keep(new_array(struct outline, log_count)),
	    .outline_count = log_count,
	    .id_count = id_count,
	    .coverages = keep(new_array(struct coverage, id_count)),
	    .tally = keep(new_array(size_t, id_count))};

	for (size_t i = 0; i < log_count; i++)
		document.outlines[i] = (struct outline){.log = logs[i],
		    .headings = keep(new_array(struct heading, logs[i]->text_count + 1)),
		    .innermost = keep(new_array(struct heading *, logs[i]->run_count))};
	find_sections(&document);
	for (enum text_style style = 0; id_count > 0 && style < TEXT_STYLE_COUNT; style++)
		try_style(&document, style);
	each_item (const struct outline, outline, document.outlines, log_count) {
		record_sections(outline);
		if (!check_repeats(outline, document.section_count, error))
			return false;
	}
	return true;
}
