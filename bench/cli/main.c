/* Picks the subcommand and runs it, then prints any error and chooses the exit status. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/choice.h"
#include "base/interrupt.h"
#include "check/check.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "measure/host/facts.h"
#include "measure/worker.h"

enum { EXIT_FINDING = 1, EXIT_BAD_INPUT = 2, EXIT_ENVIRONMENT = 3 };

static const struct command *const COMMANDS[] = {&RUN_COMMAND, &SIMULATE_COMMAND, &EXEC_COMMAND,
    &SHOW_COMMAND, &PLOT_COMMAND, &REPORT_COMMAND, &AB_COMMAND, &COMPARE_COMMAND, &CHECK_COMMAND,
    &LIST_COMMAND, &MACHINE_COMMAND};

static void
print_overview(FILE *out)
{
	fputs("usage: lockbench COMMAND [OPTION...]\n\n"
	      "Measures how locks scale, and says how far to trust each figure.\n\n",
	    out);
	for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
		fprintf(out, "  %-10s%s\n", COMMANDS[i]->name, COMMANDS[i]->purpose);
	fputs("\nExamples:\n"
	      "  lockbench run --hold 300ns --think 1us --plot   which lock suits my case?\n"
	      "  lockbench ab ticket ./ticket.h                  did my edit help?\n"
	      "  lockbench simulate --machine graviton2          and on 64 cores?\n"
	      "  lockbench exec --profile -- ./server            where does my program wait?\n\n"
	      "'lockbench COMMAND --help' lists a command's options; --version names the build.\n"
	      "Exit status: 0 success, 1 a lock or program failed or was too slow,\n"
	      "2 bad usage or input, 3 a problem with the system, such as a missing tool.\n",
	    out);
}

static void
print_version(void)
{
	const struct build_facts build = build_facts();

	printf("lockbench %s (commit %s)\n%s%s, %s, %s\n", build.version,
	    string_or(build.commit, "unknown"), build.target,
	    build.is_static.value ? " (static)" : "", build.compiler, build.flags);
}

static const struct command *
find_command(const char *name, struct error *error)
{
	const char *names[COUNT_OF(COMMANDS)];
	size_t index;

	for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
		names[i] = COMMANDS[i]->name;
	if (!choose("command", name, names, COUNT_OF(COMMANDS), &index, error))
		return NULL;
	return COMMANDS[index];
}

static bool
check_operands(const struct command *command, const struct strings *operands, struct error *error)
{
	if (operands->count < command->least_operands)
		return fail_input(error, "%s needs %s; see 'lockbench %s --help'", command->name,
		    command->operands, command->name);
	if (operands->count > command->most_operands)
		return fail_input(error, "unexpected '%s'; see 'lockbench %s --help'",
		    operands->items[command->most_operands], command->name);
	return true;
}

static enum outcome
run_command(char *const *argv, struct error *error)
{
	const struct command *const command = find_command(argv[1], error);
	struct arguments arguments;
	struct view view;

	if (command == NULL || !arguments_parse(&arguments, command, argv, error))
		return OUTCOME_ERROR;
	if (option_given(&arguments, OPTION_HELP)) {
		print_help(command);
		return OUTCOME_DONE;
	}
	if (!check_operands(command, &arguments.operands, error) ||
	    !view_parse(&view, &arguments, error))
		return OUTCOME_ERROR;
	return command->run(&arguments, &view, error);
}

static enum outcome
dispatch(char *const *argv, struct error *error)
{
	const bool wants_help = string_equal(argv[1], "help") || string_equal(argv[1], "--help") ||
	    string_equal(argv[1], "-h");

	if (wants_help && argv[2] != NULL)
		return run_command((char *[]){argv[0], argv[2], (char[]){"--help"}, NULL}, error);
	if (wants_help)
		print_overview(stdout);
	else if (string_equal(argv[1], "--version"))
		print_version();
	else if (string_equal(argv[1], COMPLETE_FLAG))
		complete(COMMANDS, COUNT_OF(COMMANDS), argv + 2);
	else
		return run_command(argv, error);
	return OUTCOME_DONE;
}

int
main(int argc, char **argv)
{
	struct error error = {0};

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_BAD_INPUT;
	}
	worker_set_handlers(CHECK_HANDLERS);
	if (string_equal(argv[1], WORKER_COMMAND))
		worker_main(&THREAD_BACKEND);
	/* A file size limit should be an error to report, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);

	enum outcome outcome = dispatch(argv, &error);
	if (outcome != OUTCOME_ERROR && (fflush(stdout) != 0 || ferror(stdout))) {
		error_set(
		    &error, ERROR_ENVIRONMENT, "cannot write the output: %s", strerror(errno));
		outcome = OUTCOME_ERROR;
	}
	if (outcome != OUTCOME_ERROR)
		return outcome == OUTCOME_FINDING ? EXIT_FINDING : EXIT_SUCCESS;
	if (error.details[0] != '\0')
		fprintf(stderr, "%s\n", error.details);
	say("%s", error.message);
	if (error.kind == ERROR_INTERRUPTED)
		return SIGNAL_STATUS_BASE + interrupt_signal();
	return error.kind == ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_ENVIRONMENT;
}
