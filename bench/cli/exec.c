/* `lockbench exec`, whose options and progress messages `ab --commands` shares. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/command.h"
#include "base/files.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/recording.h"
#include "cli/sweep.h"
#include "cli/terminal.h"
#include "exec/exec.h"
#include "measure/host/system.h"

static const uint64_t LONGEST_TIMEOUT_NS = 30 * 86400 * NS_PER_S;
static const uint64_t DEFAULT_BUDGET_NS = 10 * NS_PER_S;
/* With fewer rounds, only a very large change could be told from noise. */
enum { LEAST_ROUNDS_IN_A_BUDGET = 5 };
enum { LEAST_DEFAULT_MAX_THREADS = 32, HIGHEST_MAX_THREADS = 1 << 20 };

struct execution {
	struct exec_plan plan;
	const struct arguments *arguments;
	const struct view *view;
	struct progress progress;
	struct text stacks;
	bool has_warned;
	int status; /* the command's exit status, with --once */
};

static bool
parse_locks(struct exec_plan *plan, const struct arguments *arguments, struct error *error)
{
	const char *const list = plan->profile && !option_given(arguments, OPTION_LOCKS) ?
	    SYSTEM_LOCK :
	    option_value(arguments, OPTION_LOCKS);
	struct strings names = {0};
	struct pairs defines;
	const bool ok =
	    (parse_name_list(list, &names, error) || fail_in_option(error, OPTION_LOCKS)) &&
	    compile_options_parse(&plan->compiler, arguments, &defines, error) &&
	    exec_plan_add_locks(plan, &names, defines, error) &&
	    compile_options_finish(&plan->compiler, arguments, error);

	strings_free(&names);
	return ok;
}

static bool
parse_limits(struct exec_plan *plan, const struct arguments *arguments, struct error *error)
{
	uint64_t max_threads = MAX(2 * plan->program.cpus, LEAST_DEFAULT_MAX_THREADS);

	if (option_given(arguments, OPTION_MAX_THREADS) &&
	    !parse_count(option_value(arguments, OPTION_MAX_THREADS), 1, HIGHEST_MAX_THREADS,
		&max_threads, error))
		return fail_in_option(error, OPTION_MAX_THREADS);
	plan->program.max_threads = (uint32_t)max_threads;
	if (!option_given(arguments, OPTION_TIMEOUT))
		return true;
	if (!parse_time(option_value(arguments, OPTION_TIMEOUT), LONGEST_TIMEOUT_NS,
		&plan->timeout_ns, error))
		return fail_in_option(error, OPTION_TIMEOUT);
	return plan->timeout_ns > 0 || fail_input(error, "--timeout must be more than 0");
}

static bool
check_once(const struct exec_plan *plan, const struct arguments *arguments, struct error *error)
{
	static const enum option rejected[] = {OPTION_ROUNDS, OPTION_METRIC, OPTION_LOAD,
	    OPTION_PLOT, OPTION_THRESHOLD, OPTION_FAIL_IF_SLOWER};

	for (size_t i = 0; i < COUNT_OF(rejected); i++)
		if (option_given(arguments, rejected[i]))
			return fail_input(error, "--once compares nothing, so it takes no %s",
			    option_name(rejected[i]));
	return plan->locks.count == 1 ||
	    fail_input(error, "--once runs under one lock; name it with --locks");
}

static bool
parse_sides(struct exec_plan *plan, const struct arguments *arguments, struct error *error)
{
	const struct strings system = strings_keep(strings_split(SYSTEM_LOCK, ','));

	/* Both sides are profiled with the library for libc's lock. */
	if (plan->profile && !exec_plan_add_locks(plan, &system, (struct pairs){0}, error))
		return false;
	strings_free(&plan->locks);
	for (enum side side = BEFORE; side <= AFTER; side++) {
		const char *const script = arguments->operands.items[side];

		if (script[strspn(script, " \t\n")] == '\0')
			return fail_input(error, "the command for %s is empty", SIDE_NAMES[side]);
		strings_add(&plan->locks, "%s", SIDE_NAMES[side]);
		strings_add(&plan->program.commands, "%s", script);
	}
	if (!parse_budget(arguments, &plan->budget_ns, error))
		return false;
	if (!option_given(arguments, OPTION_ROUNDS)) {
		plan->rounds = LEAST_ROUNDS_IN_A_BUDGET;
		plan->budget_ns = plan->budget_ns > 0 ? plan->budget_ns : DEFAULT_BUDGET_NS;
	}
	if (plan->budget_ns > 0)
		plan->program.budget_s = (double)plan->budget_ns / NS_PER_S;
	return true;
}

