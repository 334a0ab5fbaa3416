/*
 * What the driver and a worker process say to each other: a JSON object a line. The two may be
 * different builds, so add keys freely, but change none.
 *
 *	driver: {"protocol":1,"threads":N,"cpus":[...],"modules":[shared objects to load]}
 *	worker: {"protocol":1,"pinned":true,"build":{...},"locks":[...],"workloads":[...]}
 *	driver: a request for a sample, as below; or for a "trial" of stress.h
 *	worker: {"progress":true} now and then while a sample is overdue but moving, then the
 *	        sample's measurements, or {"failure":"..."} if the lock is at fault
 *
 * The measurements have the "code_offset" that really ran, and "code_offsets", how many the timed
 * loop has, if that is fewer than 16.
 *
 * The witness answers {"finding":"..."}. Any answer may be {"error":"..."}. After an answer with
 *"last":true, the worker exits.
 */
#ifndef WORKER_PROTOCOL_H
#define WORKER_PROTOCOL_H

#include "samples/scenario.h"
#include "worker/instrument_kind.h"
#include "worker/window.h"

#define WORKER_COMMAND "worker"

enum {
	PROTOCOL_VERSION = 1,
	/* Not the standard streams, which a user's lock may print to. */
	CHANNEL_FD = 3,
	/* Never written: its end tells the worker that the driver is gone. */
	LIFELINE_FD = 4,
};

struct request {
	const char *lock;
	struct scenario scenario;
	uint32_t threads;
	uint32_t cpu_count; /* fewer than `threads` if oversubscribed */
	struct window_times times;
	uint32_t code_offset; /* in bytes */
	uint32_t seed;
	enum instrument_kind instrument;
};

void report_progress(void);
json_t *request_encode(const struct request *);
/* The strings stay the message's. */
bool request_decode(struct request *, const json_t *message, struct error *);

#endif
