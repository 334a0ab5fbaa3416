/* The state of instruments, with their arrivals, stalls and witness. Units don't see any of it. */
#ifndef MEASURE_INSTRUMENT_STATE_H
#define MEASURE_INSTRUMENT_STATE_H

#include <pthread.h>

#include "analysis/histogram.h"
#include "measure/backend.h"
#include "measure/window.h"
#include "samples/sample.h"
#include "workloads/support/setup.h"

/* arrivals.c: the open loop of --rate. */

/* One thread's schedule. Times are those of clock_ns(). */
struct arrivals {
	double mean_gap_ns; /* 0 in a closed loop */
	bool sleeps;        /* until an arrival, as it shares its CPU; otherwise it spins */
	struct random random;
	enum { WARMING_UP, COUNTING, ALL_SERVED } stage;
	double due_ns;         /* of the operation in progress */
	uint64_t waited_ns;    /* by that operation: to start, and then for the lock */
	uint64_t caught_up_ns; /* the last time in the window at which nothing was overdue */
	struct thread_state *thread_state;
	struct window *window;
};

/* Call just before the loop. The first operation is due at once. */
void arrivals_begin(struct arrivals *);
/*
 * Call after each operation. Adds its wait to the histogram if it was due in the window, and then
 * waits until the next is due.
 */
void arrivals_step(struct arrivals *, struct histogram *waits);
/* For a thread that stops: adds the window's unserved arrivals, with their waits so far. */
void arrivals_add_unserved(const struct arrivals *, struct histogram *waits);
/* Whether its backlog grew, so that its waits would be longer in a longer window. */
bool arrivals_fell_behind(const struct arrivals *);

/* stalls.c: --stall. */

/* One thread's stalls. Zeroed, it has none. */
struct stalls {
	uint64_t length_ns;
	uint32_t every;
	struct random random;
	/* In a run of `every` holds, the place of the next and of the one that stalls. */
	uint32_t place, stall_place;
	uint64_t count, slept_ns; /* as achieved */
	uint64_t waking_ns;       /* the part of `slept_ns` that it may have taken to wake up */
};

/* Call during each hold. It sleeps in one of each `every`, chosen at random. */
void stalls_note_hold(struct stalls *);

/* witness.c: --witness. */

enum { MAX_HELD_LOCKS = 32 };

struct held_locks {
	struct held_lock {
		struct work_lock lock;
		struct place place;
	} items[MAX_HELD_LOCKS];
	size_t count;
};

struct witness {
	const struct lock_kind *kinds;
	pthread_mutex_t mutex;
	/* [a][b]: where b was first taken while a was held. */
	struct lock_order {
		atomic_bool seen;
		struct place held, taken;
	} orders[MAX_LOCK_KINDS][MAX_LOCK_KINDS];
};

/* Call these just before the lock's own acquire and release. */
void witness_acquire(struct witness *, struct held_locks *, struct work_lock, struct place);
void witness_release(struct witness *, struct held_locks *, struct work_lock, struct place);
/* For an operation that ended with locks still held. */
_Noreturn void witness_report_leak(const struct witness *, const struct held_locks *);

/* instrument.c. Times are in clock ticks, unless their names end in _ns. */

/* Sums for one kind of lock. `waited` counts the acquisitions that had to wait. */
struct kind_tally {
	uint64_t acquisitions, waited, wait, hold;
};

struct tallies {
	struct kind_tally kinds[ROLE_COUNT][MAX_LOCK_KINDS];
	uint64_t in_locks;                  /* time spent waiting for or holding any lock */
	uint64_t run, longest_run;          /* acquisitions in a row by this thread */
	struct histogram waits[ROLE_COUNT]; /* those that began in the window */
	uint64_t early_wait[ROLE_COUNT];    /* one that began before it, timed from its start */
};

struct instrument {
	enum instrument_kind kind;
	enum { BEFORE_WINDOW, IN_WINDOW, AFTER_WINDOW } phase;
	const struct virtual_clock *virtual_clock; /* NULL for real time */
	uint32_t depth;                            /* how many locks it holds or waits for */
	uint64_t entered;                          /* when `depth` last left 0 */
	uint64_t start, end, start_ns, end_ns;
	enum thread_role access; /* of the wait that is open, or was last */
	struct open_read {
		uint64_t asked, got;
		bool is_retry;
	} reads[MAX_LOCK_KINDS];
	uint64_t asked; /* when the wait that is now open began; or 0 */
	struct waiting_span {
		uint64_t from, to;
		enum thread_role access;
	} early;    /* this operation's longest wait, if the window wasn't yet seen to be open */
	bool tried; /* every lock had a try_acquire, so `waited` is known */
	struct tallies live, kept; /* `kept` is a copy from the window's end */
	struct arrivals arrivals;
	struct stalls stalls;
	bool uses_conds;
	uint64_t summed_wait, last_got; /* since the acquire, if it uses condition variables */
	struct witness *witness;
	struct held_locks held;
};

/* An open loop's schedule is in nanoseconds, so those are also its instrument's ticks. */
static inline bool
is_open_loop(const struct instrument *instrument)
{
	return instrument->arrivals.mean_gap_ns > 0;
}

void instrument_begin(struct instrument *);
void instrument_end(struct instrument *);
/* For a thread that may still be queueing: returns an ended copy, which counts its wait so far. */
struct instrument *instrument_cut_short(
    const struct instrument *, const struct window *, struct arena *);

/* instrument_record.c: these merge the threads' instruments into a sample's record. */
const struct profile_record *instruments_profile(struct instrument *const *, uint32_t threads,
    const struct lock_kind *, bool has_readers, struct arena *);
const struct latency_record *instruments_latency(struct instrument *const *, uint32_t threads,
    enum thread_role, bool knows_owners, struct arena *);

#endif
