/* The first record of a results file. docs/results-format.md describes the keys. */
#ifndef SAMPLES_RUN_H
#define SAMPLES_RUN_H

#include "measure/host/facts.h"
#include "measure/host/topology.h"
#include "samples/scenario.h"

/*
 * A file states the oldest format version that reads it correctly. A reader of version 1 would
 * mistake reads for writes and rwlocks for mutexes, ignore a --metric, and treat two commands as
 * locks. A reader of version 2 would overlook a --rate, a --stall, roles and a scorecard.
 */
enum { FIRST_VERSION = 1, SECOND_VERSION, THIRD_VERSION, RESULTS_VERSION = THIRD_VERSION };

/* In order: written by run or simulate; by ab; by exec or ab --commands. */
enum run_kind { RUN_SWEEP, RUN_PAIRS, RUN_PROGRAM };

enum source { MEASURED, EMULATED, SIMULATED, SOURCE_COUNT };
enum side { BEFORE, AFTER, NO_SIDE, SIDE_COUNT };

extern const char *const SOURCE_NAMES[SOURCE_COUNT], *const SIDE_NAMES[SIDE_COUNT];

/*
 * One side of `ab`. A side that is a lock has only a name; a lockbench program has the rest too.
 */
struct side_record {
	const char *name;
	const struct build_facts *build;
	struct strings locks, workloads;
	uint32_t results_version; /* the newest that it writes; 0 for release 0.2.0 */
};

struct pairs_record {
	struct side_record before, after;
	bool of_builds; /* a side is another program */
	double threshold_pct, planned_s;
};

struct program_record {
	const char *command, *prepare, *load, *ready, *metric;
	struct strings prepares; /* instead of prepare: one for each of the run's locks */
	bool lower_is_better;
	struct strings commands; /* of ab --commands; each sample names its command as its lock */
	double budget_s;
	uint32_t max_threads, cpus;
	struct strings spinning; /* the locks that never sleep */
	double threshold_pct;
};

/* The mutex of a real program that a sweep imitates (--from). */
struct origin_record {
	const char *command, *mutex;
	const char *lock; /* our lock that replaced it, or that is most like it */
	uint32_t threads;
	double ops_per_sec;      /* its acquisitions, while it was in use */
	double run_share;        /* the share of the run for which it was in use */
	double other_wait_share; /* of the threads' time, at other locks or asleep */
	/* Release 0.2.0 didn't record these. */
	double wait_share;   /* of the threads' time while it was in use, waiting for it */
	double wakeup_share; /* wake-ups from condition variables, over its acquisitions */
	double busy_cpus;    /* how many CPUs the program kept busy, apart from that waiting */
	const char *long_hold_site; /* whose long holds caused most of the waiting, or NULL */
};

/* What the model was run with. Release 0.1.0 recorded only the first four, and `fitted`. */
struct costs {
	double atomic_ns;    /* an atomic update of a line that the core owns */
	double hint_ns;      /* a spin hint */
	double directory_ns; /* for which one request occupies a line's directory entry */
	double keep_ns;      /* mean time for which a core keeps a line that others want */
	double syscall_ns;   /* a call to sleep or to wake that does neither */
	double wake_ns;      /* the extra cost of a call that wakes a sleeper */
	double resume_ns;    /* from the start of the wake call until the sleeper runs */
	const char *family;
	bool far_atomics; /* an update of a contended line is made at its directory */
	/* Migratory lines move whole, and buffered stores ask for theirs at once. */
	bool owns_early;
	double misses_in_flight; /* how many independent misses a core overlaps */
	/* The factors by which transfers, the hint and the kernel's costs may be off. */
	double transfer_doubt, hint_doubt, kernel_doubt;
	/* From the validation: the best and worst host's median error in ratios. */
	double least_error_pct, most_error_pct;
	double band_scale;
	struct optional_bool fitted;
};

/* The standard conditions of a scorecard. measure/scorecard.c gives each one its scenario. */
enum condition {
	CONDITION_UNCONTENDED,
	CONDITION_CONTENDED,
	CONDITION_OVERSUBSCRIBED,
	CONDITION_STALLED,
	CONDITION_HOG,
	CONDITION_WAKEUPS,
	CONDITION_TAIL,
	CONDITION_COUNT /* also stands for a condition of a later release */
};

/* What a condition is scored by. The two waits come from samples with the latency instrument. */
enum scored_by { BY_OPS_PER_SEC, BY_VISITOR_WAIT, BY_P99_WAIT };

extern const char *const CONDITION_NAMES[CONDITION_COUNT];
extern const enum scored_by CONDITION_SCORED_BY[CONDITION_COUNT];

/*
 * A lock has collapsed in a condition if the best lock does this many times as many operations.
 * A run stops sampling a lock that is twice as far behind, so its row can have as few as 3 rounds.
 */
enum { COLLAPSE_FACTOR = 10 };

/* A condition that was run. Its samples are the group with this scenario and thread count. */
struct condition_record {
	enum condition condition;
	struct scenario scenario;
	uint32_t threads;
	bool is_in_sweep;        /* the run's own sweep has the same group */
	struct strings left_out; /* the locks that can't take so many threads */
};

/* A user's source file that was compiled for this run. */
struct source_record {
	const char *path, *sha256;
};

struct run_record {
	enum run_kind kind; /* not written; it follows from `ab` and `exec` below */
	uint32_t version;
	enum source source;
	const char *label, *started, *command, *placement;
	uint64_t seed, duration_ns;
	uint64_t window_ns; /* 0 for the usual one */
	uint32_t rounds;
	bool witness;
	struct strings locks;
	struct strings cflags, libs; /* for the user's headers */
	/* The simulated headers that test for an architecture, and were compiled for another one.
	 */
	struct strings other_branches;
	const struct scenario *scenarios;
	const struct edge *edges;
	const struct source_record *sources;
	const struct condition_record *scorecard; /* the conditions that were run, in their order */
	size_t scenario_count, edge_count, source_count, condition_count;
	struct machine_facts machine;
	struct build_facts build;
	const struct costs *model;
	const struct pairs_record *ab;
	const struct program_record *exec;
	const struct origin_record *from;
};

extern const struct record_type RUN_RECORD, SIDE_RECORD, COSTS_RECORD;

/* Whether it is from `ab --commands`. */
bool run_compares_commands(const struct run_record *);
/* Fills in the time, the command line and the build. `label` may be NULL. */
struct run_record run_record_new(const char *label, char *const *argv);

#endif
