/*
 * The witness, named after FreeBSD's, learns the order in which kinds of lock are taken. It reports
 * a conflict before a deadlock can form.
 */
#include <unistd.h>

#include "measure/instrument_state.h"
#include "measure/worker.h"

/* The first finding goes straight to the driver, and ends the worker. */
static _Noreturn void
report(const char *finding)
{
	struct answer answer = answer_new();

	answer.finding = finding;
	answer.last = true;
	answer_send(&answer);
	_exit(EXIT_SUCCESS);
}

static void
describe_order(struct text *text, const struct witness *witness, uint32_t first, uint32_t second)
{
	const struct lock_order *const order = &witness->orders[first][second];

	text_add_item(text, "; ", "%s (%s:%d) before %s (%s:%d)", witness->kinds[first].name,
	    order->held.file, order->held.line, witness->kinds[second].name, order->taken.file,
	    order->taken.line);
}

/* `first` was just taken before `second`. Searches breadth first for the opposite order. */
static void
look_for_cycle(const struct witness *witness, uint32_t first, uint32_t second)
{
	uint32_t toward_first[MAX_LOCK_KINDS] = {0}, queue[MAX_LOCK_KINDS] = {first}, queued = 1;
	unsigned reached = 1U << first;

	for (uint32_t i = 0; i < queued; i++) {
		for (uint32_t kind = 0; kind < MAX_LOCK_KINDS; kind++) {
			if (!(reached & 1U << kind) && witness->orders[kind][queue[i]].seen) {
				reached |= 1U << kind;
				toward_first[kind] = queue[i];
				queue[queued++] = kind;
			}
		}
	}
	if (!(reached & 1U << second))
		return;
	struct text cycle = {0};

	for (uint32_t kind = second; kind != first; kind = toward_first[kind])
		describe_order(&cycle, witness, kind, toward_first[kind]);
	describe_order(&cycle, witness, first, second);
	report(string_format("lock order reversal: %s", cycle.chars));
}

void
witness_acquire(
    struct witness *witness, struct held_locks *held, struct work_lock lock, struct place place)
{
	each_item (const struct held_lock, other, held->items, held->count) {
		struct lock_order *const order = &witness->orders[other->lock.kind][lock.kind];

		if (other->lock.lock == lock.lock)
			report(string_format(
			    "recursion: %s, held since %s:%d, is taken again at %s:%d",
			    witness->kinds[lock.kind].name, other->place.file, other->place.line,
			    place.file, place.line));
		if (other->lock.kind == lock.kind || order->seen)
			continue;
		pthread_mutex_lock(&witness->mutex);
		order->held = other->place;
		order->taken = place;
		look_for_cycle(witness, other->lock.kind, lock.kind);
		order->seen = true;
		pthread_mutex_unlock(&witness->mutex);
	}
	if (held->count == MAX_HELD_LOCKS)
		report(string_format(
		    "over %d locks are held at %s:%d", MAX_HELD_LOCKS, place.file, place.line));
	held->items[held->count++] = (struct held_lock){lock, place};
}

void
witness_release(
    struct witness *witness, struct held_locks *held, struct work_lock lock, struct place place)
{
	for (size_t i = 0; i < held->count; i++) {
		if (held->items[i].lock.lock == lock.lock) {
			held->items[i] = held->items[--held->count];
			return;
		}
	}
	report(string_format("release of a lock not held: %s at %s:%d",
	    witness->kinds[lock.kind].name, place.file, place.line));
}

_Noreturn void
witness_report_leak(const struct witness *witness, const struct held_locks *held)
{
	const struct held_lock *const first = &held->items[0];

	report(string_format("an operation ended holding %s, taken at %s:%d",
	    witness->kinds[first->lock.kind].name, first->place.file, first->place.line));
}
