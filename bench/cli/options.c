/* The table of all options, the parser of the command line, and --help. */
#include "cli/options.h"

#include <string.h>

#include "base/choice.h"
#include "cli/command.h"
#include "measure/sweep.h"

static const struct option_entry {
	unsigned sets;
	const char *name, *short_name;
	const char *takes;    /* the name of its value in --help; NULL for a flag */
	const char *fallback; /* its default */
	const char *help;
} OPTIONS[OPTION_COUNT] = {
    [OPTION_MACHINE] = {FOR_MODEL, "--machine", NULL, "NAME", NULL,
	"a name from 'lockbench list machines', or a file"},
    [OPTION_MATRIX] = {FOR_MODEL, "--matrix", NULL, "FILE", NULL,
	"or build the machine from a CSV of core latencies"},
    [OPTION_PACKAGES] = {FOR_MODEL, "--packages", NULL, "N", NULL,
	"CPU packages (sockets) in the matrix [guessed]"},
    [OPTION_COSTS] = {FOR_MODEL, "--costs", NULL, "NAME", NULL,
	"use a CPU family's costs: skylake, neoverse-n1"},
    [OPTION_MEASURE_MATRIX] = {FOR_MATRIX, "--measure-matrix", NULL, NULL, NULL,
	"measure latencies and costs, for simulate"},
    [OPTION_COMMANDS] = {FOR_AB, "--commands", NULL, NULL, NULL,
	"the sides are shell commands, to be timed"},
    [OPTION_LOCKS] = {FOR_EXEC | FOR_SWEEPS | FOR_PLOT, "--locks", NULL, "LIST",
	"ticket,mcs,anderson,spin,pthread-mutex", "names, paths of headers, or all"},
    [OPTION_DEFINE] = {FOR_EXEC | FOR_SWEEPS | FOR_CHECKS, "--define", NULL, "NAME=LIST", NULL,
	"try each value of a lock's macro: CAP=1,4,16"},
    [OPTION_CFLAGS] = {FOR_EXEC | FOR_SWEEPS | FOR_CHECKS, "--cflags", NULL, "TEXT", NULL,
	"compiler flags for your own headers"},
    [OPTION_LIBS] = {FOR_EXEC | FOR_SWEEPS | FOR_CHECKS, "--libs", NULL, "TEXT", NULL,
	"sources, objects and libraries for your headers"},
    [OPTION_FROM] = {FOR_ORIGINS, "--from", NULL, "FILE", NULL,
	"mimic the hottest mutex of an exec --profile"},
    [OPTION_WORKLOADS] = {FOR_SWEEPS | FOR_PLOT, "--workloads", NULL, "LIST", NULL,
	"names, or paths of headers"},
    [OPTION_THREADS] = {FOR_SWEEPS | FOR_PLOT, "--threads", NULL, "LIST", "auto",
	"thread counts: 1,2,4-8, max or auto"},
    [OPTION_PAGE_LOCK] = {FOR_SWEEPS, "--page-lock", NULL, "LIST", USUAL_PAGE_LOCK,
	"a workload's second lock"},
    [OPTION_PARAM] = {FOR_SWEEPS | FOR_PLOT, "--param", NULL, "NAME=VALUE", NULL,
	"a workload's setting; see 'lockbench list'"},
    [OPTION_SCORECARD] = {FOR_SCORECARD, "--scorecard", NULL, NULL, NULL,
	"also score each lock under 7 standard conditions"},
    [OPTION_BUDGET] = {FOR_BUDGET, "--budget", NULL, "TIME", NULL, "how long to run [10s]"},
    [OPTION_DURATION] = {FOR_SWEEPS | FOR_CHECKS, "--duration", NULL, "TIME", "40ms",
	"time per measurement in a round"},
    /*
     * A window is short, so that the machine seldom changes during a block of samples, but long
     * compared with the set-up of a sample.
     */
    [OPTION_WINDOW] = {FOR_SWEEPS, "--window", NULL, "TIME", "5ms",
	"the length of one unbroken sample"},
    [OPTION_ROUNDS] = {FOR_COMMANDS | FOR_SWEEPS, "--rounds", NULL, "N", "30",
	"rounds, each in a fresh process"},
    [OPTION_ONCE] = {FOR_EXEC, "--once", NULL, NULL, NULL,
	"run once; pass on its input, output and exit status"},
    [OPTION_PREPARE] = {FOR_COMMANDS, "--prepare", NULL, "SCRIPT", NULL,
	"untimed set-up for each run; one, or one per lock"},
    [OPTION_LOAD] = {FOR_COMMANDS, "--load", NULL, "SCRIPT", NULL,
	"a client to time, when the command is a server"},
    [OPTION_READY] = {FOR_COMMANDS, "--ready", NULL, "SCRIPT", NULL,
	"a script that succeeds once the server is ready"},
    [OPTION_TIMEOUT] = {FOR_COMMANDS, "--timeout", NULL, "TIME", NULL,
	"limit per run [20 times the first run, at least 30s]"},
    [OPTION_MAX_THREADS] = {FOR_EXEC, "--max-threads", NULL, "N", NULL,
	"anderson's slots per mutex [2 per CPU, at least 32]"},
    [OPTION_PLACEMENT] = {FOR_SWEEPS | FOR_CHECKS, "--placement", NULL, "NAME", "cores",
	"cores, compact, spread or none"},
    [OPTION_CPUS] = {FOR_SWEEPS | FOR_CHECKS, "--cpus", NULL, "LIST", NULL,
	"CPU numbers to fill, in order: 0,8,1-3"},
    [OPTION_OVERSUBSCRIBE] = {FOR_SWEEPS, "--oversubscribe", NULL, NULL, NULL,
	"allow more threads than CPUs"},
    [OPTION_SEED] = {FOR_COMMANDS | FOR_SWEEPS, "--seed", NULL, "N", NULL,
	"repeat an earlier run's random order and code layout"},
    [OPTION_DRY_RUN] = {FOR_SWEEPS, "--dry-run", NULL, NULL, NULL,
	"print the plan and its length; run nothing"},
    [OPTION_TOPOLOGY] = {FOR_SWEEPS | FOR_TOPOLOGY, "--topology", NULL, "SOURCE", NULL,
	"an hwloc XML file, or 'pack:2 core:8 pu:2'"},
    [OPTION_PROFILE] = {FOR_COMMANDS | FOR_SWEEPS | FOR_DETAILS, "--profile", NULL, NULL, NULL,
	"show where the threads' time goes, for each lock"},
    [OPTION_BY] = {FOR_COMMANDS | FOR_DETAILS, "--by", NULL, "NAME", NULL,
	"profile by site or mutex [site; mutex in CSV, JSON]"},
    [OPTION_STACKS] = {FOR_COMMANDS, "--stacks", NULL, "FILE", NULL,
	"save the stacks of waits, folded for a flame graph"},
    [OPTION_DEBUGINFOD] = {FOR_COMMANDS, "--debuginfod", NULL, NULL, NULL,
	"ask the servers in DEBUGINFOD_URLS for symbols"},
    [OPTION_LATENCY] = {FOR_SWEEPS | FOR_DETAILS, "--latency", NULL, NULL, NULL,
	"percentiles of the time to acquire"},
    [OPTION_WITNESS] = {FOR_SWEEPS, "--witness", NULL, NULL, NULL,
	"first check the workload's lock ordering"},
    [OPTION_THRESHOLD] = {FOR_VERDICTS, "--threshold", NULL, "PCT", "2%",
	"smaller changes than this don't matter"},
    [OPTION_FAIL_IF_SLOWER] = {FOR_VERDICTS, "--fail-if-slower", NULL, "PCT", NULL,
	"exit 1 if a row is clearly slower by more than this"},
    [OPTION_METRIC] = {FOR_COMMANDS, "--metric", NULL, "REGEX", NULL,
	"compare a number in the output: '([0-9.]+) ops/s'"},
    [OPTION_LOWER_IS_BETTER] = {FOR_IMPORTS | FOR_COMMANDS, "--lower-is-better", NULL, NULL, NULL,
	"the figures are times, not rates"},
    [OPTION_OUTPUT] = {FOR_OUTPUT, "--output", "-o", "PATH", NULL,
	"the results file, or a folder for a new one"},
    [OPTION_FORCE] = {FOR_OUTPUT, "--force", NULL, NULL, NULL, "let -o replace a file"},
    [OPTION_LABEL] = {FOR_COMMANDS | FOR_SWEEPS, "--label", NULL, "TEXT", NULL,
	"a name for the run in tables and plots"},
    [OPTION_PLOT] = {FOR_COMMANDS | FOR_SWEEPS, "--plot", NULL, NULL, NULL,
	"put plots and a report beside the results"},
    [OPTION_FIGURE] = {FOR_PLOT, "--metric", NULL, "NAME", "ops", "what to draw; see below"},
    [OPTION_X] = {FOR_PLOT, "--x", NULL, "NAME", "threads",
	"a setting such as hold, a --param or a --define"},
    [OPTION_TITLE] = {FOR_PLOT, "--title", NULL, "TEXT", NULL, "the figure's title; may be empty"},
    [OPTION_RENAME] = {FOR_PLOT, "--rename", NULL, "OLD=NEW", NULL,
	"another name for a lock, an axis or a panel"},
    [OPTION_SIZE] = {FOR_PLOT, "--size", NULL, "WxH", NULL,
	"pixels (800x500), or in, cm or mm (3.3x2.5in)"},
    [OPTION_FORMAT] = {FOR_TABLES, "--format", NULL, "NAME", "text", "text, markdown, csv or json"},
    [OPTION_REGIME] = {FOR_REGIMES, "--regime", NULL, "NAME", NULL,
	"show samples at one core-to-core latency (45ns), or all"},
    [OPTION_STATS] = {FOR_STATS, "--stats", NULL, NULL, NULL,
	"add the samples' spread, and CPU times"},
    [OPTION_SHOW_OUTPUT] = {FOR_COMMANDS, "--show-output", NULL, NULL, NULL,
	"don't hide what the command prints"},
    [OPTION_HELP] = {FOR_ALL, "--help", "-h", NULL, NULL, "print this help"},
};

