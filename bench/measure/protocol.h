/*
 * The messages between the driver (the process that the user started) and a worker. Each is one
 * line of JSON. In `ab` the two may be different builds, so add keys freely, but change none.
 *
 * The driver sends a greeting and then requests, and each gets an answer. While a sample is overdue
 * but not hung, answers with only `progress` come first. A worker reports a slow set-up only when
 * the driver asks, so that a quick one wakes no extra thread.
 */
#ifndef MEASURE_PROTOCOL_H
#define MEASURE_PROTOCOL_H

#include "measure/window.h"
#include "samples/sample.h"

#define WORKER_COMMAND "worker"
/* The `failure` in the answer to REQUEST_SET_UP_COST, if an init function returned an error. */
#define SET_UP_FAILURE "could not be set up"

enum {
	PROTOCOL_VERSION = 1,
	/* Carries the messages. A user's lock may print to the standard streams. */
	CHANNEL_FD = 3,
	/* A byte asks whether the worker is setting up. EOF means that the driver is gone. */
	CONTROL_FD = 4,
};

struct greeting {
	uint32_t protocol, threads;
	struct numbers cpus;    /* one for each thread; none if they aren't pinned */
	struct strings modules; /* shared objects to load */
};

enum request_kind { REQUEST_SAMPLE, REQUEST_SET_UP_COST, REQUEST_WARM_UP_TIME };

/* Asks for a sample, or for a cost that preflight.c needs to plan a sweep. */
struct request {
	uint32_t kind; /* a request_kind */
	const char *lock;
	struct scenario scenario;
	uint32_t threads;
	uint32_t cpu_count; /* fewer than `threads` if oversubscribed */
	struct window_times times;
	uint32_t code_offset; /* in bytes */
	uint32_t seed;
	enum instrument_kind instrument;
	uint64_t set_up_ns; /* expected */
	bool takes_no_lock; /* the workload makes no lock, so its data is always shared */
};

/* What it costs to set up and free the shared data, and one thread's own data. */
struct set_up_cost {
	uint64_t shared_ns, own_ns, own_undo_ns;
	uint64_t shared_bytes, own_bytes;
	bool makes_no_lock;
};

struct answer {
	bool progress;
	bool setting_up;     /* with progress: the sample is being set up, or undone */
	double share;        /* with progress: how much of the sample is done, if known */
	bool last;           /* the worker exits after this answer */
	const char *error;   /* why the request could not be served */
	bool input;          /* with error: the user's input is the cause */
	const char *failure; /* what the lock did wrong */
	const char *finding; /* a fault in the workload's lock order, from the witness */

	/* To a greeting. */
	uint32_t protocol;
	bool pinned;
	bool reports_set_up; /* false in 0.2.0, which exits if CONTROL_FD gets a byte */
	struct side_record self;

	/* To each kind of struct request. */
	struct measurement measured;
	struct set_up_cost set_up;
	uint64_t warm_up_ns;

	/* To a tool's request. */
	uint64_t acquisitions; /* 0 if the request doesn't apply */
	uint32_t threads;      /* how many there were, if the tool chose that; else 0 */
	const char *gap;       /* why only a part of it was done */
};

extern const struct record_type GREETING_RECORD, REQUEST_RECORD, ANSWER_RECORD;

/* An answer in which nothing is set yet. */
struct answer answer_new(void);
/* False unless the line is of that type. What the message points to goes in the arena. */
bool message_read(
    const struct record_type *, void *message, const char *line, struct arena *, struct error *);

#endif
