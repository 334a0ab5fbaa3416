/* The simulator's queue of future events: a binary heap, ordered by time. */
#include "model/simulator.h"

static struct queued_event {
	double time_ns;
	struct sim_event *event;
} * heap;
static size_t count, capacity;

void
event_queue_clear(void)
{
	count = 0;
}

void
event_queue_add(double time_ns, struct sim_event *event)
{
	size_t at = count++;

	if (at == capacity) {
		capacity = 2 * capacity + 1;
		heap = allocated(realloc(heap, capacity * sizeof(*heap)));
	}
	for (; at > 0 && heap[(at - 1) / 2].time_ns > time_ns; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = (struct queued_event){time_ns, event};
}

bool
event_queue_run_next(void)
{
	if (count == 0)
		return false;
	const struct queued_event first = heap[0];
	const struct queued_event last = heap[--count];
	size_t at = 0;

	for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
		child += child + 1 < count && heap[child + 1].time_ns < heap[child].time_ns;
		if (heap[child].time_ns >= last.time_ns)
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	simulation.now_ns = first.time_ns;
	first.event->handle(first.event->owner);
	return true;
}

bool
event_queue_skip_to(double time_ns)
{
	if (count > 0 && heap[0].time_ns <= time_ns)
		return false;
	simulation.now_ns = time_ns;
	return true;
}