/* The values of a repeated option are joined with this separator; those of a LIST with a comma. */
static const char *const JOINERS[OPTION_COUNT] = {[OPTION_DEFINE] = ",",
    [OPTION_CFLAGS] = " ",
    [OPTION_LIBS] = " ",
    [OPTION_PARAM] = ",",
    [OPTION_RENAME] = "\n"};

/* In a long help text, each of these headings comes before its option. */
static const char *const HEADINGS[OPTION_COUNT] = {[OPTION_MACHINE] = "What to measure",
    [OPTION_BUDGET] = "How to run it",
    [OPTION_PROFILE] = "Details",
    [OPTION_THRESHOLD] = "Verdicts",
    [OPTION_OUTPUT] = "Output"};

/* The options for a scenario's settings come from SETTINGS, and the others from OPTIONS. */
static struct option_entry
entry_of(size_t option)
{
	if (option < OPTION_SETTINGS || option >= OPTION_SETTINGS + SETTING_COUNT)
		return OPTIONS[option];
	const struct setting *const setting = &SETTINGS[option - OPTION_SETTINGS];

	return (struct option_entry){FOR_SWEEPS | FOR_PLOT, setting->option, NULL, "LIST",
	    setting->usual != NOT_SET ?
		string_kept("%s", setting_as_typed(setting, setting->usual).chars) :
		NULL,
	    setting->help};
}

