/* The legend: the name under which each lock is shown, and its colour, marker and dash pattern. */
#include <stdint.h>
#include <string.h>

#include "base/choice.h"
#include "plot/builder.h"
#include "samples/variant.h"

size_t
find_or_add_name(struct strings *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (string_equal(names->items[i], name))
			return i;
	strings_add(names, "%s", name);
	return names->count - 1;
}

/* Either half of OLD=NEW may hold a '=', so only a known name can tell where it splits. */
static bool
applies_to(const char *rename, const char *name)
{
	return string_starts_with(rename, name) && rename[strlen(name)] == '=';
}

/* What the last matching --rename calls it; NULL if none matches. */
static const char *
new_name(struct plot *plot, const char *name)
{
	const struct strings *const given = &plot->request->renames;

	if (given->count > 0)
		strings_add_once(&plot->shown_names, name);
	for (size_t i = given->count; i-- > 0;)
		if (applies_to(given->items[i], name))
			return given->items[i] + strlen(name) + strlen("=");
	return NULL;
}

const char *
renamed(struct plot *plot, const char *text)
{
	return string_or(new_name(plot, text), text);
}

static const char *
without_extension(const char *header)
{
	if (!string_ends_with(header, ".h") && !string_ends_with(header, ".hpp"))
		return header;
	const char *const start = header + (string_starts_with(header, "./") ? strlen("./") : 0);

	return string_kept("%.*s", (int)(strrchr(start, '.') - start), start);
}

/* Keeps the full name where the short one is ambiguous: ./ticket.h beside ticket, my.h beside
 * my.hpp. */
static const char *
short_base(const struct plot *plot, const char *base)
{
	const char *const name = without_extension(base);

	for (size_t i = 0; name != base && i < plot->bases.count; i++) {
		const char *const other = plot->bases.items[i];

		if (!string_equal(other, base) && strstr(other, name) != NULL &&
		    string_equal(without_extension(other), name))
			return base;
	}
	return name[0] != '\0' ? name : base;
}

const char *
lock_legend(struct plot *plot, const char *lock)
{
	const char *const base = variant_of(lock).base, *const defines = lock + strlen(base),
			  *const brief = short_base(plot, base);
	const char *const as_typed = new_name(plot, lock),
			  *const as_shown = new_name(plot, string_kept("%s%s", brief, defines)),
			  *const stem = string_or(new_name(plot, base), renamed(plot, brief));

	return string_or(as_typed, string_or(as_shown, string_kept("%s%s", stem, defines)));
}

bool
check_renames(const struct plot *plot, struct error *error)
{
	const struct strings *const given = &plot->request->renames,
				    *const names = &plot->shown_names;

	for (size_t i = 0; i < given->count; i++) {
		const char *const rename = given->items[i], *const equals = strrchr(rename, '=');
		bool matched = false;

		if (equals == NULL)
			return fail_input(error, "--rename: '%.80s' is not OLD=NEW", rename);
		for (size_t j = 0; j < names->count; j++)
			matched |= applies_to(rename, names->items[j]);
		if (!matched &&
		    !choose("name", string_kept("%.*s", (int)(equals - rename), rename),
			(const char *const *)names->items, names->count, NULL, error))
			return fail_within(error, "--rename");
	}
	return true;
}

/*
 * Okabe and Ito's palette for colour-blind readers, less its yellow, which is faint on white; and
 * five darker hues.
 */
static const char *const COLOURS[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
    "#000000", "#56b4e9", "#882255", "#8a9a1b", "#5e3cb5", "#808080", "#7a4a12"};
/*
 * gnuplot's point types. They tell 12 locks apart without colour; open ones hide no others. None is
 * an open circle (6), which marks a lock that starves threads or can't keep up.
 */
static const int MARKERS[] = {7, 4, 9, 12, 11, 2, 5, 1, 8, 13, 10, 3};
/* Styles come in sets. Each set uses every marker once, with other colours and dash patterns. */
enum {
	STYLE_COUNT = 60,
	STYLES_IN_A_SET = COUNT_OF(MARKERS),
	DASH_COUNT = STYLE_COUNT / STYLES_IN_A_SET
};

