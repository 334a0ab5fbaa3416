/*
 * The profiler. It counts every acquisition and wait by lock and call site, and times a sample of
 * the holds. That slows a program which locks often, so a light profile records only the waits.
 */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/random.h"
#include "exec/preload/arena.h"
#include "exec/preload/internal.h"

enum {
	/* Locks that hash to one wait counter are blamed for each other's waiters, so use many. */
	WAIT_COUNTER_BITS = 18,
	WAIT_SLOTS_PROBED = 16,
	/*
	 * A site's first holds are all timed. After that, timing 1 in 2, then 1 in 4 and so on
	 * keeps the error near 5%.
	 */
	HOLDS_PER_STEP = 256,
	MAX_SAMPLING_INTERVAL = 64,
	/* Enough to see past a lock's wrapper functions. Only a wait needs its whole stack. */
	HOLDER_FRAMES = 6,
	/*
	 * A contended lock has several entries, since a shared one would move between CPUs during
	 * the critical section.
	 */
	ENTRY_SHARDS = 64,
	/*
	 * A light profile records a shorter wait than this only after the release. It records a
	 * longer one at once, in case there is no release.
	 */
	LONG_WAIT_TICKS = 50000,
	/* In a light profile, so many of a thread's waits get their own stacks, however short. */
	UNSAMPLED_WAITS = 1000,
	STACK_SAMPLE_BITS = 4,
};

/*
 * A hash table finds this process's entries in the report. In a large table, each of a few entries
 * would cost a TLB miss, so the earliest entries go in a small table.
 */
enum { EARLY_BUCKET_BITS = 12, LATE_BUCKET_BITS = 20 };

/*
 * A wait counter gives the total time that threads have waited for a lock so far. Its growth during
 * a hold is the waiting that the hold caused.
 *
 * It is one word, which is 0 until somebody waits. The low bits count the present waiters. The high
 * bits hold the sum of the times at which waiters left, minus the sum of the times at which they
 * arrived. That sum wraps, so only the difference between two readings has a meaning.
 */
enum { WAITER_BITS = 16, WAITER_MASK = (1 << WAITER_BITS) - 1 };

/* One attempt to take a lock. */
struct attempt {
	const void *lock;
	uintptr_t site;
	enum lock_access access;
	/* The rest is set only if the thread has to wait. */
	uint32_t stack;
	bool is_nested; /* the thread holds another lock */
	uint64_t start_ticks, wait_ticks;
	struct report_wait *wait_slot;
};

static _Atomic uint32_t *entry_buckets;
static _Atomic uint64_t entries_added; /* how many entries this process has */
static _Atomic uint64_t *wait_counters;
bool profile_is_light;
_Thread_local bool has_deferred_wait;
static _Thread_local struct attempt deferred_wait;
_Thread_local struct hold_list held_locks;
/* For each of held_locks, its counters' readings when the thread began to wait for another lock. */
static _Thread_local uint64_t totals_when_blocked[MOST_HOLDS_AT_ONCE][COUNTERS_PER_LOCK];
static _Thread_local uintptr_t last_waiting_site;
/* The stack that stands for a thread's short waits at one site, until they add up to a long one. */
static _Thread_local struct stack_sample {
	const void *lock;
	uintptr_t site;
	uint64_t wait_ticks;
	uint32_t stack;
} stack_samples[1 << STACK_SAMPLE_BITS];
static _Thread_local uint64_t short_waits;
static _Thread_local struct random sampling_random;
static _Thread_local uint32_t holds_to_skip; /* holds to skip before the next timed one */

static inline _Atomic uint32_t *
entry_bucket(struct entry_key key, bool is_late)
{
	const uint64_t mixed =
	    key.mutex ^ key.site << 20 ^ (uint64_t)key.stack << 32 ^ (uint64_t)key.thread << 46;

	return &entry_buckets[is_late ?
		(1 << EARLY_BUCKET_BITS) + hash_bits(mixed, LATE_BUCKET_BITS) :
		hash_bits(mixed, EARLY_BUCKET_BITS)];
}

