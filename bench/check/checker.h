/*
 * The order checker, which runs a lock's own code on a model of weak memory. It tries many random
 * schedules of small test cases, and traces a fault to the memory orders that are too weak. Its
 * parts follow from the bottom up. The lock calls into it through operations.h.
 */
#ifndef CHECK_CHECKER_H
#define CHECK_CHECKER_H

#include "base/random.h"
#include "base/text.h"
#include "check/operations.h"
#include "compile/lock_type.h"

/* The memory model has a few threads. Without it there may be 1,024 and one more. */
enum { MOST_THREADS = 4, MANY_THREADS = 1025 };

/* memory.c: C11's memory model. */

/*
 * Forgets all stores. An access goes back one more store with a chance of 1 in `stale_odds`, or
 * never if that is 0. With no `random` the model is off, and only the real memory is accessed.
 */
void memory_reset(struct random *, uint32_t stale_odds);
void memory_set_stale_odds(uint32_t stale_odds);
/* Returns the value that the access found. The real memory always holds the last store. */
uint64_t memory_access(uint32_t thread, const struct checked_access *);
void memory_fence(uint32_t thread, enum ordering);
/* The kernel's barriers and locks: a full fence, which happens after every earlier system call. */
void memory_system_call(uint32_t thread);
/* Puts all seq_cst operations so far before all later ones, as a long time between them would. */
void memory_let_time_pass(void);
/* The bytes from the address to the end of its location; 0 if this run hasn't accessed it. */
size_t memory_tracked_bytes(uintptr_t address);
/* Marks the present point in a thread's run. */
uint32_t memory_timestamp(uint32_t thread);
/* Whether that point happens before the other thread's present. */
bool memory_happens_before(uint32_t thread, uint32_t timestamp, uint32_t other);

/* heap.c: the lock's memory. */

/* Empties the heap, and gives the unit's static variables the values that they were loaded with. */
void heap_clear(uint32_t threads);
/* These allocate and initialise, with bytes on each side that the lock must not write. */
struct lock *heap_new_lock(const struct lock_type *, uint32_t threads);
struct lock_ctx *heap_new_context(const struct lock_type *, struct lock *, uint32_t thread);
/* Call before each access that isn't to a stack. It ends the run if the access is a fault. */
void heap_check_access(uintptr_t address, size_t size, bool is_write);
/* These save and restore a snapshot of the heap and the static variables. */
void heap_save(void);
void heap_restore(void);
/* Returns all the allocated memory, and in `saved` the snapshot's copy of it. */
uint32_t *heap_words(size_t *count, const uint32_t **saved);

/* position.c: where an access is in the lock's source. */

/* A call within the lock that wasn't inlined. There is just one for each chain of callers. */
struct call {
	uintptr_t code; /* the return address */
	struct call *outer, *first_inner, *next;
};

/* An address in the lock's code, or 0; and the call that it runs in, or NULL. */
struct code_position {
	uintptr_t code;
	const struct call *call;
};

/* Returns the call that `outer` makes at `code`. `outer` is NULL outside the lock. */
struct call *call_enter(struct call *outer, uintptr_t code);
/* Runs a program of binutils on a unit's file, and returns its lines. It has none if that fails. */
struct strings binutils_lines(
    const char *program, const char *flag, const char *option, const char *file, const char *input);
/* Has the address looked up together with the next one whose line is needed, which is quicker. */
void position_prefetch(uintptr_t code);
/* PATH:LINE, or the code's offset if there are no line numbers. */
const char *position_line(uintptr_t code);
/* Such as "atomics.h:3 (called from lock.h:20)", with `remark` before the parenthesis. */
const char *position_name(struct code_position, const char *remark);
/*
 * For a signal's handler: the innermost caller that is in the same unit as `last_code`, or else
 * `last_code`. `is_trap` says that an instruction of the unit raised the signal.
 */
uintptr_t code_on_stack(uintptr_t last_code, bool is_trap);

/* coverage.c: which of the lock's atomic accesses have run. */

