/*
 * Sums the entries that the preload library wrote, by lock and by call site, and lists the most
 * contended of each.
 */
#include "exec/profile.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_MUTEXES = 20, MOST_SITES_OF_A_MUTEX = 5 };
/* With fewer waits, the time from the first to the last says little about a lock's use. */
enum { LEAST_WAITS_FOR_SPAN = 100 };
/* A shorter hold can't be told from the cost of the hooks themselves. */
static const double SHORTEST_HOLD_NS = 20;

/* The sums of some items, in ticks. */
struct profile_sums {
	double acquisitions, waited, wait, max_wait, caused, hold, hold_variance;
	double max_hold, inherited, passed;
	uint64_t first_ticks, last_ticks, threads[THREAD_SET_WORDS];
	const struct profile_item *top_item, *top_passer, *latest;
	double top_score;
	uint64_t lock_count;
};

/* The items of one mutex, or of one rwlock's readers or writers. */
struct lock_sums {
	struct profile_sums sum;
	const struct profile_item *items;
	size_t count;
};

static int
lock_order(const struct report_entry *a, const struct report_entry *b)
{
	return a->process != b->process ? ORDER(a->process, b->process) :
					  ORDER(a->key.mutex, b->key.mutex);
}

static int
by_lock(const void *left, const void *right)
{
	const struct profile_item *const a = left, *const b = right;
	const int order = lock_order(a->lock, b->lock);

	return order != 0 ? order : ORDER(a->entry->access, b->entry->access);
}

void
profile_find_locks(struct profile *profile)
{
	struct profile_lock *lock = NULL;

	sort_array(profile->items, profile->item_count, by_lock);
	profile->lock_count = 0;
	each_item (struct profile_item, item, profile->items, profile->item_count) {
		if (lock == NULL || lock_order(lock->items->lock, item->lock) != 0) {
			lock = &profile->locks[profile->lock_count++];
			*lock = (struct profile_lock){.items = item};
		}
		lock->count++;
		lock->wait += (double)item->contention->wait_ticks;
	}
}

static int
compare_with_lock(const void *entry, const void *lock)
{
	return lock_order(entry, ((const struct profile_lock *)lock)->items->lock);
}

struct profile_lock *
profile_lock_at(const struct profile *profile, uint32_t process, uint64_t address)
{
	const struct report_entry wanted = {.key.mutex = address, .process = process};

	return bsearch(&wanted, profile->locks, profile->lock_count, sizeof(*profile->locks),
	    compare_with_lock);
}

struct profile
profile_read(struct profile_report *report, const struct profile_report *full, double ns_per_tick)
{
	static const struct report_contention none;

	if (full != NULL)
		profile_append(report, full);
	const size_t count = MIN(report->entry_count, MOST_REPORT_ENTRIES - 1U);
	struct profile profile = {.report = report,
	    .ns_per_tick = ns_per_tick,
	    .symbolizer = symbolizer_open(report),
	    .items = new_array(struct profile_item, count),
	    .locks = new_array(struct profile_lock, count),
	    .item_count = count,
	    .last_light_process = full != NULL ? report->head.processes : 0};

	for (size_t i = 1; i <= count; i++)
		profile.items[i - 1] = (struct profile_item){.entry = &report->entries[i],
		    .contention =
			report->entries[i].has_contention ? &report->contention[i] : &none,
		    .lock = &report->entries[i]};
	/* Number the sites of acquisitions first, so that a release's entry can join one. */
	for (int of_releases = 0; of_releases < 2; of_releases++)
		each_item (struct profile_item, item, profile.items, count)
			if ((item->entry->acquisitions == 0) == of_releases)
				item->site =
				    (uint32_t)symbolizer_site(&profile.symbolizer, item->entry);
	profile_find_locks(&profile);
	each_item (const struct profile_lock, lock, profile.locks, profile.lock_count)
		blame_holders(lock);
	if (full != NULL)
		profile_merge(&profile);
	blame_pass_on(&profile);
	return profile;
}

void
profile_free(struct profile *profile)
{
	symbolizer_close(&profile->symbolizer);
	free(profile->items);
	free(profile->locks);
}

