#include "exec/hottest.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/files.h"
#include "exec/symbols.h"

enum { MOST_MUTEXES = 20, MOST_SITES = 5 };

struct reading {
	const struct profile_report *report;
	double ns_a_tick;
	struct symbols symbols;
};

/* A mutex: the sums of its entries, which lie together. */
struct tally {
	struct report_entry sum;
	struct report_entry *entries;
	size_t entry_count;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int
by_mutex(const void *left, const void *right)
{
	const struct report_entry *const a = left, *const b = right;

	return a->process != b->process ? ORDER(a->process, b->process) : ORDER(a->mutex, b->mutex);
}

static int
hottest_first(const void *left, const void *right)
{
	const struct report_entry *const a = left, *const b = right;

	return a->wait_ticks != b->wait_ticks ? ORDER(b->wait_ticks, a->wait_ticks) :
						ORDER(b->acquisitions, a->acquisitions);
}

static void
add_to(struct report_entry *sum, const struct report_entry *entry)
{
	sum->acquisitions += entry->acquisitions;
	sum->waited += entry->waited;
	sum->wait_ticks += entry->wait_ticks;
	sum->hold_ticks += entry->hold_ticks;
	sum->hold_variance += entry->hold_variance;
}

static struct waiting
figures(const struct reading *reading, const struct report_entry *entry)
{
	return (struct waiting){
	    .acquisitions = (double)entry->acquisitions,
	    .waited = (double)entry->waited,
	    .wait_ns = round((double)entry->wait_ticks * reading->ns_a_tick),
	    .hold_ns = round((double)MAX(entry->hold_ticks, 0) * reading->ns_a_tick),
	    .hold_error_ns = round(sqrt((double)entry->hold_variance) * reading->ns_a_tick),
	};
}

/* The file that holds the address, which becomes the file's own; or NULL. */
static const char *
locate(const struct reading *reading, uint32_t process, uint64_t *address)
{
	const uint32_t count = MIN(reading->report->module_count, MOST_REPORT_MODULES - 1U);

	for (const struct report_module *module = &reading->report->modules[count];
	     module > reading->report->modules; module--) {
		if (module->process == process && module->start <= *address &&
		    *address < module->end) {
			*address -= module->bias;
			return string_kept("%.*s", (int)sizeof(module->path), module->path);
		}
	}
	return NULL;
}

static struct site_record
site_record(struct reading *reading, const struct report_entry *entry)
{
	/* A return address may belong to the next line. */
	struct site_record site = {
	    .figures = figures(reading, entry), .offset = entry->site - 1, .line = NAN};

	site.module = locate(reading, entry->process, &site.offset);
	if (site.module != NULL)
		symbols_describe_code(&reading->symbols, &site);
	return site;
}

static const char *
mutex_name(struct reading *reading, const struct report_entry *entry)
{
	uint64_t address = entry->mutex;
	const char *const path = locate(reading, entry->process, &address);
	char *name = path != NULL ? symbols_name_data(&reading->symbols, path, address) : NULL;

	if (name == NULL)
		name = string_format("%s%s0x%" PRIx64, path != NULL ? path_last_part(path) : "",
		    path != NULL ? "+" : "", address);
	return keep(name);
}

static struct mutex_record
mutex_record(struct reading *reading, const struct tally *tally)
{
	const size_t listed = MIN(tally->entry_count, MOST_SITES);
	struct site_record *const sites = keep(new_array(struct site_record, listed));

	qsort(tally->entries, tally->entry_count, sizeof(*tally->entries), hottest_first);
	for (size_t i = 0; i < listed; i++)
		sites[i] = site_record(reading, &tally->entries[i]);
	return (struct mutex_record){figures(reading, &tally->sum),
	    mutex_name(reading, tally->entries), tally->entries->pid, tally->entry_count, sites,
	    listed};
}

/* `top` has room for one more than it keeps. */
static void
keep_if_hot(struct tally *top, size_t seen, const struct tally *tally)
{
	size_t at = MIN(seen, MOST_MUTEXES);

	for (; at > 0 && hottest_first(&tally->sum, &top[at - 1].sum) < 0; at--)
		top[at] = top[at - 1];
	top[at] = *tally;
}

/* They have no end, so they count in no figure. */
static void
add_open_waits(struct reading *reading, uint64_t end_ticks, struct mutexes_record *record)
{
	const struct report_wait *longest = NULL;

	for (const struct report_wait *wait = reading->report->waits;
	     wait < reading->report->waits + MOST_REPORT_WAITS; wait++) {
		record->failed_tries += wait->failed_tries;
		if (wait->since_ticks == 0 || wait->since_ticks > end_ticks)
			continue;
		record->open_waits++;
		longest =
		    longest == NULL || wait->since_ticks < longest->since_ticks ? wait : longest;
	}
	if (longest == NULL)
		return;
	const struct report_entry entry = {.mutex = longest->mutex,
	    .site = longest->site,
	    .process = longest->process,
	    .wait_ticks = end_ticks - longest->since_ticks};
	struct site_record *const site = keep(new_array(struct site_record, 1));

	*site = site_record(reading, &entry);
	site->name = mutex_name(reading, &entry);
	record->longest_open_wait = site;
}

struct mutexes_record *
hottest_mutexes(const struct profile_report *report, double ns_a_tick, uint64_t end_ticks)
{
	struct reading reading = {.report = report, .ns_a_tick = ns_a_tick};
	const size_t count = MIN(report->entry_count, MOST_REPORT_ENTRIES - 1U);
	/* A copy, since a process that the command left behind may still be at work. */
	struct report_entry *const entries =
	    alloc_aligned_zeroed(_Alignof(struct report_entry), (count + 1) * sizeof(*entries));
	struct report_entry total = {.acquisitions = report->other_acquisitions,
	    .waited = report->other_waited,
	    .wait_ticks = report->other_wait_ticks};
	struct tally top[MOST_MUTEXES + 1];
	size_t mutex_count = 0, process_count = 0;

	memcpy(entries, report->entries + 1, count * sizeof(*entries));
	qsort(entries, count, sizeof(*entries), by_mutex);
	for (size_t i = 0; i < count;) {
		struct tally tally = {.entries = &entries[i]};

		process_count += i == 0 || entries[i].process != entries[i - 1].process;
		for (; i < count && by_mutex(&entries[i], tally.entries) == 0;
		     i++, tally.entry_count++)
			add_to(&tally.sum, &entries[i]);
		add_to(&total, &tally.sum);
		keep_if_hot(top, mutex_count++, &tally);
	}
	struct mutexes_record *const record = keep(new_array(struct mutexes_record, 1));
	struct mutex_record *const hottest = keep(new_array(struct mutex_record, MOST_MUTEXES));

	*record = (struct mutexes_record){
	    .figures = figures(&reading, &total),
	    .count = mutex_count,
	    .processes = process_count,
	    .unlisted_acquisitions = report->other_acquisitions,
	    .unlisted_wait_ns = round((double)report->other_wait_ticks * ns_a_tick),
	    .hottest = hottest,
	    .listed = MIN(mutex_count, MOST_MUTEXES),
	};
	for (size_t i = 0; i < record->listed; i++)
		hottest[i] = mutex_record(&reading, &top[i]);
	add_open_waits(&reading, end_ticks, record);
	symbols_free(&reading.symbols);
	free(entries);
	return record;
}
