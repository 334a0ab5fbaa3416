/*
 * The scorecard: each lock's score in each standard condition, and from those, which lock to use.
 * docs/scorecard.md gives the rules.
 */
#ifndef ANALYSIS_SCORECARD_H
#define ANALYSIS_SCORECARD_H

#include "analysis/summary.h"

/* One lock in one condition. */
struct score {
	enum condition condition;
	const struct row *row;       /* NULL if it has no score; the figures below are then NAN */
	struct observations figures; /* one for each round: ops/s, or a wait in ns */
	double figure;               /* their geometric mean */
	double value;                /* 1 for the best lock, and lower is worse */
	struct interval interval;    /* of the value, at 95% */
	bool collapses, starves, uses_much_cpu, is_disturbed;
};

enum question { WITH_OWN_CPUS, IN_ORDINARY_PROCESS, QUESTION_COUNT };

/* One lock, over the conditions that count for one question. */
struct assessment {
	const struct scored_lock *lock;
	bool lacks_a_score, collapses, starves;
	unsigned penalty;  /* scores decide only among the locks with the lowest */
	double log_scores; /* their sum */
	const struct score *lowest;
	bool is_answer; /* it is the best lock, or can't be told from that */
};

struct scored_lock {
	const char *name;
	bool failed, may_sleep;
	struct score scores[CONDITION_COUNT];
	struct assessment assessments[QUESTION_COUNT];
};

struct answer {
	/* Those that count. There are none if the needed one is absent. */
	enum condition conditions[CONDITION_COUNT];
	size_t condition_count;
	/* The best lock, and then those that can't be told from it. There may be none. */
	const struct assessment **locks;
	size_t lock_count;
	const struct scored_lock *runner_up; /* the best that is surely behind, or NULL */
	double runner_up_ratio;              /* its mean score, over that of the best */
	bool has_few_rounds, is_disturbed;   /* either leaves the answer open */
};

struct scorecard {
	const struct group *groups[CONDITION_COUNT]; /* NULL for a condition without samples */
	/* No lock kept up with the requests on a busy machine, so none has a score. */
	bool was_too_busy[CONDITION_COUNT];
	/* The regime in which the best lock was scored, if the run had several regimes. */
	double regimes_ns[CONDITION_COUNT];
	struct scored_lock *locks; /* in the run's order, without `none` */
	size_t lock_count;
	struct answer answers[QUESTION_COUNT];
};

#define each_scored_lock(item, card) \
	each_item (const struct scored_lock, item, (card)->locks, (card)->lock_count)

/* A question has no answer unless this condition ran, and counts for it. */
extern const enum condition NEEDED_CONDITIONS[QUESTION_COUNT];

/* It points into the summary, and needs no freeing. */
struct scorecard scorecard_make(const struct summary *);

#endif
