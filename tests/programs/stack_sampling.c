/*
 * Feeds made-up waits to the light profile's sampling of stacks. Link it with --gc-sections, which
 * drops the rest of the profiler.
 */
#include "exec/preload/profile.c" /* NOLINT(bugprone-suspicious-include) */

#include "check.h"

enum { OFTEN = 1, SELDOM, STACK_COUNT };
enum { SITE = 0x1234, WAITS = 2000000, MEAN_TICKS = 100 };

static const char one_lock, other_lock;
static uint32_t true_stack;
static uint64_t lookups;

uint32_t
stack_number(uintptr_t site, uint32_t depth)
{
	CHECK(site == SITE && depth == MOST_FRAMES);
	lookups++;
	return true_stack;
}

/* Returns the stack that the profile gives the wait. */
static uint32_t
wait_from(uint32_t stack, const void *lock, uint64_t wait_ticks)
{
	true_stack = stack;
	return stack_of_light_wait(
	    &(struct attempt){.lock = lock, .site = SITE, .wait_ticks = wait_ticks});
}

int
main(void)
{
	struct random random = random_stream(1, 0);
	double given[STACK_COUNT] = {0}, real[STACK_COUNT] = {0};

	for (uint32_t i = 0; i < UNSAMPLED_WAITS; i++)
		CHECK(wait_from(OFTEN + i % 2, &one_lock, 1) == true_stack);

	/* One caller makes a tenth of the waits, but has half of the waiting time. */
	for (uint32_t i = 0; i < WAITS; i++) {
		const uint32_t stack = random_below(&random, 10) == 0 ? SELDOM : OFTEN;
		const uint32_t length =
		    random_below(&random, (stack == SELDOM ? 18 : 2) * MEAN_TICKS);

		real[stack] += length;
		given[wait_from(stack, &one_lock, length)] += length;
	}
	for (uint32_t stack = OFTEN; stack < STACK_COUNT; stack++)
		CHECK(given[stack] > 0.95 * real[stack] && given[stack] < 1.05 * real[stack]);
	CHECK(lookups < WAITS / 100);

	/* Neither a long wait nor a wait for another lock takes the sample's stack. */
	const uint32_t unsampled = wait_from(OFTEN, &one_lock, 0) == OFTEN ? SELDOM : OFTEN;

	CHECK(wait_from(unsampled, &one_lock, LONG_WAIT_TICKS) == unsampled);
	CHECK(wait_from(unsampled, &other_lock, 0) == unsampled);
}
