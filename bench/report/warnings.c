/* Reasons to doubt the figures of a run or a comparison, each with what to do about it. */
#include <inttypes.h>
#include <math.h>

#include "report/report.h"
#include "report/verdicts.h"

enum { SUSPECT_RATIO = 100, MOST_VALUES_NAMED = 4, MOST_SCENARIOS_NAMED = 3 };

/* The thread counts of one scenario that have a disturbed row; NULL if there are none. */
static const char *
disturbed_threads(const struct slice *first, const struct slice *end)
{
	struct thread_set threads = {0};

	for (const struct slice *slice = first; slice < end; slice++)
		each_row (row, slice)
			if (row->is_disturbed)
				thread_set_add(&threads, slice, first);
	return threads.count > 0 ? thread_set_in_words(&threads) : NULL;
}

/* "96-192 threads on counter; 192 threads on fstat", or NULL if no row is disturbed. */
static const char *
disturbed_places(const struct summary *summary)
{
	const char *first_threads = NULL;
	struct text places = {0};
	size_t count = 0;
	bool are_alike = true;

	for (const struct slice *first = summary->slices, *end;
	     first != summary->slices + summary->slice_count; first = end) {
		end = scenario_end(summary, first);
		const char *const threads = disturbed_threads(first, end);

		first_threads = string_or(first_threads, threads);
		are_alike = are_alike && threads != NULL && string_equal(threads, first_threads);
		if (threads == NULL)
			continue;
		count++;
		if (count <= MOST_SCENARIOS_NAMED)
			text_add_item(
			    &places, "; ", "%s on %s", threads, scenario_title(first->scenario));
	}
	if (count > MOST_SCENARIOS_NAMED)
		text_add(&places, "; and %zu more scenario%s", count - MOST_SCENARIOS_NAMED,
		    plural(count - MOST_SCENARIOS_NAMED));
	const char *const each = keep(places.chars);

	return are_alike && count > 1 ? string_kept("%s in every scenario", first_threads) : each;
}

static void
warn_of_blocks(struct strings *warnings, const struct summary *summary)
{
	const struct anomalies *const anomalies = &summary->anomalies;
	const char *const places = disturbed_places(summary);

	if (anomalies->absent_regime_ns > 0)
		strings_add(warnings,
		    "some rows were never measured in a regime near %s, and are left out",
		    regime_name(anomalies->absent_regime_ns));
	if (places != NULL)
		strings_add(warnings,
		    "some figures come from disturbed samples, because too few samples were "
		    "undisturbed (%s); stop other programs, or choose quieter --cpus, and run "
		    "again",
		    places);
	if (anomalies->rows_with_disturbed_details > 0)
		strings_add(warnings,
		    "some profiles or latencies come from disturbed samples, because no sample was "
		    "undisturbed; use more --rounds");
}

static void
warn_of_conditions(struct strings *warnings, const struct summary *summary)
{
	const struct results *const results = summary->results;
	const struct run_record *const run = summary->run;

	if (!results->complete)
		strings_add(warnings,
		    "the results are partial: the run did not finish, or the file was cut short");
	if (summary->anomalies.unpinned)
		strings_add(
		    warnings, "threads could not be pinned, so the scheduler chose their CPUs");
	if (string_equal(string_or(run->placement, ""), "none") && run->kind != RUN_PROGRAM &&
	    isolation_in_words(&run->machine) != NULL)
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

/* The lists in `struct anomalies` stop after a few locks, so this can't say how many others. */
static const char *
some_locks(const struct strings *locks)
{
	if (locks->count <= MOST_VALUES_NAMED)
		return strings_in_prose(locks);
	return string_kept(
	    "%s, %s, %s and others", locks->items[0], locks->items[1], locks->items[2]);
}

static void
warn_of_samples(struct strings *warnings, const struct anomalies *anomalies)
{
	if (anomalies->lacks_readers)
		strings_add(warnings, "rows with no more threads than --writers have no readers");
	if (anomalies->snapshots > 0)
		strings_add(warnings,
		    "%zu instrumented sample%s ended with threads still queueing, and gave no "
		    "profile or latencies; a lock that collapses may have none",
		    anomalies->snapshots, plural(anomalies->snapshots));
	if (anomalies->starving_locks.count > 0)
		strings_add(warnings,
		    "%s often left a thread without a turn from the start of a sample to its end, "
		    "so longer samples may give other figures; try --window 200ms, and --latency "
		    "to see the waits",
		    some_locks(&anomalies->starving_locks));
	if (anomalies->outwaiting_locks.count > 0)
		strings_add(warnings,
		    "a wait for %s lasted nearly the whole window of %s, so the true longest wait "
		    "may be far longer; raise --duration",
		    some_locks(&anomalies->outwaiting_locks),
		    format_duration(anomalies->latency_window_ns).chars);
	if (anomalies->missed.setting != NULL)
		strings_add(warnings, "a %s of %s really took %.0f ns; %s",
		    setting_name(anomalies->missed.setting),
		    format_time(anomalies->missed.asked_ns).chars, anomalies->missed.achieved_ns,
		    anomalies->missed.setting == &SETTINGS[STALL_SETTING] ?
			"the host is slow to wake a thread" :
			"the CPU's speed may be changing");
	if (anomalies->has_few_stalls)
		strings_add(warnings,
		    "some rows had under %d stalls a round; raise --duration, or lower "
		    "--stall-every",
		    FEWEST_STALLS_A_ROUND);
	if (anomalies->starved_rows > 0)
		strings_add(warnings,
		    "in %zu row%s a window held under %d operations, so the figures are very "
		    "rough; raise --window",
		    anomalies->starved_rows, plural(anomalies->starved_rows), FEWEST_OPS_A_SAMPLE);
}

void
add_run_warnings(struct strings *warnings, const struct summary *summary)
{
	warn_of_blocks(warnings, summary);
	warn_of_conditions(warnings, summary);
	warn_of_samples(warnings, &summary->anomalies);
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
	    {"--cflags", words_in_a_line(&run->cflags)}, {"--libs", words_in_a_line(&run->libs)},
	    {"source", SOURCE_NAMES[run->source]}, {"model", costs_in_words(run)},
	    {"placement", run->placement},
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

		for (size_t i = 0; i < count && seen.count < MOST_VALUES_NAMED; i++)
			if (condition_of(runs[i].run, index, &condition))
				strings_add_once(&seen,
				    condition.value != NULL ?
					string_kept("\"%s\"", condition.value) :
					"unknown");
		if (seen.count > 1)
			strings_add(warnings, "the files differ in %s: %s", condition.name,
			    strings_in_prose(&seen));
		strings_free(&seen);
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
