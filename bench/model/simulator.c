/*
 * The discrete-event simulator. Each thread is a coroutine with its own clock, and lets the others
 * catch up before it touches a cache line. A load or an atomic update stalls it. Its stores wait in
 * a store buffer and take effect in order, as on amd64.
 *
 * A workload's independent misses overlap: the first takes a whole transfer, and each further one a
 * share of it. The model sees addresses but not what they were computed from. So a load counts as
 * independent only in a walk through adjacent lines, and a store also when it follows another in
 * the store buffer. All other misses, and all of a lock's own, wait for the one before.
 */
#include "model/simulator.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/peek.h"

/* These aren't fitted: the time of an L1 hit, and how fast a core fills memory that it owns. */
static const double HIT_NS = 0.5, ZEROED_BYTES_PER_NS = 32;
enum {
	/* A walk may step over a line, since data is often padded to 128 bytes. */
	LONGEST_STRIDE_LINES = 2,
	STEPS_PER_REPORT = 1 << 18,
	/* So many steps without an acquisition are a hang. A working lock needs far fewer. */
	HANG_STEPS = 1 << 25,
};

struct simulation simulation;
uint64_t model_pending_hints;

static struct fiber main_fiber;
static uint32_t finished_threads;
static uint64_t steps_when_acquired;

/* The future events, as a binary heap that is ordered by time. */
static struct queued_event {
	double time_ns;
	struct sim_event *event;
} * events;
static size_t event_count, event_capacity;

void
schedule_event(double time_ns, struct sim_event *event)
{
	size_t at = event_count++;

	if (at == event_capacity) {
		event_capacity = 2 * event_capacity + 1;
		events = allocated(realloc(events, event_capacity * sizeof(*events)));
	}
	for (; at > 0 && events[(at - 1) / 2].time_ns > time_ns; at = (at - 1) / 2)
		events[at] = events[(at - 1) / 2];
	events[at] = (struct queued_event){time_ns, event};
}

/* Advances the clock to the earliest event, and handles it. */
static void
run_next_event(void)
{
	const struct queued_event first = events[0];
	const struct queued_event last = events[--event_count];
	size_t at = 0;

	for (size_t child = 1; child < event_count; at = child, child = 2 * at + 1) {
		child +=
		    child + 1 < event_count && events[child + 1].time_ns < events[child].time_ns;
		if (events[child].time_ns >= last.time_ns)
			break;
		events[at] = events[child];
	}
	events[at] = last;
	simulation.now_ns = first.time_ns;
	first.event->handle(first.event->owner);
}

static uint64_t
truncated(uint64_t value, size_t size)
{
	return value & UINT64_MAX >> (64 - 8 * size);
}

void
simulator_switch_to(void *owner)
{
	struct sim_thread *const thread = owner;

	thread->now_ns = fmax(thread->now_ns, simulation.now_ns);
	simulation.running = thread;
	fiber_switch(&main_fiber, &thread->fiber);
	simulation.running = NULL;
}

void
simulator_block(void)
{
	fiber_switch(&simulation.running->fiber, &main_fiber);
}

static void
count_step(void)
{
	if (++simulation.counts.steps % STEPS_PER_REPORT != 0)
		return;
	/* It is no hang while a holder is still working or waking. */
	if (simulation.now_ns < simulation.delays_end_ns)
		steps_when_acquired = simulation.counts.steps;
	if (simulation.counts.steps - steps_when_acquired > HANG_STEPS)
		simulation.ending = ENDED_HUNG;
	simulation.on_progress();
}

void
simulator_pause(double ns)
{
	simulation.running->now_ns += ns;
	simulation.running->pauses++;
	simulation.counts.longest_pause_ns = fmax(simulation.counts.longest_pause_ns, ns);
}

/*
 * Adds the pending spin hints to the running thread's clock, and returns that thread. The hints are
 * its own, since threads switch only in simulator_catch_up() or after it.
 */
static struct sim_thread *
charge_hints(void)
{
	struct sim_thread *const self = simulation.running;

	if (model_pending_hints > 0) {
		simulator_pause((double)model_pending_hints * simulation.costs.hint_ns);
		model_pending_hints = 0;
	}
	return self;
}

