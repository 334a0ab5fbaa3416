#include <stdint.h>

#include "plot/feeders.h"

/* Okabe and Ito's palette for colour-blind readers, less its yellow, which is faint on white. */
static const char *const COLOURS[] = {
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#000000", "#56b4e9"};
/* gnuplot's point types. With one more marker than colours, every pairing comes round once. */
static const int MARKERS[] = {7, 5, 9, 13, 11, 6, 4, 8};
enum { STYLE_COUNT = COUNT_OF(COLOURS) * COUNT_OF(MARKERS) };

/* Add only at the end. Other locks get a style from their name. */
static const char *const RESERVED[] = {"ticket", "mcs", "anderson", "spin", "pthread-mutex", "none",
    "futex", "clh", "qspin", "parking", "ttas", "tas", "ticket-backoff", "mcs-k42", "hmcs",
    "mcs-park", "nsync", "pthread-spin", "pthread-adaptive", "os-unfair", "ck-fas", "ck-ticket",
    "ck-mcs", "ck-clh", "ck-anderson"};

static size_t
style_of(const char *lock, const bool taken[STYLE_COUNT])
{
	const size_t free_styles = STYLE_COUNT - COUNT_OF(RESERVED);
	uint32_t hash = 0;

	for (size_t i = 0; i < COUNT_OF(RESERVED); i++)
		if (string_equal(lock, RESERVED[i]))
			return i;
	for (; *lock != '\0'; lock++)
		hash = hash * 31 + (unsigned char)*lock;
	for (size_t tries = 0;
	     tries < free_styles && taken[COUNT_OF(RESERVED) + hash % free_styles]; tries++)
		hash++;
	return COUNT_OF(RESERVED) + hash % free_styles;
}

/* Where there are enough to go round, a lock whose colour is in use takes the next. */
static const char *
colour_of(size_t style, bool used[COUNT_OF(COLOURS)])
{
	for (size_t tries = 0; tries < COUNT_OF(COLOURS) && used[style % COUNT_OF(COLOURS)];
	     tries++)
		style++;
	used[style % COUNT_OF(COLOURS)] = true;
	return COLOURS[style % COUNT_OF(COLOURS)];
}

void
feed_styles(struct script *script, const struct strings *locks)
{
	bool taken[STYLE_COUNT] = {false}, used[COUNT_OF(COLOURS)] = {false};

	script_number(script, "lock_count", (double)locks->count);
	for (size_t i = 0; i < locks->count; i++) {
		const size_t style = style_of(locks->items[i], taken);

		taken[style] = true;
		script_text(script, "lock_name[]", locks->items[i]);
		script_text(script, "lock_colour[]",
		    locks->count <= COUNT_OF(COLOURS) ? colour_of(style, used) :
							COLOURS[style % COUNT_OF(COLOURS)]);
		script_number(script, "lock_marker[]", MARKERS[style % COUNT_OF(MARKERS)]);
	}
}
