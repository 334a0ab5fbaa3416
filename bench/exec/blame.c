/*
 * Works out which holds caused a profile's waiting. If a holder was itself waiting for another
 * lock, the cause is whoever held that lock, and so on along the chain.
 */
#include "exec/profile.h"

#include <math.h>

/* Timed waits can form a cycle, so a chain needs a limit. */
enum { LONGEST_CHAIN = 16 };

/*
 * The blame is scaled down so that it is no more than the lock's waiting. It can be more because
 * overlapping readers are each blamed in full, and because two locks may share a wait counter.
 */
void
blame_holders(const struct profile_lock *lock)
{
	double by_writers = 0, by_readers = 0;

	each_item (const struct profile_item, item, lock->items, lock->count)
		*(item->entry->access == AS_READER ? &by_readers : &by_writers) +=
		    (double)item->contention->caused_ticks;
	each_item (struct profile_item, item, lock->items, lock->count) {
		const double share = item->entry->access == AS_READER ?
		    fmax(lock->wait - by_writers, 0) / by_readers :
		    lock->wait / by_writers;

		item->caused = (float)((double)item->contention->caused_ticks * fmin(share, 1));
	}
}

/* The lock that this item's holder waited for, or NULL. */
static struct profile_lock *
blocking_lock(const struct profile *profile, const struct profile_item *item)
{
	const uint64_t address = item->contention->blocked_on;

	return address != 0 ? profile_lock_at(profile, item->entry->process, address) : NULL;
}

/*
 * Shares what a lock owes among its holders, by how long each kept threads waiting that held
 * another lock. The share for the time in which nobody held this lock is hand-over time, and goes
 * to none. A holder that was waiting in its turn passes its share on, if it may.
 */
static void
share_blame(const struct profile *profile, struct profile_lock *lock, bool may_pass_on)
{
	const double owed = lock->owed;
	double wait = 0, caused = 0;

	lock->owed = 0;
	each_item (const struct profile_item, item, lock->items, lock->count) {
		wait += (double)item->contention->nested_wait_ticks;
		caused += (double)item->contention->nested_caused_ticks;
	}
	each_item (struct profile_item, item, lock->items, caused > 0 ? lock->count : 0) {
		const double share =
		    owed * (double)item->contention->nested_caused_ticks / fmax(wait, caused);
		struct profile_lock *const next = blocking_lock(profile, item);

		if (next != NULL && may_pass_on) {
			next->owed += share;
		} else {
			item->caused += (float)share;
			item->inherited += (float)share;
		}
	}
}

void
blame_pass_on(const struct profile *profile)
{
	each_item (struct profile_item, item, profile->items, profile->item_count) {
		struct profile_lock *const lock = blocking_lock(profile, item);

		if (lock != NULL) {
			lock->owed += item->caused;
			item->passed = item->caused;
			item->caused = 0;
		}
	}
	for (int step = 1; step <= LONGEST_CHAIN; step++)
		each_item (struct profile_lock, lock, profile->locks, profile->lock_count)
			if (lock->owed > 0)
				share_blame(profile, lock, step < LONGEST_CHAIN);
}

/* Of the site that inherits the most among a lock's holders, the item that does. NULL if none. */
static const struct profile_item *
main_holder(const struct profile_lock *lock, size_t site_count)
{
	uint64_t *const by_site = new_array(uint64_t, site_count);
	const struct profile_item *top = NULL;
	uint64_t top_of_site = 0, top_of_item = 0;

	each_item (const struct profile_item, item, lock->items, lock->count)
		by_site[item->site] += item->contention->nested_caused_ticks;
	each_item (const struct profile_item, item, lock->items, lock->count) {
		const uint64_t caused = item->contention->nested_caused_ticks;

		if (by_site[item->site] > top_of_site ||
		    (by_site[item->site] == top_of_site && caused > top_of_item)) {
			top = item;
			top_of_site = by_site[item->site];
			top_of_item = caused;
		}
	}
	free(by_site);
	return top;
}

void
blame_find_chain(struct profile *profile, const struct profile_item *item, struct site_record *site)
{
	struct site_record *const chain = keep(new_array(struct site_record, LONGEST_CHAIN));

	site->chain = chain;
	for (site->chain_length = 0; site->chain_length < LONGEST_CHAIN; site->chain_length++) {
		const struct profile_lock *const lock = blocking_lock(profile, item);

		item = lock != NULL ? main_holder(lock, profile->symbolizer.site_count) : NULL;
		if (item == NULL)
			break;
		chain[site->chain_length] = profile->symbolizer.sites[item->site];
		chain[site->chain_length].name =
		    symbolizer_lock_name(&profile->symbolizer, item->lock);
	}
}
