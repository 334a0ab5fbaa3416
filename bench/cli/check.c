/* `lockbench check`: finds faults in locks. */
#include "check/check.h"
#include "base/interrupt.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/sweep.h"
#include "cli/terminal.h"
#include "measure/host/system.h"
#include "measure/sweep.h"
#include "report/table.h"

static enum outcome
check_all(struct sweep *sweep, enum format format, struct error *error)
{
	const size_t count = sweep->locks.count;
	struct checked_lock *const locks = keep(new_array(struct checked_lock, count));
	enum outcome outcome = OUTCOME_DONE;

	interrupt_watch();
	for (size_t i = 0; i < count; i++) {
		locks[i].name = sweep->locks.items[i];
		if (count > 1)
			say("checking %s (%zu of %zu)", locks[i].name, i + 1, count);
		if (!check_lock(sweep, &locks[i], error))
			return OUTCOME_ERROR;
		if (locks[i].has_failed)
			outcome = OUTCOME_FINDING;
	}
	table_print_and_free(
	    check_table(locks, count, format, sweep->cpu_count, system_is_emulated()), format,
	    stdout);
	return outcome;
}

static enum outcome
check(const struct arguments *arguments, const struct view *view, struct error *error)
{
	struct sweep sweep = {.backend = &THREAD_BACKEND};
	const struct strings *const operands = &arguments->operands;
	struct strings names = {0};
	struct pairs defines;
	enum outcome outcome = OUTCOME_ERROR;

	if (parse_name_list(
		operands->count > 0 ? strings_join(operands, ",") : "all", &names, error) &&
	    compile_options_parse(&sweep.compiler, arguments, &defines, error) &&
	    enter_locks(&sweep, &names, defines, error) &&
	    sweep_parse_machine(&sweep, arguments, error) &&
	    sweep_compile(&sweep, arguments, error))
		outcome = check_all(&sweep, view->format, error);
	strings_free(&names);
	sweep_free(&sweep);
	return outcome;
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .operands = "[LOCK...]",
    .purpose = "Find faults in locks, on this machine and under weak memory",
    .most_operands = SIZE_MAX,
    .option_sets = FOR_CHECKS | FOR_TABLES,
    .overrides = {[OPTION_DURATION] = {.help = "time for each check"}},
    .details = "Give each lock's name or its header's path. With none, all locks are checked.\n\n"
	       "Real threads test mutual exclusion, visibility of the guarded data, progress,\n"
	       "try_acquire, releases out of order, odd thread counts, oversubscription and a\n"
	       "long hold. Readers must be able to overlap and make progress, must never meet\n"
	       "a writer, and must accept no torn read.\n\n"
	       "A model of weak memory, such as arm64 has, tests memory order, free after\n"
	       "release, a long wait, wrap-around, slow paths, and FIFO order if claimed.\n"
	       "The lock also runs with up to 1,025 simulated threads, and with one thread\n"
	       "paused while the lock's counters wrap around.\n\n"
	       "Examples:\n"
	       "  lockbench check\n"
	       "  lockbench check ./my_lock.h --duration 5s\n",
    .run = check,
};
