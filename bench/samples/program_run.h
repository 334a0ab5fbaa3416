/* One run of a real program under one lock, from `exec`. */
#ifndef SAMPLES_PROGRAM_RUN_H
#define SAMPLES_PROGRAM_RUN_H

#include "base/record.h"

#define SYSTEM_LOCK "system"

enum purpose { TIMED_RUN, COLD_RUN, PROFILED_RUN, PURPOSE_COUNT };

/* Of one call site, one mutex, or all. */
struct waiting {
	double acquisitions, waited, wait_ns, hold_ns, hold_error_ns;
};

struct site_record {
	struct waiting figures;
	uint64_t offset;
	const char *module, *function, *file;
	double line;
	const char *name; /* of the mutex, for a wait that never ended */
};

struct mutex_record {
	struct waiting figures;
	const char *name;
	double pid;
	uint64_t site_count;
	const struct site_record *sites; /* the hottest */
	size_t listed_sites;
};

struct mutexes_record {
	struct waiting figures;
	uint64_t count, processes, unlisted_acquisitions, failed_tries, open_waits;
	double unlisted_wait_ns;
	const struct mutex_record *hottest;
	size_t listed;
	const struct site_record *longest_open_wait;
	bool complete;
};

/* How many processes loaded the library, and what they used. */
struct interposed_record {
	uint32_t processes;
	bool mutexes, libc_only_mutexes, rwlocks;
};

struct program_run {
	uint32_t round;
	const char *lock;
	const char *status, *failure; /* a failed run has no times */
	enum purpose instrument;
	double real_ns, user_ns, system_ns;
	uint32_t program_threads;
	bool left_processes, suspended;
	const struct interposed_record *interposed;
	const struct mutexes_record *mutexes;
};

/* The first reads any run, and writes one that failed. */
extern const struct record_type PROGRAM_RUN_RECORD, TIMED_RUN_RECORD;

#endif
