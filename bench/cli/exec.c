#include <inttypes.h>
#include <math.h>

#include "analysis/program_words.h"
#include "base/alloc.h"
#include "cli/exec_options.h"
#include "cli/progress.h"
#include "cli/recording.h"
#include "cli/say.h"
#include "cli/view.h"
#include "driver/run_record.h"
#include "machine/facts.h"
#include "samples/wording.h"
#include "tables/mutexes.h"

struct execution {
	struct study study;
	const struct arguments *arguments;
	struct view view;
	struct topology topology;
	struct progress progress;
	bool has_warned;
	int status; /* of --once */
};

static void
on_progress(void *context, uint64_t runs_done, uint32_t threads)
{
	struct execution *const execution = context;
	const struct study *const study = &execution->study;
	const double rounds_done =
	    (double)runs_done / (double)study_run_count(study) * study->rounds;

	if (!execution->has_warned && threads > study->cpu_count && study->spinning.count > 0) {
		char *const words = crowding_in_words(threads, study->cpu_count, &study->spinning);

		progress_end(&execution->progress);
		say("warning: %s", words);
		free(words);
		execution->has_warned = true;
	}
	if (study->streams == STREAMS_HIDDEN && runs_done > 0)
		progress_update(&execution->progress, (uint32_t)rounds_done, fmod(rounds_done, 1));
}

static bool
record_runs(void *context, struct recorder *recorder, struct error *error)
{
	struct execution *const execution = context;
	const struct study *const study = &execution->study;
	const struct arguments *const arguments = execution->arguments;
	json_t *const run = run_record_new(false, option_value(arguments, OPTION_LABEL),
			  arguments->argv, study->seed, study->rounds, &study->locks),
		      *const exec = study_record(study);

	if (!isnan(execution->view.threshold_pct))
		json_put_number(exec, "threshold_pct", execution->view.threshold_pct);
	json_object_set_new(run, "machine", machine_facts(&execution->topology));
	json_object_set_new(run, "exec", exec);
	run_record_put_sources(run, &study->workshop.sources);
	if (!recorder_add(recorder, run, error))
		return false;
	if (study->streams == STREAMS_PASSED)
		return study_run_once(study, recorder, &execution->status, error);
	say("%" PRIu64 " runs: a cold one, then %" PRIu32 " round%s%s", study_run_count(study),
	    study->rounds, plural(study->rounds), study->profile ? " and the profile" : "");
	if (launch_input_is_piped())
		say("warning: a pipe can't feed every run, so the command gets no input; redirect "
		    "a file instead");
	execution->progress = progress_begin(study->rounds, 0);
	const bool ok = study_run(study, recorder, error);

	progress_end(&execution->progress);
	return ok;
}

/* Standard output is the command's, and its own failures are for it to tell. */
static void
tell_of_single_run(const struct execution *execution, const struct results *results)
{
	struct strings notes = program_warnings(results), failures = results_failures(results);

	if (execution->study.profile)
		table_print_and_free(
		    mutex_table(results, execution->view.format), execution->view.format, stderr);
	for (size_t i = 0; execution->status < 0 && i < failures.count; i++)
		say("%s", failures.items[i]);
	say_warnings(NULL, &notes);
	strings_free(&notes);
	if (left_to_libc_in_words(results) != NULL)
		say("%s", left_to_libc_in_words(results));
	strings_free(&failures);
}

static enum outcome
run_once(struct execution *execution, struct error *error)
{
	const char *const path = option_value(execution->arguments, OPTION_OUTPUT);
	struct recorder recorder;
	const bool ok =
	    recorder_open(&recorder, path != NULL ? path : "/dev/null",
		path == NULL || option_given(execution->arguments, OPTION_FORCE), error) &&
	    record_runs(execution, &recorder, error) && recorder_finish(&recorder, error);

	if (ok)
		tell_of_single_run(execution, &recorder.results);
	recorder_free(&recorder);
	return !ok ? OUTCOME_ERROR : execution->status < 0 ? OUTCOME_FINDING : OUTCOME_DONE;
}

static enum outcome
exec(const struct arguments *arguments, struct error *error)
{
	struct execution execution = {.arguments = arguments};
	enum outcome outcome = OUTCOME_ERROR;

	execution.study = (struct study){.on_progress = on_progress, .context = &execution};
	if (view_parse(&execution.view, arguments, error) &&
	    study_parse(&execution.study, arguments, execution.view.format, error) &&
	    topology_load(&execution.topology, NULL, error))
		outcome = option_given(arguments, OPTION_ONCE) ?
		    run_once(&execution, error) :
		    record_and_show(record_runs, &execution, arguments, &execution.view, error);
	topology_free(&execution.topology);
	study_free(&execution.study);
	if (outcome == OUTCOME_DONE && execution.status > 0)
		exit(execution.status);
	return outcome;
}

const struct command EXEC_COMMAND = {
    .name = "exec",
    .operands = "-- COMMAND...",
    .purpose = "Try locks in a real program, unmodified, or find its hottest mutexes",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .option_sets = FOR_EXEC | FOR_OUTPUT | FOR_TABLES | FOR_VERDICTS,
    .own_words =
	{
	    [OPTION_LOCKS] = {"system,futex", "system is libc's own; the first is the baseline"},
	    [OPTION_ROUNDS] = {"10", "runs under each lock, in shuffled order"},
	    [OPTION_PROFILE] = {.help = "list the hottest mutexes, from one more run"},
	    [OPTION_SEED] = {.help = "repeat the order of the runs"},
	},
    .details = "The command's pthread mutexes are backed by each lock in turn, by LD_PRELOAD.\n"
	       "With --profile, the defaults are system alone and one round.\n\n"
	       "Examples:\n"
	       "  lockbench exec --profile -- ./server --self-test\n"
	       "  lockbench exec --locks system,ticket,mcs -- kccachetest wicked -th 2 100000\n"
	       "  lockbench exec --once --locks futex -- memcached -t 8\n",
    .run = exec,
};
