/* Seeded random numbers: SplitMix64 (Steele, Lea and Flood, OOPSLA 2014). */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

struct random {
	uint64_t state;
};

static inline uint64_t
random_next(struct random *random)
{
	uint64_t bits = random->state += 0x9e3779b97f4a7c15U;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
	return bits ^ bits >> 31;
}

static inline uint32_t
random_below(struct random *random, uint32_t bound)
{
	return (uint32_t)((random_next(random) >> 32) * bound >> 32);
}

/* The `index`-th of many unrelated generators that come from one seed. */
static inline struct random
random_stream(uint64_t seed, uint64_t index)
{
	struct random mixer = {seed};

	mixer.state = random_next(&mixer) ^ index;
	return (struct random){random_next(&mixer)};
}

static inline void
random_shuffle(struct random *random, uint32_t *items, size_t count)
{
	for (size_t left = count; left > 1; left--) {
		const uint32_t pick = random_below(random, (uint32_t)left);
		const uint32_t last = items[left - 1];

		items[left - 1] = items[pick];
		items[pick] = last;
	}
}

#endif
