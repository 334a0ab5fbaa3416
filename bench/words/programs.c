#include "words/programs.h"

#include <inttypes.h>

const char *
crowding_in_words(uint32_t threads, uint32_t cpus, const struct strings *spinning)
{
	return string_kept(
	    "the program has at least %" PRIu32 " threads on %" PRIu32
	    " CPU%s, and %s only spin%s, which can be very slow with more threads than CPUs",
	    threads, cpus, plural(cpus), strings_in_prose(spinning),
	    spinning->count == 1 ? "s" : "");
}

const char *
left_to_libc_in_words(const struct program_facts *program)
{
	if (!program->had_libc_only_mutex)
		return program->had_rwlock ? "rwlocks were left to libc" : NULL;
	return program->had_rwlock ?
	    "rwlocks, and process-shared, robust or priority mutexes, were left to libc" :
	    "process-shared, robust or priority mutexes were left to libc";
}

void
add_program_caveats(struct strings *caveats, const struct summary *summary)
{
	const struct program_facts *const program = &summary->program;
	const struct program_record *const exec = summary->run->exec;
	const struct program_run *const first = summary->results->program_runs;

	if (summary->results->program_run_count > 0 && first->instrument == COLD_RUN)
		strings_add(caveats, "The cold run, under %s, took %s, and is left out.",
		    first->lock, format_duration(first->real_ns).chars);
	if (program->is_crowded)
		strings_add(caveats, "Note that %s.",
		    crowding_in_words(program->most_threads, exec->cpus, &exec->spinning));
	if (left_to_libc_in_words(program) != NULL)
		strings_add(caveats, "The program's %s.", left_to_libc_in_words(program));
	if (program->loading_matters)
		strings_add(caveats,
		    "Loading the library costs each process about %s, which system doesn't pay, "
		    "and that matters here: there %s %" PRIu32 " in a run. For an even start, put "
		    "pthread-mutex first.",
		    format_duration(LOADING_NS).chars, program->most_processes > 1 ? "are" : "is",
		    program->most_processes);
}

void
add_program_warnings(struct strings *warnings, const struct program_facts *program)
{
	if (program->was_offered_library && program->most_processes == 0)
		strings_add(warnings,
		    "nothing was interposed: the program is static or setuid, or refused the "
		    "library");
	else if (program->most_processes > 0 && !program->had_mutex)
		strings_add(warnings,
		    "no mutex was interposed, so no lock can have mattered; the program has none, "
		    "or the command starts one that is static or setuid, or clears LD_PRELOAD");
	if (program->left_processes)
		strings_add(warnings,
		    "the command left processes running, which were ended and are in no figure; "
		    "have it wait for them, or start a server with --prepare");
}
