/* A job is one sample in progress, in a worker. */
#ifndef MEASURE_JOB_H
#define MEASURE_JOB_H

#include "measure/host/system.h"
#include "measure/instrument_state.h"
#include "measure/worker.h"

/* One thread's own set-up, and what it measured about itself. */
struct job_thread {
	alignas(ISOLATION_BYTES) struct work_setup setup;
	uint64_t elapsed_ns;
	double lost_ns; /* time off its CPU; NAN if that can't be told from sleeping in the lock */
	double hold_ns, think_ns; /* as achieved */
	double switches, counters[COUNTER_COUNT];
};

enum probe_moment { PROBE_BEFORE, PROBE_AFTER };

struct job {
	struct window window;
	struct request request;
	const struct backend *backend;
	struct thread_pool *thread_pool; /* empty unless the threads are real */
	const struct lock_type *lock, *page_lock;
	const struct loop_type *loop;
	uint32_t code_offset;
	uint32_t code_offset_count; /* 0 unless it is a timed loop */
	double params[MAX_PARAMS];
	struct instrument **instruments; /* by thread; NULL for the timed loop */
	struct witness witness;
	struct work_setup setup;
	struct work_shared *shared; /* NULL if each thread has its own copy */
	struct job_thread *threads;
	uint32_t probe_pairs;
	double probes_ns[2][MAX_PROBE_PAIRS];
	/* How many threads have passed each stage. */
	alignas(ISOLATION_BYTES) _Atomic uint64_t probed;
	_Atomic uint64_t set_up, stopped, finished;
};

/* job.c */

/* The unit that times this lock in this scenario. If it names no lock, it calls a UNIT_LOCK. */
struct unit_key timed_loop_key(
    const struct workload_type *, const struct scenario *, const char *lock);
/* Looks up the lock and the workload that the request names. */
bool job_prepare(struct job *, struct worker *, const struct request *, struct error *);
/* These set up the shared data, and one thread's own data. A failure is kept in the job. */
bool job_set_up(struct job *, struct thread_state *const *thread_states);
bool job_set_up_thread(struct job *, uint32_t thread, uint32_t node);
/* Sets up, and wakes the pool's threads to run the loop. The last to end posts its `done`. */
bool job_start(struct job *);
/* The names of the workload's locks. */
const struct lock_kind *job_lock_kinds(const struct job *);
/* Call after the set-up. */
bool job_makes_no_lock(const struct job *);
void job_free(struct job *);

/* job_result.c */

/*
 * Fills in the counts and the instruments' records, or the lock's failure. `all_stopped` is false
 * if threads are still queueing for the lock. What the answer points to goes in the arena.
 */
bool job_fill_answer(
    const struct job *, bool all_stopped, struct answer *, struct arena *, struct error *);

/* sampler.c: the start_threads() and serve() of THREAD_BACKEND. */

bool sampler_start(struct worker *, uint32_t threads, struct error *);
bool sampler_serve(struct worker *, const struct request *, struct answer *, struct error *);

/* preflight_worker.c */

/* Sets up and frees the shared data and thread 0's own, as for the job's number of threads. */
void time_set_up_cost(struct job *, struct answer *, struct arena *);
/* Runs the workload until its speed stops rising. */
void time_warm_up(struct job *, struct answer *);

#endif