/* Notes that the access runs. True if it, or a call that led to it, first ran in this stage. */
bool coverage_note(struct code_position);
void coverage_next_stage(void);
/* Lists the lock's accesses, for the next two functions. False if it can't. */
bool coverage_load(const struct lock_type *);
/* How many have yet to run, counting every copy that the compiler made. */
size_t coverage_left(void);
/* The lines of those that never ran, or NULL. */
const char *coverage_never_ran(void);

/* schedule.c: one run of a few threads. */

enum fault {
	FAULT_NONE,
	FAULT_TWO_HOLDERS,
	FAULT_RACE,
	FAULT_READER_AND_WRITER,
	FAULT_LATE_READ,
	FAULT_TORN_READ,
	FAULT_ASLEEP,
	FAULT_SPINNING,
	FAULT_FREED,
	FAULT_OUTSIDE_LOCK,
	FAULT_OUTSIDE_CONTEXT,
	FAULT_CRASH,
	FAULT_EXIT,
	FAULT_OVERTAKEN,
	FAULT_NO_INIT,
	FAULT_UNMODELLED, /* a limit of the checker, and no fault of the lock */
};

/* The legal ways in which a wait or a sleep may end without a wake-up. */
enum wait_event {
	EVENT_SPURIOUS,
	EVENT_INTERRUPTED,
	EVENT_SLEEP_CUT_SHORT,
	EVENT_TIMED_OUT,
	EVENT_WORD_CHANGED,
	EVENT_COUNT
};

struct schedule_options {
	uint64_t seed;
	uint32_t series;          /* in each series, a seed gives another schedule */
	unsigned withheld_events; /* a bit for each event that must not happen */
	/*
	 * A random stall or a stale load would end a long run of hand-overs. A steady schedule has
	 * neither, except for a while after an access that coverage_note() calls new.
	 */
	bool is_steady;
};

struct schedule_result {
	enum fault fault;
	struct code_position at;
	const char *cause;                        /* of FAULT_UNMODELLED */
	struct code_position events[EVENT_COUNT]; /* where each last happened */
};

/* The same options give the same schedule. */
struct schedule_result schedule_run(
    uint32_t threads, void (*body)(uint32_t thread), struct schedule_options);
/* Runs just that thread, without the memory model. */
struct schedule_result schedule_run_alone(uint32_t thread, void (*body)(uint32_t thread));
/*
 * Runs a fixed schedule on a new heap, without the memory model. A thread runs only in the time
 * slices that it gets from the controller, which is `body(threads)`.
 */
struct schedule_result schedule_run_fixed(uint32_t threads, void (*body)(uint32_t thread));

/* The steps and yields of all runs so far. Effort is limited by these, and never by the clock. */
extern uint64_t steps_taken;
/* If set, this is called often, for as long as runs take steps. */
extern void (*on_steps)(void);

/* Only a `body` may call the next ones. */
uint32_t schedule_random(uint32_t bound);
/* A lock that takes too many steps between two calls of this counts as hung. */
void schedule_note_progress(void);
/* A point at which another thread may run. */
void schedule_step(void);
/* Another thread runs now, if one can. In a fixed schedule, this ends the time slice. */
void schedule_switch(void);
/* Waits until all others sleep, or none has written for `quiet_steps`, or `most_steps` pass. */
void schedule_long_stall(uint64_t quiet_steps, uint64_t most_steps);
void schedule_set_suspended(uint32_t thread, bool is_suspended);
/* The other threads run only if this one can't, for so many steps. */
void schedule_stall_others(uint32_t steps);
bool schedule_is_steady(void);
/* The controller's fault gets the position at which the last time slice ended. */
_Noreturn void schedule_fail(enum fault);
/* The slice ends sooner if the thread sleeps, and a little later if it is amid a change. */
void schedule_give_slice(uint32_t thread, uint32_t steps);
/* False if it is asleep or has ended. */
bool schedule_can_run(uint32_t thread);

/* What the threads of a fixed schedule have done. */
extern struct fixed_trace {
	uint64_t changes;  /* the writes that changed a word */
	uint64_t checksum; /* the same whenever all those words are */
	uint64_t touched;  /* has a bit, by a hash, for each word that the last slice accessed */
	struct code_position at; /* the access that the last slice stopped at */
} fixed_trace;

