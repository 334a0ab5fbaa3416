/* Compares two profiles of a program site by site, to show where its waiting moved. */
#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/files.h"
#include "exec/findings.h"

static const double NOTABLE_CHANGE_SHARE = 0.05;

enum { CAUSED_BEFORE, CAUSED_AFTER, WAIT_BEFORE, WAIT_AFTER, PLACE, COLUMN_COUNT };
enum { MOST_ROWS = 10 };

static const struct column COLUMNS[COLUMN_COUNT] = {
    [CAUSED_BEFORE] = {NULL, "caused before", format_duration},
    [CAUSED_AFTER] = {NULL, "caused after", format_duration},
    [WAIT_BEFORE] = {NULL, "wait before", format_duration},
    [WAIT_AFTER] = {NULL, "wait after", format_duration},
    [PLACE] = {NULL, "site", NULL},
};

/* Lines and offsets move between two builds, so a site may match by its function alone. */
enum site_match { NO_MATCH, SAME_FUNCTION, SAME_PLACE };

static bool
same_base_name(const char *a, const char *b)
{
	return string_equal(path_last_part(string_or(a, "")), path_last_part(string_or(b, "")));
}

static enum site_match
site_match(const struct site_record *a, const struct site_record *b)
{
	if (!same_base_name(a->access, b->access) ||
	    !string_equal(string_or(a->function, ""), string_or(b->function, "")))
		return NO_MATCH;
	if (a->file != NULL ? same_base_name(a->file, b->file) && a->line == b->line :
			      same_base_name(a->module, b->module) && a->offset == b->offset)
		return SAME_PLACE;
	return a->function != NULL ? SAME_FUNCTION : NO_MATCH;
}

static void
set_side(struct site_change *change, enum side side, const struct site_record *site)
{
	change->site = site;
	change->wait_ns[side] = site->figures.wait_ns;
	change->caused_ns[side] = site->figures.caused_wait_ns;
}

/*
 * The waiting at a site that the profile doesn't list. Sites that waited are listed first, so it is
 * 0 unless the list was cut off among those.
 */
static double
unlisted_ns(const struct mutexes_record *profile)
{
	return profile->listed_sites > 0 && profile->listed_sites < profile->site_count &&
		profile->sites[profile->listed_sites - 1].figures.wait_ns > 0 ?
	    NAN :
	    0;
}

static double
change_score(const struct site_change *change)
{
	return contention_score(fmax(change->caused_ns[BEFORE], change->caused_ns[AFTER]),
	    fmax(change->wait_ns[BEFORE], change->wait_ns[AFTER]));
}

static int
highest_score_first(const void *left, const void *right)
{
	return ORDER(change_score(right), change_score(left));
}

struct site_change *
find_site_changes(
    const struct mutexes_record *before, const struct mutexes_record *after, size_t *count)
{
	const size_t before_count = MIN(before->listed_sites, MOST_LISTED_SITES),
		     after_count = MIN(after->listed_sites, MOST_LISTED_SITES);
	const struct site_change blank = {.wait_ns = {unlisted_ns(before), unlisted_ns(after)},
	    .caused_ns = {unlisted_ns(before), unlisted_ns(after)}};
	struct site_change *const changes =
	    new_array(struct site_change, before_count + after_count);
	bool is_matched[MOST_LISTED_SITES] = {false};

	for (size_t i = 0; i < before_count + after_count; i++)
		changes[i] = blank;
	for (*count = 0; *count < before_count; ++*count)
		set_side(&changes[*count], BEFORE, &before->sites[*count]);
	for (enum site_match wanted = SAME_PLACE; wanted > NO_MATCH; wanted--) {
		for (size_t i = 0; i < after_count; i++) {
			for (size_t j = 0; !is_matched[i] && j < before_count; j++) {
				is_matched[i] = changes[j].site == &before->sites[j] &&
				    site_match(changes[j].site, &after->sites[i]) == wanted;
				if (is_matched[i])
					set_side(&changes[j], AFTER, &after->sites[i]);
			}
		}
	}
	for (size_t i = 0; i < after_count; i++)
		if (!is_matched[i])
			set_side(&changes[(*count)++], AFTER, &after->sites[i]);
	qsort(changes, *count, sizeof(*changes), highest_score_first);
	return changes;
}

double
caused_wait_change_ns(const struct site_change *change)
{
	return change->caused_ns[AFTER] - change->caused_ns[BEFORE];
}

/* Names the site whose caused waiting fell most, and the one whose rose most. */
static char *
changes_in_words(const struct program_run *before, const struct program_run *after,
    const struct site_change *changes, size_t count)
{
	const double before_ns = before->mutexes->figures.wait_ns,
		     after_ns = after->mutexes->figures.wait_ns;
	struct text words = {0};

	text_add(&words, "From %s to %s, waiting went from %s to %s.", before->lock, after->lock,
	    format_duration(before_ns).chars, format_duration(after_ns).chars);
	for (int sign = -1; sign <= 1; sign += 2) {
		double most_ns = NOTABLE_CHANGE_SHARE * fmax(before_ns, after_ns);
		const struct site_record *site = NULL;

		each_item (const struct site_change, change, changes, count) {
			if (sign * caused_wait_change_ns(change) > most_ns) {
				most_ns = sign * caused_wait_change_ns(change);
				site = change->site;
			}
		}
		if (site != NULL)
			text_add(&words, " Holds at %s caused %s %s waiting.", site_in_brief(site),
			    format_duration(most_ns).chars, sign < 0 ? "less" : "more");
	}
	return words.chars;
}

static void
add_pair(struct table *table, const struct summary *summary, const struct program_run *before,
    const struct program_run *after)
{
	const double negligible_ns = NEGLIGIBLE_SITE_SHARE *
	    fmax(before->mutexes->figures.wait_ns, after->mutexes->figures.wait_ns);
	size_t count = 0;
	struct site_change *const changes =
	    find_site_changes(before->mutexes, after->mutexes, &count);

	while (count > 0 && !(change_score(&changes[count - 1]) > negligible_ns))
		count--;
	if (count > 0) {
		table_add_heading(table,
		    string_kept("Waiting, from %s to %s%s", before->lock, after->lock,
			source_mark(summary->run->source)));
		strings_take(&table->after, changes_in_words(before, after, changes, count));
	}
	for (size_t i = 0; i < count && i < MOST_ROWS; i++) {
		struct value *const values = table_add_row(table);

		for (enum side side = BEFORE; side <= AFTER; side++) {
			values[CAUSED_BEFORE + side].number = changes[i].caused_ns[side];
			values[WAIT_BEFORE + side].number = changes[i].wait_ns[side];
		}
		values[PLACE].text =
		    lock_in_words(site_in_brief(changes[i].site), changes[i].site->access);
	}
	free(changes);
}

struct table
profile_diff_table(const struct summary *summary)
{
	struct table table = table_new(COLUMNS, COLUMN_COUNT);
	const struct program_run *const first = first_profile(summary->results);

	each_program_run (run, summary->results)
		if (run->mutexes != NULL && run != first)
			add_pair(&table, summary, first, run);
	if (table.line_count > 0)
		strings_add(
		    &table.after, "Each was profiled once, so small differences may be noise.");
	return table;
}