static inline struct report_entry *
entry_find_in(struct entry_key key, bool is_late)
{
	for (uint32_t number =
		 atomic_load_explicit(entry_bucket(key, is_late), memory_order_acquire);
	     number != 0;) {
		struct report_entry *const entry = &profile_report()->entries[number];

		if (entry->key.mutex == key.mutex && entry->key.site == key.site &&
		    entry->key.stack == key.stack && entry->key.thread == key.thread)
			return entry;
		number = entry->next;
	}
	return NULL;
}

static inline struct report_entry *
entry_find(struct entry_key key)
{
	struct report_entry *const entry = entry_find_in(key, false);

	return entry != NULL ? entry : entry_find_in(key, true);
}

/* The caller holds the lock, so nobody else can add this key. NULL if the report is full. */
static __attribute__((noinline)) struct report_entry *
entry_add(struct entry_key key, enum lock_access access)
{
	struct profile_report *const report = profile_report();
	const uint32_t number = allocate_index(&report->entry_count, MOST_REPORT_ENTRIES);
	_Atomic uint32_t *const bucket =
	    entry_bucket(key, entries_added++ >= 1 << EARLY_BUCKET_BITS >> 1);

	if (number == 0)
		return NULL;
	struct report_entry *const entry = &report->entries[number];

	*entry = (struct report_entry){.key = key,
	    .next = *bucket,
	    .process = this_process.number,
	    .pid = this_process.pid,
	    .access = (uint8_t)access};
	while (!atomic_compare_exchange_weak(bucket, &entry->next, number))
		continue;
	modules_record(key.site);
	modules_record(key.mutex);
	return entry;
}

static __attribute__((noinline)) struct report_contention *
entry_contention(struct report_entry *entry)
{
	struct profile_report *const report = profile_report();
	struct report_contention *const contention = &report->contention[entry - report->entries];

	entry->has_contention = true;
	contention->threads[this_thread.id % THREAD_SET_BITS / 64] |= UINT64_C(1)
	    << this_thread.id % 64;
	return contention;
}

static inline uint64_t
wait_total(const _Atomic uint64_t *counter)
{
	const uint64_t word = atomic_load_explicit(counter, memory_order_relaxed);
	const uint64_t waiters = word & WAITER_MASK;

	return waiters == 0 ? word : word - waiters + (waiters * ticks() << WAITER_BITS);
}

static inline int64_t
wait_ticks_since(const _Atomic uint64_t *counter, uint64_t reading)
{
	return (int64_t)(wait_total(counter) - reading) / (1 << WAITER_BITS);
}

void
profile_init(void)
{
	wait_counters = arena_remap(
	    (void *)wait_counters, COUNTERS_PER_LOCK * sizeof(*wait_counters) << WAIT_COUNTER_BITS);
	profile_is_light = this_process.report->is_light;
	has_deferred_wait = false;
	last_waiting_site = 0;
	memset(stack_samples, 0, sizeof(stack_samples));
	held_locks.count = 0;
	entry_buckets = arena_remap((void *)entry_buckets,
	    sizeof(*entry_buckets) * ((1 << EARLY_BUCKET_BITS) + (1 << LATE_BUCKET_BITS)));
	entries_added = 0;
	stacks_init();
	modules_init();
}

static inline _Atomic uint64_t *
wait_counters_of(const void *lock)
{
	return &wait_counters[COUNTERS_PER_LOCK * hash_bits((uintptr_t)lock, WAIT_COUNTER_BITS)];
}

static inline bool
is_paused(void)
{
	return atomic_load_explicit(&this_process.report->is_paused, memory_order_relaxed);
}

static inline struct hold *
hold_of(const void *lock)
{
	for (uint32_t i = held_locks.count; i-- > 0;)
		if (held_locks.items[i].lock == lock)
			return &held_locks.items[i];
	return NULL;
}

static void
remove_hold(struct hold *hold)
{
	const struct hold *const last = &held_locks.items[--held_locks.count];

	if (hold < last)
		memmove(hold, hold + 1, (size_t)(last - hold) * sizeof(*hold));
}

/* Time 1 hold in this many, which is a power of two. */
static uint32_t
sampling_interval(uint64_t acquisitions)
{
	if (acquisitions >= (uint64_t)HOLDS_PER_STEP * MAX_SAMPLING_INTERVAL)
		return MAX_SAMPLING_INTERVAL;
	return 1U << (31 - __builtin_clz((uint32_t)acquisitions / HOLDS_PER_STEP | 1));
}

