/* Reasons to doubt the figures of a run or a comparison, each with what to do about it. */
#include <inttypes.h>
#include <math.h>

#include "analysis/explanation.h"
#include "report/report.h"
#include "report/verdicts.h"

enum { SUSPECT_RATIO = 100, MOST_VALUES_NAMED = 4, MOST_SCENARIOS_NAMED = 3 };
enum { FEWEST_OPS_A_SAMPLE = 20, FEWEST_STALLS_A_ROUND = 5 };
/* A delay is off if it misses by both of these. Its loop has steps of about a nanosecond. */
static const double DELAY_TOLERANCE = 0.1, DELAY_TOLERANCE_NS = 3;
/* A sleep overruns by the time to wake up, however short it is. */
static const double STALL_TOLERANCE_NS = 30e3;

/* "96-192 threads on counter; 192 threads on fstat", or NULL if no row is disturbed. */
static const char *
disturbed_places(const struct summary *summary)
{
	const char *first_threads = NULL;
	struct text places = {0};
	size_t count = 0;
	bool are_alike = true;

	each_item (const struct curve, curve, summary->curves, summary->curve_count) {
		struct thread_set disturbed = {0};

		each_slice (slice, curve)
			each_row (row, slice)
				if (row->is_disturbed)
					thread_set_add(&disturbed, slice);
		const char *const threads = thread_set_in_words(&disturbed);

		first_threads = string_or(first_threads, threads);
		are_alike = are_alike && threads != NULL && string_equal(threads, first_threads);
		if (threads != NULL && ++count <= MOST_SCENARIOS_NAMED)
			text_add_item(&places, "; ", "%s on %s", threads,
			    scenario_title(curve->slices->scenario));
	}
	if (count > MOST_SCENARIOS_NAMED)
		text_add(&places, "; and %zu more scenario%s", count - MOST_SCENARIOS_NAMED,
		    plural(count - MOST_SCENARIOS_NAMED));
	const char *const each = keep(places.chars);

	return are_alike && count > 1 ? string_kept("%s in every scenario", first_threads) : each;
}

static void
warn_of_disturbance(struct strings *warnings, const struct summary *summary)
{
	const char *const places = disturbed_places(summary);
	bool has_disturbed_details = false;

	each_slice (slice, summary)
		each_row (row, slice)
			has_disturbed_details |= row->has_disturbed_details;
	if (summary->anomalies.absent_regime_ns > 0)
		strings_add(warnings,
		    "some rows were never measured in a regime near %s, and are left out",
		    regime_name(summary->anomalies.absent_regime_ns));
	if (places != NULL)
		strings_add(warnings,
		    "some figures come from disturbed samples, because too few samples were "
		    "undisturbed (%s); stop other programs, or choose quieter --cpus, and run "
		    "again",
		    places);
	if (has_disturbed_details)
		strings_add(warnings,
		    "some profiles or latencies come from disturbed samples, because no sample was "
		    "undisturbed; stop other programs, and run again");
}

static void
warn_of_conditions(struct strings *warnings, const struct summary *summary)
{
	const struct results *const results = summary->results;
	const struct run_record *const run = summary->run;
	const bool wants_pinning = !string_equal(string_or(run->placement, ""), "none");
	bool is_unpinned = false;

	each_item (const struct group, group, results->groups, results->group_count)
		is_unpinned |= group->unpinned;
	if (!results->complete)
		strings_add(warnings,
		    "the results are partial: the run did not finish, or the file was cut short");
	if (wants_pinning && is_unpinned)
		strings_add(
		    warnings, "threads could not be pinned, so the scheduler chose their CPUs");
	if (!wants_pinning && run->kind != RUN_PROGRAM && isolation_in_words(&run->machine) != NULL)
		strings_add(warnings, "%s", isolation_in_words(&run->machine));
	if (slow_clock_in_words(&run->machine) != NULL)
		strings_add(warnings, "%s", slow_clock_in_words(&run->machine));
	if (run->model != NULL && is_known_false(run->model->fitted))
		strings_add(warnings, "the model's costs were not the fitted ones");
	for (size_t i = 0; i < run->other_branches.count; i++)
		strings_add(warnings,
		    "%s has #if branches by architecture. Those for %s were compiled, not those "
		    "for the simulated CPU. If their delays differ, simulate a copy that has the "
		    "right branches",
		    run->other_branches.items[i], string_or(run->build.target, "another CPU"));
	if (machine_lacks(&run->machine, "futex"))
		strings_add(warnings,
		    "the system had no futex, so any lock of ours that would sleep only yielded");
	if (summary->anomalies.throttled && run->kind != RUN_PROGRAM)
		strings_add(warnings,
		    "a cgroup quota of %.3g CPUs throttled the runs with more threads than that; "
		    "lift the quota, or lower --threads",
		    run->machine.cpu_quota);
	if (results->code_offset_count > 0)
		strings_add(warnings,
		    "some loops ran at only %" PRIu32 " code offset%s, so a difference of a few "
		    "percent may come from code alignment alone",
		    results->code_offset_count, plural(results->code_offset_count));
	if (results->samples_written > 0 && results->samples_written != results->sample_records)
		strings_add(warnings,
		    "the file was edited or damaged: it has %zu samples, but the run wrote %zu",
		    results->sample_records, results->samples_written);
}

