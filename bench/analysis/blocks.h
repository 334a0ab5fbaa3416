/*
 * Sorts a run's samples into blocks, finds each block's regime, and marks disturbed samples.
 *
 * A block is one sample of each lock, taken back to back. A probe times a cache line's transfer
 * between two CPUs, before and after each sample. A regime is a level at which that latency stays
 * for a while: it changes when a host moves virtual CPUs, and every lock's speed changes with it.
 */
#ifndef ANALYSIS_BLOCKS_H
#define ANALYSIS_BLOCKS_H

#include "samples/results.h"

/* Each regime holds at least 2% of the probes. */
enum { MAX_REGIMES = 50 };

/* From the lowest latency up. There is always at least one. */
struct regimes {
	size_t count;
	double latency_ns[MAX_REGIMES]; /* the median, or NAN without probes */
	double below_ns[MAX_REGIMES];   /* where the next one starts */
};

/* Sorts the probes, which must be positive. Each is the mean over `pairs` pairs of CPUs. */
struct regimes regimes_find(double *probes_ns, size_t count, uint32_t pairs);
size_t regimes_classify(const struct regimes *, double probe_ns);

/*
 * One stalled waiter holds up a whole FIFO queue, so this limit is on the sum over the threads.
 * On an idle machine with 2 CPUs, it sets aside 1-5% of the samples.
 */
#define MOST_LOST_SHARE 0.05

struct judged_sample {
	uint32_t index; /* in the results' samples, or in their details */
	uint8_t regime; /* that of most of its block's probes */
	bool is_disturbed;
};

/* A cell that failed has none. */
struct cell_samples {
	const struct cell *cell;
	const struct group *group;
	const struct regimes *regimes; /* each thread count has its own CPUs, and so its own */
	struct judged_sample *samples; /* by rising round */
	struct judged_sample *details; /* each is a block by itself */
	size_t sample_count, detail_count;
};

struct blocks {
	struct cell_samples *cells; /* one for each of the results' cells */
	struct regimes *regimes;    /* by thread count */
};

struct blocks blocks_find(const struct results *);
void blocks_free(struct blocks *, size_t cell_count);

/* A regime's latency varies by about a tenth from run to run. */
#define SAME_REGIME_RATIO 1.25

#endif