/*
 * At the longest interval, the gaps between timed holds are random with that mean, so that most
 * calls only count down.
 */
static bool
should_time_hold(uint32_t interval)
{
	if (sampling_random.state == 0) {
		sampling_random = random_stream(ticks(), this_thread.id);
		/* Start partway through a gap, or every new thread would time its first hold. */
		const uint32_t one = random_below(&sampling_random, 2 * MAX_SAMPLING_INTERVAL - 1),
			       other = random_below(&sampling_random, 2 * MAX_SAMPLING_INTERVAL);

		holds_to_skip = one < other ? one : other;
	}
	if (interval < MAX_SAMPLING_INTERVAL)
		return random_below(&sampling_random, interval) == 0;
	if (holds_to_skip-- > 0)
		return false;
	holds_to_skip = random_below(&sampling_random, 2 * MAX_SAMPLING_INTERVAL - 1);
	return true;
}

static void
thread_vote_add(struct thread_vote *vote, uint16_t thread)
{
	if (vote->lead == 0)
		vote->thread = thread;
	if (vote->thread == thread) {
		vote->lead++;
	} else {
		vote->lead--;
		vote->opposed++;
	}
	if (vote->lead == UINT16_MAX || vote->opposed == UINT16_MAX) {
		vote->lead /= 2;
		vote->opposed /= 2;
	}
}

static void
begin_hold(const void *lock, struct report_entry *entry)
{
	const uint32_t interval = sampling_interval(entry->acquisitions);
	const _Atomic uint64_t *const counters = wait_counters_of(lock);
	struct hold *hold = hold_of(lock);

	if (entry->access == AS_MUTEX ? mutex_is_nested(lock) :
					entry->access == AS_READER && hold != NULL) {
		if (hold != NULL)
			hold->reentries++;
		return;
	}
	/* If the lock is still listed as held, another thread released it. */
	if (hold != NULL)
		remove_hold(hold);
	if (held_locks.count == MOST_HOLDS_AT_ONCE)
		remove_hold(held_locks.items);
	hold = &held_locks.items[held_locks.count++];
	*hold = (struct hold){lock, entry, counters,
	    {wait_total(&counters[ALL_WAITERS]), wait_total(&counters[NESTED_WAITERS])},
	    .sample_weight = should_time_hold(interval) ? (uint16_t)interval : 0};
	if (interval == MAX_SAMPLING_INTERVAL ? hold->sample_weight > 0 :
						entry->acquisitions % MAX_SAMPLING_INTERVAL == 1)
		thread_vote_add(&entry->vote, (uint16_t)this_thread.id);
	if (hold->sample_weight > 0)
		hold->start_ticks = ticks_after_loads();
	else if (hold->wait_totals[ALL_WAITERS] != 0)
		hold->start_ticks = ticks();
}

static inline struct report_entry *
entry_for(struct entry_key key, enum lock_access access)
{
	struct report_entry *const entry = entry_find(key);

	return entry != NULL ? entry : entry_add(key, access);
}

/* Counts an acquisition, and its wait if it had one. Returns NULL if the report is full. */
static inline struct report_entry *
count_in_entry(struct entry_key key, const struct attempt *attempt)
{
	struct report_entry *const entry = entry_for(key, attempt->access);

	if (entry == NULL) {
		if (!profile_is_light)
			profile_report()->other_acquisitions++;
		profile_report()->other_waited += attempt->wait_ticks > 0;
		profile_report()->other_wait_ticks += attempt->wait_ticks;
		return NULL;
	}
	entry->acquisitions++;
	if (attempt->wait_ticks == 0)
		return entry;
	struct report_contention *const contention = entry_contention(entry);

	if (contention->waited++ == 0)
		contention->first_ticks = attempt->start_ticks;
	contention->last_ticks = attempt->start_ticks + attempt->wait_ticks;
	contention->wait_ticks += attempt->wait_ticks;
	contention->nested_wait_ticks += attempt->is_nested ? attempt->wait_ticks : 0;
	contention->max_wait_ticks = MAX(contention->max_wait_ticks, attempt->wait_ticks);
	return entry;
}