double
simulator_catch_up(void)
{
	struct sim_thread *const self = charge_hints();

	count_step();
	if (simulation.ending != ENDED_WELL ||
	    (event_count > 0 && events[0].time_ns <= self->now_ns)) {
		schedule_event(self->now_ns, &self->resume);
		simulator_block();
	}
	simulation.now_ns = self->now_ns;
	return self->now_ns;
}

/* Commits buffered stores in order, until one must wait for its cache line. */
static void
commit_stores(struct sim_thread *thread, bool has_line)
{
	for (; thread->store_count > 0; has_line = false) {
		const struct buffered_store *const store = &thread->stores[thread->first_store];
		struct cache_line *const line = line_at(store->address);

		if (!has_line && line_hit_ns(line, thread, true) < 0) {
			thread->store_request.traffic = store->traffic;
			thread->store_request.asked_ns =
			    simulation.costs.owns_early ? store->issued_ns : simulation.now_ns;
			line_request(line, &thread->store_request);
			return;
		}
		poke((uintptr_t)store->address, store->size, store->value);
		line_written(line, thread);
		thread->first_store = (thread->first_store + 1) % STORE_BUFFER;
		thread->store_count--;
	}
	if (thread->draining) {
		thread->draining = false;
		simulator_switch_to(thread);
	}
}

static void
on_store_granted(void *owner)
{
	struct sim_thread *const thread = owner;

	line_received(&thread->store_request);
	commit_stores(thread, true);
}

void
model_fence(void)
{
	struct sim_thread *const self = simulation.running;

	if (self == NULL)
		return;
	simulator_catch_up();
	self->draining = self->store_count > 0;
	if (self->draining)
		simulator_block();
}

/* Returns once the thread may read or write the address, which it must do at once. */
static void
get_line(const volatile void *address, bool to_write, enum traffic traffic)
{
	struct sim_thread *const self = simulation.running;
	struct cache_line *const line = line_at(address);
	const double hit_ns = line_hit_ns(line, self, to_write);

	if (hit_ns >= 0) {
		self->now_ns += hit_ns;
	} else {
		self->request.to_write = to_write;
		self->request.is_update = to_write;
		self->request.traffic = traffic;
		self->request.asked_ns = self->now_ns;
		line_request(line, &self->request);
		simulator_block();
		self->now_ns += line_received(&self->request);
	}
	if (to_write)
		line_written(line, self);
}

/* The thread's latest store to any of these bytes that has yet to take effect. */
static const struct buffered_store *
pending_store(const volatile void *address, size_t size)
{
	const struct sim_thread *const self = simulation.running;

	for (uint32_t i = self->store_count; i-- > 0;) {
		const struct buffered_store *const store =
		    &self->stores[(self->first_store + i) % STORE_BUFFER];

		if ((uintptr_t)store->address < (uintptr_t)address + size &&
		    (uintptr_t)address < (uintptr_t)store->address + store->size)
			return store;
	}
	return NULL;
}

static uintptr_t
line_of(const volatile void *address)
{
	return (uintptr_t)address / MODEL_LINE_BYTES;
}

/* Whether the store buffer is waiting for another line of data than this one. */
static bool
awaits_other_data(const struct sim_thread *thread, const volatile void *address)
{
	const struct buffered_store *const oldest = &thread->stores[thread->first_store];

	return thread->store_count > 0 && oldest->traffic == DATA_TRAFFIC &&
	    line_of(oldest->address) != line_of(address);
}

