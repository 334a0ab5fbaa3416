/* Says what ran, and on what: the lines above a table, and the headings within it. */
#include <inttypes.h>
#include <math.h>

#include "report/report.h"

const char *
regime_name(double latency_ns)
{
	return isnan(latency_ns) ? NULL : string_kept("%.0fns", latency_ns);
}

const char *
regime_mark(const struct slice *slice)
{
	return isnan(slice->regime_ns) ? "" :
					 string_kept(" (%s regime)", regime_name(slice->regime_ns));
}

const char *
source_mark(enum source source)
{
	return source == MEASURED ? "" : string_kept(" (%s)", SOURCE_NAMES[source]);
}

const char *
machine_line(const struct run_record *run)
{
	const struct machine_facts *const machine = &run->machine;
	/* Each side of a comparison of builds has its own compiler, and a model has none. */
	const bool has_compiler = run->source != SIMULATED && !run_compares_commands(run) &&
	    !(run->kind == RUN_PAIRS && run->ab->of_builds);
	const char *const rest[] = {
	    string_equal(string_or(machine->topology, ""), "supplied") ? "not the real topology" :
									 NULL,
	    machine->arch,
	    string_equal(string_or(machine->virtualisation, ""), "none") ? NULL :
									   machine->virtualisation,
	    machine->os,
	    has_compiler ? run->build.compiler : NULL,
	};
	struct text line = {0};

	text_add(&line, "%s", string_or(machine->cpu, "unknown CPU"));
	if (machine->cpus > 0)
		text_add(&line, ", %.0f CPU%s", machine->cpus, machine->cpus == 1 ? "" : "s");
	for (size_t i = 0; i < COUNT_OF(rest); i++)
		if (rest[i] != NULL)
			text_add(&line, ", %s", rest[i]);
	return text_keep(&line);
}

const char *
run_subject(const struct run_record *run)
{
	if (run_compares_commands(run))
		return string_kept("From %s to %s", run->exec->commands.items[BEFORE],
		    run->exec->commands.items[AFTER]);
	if (run->kind == RUN_PROGRAM)
		return string_or(run->exec->command, "An unknown command");
	if (run->kind == RUN_PAIRS)
		return string_kept("From %s to %s", string_or(run->ab->before.name, "before"),
		    string_or(run->ab->after.name, "after"));
	return string_kept("Locks on %s", string_or(run->machine.cpu, "an unknown CPU"));
}

const char *
slice_heading(const struct summary *summary, const struct slice *slice, const char *detail)
{
	struct text heading = {0};

	scenario_add_title(&heading, slice->scenario);
	if (detail != NULL)
		text_add(&heading, ", %s", detail);
	if (slice->group->oversubscribed)
		text_add(&heading, ", oversubscribed");
	if (!isnan(slice->regime_ns))
		text_add(&heading, " - %s regime, %.0f%% of samples", regime_name(slice->regime_ns),
		    fmax(100 * slice->share, 1));
	text_add(&heading, "%s", source_mark(summary->run->source));
	return text_keep(&heading);
}

const char *
slice_remark(const struct slice *slice)
{
	struct text regimes = {0};

	for (size_t i = 0; i < slice->unshown_count; i++)
		text_add_item(&regimes, ", ", "%s (%.0f%%)",
		    regime_name(slice->unshown[i].latency_ns),
		    fmax(100 * slice->unshown[i].share, 1));
	return regimes.length > 0 ? string_kept("Regimes not shown: %s.", text_keep(&regimes)) :
				    NULL;
}

const char *
slice_place(const struct slice *slice)
{
	return string_kept("%s at %s", scenario_title(slice->scenario),
	    format_threads(slice->group->threads).chars);
}

const char *
row_label(const struct row *row)
{
	return row->cell->side == NO_SIDE ?
	    row->lock :
	    string_kept("%s: %s", SIDE_NAMES[row->cell->side], row->lock);
}

bool
has_bands(const struct run_record *run)
{
	return run->model != NULL && run->model->band_scale > 0;
}

