/* The one loop that runs rounds: it shuffles, watches the budget, and skips what has failed. */
#include "measure/scheduler.h"

#include <math.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"

static bool
is_skipped(const struct scheduler *scheduler, const struct slot *slot)
{
	const bool *const retired = scheduler->series[slot->series].retired;

	return scheduler->is_paired ? retired[BEFORE] || retired[AFTER] : retired[slot->place];
}

/* 0, 1, 2 and so on. */
static uint32_t *
new_sequence(size_t count)
{
	uint32_t *const sequence = new_array(uint32_t, count);

	for (uint32_t i = 0; i < count; i++)
		sequence[i] = i;
	return sequence;
}

/* `slot` gives the series, the pass and the instrument. */
static bool
run_block(struct scheduler *scheduler, struct slot slot, struct random *random, struct error *error)
{
	const uint32_t count = scheduler->series[slot.series].candidate_count;
	uint32_t *const order = new_sequence(count);
	bool ok = true;

	slot.round = scheduler->round;
	slot.block = scheduler->block++;
	random_shuffle(random, order, count);
	for (uint32_t i = 0; ok && i < count; i++) {
		slot.place = order[i];
		/* Drawn even if it is skipped, so that a failure changes no other sample's seed. */
		slot.seed = (uint32_t)random_next(random);
		if (!is_skipped(scheduler, &slot))
			ok = scheduler->take_sample(scheduler->context, &slot, error);
	}
	free(order);
	return ok;
}

/* One timed block, and in a round's first pass also a block for each instrument. */
static bool
run_series(struct scheduler *scheduler, uint32_t series, uint32_t pass, struct random *random,
    struct error *error)
{
	const unsigned kinds = 1U << INSTRUMENT_NONE | (pass == 0 ? scheduler->instruments : 0);

	for (enum instrument_kind kind = INSTRUMENT_NONE; kind < INSTRUMENT_KIND_COUNT; kind++) {
		const struct slot slot = {.series = series, .pass = pass, .instrument = kind};

		if ((kinds & 1U << kind) && !run_block(scheduler, slot, random, error))
			return false;
	}
	return true;
}

static void
end_round(struct scheduler *scheduler)
{
	scheduler->block = 0;
	scheduler->end_round(scheduler->context);
}

/* Each pass visits every series that wants more blocks, in a new random order. */
static bool
run_round(struct scheduler *scheduler, struct error *error)
{
	struct random random = random_stream(~scheduler->seed, scheduler->round);
	uint32_t *const active = new_sequence(scheduler->series_count);
	size_t active_count = scheduler->series_count;
	bool ok = true;

	for (uint32_t pass = 0; ok && active_count > 0; pass++) {
		size_t still_active = 0;

		random_shuffle(&random, active, active_count);
		for (size_t i = 0; ok && i < active_count; i++) {
			ok = run_series(scheduler, active[i], pass, &random, error);
			if (ok && scheduler->wants_another_pass != NULL &&
			    scheduler->wants_another_pass(scheduler->context, active[i], pass))
				active[still_active++] = active[i];
		}
		active_count = still_active;
	}
	free(active);
	end_round(scheduler);
	return ok;
}

/* Only the clock decides this. To stop when the result looks sure would raise false alarms. */
static uint32_t
rounds_that_fit(const struct scheduler *scheduler, uint64_t elapsed_ns)
{
	if (scheduler->budget_ns == 0)
		return scheduler->most_rounds;
	const double round_ns = scheduler->round > 0 ? (double)elapsed_ns / scheduler->round :
						       scheduler->expected_round_ns;
	const double rounds = (double)scheduler->budget_ns / round_ns - scheduler->spare_rounds;

	return (uint32_t)fmin(fmax(rounds, scheduler->least_rounds), scheduler->most_rounds);
}

bool
scheduler_run_rounds(struct scheduler *scheduler, struct error *error)
{
	const uint64_t start_ns = clock_ns();

	for (; !scheduler->is_stopped; scheduler->round++) {
		scheduler->expected_rounds = rounds_that_fit(scheduler, clock_ns() - start_ns);
		if (scheduler->round >= scheduler->expected_rounds)
			break;
		if (!run_round(scheduler, error))
			return false;
	}
	return true;
}

bool
scheduler_run_once(
    struct scheduler *scheduler, enum instrument_kind instrument, struct error *error)
{
	struct random random = {scheduler->seed};
	bool ok = true;

	for (uint32_t i = 0; ok && i < scheduler->series_count; i++)
		ok = run_block(scheduler, (struct slot){.series = i, .instrument = instrument},
		    &random, error);
	end_round(scheduler);
	return ok;
}