static bool
parse_command(struct exec_plan *plan, const struct arguments *arguments, struct error *error)
{
	const bool once = option_given(arguments, OPTION_ONCE);

	strings_add_all(&plan->command, &arguments->operands);
	strings_take(&plan->command, NULL);
	plan->program.command = keep(command_as_typed(plan->command.items));
	if (!parse_locks(plan, arguments, error))
		return false;
	if (plan->locks.count == 1 && (once || plan->profile) &&
	    !option_given(arguments, OPTION_ROUNDS))
		plan->rounds = 1;
	/* With --prepare, the command may not exist until that has run. */
	return (!once || check_once(plan, arguments, error)) &&
	    (option_given(arguments, OPTION_PREPARE) ||
		command_exists(plan->command.items[0], error));
}

static bool
parse_load_and_metric(
    struct exec_plan *plan, const struct arguments *arguments, struct error *error)
{
	struct program_record *const program = &plan->program;

	program->metric = option_value(arguments, OPTION_METRIC);
	program->load = option_value(arguments, OPTION_LOAD);
	program->ready = option_value(arguments, OPTION_READY);
	program->lower_is_better = option_given(arguments, OPTION_LOWER_IS_BETTER);
	if (program->load != NULL && program->ready == NULL)
		return fail_input(error,
		    "--load needs --ready, a script that succeeds once the server is up, so that "
		    "its start isn't timed");
	if (program->ready != NULL && program->load == NULL)
		return fail_input(error, "--ready is for a server; give its --load too");
	if (program->metric == NULL)
		return !program->lower_is_better ||
		    fail_input(error,
			"--lower-is-better needs --metric; without it, a lower time is already "
			"better");
	return metric_compile(&plan->metric, program->metric, error) ||
	    fail_in_option(error, OPTION_METRIC);
}

/* One script serves every side or lock. Several different ones serve one each, in order. */
static bool
parse_prepares(struct exec_plan *plan, const struct strings *scripts, struct error *error)
{
	const size_t count = plan->locks.count;
	const char *const kind = plan->program.commands.count > 0 ? "side" : "lock";

	plan->program.prepare = scripts->count > 0 ? scripts->items[0] : NULL;
	for (size_t i = 1; i < scripts->count; i++)
		if (!string_equal(scripts->items[i], scripts->items[0])) {
			plan->program.prepare = NULL;
			plan->program.prepares = *scripts;
		}
	return plan->program.prepares.count == 0 || scripts->count == count ||
	    fail_input(error,
		"--prepare is given %zu times for %zu %s%s; give it once, or once for each %s",
		scripts->count, count, kind, plural(count), kind);
}

/* Fills in the plan, except for its callback, and builds each lock's library. */
static bool
parse_plan(struct exec_plan *plan, const struct arguments *arguments, const struct view *view,
    struct error *error)
{
	const bool has_sides = option_given(arguments, OPTION_COMMANDS);

