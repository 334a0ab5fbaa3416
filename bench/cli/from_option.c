/* --from: sets a sweep's options so that it mimics a real program's most contended mutex. */
#include "cli/sweep.h"

#include <inttypes.h>

#include "cli/terminal.h"
#include "exec/exec.h"
#include "measure/host/system.h"
#include "samples/file.h"

/*
 * Speed-ups are relative to the program's own lock and thread count, so a run must include those.
 * A simulation leaves out a lock that the model might refuse.
 */
static void
add_baseline(struct arguments *arguments, const struct origin_record *origin, bool is_simulated)
{
	const uint32_t cpus = system_allowed_cpu_count();
	const char *const default_threads = is_simulated ? ",auto" :
	    cpus > origin->threads                       ? ",max" :
							   "";
	const char *const given = arguments->values[OPTION_THREADS];

	arguments->values[OPTION_THREADS] = string_kept("%" PRIu32 "%s%s", origin->threads,
	    given != NULL ? "," : "", string_or(given, default_threads));
	if (!is_simulated || !(is_path(origin->lock) || catalogue_model_lacks(origin->lock)))
		arguments->values[OPTION_LOCKS] =
		    string_kept("%s,%s", origin->lock, option_value(arguments, OPTION_LOCKS));
	if (!is_simulated && origin->threads > cpus)
		arguments->values[OPTION_OVERSUBSCRIBE] = "";
}

bool
from_option_apply(struct sweep *sweep, struct arguments *arguments, struct error *error)
{
	static const enum option replaced[] = {OPTION_WORKLOADS, OPTION_SETTINGS + HOLD_SETTING,
	    OPTION_SETTINGS + THINK_SETTING, OPTION_SETTINGS + READS_SETTING,
	    OPTION_SETTINGS + WRITERS_SETTING, OPTION_SETTINGS + RATE_SETTING};
	const char *const path = option_value(arguments, OPTION_FROM);

	if (path == NULL)
		return true;
	struct mimic *const mimic = keep(new_array(struct mimic, 1));
	struct results results;

	for (size_t i = 0; i < COUNT_OF(replaced); i++)
		if (option_given(arguments, replaced[i]))
			return fail_input(error, "--from sets the workload, so it takes no %s",
			    option_name(replaced[i]));
	if (!results_read(&results, path, error))
		return fail_in_option(error, OPTION_FROM);
	const bool ok =
	    mimic_from_results(mimic, &results, error) || fail_within(error, "%s", path);

	results_free(&results);
	if (!ok)
		return fail_in_option(error, OPTION_FROM);
	sweep->from = &mimic->origin;
	arguments->values[OPTION_SETTINGS + HOLD_SETTING] = string_kept("%.0fns", mimic->hold_ns);
	arguments->values[OPTION_SETTINGS + THINK_SETTING] = string_kept("%.0fns", mimic->think_ns);
	add_baseline(arguments, sweep->from, sweep->backend->is_simulated);
	say("from %s: --hold %.0fns --think %.0fns, with %s%s", sweep->from->mutex, mimic->hold_ns,
	    mimic->think_ns, format_threads(sweep->from->threads).chars,
	    string_or(mimic->caveat, ""));
	return true;
}