const char *
model_accuracy(const struct run_record *run)
{
	if (!has_bands(run))
		return "An earlier model made these figures, and some were several times off. "
		       "Their intervals leave out the model's own error.";
	return string_kept(
	    "A real machine should fall within the band 80%% of the time. On machines that the "
	    "model wasn't tuned on, the speed ratio of 2 locks was typically %.0f-%.0f%% off.",
	    run->model->least_error_pct, run->model->most_error_pct);
}

const char *
modelled_mutex_note(const struct run_record *run)
{
	bool has_mutex = strings_contain(&run->locks, "pthread-mutex");

	each_item (const struct scenario, scenario, run->scenarios, run->scenario_count)
		has_mutex |= string_equal(
		    string_or(scenario_param(scenario, PAGE_LOCK_PARAM), ""), "pthread-mutex");
	return run->source == SIMULATED && has_mutex ?
	    "Here pthread-mutex is a model of glibc's algorithm, and not the C library's own "
	    "code." :
	    NULL;
}

const char *
costs_in_words(const struct run_record *run)
{
	if (run->model == NULL || run->model->family == NULL)
		return NULL;
	return string_kept("%s costs, and %.3g ns for each pause in a spin loop",
	    run->model->family, run->model->hint_ns);
}

static void
describe_model(struct strings *lines, const struct summary *summary)
{
	const struct results *const results = summary->results;
	const struct machine_facts *const machine = &results->run.machine;
	const char *const costs = costs_in_words(&results->run);

	strings_add(lines,
	    "%sSimulated %zu round%s on %.0f core%s in %.0f package%s%s. %s Columns with * "
	    "count cache-line transfers per acquisition.",
	    results->complete ? "" : "Partial run. ", summary->round_count,
	    plural(summary->round_count), fmax(machine->cores, 0), machine->cores == 1 ? "" : "s",
	    fmax(machine->packages, 0), machine->packages == 1 ? "" : "s",
	    costs != NULL ? string_kept(". The model uses %s", costs) : "",
	    model_accuracy(&results->run));
	each_item (const struct scenario, scenario, results->scenarios, results->scenario_count)
		if (string_equal(scenario->workload, "fstat") && machine->fstat_ns < 1e15)
			strings_add_once(lines,
			    string_kept("The fstat call is modelled as a delay of %s.",
				format_time((uint64_t)machine->fstat_ns).chars));
	if (modelled_mutex_note(&results->run) != NULL)
		strings_add(lines, "%s", modelled_mutex_note(&results->run));
	if (machine->caveat != NULL)
		strings_add(lines, "About this machine: %s.", machine->caveat);
}

static void
describe_commands(struct table *table, const struct run_record *run)
{
	struct strings *const lines = &table->before;
	const struct program_record *const exec = run->exec;

	if (run_compares_commands(run)) {
		for (enum side side = BEFORE; side <= AFTER; side++)
			strings_add(lines, "%s: %s", SIDE_NAMES[side], exec->commands.items[side]);
	} else if (table->label == NULL) {
		table->label = run_subject(run);
	} else {
		strings_add(lines, "%s", run_subject(run));
	}
	if (exec->load != NULL)
		strings_add(lines, "load: %s", exec->load);
	if (exec->metric != NULL)
		strings_add(lines, "metric: '%s', where %s is better", exec->metric,
		    exec->lower_is_better ? "lower" : "higher");
}

static const char *
extent_in_words(const struct summary *summary)
{
	const struct run_record *const run = summary->run;
	const size_t used = summary->disturbed_samples_used, disturbed = summary->disturbed_samples;
	struct text words = {0};

	text_add(&words, "%s%zu round%s",
	    summary->results->complete ? "" : "Partial run: ", summary->round_count,
	    plural(summary->round_count));
	if (run->kind == RUN_PROGRAM)
		return text_keep(&words);
	if (run->kind == RUN_PAIRS && summary->round_count < run->rounds &&
	    summary->results->complete && !results_have_fault(summary->results))
		text_add(&words, " of the planned %" PRIu32 " (--budget ran out)", run->rounds);
	text_add(&words, ", %zu sample%s", summary->sample_count, plural(summary->sample_count));
	if (used > 0)
		text_add(&words, ". %zu %s disturbed, and the figures include %zu of those.",
		    disturbed, disturbed == 1 ? "was" : "were", used);
	else
		text_add(&words, ", %zu set aside as disturbed", disturbed);
	return text_keep(&words);
}

