/* Lists of names and of thread counts that stay short in a sentence, however large the run. */
#include <inttypes.h>
#include <string.h>

#include "report/report.h"

enum { MOST_LOCKS_NAMED = 5 };

void
thread_set_add(struct thread_set *set, const struct slice *slice)
{
	const struct group *const newest = set->newest != NULL ? set->newest->group : NULL;
	const uint32_t threads = slice->group->threads;
	const struct slice *lower = slice;

	if (slice->group == newest)
		return;
	/* The range goes on if the next lower thread count was the last one added. */
	while (lower > slice->curve->slices && lower->group == slice->group)
		lower--;
	const bool starts_range = lower->group != newest;

	set->range_count += starts_range;
	if (set->range_count <= COUNT_OF(set->ranges)) {
		struct thread_range *const range = &set->ranges[set->range_count - 1];

		*range = (struct thread_range){starts_range ? threads : range->low, threads};
	}
	set->newest = slice;
	set->count++;
}

const char *
thread_set_in_words(const struct thread_set *set)
{
	struct strings ranges = {0};

	if (set->count == 0)
		return NULL;
	const uint32_t most = set->newest->group->threads;

	if (set->range_count > COUNT_OF(set->ranges))
		return string_kept("%zu of the counts from %" PRIu32 " to %s", set->count,
		    set->ranges[0].low, format_threads(most).chars);
	each_item (const struct thread_range, range, set->ranges, set->range_count)
		if (range->low == range->high)
			strings_add(&ranges, "%" PRIu32, range->low);
		else
			strings_add(&ranges, "%" PRIu32 "-%" PRIu32, range->low, range->high);
	return string_kept("%s thread%s", list_in_full(ranges), plural(most));
}

const char *
list_in_brief(struct strings list, size_t most, const char *last_separator)
{
	const size_t named = list.count <= most ? list.count : most - 1;
	struct text words = {0};

	strings_keep(list);
	for (size_t i = 0; i < named; i++)
		text_add_item(
		    &words, i + 1 == list.count ? last_separator : ", ", "%s", list.items[i]);
	if (named < list.count)
		text_add(&words, "%s%zu more", last_separator, list.count - named);
	return text_keep(&words);
}

const char *
list_in_full(struct strings list)
{
	return list_in_brief(list, SIZE_MAX, " and ");
}

/* Whether the lock's name is the first `length` bytes of `other`, and then just a value. */
static bool
has_stem(const char *lock, const char *other, size_t length)
{
	return length > 0 && strncmp(lock, other, length) == 0 &&
	    strchr(lock + length, '=') == NULL;
}

/* Names the first `count` locks. Neighbours that differ only in their last value are joined. */
static const char *
join_variants(struct strings locks, size_t count)
{
	struct strings joined = {0};

	strings_keep(locks);
	for (size_t i = 0; i < count;) {
		const char *const first = locks.items[i], *const equals = strrchr(first, '=');
		const size_t stem = equals != NULL ? (size_t)(equals + 1 - first) : 0;
		struct text item = {0};

		text_add(&item, "%s", first);
		for (i++; i < count && has_stem(locks.items[i], first, stem); i++)
			text_add(&item, ",%s", locks.items[i] + stem);
		strings_take(&joined, text_take(&item));
	}
	if (count < locks.count)
		strings_add(&joined, "%zu more", locks.count - count);
	return list_in_full(joined);
}

const char *
locks_in_brief(struct strings locks)
{
	return join_variants(
	    locks, locks.count <= MOST_LOCKS_NAMED ? locks.count : MOST_LOCKS_NAMED - 1);
}

const char *
locks_in_full(struct strings locks)
{
	return join_variants(locks, locks.count);
}
