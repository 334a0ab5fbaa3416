/* What a shell offers on Tab. The scripts in completions/ only pass the words on. */
#ifndef CLI_COMPLETION_H
#define CLI_COMPLETION_H

#include "cli/command.h"

#define COMPLETE_FLAG "--complete"

/*
 * Prints what the last of the words could become, a line each, with a tab before any description.
 * Where it offers nothing, the shell offers files.
 */
void complete(const struct command *const *, size_t count, char *const *words);

#endif
