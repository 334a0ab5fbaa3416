/* A row's figures from --profile and --latency. What wasn't measured is NAN. */
#ifndef ANALYSIS_EXPLANATION_H
#define ANALYSIS_EXPLANATION_H

#include "analysis/histogram.h"
#include "analysis/summary.h"
#include "measure/host/system.h"

enum { MAX_PROFILED_LOCKS = 16 };

struct lock_profile {
	const char *name;
	/* With readers a lock has two profiles, for its writes and for its reads. */
	size_t writes; /* the index of the profile of its writes */
	const char *whole_name;
	double whole_wait_share; /* of both, kept in the profile of its writes */
	double count;            /* of the locks that have this name */
	double acquisitions, waited_share;
	double wait_share, hold_share; /* of the threads' time */
	double most_gain; /* an upper bound on the speed-up from removing this wait, or NAN */
};

struct profile {
	struct lock_profile locks[MAX_PROFILED_LOCKS];
	size_t lock_count; /* 0 without a profile */
	size_t bottleneck; /* the lock most waited for */
	bool oversubscribed;
	double outside_share;
	double counters[COUNTER_COUNT], switches; /* for each operation */
};

struct latency {
	struct histogram waits; /* in sixteenths of a ns */
	double max_ns, longest_run, clock_cost_ns, clock_step_ns;
	double window_ns; /* the shortest */
	bool is_of_worst_thread;
	bool is_starved; /* waits that neared the length of their window were common */
	bool may_be_cut_off;
	bool falls_behind; /* as in struct tail */
};

/* The worst thread is the one with the longest mean wait, in each window. */
enum whose_waits { OF_ALL_THREADS, OF_WORST_THREAD };

struct profile row_profile(const struct row *, const struct group *);
struct latency row_latency(const struct row *, enum thread_role, enum whose_waits);
/* Whether the worst thread waits far longer than the percentiles of all the threads suggest. */
bool row_latency_hides_a_thread(const struct row *, enum thread_role);
/*
 * The worst thread's waits if those of all would hide them. With more threads than CPUs some are
 * bound to sit out, so then it is always those of all.
 */
struct latency row_latency_to_compare(const struct row *, enum thread_role);
/* Whether a wait is so long that the end of its window may have cut off a longer one. */
bool wait_nears_window(double wait_ns, double window_ns);
/* In tail.c: the waits of all its threads together. */
struct latency row_all_waits(const struct row *);
/*
 * NAN if the lock can't keep up with its arrivals. Also NAN unless 10 waits lie beyond it, except
 * for starved threads, which never have many waits.
 */
double latency_percentile_ns(const struct latency *, double share);
/* Whether any row has a sample from this instrument. */
bool summary_has(const struct summary *, enum instrument_kind);

#endif
