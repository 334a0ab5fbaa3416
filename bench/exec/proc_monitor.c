/*
 * Watches a command from outside, through /proc, for what the hooks can't see: how long its threads
 * sleep, and which of its processes lack the library. A thread is counted from its start, or else
 * from the first poll that sees it, to the last poll.
 */
#include "exec/profile.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"

/*
 * Poll /proc about 30 times a run, but use at most 2.5% of a CPU, unless that would leave half of
 * the run unseen.
 */
enum { INTERVAL_PER_POLL_COST = 40, POLLS_PER_RUN = 30, MOST_NAMES = 5, MOST_GROUPS = 5 };
static const uint64_t LONGEST_POLL_INTERVAL_NS = 50 * NS_PER_MS;
/* The dynamic loader needs less CPU time than this, and never sleeps or starts a thread. */
static const uint64_t LONGEST_LOADING_NS = 50 * NS_PER_MS;
/* Less than this may be only the lag of the kernel's counters. */
static const double SHORTEST_SLEEP_NS = 1e5;

struct watched_thread {
	struct thread_facts facts;
	/* From its slot in the report, at the latest poll; 0 if it has none. */
	uint64_t start_function, start_ticks;
	int64_t sleep_ticks[SLEEP_KINDS];
	uint32_t process;
	double unexplained_ns;
};

struct monitored_process {
	struct process_facts first; /* when it was first seen running this program */
	enum { UNKNOWN, HAS_LIBRARY, LACKS_LIBRARY } library;
};

static int
by_id(const void *left, const void *right)
{
	const struct watched_thread *const a = left, *const b = right;

	return ORDER(a->facts.id, b->facts.id);
}

/* Adds what the hooks have recorded of the thread, and notes in the report that it is alive. */
static void
read_slot(struct report_threads *report, struct watched_thread *thread, uint64_t now_ticks)
{
	struct report_thread *const slot = &report->slots[thread->facts.id % REPORT_THREAD_SLOTS];

	if (slot->id != thread->facts.id)
		return;
	for (size_t kind = 0; kind < SLEEP_KINDS; kind++)
		thread->sleep_ticks[kind] = sleep_ticks_at(slot->sleeps[kind], now_ticks);
	thread->start_function = slot->start_function;
	thread->start_ticks = slot->start_ticks;
	thread->process = slot->process;
	slot->last_seen_ticks = now_ticks;
}

/* The kernel's counters lag, so one interval's sleep may be negative. The next makes up for it. */
static void
add_sleep(struct proc_monitor *monitor, const struct watched_thread *earlier,
    struct watched_thread *thread, uint64_t interval_ns, double ns_per_tick)
{
	const struct thread_facts *const before = &earlier->facts, *const now = &thread->facts;
	const double asleep_ns = (double)(int64_t)(interval_ns - (now->cpu_ns - before->cpu_ns) -
	    (now->queued_ns - before->queued_ns));
	double seen_ns[SLEEP_KINDS];

	if (before->is_supervising || now->is_supervising ||
	    (before->is_runnable && now->is_runnable && before->sleeps == now->sleeps))
		return;
	/* A slot starts again from 0 after exec(). */
	for (size_t kind = 0; kind < SLEEP_KINDS; kind++)
		seen_ns[kind] = thread->process != earlier->process && earlier->process != 0 ?
		    0 :
		    ns_per_tick * (double)(thread->sleep_ticks[kind] - earlier->sleep_ticks[kind]);
	monitor->totals.asleep_ns += asleep_ns - seen_ns[SLEEP_IN_JOIN];
	thread->unexplained_ns += asleep_ns - seen_ns[SLEEP_IN_JOIN] - seen_ns[SLEEP_ON_CONDITION] -
	    seen_ns[SLEEP_ON_RWLOCK] - (monitor->mutexes_spin ? 0 : seen_ns[SLEEP_ON_MUTEX]);
}

/* Returns the length of a tick since the poll before. */
static double
report_poll(struct report_threads *report, uint64_t interval_ns, uint64_t now_ticks)
{
	const uint64_t interval_ticks =
	    now_ticks - atomic_exchange(&report->last_poll_ticks, now_ticks);

	if (report->first_poll_ticks == 0)
		report->first_poll_ticks = now_ticks;
	return (double)interval_ns / (double)MAX(interval_ticks, 1U);
}

