/* `lockbench machine`: describes this machine, or measures it for the model. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/interrupt.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "measure/host/facts.h"
#include "model/model.h"
#include "plot/plot.h"
#include "report/report.h"

/* The time that one pair of CPUs takes, for the first estimate of the time left. */
static const double PAIR_S = 300e-6;

static bool
save_matrix(const struct host_latencies *job, const char *path, bool print, struct error *error)
{
	char *const csv = matrix_as_csv(&job->matrix);
	const bool ok = save_file(path, csv, strlen(csv), error);

	if (print)
		fputs(csv, stdout);
	if (job->unsteady_pairs > 0)
		say("warning: the latency of %zu pair%s changed while it was measured; measure "
		    "again",
		    job->unsteady_pairs, plural(job->unsteady_pairs));
	if (job->topology->number_limit != job->matrix.size)
		say("warning: the rows are the allowed CPUs in order, so their numbers aren't the "
		    "system's");
	if (ok)
		say_where("the matrix", path);
	free(csv);
	return ok;
}

static bool
save_machine_file(const struct host_latencies *job, const struct machine_facts *facts,
    const char *matrix_path, const char *path, struct error *error)
{
	const char *const cpu = string_or(facts->cpu, "unknown CPU");
	const uint32_t packages = job->topology->package_count;
	struct text description = {0};
	struct model_machine saved;
	struct error ignored;

	text_add(&description,
	    "name: %s\nsource: lockbench machine --measure-matrix\nmatrix: %s\ncosts: %s\n", cpu,
	    path_last_part(matrix_path), costs_family_like(cpu));
	if (job->unsteady_pairs > 0)
		text_add(&description, "caveat: its latencies changed while they were measured\n");
	/* The system knows the number of packages best, but the matrix must divide into so many. */
	if (model_machine_load_matrix(&saved, matrix_path, &ignored) &&
	    model_machine_set_packages(&saved, packages, &ignored))
		text_add(&description, "packages: %" PRIu32 "\n", packages);
	const bool ok = host_costs_measure(&description, job->topology, facts->hint_ns, error) &&
	    save_file(path, description.chars, description.length, error);

	if (ok)
		say_where("the file for simulate --machine", path);
	free(description.chars);
	return ok;
}

/* Writes the CSV, and beside it a heat map and a machine file. */
static bool
measure_matrix(
    const struct topology *topology, const struct arguments *arguments, struct error *error)
{
	const double count = topology->cpu_count;
	struct progress progress =
	    progress_begin(PING_PONG_PASSES, PING_PONG_PASSES * PAIR_S * count * count / 2);
	struct host_latencies job = {
	    .topology = topology, .on_progress = progress_update, .progress = &progress};
	const char *const path = output_path(arguments, "matrix", "", "csv", error);

	if (path == NULL)
		return false;
	if (misleading_extension(path, "csv") != NULL)
		return fail_input(error,
		    "the matrix is CSV; end its name in .csv, and its heat map goes beside it");
	const bool is_file = !is_standard_output(path) && !is_special_file(path);
	const char *const picture = path_beside(path, ".csv", "svg");
	const char *const description = path_beside(path, ".csv", "machine");
	const struct machine_facts facts = machine_facts(topology);

	interrupt_watch();
	if (is_file &&
	    (!may_write(picture, arguments, NULL, error) ||
		!may_write(description, arguments, NULL, error)))
		return false;
	const bool measured = host_latencies_measure(&job, error);

	progress_end(&progress);
	if (!measured || !save_matrix(&job, path, !option_given(arguments, OPTION_OUTPUT), error))
		return false;
	if (!is_file)
		return true;
	if (!check_different_files(description, path, error) ||
	    !save_machine_file(&job, &facts, path, description, error) ||
	    !check_different_files(picture, path, error) ||
	    gnuplot_draw(matrix_script(job.matrix.ns, job.matrix.size, &facts), picture, error) !=
		DRAWING_DONE)
		return false;
	say_where("its heat map", picture);
	return true;
}

static enum outcome
machine(const struct arguments *arguments, const struct view *view, struct error *error)
{
	struct topology topology;
	bool ok = true;

	if (!topology_load(&topology, option_value(arguments, OPTION_TOPOLOGY), error))
		return OUTCOME_ERROR;
	if (option_given(arguments, OPTION_MEASURE_MATRIX))
		ok = measure_matrix(&topology, arguments, error);
	else if (option_given(arguments, OPTION_OUTPUT))
		ok = fail_input(error, "-o is for --measure-matrix");
	else
		table_print_and_free(facts_table(&topology, view->format), view->format, stdout);
	topology_free(&topology);
	return ok ? OUTCOME_DONE : OUTCOME_ERROR;
}

const struct command MACHINE_COMMAND = {
    .name = "machine",
    .operands = "",
    .purpose = "Describe this machine and build, with advice on noise",
    .option_sets = FOR_MATRIX | FOR_OUTPUT | FOR_TABLES | FOR_TOPOLOGY,
    .overrides = {[OPTION_OUTPUT] = {.help =
					 "the matrix; a heat map and .machine file go beside it"}},
    .details = "Every results file records the same facts. Without -o, a matrix is printed, and\n"
	       "saved as matrix.csv.\n\n"
	       "Examples:\n"
	       "  lockbench machine --measure-matrix -o here.csv\n"
	       "  lockbench simulate --machine here.machine\n",
    .run = machine,
};