	if (!CAN_PRELOAD && (!has_sides || view->profile))
		return fail_environment(error,
		    "%s isn't supported here: it needs Linux with glibc 2.34 or later, on amd64 "
		    "or arm64",
		    has_sides ? "a command's profile" : "exec");
	if (option_given(arguments, OPTION_DEBUGINFOD) && !view->profile)
		return fail_input(
		    error, "--debuginfod names a profile's call sites; add --profile");
	symbols_allow_downloads(option_given(arguments, OPTION_DEBUGINFOD));
	plan->profile = view->profile;
	plan->program.threshold_pct = view->threshold_pct;
	plan->program.cpus = system_allowed_cpu_count();
	if (option_given(arguments, OPTION_ONCE))
		plan->streams = STREAMS_PASSED;
	else if (option_given(arguments, OPTION_SHOW_OUTPUT))
		plan->streams =
		    format_is_for_people(view->format) ? STREAMS_SHOWN : STREAMS_SHOWN_ON_STDERR;
	return parse_rounds_and_seed(arguments, &plan->rounds, &plan->seed, error) &&
	    parse_limits(plan, arguments, error) && parse_load_and_metric(plan, arguments, error) &&
	    (has_sides ? parse_sides : parse_command)(plan, arguments, error) &&
	    parse_prepares(plan, &arguments->prepares, error) &&
	    topology_load(&plan->topology, NULL, error);
}

static void
on_progress(void *context, uint32_t rounds, double share_done, uint32_t threads)
{
	struct execution *const execution = context;
	const struct exec_plan *const plan = &execution->plan;
	const double rounds_done = share_done * rounds;

	if (!execution->has_warned && threads > plan->program.cpus &&
	    plan->program.spinning.count > 0) {
		progress_end(&execution->progress);
		say("warning: %s",
		    crowding_in_words(threads, plan->program.cpus, &plan->program.spinning));
		execution->has_warned = true;
	}
	execution->progress.rounds = rounds;
	if (plan->streams == STREAMS_HIDDEN && share_done > 0)
		progress_update(&execution->progress, (uint32_t)rounds_done, fmod(rounds_done, 1));
}

static void
announce(const struct exec_plan *plan)
{
	const char *const profile = plan->profile ? " and the profile" : "";

	if (plan->budget_ns > 0)
		say("one warm-up run of each, then rounds for %s (%" PRIu32 " at least)%s",
		    format_time(plan->budget_ns).chars, plan->rounds, profile);
	else
		say("%" PRIu64 " runs: one warm-up run%s, then %" PRIu32 " round%s%s",
		    exec_plan_run_count(plan, plan->rounds),
		    plan->program.commands.count > 0 ? " of each" : "", plan->rounds,
		    plural(plan->rounds), profile);
	if (launch_input_is_piped())
		say("warning: a pipe can't feed every run, so the command gets no input; redirect "
		    "a file instead");
}

static bool
may_save_stacks(const struct execution *execution, struct error *error)
{
	const struct arguments *const arguments = execution->arguments;
	const char *const path = option_value(arguments, OPTION_STACKS),
			  *const results = option_value(arguments, OPTION_OUTPUT);

	if (path == NULL)
		return true;
	if (path[0] == '\0' || names_folder(path) || is_standard_output(path) ||
	    is_open_as(path, STDOUT_FILENO) || string_equal(path, string_or(results, "")))
		return fail_input(error, "--stacks needs a file of its own");
	return may_write(path, arguments, &execution->plan.compiler.sources, error) &&
	    can_save_file(path, error);
}

static bool
save_stacks(const struct execution *execution, const struct recorder *recorder, struct error *error)
{
	const char *const path = option_value(execution->arguments, OPTION_STACKS);
	const struct text *const stacks = &execution->stacks;

	if (path == NULL)
		return true;
	if (!check_different_files(path, recorder_file(recorder), error) ||
	    !save_file(path, string_or(stacks->chars, ""), stacks->length, error))
		return false;
	say(stacks->length > 0 ? "stacks are in %s" : "no wait was seen, so %s is empty", path);
	return true;
}

static bool
record_runs(void *context, struct recorder *recorder, struct error *error)
{
	struct execution *const execution = context;
	const struct exec_plan *const plan = &execution->plan;
	const struct arguments *const arguments = execution->arguments;
	const struct run_record run =
	    exec_plan_run_record(plan, option_value(arguments, OPTION_LABEL), arguments->argv);

	if (!recorder_add(recorder, &RUN_RECORD, &run, error))
		return false;
	if (plan->streams == STREAMS_PASSED)
		return exec_plan_run(plan, recorder, &execution->status, error) &&
		    save_stacks(execution, recorder, error);
	announce(plan);
	execution->progress = progress_begin(plan->rounds, 0);
	const bool ok = exec_plan_run(plan, recorder, &(int){0}, error);

	progress_end(&execution->progress);
	return ok && save_stacks(execution, recorder, error);
}

