/*
 * A row holds the figures of one lock, in one scenario, at one thread count and in one regime.
 * What wasn't measured is NAN.
 *
 * A measured row has a confidence interval, from its rounds. A simulated row also has a band: the
 * range in which the model expects a real machine's rate.
 */
#ifndef ANALYSIS_ROW_H
#define ANALYSIS_ROW_H

#include "analysis/observations.h"
#include "samples/results.h"

/* The sums over a row's samples in one round. */
struct round_total {
	uint32_t round;
	double ops, wall_ns, lost_ns;
};

/* A row's place against the leader, which is the row with the highest rate or shortest tail. */
enum standing {
	UNRANKED, /* surely slower, or not ranked at all */
	BEST,
	TIED,    /* surely about as fast as the leader */
	UNCLEAR, /* neither surely slower, nor surely as fast */
};

/* What a fast lock gives up for its speed. */
struct drawback {
	const struct row *fairer;         /* a rival that is much fairer, or NULL */
	const struct row *shorter_wait;   /* one whose longest wait is much shorter, or NULL */
	const struct row *less_cpu;       /* one that is nearly as fast on much less CPU time */
	const char *starved_role;         /* the name of a role that it starves, or NULL */
	const struct row *faster_in_role; /* a rival that serves `slowed_role` far better */
	enum thread_role slowed_role;
};

/* The waits of an open loop. Its ops/s is set by --rate, so these are what it is judged by. */
struct tail {
	/* Its backlog grows, so a longer window would give longer waits. It then has no p99. */
	bool falls_behind;
	bool surely_falls_behind; /* in nearly every window, and not for the host's stalls */
	struct observations p99s; /* one for each round */
	double p99_ns;            /* their geometric mean */
	struct interval interval; /* of p99_ns, at 95% */
};

struct row {
	const struct cell *cell;
	const struct slice *slice; /* see summary.h */
	const char *lock;
	const char *tuned_base; /* the lock of which this is one of several variants, or NULL */
	const struct scenario *scenario;
	uint32_t threads;
	bool is_contended; /* it has several threads */
	bool is_oversubscribed;
	bool is_open_loop; /* its scenario has a rate */
	bool is_disturbed; /* it rests on disturbed samples, since too few others were left */
	const struct detail **details; /* its samples with an instrument, such as --latency */
	size_t detail_count;
	bool has_disturbed_details;

	/* Gathered by row_add(). */
	struct round_total *rounds; /* rising */
	size_t round_count;
	double *sample_rates;
	size_t sample_count;
	/* Samples that lost little time, and those of them in which a thread had no turn. */
	size_t unstalled_samples, starved_samples;
	struct moments fairness, hold_ns, think_ns, probe_ns, lock_transfers, data_transfers,
	    cost_spread;
	double ops, second_role_ops, wall_ns, sums[SUM_COUNT]; /* totals over its samples */
	double lost_ns, watched_ns; /* totals, over the windows whose lost time is known */

	/* Set by row_finish(). Rates are in ops/s. */
	struct observations rates;       /* one for each round */
	double rate;                     /* their geometric mean */
	double role_rates[ROLE_COUNT];   /* of all the operations of each role */
	double thread_rates[ROLE_COUNT]; /* of one thread in each role */
	struct interval interval;        /* of the rate, at 95% */
	struct interval band;            /* in which the model expects a real machine's rate */
	struct interval shown_interval;  /* the band if the row has one, or else `interval` */
	struct tail tail;
	struct description description; /* of the samples' rates */
	double lost_share; /* the threads' lost time, summed, over the windows' length */
	double cpus_used;  /* the threads' CPU time, summed, over the windows' length */
	double cpu_ns_per_op;
	double longest_wait_ns; /* the median of its windows' longest waits */
	bool is_simulated;
	bool starves_threads; /* on the model, some threads got hardly any turns */

	/* Set by slice_rank(). */
	double ratio_to_best;
	enum standing standing;
	struct drawback drawback; /* only a row that leads or ties is given rivals */
};

/* The fairness when half the threads have all the turns. Below it, a lock starves threads. */
#define STARVING_FAIRNESS 0.5

/* Samples must come in the order of their rounds. */
void row_add(struct row *, const struct sample *);
void row_finish(struct row *, const struct run_record *);
/* The figure by which it is judged: its rate, or in an open loop its p99. */
double row_figure(const struct row *);
/* That figure in each round. */
const struct observations *row_figures(const struct row *);
/*
 * The logarithm of a's rate over b's, paired by round; or in an open loop, of b's p99 over a's. So
 * it is positive if a is better. `most_bias` allows for their stalls.
 */
struct estimate row_log_ratio(const struct row *a, const struct row *b);
/* Measured rows are compared by their paired rounds, and simulated ones by their bands. */
bool row_is_surely_faster(const struct row *, const struct row *other, double alpha);
/* Whether its threads lost so much time that more rounds would not settle a close result. */
bool row_was_stalled(const struct row *);
/* How many of its operations only read. */
double row_reads(const struct row *);
/* The role whose threads are starved, or else ROLE_COUNT. */
enum thread_role row_starved_role(const struct row *);
/* Whether a thread had no turn in many of its windows, although it had a CPU. */
bool row_often_left_a_thread_out(const struct row *);
void row_free(struct row *);

/* tail.c: a part of row_finish(). It sorts the row's details by round. */
void row_estimate_tail(struct row *);

/* ranking.c: how a row compares with its rivals. */

/* A lock is as fast as the leader if it surely has this much of its speed. */
#define TIED_RATIO 0.95

/* A row needs samples to compete. The lock `none` is only a ceiling to compare with. */
bool row_competes(const struct row *);
/* The chance of error allowed to each comparison, if this many locks compete. */
double ranking_alpha(size_t competing_count);
struct drawback row_drawback(const struct row *winner, const struct row *rivals, size_t count);
bool row_uses_much_more_cpu(const struct row *, const struct row *rival);
/* Whether it is so much slower than the other row that its lock has collapsed. */
bool row_has_collapsed(const struct row *, const struct row *healthy);
/*
 * If the row has collapsed, the row that shows it: its own lock's at fewer threads, or else the
 * fastest rival's. NULL if it has not.
 */
const struct row *row_collapsed_from(const struct row *);
bool drawback_exists(struct drawback);

#endif
