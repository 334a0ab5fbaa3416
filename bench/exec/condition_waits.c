/*
 * Sums a profile's waits on condition variables by call site, and tells what each site waits for.
 *
 * A condition variable is a gate (a lock or a semaphore that the program built itself) if its
 * waiters all wait for the same thing, and repeatedly make most of its signals themselves. They
 * wait for the same thing if they wait at one place in the code, or if there are over two and
 * nobody broadcasts, so that any one of them will do.
 *
 * A site is idle if nearly all of its time is in waits that no signal ended. Any other site may be
 * either a worker without work, or a thread that another one holds up.
 */
#include "exec/profile.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_CONDITION_SITES = 20, LEAST_SIGNALS_PER_WAITER = 2 };
static const double GATE_SIGNAL_SHARE = 0.75, IDLE_WOKEN_SHARE = 0.1;

/* The sums of one call site. */
struct condition_sums {
	struct site_record site;
	double woken_ns, gate_ns;
	const struct report_condition *latest;
};

static bool
is_same_condition(const struct report_condition *a, const struct report_condition *b)
{
	return a->key.process == b->key.process && a->key.condition == b->key.condition;
}

/* Within a thread, its signals come after its waits. */
static int
by_condition_and_thread(const void *left, const void *right)
{
	const struct condition_key *const a = left, *const b = right;

	if (a->process != b->process)
		return ORDER(a->process, b->process);
	if (a->condition != b->condition)
		return ORDER(a->condition, b->condition);
	return a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(b->site, a->site);
}

static int
gates_first(const void *left, const void *right)
{
	const struct site_record *const a = left, *const b = right;

	return a->use != b->use ? ORDER(a->use, b->use) :
				  ORDER(b->figures.wait_ns, a->figures.wait_ns);
}

static struct report_entry
as_entry(struct condition_key key)
{
	return (struct report_entry){
	    .key = {.mutex = key.condition, .site = key.site, .stack = key.stack},
	    .acquisitions = 1,
	    .process = key.process,
	    .access = AS_COND};
}

/* The line that calls the wait function, whether that is libc's or std::condition_variable's. */
static size_t
place_of_wait(struct symbolizer *symbolizer, struct condition_key key)
{
	const struct report_stack *const stack =
	    &symbolizer->report->stacks[key.stack % MOST_REPORT_STACKS];

	key.stack = 0;
	struct report_entry entry = as_entry(key);
	const size_t place = symbolizer_site(symbolizer, &entry);

	if (strstr(string_or(symbolizer->sites[place].module, ""), "c++.so") == NULL)
		return place;
	entry.key.site = stack->frames[1];
	return stack->depth > 1 ? symbolizer_site(symbolizer, &entry) : SIZE_MAX;
}

static bool
is_gate(struct symbolizer *symbolizer, const struct report_condition *records, size_t count)
{
	double signals = 0, signals_by_waiters = 0, waiters = 0;
	size_t first_place = SIZE_MAX;
	int32_t waiter = 0;
	bool has_one_place = true, has_broadcast = false;

	each_item (const struct report_condition, record, records, count) {
		if (record->key.site == 0) {
			signals += (double)record->calls;
			signals_by_waiters +=
			    record->key.thread == waiter ? (double)record->calls : 0;
			has_broadcast |= record->has_broadcast;
			continue;
		}
		const size_t place = place_of_wait(symbolizer, record->key);

		first_place = first_place == SIZE_MAX ? place : first_place;
		has_one_place &= place == SIZE_MAX || place == first_place;
		waiters += record->key.thread != waiter;
		waiter = record->key.thread;
	}
	return (has_one_place || (waiters > 2 && !has_broadcast)) &&
	    signals_by_waiters >= GATE_SIGNAL_SHARE * signals &&
	    signals_by_waiters >= LEAST_SIGNALS_PER_WAITER * waiters;
}

/* A wait that never ended counts until its thread was last seen alive. */
static void
end_open_wait(struct report_condition *record, const struct report_threads *threads)
{
	const struct report_thread *const slot =
	    &threads->slots[(uint32_t)record->key.thread % REPORT_THREAD_SLOTS];
	const uint64_t start = MAX(record->since_ticks, threads->first_poll_ticks);

	if (record->since_ticks == 0 || slot->id != record->key.thread ||
	    slot->last_seen_ticks <= start)
		return;
	record->calls++;
	record->wait_ticks += slot->last_seen_ticks - start;
	record->max_wait_ticks = MAX(record->max_wait_ticks, slot->last_seen_ticks - start);
}