/* Replaces the last poll's threads. Those that still hold some unexplained sleep have ended. */
static void
replace_threads(struct proc_monitor *monitor, struct watched_thread *threads, size_t count)
{
	each_item (const struct watched_thread, thread, monitor->threads, monitor->thread_count)
		if (monitor->report != NULL && thread->unexplained_ns >= SHORTEST_SLEEP_NS)
			*append(monitor->sleepers, monitor->sleeper_count) = *thread;
	free(monitor->threads);
	sort_array(threads, count, by_id);
	monitor->threads = threads;
	monitor->thread_count = count;
}

/* Adds what the thread did since the last poll, or else since it started. */
static void
add_times(struct proc_monitor *monitor, struct watched_thread *thread, uint64_t interval_ns,
    double ns_per_tick)
{
	struct watched_thread *earlier =
	    bsearch(thread, monitor->threads, monitor->thread_count, sizeof(*thread), by_id);
	struct watched_thread at_start = {.facts.is_runnable = true};

	if (earlier != NULL) {
		thread->unexplained_ns = earlier->unexplained_ns;
		earlier->unexplained_ns = 0;
		add_sleep(monitor, earlier, thread, interval_ns, ns_per_tick);
	} else {
		const double age_ns = monitor->report != NULL && thread->start_ticks != 0 ?
		    (double)(monitor->report->last_poll_ticks - thread->start_ticks) * ns_per_tick :
		    INFINITY;

		earlier = &at_start;
		if (age_ns < (double)interval_ns)
			add_sleep(monitor, earlier, thread, (uint64_t)age_ns, ns_per_tick);
	}
	monitor->totals.queued_ns +=
	    (double)(int64_t)(thread->facts.queued_ns - earlier->facts.queued_ns);
	monitor->totals.cpu_ns += (double)(int64_t)(thread->facts.cpu_ns - earlier->facts.cpu_ns);
}

static bool
is_past_loading(const struct process_facts *first, const struct process_facts *now)
{
	return now->state == 'S' || now->threads > 1 ||
	    now->user_ns + now->system_ns > first->user_ns + first->system_ns + LONGEST_LOADING_NS;
}

/*
 * An exiting process has no mappings at all, so a process is reported as lacking the library only
 * if it is still alive at the next poll.
 */
static struct monitored_process
check_for_library(struct proc_monitor *monitor, const struct monitored_process *known,
    const struct process_facts *process)
{
	struct monitored_process monitored = {.first = *process};

	if (known != NULL && known->first.stack_start == process->stack_start &&
	    string_equal(known->first.name, process->name))
		monitored = *known;
	if (monitored.library == LACKS_LIBRARY && process->state != 'Z' &&
	    monitor->totals.without_library.count < MOST_NAMES)
		strings_add_once(
		    &monitor->totals.without_library, keep(string_printable(process->name)));
	if (monitored.library != UNKNOWN)
		return monitored;
	if (process_maps_memory_file(process->pid))
		monitored.library = HAS_LIBRARY;
	else if (is_past_loading(&monitored.first, process))
		monitored.library = LACKS_LIBRARY;
	return monitored;
}

uint64_t
proc_monitor_poll(struct proc_monitor *monitor)
{
	const uint64_t start_cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	struct thread_facts *facts = NULL;
	struct monitored_process *processes = NULL;
	size_t thread_count = 0, process_count = 0, known = 0;

	process_tree_scan(&monitor->tree);
	const uint64_t now_ns = clock_ns(), now_ticks = ticks(),
		       since_last_ns = now_ns - monitor->last_poll_ns;
	const double ns_per_tick =
	    monitor->report != NULL ? report_poll(monitor->report, since_last_ns, now_ticks) : 0;

	each_item (const struct process_facts, process, monitor->tree.all, monitor->tree.count) {
		if (process->relation != DESCENDANT || process->pid == monitor->tree.root)
			continue;
		while (known < monitor->process_count &&
		    monitor->processes[known].first.pid < process->pid)
			known++;
		const bool is_known = known < monitor->process_count &&
		    monitor->processes[known].first.pid == process->pid;

		process_read_threads(process->pid, &facts, &thread_count);
		*append(processes, process_count) = check_for_library(
		    monitor, is_known ? &monitor->processes[known] : NULL, process);
	}
	struct watched_thread *const threads = new_array(struct watched_thread, thread_count);

	for (size_t i = 0; i < thread_count; i++) {
		threads[i].facts = facts[i];
		if (monitor->report != NULL)
			read_slot(monitor->report, &threads[i], now_ticks);
		if (monitor->last_poll_ns != 0)
			add_times(monitor, &threads[i], since_last_ns, ns_per_tick);
	}
	replace_threads(monitor, threads, thread_count);
	free(facts);
	free(monitor->processes);
	monitor->processes = processes;
	monitor->process_count = process_count;
	monitor->last_poll_ns = now_ns;
	if (monitor->first_poll_ns == 0) {
		monitor->first_poll_ns = now_ns;
		return SHORTEST_POLL_INTERVAL_NS;
	}
	const uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
	const uint64_t least_ns =
	    MIN(now_ns - monitor->first_poll_ns, INTERVAL_PER_POLL_COST * cost_ns);
	const uint64_t interval_ns =
	    MIN((now_ns - monitor->first_poll_ns) / POLLS_PER_RUN, LONGEST_POLL_INTERVAL_NS);

	return MAX(MAX(interval_ns, least_ns), SHORTEST_POLL_INTERVAL_NS);
}

