#include "cli/lists.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/json.h"
#include "base/units.h"
#include "samples/scenario.h"

enum { HIGHEST_CPU = 65535 };

struct range {
	uint64_t first, last;
};

bool
parse_name_list(const char *list, struct strings *names, struct error *error)
{
	struct strings items = strings_split(list, ',');
	json_t *const seen = json_object();
	bool ok = true;

	for (size_t i = 0; ok && i < items.count; i++) {
		if (items.items[i][0] == '\0')
			ok = fail_input(error, "'%.80s' has an empty item", list);
		else if (json_intern(seen, items.items[i]) == names->count)
			strings_add(names, "%s", items.items[i]);
	}
	json_decref(seen);
	strings_free(&items);
	return ok;
}

static void
add_once(struct numbers *numbers, json_t *seen, uint64_t number)
{
	char key[24];

	snprintf(key, sizeof(key), "%" PRIu64, number);
	if (json_intern(seen, key) == numbers->count)
		*append(numbers->items, numbers->count) = number;
}

bool
parse_time_list(const char *list, uint64_t most_ns, struct numbers *times, struct error *error)
{
	struct strings items = {0};
	json_t *const seen = json_object();
	bool ok = parse_name_list(list, &items, error);
	uint64_t ns;

	for (size_t i = 0; ok && i < items.count; i++)
		if ((ok = parse_time(items.items[i], most_ns, &ns, error)))
			add_once(times, seen, ns);
	json_decref(seen);
	strings_free(&items);
	return ok;
}

/* "max" stands for `max`, unless that is 0. */
static bool
parse_bound(
    const char *text, struct range allowed, uint64_t max, uint64_t *bound, struct error *error)
{
	*bound = max;
	return (max > 0 && string_equal(text, "max")) ||
	    parse_count(text, allowed.first, allowed.last, bound, error);
}

static bool
parse_range(
    const char *text, struct range allowed, uint64_t max, struct range *range, struct error *error)
{
	const char *const dash = text[0] != '\0' ? strchr(text + 1, '-') : NULL;
	const bool is_pair = dash != NULL && dash[1] != '\0';
	char *const first =
	    allocated(strndup(text, is_pair ? (size_t)(dash - text) : strlen(text)));
	const bool ok = parse_bound(first, allowed, max, &range->first, error) &&
	    parse_bound(is_pair ? dash + 1 : first, allowed, max, &range->last, error);

	free(first);
	return ok &&
	    (range->first <= range->last ||
		fail_input(
		    error, "the range %.80s runs backwards; put the lower number first", text));
}

bool
parse_count_list(const char *list, uint64_t most, struct numbers *counts, struct error *error)
{
	struct strings items = {0};
	bool *const seen = new_array(bool, most + 1);
	bool ok = parse_name_list(list, &items, error);
	struct range range;

	for (size_t i = 0; ok && i < items.count; i++) {
		ok = parse_range(items.items[i], (struct range){0, most}, 0, &range, error);
		for (uint64_t count = ok ? range.first : 1; ok && count <= range.last;
		     seen[count++] = true)
			if (!seen[count])
				*append(counts->items, counts->count) = count;
	}
	free(seen);
	strings_free(&items);
	return ok;
}

bool
parse_cpu_list(const char *list, uint32_t **cpus, size_t *count, struct error *error)
{
	struct strings items = strings_split(list, ',');
	struct range range;
	bool ok = true;

	for (size_t i = 0; ok && i < items.count && *count <= HIGHEST_CPU; i++) {
		ok = parse_range(items.items[i], (struct range){0, HIGHEST_CPU}, 0, &range, error);
		for (uint64_t cpu = ok ? range.first : 1; ok && cpu <= range.last; cpu++)
			*append(*cpus, *count) = (uint32_t)cpu;
	}
	strings_free(&items);
	return ok;
}

bool
parse_thread_list(const char *list, const struct placement *placement, uint32_t cpu_count,
    uint32_t **threads, size_t *count, struct error *error)
{
	const uint32_t max = MIN(cpu_count, MAX_THREADS);
	bool *const wanted = new_array(bool, MAX_THREADS + 1);
	struct strings items = {0};
	bool ok = parse_name_list(list, &items, error);

	for (size_t i = 0; ok && i < items.count; i++) {
		uint32_t automatic[MAX_AUTO_COUNTS];
		struct range range;

		if (string_equal(items.items[i], "auto"))
			for (size_t left = placement_auto_counts(placement, max, automatic);
			     left > 0; left--)
				wanted[automatic[left - 1]] = true;
		else if ((ok = parse_range(
			      items.items[i], (struct range){1, MAX_THREADS}, max, &range, error)))
			memset(wanted + range.first, true, range.last - range.first + 1);
	}
	for (uint32_t number = 1; number <= MAX_THREADS; number++)
		if (wanted[number])
			*append(*threads, *count) = number;
	strings_free(&items);
	free(wanted);
	return ok;
}
