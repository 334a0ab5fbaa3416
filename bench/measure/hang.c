/*
 * Waits for a worker, and tells one that is hung from one whose threads are only waiting for a CPU.
 * Without Linux's /proc, time alone decides.
 */
#include <poll.h>
#include <sys/param.h>

#include "base/interrupt.h"
#include "measure/host/processes.h"
#include "measure/worker_process.h"

/* How much longer than its timeout a worker may take to get its CPU time. */
static const uint64_t LONGEST_STARVATION_NS = 120 * NS_PER_S;
/* A thread whose turns on a CPU are this short is yielding, and each counts as a time slice. */
static const uint64_t YIELDING_TURN_NS = 100 * NS_PER_US, TURN_CREDIT_NS = 15 * NS_PER_MS;
/* After one poll that finds no thread starved, a report of progress may still be on its way. */
enum { POLLS_TO_BE_CERTAIN = 2 };

struct thread_list {
	struct thread_facts *items;
	size_t count;
};

static int
by_id(const void *left, const void *right)
{
	const struct thread_facts *const a = left, *const b = right;

	return ORDER(a->id, b->id);
}

/* `first` is the thread as it was at the first poll, but with its `sleeps` at the latest one. */
static bool
is_starved(const struct thread_facts *thread, struct thread_facts *first, uint64_t share_ns)
{
	const uint64_t cpu_ns = thread->cpu_ns - first->cpu_ns;
	const uint64_t turns = thread->turns_on_cpu - first->turns_on_cpu;
	const uint64_t credit_ns =
	    cpu_ns < turns * YIELDING_TURN_NS ? turns * TURN_CREDIT_NS : cpu_ns;
	/* A thread that has slept since the last poll did get to run. */
	const bool has_slept = thread->sleeps != first->sleeps;

	first->sleeps = thread->sleeps;
	return thread->is_runnable && !has_slept && credit_ns < share_ns;
}

/* The first poll fills in `first`, and later ones compare the threads with that. */
static bool
any_is_starved(const struct worker_process *worker, struct thread_list *first, uint64_t timeout_ns)
{
	struct thread_list now = {0};
	size_t runnable = 0;
	bool found = false;

	process_read_threads(worker->pid, &now.items, &now.count);
	if (first->count == 0) {
		*first = now;
		sort_array(first->items, first->count, by_id);
		return false;
	}
	for (size_t i = 0; i < now.count; i++)
		runnable += now.items[i].is_runnable;
	/* Half of what an idle machine would give a thread. */
	const uint64_t share_ns = timeout_ns / 2 / MAX(howmany(runnable, worker->cpu_count), 1);

	each_item (const struct thread_facts, thread, now.items, now.count) {
		struct thread_facts *const before =
		    bsearch(thread, first->items, first->count, sizeof(*before), by_id);

		found |= before != NULL && is_starved(thread, before, share_ns);
	}
	free(now.items);
	return found;
}

enum read_result
await_worker(const struct worker_process *worker, uint64_t expected_ns, uint64_t timeout_ns)
{
	struct pollfd channel = {.fd = worker->channel, .events = POLLIN};
	struct thread_list first = {0};
	uint64_t waited_ns = 0, overdue_ns = 0, polls_without_starved = 0;
	enum read_result result = READ_OK;

	while (result == READ_OK && poll(&channel, 1, WORKER_WAIT_MS) <= 0) {
		waited_ns += WORKER_WAIT_MS * NS_PER_MS;
		if (waited_ns > expected_ns) {
			overdue_ns += WORKER_WAIT_MS * NS_PER_MS;
			polls_without_starved = any_is_starved(worker, &first, timeout_ns) ?
			    0 :
			    polls_without_starved + 1;
		}
		if (interrupt_signal() != 0 ||
		    (overdue_ns >= timeout_ns && polls_without_starved >= POLLS_TO_BE_CERTAIN))
			result = READ_HUNG;
		else if (overdue_ns >= timeout_ns + LONGEST_STARVATION_NS)
			result = READ_STARVED;
		/* The worker answers this only if it is setting up. */
		if (worker->reports_set_up)
			write_to_worker(worker->control, "?");
	}
	free(first.items);
	return result;
}
