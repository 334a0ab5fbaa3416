/*
 * The simulated kernel: its futex, yield, sleep and clock. Each thread has a CPU of its own, so a
 * woken thread never waits for one, and a yield finds nothing else to run.
 */
#include <errno.h>
#include <math.h>

#include "model/simulator.h"

/* A queue's lock and its list head are 2 cache lines, which move to each caller in turn. */
enum { LINES_PER_QUEUE = 2 };
/* Linux lets an ordinary thread's timer fire this late, and on an idle CPU it does. */
static const double TIMER_SLACK_NS = 50000;
/* The time to read a clock without entering the kernel. It is an estimate, and isn't fitted. */
static const double CLOCK_READ_NS = 20;

/* The threads that are asleep on one futex word. */
struct futex_queue {
	const volatile void *word;
	struct sim_thread *first, *last;
	uint32_t last_cpu; /* of the latest caller */
	double free_ns;
	struct futex_queue *next; /* of another word in the same cache line */
};

/* The clock's reading when this simulation began, and the latest that it has given. */
static double clock_start_ns, latest_clock_ns;

static struct futex_queue *
queue_of(const volatile void *word)
{
	struct futex_queue **link = &line_use_at(word)->futexes;

	while (*link != NULL && (*link)->word != word)
		link = &(*link)->next;
	if (*link == NULL) {
		*link = new_for_simulation(struct futex_queue, 1);
		**link = (struct futex_queue){.word = word, .last_cpu = simulation.running->cpu};
	}
	return *link;
}

/* Unlike model_delay(), this doesn't put off the finding that the lock has hung. */
static void
spend(double ns)
{
	simulation.running->now_ns += round(ns);
	simulation.counts.delays_ns += round(ns);
}

/* Enters the kernel, and waits for the caller's turn at the word's queue. */
static struct futex_queue *
enter_kernel(const volatile void *word)
{
	const uint32_t cpu = simulation.running->cpu;

	spend(simulation.costs.syscall_ns / 2);
	model_fence();
	struct futex_queue *const queue = queue_of(word);
	const double now_ns = simulator_now_ns();

	queue->free_ns =
	    fmax(queue->free_ns, now_ns) + LINES_PER_QUEUE * cpu_latency_ns(queue->last_cpu, cpu);
	queue->last_cpu = cpu;
	spend(queue->free_ns - now_ns);
	simulator_catch_up();
	return queue;
}

static void
join_queue(struct futex_queue *queue, struct sim_thread *thread)
{
	thread->previous_sleeper = queue->last;
	thread->next_sleeper = NULL;
	*(queue->last == NULL ? &queue->first : &queue->last->next_sleeper) = thread;
	queue->last = thread;
}

static void
leave_queue(struct futex_queue *queue, struct sim_thread *thread)
{
	struct sim_thread *const previous = thread->previous_sleeper,
				 *const next = thread->next_sleeper;

	*(previous == NULL ? &queue->first : &previous->next_sleeper) = next;
	*(next == NULL ? &queue->last : &next->previous_sleeper) = previous;
	thread->deadline_ns = INFINITY;
}

/* A timer stays among the events when its thread is woken early, and then does nothing. */
static void
on_timer(void *owner)
{
	const struct sim_thread *const thread = owner;

	if (thread->deadline_ns <= simulation.now_ns)
		simulator_switch_to(owner);
}

static void
pause_for(double ns)
{
	simulator_pause(ns);
	simulator_catch_up();
}

int
model_futex_wait(const volatile void *word, uint32_t value, uint32_t bits, double timeout_ns)
{
	struct sim_thread *const self = simulation.running;
	const double longest_ns = timeout_ns + TIMER_SLACK_NS;

	if (self == NULL)
		return -EAGAIN;
	struct futex_queue *const queue = enter_kernel(word);

	self->pauses++;
	model_load(word, sizeof(value), LOCK_TRAFFIC);
	simulator_catch_up();
	/* No thread runs between this test and joining the queue, so no wake-up is lost. */
	if (*(const volatile uint32_t *)word != value) {
		spend(simulation.costs.syscall_ns / 2);
		return -EAGAIN;
	}
	join_queue(queue, self);
	simulation.counts.sleeps++;
	self->pauses++;
	self->futex_bits = bits;
	self->deadline_ns = self->now_ns + longest_ns;
	self->timer = (struct sim_event){on_timer, self};
	if (isfinite(timeout_ns))
		schedule_event(self->deadline_ns, &self->timer);
	simulator_block();
	if (isinf(self->deadline_ns))
		return 0;
	leave_queue(queue, self);
	simulation.counts.longest_pause_ns = fmax(simulation.counts.longest_pause_ns, longest_ns);
	pause_for(simulation.costs.resume_ns);
	return -ETIMEDOUT;
}

uint32_t
model_futex_wake(const volatile void *word, uint32_t most, uint32_t bits)
{
	const double resume_ns = simulation.costs.resume_ns;
	uint32_t woken = 0;

	if (simulation.running == NULL)
		return 0;
	struct futex_queue *const queue = enter_kernel(word);

	for (struct sim_thread *thread = queue->first; woken < most && thread != NULL;
	     thread = thread->next_sleeper) {
		const double runs_ns = simulation.running->now_ns + resume_ns;

		if ((thread->futex_bits & bits) == 0)
			continue;
		leave_queue(queue, thread);
		schedule_event(runs_ns, &thread->resume);
		simulation.delays_end_ns = fmax(simulation.delays_end_ns, runs_ns);
		simulation.counts.longest_pause_ns =
		    fmax(simulation.counts.longest_pause_ns, resume_ns);
		spend(simulation.costs.wake_ns);
		woken++;
	}
	spend(simulation.costs.syscall_ns / 2);
	return woken;
}

void
model_sleep(const volatile void *word, uint32_t value)
{
	model_futex_wait(word, value, UINT32_MAX, INFINITY);
}

void
model_wake(const volatile void *word, uint32_t most)
{
	model_futex_wake(word, most, UINT32_MAX);
}

void
model_yield(void)
{
	if (simulation.running == NULL)
		return;
	pause_for(simulation.costs.syscall_ns);
	model_fence();
}

void
model_nanosleep(uint64_t ns)
{
	if (simulation.running == NULL)
		return;
	model_fence();
	pause_for(simulation.costs.syscall_ns / 2 + (double)ns + TIMER_SLACK_NS +
	    simulation.costs.resume_ns);
}

uint64_t
model_clock_ns(void)
{
	double now_ns = latest_clock_ns + CLOCK_READ_NS;

	if (simulation.running != NULL) {
		simulation.running->now_ns += CLOCK_READ_NS;
		now_ns = clock_start_ns + simulator_catch_up();
	} else {
		clock_start_ns = now_ns;
	}
	latest_clock_ns = fmax(latest_clock_ns, now_ns);
	return (uint64_t)now_ns;
}

void
kernel_clock_begin(void)
{
	clock_start_ns = latest_clock_ns;
}
