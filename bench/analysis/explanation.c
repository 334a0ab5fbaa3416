/* Adds up a row's instrumented samples into a profile of its locks, or a histogram of waits. */
#include "analysis/explanation.h"

#include <math.h>
#include <sys/param.h>

/* The histogram holds whole numbers, and a wait may be a fraction of a nanosecond. */
static const double UNITS_PER_NS = 16;

/* Threads are starved if this share of their waits near the length of a window. */
static const double STARVED_WAIT_SHARE = 0.01;
/* A thread is shown apart if its median wait is this many times the p99 of all threads. */
static const double HIDDEN_WAIT_RATIO = 10;

/* Past this share of the time, reading the clock changes the contention. */
static const double MOST_CLOCK_SHARE = 0.15;

/* Returns the part of the waits that was only the clock's cost, which it leaves out. */
static double
add_profile(struct profile *profile, const struct profile_record *record)
{
	double all_clock_ns = 0;

	for (size_t i = 0; i < record->lock_count && i < MAX_PROFILED_LOCKS; i++) {
		const struct lock_record *const lock = &record->locks[i];
		const bool has_reads = i + 1 < record->lock_count && lock[1].is_read;
		struct lock_profile *const sum = &profile->locks[i];
		/* The model's clock cost is NAN, which fmax turns into 0. */
		const double clock_ns =
		    fmin(lock->wait_ns, fmax(lock->acquisitions * record->clock.clock_cost_ns, 0));

		profile->lock_count = MAX(profile->lock_count, i + 1);
		sum->whole_name = string_or(lock->name, "lock");
		sum->writes = lock->is_read && i > 0 ? i - 1 : i;
		if (sum->name == NULL)
			sum->name = string_kept("%s%s", sum->whole_name,
			    lock->is_read ? " for reads" :
				has_reads ? " for writes" :
					    "");
		sum->acquisitions += lock->acquisitions;
		sum->waited_share += lock->waited;
		sum->wait_share += lock->wait_ns - clock_ns;
		sum->hold_share += lock->hold_ns;
		all_clock_ns += clock_ns;
		sum->count = fmax(lock->count, 1);
	}
	profile->outside_share += record->outside_ns;
	return all_clock_ns;
}

/* At best all the waiting becomes work, but a lock can't be held over 100% of the time. */
static double
most_gain(const struct lock_profile *lock, uint32_t threads)
{
	return fmax(
	    fmin(1 / (1 - lock->whole_wait_share), lock->count / (lock->hold_share * threads)) - 1,
	    0);
}

struct profile
row_profile(const struct row *row, const struct group *group)
{
	struct profile profile = {.oversubscribed = group->oversubscribed};
	double thread_ns = 0, clock_ns = 0, counted_ops = 0;

	for (size_t i = 0; i < row->detail_count; i++) {
		const struct profile_record *const record = row->details[i]->measured.profile;
		const struct counters_record *const counters = row->details[i]->measured.counters;

		if (record != NULL) {
			clock_ns += add_profile(&profile, record);
			thread_ns += record->thread_ns;
		}
		if (counters != NULL) {
			counted_ops += counters->ops;
			profile.switches += counters->switches;
			profile.counters[CYCLES] += counters->cycles;
			profile.counters[INSTRUCTIONS] += counters->instructions;
			profile.counters[CACHE_MISSES] += counters->cache_misses;
		}
	}
	/* With more threads than CPUs, a wait also takes time from the holder. */
	const bool distorted = group->oversubscribed || clock_ns > MOST_CLOCK_SHARE * thread_ns;

	thread_ns -= clock_ns;
	for (size_t i = 0; i < profile.lock_count; i++) {
		struct lock_profile *const lock = &profile.locks[i];

		lock->waited_share /= lock->acquisitions;
		lock->wait_share /= thread_ns;
		/* An outer lock's hold includes the clock's cost at the inner ones. */
		lock->hold_share = lock->hold_share > thread_ns ? 1 : lock->hold_share / thread_ns;
		profile.locks[lock->writes].whole_wait_share += lock->wait_share;
	}
	for (size_t i = 0; i < profile.lock_count; i++) {
		struct lock_profile *const lock = &profile.locks[i];

		/* Any number may read at once, so only the writers' holds are a limit. */
		lock->most_gain =
		    distorted ? NAN : most_gain(&profile.locks[lock->writes], group->threads);
		if (lock->whole_wait_share > profile.locks[profile.bottleneck].whole_wait_share)
			profile.bottleneck = i;
	}
	profile.outside_share /= thread_ns;
	profile.switches /= counted_ops;
	for (int j = 0; j < COUNTER_COUNT; j++)
		profile.counters[j] /= counted_ops;
	return profile;
}

static void
add_wait(struct histogram *waits, double ns, double count)
{
	if (ns < 1e15 && count < 1e15)
		histogram_add(waits, (uint64_t)llround(ns * UNITS_PER_NS), (uint64_t)count);
}

bool
wait_nears_window(double wait_ns, double window_ns)
{
	return wait_ns > window_ns / 2;
}