/* Call it before each access. If that overlaps an earlier miss, it gets the line and says so. */
static bool
overlap_miss(const volatile void *address, bool to_write, enum traffic traffic)
{
	struct sim_thread *const self = simulation.running;

	if (traffic != DATA_TRAFFIC) {
		self->first_missed_line = 0;
		return false;
	}
	struct cache_line *const line = line_at(address);
	const uintptr_t here = line_of(address);
	const bool continues_walk =
	    self->first_missed_line != 0 && here - self->walk_line <= LONGEST_STRIDE_LINES;
	const bool overlaps = (continues_walk && here != self->first_missed_line) ||
	    (to_write && awaits_other_data(self, address));
	const double added_ns = overlaps ? line_prefetch_ns(line, self, to_write) : -1;

	self->walk_line = here;
	if (!continues_walk)
		self->first_missed_line = line_hit_ns(line, self, to_write) != 0 ? here : 0;
	self->now_ns += fmax(added_ns, 0);
	return added_ns >= 0;
}

uint64_t
model_load(const volatile void *address, size_t size, enum traffic traffic)
{
	if (simulation.running == NULL)
		return peek((uintptr_t)address, size);
	simulation.running->now_ns += HIT_NS;
	simulator_catch_up();
	const struct buffered_store *const store = pending_store(address, size);

	if (store != NULL && store->address == address && store->size == size)
		return store->value;
	if (store != NULL)
		model_fence();
	if (!overlap_miss(address, false, traffic))
		get_line(address, false, traffic);
	return peek((uintptr_t)address, size);
}

void
model_store(volatile void *address, size_t size, uint64_t value, enum traffic traffic)
{
	struct sim_thread *const self = simulation.running;

	if (self == NULL) {
		poke((uintptr_t)address, size, value);
		return;
	}
	self->now_ns += HIT_NS;
	simulator_catch_up();
	if (overlap_miss(address, true, traffic))
		simulator_catch_up();
	if (self->store_count == STORE_BUFFER)
		model_fence();
	self->stores[(self->first_store + self->store_count) % STORE_BUFFER] =
	    (struct buffered_store){address, size, truncated(value, size), traffic, self->now_ns};
	self->store_count++;
	if (self->store_count == 1)
		commit_stores(self, false);
	/* The stack may be put to another use before a buffered store would land on it. */
	if (fiber_stack_holds(&self->fiber, address))
		model_fence();
}

static uint64_t
begin_update(const volatile void *address, size_t size)
{
	if (simulation.running != NULL) {
		const bool must_drain = simulation.running->store_count > 0;

		model_fence();
		/* The update starts after the last store, and another core may come between. */
		if (must_drain) {
			simulation.running->now_ns += HIT_NS;
			simulator_catch_up();
		}
		simulation.running->first_missed_line = 0;
		get_line(address, true, LOCK_TRAFFIC);
		simulation.running->now_ns += simulation.costs.atomic_ns;
	}
	return peek((uintptr_t)address, size);
}

uint64_t
model_exchange(volatile void *address, size_t size, uint64_t value)
{
	const uint64_t found = begin_update(address, size);

	poke((uintptr_t)address, size, value);
	return found;
}

uint64_t
model_fetch_add(volatile void *address, size_t size, uint64_t value)
{
	const uint64_t found = begin_update(address, size);

	poke((uintptr_t)address, size, found + value);
	return found;
}

uint64_t
model_cas(volatile void *address, size_t size, uint64_t expected, uint64_t desired)
{
	const uint64_t found = begin_update(address, size);

	if (found == truncated(expected, size))
		poke((uintptr_t)address, size, desired);
	return found;
}

void
model_hints(uint32_t count)
{
	model_pending_hints += count;
}

uint32_t
model_hints_a_ms(void)
{
	if (simulation.running == NULL)
		return 0;
	return (uint32_t)fmin(NS_PER_MS / simulation.costs.hint_ns, UINT32_MAX);
}

void
model_wait(const volatile void *address, size_t size, uint64_t seen)
{
	struct sim_thread *const self = simulation.running;

	if (self == NULL)
		return;
	self->pauses++;
	simulator_catch_up();
	struct cache_line *const line = line_at(address);

	if (peek((uintptr_t)address, size) != truncated(seen, size) ||
	    line_hit_ns(line, self, false) < 0) {
		model_hints(1);
		return;
	}
	line_poll(line, self);
	simulator_block();
}

