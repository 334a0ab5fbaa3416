/* A sweep is what the user asked to measure: candidates, scenarios and thread counts. */
#ifndef MEASURE_SWEEP_H
#define MEASURE_SWEEP_H

#include "compile/compiler.h"
#include "measure/backend.h"
#include "measure/host/topology.h"
#include "samples/results.h"

/* A lock to measure. In `ab` it may be that of another lockbench program. */
struct candidate {
	const char *lock;
	enum side side;
	const char *program; /* NULL for this one */
};

/* What preflight.c found out about a scenario. */
struct scenario_needs {
	double *set_up_ns; /* by thread count and then candidate; NULL if negligible */
	uint64_t warm_up_ns;
	bool takes_no_lock;
};

struct sweep {
	enum run_kind kind;
	const struct backend *backend;
	const char *own_program; /* how to run this program as a worker */
	struct topology topology;
	struct placement placement;
	const char *placement_name;
	bool wants_pinning;
	uint64_t *cpu_numbers; /* by thread, for the most threads that a worker may have */
	uint32_t cpu_count;    /* how many threads can run at once */

	struct strings locks;
	struct compiler compiler;
	struct candidate *candidates;
	size_t candidate_count;
	size_t block_size;                /* each group of this many candidates is compared */
	struct pairs_record ab;           /* of RUN_PAIRS */
	const struct origin_record *from; /* or NULL */
	struct scenario *scenarios;
	size_t scenario_count;
	struct scenario_needs *needs; /* by scenario; NULL if none has any */
	unsigned instruments;         /* a bit for each instrument_kind */
	uint32_t *threads;            /* rising */
	size_t thread_count;

	uint64_t duration_ns, window_ns;
	bool window_was_chosen;
	uint64_t budget_ns; /* no round starts that would pass it; 0 for none */
	uint32_t rounds;
	uint64_t seed;

	struct plan *scorecard; /* runs after the sweep's own plan; or NULL */
	struct condition_record conditions[CONDITION_COUNT];
	size_t condition_count;
};

/* sweep.c */

uint32_t sweep_most_threads(const struct sweep *);
/* The OS numbers of the CPUs that this many threads run on; none if unpinned. */
struct numbers sweep_cpus(const struct sweep *, uint32_t threads);
/* Compiles the units that its samples or checks need and this program lacks. */
bool sweep_build_units(struct sweep *, struct error *);
/* The first record of a results file. */
struct run_record sweep_run_record(const struct sweep *, const char *label, char *const *argv);
void sweep_free(struct sweep *);

/* candidates.c: chooses the candidates. Among names, "all" stands for this build's locks. */

/* Adds locks that are all compared with each other. */
bool enter_locks(struct sweep *, const struct strings *names, struct pairs defines, struct error *);
/* Whether a side of `ab` is another lockbench program, rather than a lock. */
bool is_program(const char *side);
/* Adds the two sides of `ab`. Two programs are compared on each of `names`. */
bool enter_sides(struct sweep *, char *const sides[2], const struct strings *names, struct error *);
/* Whether the other programs have the sweep's workloads. */
bool check_side_workloads(const struct sweep *, struct error *);

/* scenarios.c: makes the scenarios, as the product of the lists that the user gave. */

/* A list that wasn't given is empty. The texts must last until exit. */
struct scenario_lists {
	struct strings workloads;
	struct numbers settings[SETTING_COUNT];
	struct strings page_locks;
	struct pairs params; /* a name may come several times */
};

#define USUAL_PAGE_LOCK "spin"

/* Call once the candidates and thread counts are set. The array is kept until exit. */
bool make_scenarios(struct sweep *, const struct scenario_lists *, struct scenario **,
    size_t *count, struct error *);
/* Whether a run without any of those lists has it. */
bool scenario_is_default(const struct scenario *);

/* preflight.c: finds out what the workloads take to set up and to warm up. */

/*
 * Fills in the sweep's `needs`. A lock that fails here is left for the run to report. This
 * machine's memory is a limit if `is_for_this_machine`. `on_slow_set_up` is called at most once a
 * scenario.
 */
bool preflight_run(struct sweep *, bool is_for_this_machine,
    void (*on_slow_set_up)(const struct scenario *), struct error *);
/* The locks whose init returns an error for so many threads. The list is kept until exit. */
struct strings preflight_refusing_locks(
    const struct sweep *, const struct scenario *, uint32_t threads);

#endif
