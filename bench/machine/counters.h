/* The calling thread's hardware counters, where the kernel offers them. */
#ifndef MACHINE_COUNTERS_H
#define MACHINE_COUNTERS_H

enum counter { CYCLES, INSTRUCTIONS, CACHE_MISSES, COUNTER_COUNT };

struct counters {
	int files[COUNTER_COUNT];
};

/* They count in user space only, which is all that most users are allowed. */
struct counters counters_start(void);
/* NAN for one that isn't available, or that had to share the hardware. */
void counters_stop(struct counters, double counts[COUNTER_COUNT]);

#endif