static int
highest_score_first(const void *left, const void *right)
{
	const struct profile_sums *const a = left, *const b = right;
	const int order =
	    ORDER(contention_score(b->caused, b->wait), contention_score(a->caused, a->wait));

	return order != 0 ? order : ORDER(b->acquisitions, a->acquisitions);
}

static void
add_to(struct profile_sums *sum, const struct profile_item *item)
{
	const struct report_contention *const contention = item->contention;
	const double score = contention_score(item->caused, (double)contention->wait_ticks);

	sum->acquisitions += (double)item->entry->acquisitions;
	sum->hold += (double)item->entry->hold_ticks;
	sum->hold_variance += item->entry->hold_variance;
	sum->waited += (double)contention->waited;
	sum->wait += (double)contention->wait_ticks;
	sum->max_wait = fmax(sum->max_wait, (double)contention->max_wait_ticks);
	sum->max_hold = fmax(sum->max_hold, (double)contention->max_hold_ticks);
	sum->caused += item->caused;
	sum->inherited += item->inherited;
	sum->passed += item->passed;
	if (item->passed > (sum->top_passer != NULL ? sum->top_passer->passed : 0))
		sum->top_passer = item;
	for (size_t i = 0; i < THREAD_SET_WORDS; i++)
		sum->threads[i] |= contention->threads[i];
	sum->last_ticks = MAX(sum->last_ticks, contention->last_ticks);
	if (contention->waited > 0 &&
	    (sum->first_ticks == 0 || contention->first_ticks < sum->first_ticks))
		sum->first_ticks = contention->first_ticks;
	sum->lock_count += sum->latest == NULL || lock_order(sum->latest->lock, item->lock) != 0;
	sum->latest = item;
	if (sum->top_item == NULL || score > sum->top_score) {
		sum->top_item = item;
		sum->top_score = score;
	}
}

static struct waiting
figures(double ns_per_tick, const struct profile_sums *sum)
{
	return (struct waiting){
	    /* The waits may be from another run, in which the program did more. */
	    .acquisitions = fmax(sum->acquisitions, sum->waited),
	    .waited = sum->waited,
	    .wait_ns = round(sum->wait * ns_per_tick),
	    .max_wait_ns = round(sum->max_wait * ns_per_tick),
	    .caused_wait_ns = round(sum->caused * ns_per_tick),
	    .inherited_wait_ns = round(sum->inherited * ns_per_tick),
	    .passed_wait_ns = round(sum->passed * ns_per_tick),
	    .max_hold_ns = round(sum->max_hold * ns_per_tick),
	    .hold_ns = round(fmax(sum->hold, 0) * ns_per_tick),
	    .hold_error_ns = round(sqrt(sum->hold_variance) * ns_per_tick),
	};
}

/* Lists the items' `most` most contended sites, and returns how many sites there are in all. */
static size_t
list_sites(struct profile *profile, const struct profile_item *items, size_t count, size_t most,
    const struct site_record **listed)
{
	struct profile_sums *const sums =
	    new_array(struct profile_sums, profile->symbolizer.site_count);
	size_t used = 0;

	each_item (const struct profile_item, item, items, count)
		add_to(&sums[item->site], item);
	for (size_t i = 0; i < profile->symbolizer.site_count; i++)
		if (sums[i].top_item != NULL)
			sums[used++] = sums[i];
	sort_array(sums, used, highest_score_first);
	struct site_record *const sites = keep(new_array(struct site_record, MIN(used, most)));

	for (size_t i = 0; i < MIN(used, most); i++) {
		sites[i] = profile->symbolizer.sites[sums[i].top_item->site];
		sites[i].figures = figures(profile->ns_per_tick, &sums[i]);
		sites[i].name = symbolizer_lock_name(&profile->symbolizer, sums[i].top_item->lock);
		sites[i].mutex_count = sums[i].lock_count;
		if (sums[i].top_passer != NULL)
			blame_find_chain(profile, sums[i].top_passer, &sites[i]);
	}
	*listed = sites;
	free(sums);
	return used;
}