/*
 * Writes only to standard error, since standard output belongs to the command. A command that fails
 * by itself is left to say why.
 */
static void
report_single_run(const struct execution *execution, const struct summary *summary)
{
	const char *const left_to_libc = exec_left_to_libc(summary->results);
	struct strings notes = {0};

	if (execution->plan.profile)
		table_print_and_free(
		    mutex_table(summary, execution->view->by, execution->view->format),
		    execution->view->format, stderr);
	if (execution->status < 0)
		add_failures(&notes, summary->results);
	say_each("", &notes);
	strings_add_all(&notes, &summary->tool_warnings);
	say_each("warning: ", &notes);
	if (left_to_libc != NULL)
		say("%s", left_to_libc);
}

static enum outcome
run_once(struct execution *execution, struct error *error)
{
	const char *const path = option_value(execution->arguments, OPTION_OUTPUT);
	struct recorder recorder;
	struct summary summary = {0};

	if (!may_record(execution->arguments, &execution->plan.compiler.sources, error))
		return OUTCOME_ERROR;
	const bool ok =
	    recorder_open(&recorder, path != NULL ? path : "/dev/null",
		path == NULL || option_given(execution->arguments, OPTION_FORCE), error) &&
	    record_runs(execution, &recorder, error) && recorder_finish(&recorder, error) &&
	    view_summarise(execution->view, &summary, &recorder.results, error);

	if (ok)
		report_single_run(execution, &summary);
	else
		tell_of_unfinished(&recorder);
	summary_free(&summary);
	recorder_free(&recorder);
	return !ok ? OUTCOME_ERROR : execution->status < 0 ? OUTCOME_FINDING : OUTCOME_DONE;
}

enum outcome
run_commands(const struct arguments *arguments, const struct view *view, struct error *error)
{
	struct execution execution = {.arguments = arguments, .view = view};
	enum outcome outcome = OUTCOME_ERROR;

	execution.plan = (struct exec_plan){.program.budget_s = NAN,
	    .on_progress = on_progress,
	    .context = &execution,
	    .stacks = option_given(arguments, OPTION_STACKS) ? &execution.stacks : NULL};
	if (parse_plan(&execution.plan, arguments, view, error) &&
	    may_save_stacks(&execution, error))
		outcome = option_given(arguments, OPTION_ONCE) ?
		    run_once(&execution, error) :
		    record_and_show(record_runs, &execution, arguments,
			&execution.plan.compiler.sources, view, error);
	exec_plan_free(&execution.plan);
	free(execution.stacks.chars);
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
    .option_sets = FOR_EXEC | FOR_COMMANDS | FOR_OUTPUT | FOR_TABLES | FOR_VERDICTS,
    .overrides =
	{
	    [OPTION_LOCKS] = {"system,futex", "the first is the baseline; system is libc's mutex"},
	    [OPTION_ROUNDS] = {"10", "runs under each lock, in shuffled order"},
	    [OPTION_PROFILE] = {.help = "show where threads wait, and which code causes it"},
	    [OPTION_SEED] = {.help = "repeat the order of the runs"},
	},
    .details = "Each lock in turn replaces the command's pthread mutexes, through LD_PRELOAD.\n"
	       "That needs Linux with glibc. With --profile, the defaults are --locks system\n"
	       "and --rounds 1.\n\n"
	       "Examples:\n"
	       "  lockbench exec --profile -- ./server --self-test\n"
	       "  lockbench exec --locks system,ticket,mcs -- kccachetest wicked -th 2 100000\n"
	       "  lockbench exec --metric '([0-9.]+) ops/s' -- ./bench --seconds 2\n"
	       "  lockbench exec --ready ./ping.sh --load ./clients.sh -- ./server\n"
	       "  lockbench exec --once --locks futex -- memcached -t 8\n",
    .run = run_commands,
};