static __attribute__((noinline)) void
count_acquisition(const struct attempt *attempt)
{
	struct entry_key key = {(uintptr_t)attempt->lock, attempt->site, attempt->stack, 0};
	const bool is_contended =
	    atomic_load_explicit(wait_counters_of(attempt->lock), memory_order_relaxed) != 0;

	if (is_paused())
		return;
	if (attempt->access == AS_READER || is_contended)
		key.thread =
		    attempt->access == AS_READER ? this_thread.id : this_thread.id % ENTRY_SHARDS;
	if (attempt->wait_ticks == 0 && is_contended)
		key.stack = stack_number(key.site, HOLDER_FRAMES);
	struct report_entry *const entry = count_in_entry(key, attempt);

	if (entry != NULL)
		begin_hold(attempt->lock, entry);
}

static __attribute__((noinline)) int
count_uncontended_slow(const pthread_mutex_t *mutex, uintptr_t site)
{
	count_acquisition(&(struct attempt){.lock = mutex, .site = site});
	return 0;
}

/* The fast path, for an untimed hold at a busy call site of a lock that nobody has waited for. */
int
profile_acquired(const pthread_mutex_t *mutex, uintptr_t site)
{
	if (profile_is_light)
		return 0;
	const _Atomic uint64_t *const counters = wait_counters_of(mutex);
	const uint32_t held = held_locks.count;

	if (unlikely(atomic_load_explicit(&counters[ALL_WAITERS], memory_order_relaxed) != 0 ||
		holds_to_skip == 0 || is_paused() ||
		(held > 0 && (held == MOST_HOLDS_AT_ONCE || hold_of(mutex) != NULL))))
		return count_uncontended_slow(mutex, site);
	struct report_entry *const entry =
	    entry_find((struct entry_key){.mutex = (uintptr_t)mutex, .site = site});

	if (unlikely(entry == NULL ||
		entry->acquisitions < (uint64_t)HOLDS_PER_STEP * MAX_SAMPLING_INTERVAL))
		return count_uncontended_slow(mutex, site);
	entry->acquisitions++;
	holds_to_skip--;
	held_locks.items[held] =
	    (struct hold){.lock = mutex, .entry = entry, .wait_counters = counters};
	held_locks.count = held + 1;
	return 0;
}

static struct report_wait *
wait_slot_at(uint32_t offset)
{
	return &profile_report()->waits[(this_process.number * 509 + this_thread.id + offset) %
	    MOST_REPORT_WAITS];
}

/* Shows in the report that this thread is waiting. Returns NULL if it finds no free slot. */
static struct report_wait *
publish_wait(const struct attempt *attempt)
{
	for (uint32_t i = 0; i < WAIT_SLOTS_PROBED; i++) {
		struct report_wait *const wait = wait_slot_at(i);
		uint64_t unused = 0;

		if (atomic_compare_exchange_strong(
			&wait->since_ticks, &unused, attempt->start_ticks)) {
			wait->mutex = (uintptr_t)attempt->lock;
			wait->site = attempt->site;
			wait->process = this_process.number;
			return wait;
		}
	}
	return NULL;
}

/* For a light profile. Each thread has an entry of its own, so it needn't hold the lock. */
static void
count_wait_alone(const struct attempt *attempt)
{
	const struct entry_key key = {
	    (uintptr_t)attempt->lock, attempt->site, attempt->stack, this_thread.id};

	count_in_entry(key, attempt);
}

void
profile_count_deferred_wait(void)
{
	const struct attempt attempt = deferred_wait;

	if (!has_deferred_wait) /* a signal handler has just counted it */
		return;
	has_deferred_wait = false;
	count_wait_alone(&attempt);
}

/*
 * The stack is looked up with the lock held. Before the wait, that would hide a short wait, and at
 * the release it would be another stack. So that it seldom lengthens the hold, frequent short waits
 * only get a sample of their stacks. A wait's chance to be in it grows with its length.
 */
static uint32_t
stack_of_light_wait(const struct attempt *attempt)
{
	struct stack_sample *const sample =
	    &stack_samples[hash_bits(attempt->site, STACK_SAMPLE_BITS)];

	if (attempt->wait_ticks >= LONG_WAIT_TICKS || short_waits++ < UNSAMPLED_WAITS)
		return stack_number(attempt->site, MOST_FRAMES);
	sample->wait_ticks += attempt->wait_ticks;
	if (sample->wait_ticks >= LONG_WAIT_TICKS || sample->lock != attempt->lock ||
	    sample->site != attempt->site)
		*sample = (struct stack_sample){attempt->lock, attempt->site,
		    sample->wait_ticks % LONG_WAIT_TICKS, stack_number(attempt->site, MOST_FRAMES)};
	return sample->stack;
}

