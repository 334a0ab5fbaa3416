/*
 * Decides which sample is taken next, for sweeps and for real programs alike.
 *
 * A candidate is a lock, a build or a command. A series is a set of candidates that are compared
 * under the same conditions. A block is one sample of each candidate of a series, back to back and
 * in random order, so that they all meet the same drift of the machine. A round has one or more
 * blocks of every series, and is run in passes: each gives one timed block to every series that
 * still wants one.
 */
#ifndef MEASURE_SCHEDULER_H
#define MEASURE_SCHEDULER_H

#include "samples/sample.h"

/* One sample's place in the schedule. */
struct slot {
	uint32_t series;
	uint32_t place; /* of the candidate, in its series */
	uint32_t round;
	uint32_t block; /* counts all the blocks of the round */
	uint32_t pass;  /* counts this series' uninstrumented blocks in the round */
	enum instrument_kind instrument;
	uint32_t seed; /* for the sample's own random choices */
};

struct scheduled_series {
	uint32_t candidate_count;
	bool *retired; /* by place; set one, and that candidate gets no more samples here */
};

/* Set the first two groups of members, and zero the rest. */
struct scheduler {
	/* False ends the run. A candidate's failure is no error: mark it as retired. */
	bool (*take_sample)(void *context, const struct slot *, struct error *);
	/* Called after a series' blocks in each pass. If NULL, a round has one pass. */
	bool (*wants_another_pass)(void *context, uint32_t series, uint32_t pass);
	void (*end_round)(void *context);
	void *context;

	struct scheduled_series *series;
	size_t series_count;
	uint64_t seed;
	unsigned instruments; /* a bit for each instrument_kind that gets a block in each round */
	bool is_paired;       /* a block is of no use unless it has all its candidates */
	uint32_t least_rounds, most_rounds;
	uint64_t budget_ns;       /* if 0, it runs `most_rounds` */
	double spare_rounds;      /* the part of the budget to leave unused, as so many rounds */
	double expected_round_ns; /* used until a round has been timed */

	bool is_stopped; /* set this, and no further round starts */
	uint32_t round, block;
	uint32_t expected_rounds; /* revised before each round */
};

/* Runs one block of each series with this instrument, ahead of the rounds. */
bool scheduler_run_once(struct scheduler *, enum instrument_kind, struct error *);
bool scheduler_run_rounds(struct scheduler *, struct error *);

#endif
