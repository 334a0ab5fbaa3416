#include "analysis/doubts.h"

#include <math.h>

/* A delay is off if it misses by both of these. Its loop has steps of about a nanosecond. */
static const double DELAY_TOLERANCE = 0.1, DELAY_TOLERANCE_NS = 3;

static void
note_delay(struct doubts *doubts, struct missed_delay delay)
{
	const double miss_ns = fabs(delay.achieved_ns - (double)delay.asked_ns);

	if (doubts->missed.setting == NULL && miss_ns > DELAY_TOLERANCE_NS &&
	    miss_ns > DELAY_TOLERANCE * (double)delay.asked_ns)
		doubts->missed = delay;
}

void
doubts_note_row(struct doubts *doubts, const struct row *row, const struct scenario *scenario)
{
	doubts->starved_rows += row->ops < FEWEST_OPS_A_SAMPLE * (double)row->sample_count;
	note_delay(doubts,
	    (struct missed_delay){
		&SETTINGS[HOLD_SETTING], scenario->hold_ns, moments_mean(&row->hold_ns)});
	note_delay(doubts,
	    (struct missed_delay){
		&SETTINGS[THINK_SETTING], scenario->think_ns, moments_mean(&row->think_ns)});
}

void
doubts_note_run(struct doubts *doubts, const struct results *results)
{
	const struct machine_facts *const machine = &results->run.machine;
	double most_threads = results->run.kind == RUN_PROGRAM;

	for (size_t i = 0; i < results->group_count; i++) {
		most_threads = fmax(most_threads, results->groups[i].threads);
		doubts->unpinned |= results->groups[i].unpinned;
	}
	doubts->unpinned &= !string_equal(string_or(results->run.placement, ""), "none");
	doubts->throttled = machine->cpu_quota < fmin(most_threads, machine->cpus);
	for (size_t i = 0; i < results->detail_count; i++)
		doubts->snapshots += results->details[i].measured.snapshot;
}