static int
longest_first(const void *left, const void *right)
{
	const struct thread_group *const a = left, *const b = right;

	return ORDER(b->unexplained_ns, a->unexplained_ns);
}

/* NULL if it is unknown, or if it is the one with which every std::thread starts. */
static const char *
start_function_of(struct symbolizer *symbolizer, const struct watched_thread *thread)
{
	/* The symbolizer takes a return address, and looks up the byte before it. */
	const struct report_entry entry = {
	    .key = {.site = thread->start_function + 1}, .process = thread->process};
	struct text name = {0};

	if (thread->start_function == 0)
		return thread->facts.is_main ? "main" : NULL;
	symbolizer_fold(symbolizer, &entry, &name);
	const char *const function = text_keep(&name);

	return strstr(function, "libstdc++") == NULL &&
		strstr(function, "execute_native_thread_routine") == NULL ?
	    function :
	    NULL;
}

/* A pool's threads are often named "worker-1", "worker-2" and so on. These become "worker-#". */
static const char *
name_without_numbers(const char *name)
{
	struct text plain = {0};

	for (const char *at = name; *at != '\0'; at++)
		if (!isdigit((unsigned char)at[0]))
			text_add(&plain, "%c", *at);
		else if (!isdigit((unsigned char)at[1]))
			text_add(&plain, "#");
	return text_keep(&plain);
}

/* Groups the threads whose sleep is unexplained, by their names and start functions. */
static void
add_unexplained(struct monitor_record *record, const struct proc_monitor *monitor,
    struct symbolizer *symbolizer)
{
	struct thread_group *groups = NULL;
	struct numbering numbers = {0};
	size_t count = 0;

	record->unexplained_ns = 0;
	each_item (const struct watched_thread, thread, monitor->sleepers, monitor->sleeper_count) {
		const char *const name = keep(string_printable(thread->facts.name));
		const char *const pattern = name_without_numbers(name);
		const char *const function = start_function_of(symbolizer, thread);
		const size_t number =
		    numbering_add(&numbers, "%s\n%s", pattern, string_or(function, ""));

		if (number >= count)
			*append(groups, count) =
			    (struct thread_group){.name = name, .start_function = function};
		if (!string_equal(groups[number].name, name))
			groups[number].name = pattern;
		groups[number].threads++;
		groups[number].unexplained_ns += round(thread->unexplained_ns);
		record->unexplained_ns += round(thread->unexplained_ns);
	}
	sort_array(groups, count, longest_first);
	record->unexplained_threads = keep(groups);
	record->listed_groups = MIN(count, MOST_GROUPS);
	numbering_free(&numbers);
}

const struct monitor_record *
proc_monitor_summarise(struct proc_monitor *monitor, struct symbolizer *symbolizer)
{
	struct monitor_record *const record = keep(new_array(struct monitor_record, 1));

	replace_threads(monitor, NULL, 0);
	record->asleep_ns = round(fmax(monitor->totals.asleep_ns, 0));
	record->queued_ns = fmax(monitor->totals.queued_ns, 0);
	record->cpu_ns = fmax(monitor->totals.cpu_ns, 0);
	record->without_library = monitor->totals.without_library;
	record->unexplained_ns = NAN;
	if (symbolizer != NULL)
		add_unexplained(record, monitor, symbolizer);
	return record;
}

void
proc_monitor_free(struct proc_monitor *monitor)
{
	strings_keep(monitor->totals.without_library);
	process_tree_free(&monitor->tree);
	free(monitor->threads);
	free(monitor->sleepers);
	free(monitor->processes);
}
