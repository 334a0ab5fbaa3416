/* Merges the threads' instruments into a sample's records, and converts ticks to nanoseconds. */
#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "measure/instrument_state.h"

static double
ns_per_tick(struct instrument *const *instruments, uint32_t threads, uint64_t *all_ticks)
{
	uint64_t all_ns = 0;

	*all_ticks = 0;
	for (uint32_t i = 0; i < threads; i++) {
		*all_ticks += instruments[i]->end - instruments[i]->start;
		all_ns += instruments[i]->end_ns - instruments[i]->start_ns;
	}
	return (double)all_ns / (double)MAX(*all_ticks, 1);
}

static double
in_ns(uint64_t tick_count, double scale)
{
	return round((double)tick_count * scale);
}

static struct clock_record
measure_clock(const struct instrument *instrument, double scale)
{
	enum { READINGS = 1000 };
	uint64_t total = 0, step = UINT64_MAX, last = 0;

	if (instrument->virtual_clock != NULL)
		return (struct clock_record){NAN, NAN};
	for (int i = 0; i < READINGS; i++) {
		const bool uses_ns = is_open_loop(instrument);
		const uint64_t asked = uses_ns ? clock_ns() : ticks();
		const uint64_t took = (uses_ns ? clock_ns() : ticks_after_loads()) - asked;

		total += took;
		const uint64_t change = took > last ? took - last : last - took;

		/* A fast counter may move in large steps, give or take a tick. */
		if (i > 0 && change > (scale < 2 ? 2U : 0U))
			step = MIN(step, change);
		last = took;
	}
	return (struct clock_record){
	    (double)total * scale / READINGS, step != UINT64_MAX ? (double)step * scale : NAN};
}

/* Readers have no try_acquire, so whether they had to wait isn't known. */
static struct lock_record
sum_kind(struct instrument *const *instruments, uint32_t threads, uint32_t kind,
    enum thread_role access, double scale)
{
	struct kind_tally sum = {0};
	bool tried = access == WRITING;

	for (uint32_t i = 0; i < threads; i++) {
		const struct kind_tally *const tally = &instruments[i]->kept.kinds[access][kind];

		sum = (struct kind_tally){sum.acquisitions + tally->acquisitions,
		    sum.waited + tally->waited, sum.wait + tally->wait, sum.hold + tally->hold};
		tried &= instruments[i]->tried;
	}
	return (struct lock_record){.acquisitions = (double)sum.acquisitions,
	    .waited = tried ? (double)sum.waited : NAN,
	    .wait_ns = in_ns(sum.wait, scale),
	    .hold_ns = in_ns(sum.hold, scale),
	    .is_read = access == READING};
}

const struct profile_record *
instruments_profile(struct instrument *const *instruments, uint32_t threads,
    const struct lock_kind *kinds, bool has_readers, struct arena *arena)
{
	struct profile_record *const profile =
	    arena_keep(arena, new_array(struct profile_record, 1));
	struct lock_record *const locks =
	    arena_keep(arena, new_array(struct lock_record, (size_t)ROLE_COUNT * MAX_LOCK_KINDS));
	uint64_t all_ticks, in_locks = 0;
	const double scale = ns_per_tick(instruments, threads, &all_ticks);

	for (uint32_t kind = 0; kind < MAX_LOCK_KINDS && kinds[kind].name != NULL; kind++) {
		for (enum thread_role access = WRITING; access < ROLE_COUNT; access++) {
			struct lock_record lock =
			    sum_kind(instruments, threads, kind, access, scale);

			lock.name = kinds[kind].name;
			lock.count = kinds[kind].count;
			if (access == WRITING || has_readers)
				locks[profile->lock_count++] = lock;
		}
	}
	for (uint32_t i = 0; i < threads; i++)
		in_locks += instruments[i]->kept.in_locks;
	profile->thread_ns = in_ns(all_ticks, scale);
	profile->outside_ns = in_ns(all_ticks - MIN(in_locks, all_ticks), scale);
	profile->locks = locks;
	profile->clock = measure_clock(instruments[0], scale);
	return profile;
}

static struct latency_record *
merge_waits(struct instrument *const *instruments, uint32_t threads, enum thread_role access,
    double scale, struct arena *arena)
{
	struct latency_record *const latency =
	    arena_keep(arena, new_array(struct latency_record, 1));
	struct wait_bin *const waits =
	    arena_keep(arena, new_array(struct wait_bin, HISTOGRAM_BINS));
	struct numbers early = {arena_keep(arena, new_array(uint64_t, threads)), 0};
	uint64_t longest = 0;

	for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++) {
		uint64_t count = 0;

		for (uint32_t i = 0; i < threads; i++)
			count += instruments[i]->kept.waits[access].counts[bin];
		if (count > 0)
			waits[latency->bin_count++] =
			    (struct wait_bin){histogram_value(bin) * scale, (double)count};
	}
	for (uint32_t i = 0; i < threads; i++) {
		const struct tallies *const kept = &instruments[i]->kept;

		if (kept->early_wait[access] > 0)
			early.items[early.count++] =
			    (uint64_t)in_ns(kept->early_wait[access], scale);
		longest = MAX(longest, MAX(kept->waits[access].largest, kept->early_wait[access]));
	}
	latency->waits = waits;
	latency->early_ns = early;
	latency->max_ns = in_ns(longest, scale);
	return latency;
}

static double
mean_wait(const struct tallies *kept, enum thread_role access)
{
	const struct histogram *const waits = &kept->waits[access];
	double total = (double)kept->early_wait[access];

	for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++)
		if (waits->counts[bin] > 0)
			total += histogram_value(bin) * (double)waits->counts[bin];
	return total / (double)MAX(waits->total, 1);
}

const struct latency_record *
instruments_latency(struct instrument *const *instruments, uint32_t threads,
    enum thread_role access, bool knows_owners, struct arena *arena)
{
	uint64_t all_ticks, longest_run = 0;
	const double scale = ns_per_tick(instruments, threads, &all_ticks);
	struct latency_record *const latency =
	    merge_waits(instruments, threads, access, scale, arena);
	uint32_t worst = 0;
	double worst_mean = 0;

	for (uint32_t i = 0; i < threads; i++) {
		const double mean = mean_wait(&instruments[i]->kept, access);

		if (mean > worst_mean) {
			worst = i;
			worst_mean = mean;
		}
		longest_run = MAX(longest_run, instruments[i]->kept.longest_run);
	}
	/* In an open loop, a thread that is left out still counts a wait for each arrival. */
	if (threads > 1 && !is_open_loop(instruments[0]))
		latency->worst_thread = merge_waits(&instruments[worst], 1, access, scale, arena);
	latency->longest_run = knows_owners ? (double)longest_run : NAN;
	latency->clock = measure_clock(instruments[0], scale);
	return latency;
}