static void
count_light_wait(struct attempt *attempt)
{
	attempt->stack = stack_of_light_wait(attempt);
	if (attempt->access == AS_MUTEX && attempt->wait_ticks < LONG_WAIT_TICKS &&
	    !has_deferred_wait) {
		deferred_wait = *attempt;
		has_deferred_wait = true;
	} else {
		count_wait_alone(attempt);
	}
}

/* Gives its own entry to the waiting that a hold caused while its thread waited for `lock`. */
static void
pass_blame(struct hold *hold, const uint64_t *totals_before, const void *lock)
{
	uint64_t caused_ticks[COUNTERS_PER_LOCK];
	struct entry_key key = hold->entry->key;

	for (int kind = 0; kind < COUNTERS_PER_LOCK; kind++) {
		const int64_t since =
		    wait_ticks_since(&hold->wait_counters[kind], totals_before[kind]);

		caused_ticks[kind] = (uint64_t)MAX(since, 0);
	}
	/* No thread's id has the top bit. */
	key.thread = 1U << 31 | ((uint32_t)hash_bits((uintptr_t)lock, 31) ^ key.thread);
	struct report_entry *const entry =
	    caused_ticks[ALL_WAITERS] > 0 ? entry_for(key, hold->entry->access) : NULL;

	if (entry == NULL)
		return;
	struct report_contention *const contention = entry_contention(entry);

	contention->blocked_on = (uintptr_t)lock;
	contention->caused_ticks += caused_ticks[ALL_WAITERS];
	contention->nested_caused_ticks += caused_ticks[NESTED_WAITERS];
	for (int kind = 0; kind < COUNTERS_PER_LOCK; kind++)
		hold->wait_totals[kind] += caused_ticks[kind] << WAITER_BITS;
	hold->has_passed_blame = true;
}

/* Marks the thread as waiting or not, in its own slot and in the lock's wait counters. */
static inline void
set_waiting(const struct attempt *attempt, bool is_waiting, uint64_t now_ticks)
{
	if (attempt->access != AS_SPIN)
		thread_set_sleeping(attempt->access == AS_MUTEX ? SLEEP_ON_MUTEX : SLEEP_ON_RWLOCK,
		    is_waiting, now_ticks);
	if (profile_is_light)
		return;
	_Atomic uint64_t *const counters = wait_counters_of(attempt->lock);
	const uint64_t arrival = 1 - (now_ticks << WAITER_BITS),
		       change = is_waiting ? arrival : -arrival;

	atomic_fetch_add_explicit(&counters[ALL_WAITERS], change, memory_order_relaxed);
	if (attempt->is_nested)
		atomic_fetch_add_explicit(&counters[NESTED_WAITERS], change, memory_order_relaxed);
}

/* A light profile lists no held locks, so its waits are never nested and pass no blame. */
static void
begin_wait(struct attempt *attempt)
{
	if (!profile_is_light)
		attempt->stack = stack_number(attempt->site, MOST_FRAMES);
	/* A wait that never ends is named by its site alone. */
	if (attempt->stack == 0 && attempt->site != last_waiting_site)
		modules_record(attempt->site);
	last_waiting_site = attempt->site;
	attempt->is_nested = held_locks.count > 0;
	attempt->start_ticks = ticks();
	attempt->wait_slot = publish_wait(attempt);
	set_waiting(attempt, true, attempt->start_ticks);
	for (uint32_t i = 0; i < held_locks.count; i++)
		for (int kind = 0; kind < COUNTERS_PER_LOCK; kind++)
			totals_when_blocked[i][kind] =
			    wait_total(&held_locks.items[i].wait_counters[kind]);
}