/* With the subcommand's own default and help. */
static struct option_entry
entry_in(const struct command *command, size_t option)
{
	struct option_entry entry = entry_of(option);

	entry.fallback = string_or(command->overrides[option].fallback, entry.fallback);
	entry.help = string_or(command->overrides[option].help, entry.help);
	return entry;
}

static bool
is_in_sets(size_t option, unsigned sets)
{
	return (entry_of(option).sets & (sets | FOR_ALL)) != 0;
}

bool
option_given(const struct arguments *arguments, enum option option)
{
	return arguments->values[option] != NULL;
}

const char *
option_value(const struct arguments *arguments, enum option option)
{
	return string_or(arguments->values[option], entry_in(arguments->command, option).fallback);
}

const char *
option_name(enum option option)
{
	return entry_of(option).name;
}

const char *
option_help(const struct command *command, enum option option)
{
	const char *const help = entry_in(command, option).help;

	return is_in_sets(option, command->option_sets) && help[0] != '\0' ? help : NULL;
}

/* Two options may share a name, if no subcommand takes both. */
static enum option
option_named(const char *name, unsigned sets)
{
	for (enum option option = 0; option < OPTION_COUNT; option++) {
		const struct option_entry entry = entry_of(option);

		if (is_in_sets(option, sets) &&
		    (string_equal(name, entry.name) ||
			string_equal(name, string_or(entry.short_name, entry.name))))
			return option;
	}
	return OPTION_COUNT;
}

enum option
option_with_value(const struct command *command, const char *name)
{
	const enum option option = option_named(name, command->option_sets);

	return option < OPTION_COUNT && entry_of(option).takes != NULL ? option : OPTION_COUNT;
}

enum option
option_given_outside(const struct arguments *arguments, unsigned sets)
{
	enum option option = 0;

	while (option < OPTION_COUNT &&
	    (!option_given(arguments, option) || (entry_of(option).sets & sets)))
		option++;
	return option;
}