/* test_cases.c: what the threads do with the lock. */

struct test_case {
	void (*body)(uint32_t thread);
	uint32_t threads, rounds, locks;
	uint32_t try_mask; /* a bit for each thread that tries before it waits */
	uint32_t divisor;  /* the case runs the plan's number of schedules, divided by this */
	uint64_t age;      /* how often the lock has been acquired before the case starts */
};

struct test_plan;

struct order_check {
	const char *name;
	uint32_t threads; /* the most that it uses */
	const struct test_case *cases;
	size_t case_count;
	/* If set, this runs the check. After a fault, the plan holds just the part that failed. */
	struct test_outcome (*run)(struct test_plan *);
	const char *circumstance; /* a report puts it after what the lock did; may be NULL */
	unsigned trait;           /* the check applies only to a lock that claims this */
	bool is_fixed;            /* it has fixed schedules, and no weak memory */
	bool seeks_fix;           /* it runs new paths, on which an order may be too weak */
};

/* The slow paths come last, since they report the accesses that no check has reached. */
enum { ORDER_CHECK_COUNT = 8, SLOW_PATHS = ORDER_CHECK_COUNT - 1 };
extern const struct order_check ORDER_CHECKS[ORDER_CHECK_COUNT];

struct test_plan {
	const struct lock_type *type;
	struct order_check check;
	uint32_t schedules;
	uint64_t most_steps;
	uint32_t *least_schedules;       /* for each case; NULL except in a search for a fix */
	struct schedule_options options; /* but for the seed */
};

/* Its strings last until exit. */
struct test_outcome {
	struct schedule_result result;     /* of the last schedule */
	const struct test_case *test_case; /* that it belongs to; NULL in a fixed schedule */
	uint32_t seed;                     /* and its number in that case */
	uint32_t threads;                  /* 0 unless the check chose their number */
	uint64_t acquisitions;
	bool out_of_steps;   /* a case ran only some of its schedules */
	const char *gap;     /* why the check is incomplete; or NULL */
	const char *failure; /* from order_check_run(): what the lock did, and what would fix it */
};

/* Runs the cases, always on the same schedules. Stops at a fault, or after `most_steps`. */
struct test_outcome run_test_cases(const struct test_plan *);

/* For a case in another file. An acquisition is a writer's if this schedule has no readers. */
void test_acquire(uint32_t thread, uint32_t lock, bool to_read);
void test_release(uint32_t thread, uint32_t lock);

extern struct running_schedule {
	uint32_t seed, acquisitions;
	bool has_readers;
} this_schedule;

/* scale.c: faults that need many threads, or a long pause. */

struct test_outcome check_many_threads(struct test_plan *);
struct test_outcome check_paused_thread(struct test_plan *);

/* slow_paths.c: long spins, and long runs of hand-overs. */

struct test_outcome check_slow_paths(struct test_plan *);

/* fix.c: the orders and fences that the lock lacks. */

/* What a fix may add at a site. The search tries to do without them in this order. */
enum addition { ADD_FENCE_AFTER, ADD_FENCE_BEFORE, ADD_ON_FAILURE, ADD_ORDER, ADDITION_COUNT };

/* An instruction of the lock that accesses memory. Its order can be changed between runs. */
struct access_site {
	struct code_position at; /* it has a call only in the search for a fix */
	enum access_kind kind;
	enum ordering written; /* in the source */
	enum ordering order;   /* in use: that, or a weaker one in a mutant */
	enum ordering added[ADDITION_COUNT];
};

/* The sites that have been reached so far. They never move. */
struct access_site *sites_all(size_t *count);
/* Gives the access the order that is in use at its site. */
const struct access_site *sites_apply(struct checked_access *, const struct call *);
/* Adds a sentence on what fixes the failure. If nothing does, it says so unless `is_explained`. */
void fix_describe(
    struct text *, const struct test_plan *, const struct test_outcome *failure, bool is_explained);

/* diagnosis.c: what went wrong. */

/* The checker's entry point: runs one check, and explains any fault. */
struct test_outcome order_check_run(
    const struct lock_type *, const struct order_check *, uint32_t schedules, uint64_t most_steps);

#endif
