/* The state of a simulation, which the simulator's files share. A process runs one at a time. */
#ifndef MODEL_SIMULATOR_H
#define MODEL_SIMULATOR_H

#include "base/alloc.h"
#include "base/fiber.h"
#include "base/random.h"
#include "model/model.h"
#include "model/operations.h"

/* When its time comes, handle(owner) is called. */
struct sim_event {
	void (*handle)(void *owner);
	void *owner;
};

/* A thread's request to read or write a cache line. */
struct line_request {
	struct sim_event granted; /* happens when the line arrives */
	struct sim_thread *thread;
	bool to_write, is_update;
	enum traffic traffic;
	double asked_ns;

	/* The rest is set by coherence.c. A reader too may be handed ownership. */
	enum line_service { SHARED, HANDED_OVER, FETCHED_BY_SIBLING, UPDATED_AT_HOME } service;
	double reply_ns; /* what the thread must still wait, after the line is free for others */
	struct cache_line *line;
	struct line_request *next;
};

enum { STORE_BUFFER = 32 };

struct sim_thread {
	struct fiber fiber;
	struct sim_event resume;
	uint32_t index, cpu;
	struct sim_core *core;
	double now_ns;   /* its own clock, which may be ahead of the simulation's */
	uint64_t pauses; /* how often it has waited or backed off */
	struct line_request request, store_request;
	struct sim_thread *next_poller; /* of the line that it polls */
	/* Its walk through adjacent lines of data: the latest, and the first to miss, or 0. */
	uintptr_t walk_line, first_missed_line;

	/* While it sleeps on a futex. */
	struct sim_thread *previous_sleeper, *next_sleeper;
	uint32_t futex_bits;
	double deadline_ns; /* INFINITY once it is woken */
	struct sim_event timer;

	bool draining; /* it is blocked until its store buffer is empty */
	uint32_t first_store, store_count;
	struct buffered_store {
		volatile void *address;
		size_t size;
		uint64_t value;
		enum traffic traffic;
		double issued_ns;
	} stores[STORE_BUFFER];
};

struct model_counts {
	uint64_t acquisitions, transfers[TRAFFIC_COUNT];
	uint64_t steps;          /* the simulator's own work */
	double longest_pause_ns; /* the longest backoff or wake-up */
	double delays_ns;        /* summed over the threads */
	uint64_t sleeps;         /* on a futex */
};

/* Set the first group of members, zero the rest, and call simulator_begin(). */
extern struct simulation {
	const struct model_machine *machine;
	struct costs costs;
	double latency_scale; /* 1, except with costs_what_if() */
	const uint32_t *cpus; /* by thread */
	uint32_t thread_count;
	struct random random;
	void (*work)(uint32_t thread);
	void (*on_progress)(void); /* called now and then */
	struct error *error;       /* gets the cause of ENDED_IN_ERROR */

	struct arena arena; /* lasts until simulator_end() */
	struct sim_thread *threads;
	struct sim_thread *running; /* NULL in set-up */
	double now_ns;              /* the time of the latest event */
	double delays_end_ns;       /* until then, some thread is known to be working or waking */
	struct model_counts counts;
	enum simulation_end { ENDED_WELL, ENDED_HUNG, ENDED_IN_ERROR } ending;
} simulation;

#define new_for_simulation(type, count) \
	((type *)arena_keep(&simulation.arena, new_array(type, count)))

/* simulation.c. In a worker, this takes one sample on the simulated machine. */
bool simulate_sample(struct worker *, const struct request *, struct answer *, struct error *);

/* simulator.c */

/* Set-up may use the model's operations from here on. */
void simulator_begin(void);
/* Sets the simulation's `ending`. */
void simulator_run(void);
void simulator_end(void);
void schedule_event(double time_ns, struct sim_event *);
/* The handler of a thread's `resume` event. It runs the thread until that blocks. */
void simulator_switch_to(void *thread);

/* These are for the running thread. The first runs all earlier events, and returns the time. */
double simulator_catch_up(void);
void simulator_block(void);
double simulator_now_ns(void);
uint64_t simulator_pauses(void);
/* Unlike model_delay(), this doesn't put off the finding that the lock has hung. */
void simulator_pause(double ns);

/* coherence.c */

/* What is known of a line's users. It starts zeroed, and has no effect on coherence. */
struct line_use {
	const struct sim_thread *first_user;
	bool has_others, is_written, has_atomic;
	struct futex_queue *futexes; /* a list, of those whose words are in the line */
};

void coherence_begin(void);
double cpu_latency_ns(uint32_t from, uint32_t to);
struct cache_line *line_at(const volatile void *address);
/* Unlike line_at(), this doesn't count as the line's first use for model_identity(). */
struct line_use *line_use_at(const volatile void *address);
/* The time of an access that hits in the core's cache; negative for a miss. */
double line_hit_ns(struct cache_line *, const struct sim_thread *, bool to_write);
void line_request(struct cache_line *, struct line_request *);
/* Call when a request is granted, and use the line at once. Returns the time that this takes. */
double line_received(const struct line_request *);
/* Call as any write takes effect. */
void line_written(struct cache_line *, const struct sim_thread *);
/* Resumes the thread once the line is written. Until then, polling costs nothing. */
void line_poll(struct cache_line *, struct sim_thread *);
/*
 * Gets a line of data at once, for a miss that overlaps others. Returns the time that it adds,
 * which is one transfer divided by the misses in flight. If others are queued for the line, it does
 * nothing and returns a negative number.
 */
double line_prefetch_ns(struct cache_line *, const struct sim_thread *, bool to_write);

/* futex.c */

void kernel_clock_begin(void);

#endif