static struct mutex_record
mutex_record(struct profile *profile, const struct lock_sums *lock)
{
	const struct profile_sums *const sum = &lock->sum;
	struct mutex_record record = {.figures = figures(profile->ns_per_tick, sum),
	    .pid = lock->items->lock->pid,
	    .threads_told_apart = THREAD_SET_BITS,
	    .span_ns = sum->waited < LEAST_WAITS_FOR_SPAN ?
		NAN :
		round((double)(sum->last_ticks - sum->first_ticks) * profile->ns_per_tick)};

	for (size_t i = 0; i < THREAD_SET_WORDS; i++)
		record.threads += (uint32_t)__builtin_popcountll(sum->threads[i]);
	record.site_count =
	    list_sites(profile, lock->items, lock->count, MOST_SITES_OF_A_MUTEX, &record.sites);
	record.listed_sites = MIN(record.site_count, MOST_SITES_OF_A_MUTEX);
	record.name = record.sites->name;
	record.access = record.sites->access;
	return record;
}

static bool
has_more_waiting(const struct profile_sums *a, const struct profile_sums *b)
{
	return a->wait != b->wait ? a->wait > b->wait : a->acquisitions > b->acquisitions;
}

static void
list_locks(struct profile *profile, struct mutexes_record *record)
{
	struct mutex_record *const listed = keep(new_array(struct mutex_record, MOST_MUTEXES));
	struct lock_sums top[MOST_MUTEXES + 1];
	size_t seen = 0;

	for (size_t i = 0; i < profile->item_count; seen++) {
		struct lock_sums lock = {.items = &profile->items[i]};
		size_t at = MIN(seen, MOST_MUTEXES);

		record->processes += lock.items->lock->process > profile->last_light_process &&
		    (i == 0 || lock.items->lock->process != lock.items[-1].lock->process);
		for (; i < profile->item_count && by_lock(&profile->items[i], lock.items) == 0;
		     lock.count++)
			add_to(&lock.sum, &profile->items[i++]);
		if (lock.items->entry->access != AS_MUTEX)
			record->rwlock_wait_ns += round(lock.sum.wait * profile->ns_per_tick);
		for (; at > 0 && has_more_waiting(&lock.sum, &top[at - 1].sum); at--)
			top[at] = top[at - 1];
		top[at] = lock;
	}
	record->hottest = listed;
	record->listed = MIN(seen, MOST_MUTEXES);
	for (size_t i = 0; i < record->listed; i++)
		listed[i] = mutex_record(profile, &top[i]);
}

/* Waits that never ended have no length, so they are reported apart from the other figures. */
static void
add_open_waits(struct profile *profile, uint64_t end_ticks, struct mutexes_record *record)
{
	const struct report_wait *longest = NULL;

	each_item (const struct report_wait, wait, profile->report->waits, MOST_REPORT_WAITS) {
		record->failed_tries += wait->failed_tries;
		if (wait->since_ticks == 0 || wait->since_ticks > end_ticks)
			continue;
		record->open_waits++;
		if (longest == NULL || wait->since_ticks < longest->since_ticks)
			longest = wait;
	}
	if (longest == NULL)
		return;
	const struct report_entry entry = {
	    .key = {.mutex = longest->mutex, .site = longest->site}, .process = longest->process};
	const size_t number = symbolizer_site(&profile->symbolizer, &entry);
	struct site_record *const site = keep(new_array(struct site_record, 1));

	*site = profile->symbolizer.sites[number];
	site->figures = figures(profile->ns_per_tick,
	    &(struct profile_sums){.wait = (double)(end_ticks - longest->since_ticks)});
	site->name = symbolizer_lock_name(&profile->symbolizer, &entry);
	record->longest_open_wait = site;
}

