/*
 * Joins two profiles of one command. A full profile gives the counts, the holds and the blame, but
 * slows a program that locks often. So the waits come from a light profile, in a run of its own.
 */
#include "exec/profile.h"

#include <sys/param.h>

/* About what a full profile adds to an acquisition of a lock that has had a waiter. */
static const double ACQUISITION_COST_NS = 100;
static const double NEGLIGIBLE_COST_SHARE = 0.02;
/* A cost below this in all is lost in the noise of starting a process. */
static const double NEGLIGIBLE_COST_NS = 1e6;

/* Linux randomises addresses by whole pages, so these bits are usually the same in both runs. */
enum { PAGE_OFFSET_BITS = 12, PAGE_OFFSET_MASK = (1 << PAGE_OFFSET_BITS) - 1 };

/*
 * What two locks must have in common to count as the same, the surest first. A lock that had no
 * waiter in the full run has no stacks there, so its site may be only a wrapper's call.
 */
enum likeness { SITE_AND_ADDRESS, CALL_AND_ADDRESS, SITE_ALONE, LIKENESS_COUNT };

struct candidate {
	uint64_t key;
	bool is_light;
	struct profile_lock *lock;
};

bool
full_profile_is_costly(double acquisitions, double real_ns)
{
	return acquisitions * ACQUISITION_COST_NS >
	    MAX(NEGLIGIBLE_COST_SHARE * real_ns, NEGLIGIBLE_COST_NS);
}

bool
profile_is_disturbing(const struct profile_report *report, double real_ns)
{
	double acquisitions = (double)report->other_acquisitions;
	bool has_waits = report->other_wait_ticks > 0;

	each_item (const struct report_entry, entry, report->entries + 1,
	    MIN(report->entry_count, MOST_REPORT_ENTRIES - 1U)) {
		acquisitions += (double)entry->acquisitions;
		has_waits |= entry->has_contention;
	}
	return has_waits && full_profile_is_costly(acquisitions, real_ns);
}

void
profile_append(struct profile_report *light, const struct profile_report *full)
{
	const uint32_t processes = light->head.processes, stacks = light->stack_count;

	for (uint32_t i = 1;
	     i <= full->module_count && light->module_count < MOST_REPORT_MODULES - 1; i++) {
		struct report_module *const module = &light->modules[++light->module_count];

		*module = full->modules[i];
		module->process += processes;
	}
	for (uint32_t i = 1; i <= full->stack_count && stacks + i < MOST_REPORT_STACKS; i++)
		light->stacks[stacks + i] = full->stacks[i];
	light->other_acquisitions = full->other_acquisitions;
	for (uint32_t i = 1; i <= MIN(full->entry_count, MOST_REPORT_ENTRIES - 1U); i++) {
		if (light->entry_count >= MOST_REPORT_ENTRIES - 1) {
			light->other_acquisitions += full->entries[i].acquisitions;
			continue;
		}
		const uint32_t number = ++light->entry_count, stack = full->entries[i].key.stack;
		struct report_entry *const entry = &light->entries[number];

		*entry = full->entries[i];
		entry->process += processes;
		entry->key.stack =
		    stack != 0 && stacks + stack < MOST_REPORT_STACKS ? stacks + stack : 0;
		if (entry->has_contention)
			light->contention[number] = full->contention[i];
	}
}

static uint64_t
key_of(const struct profile_item *item, enum likeness likeness)
{
	const struct entry_key key = item->entry->key;
	const uint64_t call = (key.site & PAGE_OFFSET_MASK) * ACCESS_COUNT + item->entry->access;

	return (likeness == CALL_AND_ADDRESS ? call : item->site) << PAGE_OFFSET_BITS |
	    (likeness == SITE_ALONE ? 0 : key.mutex & PAGE_OFFSET_MASK);
}

/* Among equal keys the light run's locks come first, and each run's are in order of waiting. */
static int
by_key(const void *left, const void *right)
{
	const struct candidate *const a = left, *const b = right;

	if (a->key != b->key)
		return ORDER(a->key, b->key);
	if (a->is_light != b->is_light)
		return a->is_light ? -1 : 1;
	return a->lock->wait != b->lock->wait ? ORDER(b->lock->wait, a->lock->wait) :
						ORDER(a->lock, b->lock);
}

static bool
is_light(const struct profile *profile, const struct report_entry *entry)
{
	return entry->process <= profile->last_light_process;
}

static void
join_locks(struct profile_lock *light, struct profile_lock *full)
{
	each_item (struct profile_item, item, light->items, light->count)
		item->lock = full->items->lock;
	light->is_matched = true;
	full->is_matched = true;
}

/* Pairs off the unmatched locks that are alike, those with the most waiting first. */
static void
match_locks(const struct profile *profile, enum likeness likeness)
{
	struct candidate *const all = new_array(struct candidate, profile->item_count);
	size_t count = 0;

	each_item (struct profile_lock, lock, profile->locks, profile->lock_count)
		each_item (const struct profile_item, item, lock->items,
		    lock->is_matched ? 0 : lock->count)
			all[count++] = (struct candidate){
			    key_of(item, likeness), is_light(profile, item->entry), lock};
	sort_array(all, count, by_key);
	for (size_t light = 0, full = 0; light < count; light++) {
		if (!all[light].is_light || all[light].lock->is_matched)
			continue;
		full = MAX(full, light);
		while (full < count && all[full].key == all[light].key &&
		    (all[full].is_light || all[full].lock->is_matched))
			full++;
		if (full < count && all[full].key == all[light].key)
			join_locks(all[light].lock, all[full].lock);
	}
	free(all);
}

/*
 * Each holder keeps its share of the lock's waiting, unless the full run had too little waiting to
 * stand for the light run's. The cause of the rest is unknown.
 */
static void
scale_blame(struct profile *profile, const struct profile_lock *lock)
{
	static const double LARGEST_SCALE = 10;
	double light_wait = 0, full_wait = 0;

	each_item (const struct profile_item, item, lock->items, lock->count)
		*(is_light(profile, item->entry) ? &light_wait : &full_wait) +=
		    (double)item->contention->wait_ticks;
	const double blamed = MIN(light_wait, LARGEST_SCALE * full_wait);

	each_item (struct profile_item, item, lock->items, full_wait > 0 ? lock->count : 0)
		item->caused = (float)(item->caused * blamed / full_wait);
	profile->unblamed += light_wait - blamed;
}

void
profile_merge(struct profile *profile)
{
	for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
		match_locks(profile, likeness);
	profile_find_locks(profile);
	each_item (const struct profile_lock, lock, profile->locks, profile->lock_count)
		scale_blame(profile, lock);
	for (size_t i = 1; i <= profile->item_count; i++) {
		struct report_entry *const entry = &profile->report->entries[i];
		struct report_contention *const contention = &profile->report->contention[i];

		if (is_light(profile, entry)) {
			entry->acquisitions = 0;
		} else if (entry->has_contention) {
			contention->waited = 0;
			contention->wait_ticks = 0;
			contention->max_wait_ticks = 0;
			contention->last_ticks = 0;
		}
	}
}
