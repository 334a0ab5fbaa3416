/* A worker's threads. They are pinned once, and sleep between samples. */
#ifndef MEASURE_THREAD_POOL_H
#define MEASURE_THREAD_POOL_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "measure/host/topology.h"
#include "measure/probe.h"
#include "measure/window.h"

/* A wake-up call that is remembered until one thread waits for it. */
struct event {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	bool pending;
};

void event_post(struct event *);
/* False if the time ran out first. */
bool event_wait_for(struct event *, uint64_t ns);

struct pool_member {
	alignas(ISOLATION_BYTES) struct event wake;
	struct thread_pool *thread_pool;
	uint32_t index, node;
	const uint32_t *cpu; /* its OS number; NULL if it is not to be pinned */
};

struct thread_pool {
	const struct topology *topology;
	bool pinned; /* every thread is */
	struct pool_member *members;
	struct thread_state **thread_states;
	struct probe *probes; /* MAX_PROBE_PAIRS of them, the same for the process's life */
	/* What a thread runs when its `wake` is posted. */
	void (*work)(void *context, uint32_t thread);
	void *context;
	struct event done;
};

/*
 * Starts `size` threads. They are pinned to `cpus` in order, starting over if there are more
 * threads than CPUs. Without `cpus` they aren't pinned. The pool lasts until the process exits.
 */
bool thread_pool_start(struct thread_pool *, const struct topology *, uint32_t size,
    const uint32_t *cpus, size_t cpu_count, struct error *);

#endif