static bool
fail_unknown_option(const struct command *command, const char *name, struct error *error)
{
	const char *names[OPTION_COUNT];
	size_t count = 0;

	if (option_named(name, ~0U) < OPTION_COUNT)
		return fail_input(error, "%s takes no %s; see 'lockbench %s --help'", command->name,
		    name, command->name);
	for (size_t i = 0; i < OPTION_COUNT; i++)
		if (is_in_sets(i, command->option_sets))
			names[count++] = entry_of(i).name;
	return choose("option", name, names, count, NULL, error);
}

/* No value that the user gave is ever dropped: a second one is used too, or refused. */
static bool
add_value(struct arguments *arguments, enum option option, char *value, struct error *error)
{
	const char *const before = arguments->values[option];

	if (option == OPTION_PREPARE)
		arguments->prepares.items[arguments->prepares.count++] = value;
	if (before == NULL || option == OPTION_PREPARE)
		arguments->values[option] = value;
	else if (JOINERS[option] != NULL)
		arguments->values[option] = string_kept("%s%s%s", before, JOINERS[option], value);
	else if (string_equal(before, value))
		return true;
	else if (string_equal(entry_of(option).takes, "LIST"))
		arguments->values[option] = string_kept("%s,%s", before, value);
	else
		return fail_input(error,
		    "%s is given twice with different values, but it takes only one; leave one out",
		    option_name(option));
	return true;
}

/* Takes "--name", "--name=value", "--name value" or "-o value", and moves past it. */
static bool
parse_option(struct arguments *arguments, char *const **word, struct error *error)
{
	char *const equals = strchr(**word, '=');
	const char *const name = keep(allocated(strndup(**word, strcspn(**word, "="))));
	const enum option option = option_named(name, arguments->command->option_sets);

	if (option == OPTION_COUNT)
		return fail_unknown_option(arguments->command, name, error);
	const struct option_entry entry = entry_of(option);

	if (entry.takes == NULL) {
		arguments->values[option] = "";
		return equals == NULL || fail_input(error, "%s takes no value", entry.name);
	}
	char *const next = (*word)[1];
	if (equals == NULL && (next == NULL || string_starts_with(next, "--")))
		return fail_input(error, "%s needs a value (%s)", entry.name, entry.help);
	if (equals == NULL)
		(*word)++;
	return add_value(arguments, option, equals != NULL ? equals + 1 : next, error);
}

bool
arguments_parse(struct arguments *arguments, const struct command *command, char *const *argv,
    struct error *error)
{
	bool options_ended = false;
	size_t count = 0;

	while (argv[count] != NULL)
		count++;
	*arguments = (struct arguments){.command = command,
	    .argv = argv,
	    .prepares.items = keep(new_array(char *, count)),
	    .operands.items = keep(new_array(char *, count))};
	for (char *const *word = argv + 2; *word != NULL; word++) {
		if (options_ended || (*word)[0] != '-' || (*word)[1] == '\0')
			arguments->operands.items[arguments->operands.count++] = *word;
		else if (string_equal(*word, "--"))
			options_ended = true;
		else if (!parse_option(arguments, &word, error))
			return false;
	}
	return true;
}

static void
print_option(struct option_entry entry)
{
	enum { NAME_WIDTH = 22, PAGE_WIDTH = 79 };
	const char *const usage = string_kept("%s%s%s %s", string_or(entry.short_name, ""),
	    entry.short_name != NULL ? ", " : "", entry.name, string_or(entry.takes, ""));
	const int used = printf("  %-*s%s", NAME_WIDTH, usage, entry.help);

	if (entry.fallback != NULL && !string_ends_with(entry.help, "]")) {
		if (used + (int)strlen(entry.fallback) + 3 > PAGE_WIDTH)
			printf("\n %*s", NAME_WIDTH, "");
		printf(" [%s]", entry.fallback);
	}
	putchar('\n');
}

void
print_help(const struct command *command)
{
	const bool is_long = command->option_sets & (FOR_SWEEPS | FOR_EXEC);
	const char *heading = NULL;

	printf("usage: lockbench %s [OPTION...]%s%s\n\n%s.\n%s", command->name,
	    command->operands[0] != '\0' ? " " : "", command->operands, command->purpose,
	    is_long ? "" : "\n");
	for (enum option i = 0; i < OPTION_COUNT; i++) {
		heading = string_or(HEADINGS[i], heading);
		if (option_help(command, i) == NULL)
			continue;
		if (is_long && heading != NULL)
			printf("\n%s:\n", heading);
		heading = NULL;
		print_option(entry_in(command, i));
	}
	printf("\n%s", command->details);
}