/* Returns how many of the waits that began in the window neared its length. */
static double
add_waits(struct latency *latency, const struct latency_record *record, double window_ns)
{
	double long_count = 0;

	each_item (const struct wait_bin, bin, record->waits, record->bin_count) {
		add_wait(&latency->waits, bin->ns, bin->count);
		if (wait_nears_window(bin->ns, window_ns))
			long_count += bin->count;
	}
	latency->max_ns = fmax(latency->max_ns, record->max_ns);
	latency->window_ns = fmin(latency->window_ns, window_ns);
	latency->may_be_cut_off |= wait_nears_window(record->max_ns, window_ns);
	/* A thread's own record has only its waits. */
	if (!latency->is_of_worst_thread) {
		latency->longest_run = fmax(latency->longest_run, record->longest_run);
		latency->clock_cost_ns = fmin(latency->clock_cost_ns, record->clock.clock_cost_ns);
		latency->clock_step_ns = fmax(latency->clock_step_ns, record->clock.clock_step_ns);
	}
	return long_count;
}

static double
quantile_ns(const struct latency *latency, double share)
{
	return fmin(histogram_quantile(&latency->waits, share) / UNITS_PER_NS, latency->max_ns);
}

struct latency
row_latency(const struct row *row, enum thread_role role, enum whose_waits whose)
{
	struct latency latency = {.max_ns = NAN,
	    .window_ns = NAN,
	    .falls_behind = row->tail.falls_behind,
	    .is_of_worst_thread = whose == OF_WORST_THREAD,
	    .longest_run = NAN,
	    .clock_cost_ns = NAN,
	    .clock_step_ns = NAN};
	struct histogram long_early = {0};
	double long_count = 0;
	size_t windows = 0, long_windows = 0;

	for (size_t i = 0; i < row->detail_count; i++) {
		const struct measurement *const measured = &row->details[i]->measured;
		const struct latency_record *record =
		    role == SECOND_ROLE ? measured->read_latency : measured->latency;

		if (record != NULL && whose == OF_WORST_THREAD)
			record = record->worst_thread;
		if (record == NULL)
			continue;
		windows++;
		long_windows += wait_nears_window(record->max_ns, measured->wall_ns);
		long_count += add_waits(&latency, record, measured->wall_ns);
		each_item (const uint64_t, ns, record->early_ns.items, record->early_ns.count)
			if (wait_nears_window((double)*ns, measured->wall_ns))
				add_wait(&long_early, (double)*ns, 1);
	}
	long_count += (double)long_early.total;
	/* The host can hold up a few windows, but it takes the lock to hold up half of them. */
	latency.is_starved = !row->is_open_loop && long_count > 0 && 2 * long_windows >= windows &&
	    long_count >= STARVED_WAIT_SHARE * (double)(latency.waits.total + long_early.total);
	/* A starved thread may begin no wait in any window, so its earlier waits must count. */
	if (latency.is_starved)
		histogram_merge(&latency.waits, &long_early);
	return latency;
}

/* In only one or two windows, the host's stalls can keep a thread out as well as a lock can. */
static bool
rules_out_stalls(const struct row *row)
{
	size_t windows = 0, quiet = 0;

	for (size_t i = 0; i < row->detail_count; i++) {
		if (row->details[i]->instrument != INSTRUMENT_LATENCY)
			continue;
		windows++;
		quiet += row->is_simulated || row->details[i]->sample.lost_share <= MOST_LOST_SHARE;
	}
	return windows > 2 || quiet == windows;
}

bool
row_latency_hides_a_thread(const struct row *row, enum thread_role role)
{
	const struct latency all = row_latency(row, role, OF_ALL_THREADS);
	const struct latency worst = row_latency(row, role, OF_WORST_THREAD);

	if (all.is_starved || !rules_out_stalls(row))
		return false;
	return worst.is_starved ||
	    latency_percentile_ns(&worst, 0.5) > HIDDEN_WAIT_RATIO * quantile_ns(&all, 0.99);
}

struct latency
row_latency_to_compare(const struct row *row, enum thread_role role)
{
	const bool is_hidden = !row->is_oversubscribed && row_latency_hides_a_thread(row, role);

	return row_latency(row, role, is_hidden ? OF_WORST_THREAD : OF_ALL_THREADS);
}

double
latency_percentile_ns(const struct latency *latency, double share)
{
	const bool has_enough =
	    (double)latency->waits.total * (1 - share) >= 10 || latency->is_starved;

	return has_enough && !latency->falls_behind ? quantile_ns(latency, share) : NAN;
}

bool
summary_has(const struct summary *summary, enum instrument_kind instrument)
{
	const struct results *const results = summary->results;

	each_item (const struct detail, detail, results->details, results->detail_count) {
		if (!group_is_in_sweep(&results->groups[results->cells[detail->sample.cell].group]))
			continue;
		if (instrument == INSTRUMENT_LATENCY ? detail->measured.latency != NULL :
						       detail->measured.profile != NULL)
			return true;
	}
	return false;
}