static void
add_waits(struct condition_sums *sum, const struct report_condition *record, double ns_per_tick,
    bool is_at_gate)
{
	struct waiting *const figures = &sum->site.figures;
	const double wait_ns = round((double)record->wait_ticks * ns_per_tick);

	sum->site.mutex_count += sum->latest == NULL || !is_same_condition(sum->latest, record);
	sum->site.wakeups += record->wakeups;
	sum->latest = record;
	figures->waited += (double)record->calls;
	figures->wait_ns += wait_ns;
	figures->max_wait_ns =
	    fmax(figures->max_wait_ns, round((double)record->max_wait_ticks * ns_per_tick));
	sum->woken_ns += (double)record->woken_ticks * ns_per_tick;
	sum->gate_ns += is_at_gate ? wait_ns : 0;
}

static struct site_record
new_site(struct symbolizer *symbolizer, size_t number, const struct report_entry *entry)
{
	struct site_record site = symbolizer->sites[number];

	site.name = symbolizer_lock_name(symbolizer, entry);
	site.figures = (struct waiting){
	    .acquisitions = NAN, .hold_ns = NAN, .hold_error_ns = NAN, .caused_wait_ns = NAN};
	return site;
}

static struct condition_sums *
sum_by_site(struct profile *profile, const struct report_condition *records, size_t count,
    size_t *site_count)
{
	struct symbolizer *const symbolizer = &profile->symbolizer;
	struct condition_sums *sums = NULL;
	struct numbering numbers = {0};

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && is_same_condition(&records[end], &records[first]))
			end++;
		const bool is_at_gate = is_gate(symbolizer, records + first, end - first);

		each_item (const struct report_condition, record, records + first, end - first) {
			if (record->key.site == 0 || record->calls == 0)
				continue;
			const struct report_entry entry = as_entry(record->key);
			const size_t site = symbolizer_site(symbolizer, &entry);
			const size_t number = numbering_add(&numbers, "%zu", site);

			if (number >= *site_count)
				append(sums, *site_count)->site =
				    new_site(symbolizer, site, &entry);
			add_waits(&sums[number], record, profile->ns_per_tick, is_at_gate);
		}
	}
	numbering_free(&numbers);
	return sums;
}

const struct conditions_record *
conditions_summarise(struct profile *profile)
{
	const struct report_threads *const threads = &profile->report->threads;
	const size_t count = MIN(threads->condition_count, MOST_REPORT_CONDITIONS - 1U);
	struct report_condition *const records = new_array(struct report_condition, count);
	struct conditions_record *const all = keep(new_array(struct conditions_record, 1));
	size_t site_count = 0;

	for (size_t i = 0; i < count; i++) {
		records[i] = threads->conditions[i + 1];
		end_open_wait(&records[i], threads);
	}
	sort_array(records, count, by_condition_and_thread);
	struct condition_sums *const sums = sum_by_site(profile, records, count, &site_count);
	struct site_record *const sites = keep(new_array(struct site_record, site_count));

	for (size_t i = 0; i < site_count; i++) {
		const double wait_ns = sums[i].site.figures.wait_ns;

		sites[i] = sums[i].site;
		all->wakeups += sites[i].wakeups;
		if (sums[i].gate_ns > wait_ns / 2) {
			sites[i].use = CONDITION_GATE;
			all->gate_wait_ns += wait_ns;
		} else if (sums[i].woken_ns < IDLE_WOKEN_SHARE * wait_ns) {
			sites[i].use = CONDITION_IDLE;
			all->idle_wait_ns += wait_ns;
		} else {
			sites[i].use = CONDITION_UNKNOWN;
			all->unknown_wait_ns += wait_ns;
		}
	}
	sort_array(sites, site_count, gates_first);
	all->sites = sites;
	all->site_count = site_count;
	all->listed_sites = MIN(site_count, MOST_CONDITION_SITES);
	free(sums);
	free(records);
	return site_count > 0 ? all : NULL;
}
