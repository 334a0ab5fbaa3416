/* `lockbench simulate`: a sweep on the model of a many-core machine. */
#include "base/quantity.h"
#include "cli/command.h"
#include "cli/sweep.h"
#include "cli/terminal.h"
#include "model/model.h"

static bool
load_machine(struct model_machine *machine, const struct arguments *arguments, struct error *error)
{
	const char *const name = option_value(arguments, OPTION_MACHINE);
	const char *const matrix = option_value(arguments, OPTION_MATRIX);
	const char *const packages = option_value(arguments, OPTION_PACKAGES);
	const char *const family = option_value(arguments, OPTION_COSTS);
	uint64_t count;

	if ((name == NULL) == (matrix == NULL))
		return fail_input(error,
		    "simulate needs one of --machine and --matrix; see 'lockbench list machines'");
	if (option_given(arguments, OPTION_TOPOLOGY))
		return fail_input(error,
		    "--topology has no latencies to simulate; use --machine or --matrix alone");
	if (name != NULL && packages != NULL)
		return fail_input(
		    error, "--packages is for --matrix; a machine's file has 'packages:'");
	if (name != NULL ? !model_machine_load(machine, name, error) :
			   !model_machine_load_matrix(machine, matrix, error))
		return false;
	if (packages != NULL &&
	    (!parse_count(packages, 1, LARGEST_MATRIX, &count, error) ||
		!model_machine_set_packages(machine, (uint32_t)count, error)))
		return fail_within(error, "--packages");
	if (family != NULL && !costs_of_family(&machine->costs, family, error))
		return fail_within(error, "--costs");
	return costs_apply_variable(&machine->costs, error);
}

static enum outcome
simulate(const struct arguments *typed, const struct view *view, struct error *error)
{
	struct arguments arguments = *typed; /* --from fills in more of them */
	struct model_machine machine;

	if (!view_regime_applies(view, NULL, 0, error) ||
	    !load_machine(&machine, &arguments, error))
		return OUTCOME_ERROR;
	const struct backend backend = model_backend(&machine);
	struct sweep sweep = {.backend = &backend, .topology = model_topology(&machine)};
	enum outcome outcome = OUTCOME_ERROR;

	if (from_option_apply(&sweep, &arguments, error) &&
	    sweep_parse_locks(&sweep, &arguments, NULL, error) &&
	    sweep_parse(&sweep, &arguments, error) && sweep_compile(&sweep, &arguments, error) &&
	    model_check_sweep(&sweep, error)) {
		/* A table of results for people has the caveat in its heading. */
		if (machine.caveat != NULL &&
		    (option_given(&arguments, OPTION_DRY_RUN) ||
			!format_is_for_people(view->format)))
			say("Note on this machine: %s.", machine.caveat);
		outcome = carry_out_sweep(&sweep, &arguments, view, error);
	}
	sweep_free(&sweep);
	return outcome;
}

const struct command SIMULATE_COMMAND = {
    .name = "simulate",
    .operands = "",
    .purpose = "Run the same locks on a model of a many-core machine",
    .option_sets =
	FOR_MODEL | FOR_SWEEPS | FOR_ORIGINS | FOR_OUTPUT | FOR_TABLES | FOR_REGIMES | FOR_STATS,
    .overrides =
	{
	    [OPTION_LOCKS] = {.fallback = "ticket,mcs,anderson,spin,qspin,pthread-mutex"},
	    [OPTION_DURATION] = {"100us", "least simulated time per measurement"},
	    [OPTION_ROUNDS] = {"3", "rounds, each with different random choices"},
	    [OPTION_SEED] = {"1", "the same seed gives the same figures"},
	    [OPTION_PLACEMENT] = {.help = "cores, compact or spread"},
	    [OPTION_SETTINGS + LINKAGE_SETTING] = {.help = ""},
	    [OPTION_SETTINGS + RATE_SETTING] = {.help = ""},
	    [OPTION_SETTINGS + STALL_SETTING] = {.help = ""},
	    [OPTION_SETTINGS + STALL_EVERY_SETTING] = {.help = ""},
	    [OPTION_WINDOW] = {.help = ""},
	    [OPTION_OVERSUBSCRIBE] = {.help = ""},
	    [OPTION_TOPOLOGY] = {.help = ""},
	},
    .details = "It takes the same lists as run. The figures come from a model of cache\n"
	       "coherence. Each has a band: a real machine should fall inside it 80% of the\n"
	       "time. pthread-mutex is a model of glibc's algorithm. Other locks from libraries\n"
	       "(adapters) can't be simulated.\n\n"
	       "Examples:\n"
	       "  lockbench simulate --machine graviton2 --plot\n"
	       "  lockbench simulate --machine xeon-8275cl --locks ticket,hmcs --hold 300ns\n"
	       "  lockbench simulate --matrix matrix.csv --cpus 0-15 --workloads build --profile\n",
    .run = simulate,
};