/*
 * The locks at each index get that style, and the first has priority. A reader-writer lock shares
 * with a mutex that seldom runs beside it. Other locks get a free style, by a hash.
 */
static const char *const RESERVED[STYLES_IN_A_SET][2] = {{"ticket"}, {"mcs"},
    {"anderson", "rw-big-reader"}, {"spin", "rw-spin"}, {"pthread-mutex"}, {"none"}, {"futex"},
    {"clh", "pthread-rwlock"}, {"qspin"}, {"parking", "rw-futex"}, {"ttas", "rw-phase-fair"},
    {"tas", "seqlock"}};

struct style_table {
	const char *locks[STYLE_COUNT]; /* that have each style; NULL where it is free */
	size_t count;
};

/* STYLE_COUNT if it has none. */
static size_t
style_of(const struct style_table *styles, const char *lock)
{
	size_t style = 0;

	while (style < STYLE_COUNT &&
	    (styles->locks[style] == NULL || !string_equal(styles->locks[style], lock)))
		style++;
	return style;
}

/* Takes the first free style from `preferred` on. A set is used up before the next is begun. */
static void
assign_style(struct style_table *styles, const char *lock, size_t preferred)
{
	if (styles->count == STYLE_COUNT || style_of(styles, lock) < STYLE_COUNT)
		return;
	const char **const set = styles->locks + styles->count / STYLES_IN_A_SET * STYLES_IN_A_SET;

	while (set[preferred % STYLES_IN_A_SET] != NULL)
		preferred++;
	set[preferred % STYLES_IN_A_SET] = lock;
	styles->count++;
}

static void
assign_styles(struct style_table *styles, const struct strings *locks)
{
	for (size_t rank = 0; rank < COUNT_OF(RESERVED[0]); rank++)
		for (size_t i = 0; i < STYLES_IN_A_SET; i++)
			if (RESERVED[i][rank] != NULL && strings_contain(locks, RESERVED[i][rank]))
				assign_style(styles, RESERVED[i][rank], i);
	for (size_t i = 0; i < locks->count; i++) {
		uint16_t hash = 0;

		for (const char *at = locks->items[i]; *at != '\0'; at++)
			hash = (uint16_t)(hash * 31 + (unsigned char)*at);
		assign_style(styles, locks->items[i], hash);
	}
}

size_t
legend_entry(struct plot *plot, const char *style_name, const char *text)
{
	struct strings *const legend = &plot->page.legend;

	for (size_t i = 0; i < legend->count; i++)
		if (string_equal(legend->items[i], text) &&
		    string_equal(plot->style_names.items[i], style_name))
			return i + 1;
	strings_add(legend, "%s", text);
	strings_add(&plot->style_names, "%s", style_name);
	return legend->count;
}

bool
write_styles_data(struct plot *plot, const struct strings *all, struct error *error)
{
	const struct strings *const locks = &plot->style_names;
	struct script *const script = &plot->script;
	struct style_table styles = {0};

	if (locks->count > MAX_CURVES)
		return fail_input(error,
		    "a figure can tell at most %d locks apart; pick some with --locks", MAX_CURVES);
	/* A lock keeps its style in every plot of a report, unless that takes too many styles. */
	if (plot->request->all_runs != NULL) {
		assign_styles(&styles, &plot->locks);
		assign_styles(&styles, &plot->bases);
	}
	assign_styles(&styles, all);
	assign_styles(&styles, locks);
	if (styles.count == STYLE_COUNT) {
		styles = (struct style_table){0};
		assign_styles(&styles, locks);
	}
	for (size_t i = 0; i < locks->count; i++) {
		const size_t style = style_of(&styles, locks->items[i]),
			     set = style / STYLES_IN_A_SET, marker = style % STYLES_IN_A_SET;

		/* No two share both a marker and a dash, or both a marker and a colour. */
		script_text(
		    script, "lock_colour[]", COLOURS[(marker + 5 * set) % COUNT_OF(COLOURS)]);
		script_number(script, "lock_marker[]", MARKERS[marker]);
		script_number(script, "lock_dash[]", (double)((marker + set) % DASH_COUNT + 1));
	}
	return true;
}