/* Waits that may have outlasted their samples. */
static void
warn_of_long_waits(struct strings *warnings, const struct summary *summary)
{
	const struct results *const results = summary->results;
	struct strings starving = {0}, outwaiting = {0};
	double shortest_window_ns = NAN;
	size_t snapshots = 0;

	each_item (const struct detail, detail, results->details, results->detail_count)
		snapshots += detail->measured.snapshot && detail->measured.latency == NULL;
	each_slice (slice, summary) {
		each_row (row, slice) {
			if (row_often_left_a_thread_out(row))
				strings_add_once(&starving, row->lock);
			for (size_t i = 0; i < row->detail_count && !row->tail.falls_behind; i++) {
				const struct measurement *const sample = &row->details[i]->measured;

				if (!wait_nears_window(longest_wait_ns(sample), sample->wall_ns))
					continue;
				shortest_window_ns = fmin(shortest_window_ns, sample->wall_ns);
				strings_add_once(&outwaiting, row->lock);
			}
		}
	}
	if (snapshots > 0)
		strings_add(warnings,
		    "%zu instrumented sample%s ended with threads still queueing, and gave no "
		    "profile or latencies; a lock that collapses may have none",
		    snapshots, plural(snapshots));
	if (starving.count > 0)
		strings_add(warnings,
		    "with %s, a thread often got no turn in a whole sample. Longer samples may "
		    "change the result; try --window 200ms, and --latency to see the waits",
		    locks_in_brief(starving));
	if (outwaiting.count > 0)
		strings_add(warnings,
		    "a wait for %s lasted nearly the whole window of %s, so the true longest wait "
		    "may be far longer; raise --duration",
		    locks_in_brief(outwaiting), format_duration(shortest_window_ns).chars);
}

/* A warning if the delay that this setting asks for was missed; or NULL. */
static const char *
missed_delay(const struct row *row, size_t setting, double achieved_ns)
{
	const uint64_t asked_ns = field_integer(&SETTINGS[setting].field, row->scenario);
	const bool is_stall = setting == STALL_SETTING;
	const double tolerance_ns = fmax(
	    is_stall ? STALL_TOLERANCE_NS : DELAY_TOLERANCE_NS, DELAY_TOLERANCE * (double)asked_ns);

	if (!(fabs(achieved_ns - (double)asked_ns) > tolerance_ns))
		return NULL;
	return string_kept("a %s of %s really took %.0f ns; %s", setting_name(&SETTINGS[setting]),
	    format_time(asked_ns).chars, achieved_ns,
	    is_stall ? "the host is slow to wake a thread" : "the CPU's speed may be changing");
}

/* Settings that didn't have the effect that they were meant to. */
static void
warn_of_settings(struct strings *warnings, const struct summary *summary)
{
	const char *missed = NULL; /* only the first */
	bool lacks_readers = false, has_few_stalls = false;
	size_t rough_rows = 0;

	each_slice (slice, summary) {
		each_row (row, slice) {
			const double stalls = row->sums[SUM_STALLS];

			missed = string_or(
			    missed, missed_delay(row, HOLD_SETTING, moments_mean(&row->hold_ns)));
			missed = string_or(
			    missed, missed_delay(row, THINK_SETTING, moments_mean(&row->think_ns)));
			/* On shared CPUs, a holder's wait to get one back is the lock's fault. */
			if (missed == NULL && !row->is_oversubscribed &&
			    scenario_has_stalls(row->scenario))
				missed = missed_delay(
				    row, STALL_SETTING, row->sums[SUM_STALLED_NS] / stalls);
			lacks_readers |= row->scenario->writers != NOT_SET &&
			    row->cell->role_threads[READING] == 0;
			has_few_stalls |= row->scenario->stall_ns > 0 &&
			    stalls < FEWEST_STALLS_A_ROUND * (double)row->round_count;
			rough_rows += row->ops < FEWEST_OPS_A_SAMPLE * (double)row->sample_count;
		}
	}
	if (missed != NULL)
		strings_add(warnings, "%s", missed);
	if (lacks_readers)
		strings_add(warnings, "rows with no more threads than --writers have no readers");
	if (has_few_stalls)
		strings_add(warnings,
		    "some rows had under %d stalls a round; raise --duration, or lower "
		    "--stall-every",
		    FEWEST_STALLS_A_ROUND);
	if (rough_rows > 0)
		strings_add(warnings,
		    "%zu row%s timed fewer than %d operations in each sample, which gives very "
		    "rough figures; raise --window",
		    rough_rows, plural(rough_rows), FEWEST_OPS_A_SAMPLE);
}

