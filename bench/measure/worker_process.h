/* The driver's end of one worker process: starts it, sends it requests, and sees how it fails. */
#ifndef MEASURE_WORKER_PROCESS_H
#define MEASURE_WORKER_PROCESS_H

#include <sys/types.h>

#include "measure/protocol.h"
#include "measure/sweep.h"

/* Timeouts count waits of this length, not clock time, so that Ctrl-Z doesn't look like a hang. */
enum { WORKER_WAIT_MS = 500 };

/* Set `sweep`, and any others of the first group of members. Zero the rest. */
struct worker_process {
	const struct sweep *sweep; /* gives it its back end, and the units to load */
	const char *other_program; /* NULL for this program */
	bool muted;                /* its output is discarded */
	/* May be NULL. Gets the share of a sample that is done, and returns whether to wait on. */
	bool (*on_share)(void *context, double share);
	/* May be NULL. Called about twice a second during a slow set-up. */
	void (*on_set_up)(void *context);
	void *context;

	pid_t pid; /* 0 while no worker runs */
	int channel, control;
	uint32_t cpu_count; /* that its threads may use */
	bool pinned, reports_set_up;
	uint64_t last_message_ns;
	uint64_t set_up_ns; /* spent so far on this request */
	bool is_awaited;    /* the last request has no final answer yet */
	struct text unread;
	struct answer answer; /* lasts until the next one, or worker_free() */
	struct arena arena;
};

/* worker_process.c */

/* `cpus` has one for each thread, or none. */
bool worker_start(struct worker_process *, uint32_t threads, struct numbers cpus, struct error *);
/*
 * Sends a request and waits for its answer. If the worker dies, or shows no progress for
 * `timeout_ns` past the expected time, the answer has a failure. Time that the worker spends
 * waiting for a CPU (hang.c) or setting up doesn't count.
 */
bool worker_ask(struct worker_process *, const struct record_type *, const void *request,
    uint64_t expected_ns, uint64_t timeout_ns, struct error *);
/* The two halves of that. Receive again for as long as `is_awaited` is set. */
void worker_send(struct worker_process *, const struct record_type *, const void *request);
bool worker_receive(
    struct worker_process *, uint64_t expected_ns, uint64_t timeout_ns, struct error *);
/* If so, worker_receive() won't block, whatever poll() says of the channel. */
bool worker_has_unread_answer(const struct worker_process *);
/* Ends the worker if there is one, and returns its wait status. Its answer is kept. */
int worker_stop(struct worker_process *);
void worker_free(struct worker_process *);
/* Ignores a failure. The worker has then exited, which the next read will show. */
void write_to_worker(int fd, const char *text);

/* hang.c */

enum read_result {
	READ_OK,
	READ_HUNG,    /* each thread sleeps, or has had its share of CPU time */
	READ_STARVED, /* a thread still hasn't had its share, and we have given up */
	READ_SET_UP_TOO_LONG,
	READ_GARBLED,
	READ_EOF
};

/* Waits until the channel can be read. Returns one of the first three results. */
enum read_result await_worker(
    const struct worker_process *, uint64_t expected_ns, uint64_t timeout_ns);

#endif
