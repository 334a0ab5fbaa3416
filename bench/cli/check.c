#include <inttypes.h>

#include "base/interrupt.h"
#include "cli/command.h"
#include "cli/lists.h"
#include "cli/own_options.h"
#include "cli/say.h"
#include "cli/sweep_options.h"
#include "driver/entrants.h"
#include "machine/system.h"
#include "tables/checks.h"
#include "tables/print.h"

static enum outcome
check_all(const struct sweep *sweep, const char *program, enum format format, struct error *error)
{
	struct table table = check_table();
	size_t failures = 0;
	bool ok = true;

	interrupt_watch();
	for (size_t i = 0; ok && i < sweep->locks.count; i++) {
		struct check_results results;

		if (sweep->locks.count > 1)
			say("checking %s (%zu of %zu)", sweep->locks.items[i], i + 1,
			    sweep->locks.count);
		if ((ok = check_lock(sweep, program, sweep->locks.items[i], &results, error)))
			failures +=
			    check_table_add(&table, sweep->locks.items[i], &results, format);
	}
	strings_add(&table.after,
	    "%zu of %zu lock%s passed on %" PRIu32
	    " CPU%s%s. Stress finds faults, and proves nothing.",
	    sweep->locks.count - failures, sweep->locks.count, plural(sweep->locks.count),
	    sweep->cpu_count, plural(sweep->cpu_count), system_is_emulated() ? " (emulated)" : "");
	if (ok)
		table_print(&table, format, stdout);
	table_free(&table);
	return !ok ? OUTCOME_ERROR : failures > 0 ? OUTCOME_FINDING : OUTCOME_DONE;
}

static enum outcome
check(const struct arguments *arguments, const struct view *view, struct error *error)
{
	struct sweep sweep = {0};
	struct text list = {0};
	struct strings names = {0};
	struct pairs defines;
	enum outcome outcome = OUTCOME_ERROR;

	for (size_t i = 0; i < arguments->operands.count; i++)
		text_add_item(&list, ",", "%s", arguments->operands.items[i]);
	if (parse_name_list(string_or(list.chars, "all"), &names, error) &&
	    own_options_parse(&sweep.workshop, arguments, &defines, error) &&
	    enter_locks(&sweep, &names, defines, error) &&
	    sweep_parse_machine(&sweep, arguments, error) &&
	    sweep_compile(&sweep, arguments, error))
		outcome =
		    check_all(&sweep, system_own_path(arguments->argv[0]), view->format, error);
	strings_free(&names);
	free(list.chars);
	sweep_free(&sweep);
	return outcome;
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .operands = "[LOCK...]",
    .purpose = "Stress locks on this machine, to find faults",
    .most_operands = SIZE_MAX,
    .option_sets = FOR_CHECKS | FOR_TABLES,
    .own_words = {[OPTION_DURATION] = {.help = "time for each check"}},
    .details = "A lock is a name or a header's path; without any, all are checked. The checks\n"
	       "are exclusion, visibility of the guarded data, progress, try_acquire, several\n"
	       "locks released out of order, odd thread counts and oversubscription.\n\n"
	       "Examples:\n"
	       "  lockbench check\n"
	       "  lockbench check ./my_lock.h --duration 5s\n",
    .run = check,
};