static void
end_wait(struct attempt *attempt)
{
	const int64_t took = (int64_t)(ticks_after_loads() - attempt->start_ticks);

	attempt->wait_ticks = took > 0 ? (uint64_t)took : 1;
	set_waiting(attempt, false, attempt->start_ticks + attempt->wait_ticks);
	for (uint32_t i = 0; attempt->is_nested && i < held_locks.count; i++)
		if (held_locks.items[i].lock != attempt->lock)
			pass_blame(&held_locks.items[i], totals_when_blocked[i], attempt->lock);
	if (attempt->wait_slot != NULL)
		atomic_store_explicit(&attempt->wait_slot->since_ticks, 0, memory_order_release);
}

int
profile_tried(
    void *lock, enum lock_access access, struct wait_mode mode, uintptr_t site, int status)
{
	struct attempt attempt = {.lock = lock, .site = site, .access = access};

	if (status == EBUSY && mode.waits) {
		const bool is_timed = !is_paused();

		if (is_timed)
			begin_wait(&attempt);
		status = acquire_unprofiled(lock, access, mode);
		if (is_timed)
			end_wait(&attempt);
	} else if (status == EBUSY && !is_paused()) {
		atomic_fetch_add_explicit(&wait_slot_at(0)->failed_tries, 1, memory_order_relaxed);
	}
	if (status == ETIMEDOUT && !is_paused())
		profile_report()->other_wait_ticks += attempt.wait_ticks;
	if (status == 0 && !profile_is_light)
		count_acquisition(&attempt);
	else if (status == 0 && attempt.wait_ticks > 0 && !is_paused())
		count_light_wait(&attempt);
	return status;
}

/* A hold that began before anybody waited has no stack, so use the stack of its release. */
static struct report_entry *
entry_with_stack(struct report_entry *entry)
{
	struct entry_key key = entry->key;

	if (key.stack != 0)
		return entry;
	key.stack = stack_number(key.site, HOLDER_FRAMES);
	struct report_entry *const other = key.stack != 0 ? entry_for(key, entry->access) : NULL;

	return other != NULL ? other : entry;
}

static inline int64_t
ticks_held(const struct hold *hold)
{
	return (int64_t)(ticks_after_loads() - hold->start_ticks -
	    this_process.report->clock_cost_ticks);
}

/*
 * Every hold that somebody waited for is counted once, so that the sample can't miss a rare long
 * one. A lock's first such hold may lack a start, but it is at least as long as the mean wait.
 */
static void
count_waited_hold(const struct hold *hold, int64_t caused_ticks)
{
	const int64_t waiters = (int64_t)(hold->wait_counters[ALL_WAITERS] & WAITER_MASK);
	const int64_t held =
	    hold->start_ticks != 0 ? ticks_held(hold) : caused_ticks / MAX(waiters, 1);
	const int64_t nested_ticks = wait_ticks_since(
	    &hold->wait_counters[NESTED_WAITERS], hold->wait_totals[NESTED_WAITERS]);
	struct report_entry *const entry = entry_with_stack(hold->entry);
	struct report_contention *const contention = entry_contention(entry);

	entry->hold_ticks += held;
	contention->max_hold_ticks = (uint64_t)MAX((int64_t)contention->max_hold_ticks, held);
	contention->caused_ticks += (uint64_t)MAX(caused_ticks, 0);
	contention->nested_caused_ticks += (uint64_t)MAX(nested_ticks, 0);
}

/* Adds to the Horvitz-Thompson estimates of the other holds' total, and of its variance. */
static void
count_sampled_hold(const struct hold *hold, int64_t held)
{
	hold->entry->hold_ticks += held * hold->sample_weight;
	hold->entry->hold_variance +=
	    (float)held * (float)held * (float)(hold->sample_weight * (hold->sample_weight - 1));
}

void
profile_end_hold(const void *lock)
{
	struct hold *const hold = hold_of(lock);

	if (hold == NULL)
		return;
	if (hold->reentries > 0) {
		hold->reentries--;
		return;
	}
	const int64_t sampled_ticks = hold->sample_weight > 0 ? ticks_held(hold) : 0;
	const int64_t caused_ticks =
	    wait_ticks_since(&hold->wait_counters[ALL_WAITERS], hold->wait_totals[ALL_WAITERS]);

	if (caused_ticks > 0 || hold->has_passed_blame)
		count_waited_hold(hold, caused_ticks);
	else if (hold->sample_weight > 0)
		count_sampled_hold(hold, sampled_ticks);
	remove_hold(hold);
}
