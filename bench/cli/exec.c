#include <inttypes.h>
#include <math.h>

#include "cli/exec_options.h"
#include "cli/progress.h"
#include "cli/recording.h"
#include "cli/say.h"
#include "tables/mutexes.h"
#include "tables/print.h"
#include "words/programs.h"
#include "words/run.h"

struct execution {
	struct study study;
	const struct arguments *arguments;
	const struct view *view;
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
		progress_end(&execution->progress);
		say("warning: %s", crowding_in_words(threads, study->cpu_count, &study->spinning));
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
	const struct run_record run =
	    study_run_record(study, option_value(arguments, OPTION_LABEL), arguments->argv);

	if (!recorder_add(recorder, &RUN_RECORD, &run, error))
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
tell_of_single_run(const struct execution *execution, const struct summary *summary)
{
	struct strings notes = {0};

	if (execution->study.profile)
		table_print_and_free(
		    mutex_table(summary, execution->view->format), execution->view->format, stderr);
	if (execution->status < 0)
		add_failures(&notes, summary->results);
	say_each("", &notes);
	add_program_warnings(&notes, &summary->program);
	say_each("warning: ", &notes);
	if (left_to_libc_in_words(&summary->program) != NULL)
		say("%s", left_to_libc_in_words(&summary->program));
}

static enum outcome
run_once(struct execution *execution, struct error *error)
{
	const char *const path = option_value(execution->arguments, OPTION_OUTPUT);
	struct recorder recorder;
	struct summary summary = {0};

	if (!may_record(execution->arguments, &execution->study.workshop.sources, error))
		return OUTCOME_ERROR;
	const bool ok =
	    recorder_open(&recorder, path != NULL ? path : "/dev/null",
		path == NULL || option_given(execution->arguments, OPTION_FORCE), error) &&
	    record_runs(execution, &recorder, error) && recorder_finish(&recorder, error) &&
	    summary_make(&summary, &recorder.results, execution->view->regime, error);

	if (ok)
		tell_of_single_run(execution, &summary);
	else
		tell_of_unfinished(&recorder);
	summary_free(&summary);
	recorder_free(&recorder);
	return !ok ? OUTCOME_ERROR : execution->status < 0 ? OUTCOME_FINDING : OUTCOME_DONE;
}

static enum outcome
exec(const struct arguments *arguments, const struct view *view, struct error *error)
{
	struct execution execution = {.arguments = arguments, .view = view};
	enum outcome outcome = OUTCOME_ERROR;

	execution.study = (struct study){.on_progress = on_progress, .context = &execution};
	if (study_parse(&execution.study, arguments, view, error))
		outcome = option_given(arguments, OPTION_ONCE) ?
		    run_once(&execution, error) :
		    record_and_show(record_runs, &execution, arguments,
			&execution.study.workshop.sources, view, error);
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