struct mutexes_record *
mutexes_summarise(struct profile *profile, uint64_t end_ticks)
{
	const struct profile_report *const report = profile->report;
	const double ns_per_tick = profile->ns_per_tick;
	struct mutexes_record *const record = keep(new_array(struct mutexes_record, 1));
	struct profile_sums total = {.acquisitions = (double)report->other_acquisitions,
	    .waited = (double)report->other_waited,
	    .wait = (double)report->other_wait_ticks};

	for (size_t i = 0; i < profile->item_count; i++)
		add_to(&total, &profile->items[i]);
	record->figures = figures(ns_per_tick, &total);
	record->count = profile->lock_count;
	record->unlisted_acquisitions = report->other_acquisitions;
	record->unlisted_wait_ns = round((double)report->other_wait_ticks * ns_per_tick);
	record->unblamed_wait_ns = round(profile->unblamed * ns_per_tick);
	record->shortest_hold_ns =
	    round(fmax((double)report->head.clock_cost_ticks * ns_per_tick, SHORTEST_HOLD_NS));
	list_locks(profile, record);
	record->site_count = list_sites(
	    profile, profile->items, profile->item_count, MOST_LISTED_SITES, &record->sites);
	record->listed_sites = MIN(record->site_count, MOST_LISTED_SITES);
	add_open_waits(profile, end_ticks, record);
	return record;
}

/* `by_thread` is scratch space for each thread's acquisitions. It is zeroed before and after. */
static struct sharing_record
sharing_of(const struct profile_lock *lock, double *by_thread)
{
	struct sharing_record sum = {0};
	double by_busiest = 0;

	each_item (const struct profile_item, item, lock->items, lock->count) {
		const struct thread_vote vote = item->entry->vote;
		const double acquisitions = (double)item->entry->acquisitions;

		if (vote.lead + vote.opposed == 0)
			continue;
		by_thread[vote.thread] +=
		    acquisitions * (vote.lead + vote.opposed) / (vote.lead + 2 * vote.opposed);
		by_busiest = fmax(by_busiest, by_thread[vote.thread]);
		sum.acquisitions += acquisitions;
		sum.reads += item->entry->access == AS_READER ? acquisitions : 0;
	}
	each_item (const struct profile_item, item, lock->items, lock->count)
		by_thread[item->entry->vote.thread] = 0;
	sum.by_other_threads = round(sum.acquisitions - by_busiest);
	return sum;
}

/* Each acquisition by another thread moves a lock's cache line, even if nobody waits. */
const struct sharing_record *
sharing_summarise(struct profile *profile)
{
	static const char *const kinds[ACCESS_COUNT] = {"mutex", "rwlock", "rwlock", "spinlock"};
	struct sharing_record *const most = keep(new_array(struct sharing_record, 1));
	double *const by_thread = new_array(double, UINT16_MAX + 1);
	const struct report_entry *top = NULL;

	each_item (const struct profile_lock, lock, profile->locks, profile->lock_count) {
		const struct sharing_record sharing = sharing_of(lock, by_thread);

		if (sharing.by_other_threads > most->by_other_threads) {
			*most = sharing;
			top = lock->items->lock;
		}
	}
	free(by_thread);
	if (top == NULL)
		return NULL;
	most->name = symbolizer_lock_name(&profile->symbolizer, top);
	most->kind = kinds[top->access % ACCESS_COUNT];
	return most;
}

void
profile_fold_stacks(struct profile *profile, const char *root, struct text *stacks)
{
	struct numbering numbers = {0};
	struct strings lines = {0};
	double *const waits = new_array(double, profile->item_count);

	each_item (const struct profile_item, item, profile->items, profile->item_count) {
		struct text line = {0};

		if (item->contention->wait_ticks == 0)
			continue;
		text_add(&line, "%s", root);
		symbolizer_fold(&profile->symbolizer, item->entry, &line);
		const size_t number = numbering_add(&numbers, "%s", line.chars);

		if (number == lines.count)
			strings_take(&lines, text_take(&line));
		waits[number] += (double)item->contention->wait_ticks;
		free(line.chars);
	}
	for (size_t i = 0; i < lines.count; i++)
		text_add(stacks, "%s %.0f\n", lines.items[i], waits[i] * profile->ns_per_tick);
	numbering_free(&numbers);
	strings_free(&lines);
	free(waits);
}