void
add_run_warnings(struct strings *warnings, const struct summary *summary)
{
	warn_of_disturbance(warnings, summary);
	warn_of_conditions(warnings, summary);
	warn_of_long_waits(warnings, summary);
	warn_of_settings(warnings, summary);
	strings_add_all(warnings, &summary->tool_warnings);
}

/* Gets one of the conditions that compared runs should share. False if `index` is past the last. */
static bool
condition_of(const struct run_record *run, size_t index, struct pair *condition)
{
	const struct machine_facts *const machine = &run->machine;
	const struct pair all[] = {{"host", machine->host}, {"arch", machine->arch},
	    {"cpu", machine->cpu}, {"allowed_cpus", machine->allowed_cpus}, {"os", machine->os},
	    {"governor", machine->governor}, {"boost", machine->boost},
	    {"virtualisation", machine->virtualisation},
	    {"cpu_quota",
		isnan(machine->cpu_quota) ? "none" : string_kept("%g", machine->cpu_quota)},
	    {"compiler", run->build.compiler}, {"flags", run->build.flags},
	    {"--cflags", strings_join(&run->cflags, " ")},
	    {"--libs", strings_join(&run->libs, " ")}, {"source", SOURCE_NAMES[run->source]},
	    {"model", costs_in_words(run)}, {"placement", run->placement},
	    {"duration", string_kept("%s", format_time(run->duration_ns).chars)},
	    {"window",
		run->window_ns > 0 ? string_kept("%s", format_time(run->window_ns).chars) :
				     "the usual"}};

	*condition = all[index % COUNT_OF(all)];
	return index < COUNT_OF(all);
}

static void
warn_of_differences(struct strings *warnings, const struct summary *runs, size_t count)
{
	struct pair condition;

	for (size_t index = 0; count > 0 && condition_of(runs->run, index, &condition); index++) {
		struct strings seen = {0};

		for (size_t i = 0; i < count && seen.count < MOST_VALUES_NAMED; i++) {
			condition_of(runs[i].run, index, &condition);
			strings_add_once(&seen,
			    condition.value != NULL ? string_kept("\"%s\"", condition.value) :
						      "unknown");
		}
		const char *const values = list_in_full(seen);

		if (seen.count > 1)
			strings_add(warnings, "the files differ in %s: %s", condition.name, values);
	}
}

void
add_comparison_warnings(struct strings *warnings, const struct comparison *comparison)
{
	if (comparison->summary != NULL) {
		add_run_warnings(warnings, comparison->summary);
		return;
	}
	for (size_t i = 0; i < comparison->summary_count; i++) {
		struct strings own = {0};

		add_run_warnings(&own, &comparison->summaries[i]);
		for (size_t j = 0; j < own.count; j++)
			strings_add(warnings, "%s: %s",
			    SIDE_NAMES[i < comparison->sets[BEFORE].run_count ? BEFORE : AFTER],
			    own.items[j]);
		strings_free(&own);
	}
	warn_of_differences(warnings, comparison->summaries, comparison->summary_count);
	each_change (change, comparison)
		if (comparison->kind == OF_MEASURES && isfinite(change->log_ratio.value) &&
		    fabs(change->log_ratio.value) > log(SUSPECT_RATIO))
			strings_add(warnings,
			    "%s differs over %d-fold; check the sides' units and decimal marks",
			    change_name(change), SUSPECT_RATIO);
	for (int side = BEFORE; side <= AFTER; side++)
		strings_add_all(warnings, &comparison->sets[side].warnings);
}
