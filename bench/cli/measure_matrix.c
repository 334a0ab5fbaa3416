#include "cli/measure_matrix.h"

#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/interrupt.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/say.h"
#include "machine/facts.h"
#include "plot/gnuplot.h"
#include "plot/matrix.h"
#include "worker/ping_pong.h"

/* For the first estimate of the time left. */
static const double PAIR_S = 300e-6;

static bool
draw(const struct ping_pong *job, const char *path, struct error *error)
{
	const struct machine_facts facts = machine_facts(job->topology);
	const char *const program = matrix_program(&job->matrix, &facts);
	const bool ok = gnuplot_draw(program, path, error) == DRAWING_DONE;

	if (ok)
		say_where("its heat map", path);
	return ok;
}

static bool
save(const struct ping_pong *job, const char *path, bool print, struct error *error)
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

bool
measure_matrix(
    const struct topology *topology, const struct arguments *arguments, struct error *error)
{
	const double count = topology->cpu_count;
	struct progress progress =
	    progress_begin(PING_PONG_PASSES, PING_PONG_PASSES * PAIR_S * count * count / 2);
	struct ping_pong job = {
	    .topology = topology, .on_progress = progress_update, .progress = &progress};
	const char *const path = output_path(arguments, "matrix", "", "csv", error);

	if (path == NULL)
		return false;
	if (misleading_extension(path, "csv") != NULL)
		return fail_input(error,
		    "the matrix is CSV; end its name in .csv, and its heat map goes beside it");
	const bool draws = !is_standard_output(path) && !is_special_file(path);
	const char *const picture = path_beside(path, ".csv", "svg");

	interrupt_watch();
	bool ok = (!draws || may_write(picture, arguments, NULL, error)) &&
	    ping_pong_measure(&job, error);

	progress_end(&progress);
	ok = ok && save(&job, path, !option_given(arguments, OPTION_OUTPUT), error) &&
	    (!draws || (are_apart(picture, path, error) && draw(&job, picture, error)));
	free(job.matrix.ns);
	return ok;
}
