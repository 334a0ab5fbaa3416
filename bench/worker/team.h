/* A worker process's threads. They are pinned once, and sleep between samples. */
#ifndef WORKER_TEAM_H
#define WORKER_TEAM_H

#include "machine/topology.h"
#include "worker/event.h"
#include "worker/probe.h"
#include "worker/window.h"

struct member {
	alignas(ISOLATION_BYTES) struct event wake;
	struct team *team;
	uint32_t index, cpu, node;
	bool pinned;
};

struct team {
	const struct topology *topology;
	bool wants_pinning;
	bool pinned;
	uint32_t size;
	struct member *members;
	struct seat **seats;
	struct probe *probes; /* MAX_PROBE_PAIRS of them, the same for the process's life */
	/* What a woken member does. */
	void (*work)(void *context, uint32_t thread);
	void *context;
	struct event done;
};

/*
 * Starts `size` threads that go round `cpus` in order, or float if there are none. The threads
 * and the team last until the process exits.
 */
bool team_start(struct team *, const struct topology *, uint32_t size, const uint32_t *cpus,
    size_t cpu_count, struct error *);

#endif