void
model_delay(uint64_t ns)
{
	if (simulation.running == NULL)
		return;
	simulation.running->now_ns += (double)ns;
	simulation.counts.delays_ns += (double)ns;
	simulation.delays_end_ns = fmax(simulation.delays_end_ns, simulation.running->now_ns);
}

void
model_zero(void *memory, size_t bytes)
{
	struct sim_thread *const self = simulation.running;

	model_fence();
	for (size_t at = 0; self != NULL && at < bytes; at += MODEL_LINE_BYTES)
		self->now_ns += fmax(MODEL_LINE_BYTES / ZEROED_BYTES_PER_NS,
		    line_prefetch_ns(line_at((char *)memory + at), self, true));
	memset(memory, 0, bytes);
}

void
model_fstat(void)
{
	model_delay(simulation.machine->fstat_ns);
}

void
model_count_acquisition(void)
{
	simulation.counts.acquisitions++;
	steps_when_acquired = simulation.counts.steps;
}

uint32_t
model_thread(void)
{
	return simulation.running != NULL ? simulation.running->index : UINT32_MAX;
}

_Noreturn void
model_refuse(const char *lock, const char *cause)
{
	error_set(simulation.error, ERROR_INPUT, "the model can't run %s: %s", lock, cause);
	simulation.ending = ENDED_IN_ERROR;
	for (;;)
		simulator_block();
}

void
model_count_pause(void)
{
	simulation.running->pauses++;
}

void
model_mark_shared(const volatile void *address)
{
	if (simulation.running != NULL)
		line_use_at(address)->has_atomic = true;
}

bool
model_is_shared(const volatile void *address, bool writes)
{
	if (simulation.running == NULL)
		return false;
	struct line_use *const use = line_use_at(address);

	if (use->first_user == NULL)
		use->first_user = simulation.running;
	use->has_others |= use->first_user != simulation.running;
	use->is_written |= writes;
	return use->has_atomic || (use->has_others && use->is_written);
}

void
model_flush(const volatile void *address, size_t size)
{
	if (pending_store(address, size) != NULL)
		model_fence();
}

uint32_t
model_cpu_count(void)
{
	return simulation.machine->cpu_count;
}

double
simulator_now_ns(void)
{
	return charge_hints()->now_ns;
}

uint64_t
simulator_pauses(void)
{
	return charge_hints()->pauses;
}

static void
thread_main(void)
{
	simulation.work(simulation.running->index);
	model_fence();
	finished_threads++;
	simulator_block(); /* for ever */
}

void
simulator_begin(void)
{
	simulation.threads = new_for_simulation(struct sim_thread, simulation.thread_count);
	for (uint32_t i = 0; i < simulation.thread_count; i++) {
		struct sim_thread *const thread = &simulation.threads[i];
		const struct sim_event resume = {simulator_switch_to, thread};

		*thread = (struct sim_thread){.resume = resume,
		    .index = i,
		    .cpu = simulation.cpus[i],
		    .request = {.granted = resume, .thread = thread},
		    .store_request = {
			.granted = {on_store_granted, thread}, .thread = thread, .to_write = true}};
	}
	event_count = 0;
	coherence_begin();
	kernel_clock_begin();
}

void
simulator_run(void)
{
	model_pending_hints = 0;
	finished_threads = 0;
	steps_when_acquired = 0;
	each_item (struct sim_thread, thread, simulation.threads, simulation.thread_count) {
		if (!fiber_init(&thread->fiber, thread_main)) {
			error_set(simulation.error, ERROR_ENVIRONMENT,
			    "cannot make stacks for the simulated threads: %s", strerror(errno));
			simulation.ending = ENDED_IN_ERROR;
			return;
		}
		schedule_event(0, &thread->resume);
	}
	while (simulation.ending == ENDED_WELL && event_count > 0)
		run_next_event();
	if (simulation.ending == ENDED_WELL && finished_threads < simulation.thread_count)
		simulation.ending = ENDED_HUNG;
}

void
simulator_end(void)
{
	for (uint32_t i = 0; i < simulation.thread_count; i++)
		fiber_free(&simulation.threads[i].fiber);
	arena_free(&simulation.arena);
}
