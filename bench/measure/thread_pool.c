/* Starts and pins a worker's threads, and has the events that wake them. */
#include "measure/thread_pool.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"

static void
event_init(struct event *event)
{
	pthread_mutex_init(&event->mutex, NULL);
	pthread_cond_init(&event->changed, NULL);
}

void
event_post(struct event *event)
{
	pthread_mutex_lock(&event->mutex);
	event->pending = true;
	pthread_mutex_unlock(&event->mutex);
	pthread_cond_signal(&event->changed);
}

static void
event_wait(struct event *event)
{
	pthread_mutex_lock(&event->mutex);
	while (!event->pending)
		pthread_cond_wait(&event->changed, &event->mutex);
	event->pending = false;
	pthread_mutex_unlock(&event->mutex);
}

bool
event_wait_for(struct event *event, uint64_t ns)
{
	const uint64_t until_ns = clock_read_ns(CLOCK_REALTIME) + ns;
	const struct timespec until = {(time_t)(until_ns / NS_PER_S), (long)(until_ns % NS_PER_S)};

	pthread_mutex_lock(&event->mutex);
	while (
	    !event->pending && pthread_cond_timedwait(&event->changed, &event->mutex, &until) == 0)
		continue;
	const bool posted = event->pending;
	event->pending = false;
	pthread_mutex_unlock(&event->mutex);
	return posted;
}

enum { STACK_BYTES = 512 * 1024 };

static void *
member_main(void *argument)
{
	struct pool_member *const member = argument;
	struct thread_pool *const thread_pool = member->thread_pool;

	/* Threads start one at a time, so this is no race. */
	thread_pool->pinned &=
	    member->cpu != NULL && topology_pin(thread_pool->topology, *member->cpu);
	/* Allocated after pinning, so that it lies on this thread's NUMA node. */
	thread_pool->thread_states[member->index] =
	    alloc_aligned_zeroed(ISOLATION_BYTES, sizeof(struct thread_state));
	event_post(&thread_pool->done);
	for (;;) {
		event_wait(&member->wake);
		thread_pool->work(thread_pool->context, member->index);
	}
	return NULL;
}

static int
start_member(struct pool_member *member)
{
	pthread_attr_t attributes;
	pthread_t thread;

	event_init(&member->wake);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	const int cause = pthread_create(&thread, &attributes, member_main, member);
	pthread_attr_destroy(&attributes);
	return cause;
}

bool
thread_pool_start(struct thread_pool *thread_pool, const struct topology *topology, uint32_t size,
    const uint32_t *cpus, size_t cpu_count, struct error *error)
{
	*thread_pool = (struct thread_pool){
	    .topology = topology,
	    .pinned = true,
	    .members = alloc_aligned_zeroed(ISOLATION_BYTES, size * sizeof(struct pool_member)),
	    .thread_states = new_array(struct thread_state *, size),
	};
	event_init(&thread_pool->done);
	for (uint32_t i = 0; i < size; i++) {
		struct pool_member *const member = &thread_pool->members[i];
		const uint32_t *const number = cpu_count > 0 ? &cpus[i % cpu_count] : NULL;
		const struct cpu *const cpu =
		    cpu_count > 0 ? topology_find(topology, *number) : NULL;

		*member = (struct pool_member){.thread_pool = thread_pool,
		    .index = i,
		    .node = cpu != NULL ? cpu->node : 0,
		    .cpu = number};
		const int cause = start_member(member);
		if (cause != 0)
			return fail_environment(error,
			    "cannot start thread %" PRIu32 " of %" PRIu32
			    ": %s; ask for fewer, or raise ulimit -u",
			    i + 1, size, strerror(cause));
		event_wait(&thread_pool->done);
	}
	/* This thread touches the shared data first, which puts that on thread 0's NUMA node. */
	if (cpu_count > 0 && thread_pool->pinned)
		topology_pin(topology, cpus[0]);
	thread_pool->probes =
	    alloc_aligned_zeroed(ISOLATION_BYTES, MAX_PROBE_PAIRS * sizeof(struct probe));
	return true;
}
