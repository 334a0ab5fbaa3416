/* Every option of every subcommand. One table feeds parsing, help and completion. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "measure/host/topology.h"
#include "samples/scenario.h"

/* Each option is in one or more of these sets, and each subcommand lists those that it takes. */
enum option_set {
	FOR_SWEEPS = 1 << 0,
	FOR_TABLES = 1 << 1,
	FOR_REGIMES = 1 << 2,
	FOR_STATS = 1 << 3,
	FOR_TOPOLOGY = 1 << 4,
	FOR_PLOT = 1 << 5,
	FOR_ALL = 1 << 6,
	FOR_BUDGET = 1 << 7,
	FOR_VERDICTS = 1 << 8,
	FOR_IMPORTS = 1 << 9,
	FOR_CHECKS = 1 << 10,
	FOR_DETAILS = 1 << 11,
	FOR_OUTPUT = 1 << 12,
	FOR_MODEL = 1 << 13,
	FOR_MATRIX = 1 << 14,
	FOR_EXEC = 1 << 15,
	FOR_COMMANDS = 1 << 16, /* exec, and ab --commands */
	FOR_AB = 1 << 17,
	FOR_ORIGINS = 1 << 18,
	FOR_SCORECARD = 1 << 19,
};

/* In the order in which --help lists them. */
enum option {
	OPTION_MACHINE,
	OPTION_MATRIX,
	OPTION_PACKAGES,
	OPTION_COSTS,
	OPTION_MEASURE_MATRIX,
	OPTION_COMMANDS,
	OPTION_LOCKS,
	OPTION_DEFINE,
	OPTION_CFLAGS,
	OPTION_LIBS,
	OPTION_FROM,
	OPTION_WORKLOADS,
	OPTION_THREADS,
	OPTION_SETTINGS, /* and one more for each further row of SETTINGS */
	OPTION_PAGE_LOCK = OPTION_SETTINGS + SETTING_COUNT,
	OPTION_PARAM,
	OPTION_SCORECARD,
	OPTION_BUDGET,
	OPTION_DURATION,
	OPTION_WINDOW,
	OPTION_ROUNDS,
	OPTION_ONCE,
	OPTION_PREPARE,
	OPTION_LOAD,
	OPTION_READY,
	OPTION_TIMEOUT,
	OPTION_MAX_THREADS,
	OPTION_PLACEMENT,
	OPTION_CPUS,
	OPTION_OVERSUBSCRIBE,
	OPTION_SEED,
	OPTION_DRY_RUN,
	OPTION_TOPOLOGY,
	OPTION_PROFILE,
	OPTION_BY,
	OPTION_STACKS,
	OPTION_DEBUGINFOD,
	OPTION_LATENCY,
	OPTION_WITNESS,
	OPTION_THRESHOLD,
	OPTION_FAIL_IF_SLOWER,
	OPTION_METRIC,
	OPTION_LOWER_IS_BETTER,
	OPTION_OUTPUT,
	OPTION_FORCE,
	OPTION_LABEL,
	OPTION_PLOT,
	OPTION_FIGURE,
	OPTION_X,
	OPTION_TITLE,
	OPTION_RENAME,
	OPTION_SIZE,
	OPTION_FORMAT,
	OPTION_REGIME,
	OPTION_STATS,
	OPTION_SHOW_OUTPUT,
	OPTION_HELP,
	OPTION_COUNT
};

/* A subcommand's own default and help for an option. NULL means the ones in the table. */
struct option_override {
	const char *fallback;
	/* An empty text hides the option from --help. A text may end in its own "[default]". */
	const char *help;
};

struct arguments {
	const struct command *command;
	char *const *argv;                /* the whole command line */
	const char *values[OPTION_COUNT]; /* NULL if not given; repeated lists are joined */
	struct strings prepares;          /* each --prepare, in order */
	struct strings operands;
};

/* Parses the words after the subcommand. */
bool arguments_parse(struct arguments *, const struct command *, char *const *argv, struct error *);
bool option_given(const struct arguments *, enum option);
/* The value given, or else the option's default, which may be NULL. */
const char *option_value(const struct arguments *, enum option);
const char *option_name(enum option);
/* The option's line of help in a subcommand, or NULL if the subcommand doesn't offer it. */
const char *option_help(const struct command *, enum option);
/* The option of this name, long or short, if it takes a value; or OPTION_COUNT. */
enum option option_with_value(const struct command *, const char *name);
/* The first option that was given and is in none of these sets, or OPTION_COUNT. */
enum option option_given_outside(const struct arguments *, unsigned sets);
void print_help(const struct command *);
/* Puts the option's name before the message, and evaluates to false. */
#define fail_in_option(error, option) fail_within(error, "%s", option_name(option))

/* option_values.c parses the values of options. Lists are separated by commas. */

/* Chooses a random seed if none was given. */
bool parse_rounds_and_seed(
    const struct arguments *, uint32_t *rounds, uint64_t *seed, struct error *);
/* Sets the budget to 0 if --budget was not given. */
bool parse_budget(const struct arguments *, uint64_t *budget_ns, struct error *);

/* These keep the order typed, and drop repeats. */
bool parse_name_list(const char *, struct strings *, struct error *);
/* A list of counts takes ranges too: "0,4-8". */
bool parse_setting_list(const struct setting *, const char *, struct numbers *, struct error *);
/* "faults=1,4,cache=8" is short for faults=1, faults=4 and cache=8. */
bool parse_param_list(const char *, struct pairs *, struct error *);

/* Keeps repeats, which placement_by_numbers() then refuses. */
bool parse_cpu_list(const char *, uint32_t **cpus, size_t *count, struct error *);
/* Takes "max" and "auto" too, and sorts. */
bool parse_thread_list(const char *, const struct placement *, uint32_t cpu_count,
    uint32_t **threads, size_t *count, struct error *);

#endif