/* Those of our terms that a table uses. */
struct terms {
	bool hold, think, fairness, handoffs, regime;
};

static void
note_terms(struct terms *terms, const struct scenario *scenario, double regime_ns)
{
	terms->hold |= scenario->hold_ns > 0;
	terms->think |= scenario->think_ns > 0;
	terms->regime |= !isnan(regime_ns);
}

/* Explains them in at most 3 lines; or NULL. */
static const char *
legend_of(struct terms terms)
{
	struct text legend = {0};

	if (terms.hold)
		text_add_item(&legend, " ", "Hold is time inside the lock.");
	if (terms.think)
		text_add_item(&legend, " ", "Think is time outside the lock.");
	if (terms.fairness)
		text_add_item(&legend, " ", "Fairness is 1 if all threads get equal turns.");
	if (terms.handoffs)
		text_add_item(&legend, " ", "Handoffs is how often the lock changes owner.");
	if (terms.regime)
		text_add_item(&legend, " ", "A regime is a level of latency between CPUs.");
	return keep(legend.chars);
}

static const char *
terms_legend(const struct summary *summary)
{
	const bool has_columns = summary->run->kind == RUN_SWEEP && !summary_is_open_loop(summary);
	struct terms terms = {0};

	each_slice (slice, summary) {
		note_terms(&terms, slice->scenario, slice->regime_ns);
		each_row (row, slice) {
			terms.fairness |= has_columns && row->fairness.count > 0;
			terms.handoffs |= has_columns && row->ops > row_reads(row) &&
			    !isnan(row->sums[SUM_OWNER_CHANGES]);
		}
	}
	return legend_of(terms);
}

const char *
saved_runs_legend(const struct comparison *comparison)
{
	struct terms terms = {0};

	each_change (change, comparison)
		note_terms(&terms, change->slice->scenario, change->regime_ns);
	return legend_of(terms);
}

void
add_preamble(struct table *table, const struct summary *summary)
{
	const struct run_record *const run = summary->run;
	struct strings *const lines = &table->before;

	table->label = run->label;
	table->legend = terms_legend(summary);
	if (run->kind == RUN_PROGRAM)
		describe_commands(table, run);
	strings_add(lines, "%s", machine_line(run));
	if (run->cflags.count > 0)
		strings_add(lines, "Your headers were compiled with --cflags %s",
		    strings_join(&run->cflags, " "));
	if (run->machine.missing != NULL)
		strings_add(lines, "The system lacked: %s", run->machine.missing);
	if (run->source == SIMULATED)
		describe_model(lines, summary);
	else
		strings_add(lines, "%s", extent_in_words(summary));
}

static bool
failed_alike(const struct failure *one, const struct failure *other)
{
	return one->is_of_profile == other->is_of_profile && string_equal(one->text, other->text);
}

/* Locks under which a real program failed in the same way share a sentence. */
void
add_failures(struct strings *sentences, const struct results *results)
{
	for (size_t i = 0; i < results->failure_count;) {
		const struct failure *const failure = &results->failures[i];
		struct strings locks = {0};

		do
			strings_add(&locks, "%s", results->failures[i++].lock);
		while (results->run.kind == RUN_PROGRAM && i < results->failure_count &&
		    failed_alike(failure, &results->failures[i]));
		strings_sort(&locks);
		strings_add(sentences, "FAILED: %s%s%s %s.",
		    failure->is_of_profile ? "the profile of " : "", list_in_full(locks),
		    failure->side != NO_SIDE ? string_kept(" (%s)", SIDE_NAMES[failure->side]) : "",
		    failure->text);
	}
	for (size_t i = 0; i < results->findings.count; i++)
		strings_add(sentences, "WITNESS: %s.", results->findings.items[i]);
}
